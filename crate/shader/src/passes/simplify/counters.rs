//! Recognizes the loop that `for i in 0..<n` becomes, whose checks on `i` cannot fail.
//!
//! ```text
//! // %n is known not to be 0
//! loop (%i = 0) {
//!   %next = add %i, 1
//!   if (eq %next, %n) { exit_loop }
//!   continue %next
//! }
//! ```

use silscope_core::ids::{Inst, Value};

use super::Simplifier;
use crate::ir::{Exit, Kind, Op, Type};

impl Simplifier<'_, '_> {
    pub(super) fn learn_counter(&mut self, repetition: Inst) -> Option<()> {
        let (counter, limit) = self.counter(repetition)?;
        let [zero, one] = [0, 1].map(|bits| self.editor.constant(self.editor.ty(counter), bits));
        if self.known(Op::Eq, [limit, zero]).or(self.known(Op::Ne, [limit, zero]).map(|it| !it))
            != Some(false)
        {
            return None;
        }
        let is_positive = self.editor.bound(limit) < self.editor.ty(limit).sign_bit()
            || self.known(Op::SLt, [limit, zero]) == Some(false)
            || self.known(Op::SLe, [zero, limit]) == Some(true);
        let unsigned = [
            (Op::ULt, [counter, limit], true),
            (Op::ULe, [limit, counter], false),
            (Op::UAddOverflows, [counter, one], false),
        ];
        let signed = [
            (Op::SLt, [counter, limit], true),
            (Op::SLe, [limit, counter], false),
            (Op::SLt, [counter, zero], false),
            (Op::SLe, [zero, counter], true),
            (Op::SAddOverflows, [counter, one], false),
        ];
        let tests = unsigned.into_iter().chain(signed.into_iter().filter(|_| is_positive));
        self.counter_tests
            .extend(tests.map(|(op, args, truth)| ((op, args.into_iter().collect()), truth)));
        Some(())
    }

    /// The answer of a test that is constant, or that a branch or a trap above has decided.
    fn known(&self, op: Op, args: [Value; 2]) -> Option<bool> {
        if let [Some(a), Some(b)] = args.map(|arg| self.editor.bits(arg)) {
            return Some(op.evaluate(self.editor.ty(args[0]), Type::BOOL, &[a, b]) == 1);
        }
        let test =
            self.computed.get(&(Kind::Pure(op), args.into_iter().collect(), Some(Type::BOOL)))?;
        self.facts[self.editor.insts[*test].results[0]]
    }

    /// The counter of such a loop, and its limit.
    fn counter(&self, repetition: Inst) -> Option<(Value, Value)> {
        let (function, data) = (&*self.editor, &self.editor.insts[repetition]);
        let [body] = data.regions[..] else { return None };
        let (&end, insts) = function.regions[body].insts.split_last()?;
        if function.insts[end].kind != Kind::Exit(Exit::Continue)
            || insts.iter().any(|&inst| function.may_continue(inst))
        {
            return None;
        }
        insts
            .iter()
            .map(|&inst| &function.insts[inst])
            .filter(|test| test.kind == Kind::If)
            .find_map(|test| {
                let last = *function.regions[test.regions[0]].insts.last()?;
                let (Op::Eq, &[next, limit]) = function.operation(test.args[0])? else {
                    return None;
                };
                let (Op::Add, &[counter, step]) = function.operation(next)? else { return None };
                let index =
                    function.regions[body].params.iter().position(|&param| param == counter)?;
                let limit = function.resolve(limit);
                let fits = function.insts[last].kind != Kind::Exit(Exit::If)
                    && [data.args[index], step].map(|value| function.bits(value))
                        == [Some(0), Some(1)]
                    && function.insts[end].args[index] == next
                    && (self.visible[limit] || function.bits(limit).is_some());
                fits.then_some((counter, limit))
            })
    }
}
