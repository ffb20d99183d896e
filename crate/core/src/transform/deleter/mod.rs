//! Deleting instructions together with the ends of their scopes, without losing a release.
//!
//! ```text
//! %pair = tuple (%a, %b)         destroy_value %a
//! destroy_value %pair            destroy_value %b
//! ```
//!
//! [`rules`] decides what is dead, and [`releases`] where the releases go.

mod releases;
mod rules;
#[cfg(test)]
mod tests;

use alloc::{collections::VecDeque, format, vec::Vec};

use hashbrown::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

use self::releases::Placement;
pub use self::rules::{
    Verdict, is_incidental, is_removable, is_trivially_dead, is_unoptimized, judge,
};
use super::{debug_info, subject};
use crate::ir::{Editor, Function, Inst, InstRef, Opcode};

/// A client that keeps its own lists of instructions hears of each change.
pub trait Observer {
    /// The instruction is found dead, and is still intact.
    fn will_delete(&mut self, _inst: InstRef<'_>) {}
    fn deleted(&mut self, _inst: Inst) {}
    /// A client that deletes a created destroy makes a leak.
    fn created(&mut self, _inst: InstRef<'_>) {}
}

/// Whether the values that a deleted instruction consumed are destroyed in its stead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repair {
    Lifetimes,
    /// The caller restores ownership.
    Nothing,
}

type Group = SmallVec<[Inst; 4]>;

#[derive(Default)]
pub struct Deleter<'o> {
    observer: Option<&'o mut dyn Observer>,
    explains: bool,
    queue: VecDeque<Inst>,
    /// What is in the queue, and whether it goes despite its effects.
    queued: HashMap<Inst, bool>,
}

impl<'o> Deleter<'o> {
    pub fn observed_by(observer: &'o mut dyn Observer) -> Self {
        Self { observer: Some(observer), ..Self::default() }
    }

    /// A deleter that begins a rewrite for each dead instruction.
    pub fn explaining() -> Self {
        Self { explains: true, ..Self::default() }
    }

    /// Queues an instruction for [`clean_up`](Self::clean_up) if it is dead, and tells whether it is.
    pub fn track_if_dead(&mut self, editor: &Editor<'_>, inst: Inst) -> bool {
        let is_dead = editor.has_inst(inst)
            && !is_incidental(editor.inst(inst))
            && judge(editor.module(), editor.inst(inst), Repair::Lifetimes).is_dead();
        if is_dead {
            self.enqueue(editor, inst, false);
        }
        is_dead
    }

    /// Queues an instruction despite its effects. Its uses must be incidental.
    pub fn force_track(&mut self, editor: &Editor<'_>, inst: Inst) {
        debug_assert!(rules::has_only_incidental_uses(&editor.context(), editor.inst(inst)));
        self.enqueue(editor, inst, true);
    }

    /// Deletes what is queued, in order, and then what that leaves dead.
    pub fn clean_up(&mut self, editor: &mut Editor<'_>) {
        while let Some(inst) = self.queue.pop_front() {
            match self.queued.remove(&inst).filter(|_| editor.has_inst(inst)) {
                Some(true) => self.force_delete(editor, inst, Repair::Lifetimes),
                Some(false) => {
                    // Deleting others may have changed where its releases belong.
                    let verdict = judge(editor.module(), editor.inst(inst), Repair::Lifetimes);
                    self.carry_out(editor, inst, verdict, Repair::Lifetimes);
                }
                None => {}
            }
        }
    }

    /// Deletes an instruction now if it is dead, and tells whether it did.
    pub fn delete_if_dead(&mut self, editor: &mut Editor<'_>, inst: Inst, repair: Repair) -> bool {
        let verdict = judge(editor.module(), editor.inst(inst), repair);
        if verdict.is_dead() {
            self.announce(editor, inst);
            self.carry_out(editor, inst, verdict, repair);
        }
        verdict.is_dead()
    }

    /// Deletes an instruction despite its effects. Its uses must be incidental, or end its lifetime.
    pub fn force_delete(&mut self, editor: &mut Editor<'_>, inst: Inst, repair: Repair) {
        let group = with_users(editor, inst);
        debug_assert!(
            group[1..].iter().all(|&user| rules::only_ends_or_mentions(editor.inst(user)))
        );
        self.delete_group(editor, &group, (repair == Repair::Lifetimes).then_some(Placement::Here));
    }

    /// Deletes an instruction and all that uses it, without repair. No user may be a terminator.
    pub fn force_delete_with_users(&mut self, editor: &mut Editor<'_>, inst: Inst) {
        self.delete_group(editor, &with_users(editor, inst), None);
    }

    /// Deletes each transitive user that is dead, the last first, and then the instruction if it is.
    pub fn delete_users_if_dead(&mut self, editor: &mut Editor<'_>, inst: Inst) {
        for member in with_users(editor, inst).into_iter().rev() {
            if editor.has_inst(member) {
                self.delete_if_dead(editor, member, Repair::Lifetimes);
            }
        }
    }

    /// Deletes every transitive user and then the instruction, and destroys what they consumed.
    pub fn force_delete_users(&mut self, editor: &mut Editor<'_>, inst: Inst) {
        self.delete_group(editor, &with_users(editor, inst), Some(Placement::Here));
    }

    /// Deletes an instruction if it is dead, and what that leaves dead.
    pub fn eliminate(mut self, editor: &mut Editor<'_>, inst: Inst) {
        self.track_if_dead(editor, inst);
        self.clean_up(editor);
    }

    /// Deletes those that are trivially dead, and then such operands, wave by wave.
    pub fn delete_trivially_dead(
        &mut self,
        editor: &mut Editor<'_>,
        insts: impl IntoIterator<Item = Inst>,
    ) {
        let cx = editor.context();
        let mut pending: SmallVec<[Inst; 16]> = insts.into_iter().collect();
        let mut next = 0;
        while let Some(&inst) = pending.get(next) {
            next += 1;
            if editor.has_inst(inst) && is_trivially_dead(&cx, editor.inst(inst)) {
                pending.extend(operand_definitions(editor, inst));
                self.announce(editor, inst);
                self.erase_group(editor, &with_users(editor, inst), None);
            }
        }
    }

    /// [`delete_trivially_dead`](Self::delete_trivially_dead), but the given instructions go
    /// despite their effects. They may have debug uses, and be used by each other.
    pub fn force_delete_all(&mut self, editor: &mut Editor<'_>, insts: &[Inst]) {
        let operands: SmallVec<[Inst; 16]> =
            insts.iter().flat_map(|&inst| operand_definitions(editor, inst)).collect();
        for &inst in insts {
            if editor.has_inst(inst) {
                self.announce(editor, inst);
                self.erase_group(editor, &with_users(editor, inst), None);
            }
        }
        self.delete_trivially_dead(editor, operands);
    }

    fn enqueue(&mut self, function: &Function, inst: Inst, is_forced: bool) {
        match self.queued.get_mut(&inst) {
            Some(was_forced) => *was_forced |= is_forced,
            None => {
                self.announce(function, inst);
                self.queued.insert(inst, is_forced);
                self.queue.push_back(inst);
            }
        }
    }

    fn announce(&mut self, function: &Function, inst: Inst) {
        if let Some(observer) = &mut self.observer {
            observer.will_delete(function.inst(inst));
        }
    }

    fn carry_out(&mut self, editor: &mut Editor<'_>, inst: Inst, verdict: Verdict, repair: Repair) {
        let Verdict::Dead { why, placement } = verdict else { return };
        if self.explains {
            let cx = editor.context();
            editor.because(|function| format!("{} {why}.", subject(&cx, function.inst(inst))));
        }
        let group = with_users(editor, inst);
        self.delete_group(editor, &group, (repair == Repair::Lifetimes).then_some(placement));
    }

    fn delete_group(&mut self, editor: &mut Editor<'_>, group: &[Inst], repair: Option<Placement>) {
        let operands: Group =
            group.iter().flat_map(|&it| operand_definitions(editor, it)).collect();
        self.erase_group(editor, group, repair.filter(|_| editor.is_ossa));
        for operand in operands {
            self.track_if_dead(editor, operand);
        }
    }

    fn erase_group(&mut self, editor: &mut Editor<'_>, group: &[Inst], repair: Option<Placement>) {
        debug_assert!(group.iter().all(|&it| !editor.inst(it).opcode().is_terminator()));
        for &user in &group[1..] {
            self.announce(editor, user);
        }
        let first_created = editor.inst_capacity();
        // From the last, so that a description falls back as far as it must.
        group.iter().rev().for_each(|&inst| debug_info::salvage(editor, inst));
        let disturbs_stack = repair.is_some_and(|it| releases::repair(editor, group, it));
        for &inst in group {
            editor.inst(inst).results().for_each(|it| debug_info::erase_uses(editor, it));
            editor.erase(inst);
        }
        if disturbs_stack {
            super::repair_stack_nesting(editor);
        }
        if let Some(observer) = &mut self.observer {
            let created =
                (first_created..editor.inst_capacity()).map(|it| Inst::from_u32(it as u32));
            created
                .filter(|&it| editor.has_inst(it))
                .for_each(|it| observer.created(editor.inst(it)));
            group.iter().for_each(|&inst| observer.deleted(inst));
        }
    }
}

fn operand_definitions(function: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    let operands = function.inst(inst).operands().iter();
    operands.filter_map(|&operand| function.defining_inst(operand)).map(|inst| inst.id)
}

/// An instruction and its transitive users, once each, definitions first.
fn with_users(function: &Function, root: Inst) -> Group {
    let users = |inst: Inst| function.inst(inst).results().flat_map(|it| function.users(it));
    if users(root).next().is_none() {
        return smallvec![root];
    }
    let mut seen: HashSet<Inst> = HashSet::from_iter([root]);
    let mut path = Vec::from([(root, users(root))]);
    let mut group = Group::new();
    while let Some((inst, rest)) = path.last_mut() {
        match rest.next() {
            Some(user) if seen.insert(user.id) => path.push((user.id, users(user.id))),
            Some(_) => {}
            None => {
                group.push(*inst);
                path.pop();
            }
        }
    }
    group.reverse();
    group
}

fn is_destroy(inst: InstRef<'_>) -> bool {
    inst.is(Opcode::DestroyValue)
}
