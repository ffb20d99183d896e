//! Printing an instruction by the template in its row of the table.

use alloc::{format, string::String};

use cranelift_entity::EntitySet;

use super::template::{BLOCK_MARK, OPERAND_MARK, Piece, Slot, Template};
use crate::{
    Context, Symbol,
    ir::{
        Block, Def, Dialect, Flag, Function, Imm, InstRef, Module, Name, Opcode, SourceLoc, Value,
    },
    types::{BuiltinType, Type, TypeKind},
};

pub(super) struct Writer<'m> {
    pub module: &'m Module,
    cx: &'m Context,
    pub dialect: Dialect,
    /// The blocks still to be printed. A value from one of them needs its type in any dialect.
    pub blocks_ahead: EntitySet<Block>,
    pub out: String,
}

/// The parts of an instruction that are still to be printed.
struct Parts<'f> {
    inst: InstRef<'f>,
    operands: &'f [Value],
    imms: &'f [Imm],
    next_target: usize,
}

impl<'f> Parts<'f> {
    fn take_operands(&mut self, count: usize) -> &'f [Value] {
        self.operands.split_off(..count.min(self.operands.len())).unwrap_or_default()
    }

    fn take_imms(&mut self, wanted: impl Fn(&Imm) -> bool) -> &'f [Imm] {
        let count = self.imms.iter().take_while(|imm| wanted(imm)).count();
        self.imms.split_off(..count).unwrap_or_default()
    }

    /// Whether what is left fills an optional group.
    fn fills(&self, group: Template) -> bool {
        let is_operand = |slot: &Slot| matches!(slot, Slot::Operand | Slot::BareOperand);
        group.slots().filter(is_operand).count() <= self.operands.len()
            && group.slots().next().is_some_and(|slot| match (slot, self.imms.first()) {
                (Slot::SilType, Some(Imm::Type(_)))
                | (Slot::String, Some(Imm::String(_)))
                | (Slot::Word, Some(Imm::Word(_)))
                | (Slot::Integer, Some(Imm::Int(_) | Imm::BigInt(_)))
                | (Slot::Member, Some(Imm::Member(_)))
                | (Slot::Generics, Some(Imm::Text(_))) => true,
                (Slot::SwiftType, Some(Imm::Type(ty))) => !ty.is_unknown(),
                (Slot::Block, _) => self.next_target < self.inst.target_count(),
                (Slot::ResultType, _) => self.inst.results().len() > 0,
                (Slot::Operand | Slot::BareOperand | Slot::OperandBeforeType, _)
                | (Slot::BareOperands | Slot::BracedOperands, _) => !self.operands.is_empty(),
                _ => false,
            })
    }
}

impl<'m> Writer<'m> {
    pub fn new(module: &'m Module, dialect: Dialect) -> Self {
        let (blocks_ahead, out) = (EntitySet::new(), String::new());
        Self { module, cx: &module.context, dialect, blocks_ahead, out }
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    pub fn symbol(&mut self, symbol: Symbol) -> &mut Self {
        self.text(self.cx.text(symbol))
    }

    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    pub fn sil_type(&mut self, ty: Type) -> &mut Self {
        let text = self.cx.type_text(ty);
        self.text(if ty.is_address() { "$*" } else { "$" }).text(text)
    }

    pub fn value(&mut self, function: &Function, value: Value) -> &mut Self {
        match function.def(value) {
            Def::Undef => self.text("undef"),
            _ => self.text("%").name("", function.name_of_value(value)),
        }
    }

    pub fn block(&mut self, function: &Function, block: Block) -> &mut Self {
        self.name("bb", function.name_of_block(block))
    }

    fn name(&mut self, number_prefix: &str, name: Name) -> &mut Self {
        match name {
            Name::Number(number) => self.text(number_prefix).number(number),
            Name::Text(text) => self.symbol(text),
        }
    }

    pub fn source_loc(&mut self, location: SourceLoc) -> &mut Self {
        self.text(if location.is_generated { "loc * \"" } else { "loc \"" }).symbol(location.file);
        self.text("\":").number(location.line).text(":").number(location.column)
    }

    pub fn inst(&mut self, inst: InstRef<'_>) -> &mut Self {
        let count = inst.results().len();
        for (index, result) in inst.results().enumerate() {
            let before = if index > 0 {
                ", "
            } else if count > 1 {
                "("
            } else {
                ""
            };
            self.text(before).value(inst.function, result);
        }
        self.text(["", " = ", ") = "][count.min(2)]);

        let syntax = inst.opcode().row().syntax;
        if !inst.is(Opcode::Unknown) {
            self.text(inst.opcode().name()).text(if syntax.is_empty() { "" } else { " " });
        }
        let mut parts =
            Parts { inst, operands: inst.operands(), imms: inst.imms(), next_target: 0 };
        self.follow(Template(syntax), &mut parts);

        if let Some(ownership) = inst.forwarding() {
            self.text(", forwarding: ").text(ownership.name());
        }
        let location = inst.location();
        if let Some(source) = location.source {
            self.text(", ").source_loc(source);
        }
        if let Some(scope) = location.scope {
            self.text(", scope ").number(scope);
        }
        self
    }

    fn follow(&mut self, template: Template, parts: &mut Parts<'_>) {
        for piece in template {
            match piece {
                Piece::Literal(text) => _ = self.text(text),
                Piece::Flags(_) if parts.inst.flags().is_empty() => {}
                Piece::Flags(names) => {
                    let is_set =
                        |name: &&str| Flag::from_name(name).is_some_and(|it| parts.inst.has(it));
                    for name in names.split(' ').filter(is_set) {
                        self.text("[").text(name).text("] ");
                    }
                }
                Piece::Slot(slot) => _ = self.slot(slot, parts),
                Piece::Optional(group) if parts.fills(group) => self.follow(group, parts),
                Piece::Optional(group) if group.slots().next() == Some(Slot::SwiftType) => {
                    parts.imms.split_off_first();
                }
                Piece::Optional(_) => {}
                Piece::Repeated(group) => {
                    while parts.fills(group) {
                        self.follow(group, parts);
                    }
                }
            }
        }
    }

    fn slot(&mut self, slot: Slot, parts: &mut Parts<'_>) -> &mut Self {
        let (inst, function) = (parts.inst, parts.inst.function);
        let all = usize::MAX;
        match slot {
            Slot::Operand => self.typed(function, parts.take_operands(1)),
            Slot::OperandBeforeType => {
                let operand = parts.take_operands(1).iter();
                operand.fold(self, |this, &value| {
                    this.value(function, value).annotation(function.ty(value))
                })
            }
            Slot::BareOperand => self.bare(function, parts.take_operands(1)),
            Slot::Operands if self.is_labelled_tuple(inst) => {
                self.bare(function, parts.take_operands(all))
            }
            Slot::Operands => self.typed(function, parts.take_operands(all)),
            Slot::BareOperands => self.bare(function, parts.take_operands(all)),
            Slot::Yielded if parts.operands.len() == 1 => self.slot(Slot::Operand, parts),
            Slot::Yielded => self.text("(").slot(Slot::Operands, parts).text(")"),
            Slot::BracedOperands => self.text("{").slot(Slot::Operands, parts).text("}"),
            Slot::ObjectElements => self.object_elements(parts),
            Slot::CalleeType => self.sil_type(inst.operand_type(0)),
            Slot::LastOperandType => self.sil_type(inst.operand_type(inst.operands().len() - 1)),
            Slot::ResultType => self.sil_type(inst.result_type()),
            Slot::PointeeType => self.sil_type(inst.result_type().object()),
            Slot::LabelledTupleType if self.is_labelled_tuple(inst) => {
                self.sil_type(inst.result_type()).text(" ")
            }
            Slot::LabelledTupleType => self,
            Slot::Block | Slot::Jump => self.successor(slot, parts),
            Slot::TypeArguments => self.type_arguments(parts),
            Slot::Variable => self.variable(parts),
            Slot::Opaque => self.unknown_instruction(parts),
            Slot::Bits => self.bits(inst),
            Slot::Attributes => {
                let is_attribute =
                    |imm: &Imm| matches!(imm, Imm::Text(it) if !self.cx.text(*it).starts_with('<'));
                let attributes = parts.take_imms(is_attribute).iter();
                attributes.fold(self, |this, &imm| this.text("[").imm(imm).text("] "))
            }
            Slot::KeyPathPattern => {
                let pattern = parts.take_imms(|imm| !matches!(imm, Imm::TypeArgument(_))).iter();
                pattern.fold(self, |this, &imm| this.imm(imm))
            }
            _ => match (slot, parts.imms.split_off_first()) {
                (Slot::SwiftType, Some(Imm::Type(ty))) => self.text(self.cx.type_text(*ty)),
                (_, Some(&imm)) => self.imm(imm),
                (_, None) => self,
            },
        }
    }

    fn imm(&mut self, imm: Imm) -> &mut Self {
        match imm {
            Imm::Type(ty) => self.sil_type(ty),
            Imm::TypeArgument(ty) => self.text(self.cx.type_text(ty)),
            Imm::Int(number) => self.number(number),
            Imm::BigInt(text) | Imm::Word(text) | Imm::Text(text) => self.symbol(text),
            Imm::String(text) => self.text("\"").symbol(text).text("\""),
            Imm::Function(id) => self.imm(Imm::Global(self.module[id].name)),
            Imm::Global(name) => self.text("@").symbol(name),
            Imm::Member(member) => {
                let unless_empty = |symbol, text| if symbol == Symbol::EMPTY { "" } else { text };
                self.text("#").symbol(member.owner).text(unless_empty(member.owner, "."));
                self.symbol(member.name)
                    .text(unless_empty(member.suffix, "!"))
                    .symbol(member.suffix)
            }
        }
    }

    fn bare(&mut self, function: &Function, values: &[Value]) -> &mut Self {
        for (index, &value) in values.iter().enumerate() {
            self.text(if index == 0 { "" } else { ", " }).value(function, value);
        }
        self
    }

    fn typed(&mut self, function: &Function, values: &[Value]) -> &mut Self {
        for (index, &value) in values.iter().enumerate() {
            self.text(if index == 0 { "" } else { ", " }).value(function, value);
            let needs_type = self.dialect == Dialect::Typed
                || function.defining_block(value).is_none_or(|it| self.blocks_ahead.contains(it));
            if needs_type {
                self.annotation(function.ty(value));
            }
        }
        self
    }

    fn annotation(&mut self, ty: Type) -> &mut Self {
        if self.cx.has_unknown(ty) { self } else { self.text(" : ").sil_type(ty) }
    }

    fn is_labelled_tuple(&self, inst: InstRef<'_>) -> bool {
        inst.is(Opcode::Tuple)
            && matches!(self.cx.kind(inst.result_type()), TypeKind::Tuple(elements)
                if elements.len() == 1 || elements.iter().any(|it| it.label.is_some()))
    }

    fn object_elements(&mut self, parts: &mut Parts<'_>) -> &mut Self {
        let function = parts.inst.function;
        let properties = parts.take_operands(parts.inst.index().unwrap_or(usize::MAX));
        self.typed(function, properties);
        if !parts.operands.is_empty() {
            self.text(if properties.is_empty() { "[tail_elems] " } else { ", [tail_elems] " });
        }
        self.slot(Slot::Operands, parts)
    }

    fn successor(&mut self, slot: Slot, parts: &mut Parts<'_>) -> &mut Self {
        let (inst, position) = (parts.inst, parts.next_target);
        parts.next_target += 1;
        self.block(inst.function, inst.target(position));
        let edge = (slot == Slot::Jump).then(|| inst.successors().nth(position)).flatten();
        match edge.map(|edge| edge.arguments) {
            None | Some([]) => self,
            Some(arguments) => self.text("(").typed(inst.function, arguments).text(")"),
        }
    }

    fn type_arguments(&mut self, parts: &mut Parts<'_>) -> &mut Self {
        let arguments = parts.take_imms(|imm| matches!(imm, Imm::TypeArgument(_)));
        for (index, &argument) in arguments.iter().enumerate() {
            self.text(if index == 0 { "<" } else { ", " }).imm(argument);
        }
        self.text(if arguments.is_empty() { "" } else { ">" })
    }

    fn variable(&mut self, parts: &mut Parts<'_>) -> &mut Self {
        parts.take_imms(|_| true).iter().fold(self, |this, &imm| {
            let before = match imm {
                Imm::String(_) => ", name ",
                Imm::Int(_) => ", argno ",
                Imm::Type(_) => ", type ",
                _ => ", ",
            };
            this.text(before).imm(imm)
        })
    }

    fn bits(&mut self, inst: InstRef<'_>) -> &mut Self {
        let width = match self.cx.builtin_type(inst.result_type()) {
            Some(BuiltinType::Float(width)) => width.min(128),
            _ => 128,
        };
        let bits = inst.integer(self.cx).unwrap_or(0).cast_unsigned();
        self.text(&format!("0x{:X}", bits & u128::MAX >> (128 - width)))
    }

    fn unknown_instruction(&mut self, parts: &mut Parts<'_>) -> &mut Self {
        let Some(&Imm::Text(text)) = parts.imms.first() else { return self };
        for character in self.cx.text(text).chars() {
            match character {
                OPERAND_MARK => _ = self.slot(Slot::BareOperand, parts),
                BLOCK_MARK => _ = self.slot(Slot::Block, parts),
                _ => self.out.push(character),
            }
        }
        self
    }
}
