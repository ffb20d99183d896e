//! How each value gets across when several points of a function [become one](super::merge).

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

use crate::{
    Context,
    analysis::{Dominators, Liveness, dead_end_blocks, effect_of, opens_type},
    ir::{Block, Def, Effect, Flag, Function, Inst, InstRef, Opcode, Ownership, Value},
    transform::Refusal,
    types::{Addressing, Convention, Generics, Type},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// It is valid as it is at the merged point.
    Stay,
    /// As a block argument, which is `undef` from the points where the value is not live.
    Pass,
    /// It is computed again behind the point. A scope is closed before, and opened again.
    Repeat,
    /// A stack slot, which now lives as long as the function runs.
    Hoist,
}

pub(super) struct Crossing {
    pub value: Value,
    pub way: Way,
    /// For each point, whether the value is live across it.
    pub is_live: Vec<bool>,
}

pub(super) struct Planner<'a> {
    cx: &'a Context,
    function: &'a Function,
    /// The blocks that end with the points.
    points: &'a [Block],
    pub dominators: Dominators,
    liveness: Liveness,
}

const UNMERGEABLE: &str = "a value that only some of them keep alive cannot be a block argument";

impl<'a> Planner<'a> {
    pub fn new(cx: &'a Context, function: &'a Function, points: &'a [Block]) -> Self {
        Self {
            cx,
            function,
            points,
            dominators: Dominators::new(function),
            liveness: Liveness::default(),
        }
    }

    /// The values that are live across some point, each before those it is computed from. The
    /// results of `merged`, the instructions that become one, are left out.
    pub fn plan(&mut self, merged: &[Inst]) -> Result<Vec<Crossing>, Refusal> {
        self.check_paths()?;
        let function = self.function;
        let mut plan = Vec::new();
        let mut needed: HashMap<Value, Vec<bool>> = HashMap::new();
        for value in self.candidates(merged) {
            let users: Vec<Inst> = function.uses(value).map(|at| at.user).collect();
            let mut is_live = self.live_across(value, &users);
            merge_into(&mut is_live, &needed.remove(&value).unwrap_or_default());
            let opener = function.defining_inst(value).filter(|&inst| opens_type(inst));
            if opener.is_some() && !self.dominates_all(value) {
                return Err(Refusal::new(UNMERGEABLE));
            }
            if !is_live.contains(&true) {
                continue;
            }
            let way = self.way(value, &is_live).ok_or(Refusal::new(UNMERGEABLE))?;
            if let (Way::Repeat, Some(inst)) = (way, function.defining_inst(value)) {
                for &operand in inst.operands() {
                    merge_into(
                        needed.entry(operand).or_insert_with(|| vec![false; is_live.len()]),
                        &is_live,
                    );
                }
            }
            plan.push(Crossing { value, way, is_live });
        }
        Ok(plan)
    }

    pub fn dominates_all(&self, value: Value) -> bool {
        let home = self.function.defining_block(value);
        home.is_none_or(|home| {
            self.points.iter().all(|&point| self.dominators.dominates(home, point))
        })
    }

    /// The values that dominate some point, the last defined first.
    fn candidates(&self, merged: &[Inst]) -> Vec<Value> {
        let function = self.function;
        let leads =
            |block: &&Block| self.points.iter().any(|&it| self.dominators.dominates(**block, it));
        let defined = |&block: &Block| {
            let insts = function.insts_backwards(block).filter(|inst| !merged.contains(&inst.id));
            insts.flat_map(InstRef::results).chain(function.params(block).iter().copied())
        };
        self.dominators.preorder().iter().rev().filter(leads).flat_map(defined).collect()
    }

    fn live_across(&mut self, value: Value, users: &[Inst]) -> Vec<bool> {
        self.liveness.find_for_value(self.function, value, users);
        self.points.iter().map(|&point| self.liveness.is_live_out(self.function, point)).collect()
    }

    fn way(&mut self, value: Value, is_live: &[bool]) -> Option<Way> {
        let (cx, function) = (self.cx, self.function);
        let (ty, ownership) = (function.ty(value), function.ownership(value));
        let inst = function.defining_inst(value);
        let is_on_stack = inst.is_some_and(|inst| inst.allocates_on_stack(cx));
        let is_plain = !ty.is_address() && ty != Type::TOKEN && !is_on_stack && !ty.is_unknown();
        let is_argument = function.entry().map(Def::Param) == Some(function.def(value));
        let has_no_end = is_plain && ownership == Ownership::None
            || is_argument && ownership != Ownership::Owned;
        if self.dominates_all(value) && (has_no_end || !is_live.contains(&false)) {
            Some(Way::Stay)
        } else if inst.is_some_and(|it| it.is(Opcode::AllocStack)) && !cx.has_opened(ty) {
            Some(Way::Hoist)
        } else if is_plain
            && matches!(ownership, Ownership::None | Ownership::Owned)
            && !inst.is_some_and(|it| it.is(Opcode::FunctionRef))
        {
            let is_borrowing_closure = inst.is_some_and(|it| it.has(Flag::OnStack));
            // An opaque `undef` would have no storage to move from once addresses are lowered.
            let is_loadable = function.addressing == Addressing::Lowered
                || cx.is_address_only(ty, &Generics::default()) == Some(false);
            (!is_borrowing_closure && is_loadable).then_some(Way::Pass)
        } else {
            (is_repeatable(cx, inst?) && self.has_private_uses(value)).then_some(Way::Repeat)
        }
    }

    /// Whether each use behind the points is behind just one of them.
    fn has_private_uses(&mut self, value: Value) -> bool {
        let function = self.function;
        let starts: Vec<Block> =
            self.points.iter().flat_map(|&it| function.successors(it)).collect();
        let is_private = |user: &InstRef<'_>| {
            starts.iter().any(|&it| self.dominators.dominates(it, user.block()))
        };
        let others: Vec<Inst> =
            function.users(value).filter(|it| !is_private(it)).map(|it| it.id).collect();
        !self.live_across(value, &others).contains(&true)
            && function.users(value).all(|it| !it.is(Opcode::Br))
    }

    /// The paths must agree on what no block argument can carry.
    fn check_paths(&mut self) -> Result<(), Refusal> {
        let function = self.function;
        let dead_ends = dead_end_blocks(function);
        let is_shared =
            |&point: &Block| function.successors(point).any(|it| function.incoming(it).len() > 1);
        if self.points.iter().any(|&it| dead_ends.contains(it) || is_shared(&it)) {
            return Err(Refusal::new(
                "one of them leads only to a trap, or straight to shared code",
            ));
        }
        let common = self
            .points
            .iter()
            .try_fold(self.points[0], |a, &b| self.dominators.common_dominator(a, b));
        let common = common.ok_or(Refusal::new("one of them cannot be reached"))?;
        self.liveness.find(function, self.points.iter().copied(), |block| block == common);
        let mut between = self.liveness.live_in().iter().flat_map(|&block| function.insts(block));
        match between.find(|&inst| function.is_ossa && fills_or_empties_argument(self.cx, inst)) {
            Some(inst) => Err(Refusal::at(
                inst.id,
                "they may disagree on whether an argument's memory is initialized",
            )),
            None => Ok(()),
        }
    }
}

fn merge_into(mask: &mut [bool], other: &[bool]) {
    mask.iter_mut().zip(other).for_each(|(bit, &other)| *bit |= other);
}

fn is_repeatable(cx: &Context, inst: InstRef<'_>) -> bool {
    match inst.opcode() {
        Opcode::BeginBorrow | Opcode::LoadBorrow => true,
        // A dynamic access must stay open, so that a conflict with it traps.
        Opcode::BeginAccess => {
            let root = inst.function.defining_inst(address_root(inst.function, inst.operand(0)));
            let is_local = root.is_none_or(|root| root.is(Opcode::AllocStack));
            inst.has(Flag::Static) || inst.has(Flag::Unsafe) || inst.has(Flag::Unknown) && is_local
        }
        Opcode::Borrowed => false,
        _ => {
            effect_of(cx, inst) == Effect::Pure
                && !opens_type(inst)
                && inst.consumed_operands(cx).next().is_none()
        }
    }
}

fn address_root(function: &Function, mut address: Value) -> Value {
    while let Some(&base) = function.defining_inst(address).and_then(|inst| inst.operands().first())
        && function.ty(base).is_address()
    {
        address = base;
    }
    address
}

fn fills_or_empties_argument(cx: &Context, inst: InstRef<'_>) -> bool {
    let function = inst.function;
    let is_argument = |address: Value| {
        function.ty(address).is_address()
            && matches!(function.def(address_root(function, address)), Def::Param(_))
    };
    if let Some(site) = inst.as_apply_site() {
        let mut passed = site.arguments().iter().zip(site.conventions(cx));
        return passed.any(|(&it, param)| {
            matches!(param.convention, Convention::In | Convention::Out) && is_argument(it)
        });
    }
    let (first, last) = (inst.operands().first(), inst.operands().last());
    (inst.has(Flag::Take)
        || matches!(
            inst.opcode(),
            Opcode::DestroyAddr | Opcode::InjectEnumAddr | Opcode::InitExistentialAddr
        ))
        && first.is_some_and(|&it| is_argument(it))
        || inst.has(Flag::Init) && last.is_some_and(|&it| is_argument(it))
}
