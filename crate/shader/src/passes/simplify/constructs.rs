//! Simplifies `if`, `switch` and `loop`.

use alloc::vec::Vec;

use silscope_core::{
    history::ChangeKind,
    ids::{Inst, Value},
};

use super::{Open, Simplifier};
use crate::{
    ir::{Exit, Kind, Op, Region},
    library::has_operation,
};

/// The operations that may run needlessly, and the selects that may be added, to save a branch.
const MAX_BETWEEN_BREAKS: usize = 6;
const MAX_CHOSEN_RESULTS: usize = 2;

impl Simplifier<'_, '_> {
    /// Tells whether what is left of the construct ended the current region.
    pub(super) fn construct(&mut self, inst: Inst) -> bool {
        let data = &self.editor.insts[inst];
        let (kind, regions) = (data.kind, data.regions.clone());
        let condition = data.args.first().copied().filter(|_| kind == Kind::If);
        if let Some(condition) = condition
            && self.editor.is_literal(condition)
            && !self.is_before_continuing()
        {
            let taken = regions[usize::from(self.editor.bits(condition) != Some(1))];
            return self.splice(inst, taken);
        }

        if kind == Kind::Loop {
            self.learn_counter(inst);
        }

        let after = self.editor.at;
        self.around.push(Open { inst, exits: Vec::new(), repeats: Vec::new() });
        for (index, &region) in regions.iter().enumerate() {
            let mark = self.trail.len();
            condition.inspect(|&condition| self.learn(condition, index == 0));
            self.region(region);
            self.forget_since(mark);
        }
        let Some(Open { exits, repeats, .. }) = self.around.pop() else { return false };
        self.editor.at = after;
        self.editor.derive_from(inst);

        if let Some(condition) = condition {
            if self.simplify_if(inst, condition) {
                return false;
            }
            self.merge_with_previous_break(inst);
        } else if kind == Kind::Loop && regions.len() == 1 && !self.is_last_round {
            self.replace_invariant_params(inst, &repeats);
        }
        self.editor.keep(inst);
        self.replace_invariant_results(inst, &exits);
        false
    }

    /// A `continuing` region may use values that dropping unreachable code would take away.
    fn is_before_continuing(&self) -> bool {
        self.around
            .iter()
            .map(|open| &self.editor.insts[open.inst])
            .any(|data| data.kind == Kind::Loop && data.regions.len() > 1)
    }

    fn splice(&mut self, inst: Inst, taken: Region) -> bool {
        let mut insts = core::mem::take(&mut self.editor.regions[taken].insts);
        let exit = insts.pop_if(|&mut last| self.editor.insts[last].kind == Kind::Exit(Exit::If));
        self.editor.because(|| "The condition is known, so only one arm is left".into());
        self.editor.erase(inst);
        self.may_fold_more = true;
        let has_ended = self.sequence(insts);
        if let Some(exit) = exit {
            if !has_ended {
                let results = self.editor.insts[inst].results.clone();
                for (result, value) in results.into_iter().zip(self.editor.resolve_args(exit)) {
                    self.editor.replace(result, value);
                }
            }
            self.editor.erase(exit);
        }
        has_ended
    }

    /// Tells whether the `if` is gone.
    fn simplify_if(&mut self, inst: Inst, condition: Value) -> bool {
        let arms =
            [0, 1].map(|arm| &self.editor.regions[self.editor.insts[inst].regions[arm]].insts);
        let as_exit =
            |&end: &Inst| (self.editor.insts[end].kind == Kind::Exit(Exit::If)).then_some(end);
        let [first, last] =
            [<[_]>::first, <[_]>::last].map(|pick| arms.map(|arm| pick(arm).and_then(as_exit)));
        if let [Some(then), Some(otherwise)] = first {
            self.editor.because(|| "The arms only choose between values".into());
            for (index, result) in self.editor.insts[inst].results.clone().into_iter().enumerate() {
                let [a, b] = [then, otherwise].map(|exit| self.editor.insts[exit].args[index]);
                let chosen = self.editor.select(condition, a, b);
                self.editor.replace(result, chosen);
            }
            self.editor.erase(inst);
            self.may_fold_more = true;
            return true;
        }
        let is_negated = matches!(self.editor.operation(condition), Some((Op::Not, _)));
        if first[0].is_some()
            || is_negated && first[1].is_none() && last.iter().all(Option::is_some)
        {
            self.editor.because(|| "The `if` reads better the other way round".into());
            self.editor.insts[inst].args[0] = self.editor.not(condition);
            self.editor.insts[inst].regions.swap(0, 1);
            self.editor.record(inst, ChangeKind::Modified);
        }
        if last[0].is_some() != last[1].is_some() {
            self.learn(condition, last[0].is_some());
        }
        false
    }

    /// The exit of an `if` that does nothing but leave its loop.
    fn only_break(&self, inst: Inst) -> Option<Inst> {
        let data = Some(&self.editor.insts[inst])
            .filter(|data| data.kind == Kind::If && data.results.is_empty())?;
        let [then, otherwise] = [0, 1].map(|arm| self.editor.regions[data.regions[arm]].insts[0]);
        let kinds = [then, otherwise].map(|exit| self.editor.insts[exit].kind);
        (kinds == [Exit::Loop, Exit::If].map(Kind::Exit)).then_some(then)
    }

    /// `while a && b` arrives as two tests. A branch costs a GPU more than a few operations do.
    fn merge_with_previous_break(&mut self, inst: Inst) -> Option<()> {
        let (exit, at) = (self.only_break(inst)?, self.editor.at);
        let mut above = self.editor.regions[at]
            .insts
            .iter()
            .copied()
            .enumerate()
            .rev()
            .take(MAX_BETWEEN_BREAKS + 1);
        let is_cheap = |kind| matches!(kind, Kind::Pure(op) if !has_operation(op) && !matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem));
        let (position, previous) =
            above.find(|&(_, inst)| !is_cheap(self.editor.insts[inst].kind))?;
        let previous_exit = self.only_break(previous)?;
        let pairs = Vec::from_iter(
            self.editor.insts[previous_exit]
                .args
                .iter()
                .copied()
                .zip(self.editor.insts[exit].args.iter().copied()),
        );
        if pairs.iter().filter(|(a, b)| a != b).count() > MAX_CHOSEN_RESULTS {
            return None;
        }
        self.editor.because(|| "Two tests in a row that both leave the loop become one".into());
        self.editor.regions[at].insts.remove(position);
        let [first, second] = [previous, inst].map(|test| self.editor.insts[test].args[0]);
        self.editor.insts[exit].args =
            pairs.into_iter().map(|(a, b)| self.editor.select(first, a, b)).collect();
        self.editor.insts[inst].args[0] = self.editor.op(Op::Or, &[first, second]);
        self.editor.record(inst, ChangeKind::Modified);
        self.editor.erase(previous);
        self.around.iter_mut().rev().find_map(|open| {
            let index = open.exits.iter().rposition(|&other| other == previous_exit)?;
            Some(open.exits.remove(index))
        });
        Some(())
    }

    /// The one value among these, if there is one. `undef` may be any value.
    fn only_value(&self, values: impl Iterator<Item = Value>) -> Option<Option<Value>> {
        let mut values = values.filter(|&value| !self.editor.is_undef(value));
        let Some(first) = values.next() else { return Some(None) };
        let is_visible = self.visible[first] || self.editor.is_literal(first);
        (is_visible && values.all(|value| value == first)).then_some(Some(first))
    }

    fn replace_invariant(&mut self, receiver: Value, only: Option<Value>) {
        let ty = self.editor.ty(receiver);
        let value = only.unwrap_or_else(|| self.editor.literal(ty, None));
        self.editor.because(|| "Every path gives the same value".into());
        self.editor.replace(receiver, value);
    }

    fn replace_invariant_results(&mut self, inst: Inst, exits: &[Inst]) {
        for (index, result) in self.editor.insts[inst].results.clone().into_iter().enumerate() {
            match self.only_value(exits.iter().map(|&exit| self.editor.insts[exit].args[index])) {
                Some(only) => self.replace_invariant(result, only),
                None => self.reveal(&[result]),
            }
        }
    }

    fn replace_invariant_params(&mut self, inst: Inst, repeats: &[Inst]) {
        let body = self.editor.insts[inst].regions[0];
        for (index, param) in self.editor.regions[body].params.clone().into_iter().enumerate() {
            let passed = repeats.iter().chain([&inst]).map(|&by| self.editor.insts[by].args[index]);
            if self.editor.resolve(param) == param
                && let Some(only) = self.only_value(passed.filter(|&value| value != param))
            {
                self.replace_invariant(param, only);
                self.may_fold_more = true;
            }
        }
    }
}
