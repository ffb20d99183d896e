//! Memory lifetimes in ownership SSA: a stack slot or an indirect argument is initialized before it
//! is read, and emptied before it is overwritten or freed.

use alloc::{collections::VecDeque, format, vec::Vec};

use hashbrown::HashMap;

use super::{
    Verifier,
    locations::{Action, Event, Parts, Switches},
};
use crate::{
    diagnostic::Diagnostic,
    ir::{Block, Flag, InstRef, Opcode, Value},
    types::{Convention, Parameter, Role},
};

/// What each part may be, on some path. A part that is in neither set is excused.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    full: Parts,
    empty: Parts,
}

impl State {
    fn offends(self, event: Event) -> bool {
        let wrong = match event.action {
            Action::Read | Action::Take => self.empty,
            Action::Initialize | Action::Free => self.full,
            Action::Excuse => 0,
        };
        wrong & event.parts != 0
    }

    fn after(self, Event { action, parts, .. }: Event) -> Self {
        let (full, empty) = (self.full & !parts, self.empty & !parts);
        match action {
            Action::Read | Action::Free => self,
            Action::Take => Self { full, empty: empty | parts },
            Action::Initialize => Self { full: full | parts, empty },
            Action::Excuse => Self { full, empty },
        }
    }
}

/// One way in which control reaches a block.
#[derive(Clone, Copy)]
struct Visit {
    block: Block,
    state: State,
    previous: Option<usize>,
    last_change: Option<Event>,
}

impl Verifier<'_> {
    pub(super) fn check_memory(&mut self) {
        let function = self.function;
        let Some((entry, signature)) = function.entry().zip(function.signature(self.cx)) else {
            return;
        };
        if !self.follows_ownership_rules() {
            return;
        }
        let mut switches = Switches::new();
        for switch in function
            .blocks()
            .filter_map(|it| function.terminator(it))
            .filter(|it| it.is(Opcode::SwitchEnum))
        {
            switches.entry(switch.operand_type(0)).or_default().push(switch.id);
        }
        for (&address, param) in
            function.params(entry).iter().zip(signature.arguments(function.addressing))
        {
            if function.ty(address).is_address() && param.convention != Convention::InoutAliasable {
                self.check_location(address, Some(param), &switches);
            }
        }
        for inst in self.reachable_insts() {
            if inst.is(Opcode::AllocStack) && !inst.has(Flag::DynamicLifetime) {
                self.check_location(inst.result(), None, &switches);
            }
        }
    }

    fn check_location(&mut self, root: Value, param: Option<&Parameter>, switches: &Switches) {
        let function = self.function;
        if self.has_given_up() || !self.is_surely_owning(function.ty(root)) {
            return;
        }
        let Some((mut events, parts)) = self.events(root, switches) else { return };
        if let Some(param) = param {
            let exits = self.order.blocks().iter().filter_map(|&block| function.terminator(block));
            let exits = exits.filter(|exit| exit.opcode().leaves_function());
            events.extend(exits.map(|exit| Event {
                inst: exit.id,
                edge: None,
                action: at_exit(param, exit),
                parts,
            }));
        }
        events.sort_by_key(|event| (self.positions[event.inst], event.edge, event.action));

        let starts_full = param.is_some_and(|param| {
            !matches!(param.convention, Convention::Out | Convention::PackOut)
        });
        let state = if starts_full {
            State { full: parts, empty: 0 }
        } else {
            State { full: 0, empty: parts }
        };
        if let Err(error) = self.follow_paths(root, state, &events) {
            self.report(error);
        }
    }

    /// A block is visited again only with a possibility that it has not seen, so each visit lies on
    /// a real path, which an error can show.
    fn follow_paths(&self, root: Value, state: State, events: &[Event]) -> Result<(), Diagnostic> {
        let function = self.function;
        let Some(home) = function.defining_block(root) else { return Ok(()) };
        let mut visits =
            Vec::from([Visit { block: home, state, previous: None, last_change: None }]);
        let mut seen: HashMap<Block, State> = HashMap::new();
        let mut pending = VecDeque::from([0]);
        'visits: while let Some(index) = pending.pop_front() {
            let mut visit = visits[index];
            let events = self.events_in(visit.block, events);
            let advance = |visit: &mut Visit, event: Event, visits: &[Visit]| {
                let is_forgiven =
                    event.action == Action::Free && self.dead_ends.contains(visit.block);
                if visit.state.offends(event) && !is_forgiven {
                    return Err(self.explain_memory(root, event, *visit, visits));
                }
                let after = visit.state.after(event);
                visit.last_change =
                    if after == visit.state { visit.last_change } else { Some(event) };
                visit.state = after;
                Ok(())
            };
            for &event in events.iter().filter(|event| event.edge.is_none()) {
                advance(&mut visit, event, &visits)?;
                if function.inst(event.inst).is(Opcode::DeallocStack) {
                    continue 'visits;
                }
            }
            for (position, block) in function.successors(visit.block).enumerate() {
                let mut next = visit;
                for &event in events.iter().filter(|event| event.edge == Some(position)) {
                    advance(&mut next, event, &visits)?;
                }
                let is_first = !seen.contains_key(&block);
                let known = seen.entry(block).or_default();
                let merged = State {
                    full: known.full | next.state.full,
                    empty: known.empty | next.state.empty,
                };
                if block != home && (core::mem::replace(known, merged) != merged || is_first) {
                    pending.push_back(visits.len());
                    visits.push(Visit { block, previous: Some(index), ..next });
                }
            }
        }
        Ok(())
    }

    fn events_in<'e>(&self, block: Block, events: &'e [Event]) -> &'e [Event] {
        let position = |inst: Option<_>| inst.map_or(0, |inst| self.positions[inst]);
        let (first, last) =
            (position(self.function.first_inst(block)), position(self.function.last_inst(block)));
        let start = events.partition_point(|event| self.positions[event.inst] < first);
        &events[start..events.partition_point(|event| self.positions[event.inst] <= last)]
    }

    fn explain_memory(
        &self,
        root: Value,
        event: Event,
        visit: Visit,
        visits: &[Visit],
    ) -> Diagnostic {
        let (function, name) = (self.function, self.name(root));
        let inst = function.inst(event.inst);
        let message = match (event.action, inst.opcode().leaves_function()) {
            (Action::Free, true) => format!(
                "the value in {name} leaks: the function must destroy or move it before it ends"
            ),
            (Action::Free, false) => format!(
                "the value in {name} leaks: it is not destroyed or moved before this `{}`",
                inst.opcode()
            ),
            (Action::Initialize, _) => format!(
                "this initializes memory of {name} that already holds a value, which would leak"
            ),
            (_, true) => {
                format!("{name} must hold a value when the function ends, but it is uninitialized")
            }
            (_, false) => {
                format!("this `{}` uses memory of {name} that is uninitialized", inst.opcode())
            }
        };
        let mut error = self
            .error_at(inst, message)
            .label(function.value_span(root), "the memory comes from here");
        if let Some(change) = visit.last_change {
            let what = if change.action == Action::Take {
                "its value is destroyed or moved out here"
            } else {
                "it gets its value here"
            };
            error = error.label(function.inst(change.inst).span(), what);
        }
        let trail =
            core::iter::successors(Some(visit), |visit| visit.previous.map(|index| visits[index]));
        let mut path: Vec<Block> = trail.map(|visit| visit.block).collect();
        path.reverse();
        self.with_path(error, &path)
    }
}

/// What a way out of the function requires of an indirect argument.
fn at_exit(param: &Parameter, exit: InstRef<'_>) -> Action {
    let must_be_full = match param.convention {
        Convention::Out | Convention::PackOut => {
            exit.is(if param.role == Role::Error { Opcode::ThrowAddr } else { Opcode::Return })
        }
        convention => !convention.transfers_ownership(),
    };
    if must_be_full { Action::Read } else { Action::Free }
}
