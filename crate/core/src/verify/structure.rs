//! Blocks, terminators and edges.

use alloc::format;

use super::{Verifier, counted};
use crate::{
    diagnostic::Diagnostic,
    ir::{Block, Effect, InstRef, Opcode},
};

impl Verifier<'_> {
    pub(super) fn check_structure(&mut self) {
        let function = self.function;
        let mut first_return = None;
        for block in function.blocks() {
            self.check_terminator(block);
            let Some(last) = function.terminator(block) else { continue };
            self.check_edges(last);
            if last.is(Opcode::Return)
                && let Some(first) = first_return.replace(last)
            {
                let error = self.error_at(last, "a function may have only one `return`".into());
                let help =
                    "branch to one block that takes the result as an argument and returns it";
                self.report(error.label(first.span(), "the other one is here").note(help));
            }
        }
    }

    pub(super) fn check_initializer(&mut self) {
        for inst in self.function.all_insts() {
            let is_constant = !matches!(inst.effect(), Effect::Terminator | Effect::Writes);
            if !is_constant || Some(inst.block()) != self.function.entry() {
                self.report_at(
                    inst,
                    format!("a global's initializer cannot hold this `{}`", inst.opcode()),
                );
            }
        }
    }

    fn check_terminator(&mut self, block: Block) {
        let function = self.function;
        let ends_block =
            |inst: &InstRef<'_>| inst.opcode().is_terminator() || inst.target_count() > 0;
        match function.insts(block).find(ends_block) {
            Some(terminator) => {
                if let Some(extra) = terminator.next() {
                    let message =
                        format!("nothing may follow `{}` in its block", terminator.opcode());
                    self.report(
                        self.error_at(extra, message)
                            .label(terminator.span(), "the block ends here"),
                    );
                }
            }
            None if function.terminator(block).is_some_and(|last| last.is(Opcode::Unknown)) => {}
            None => {
                let span =
                    function.terminator(block).map_or(function.block_span(block), InstRef::span);
                let message = format!("{} does not end with a terminator", self.block_name(block));
                let help =
                    "a block ends with `br`, `cond_br`, `return`, `unreachable` or their like";
                self.report(Diagnostic::error(span, message).note(help));
            }
        }
    }

    fn check_edges(&mut self, terminator: InstRef<'_>) {
        let function = self.function;
        let passes_arguments = matches!(terminator.opcode(), Opcode::Br | Opcode::CondBr);
        for edge in terminator.successors() {
            let (wanted, given) = (function.params(edge.block).len(), edge.arguments.len());
            let is_critical =
                terminator.target_count() > 1 && function.incoming(edge.block).len() > 1;
            let fault = if !function.has_block(edge.block) {
                "has been removed".into()
            } else if Some(edge.block) == function.entry() {
                "is the entry block, which nothing may jump to".into()
            } else if passes_arguments && wanted != given {
                format!("takes {}, but this branch passes {given}", counted(wanted, "argument"))
            } else if is_critical && function.is_ossa && !terminator.is(Opcode::Unknown) {
                "has other predecessors, and in ownership SSA only `br` may jump to such a block"
                    .into()
            } else {
                continue;
            };
            let error =
                self.error_at(terminator, format!("{} {fault}", self.block_name(edge.block)));
            self.report(error.label(function.block_span(edge.block), "the block starts here"));
        }
    }
}
