//! Stack slots are freed in the reverse of the order they were made, on every path.

use alloc::format;

use cranelift_entity::SecondaryMap;

use super::Verifier;
use crate::{
    diagnostic::Diagnostic,
    ir::{Block, Def, InstRef, Value},
};

/// The slot that was made last, if any is left. The rest of the stack follows from it.
type Top = Option<Value>;

#[derive(Clone, Copy, Default, PartialEq)]
enum Arrival {
    #[default]
    NotYet,
    With(Top),
    /// Paths that never leave the function may meet with different stacks.
    Mixed,
}

impl Verifier<'_> {
    pub(super) fn check_stack(&mut self) {
        if let Err(error) = self.walk_stack() {
            self.report(error);
        }
    }

    fn walk_stack(&self) -> Result<(), Diagnostic> {
        let function = self.function;
        let mut arrivals: SecondaryMap<Block, Arrival> = SecondaryMap::new();
        let mut below: SecondaryMap<Value, Top> = SecondaryMap::new();
        for &block in self.order.blocks() {
            let leaving = match arrivals[block] {
                Arrival::Mixed => Arrival::Mixed,
                Arrival::NotYet => Arrival::With(self.walk_block(block, None, &mut below)?),
                Arrival::With(top) => Arrival::With(self.walk_block(block, top, &mut below)?),
            };
            for next in function.successors(block) {
                arrivals[next] = match (arrivals[next], leaving) {
                    (earlier, _) if earlier == Arrival::NotYet || earlier == leaving => leaving,
                    (Arrival::With(first), Arrival::With(second))
                        if !self.dead_ends.contains(next) =>
                    {
                        return Err(self.uneven(next, first.max(second)));
                    }
                    _ => Arrival::Mixed,
                };
            }
        }
        Ok(())
    }

    fn walk_block(
        &self,
        block: Block,
        mut top: Top,
        below: &mut SecondaryMap<Value, Top>,
    ) -> Result<Top, Diagnostic> {
        for inst in self.function.insts(block) {
            if let Some(slot) =
                inst.results().next_back().filter(|_| inst.allocates_on_stack(self.cx))
            {
                below[slot] = top.replace(slot);
            } else if inst.deallocates_stack() && self.function.def(inst.operand(0)) != Def::Undef {
                let slot = inst.operand(0);
                if top != Some(slot) {
                    let is_buried =
                        core::iter::successors(top, |&it| below[it]).any(|it| it == slot);
                    return Err(self.out_of_order(inst, top.filter(|_| is_buried)));
                }
                top = below[slot];
            } else if let Some(slot) = top.filter(|_| inst.opcode().leaves_function()) {
                let message = format!(
                    "the function ends here without freeing the stack slot {}",
                    self.name(slot)
                );
                return Err(self
                    .error_at(inst, message)
                    .label(self.function.value_span(slot), "the slot is made here"));
            }
        }
        Ok(top)
    }

    fn out_of_order(&self, inst: InstRef<'_>, above: Top) -> Diagnostic {
        let (slot, name) = (inst.operand(0), self.name(inst.operand(0)));
        let Some(above) = above else {
            let message = format!(
                "{name} is not on the stack here: it is already freed, or is no stack slot"
            );
            return self
                .error_at(inst, message)
                .label(self.function.value_span(slot), "it is defined here");
        };
        self.error_at(
            inst,
            format!(
                "{name} is freed while {}, which was made later, is still on the stack",
                self.name(above)
            ),
        )
        .label(self.function.value_span(above), "this slot must be freed first")
    }

    fn uneven(&self, block: Block, extra: Top) -> Diagnostic {
        let message = format!(
            "the paths that meet at {} have different stack slots in use",
            self.block_name(block)
        );
        let error = Diagnostic::error(self.function.block_span(block), message);
        match extra {
            Some(slot) => error
                .label(self.function.value_span(slot), "this slot is in use on only some of them"),
            None => error,
        }
    }
}
