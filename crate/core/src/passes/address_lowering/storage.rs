//! Where each opaque value lives. A value is built right where its consumer wants it, unless
//! another value needs that place at the same time.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::{Opacity, produced};
use crate::{
    Symbol,
    analysis::{BlockOrder, Liveness, effect_of},
    ir::{Block, Def, Effect, Flag, Function, Inst, InstRef, Opcode, Ownership, Value},
    transform::cfg::incoming_values,
};

/// The values that may share one slot, which bounds the work of adding another.
const MOST_SHARERS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    /// A stack slot of its own.
    Slot,
    /// An indirect result, or the address that a `store` then need not write.
    At(Value),
    /// The same, where the old contents must be destroyed.
    Over(Value),
    /// Inside the value that consumes it, as that instruction's operand with this index.
    Within(Value, usize),
    /// In the storage of the block argument that it is passed to.
    Joined(Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Field(usize),
    Payload(Symbol),
}

/// A part of a slot, which goes by the value or the address that owns it.
#[derive(Clone)]
pub(super) struct Place {
    root: Value,
    path: SmallVec<[Step; 2]>,
    /// The block in which a payload's storage is prepared, once. What is built there must be too.
    confined_to: Option<Block>,
}

impl Place {
    fn whole(root: Value) -> Self {
        Self { root, path: SmallVec::new(), confined_to: None }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let parting = self.path.iter().zip(&other.path).find(|(left, right)| left != right);
        self.root == other.root && !matches!(parting, Some((Step::Field(_), Step::Field(_))))
    }
}

#[derive(Default)]
pub(super) struct Storage {
    homes: HashMap<Value, (Home, Place)>,
    /// The places of block arguments and what is passed to them, found before anything is rewritten.
    jumping: HashMap<Value, Place>,
}

impl Storage {
    /// `results` pairs each value that leaves the function with its indirect result.
    pub fn assign(
        function: &Function,
        types: Opacity<'_>,
        bundles: &HashSet<Value>,
        results: &[(Value, Value)],
    ) -> Self {
        let order = BlockOrder::new(function);
        let mut times = SecondaryMap::with_capacity(function.inst_capacity());
        let insts = order.blocks().iter().flat_map(|&block| function.insts(block));
        insts.zip(0..).for_each(|(inst, rank)| times[inst.id] = 2 * rank);
        let mut allocator = Allocator {
            function,
            types,
            bundles,
            results,
            times,
            liveness: Liveness::default(),
            sharers: HashMap::new(),
            storage: Self::default(),
        };
        for &block in order.blocks().iter().rev() {
            let values = function.insts_backwards(block).flat_map(InstRef::results);
            values.chain(function.params(block).iter().copied()).for_each(|it| allocator.house(it));
        }
        let mut storage = allocator.storage;
        for jump in function
            .blocks()
            .filter_map(|it| function.terminator(it))
            .filter(|it| it.is(Opcode::Br))
        {
            let values = jump.operands().iter().chain(function.params(jump.target(0)));
            for &value in values.filter(|&&it| types.is_opaque(function, it)) {
                storage.jumping.insert(value, storage.find_place(function, value));
            }
        }
        storage
    }

    /// `None` for a value that stays where it is found: in an argument, or inside another value.
    pub fn home(&self, value: Value) -> Option<Home> {
        self.homes.get(&value).map(|it| it.0)
    }

    /// The place that holds a block argument or what is passed to one, or some larger place.
    pub fn place(&self, value: Value) -> Place {
        self.jumping.get(&value).cloned().unwrap_or_else(|| Place::whole(value))
    }

    fn find_place(&self, function: &Function, mut value: Value) -> Place {
        loop {
            match (
                self.homes.get(&value),
                definer(function, value).and_then(|it| it.operands().first()),
            ) {
                (Some((_, place)), _) => return place.clone(),
                (None, Some(&source)) => value = source,
                (None, None) => return Place::whole(value),
            }
        }
    }
}

/// The instruction or the terminator that produces a value.
pub(super) fn definer(function: &Function, value: Value) -> Option<InstRef<'_>> {
    match function.def(value) {
        Def::Result(inst) => Some(function.inst(inst)),
        Def::Param(block) => {
            let branch = function.inst(*function.incoming(block).first()?);
            (!branch.is(Opcode::Br)).then_some(branch)
        }
        Def::Undef => None,
    }
}

/// Whether it is a block argument that some jump leaves without a value.
pub(super) fn may_be_undef(function: &Function, value: Value) -> bool {
    let Def::Param(block) = function.def(value) else { return false };
    let index = function.params(block).iter().position(|&param| param == value);
    let mut passed = index.into_iter().flat_map(|index| incoming_values(function, block, index));
    passed.any(|it| it.is_some_and(|it| function.def(it) == Def::Undef))
}

/// Each instruction has two moments: it writes its results at the first, and is done with its
/// operands after it.
type Times = Vec<Range<u32>>;

struct Allocator<'a> {
    function: &'a Function,
    types: Opacity<'a>,
    bundles: &'a HashSet<Value>,
    results: &'a [(Value, Value)],
    times: SecondaryMap<Inst, u32>,
    liveness: Liveness,
    sharers: HashMap<Value, Vec<(Place, Times)>>,
    storage: Storage,
}

impl Allocator<'_> {
    /// Houses a value, after the consumers that it would like to live in.
    fn house(&mut self, value: Value) {
        let mut chain: Vec<(Value, Home)> = Vec::new();
        let mut next = Some(value).filter(|&it| self.needs_home(it));
        while let Some(value) = next.filter(|it| !self.storage.homes.contains_key(it)) {
            let is_cycle = |host: Value| host == value || chain.iter().any(|it| it.0 == host);
            let wish = self
                .wish(value)
                .filter(|&it| chain.len() < MOST_SHARERS && !host_of(it).is_some_and(is_cycle));
            chain.push((value, wish.unwrap_or(Home::Slot)));
            next = wish.and_then(host_of);
        }
        for (value, wish) in chain.into_iter().rev() {
            if !self.settle(value, wish) {
                self.settle(value, Home::Slot);
            }
        }
    }

    /// Whether what defines it can write it to any address.
    fn needs_home(&self, mut value: Value) -> bool {
        use Opcode::*;
        let function = self.function;
        if !self.types.is_opaque(function, value) || self.bundles.contains(&value) {
            return false;
        }
        while let Some(moved) = function.defining_inst(value).filter(|it| it.is(MoveValue)) {
            value = moved.operand(0);
        }
        let Some(inst) = definer(function, value) else {
            return function.defining_block(value).is_some_and(|it| Some(it) != function.entry());
        };
        match inst.opcode() {
            DestructureTuple => self.bundles.contains(&inst.operand(0)),
            CheckedCastBr => function.defining_block(value) == Some(inst.target(0)),
            BeginApply => function.ownership(value) == Ownership::Owned,
            Load => !self.is_consumed_in_place(inst),
            Apply
            | TryApply
            | Builtin
            | CopyValue
            | ExplicitCopyValue
            | WeakCopyValue
            | UnownedCopyValue
            | Struct
            | Tuple
            | Enum
            | InitExistentialValue
            | UnconditionalCheckedCast => true,
            _ => false,
        }
    }

    /// Whether a loaded value can stay where it is, because it is gone before anything could
    /// touch that memory.
    fn is_consumed_in_place(&self, load: InstRef<'_>) -> bool {
        let is_final = |user: InstRef<'_>| {
            user.is(Opcode::DestroyValue)
                || user.is(Opcode::Apply) && !self.types.is_opaque(self.function, user.result())
        };
        load.has(Flag::Take)
            && self.next_effect(load).is_some_and(|user| {
                is_final(user)
                    && user.consumed_operands(self.types.cx).any(|it| it == load.result())
            })
    }

    fn next_effect<'f>(&self, inst: InstRef<'f>) -> Option<InstRef<'f>> {
        let mut later = core::iter::successors(inst.next(), |it| it.next());
        later.find(|&it| {
            !matches!(effect_of(self.types.cx, it), Effect::Pure | Effect::Debug)
                || self.types.touches(it) && !it.opcode().is_debug()
        })
    }

    fn wish(&self, value: Value) -> Option<Home> {
        use Opcode::*;
        if may_be_undef(self.function, value) {
            return None;
        }
        if let Some(&(_, address)) = self.results.iter().find(|it| it.0 == value) {
            return Some(Home::At(address));
        }
        self.function.uses(value).find_map(|at| {
            let user = self.function.inst(at.user);
            let home = match user.opcode() {
                _ if is_builder(user) => Home::Within(user.result(), at.index),
                Br => Home::Joined(user.receiving_param(at.index)?),
                Store if at.index == 0 => return self.wish_to_store(value, user),
                _ => return None,
            };
            // The slot of an opened type exists only from where the type does.
            let is_early = |host: Value| {
                self.needs_home(host) && !self.types.cx.has_opened(self.function.ty(host))
            };
            host_of(home).is_some_and(is_early).then_some(home)
        })
    }

    /// A value may be written to memory early if nothing happens in between.
    fn wish_to_store(&self, value: Value, store: InstRef<'_>) -> Option<Home> {
        let (inst, address) = (self.function.defining_inst(value)?, store.operand(1));
        let is_copy = matches!(inst.opcode(), Opcode::CopyValue | Opcode::Load);
        let is_ready = self
            .function
            .defining_inst(address)
            .is_none_or(|it| self.times[it.id] < self.times[inst.id]);
        let writes_once = is_copy || inst.is(Opcode::Apply);
        if !writes_once
            || !is_ready
            || inst.operands().contains(&address)
            || self.next_effect(inst)?.id != store.id
        {
            return None;
        }
        if store.has(Flag::Init) {
            Some(Home::At(address))
        } else {
            is_copy.then_some(Home::Over(address))
        }
    }

    fn settle(&mut self, value: Value, home: Home) -> bool {
        let Some(place) = self.place_for(value, home) else { return false };
        let times = self.live_times(value, home);
        let sharers = self.sharers.entry(place.root).or_default();
        let clashes =
            |(other, others): &(Place, Times)| other.overlaps(&place) && intersect(&times, others);
        if sharers.len() >= MOST_SHARERS || sharers.iter().any(clashes) {
            return false;
        }
        sharers.push((place.clone(), times));
        self.storage.homes.insert(value, (home, place));
        true
    }

    fn place_for(&self, value: Value, home: Home) -> Option<Place> {
        let mut place = match home {
            Home::At(address) if self.results.iter().any(|it| it.1 == address) => {
                Place::whole(address)
            }
            Home::Slot | Home::At(_) | Home::Over(_) => Place::whole(value),
            Home::Within(host, _) | Home::Joined(host) => self.storage.homes.get(&host)?.1.clone(),
        };
        if let Home::Within(host, index) = home {
            let host = self.function.defining_inst(host)?;
            match host.opcode() {
                Opcode::MoveValue => {}
                Opcode::Struct | Opcode::Tuple => place.path.push(Step::Field(index)),
                _ => {
                    place
                        .path
                        .push(Step::Payload(host.member().map_or(Symbol::EMPTY, |it| it.name)));
                    // A payload that one instruction writes needs only one projection, anywhere.
                    let is_whole = definer(self.function, value).is_some_and(|it| !is_builder(it));
                    if !(is_whole && host.is(Opcode::Enum)) {
                        place.confined_to = Some(host.block());
                    }
                }
            }
        }
        let block = self.function.defining_inst(value).map(|inst| self.writer(inst).block());
        place.confined_to.is_none_or(|it| Some(it) == block).then_some(place)
    }

    /// The call, for an instruction that takes its results apart.
    fn writer<'f>(&self, inst: InstRef<'f>) -> InstRef<'f> {
        let bundle = inst.operands().first().filter(|it| self.bundles.contains(*it));
        bundle.and_then(|&it| definer(inst.function, it)).unwrap_or(inst)
    }

    /// When a value, or something that stays in its storage, is there.
    fn live_times(&mut self, value: Value, home: Home) -> Times {
        let function = self.function;
        let users = self.users_of_storage(value);
        self.liveness.find_for_value(function, value, &users);
        let host = host_of(home).and_then(|it| function.defining_inst(it)).map(|it| it.id);
        let mut ends: HashMap<Block, u32> = HashMap::new();
        for user in users {
            let end = ends.entry(function.inst(user).block()).or_default();
            *end = (*end).max(self.times[user] + u32::from(Some(user) != host));
        }
        let time = |inst: Option<Inst>| inst.map_or(0, |it| self.times[it]);
        let writer = definer(function, value).map(|inst| self.times[self.writer(inst).id]);
        let mut times = Vec::from_iter(writer.map(|time| time..time + 2));
        for block in self.liveness.live_in().iter().copied().chain(function.defining_block(value)) {
            let definition = function.defining_inst(value).filter(|it| it.block() == block);
            let start = time(definition.map(|it| it.id).or(function.first_inst(block)));
            let end = match self.liveness.is_live_out(function, block) {
                true => time(function.last_inst(block)) + 2,
                false => ends.get(&block).copied().unwrap_or(start + 1),
            };
            times.push(start..end);
        }
        times.sort_unstable_by_key(|range| range.start);
        times
    }

    fn users_of_storage(&self, value: Value) -> Vec<Inst> {
        let (mut users, mut pending) = (Vec::new(), vec![value]);
        while let Some(value) = pending.pop() {
            for user in self.function.users(value) {
                users.push(user.id);
                let stays = |&it: &Value| {
                    self.types.is_opaque(self.function, it)
                        && !self.bundles.contains(&it)
                        && !self.needs_home(it)
                };
                pending.extend(produced(user).filter(stays).filter(|_| user.operand(0) == value));
            }
        }
        users
    }
}

/// Whether its operands become parts of its result.
fn is_builder(inst: InstRef<'_>) -> bool {
    use Opcode::{Enum, InitExistentialValue, MoveValue, Struct, Tuple};
    matches!(inst.opcode(), Struct | Tuple | Enum | InitExistentialValue | MoveValue)
}

fn host_of(home: Home) -> Option<Value> {
    match home {
        Home::Within(host, _) | Home::Joined(host) => Some(host),
        Home::Slot | Home::At(_) | Home::Over(_) => None,
    }
}

/// Both are sorted by their starts.
fn intersect(mut left: &[Range<u32>], mut right: &[Range<u32>]) -> bool {
    while let (Some(a), Some(b)) = (left.first(), right.first()) {
        if a.end <= b.start {
            left = &left[1..];
        } else if b.end <= a.start {
            right = &right[1..];
        } else {
            return true;
        }
    }
    false
}
