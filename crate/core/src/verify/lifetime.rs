//! The rule that owned values, borrows, accesses and coroutines share: each ends exactly once on
//! every path that leaves the function, and is not used after that.

use alloc::{format, vec::Vec};

use hashbrown::HashMap;

use super::Verifier;
use crate::{
    diagnostic::Diagnostic,
    ir::{Block, Inst, Value},
};

#[derive(Default)]
pub(super) struct Lifetime {
    pub ends: Vec<Inst>,
    /// The other instructions that need it, each with the value through which it does.
    pub uses: Vec<(Inst, Value)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Owned,
    Borrow,
    Access,
    Coroutine,
}

enum Fault {
    /// It is still going when control leaves the function, or comes back to its beginning.
    Unended {
        path: Vec<Block>,
        loops: bool,
    },
    UsedAfterEnd {
        end: Inst,
        user: Inst,
        path: Vec<Block>,
    },
}

impl Verifier<'_> {
    pub(super) fn check_lifetime(&mut self, value: Value, kind: Kind, lifetime: &Lifetime) {
        let Some(home) = self.function.defining_block(value).filter(|_| !self.has_given_up())
        else {
            return;
        };
        if self.is_plainly_right(home, lifetime) {
            return;
        }
        let mut first_ends: HashMap<Block, Inst> = HashMap::new();
        for &end in &lifetime.ends {
            let first = first_ends.entry(self.function.inst(end).block()).or_insert(end);
            *first = core::cmp::min_by_key(*first, end, |&inst| self.positions[inst]);
        }
        let fault = self
            .find_late_use(home, lifetime, &first_ends)
            .or_else(|| self.find_leak(home, &first_ends));
        if let Some(fault) = fault {
            self.report(self.explain(value, kind, lifetime, fault));
        }
    }

    /// The common case: it begins and ends in one block, and every use lies between.
    fn is_plainly_right(&self, home: Block, lifetime: &Lifetime) -> bool {
        let &[end] = &lifetime.ends[..] else { return false };
        let is_within = |inst: Inst| {
            self.function.inst(inst).block() == home && self.positions[inst] <= self.positions[end]
        };
        is_within(end) && lifetime.uses.iter().all(|&(user, _)| is_within(user))
    }

    /// Walks backwards from each use, and must reach the beginning before any end.
    fn find_late_use(
        &self,
        home: Block,
        lifetime: &Lifetime,
        first_ends: &HashMap<Block, Inst>,
    ) -> Option<Fault> {
        let function = self.function;
        let mut ends = lifetime.ends.clone();
        ends.sort_unstable();
        if let Some(&[end, user]) = ends.windows(2).find(|pair| pair[0] == pair[1]) {
            return Some(Fault::UsedAfterEnd { end, user, path: Vec::new() });
        }

        // For each block that needs it on entry, the next block on the way to a use.
        let mut onwards: HashMap<Block, Option<Block>> = HashMap::new();
        for user in lifetime.uses.iter().map(|&(user, _)| user).chain(ends) {
            let block = function.inst(user).block();
            if !self.order.is_reachable(block) {
                continue;
            }
            if let Some(&end) =
                first_ends.get(&block).filter(|&&end| self.positions[end] < self.positions[user])
            {
                return Some(Fault::UsedAfterEnd { end, user, path: Vec::new() });
            }
            let is_new = block != home && onwards.try_insert(block, None).is_ok();
            let mut pending = Vec::from_iter(is_new.then_some(block));
            while let Some(needy) = pending.pop() {
                for before in function.predecessors(needy).filter(|&it| self.order.is_reachable(it))
                {
                    if let Some(&end) = first_ends.get(&before) {
                        let rest = core::iter::successors(Some(needy), |block| onwards[block]);
                        return Some(Fault::UsedAfterEnd {
                            end,
                            user,
                            path: [before].into_iter().chain(rest).collect(),
                        });
                    }
                    if before != home && onwards.try_insert(before, Some(needy)).is_ok() {
                        pending.push(before);
                    }
                }
            }
        }
        None
    }

    /// Walks forwards from the beginning, and must reach an end before any way out.
    fn find_leak(&self, home: Block, first_ends: &HashMap<Block, Inst>) -> Option<Fault> {
        // Swift takes an end in unreachable code as good for every path.
        if first_ends.keys().any(|&block| !self.order.is_reachable(block)) {
            return None;
        }
        let mut came_from: HashMap<Block, Option<Block>> = HashMap::from_iter([(home, None)]);
        let mut pending = Vec::from([home]);
        while let Some(block) = pending.pop() {
            if first_ends.contains_key(&block) || self.dead_ends.contains(block) {
                continue;
            }
            let successors = self.function.successors(block);
            let loops = successors.clone().any(|next| next == home);
            if loops || successors.len() == 0 {
                let mut path: Vec<Block> =
                    core::iter::successors(Some(block), |it| came_from[it]).collect();
                path.reverse();
                return Some(Fault::Unended { path, loops });
            }
            pending
                .extend(successors.filter(|&next| came_from.try_insert(next, Some(block)).is_ok()));
        }
        None
    }

    fn explain(&self, value: Value, kind: Kind, lifetime: &Lifetime, fault: Fault) -> Diagnostic {
        let (function, name) = (self.function, self.name(value));
        let subject = match kind {
            Kind::Owned => name.clone(),
            Kind::Borrow => format!("the borrow {name}"),
            Kind::Access => format!("the access {name}"),
            Kind::Coroutine => format!("the coroutine with token {name}"),
        };
        let ended = if kind == Kind::Owned { "consumed" } else { "ended" };
        let (error, path) = match fault {
            Fault::Unended { path, loops } => {
                let leaks = if kind == Kind::Owned { " leaks: it" } else { "" };
                let when =
                    if loops { "the loop comes round to it again" } else { "the function ends" };
                let message = format!("{subject}{leaks} is not {ended} before {when}");
                let exit = path.last().and_then(|&block| function.terminator(block));
                let error = Diagnostic::error(function.value_span(value), message).label(
                    exit.map_or(function.span, |it| it.span()),
                    format!("it is still not {ended} here"),
                );
                let elsewhere = lifetime.ends.first().map(|&end| function.inst(end).span());
                let label = |error: Diagnostic, span| {
                    error.label(span, format!("on another path it is {ended} here"))
                };
                (elsewhere.into_iter().fold(error, label), path)
            }
            Fault::UsedAfterEnd { end, user, path } => {
                let through = lifetime.uses.iter().find(|(inst, _)| *inst == user).map(|it| it.1);
                let message = match through {
                    None => format!("{subject} is {ended} twice"),
                    Some(used) if used == value => format!("{subject} is used after it is {ended}"),
                    Some(used) => format!(
                        "{} depends on {subject}, which is already {ended}",
                        self.name(used)
                    ),
                };
                let error = self
                    .error_at(function.inst(user), message)
                    .label(function.value_span(value), "it begins here")
                    .label(function.inst(end).span(), format!("it is {ended} here"));
                (error, path)
            }
        };
        self.with_path(error, &path).note(kind.rule())
    }
}

impl Kind {
    fn rule(self) -> &'static str {
        match self {
            Self::Owned => {
                "an owned value is consumed exactly once on every path: `destroy_value` ends one \
                 that is no longer needed, and `copy_value` makes another"
            }
            Self::Borrow => {
                "a borrow ends exactly once on every path, with `end_borrow`, after its last use"
            }
            Self::Access => "an access ends exactly once on every path, with `end_access`",
            Self::Coroutine => {
                "a coroutine is resumed exactly once on every path, with `end_apply` or `abort_apply`"
            }
        }
    }
}
