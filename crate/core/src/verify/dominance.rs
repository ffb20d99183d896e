//! Every path to a use goes through the definition.

use alloc::format;

use super::Verifier;
use crate::{
    analysis::Dominators,
    ir::{Def, InstRef, Value},
};

impl Verifier<'_> {
    pub(super) fn check_dominance(&mut self) {
        let dominators = Dominators::new(self.function);
        for inst in self.function.all_insts() {
            for &operand in inst.operands() {
                if let Some(fault) = self.dominance_fault(&dominators, inst, operand) {
                    let error = self.error_at(inst, format!("{} {fault}", self.name(operand)));
                    self.report(
                        error.label(self.function.value_span(operand), "it is defined here"),
                    );
                }
            }
        }
    }

    fn dominance_fault(
        &self,
        dominators: &Dominators,
        user: InstRef<'_>,
        value: Value,
    ) -> Option<&'static str> {
        let function = self.function;
        let (block, position) = match function.def(value) {
            Def::Undef => return None,
            Def::Result(inst) if function.has_inst(inst) => {
                (function.inst(inst).block(), self.positions[inst])
            }
            Def::Param(block)
                if function.has_block(block) && function.params(block).contains(&value) =>
            {
                (block, 0)
            }
            _ => return Some("is used, but its definition has been removed"),
        };
        if block == user.block() {
            return (position >= self.positions[user.id]).then_some("is used before it is defined");
        }
        (dominators.is_reachable(user.block()) && !dominators.dominates(block, user.block()))
            .then_some("is not defined on every path that reaches this use")
    }
}
