//! Which parts of a variable hold a value at each event.

use alloc::{collections::VecDeque, vec::Vec};

use hashbrown::HashMap;

use super::uses::{Action, Event, Path};
use crate::{
    Context,
    analysis::Liveness,
    ir::{Block, Function, Inst},
    types::Type,
};

/// One bit for each [`Leaf`].
pub type Parts = u128;

/// A part of a variable that nothing writes or takes piecemeal.
pub struct Leaf {
    pub path: Path,
    pub ty: Type,
}

/// A part is in both sets where that depends on the path taken.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct State {
    pub full: Parts,
    pub empty: Parts,
}

impl State {
    pub fn uncertain(self) -> Parts {
        self.full & self.empty
    }
}

pub fn leaves(cx: &Context, ty: Type, events: &[Event]) -> Vec<Leaf> {
    let (mut leaves, mut pending) = (Vec::new(), Vec::from([Leaf { path: Path::new(), ty }]));
    while let Some(leaf) = pending.pop() {
        let divides = |event: &Event| {
            event.action != Action::Read
                && event.path.len() > leaf.path.len()
                && event.path.starts_with(&leaf.path)
        };
        match cx.fields(leaf.ty).filter(|_| events.iter().any(divides)) {
            Some(fields) => {
                pending.extend(fields.iter().enumerate().rev().map(|(index, field)| Leaf {
                    path: leaf.path.iter().copied().chain([index]).collect(),
                    ty: field.ty,
                }))
            }
            None => leaves.push(leaf),
        }
    }
    leaves
}

pub fn parts_where(leaves: &[Leaf], is_wanted: impl Fn(&Leaf) -> bool) -> Parts {
    leaves.iter().enumerate().filter(|(_, leaf)| is_wanted(leaf)).map(|(bit, _)| 1 << bit).sum()
}

/// The state before each event, given the parts that each one covers. The variable begins anew, in
/// the state `initial`, at the instruction `start`.
pub fn before_each(
    function: &Function,
    start: Inst,
    initial: State,
    events: &[Event],
    covered: &[Parts],
) -> Vec<State> {
    let mut by_inst = HashMap::<Inst, Vec<usize>>::new();
    events
        .iter()
        .enumerate()
        .for_each(|(index, event)| by_inst.entry(event.inst).or_default().push(index));
    // What a `try_apply` filled is there before the first instruction after it.
    by_inst
        .values_mut()
        .for_each(|same| same.sort_by_key(|&index| events[index].action != Action::Initialize));
    let home = function.inst(start).block();
    let mut liveness = Liveness::default();
    liveness.find(
        function,
        events.iter().map(|it| function.inst(it.inst).block()).filter(|&it| it != home),
        |it| it == home,
    );

    let mut states = alloc::vec![State::default(); events.len()];
    let mut entries = HashMap::<Block, State>::from_iter([(home, initial)]);
    let mut pending = VecDeque::from([home]);
    while let Some(block) = pending.pop_front() {
        let mut state = entries[&block];
        for &index in function.insts(block).filter_map(|inst| by_inst.get(&inst.id)).flatten() {
            states[index] = state;
            let parts = covered[index];
            state = match events[index].action {
                Action::Initialize | Action::Assign => {
                    State { full: state.full | parts, empty: state.empty & !parts }
                }
                Action::Take | Action::Destroy => {
                    State { full: state.full & !parts, empty: state.empty | parts }
                }
                Action::Read | Action::Release => state,
            };
        }
        for next in function.successors(block).filter(|&next| liveness.is_live_in(next)) {
            let entry = entries.entry(next).or_default();
            let joined = State { full: entry.full | state.full, empty: entry.empty | state.empty };
            if core::mem::replace(entry, joined) != joined {
                pending.push_back(next);
            }
        }
    }
    states
}
