//! Reading an instruction.

use cranelift_entity::EntityRef;

use super::{
    Block, Effect, Flag, Flags, FuncId, Function, Imm, Inst, Location, Member, Opcode, Ownership,
    Value, function::InstData,
};
use crate::{Context, Symbol, builtin::Builtin, diagnostic::Span, types::Type};

/// An instruction together with its function.
///
/// Operands, successors and immediates come in the order that the opcode's syntax spells them:
/// `store %value to %address` has the value first. The parser and [`Draft`](super::Draft)s give
/// each opcode the parts that its syntax requires, so `operand(0)` needs no check.
#[derive(Clone, Copy)]
pub struct InstRef<'f> {
    pub function: &'f Function,
    pub id: Inst,
    pub(super) data: &'f InstData,
}

/// An edge out of a terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Successor<'f> {
    pub block: Block,
    /// Only `br` and `cond_br` pass any. Other terminators produce their successors' arguments.
    pub arguments: &'f [Value],
    /// The operand index of the first argument.
    pub first_operand: usize,
}

impl<'f> InstRef<'f> {
    pub fn opcode(self) -> Opcode {
        self.data.opcode
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == opcode
    }

    pub fn flags(self) -> Flags {
        self.data.flags
    }

    pub fn has(self, flag: Flag) -> bool {
        self.data.flags.contains(flag)
    }

    /// The `forwarding: @owned` that overrides the ownership its operands would give it.
    pub fn forwarding(self) -> Option<Ownership> {
        self.data.forwarding
    }

    pub fn operands(self) -> &'f [Value] {
        &self.function.operands[self.data.operands.range()]
    }

    pub fn operand(self, index: usize) -> Value {
        self.operands()[index]
    }

    pub fn operand_type(self, index: usize) -> Type {
        self.function.ty(self.operand(index))
    }

    pub fn results(
        self,
    ) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone + use<> {
        self.data.results.range().map(Value::new)
    }

    /// The first result, of an opcode that is known to have one.
    pub fn result(self) -> Value {
        debug_assert!(self.data.results.len > 0, "`{}` has no result", self.opcode());
        Value::from_u32(self.data.results.start)
    }

    pub fn result_type(self) -> Type {
        self.function.ty(self.result())
    }

    pub fn successors(self) -> impl Iterator<Item = Successor<'f>> + Clone {
        let targets = &self.function.targets[self.data.targets.range()];
        let passed: u32 = targets.iter().map(|target| target.argument_count).sum();
        let mut next = (self.data.operands.len - passed) as usize;
        targets.iter().map(move |target| {
            let first_operand = next;
            next += target.argument_count as usize;
            let arguments = &self.operands()[first_operand..next];
            Successor { block: target.block, arguments, first_operand }
        })
    }

    pub fn target(self, index: usize) -> Block {
        self.function.targets[self.data.targets.range()][index].block
    }

    pub fn target_count(self) -> usize {
        self.data.targets.len as usize
    }

    /// The block argument that an operand of a branch is passed to.
    pub fn receiving_param(self, operand: usize) -> Option<Value> {
        self.successors().find_map(|edge| {
            let index = operand.checked_sub(edge.first_operand)?;
            edge.arguments.get(index).and(self.function.params(edge.block).get(index).copied())
        })
    }

    pub fn imms(self) -> &'f [Imm] {
        &self.function.imms[self.data.imms.range()]
    }

    /// The types that it spells out, other than its result's, its callee's and type arguments.
    pub fn types(self) -> impl Iterator<Item = Type> + Clone {
        self.imms().iter().filter_map(|imm| if let Imm::Type(ty) = imm { Some(*ty) } else { None })
    }

    /// As written; they may have sugar.
    pub fn type_arguments(self) -> impl Iterator<Item = Type> + Clone {
        let argument = |imm: &Imm| if let Imm::TypeArgument(ty) = imm { Some(*ty) } else { None };
        self.imms().iter().filter_map(argument)
    }

    /// One for each `case` of a switch or a select, in order; one for a projection.
    pub fn members(self) -> impl Iterator<Item = Member> + Clone {
        self.imms().iter().filter_map(|it| if let Imm::Member(it) = it { Some(*it) } else { None })
    }

    pub fn member(self) -> Option<Member> {
        self.members().next()
    }

    /// The low 128 bits of its first integer: a literal's value, or a float's bits.
    pub fn integer(self, cx: &Context) -> Option<i128> {
        self.imms().iter().find_map(|imm| imm.wrapped_integer(cx))
    }

    /// The position that `tuple_extract`, `tuple_element_addr` or `project_box` names.
    pub fn index(self) -> Option<usize> {
        self.imms()
            .iter()
            .find_map(|it| if let Imm::Int(n) = *it { n.try_into().ok() } else { None })
    }

    /// A builtin's name, a `cond_fail`'s message, a literal's text or a variable's name.
    pub fn string(self) -> Option<Symbol> {
        self.imms().iter().find_map(|imm| if let Imm::String(it) = imm { Some(*it) } else { None })
    }

    pub fn words(self) -> impl Iterator<Item = Symbol> + Clone {
        self.imms().iter().filter_map(|imm| if let Imm::Word(it) = imm { Some(*it) } else { None })
    }

    pub fn referenced_function(self) -> Option<FuncId> {
        self.imms().iter().find_map(|it| if let Imm::Function(id) = it { Some(*id) } else { None })
    }

    pub fn referenced_global(self) -> Option<Symbol> {
        self.imms().iter().find_map(|imm| if let Imm::Global(it) = imm { Some(*it) } else { None })
    }

    /// The field that a struct or tuple projection takes, by its position.
    pub fn field_index(self, cx: &Context) -> Option<usize> {
        match self.member() {
            Some(member) => cx.field_index(self.operand_type(0), member.name),
            None => self.index(),
        }
    }

    /// Which of the cases of a `switch_enum` or `select_enum` takes this enum case. One more than
    /// the last is its default, if it has one.
    pub fn case_position(self, case: Symbol) -> usize {
        self.members().take_while(|member| member.name != case).count()
    }

    /// What a `builtin` computes. It is `None` for an unknown one, and for one whose operands are
    /// not those that its name calls for, which Swift's verifier lets through.
    pub fn builtin(self, cx: &Context) -> Option<Builtin> {
        let builtin =
            Builtin::decode(cx.text(self.string().filter(|_| self.is(Opcode::Builtin))?))?;
        let Builtin::Scalar(operation) = builtin else { return Some(builtin) };
        let fits = |(index, scalar)| {
            let operand = self.operands().get(index).map(|&operand| self.function.ty(operand));
            // The last operand of a checked operation only asks for a diagnostic, and may be missing.
            operand.map_or(index == 2 && operation.op.reports_overflow(), |ty| {
                cx.may_be_same(ty, cx.scalar_type(scalar))
            })
        };
        operation.operands().into_iter().enumerate().all(fits).then_some(builtin)
    }

    /// The effect in its opcode's row, made exact by its flags. A builtin counts as any effect;
    /// [`crate::builtin`] knows better.
    pub fn effect(self) -> Effect {
        match self.opcode() {
            Opcode::Load if self.has(Flag::Take) => Effect::Writes,
            Opcode::Store if self.has(Flag::Assign) => Effect::Any,
            Opcode::CopyAddr | Opcode::ExplicitCopyAddr if !self.has(Flag::Init) => Effect::Any,
            opcode => opcode.row().effect,
        }
    }

    /// Whether its last result must be freed in stack order.
    pub fn allocates_on_stack(self, cx: &Context) -> bool {
        use Opcode::*;
        match self.opcode() {
            AllocStack | AllocVector | AllocPack | AllocPackMetadata => true,
            AllocRef | AllocRefDynamic => self.has(Flag::Stack),
            // Ownership SSA destroys such a closure like any other value.
            PartialApply => self.has(Flag::OnStack) && !self.function.is_ossa,
            BeginApply => cx
                .function_type(self.operand_type(0))
                .is_some_and(|it| it.has(Symbol::YIELD_ONCE_2)),
            _ => false,
        }
    }

    pub fn deallocates_stack(self) -> bool {
        use Opcode::*;
        matches!(self.opcode(), DeallocStack | DeallocStackRef | DeallocPack | DeallocPackMetadata)
            || self.is(DeallocRef) && self.has(Flag::Stack)
    }

    /// The block it stands in. It must not have been erased.
    pub fn block(self) -> Block {
        self.data.block.expect("an erased instruction has no block")
    }

    pub fn next(self) -> Option<Self> {
        self.data.neighbours.back.map(|inst| self.function.inst(inst))
    }

    pub fn previous(self) -> Option<Self> {
        self.data.neighbours.front.map(|inst| self.function.inst(inst))
    }

    pub fn span(self) -> Span {
        self.data.span
    }

    pub fn location(self) -> Location {
        self.function.locations[self.id]
    }
}
