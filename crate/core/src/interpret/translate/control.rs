//! Terminators, and the selects that branch in the same way.

use alloc::{boxed::Box, vec::Vec};
use core::mem;

use super::{Translated, Translator, storage::Overwrite};
use crate::{
    builtin::{self, Relation, Sign},
    interpret::{
        Trap,
        action::{Control, Extent, Lifetime},
        code::{Exit, Op, Reg, Regs, Target, Targets},
        layout::Shape,
    },
    ir::{Block, Flag, InstRef, Opcode, Successor, Value},
};

const EQUALS: builtin::Op = builtin::Op::Compare(Sign::Unsigned, Relation::Eq);

impl<'m> Translator<'_, 'm> {
    pub(super) fn terminator(&mut self, inst: InstRef<'m>) -> Translated {
        use Opcode::*;
        let steps = self.unburnt_steps;
        match inst.opcode() {
            Unreachable => self.act(Control::Trap(Trap::unreachable())),
            Return | Unwind => {
                let from = self.only_regs(inst.operands())?;
                self.emit(Op::Return { from, steps });
            }
            Throw | ThrowAddr => {
                let from = self.only_regs(inst.operands())?;
                self.act(Control::Throw { from, steps });
            }
            Yield => {
                let from = self.joined(inst.operands())?;
                let steps = mem::take(&mut self.unburnt_steps);
                self.act(Control::Yield { from, steps });
                (0..2).for_each(|edge| self.jump(inst.target(edge).as_u32()));
            }
            TryApply => {
                let [normal, error] =
                    [0, 1].map(|edge| self.only_regs(self.function.params(inst.target(edge))));
                self.apply(
                    inst,
                    Exit { results: normal?, error: Some(error?), awaits_yield: false },
                )?;
                (0..2)
                    .for_each(|edge| self.emit(Op::Jump { to: inst.target(edge).as_u32(), steps }));
            }
            Br => inst.successors().try_for_each(|edge| self.take_edge(edge))?,
            CondBr => self.cond_br(inst)?,
            SwitchEnum | SwitchEnumAddr => self.switch_enum(inst)?,
            SwitchValue => {
                let labels = Vec::from_iter(inst.successors().map(|edge| edge.block.as_u32()));
                self.dispatch_on_value(inst.operand(0), &inst.operands()[1..], &labels)?;
            }
            CheckedCastBr | CheckedCastValueBr => self.checked_cast(inst)?,
            CheckedCastAddrBr => self.checked_cast_addr(inst)?,
            _ => return Self::unsupported(inst),
        }
        Ok(())
    }

    /// The registers of the one value, if there is any.
    fn only_regs(&mut self, values: &[Value]) -> Translated<Regs> {
        values.first().map_or(Ok(Regs::default()), |&value| self.regs(value))
    }

    fn jump(&mut self, to: Target) {
        let steps = mem::take(&mut self.unburnt_steps);
        self.emit(Op::Jump { to, steps });
    }

    fn branch(&mut self, condition: Reg, yes: Target, no: Target) {
        let steps = mem::take(&mut self.unburnt_steps);
        self.emit(Op::Branch { condition, yes, no, steps });
    }

    fn take_edge(&mut self, edge: Successor<'_>) -> Translated {
        let arguments: Translated<Vec<Regs>> =
            edge.arguments.iter().map(|&it| self.regs(it)).collect();
        self.enter(edge.block, &arguments?)
    }

    /// Jumps to a block. Its arguments all move at once, so one that is about to be overwritten
    /// goes through other registers.
    fn enter(&mut self, block: Block, arguments: &[Regs]) -> Translated {
        let pairs = self.function.params(block).iter().copied().zip(arguments.iter().copied());
        if self.function.incoming(block).len() == 1 && self.function.entry() != Some(block) {
            pairs.into_iter().try_for_each(|(param, from)| self.alias(param, from))?;
        } else {
            let mut moves = pairs
                .map(|(param, from)| Ok((self.regs(param)?, from)))
                .collect::<Translated<Vec<_>>>()?;
            moves.retain(|(to, from)| to != from && to.len + from.len > 0);
            moves.sort_by_key(|(to, _)| to.start);
            for index in 0..moves.len() {
                let from = moves[index].1;
                let candidate = moves[..index].partition_point(|(to, _)| to.start <= from.start);
                if moves[..candidate].last().is_some_and(|(to, _)| to.each().contains(&from.start))
                {
                    moves[index].1 = self.concatenate(&[from])?;
                }
            }
            moves.into_iter().try_for_each(|(to, from)| self.copy_regs(to, from))?;
        }
        self.jump(block.as_u32());
        Ok(())
    }

    /// The label that leads to a block: its own, unless arguments must move on the way.
    fn label_for(&mut self, block: Block) -> Target {
        if self.function.params(block).is_empty() { block.as_u32() } else { self.label() }
    }

    fn cond_br(&mut self, inst: InstRef<'_>) -> Translated {
        let labels = [0, 1].map(|edge| self.label_for(inst.target(edge)));
        let condition = self.operand(inst, 0)?;
        self.branch(condition, labels[0], labels[1]);
        for (edge, label) in
            inst.successors().zip(labels).filter(|(edge, label)| edge.block.as_u32() != *label)
        {
            self.place_label(label);
            self.take_edge(edge)?;
        }
        Ok(())
    }

    fn switch_enum(&mut self, inst: InstRef<'_>) -> Translated {
        let labels = Vec::from_iter(inst.successors().map(|edge| self.label_for(edge.block)));
        let arms = self.dispatch_on_case(inst, &labels)?;
        for (arm, label) in labels.into_iter().enumerate() {
            let block = inst.target(arm);
            let Some(&param) = self.function.params(block).first() else { continue };
            let whole = self.typed(inst.operand(0))?;
            // In ownership SSA, the default receives the enum itself.
            let is_whole = self.layout(param)?.ty == whole.layout.ty;
            let payload =
                arms.iter().position(|&it| it == arm).and_then(|case| whole.layout.payload(case));
            let regs = payload
                .filter(|_| !is_whole)
                .map_or(whole.regs, |it| whole.regs.part(it.offset, it.layout.len()));
            self.place_label(label);
            self.enter(block, &[regs])?;
        }
        Ok(())
    }

    /// Jumps to the label of the arm that takes the first operand's case. Gives each case's arm.
    fn dispatch_on_case(&mut self, inst: InstRef<'_>, labels: &[Target]) -> Translated<Vec<usize>> {
        let layout = self.layout(inst.operand(0))?;
        let cases = self.cx.cases(layout.ty).ok_or_else(|| self.mismatch(inst.operand(0)))?;
        let arms = Vec::from_iter(cases.iter().map(|case| inst.case_position(case.name)));
        let (on, unmatched) = (self.first_cell(inst.operand(0))?, self.label());
        let mut targets =
            Vec::from_iter(arms.iter().map(|&arm| *labels.get(arm).unwrap_or(&unmatched)));
        match layout.shape {
            Shape::Nullable { case, .. } => targets.swap(case, 1),
            _ => targets.push(unmatched),
        }
        let steps = mem::take(&mut self.unburnt_steps);
        self.emit(Op::Switch { on, targets: Box::new(Targets(targets)), steps });
        self.place_label(unmatched);
        self.act(Control::Trap(Trap::unreachable()));
        Ok(arms)
    }

    /// One label more than there are cases is the default.
    fn dispatch_on_value(&mut self, on: Value, cases: &[Value], labels: &[Target]) -> Translated {
        let on = self.reg(on)?;
        for (&case, &label) in cases.iter().zip(labels) {
            let (case, next) = (self.reg(case)?, self.label());
            let condition = self.compute(EQUALS, on, case).start;
            self.branch(condition, label, next);
            self.place_label(next);
        }
        match labels.get(cases.len()) {
            Some(&default) => self.jump(default),
            None => self.act(Control::Trap(Trap::unreachable())),
        }
        Ok(())
    }

    pub(super) fn select(&mut self, inst: InstRef<'_>) -> Translated {
        let rest = &inst.operands()[1..];
        let (cases, choices): (Vec<Value>, Vec<Value>) = if inst.is(Opcode::SelectValue) {
            (
                rest.chunks_exact(2).map(|pair| pair[0]).collect(),
                rest.chunks(2).flat_map(<[_]>::last).copied().collect(),
            )
        } else {
            (Vec::new(), rest.into())
        };
        let (labels, done) = (Vec::from_iter(choices.iter().map(|_| self.label())), self.label());
        if inst.is(Opcode::SelectValue) {
            self.dispatch_on_value(inst.operand(0), &cases, &labels)?;
        } else {
            self.dispatch_on_case(inst, &labels)?;
        }
        for (choice, label) in choices.into_iter().zip(labels) {
            let (to, from) = (self.regs(inst.result())?, self.regs(choice)?);
            self.place_label(label);
            self.copy_regs(to, from)?;
            self.jump(done);
        }
        self.place_label(done);
        Ok(())
    }

    fn checked_cast(&mut self, inst: InstRef<'_>) -> Translated {
        let from = self.typed(inst.operand(0))?;
        let like = *self
            .function
            .params(inst.target(0))
            .first()
            .ok_or("its first block takes no value")?;
        let (to, succeeded) = if inst.has(Flag::Exact) {
            let wanted = self.cx.metatype_instance(self.ty(like)).unwrap_or(self.ty(like));
            let wanted = self.program.metatype(wanted);
            let (wanted, actual) = (self.constant(wanted), self.dynamic_type(inst.operand(0))?);
            (from.regs, self.compute(EQUALS, wanted, actual).start)
        } else {
            self.cast(&from, like)?
        };
        let (yes, no) = (self.label(), self.label());
        self.branch(succeeded, yes, no);
        self.place_label(no);
        self.enter(inst.target(1), &[from.regs])?;
        self.place_label(yes);
        if !inst.has(Flag::Exact) {
            // The operand lives on as the cast's copy.
            self.release(from);
        }
        self.enter(inst.target(0), &[to])
    }

    fn checked_cast_addr(&mut self, inst: InstRef<'_>) -> Translated {
        let consumption = inst.words().next().map_or("", |word| self.cx.text(word));
        let (source, destination) =
            (self.addressed(inst.operand(0))?, self.addressed(inst.operand(1))?);
        let from = self.load(inst.operand(0), false)?;
        let (to, succeeded) = self.cast(&from, inst.operand(1))?;
        let labels = [self.label(), self.label()];
        self.branch(succeeded, labels[0], labels[1]);
        for (edge, label) in labels.into_iter().enumerate() {
            self.place_label(label);
            if consumption == "take_always" || consumption == "take_on_success" && edge == 0 {
                self.act(Lifetime::DestroyAt { place: source.clone(), extent: Extent::Whole });
            }
            if edge == 0 {
                self.store(to, destination.clone(), Overwrite::Nothing)?;
            }
            self.jump(inst.target(edge).as_u32());
        }
        Ok(())
    }
}
