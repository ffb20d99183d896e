//! What the branches and checks that dominate a place have shown about its integers.

use alloc::vec::Vec;
use core::cmp::Ordering;

use cranelift_entity::SecondaryMap;
use enumset::{EnumSet, EnumSetType};
use hashbrown::HashMap;

use super::bounds::{self, Bounds, Interval, width_of};
use crate::{
    Context,
    analysis::{literal_bits, scalar_type},
    builtin::{Op, Operation, Relation, Sign},
    ir::{Function, Opcode, Value},
    passes::common::operation_of,
};

/// How deep a condition is looked into.
const REACH: u32 = 3;

/// How one value may compare with another.
#[derive(EnumSetType)]
pub(super) enum Order {
    Less,
    Equal,
    Greater,
}

pub(super) type Orders = EnumSet<Order>;

pub(super) fn orders_of(relation: Relation) -> Orders {
    let all = [
        (Order::Less, Ordering::Less),
        (Order::Equal, Ordering::Equal),
        (Order::Greater, Ordering::Greater),
    ];
    all.into_iter()
        .filter(|&(_, ordering)| relation.holds(ordering))
        .map(|(order, _)| order)
        .collect()
}

fn reversed(orders: Orders) -> Orders {
    let reverse = |order| match order {
        Order::Less => Order::Greater,
        Order::Equal => Order::Equal,
        Order::Greater => Order::Less,
    };
    orders.iter().map(reverse).collect()
}

type Pair = (Value, Value, Sign);

enum Undo {
    Bounds(Value, Option<Bounds>),
    Orders(Pair, Orders),
}

#[derive(Default)]
pub(super) struct Facts {
    bounds: SecondaryMap<Value, Option<Bounds>>,
    orders: HashMap<Pair, Orders>,
    trail: Vec<Undo>,
}

/// The facts, together with the function that they are about.
pub(super) struct Prover<'a> {
    pub cx: &'a Context,
    pub function: &'a Function,
    pub facts: &'a mut Facts,
}

impl Facts {
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Forgets what has been learned since a mark.
    pub fn rewind(&mut self, mark: usize) {
        for undo in self.trail.drain(mark..).rev() {
            match undo {
                Undo::Bounds(value, bounds) => self.bounds[value] = bounds,
                Undo::Orders(pair, orders) => _ = self.orders.insert(pair, orders),
            }
        }
    }
}

impl Prover<'_> {
    /// `None` for what is no integer of up to 64 bits.
    pub fn bounds(&self, value: Value) -> Option<Bounds> {
        self.facts.bounds[value].or_else(|| {
            let width = width_of(scalar_type(self.cx, self.function.ty(value))?)?;
            Some(
                literal_bits(self.cx, self.function, value)
                    .map_or(Bounds::any(width), |bits| Bounds::exactly(width, bits)),
            )
        })
    }

    pub fn narrow(&mut self, value: Value, bounds: Bounds) {
        if let Some(old) = self.bounds(value).filter(|old| old.width == bounds.width)
            && old.intersection(bounds) != old
        {
            self.facts.trail.push(Undo::Bounds(value, self.facts.bounds[value]));
            self.facts.bounds[value] = Some(old.intersection(bounds));
        }
    }

    fn narrow_within(&mut self, value: Value, sign: Sign, limit: Interval) {
        if let Some(old) = self.bounds(value) {
            self.narrow(value, Bounds::wrapping(old.width, old.read(sign).intersection(limit)));
        }
    }

    /// Works out the bounds of a value from its operands', which may be better known by now than
    /// when it was defined.
    pub fn evaluate(&mut self, value: Value) -> Option<Bounds> {
        self.evaluate_within(value, 0)
    }

    pub fn evaluate_condition(&mut self, condition: Value) -> Option<bool> {
        Some(self.evaluate_within(condition, REACH)?.single()? != 0)
    }

    fn evaluate_within(&mut self, value: Value, reach: u32) -> Option<Bounds> {
        self.bounds(value)?;
        if let Some((operation, operands, is_flag)) = self.source(value) {
            for &operand in operands.iter().filter(|_| reach > 0) {
                self.evaluate_within(operand, reach - 1);
            }
            if let Some(found) = self.apply(operation, operands, is_flag) {
                self.narrow(value, found);
            }
        }
        self.bounds(value)
    }

    /// The operation that gives a value, its first and last operand, and whether the value is its
    /// overflow flag.
    pub fn source(&self, value: Value) -> Option<(Operation, [Value; 2], bool)> {
        let inst = self.function.defining_inst(value)?;
        let (result, index) = match inst.opcode() {
            Opcode::TupleExtract => (inst.operand(0), inst.index()?),
            Opcode::DestructureTuple => {
                (inst.operand(0), inst.results().position(|it| it == value)?)
            }
            _ => (value, 0),
        };
        let (operation, operands) = operation_of(self.cx, self.function, result)?;
        let &first =
            operands.first().filter(|_| operation.op.reports_overflow() == (result != value))?;
        Some((operation, [first, *operands.get(1).unwrap_or(&first)], index == 1))
    }

    fn apply(
        &self,
        operation: Operation,
        [left, right]: [Value; 2],
        is_flag: bool,
    ) -> Option<Bounds> {
        let (a, b) = (self.bounds(left)?, self.bounds(right)?);
        width_of(operation.from).filter(|&width| width == a.width)?;
        match operation.op {
            Op::Compare(sign, relation) => {
                let (possible, wanted) = (self.orders(left, right, sign), orders_of(relation));
                (possible.is_subset(wanted) || possible.is_disjoint(wanted))
                    .then(|| Bounds::truth(possible.is_subset(wanted)))
            }
            _ if is_flag => {
                let (exact, room) = self.unbounded(operation, [left, right])?;
                room.contains(exact).then(|| Bounds::truth(false))
            }
            _ => bounds::result(operation, a, b),
        }
    }

    fn unbounded(
        &self,
        operation: Operation,
        [left, right]: [Value; 2],
    ) -> Option<(Interval, Interval)> {
        let (mut exact, room) =
            bounds::unbounded(operation, self.bounds(left)?, self.bounds(right)?)?;
        if let Op::CheckedSub(sign) = operation.op
            && !self.orders(left, right, sign).contains(Order::Less)
        {
            exact = exact.intersection(Interval::new(0, i128::MAX));
        }
        Some((exact, room))
    }

    /// How two values may compare.
    pub fn orders(&self, left: Value, right: Value, sign: Sign) -> Orders {
        let mut orders =
            if left == right { Order::Equal.into() } else { self.noted((left, right, sign)) };
        if let Some((a, b)) = self.bounds(left).zip(self.bounds(right)) {
            let overlaps = |sign: Sign| {
                a.read(sign).low <= b.read(sign).high && b.read(sign).low <= a.read(sign).high
            };
            let possible = [
                (Order::Less, a.read(sign).low < b.read(sign).high),
                (Order::Equal, overlaps(Sign::Signed) && overlaps(Sign::Unsigned)),
                (Order::Greater, a.read(sign).high > b.read(sign).low),
            ];
            orders &= possible.into_iter().filter(|it| it.1).map(|it| it.0).collect::<Orders>();
        }
        orders
    }

    fn noted(&self, pair: Pair) -> Orders {
        self.facts.orders.get(&pair).copied().unwrap_or(Orders::all())
    }

    pub fn assume(&mut self, condition: Value, holds: bool) {
        self.assume_within(condition, holds, REACH);
    }

    fn assume_within(&mut self, condition: Value, holds: bool, reach: u32) {
        self.narrow(condition, Bounds::truth(holds));
        let Some((operation, [left, right], is_flag)) =
            self.source(condition).filter(|_| reach > 0)
        else {
            return;
        };
        match (operation.op, holds) {
            (_, false) if is_flag => self.assume_no_overflow(condition, operation, [left, right]),
            (Op::And, true) | (Op::Or, false) => {
                [left, right].into_iter().for_each(|it| self.assume_within(it, holds, reach - 1))
            }
            (Op::Xor, _) if let Some(bit) = self.bounds(right).and_then(Bounds::single) => {
                self.assume_within(left, holds != (bit == 1), reach - 1);
            }
            (Op::Compare(sign, relation), _) => {
                let orders = if holds { orders_of(relation) } else { !orders_of(relation) };
                match relation {
                    Relation::Eq | Relation::Ne => [Sign::Signed, Sign::Unsigned]
                        .into_iter()
                        .for_each(|it| self.relate(left, right, it, orders)),
                    _ => self.relate(left, right, sign, orders),
                }
            }
            _ => {}
        }
    }

    fn assume_no_overflow(&mut self, flag: Value, operation: Operation, operands: [Value; 2]) {
        let function = self.function;
        let (Some((exact, room)), Some(width)) =
            (self.unbounded(operation, operands), width_of(operation.to))
        else {
            return;
        };
        let users =
            function.defining_inst(flag).into_iter().flat_map(|it| function.users(it.operand(0)));
        let takers = users.filter(|it| {
            it.is(Opcode::DestructureTuple) || it.is(Opcode::TupleExtract) && it.index() == Some(0)
        });
        for taker in takers.take(4) {
            self.narrow(taker.result(), Bounds::wrapping(width, room.intersection(exact)));
        }
    }

    /// Learns that `left` compares with `right` in one of these ways.
    pub fn relate(&mut self, left: Value, right: Value, sign: Sign, orders: Orders) {
        let orders = orders & self.orders(left, right, sign);
        for (value, other, orders) in [(left, right, orders), (right, left, reversed(orders))] {
            let Some(limit) = self.bounds(other).map(|it| it.read(sign)) else { return };
            let pair = (value, other, sign);
            self.facts.trail.push(Undo::Orders(pair, self.noted(pair)));
            self.facts.orders.insert(pair, orders);
            let gap = i128::from(!orders.contains(Order::Equal));
            let low = if orders.contains(Order::Less) { i128::MIN } else { limit.low + gap };
            let high = if orders.contains(Order::Greater) { i128::MAX } else { limit.high - gap };
            self.narrow_within(value, sign, Interval::new(low, high));
        }
    }
}
