//! Printing modules and functions, as swiftc spells them.

use alloc::{string::String, vec::Vec};

use cranelift_entity::EntitySet;

use super::print_inst::Writer;
use crate::{
    Symbol,
    ir::{
        Block, Dialect, FuncId, Function, Global, Inst, InstRef, Item, Linkage, Module, Ownership,
        Scope, ScopeParent, Value,
    },
    types::Type,
};

/// One line of a function, without its line end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub role: LineRole,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LineRole {
    Header,
    Label(Block),
    Inst(Inst),
    End,
}

/// The whole module. Pass `module.dialect` for the dialect that it was read in.
pub fn print(module: &Module, dialect: Dialect) -> String {
    let mut writer = Writer::new(module, dialect);
    let insts: usize = module.definitions().map(|(_, function)| function.inst_capacity()).sum();
    writer.out.reserve(insts * 64);
    if let Some(stage) = module.stage {
        writer.text("sil_stage ").text(stage.name()).text("\n\n");
    }
    let mut printed = EntitySet::new();
    let mut items = module.items().iter().peekable();
    while let Some(item) = items.next() {
        match item {
            Item::Function(id) if !module.has_function(*id) || !printed.insert(*id) => continue,
            Item::Function(id) => writer.function(&module[*id]),
            Item::Global(global) => writer.global(global),
            Item::Scope(scope) => writer.scope(scope),
            Item::VTable(table) => writer.text(&table.text),
            Item::WitnessTable(table) => writer.text(&table.text),
            Item::Swift { text } | Item::Deinit { text, .. } | Item::Other { text, .. } => {
                writer.text(text)
            }
        };
        let is_grouped = items.peek().is_none_or(|next| belong_together(item, next));
        writer.text(if is_grouped { "\n" } else { "\n\n" });
    }
    let mut text = writer.out;
    text.truncate(text.trim_end().len());
    text.extend((!text.is_empty()).then_some('\n'));
    text
}

fn belong_together(first: &Item, second: &Item) -> bool {
    let is_import =
        |item: &Item| matches!(item, Item::Swift { text } if text.starts_with("import "));
    matches!((first, second), (Item::Scope(_), Item::Scope(_)))
        || is_import(first) && is_import(second)
}

/// A function as lines that say what they show, without comments, effects or blank lines. An
/// operand does not get its type just for being defined further down, so moving a block changes no
/// other line.
pub fn function_lines(module: &Module, id: FuncId, dialect: Dialect) -> Vec<Line> {
    let function = &module[id];
    let mut writer = Writer::new(module, dialect);
    let mut lines = Vec::new();
    let mut end_line = |writer: &mut Writer<'_>, role: LineRole| {
        lines.push(Line { role, text: core::mem::take(&mut writer.out) });
    };
    writer.function_header(function).text(if function.has_body() { " {" } else { "" });
    end_line(&mut writer, LineRole::Header);
    if function.has_body() {
        writer.body(function, &mut end_line);
        end_line(writer.text("}"), LineRole::End);
    }
    lines
}

pub(super) fn body_text(module: &Module, function: &Function) -> String {
    let mut writer = Writer::new(module, Dialect::Typeless);
    writer.body(function, &mut |writer, _| _ = writer.text("\n"));
    writer.out
}

/// One instruction, without indentation, for a message.
pub fn inst_text(module: &Module, inst: InstRef<'_>) -> String {
    let mut writer = Writer::new(module, Dialect::Typeless);
    writer.inst(inst);
    writer.out
}

impl Writer<'_> {
    fn function(&mut self, function: &Function) -> &mut Self {
        if let Some(comment) = function.comment {
            self.text("// ").symbol(comment).text("\n");
        }
        self.function_header(function);
        if !function.has_body() && function.effects.is_empty() {
            return self;
        }
        self.text(" {\n");
        for &effect in &function.effects {
            self.text("[").symbol(effect).text("]\n");
        }
        self.blocks_ahead.extend(function.blocks());
        self.body(function, &mut |writer, role| {
            let ends_block = matches!(role, LineRole::Inst(inst) if function.inst(inst).next().is_none() && function.next_block(function.inst(inst).block()).is_some());
            writer.text(if ends_block { "\n\n" } else { "\n" });
        });
        self.text("}")
    }

    fn function_header(&mut self, function: &Function) -> &mut Self {
        self.text("sil ").qualifiers(function.linkage, &function.attributes);
        self.text(if function.is_ossa { "[ossa] " } else { "" })
            .declared(function.name, function.ty)
    }

    fn qualifiers(&mut self, linkage: Option<Linkage>, attributes: &[Symbol]) -> &mut Self {
        if let Some(linkage) = linkage {
            self.text(linkage.name()).text(" ");
        }
        for &attribute in attributes {
            self.text("[").symbol(attribute).text("] ");
        }
        self
    }

    fn declared(&mut self, name: Symbol, ty: Type) -> &mut Self {
        self.text("@").symbol(name).text(" : ").sil_type(ty)
    }

    fn body(&mut self, function: &Function, end_line: &mut dyn FnMut(&mut Self, LineRole)) {
        for block in function.blocks() {
            self.blocks_ahead.remove(block);
            end_line(self.label(function, block), LineRole::Label(block));
            for inst in function.insts(block) {
                end_line(self.text("  ").inst(inst), LineRole::Inst(inst.id));
            }
        }
    }

    fn label(&mut self, function: &Function, block: Block) -> &mut Self {
        self.block(function, block);
        for (index, &param) in function.params(block).iter().enumerate() {
            self.text(if index == 0 { "(" } else { ", " }).param(function, param);
        }
        self.text(if function.params(block).is_empty() { ":" } else { "):" })
    }

    fn param(&mut self, function: &Function, param: Value) -> &mut Self {
        self.value(function, param).text(" : ");
        let attributes = function.param_attributes(param);
        for attribute in attributes {
            self.symbol(attribute.name).text(" ");
        }
        let is_implied =
            self.dialect == Dialect::Typeless && attributes.contains(&Symbol::REBORROW.into());
        if function.ownership(param) != Ownership::None && !is_implied {
            self.text(function.ownership(param).name()).text(" ");
        }
        self.sil_type(function.ty(param))
    }

    fn global(&mut self, global: &Global) -> &mut Self {
        self.text("sil_global ").qualifiers(global.linkage, &global.attributes);
        self.declared(global.name, global.ty);
        let Some(initializer) = &global.initializer else { return self };
        self.text(" = {\n");
        for inst in initializer.all_insts() {
            self.text("  ").inst(inst).text("\n");
        }
        self.text("}")
    }

    fn scope(&mut self, scope: &Scope) -> &mut Self {
        self.text("sil_scope ").number(scope.number).text(" { ");
        if let Some(location) = scope.location {
            self.source_loc(location).text(" ");
        }
        self.text("parent ");
        match scope.parent {
            ScopeParent::Scope(parent) => self.number(parent),
            ScopeParent::Function(id, ty) => self.declared(self.module[id].name, ty),
        };
        if let Some(caller) = scope.inlined_at {
            self.text(" inlined_at ").number(caller);
        }
        self.text(" }")
    }
}
