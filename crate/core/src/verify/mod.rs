//! The verifier. It collects errors and never aborts. Its checks come in layers, and each may rely
//! on the ones before it. What rests on an undeclared type is given the benefit of the doubt.

mod dominance;
mod lifetime;
mod locations;
mod memory;
mod ownership;
mod scopes;
mod stack;
mod structure;
mod types;

use alloc::{format, string::String, vec::Vec};

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::{
    Context,
    analysis::{BlockOrder, dead_end_blocks},
    diagnostic::Diagnostic,
    ir::{Block, FuncId, Function, Inst, InstRef, Item, Module, Value},
    limits,
    syntax::inst_text,
    types::Type,
};

/// Every error in the module, up to a [limit](limits::DIAGNOSTICS).
pub fn verify(module: &Module) -> Vec<Diagnostic> {
    let mut errors = types::check_declarations(&module.context);
    for item in module.items() {
        if let Item::Global(global) = item
            && let Some(initializer) = &global.initializer
        {
            errors.extend(Verifier::new(module, initializer).initializer());
        }
    }
    for (id, _) in module.definitions() {
        if errors.len() < limits::DIAGNOSTICS {
            errors.extend(verify_function(module, id));
        }
    }
    errors.truncate(limits::DIAGNOSTICS);
    errors
}

pub fn verify_function(module: &Module, id: FuncId) -> Vec<Diagnostic> {
    Verifier::new(module, &module[id]).function()
}

struct Verifier<'a> {
    module: &'a Module,
    cx: &'a Context,
    function: &'a Function,
    order: BlockOrder,
    dead_ends: EntitySet<Block>,
    /// These increase along each block, from 1.
    positions: SecondaryMap<Inst, u32>,
    errors: Vec<Diagnostic>,
}

impl<'a> Verifier<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        let mut positions = SecondaryMap::with_capacity(function.inst_capacity());
        (1..).zip(function.all_insts()).for_each(|(position, inst)| positions[inst.id] = position);
        Self {
            module,
            cx: &module.context,
            function,
            order: BlockOrder::new(function),
            dead_ends: dead_end_blocks(function),
            positions,
            errors: Vec::new(),
        }
    }

    fn function(self) -> Vec<Diagnostic> {
        self.run(&[
            &[Self::check_structure],
            &[Self::check_dominance],
            &[Self::check_entry, Self::check_types],
            &[Self::check_stack, Self::check_scopes, Self::check_ownership],
            &[Self::check_memory],
        ])
    }

    fn initializer(self) -> Vec<Diagnostic> {
        self.run(&[&[Self::check_initializer], &[Self::check_dominance], &[Self::check_types]])
    }

    fn run(mut self, layers: &[&[fn(&mut Self)]]) -> Vec<Diagnostic> {
        for layer in layers {
            if self.errors.is_empty() && self.function.has_body() {
                layer.iter().for_each(|check| check(&mut self));
            }
        }
        self.errors.sort_by_key(|error| error.span.start);
        self.errors
    }

    fn has_given_up(&self) -> bool {
        self.errors.len() >= limits::DIAGNOSTICS
    }

    fn report(&mut self, error: Diagnostic) {
        if !self.has_given_up() {
            self.errors.push(error.note(format!("in `@{}`", self.cx.text(self.function.name))));
        }
    }

    fn report_at(&mut self, inst: InstRef<'_>, message: String) {
        self.report(self.error_at(inst, message));
    }

    /// After a pass, the source text may not show the instruction, so the error quotes it.
    fn error_at(&self, inst: InstRef<'_>, message: String) -> Diagnostic {
        let error = Diagnostic::error(inst.span(), message);
        if !self.function.is_edited() && !inst.span().is_nowhere() {
            return error;
        }
        error.note(format!("the instruction is `{}`", inst_text(self.module, inst)))
    }

    fn name(&self, value: Value) -> String {
        format!("`{}`", self.function.value_name(self.cx, value))
    }

    fn block_name(&self, block: Block) -> String {
        format!("`{}`", self.function.block_name(self.cx, block))
    }

    fn type_name(&self, ty: Type) -> String {
        format!("`{}`", self.cx.sil_type_text(ty))
    }

    /// A note that spells out a path through several blocks, leaving out the middle of a long one.
    fn with_path(&self, error: Diagnostic, path: &[Block]) -> Diagnostic {
        const SHOWN: usize = 6;
        if path.len() < 2 {
            return error;
        }
        let mut names: Vec<String> =
            path.iter().map(|&block| self.function.block_name(self.cx, block)).collect();
        if names.len() > 2 * SHOWN {
            names.splice(SHOWN..names.len() - SHOWN, ["…".into()]);
        }
        error.note(format!("this happens on the path {}", names.join(" → ")))
    }

    /// The instructions of the blocks that can run, each definition before its uses.
    fn reachable_insts(&self) -> Vec<InstRef<'a>> {
        let function = self.function;
        self.order.blocks().iter().flat_map(|&block| function.insts(block)).collect()
    }
}

/// `1 argument`, `2 arguments`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
