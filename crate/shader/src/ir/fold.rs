//! Finds a simpler way to compute an operation.
//!
//! This is more than an optimization: browsers reject a constant division by zero, a constant shift
//! by the width, and constant expressions that overflow, and none of them gets past here.

use silscope_core::ids::Value;
use smallvec::SmallVec;

use super::{Editor, Op, Type, Values};

/// How many operations deep [`Editor::bound`] looks.
const BOUND_DEPTH: u32 = 4;

impl Editor<'_> {
    pub fn fold(&mut self, op: Op, args: &[Value], to: Type) -> Option<Value> {
        let from = self.ty(args[args.len() - 1]);
        if op == Op::Select {
            return self.fold_select(args[0], args[1], args[2]);
        }
        if args.iter().all(|&arg| self.is_literal(arg)) {
            let bits: SmallVec<[u128; 3]> =
                args.iter().map(|&arg| self.bits(arg).unwrap_or(0)).collect();
            return Some(self.constant(to, op.evaluate(from, to, &bits)));
        }
        match *args {
            [a] => self.fold_unary(op, a, to),
            [a, b] if from != Type::Float => {
                let by_constant = self.is_literal(b).then(|| self.bits(b).unwrap_or(0));
                (by_constant.and_then(|bits| self.fold_with_constant(op, a, bits)))
                    .or_else(|| self.fold_binary(op, a, b))
            }
            [a, b] if op == Op::FDiv => self.fold_division(a, b),
            _ => None,
        }
    }

    /// A GPU may divide inexactly, but a power of two has an exact reciprocal.
    fn fold_division(&mut self, a: Value, b: Value) -> Option<Value> {
        let divisor = f32::from_bits(self.bits(b)? as u32);
        let is_power =
            divisor.to_bits() << 9 == 0 && divisor.is_normal() && divisor.recip().is_normal();
        is_power.then(|| self.op_with(Op::FMul, a, divisor.recip().to_bits().into()))
    }

    /// A number that the value, read as unsigned, never exceeds.
    pub fn bound(&self, value: Value) -> u128 {
        self.bound_within(value, BOUND_DEPTH)
    }

    fn bound_within(&self, value: Value, depth: u32) -> u128 {
        let all = self.ty(value).mask();
        let Some((op, args)) = self.operation(value).filter(|_| depth > 0) else {
            return self.bits(value).unwrap_or(all);
        };
        let bound = |index: usize| self.bound_within(args[index], depth - 1);
        let constant = args.get(1).and_then(|&arg| self.bits(arg));
        let bound = match (op, constant) {
            (Op::And, _) => Some(bound(0).min(bound(1))),
            (Op::Or | Op::Xor, _) => u128::MAX.checked_shr((bound(0) | bound(1)).leading_zeros()),
            (Op::Add, _) => bound(0).checked_add(bound(1)),
            (Op::Mul, _) => bound(0).checked_mul(bound(1)),
            (Op::LShr, Some(count @ ..128)) => Some(bound(0) >> count),
            (Op::UDiv, Some(divisor @ 1..)) => Some(bound(0) / divisor),
            (Op::URem, Some(divisor @ 1..)) => Some(divisor - 1),
            (Op::ZExt | Op::Trunc, _) => Some(bound(0)),
            (Op::Select, _) => Some(bound(1).max(bound(2))),
            (Op::Clz | Op::Ctz | Op::Popcount, _) => Some(self.ty(value).width().into()),
            _ => None,
        };
        bound.map_or(all, |bound| bound.min(all))
    }

    fn definition(&self, value: Value) -> Option<(Op, Values)> {
        self.operation(value).map(|(op, args)| (op, args.into()))
    }

    fn fold_select(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        if self.is_literal(condition) {
            return Some(if self.bits(condition) == Some(1) { then } else { otherwise });
        }
        if then == otherwise || self.is_undef(otherwise) {
            return Some(then);
        }
        if self.is_undef(then) {
            return Some(otherwise);
        }
        if let Some((Op::Not, &[opposite])) = self.operation(condition) {
            return Some(self.select(opposite, otherwise, then));
        }
        if self.ty(then) != Type::BOOL {
            return None;
        }
        let (op, negate, other) = match (self.bits(then), self.bits(otherwise)) {
            (Some(1), _) => (Op::Or, false, otherwise),
            (Some(_), _) => (Op::And, true, otherwise),
            (_, Some(0)) => (Op::And, false, then),
            (_, Some(_)) => (Op::Or, true, then),
            _ => return None,
        };
        let condition = if negate { self.not(condition) } else { condition };
        Some(self.op(op, &[other, condition]))
    }

    fn fold_unary(&mut self, op: Op, value: Value, to: Type) -> Option<Value> {
        let (inner, args) = self.definition(value)?;
        let opposite = match (op, inner) {
            (Op::Not, Op::Not) | (Op::Bitcast, Op::Bitcast) => return Some(args[0]),
            (Op::Trunc, Op::ZExt | Op::SExt) | (Op::ZExt | Op::SExt, Op::ZExt) => {
                return Some(self.resize(inner, args[0], to));
            }
            (Op::UToF | Op::SToF, Op::ZExt) => return Some(self.convert(Op::UToF, &args, to)),
            (Op::SToF, Op::SExt) => return Some(self.convert(op, &args, to)),
            (Op::Not, Op::Eq) => Op::Ne,
            (Op::Not, Op::Ne) => Op::Eq,
            (Op::Not, Op::ULt) => Op::ULe,
            (Op::Not, Op::ULe) => Op::ULt,
            (Op::Not, Op::SLt) => Op::SLe,
            (Op::Not, Op::SLe) => Op::SLt,
            _ => return None,
        };
        let (a, b) = if opposite.is_commutative() { (0, 1) } else { (1, 0) };
        Some(self.op(opposite, &[args[a], args[b]]))
    }

    fn fold_with_constant(&mut self, op: Op, a: Value, b: u128) -> Option<Value> {
        use Op::*;
        let ty = self.ty(a);
        let (all, width) = (ty.mask(), u128::from(ty.width()));
        Some(match (op, b) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr | UDiv | SDiv, 0) | (Mul | UDiv, 1) => a,
            (Mul | And | URem | SRem, 0) | (URem | SRem, 1) => self.constant(ty, 0),
            (SDiv, 1) => a,
            (Shl | LShr, _) if b >= width => self.constant(ty, 0),
            (AShr, _) if b >= width => self.op_with(AShr, a, width - 1),
            (Or, _) if b == all => self.constant(ty, all),
            (Xor, _) if b == all => self.not(a),
            (And, _) if b & b.wrapping_add(1) == 0 && self.bound(a) <= b => a,
            (LShr, _) if self.bound(a) >> b == 0 => self.constant(ty, 0),
            (UDiv, _) if b.is_power_of_two() => self.op_with(LShr, a, b.ilog2().into()),
            (URem, _) if b.is_power_of_two() => self.op_with(And, a, b - 1),
            (Eq | Ne, _) => return self.fold_equality(op, a, b),
            (SAddOverflows | SSubOverflows | UAddOverflows | USubOverflows | ULt, 0) => {
                self.boolean(false)
            }
            (ULt, _) if self.bound(a) < b => self.boolean(true),
            (ULe, _) if self.bound(a) <= b => self.boolean(true),
            (Shl | LShr, _) => {
                let (inner, args) = self.definition(a).filter(|&(inner, _)| inner == op)?;
                let first = self.bits(args[1])?;
                self.op_with(inner, args[0], (first + b).min(width))
            }
            _ => return None,
        })
    }

    fn fold_equality(&mut self, op: Op, a: Value, b: u128) -> Option<Value> {
        if self.ty(a) == Type::BOOL {
            return Some(if (b == 1) == (op == Op::Eq) { a } else { self.not(a) });
        }
        if self.bound(a) < b {
            return Some(self.boolean(op == Op::Ne));
        }
        match self.definition(a)? {
            (Op::ZExt, args) => Some(self.op_with(op, args[0], b)),
            (Op::Select, args) if self.bits(args[1]).and(self.bits(args[2])).is_some() => {
                let [then, otherwise] = [1, 2].map(|arm| self.op_with(op, args[arm], b));
                Some(self.select(args[0], then, otherwise))
            }
            _ => None,
        }
    }

    /// Tests whether a field of bits is all ones without shifting it, as `isFinite` does its exponent.
    fn fold_full_field(&mut self, field: Value) -> Option<Value> {
        let (_, masked) = self.definition(field).filter(|&(op, _)| op == Op::And)?;
        let (_, shifted) = self.definition(masked[0]).filter(|&(op, _)| op == Op::LShr)?;
        let (mask, count) =
            (self.bits(masked[1])?, self.bits(shifted[1]).filter(|&count| count < 128)?);
        let moved = Some(mask << count).filter(|&moved| {
            mask == self.bound(field) && (moved & self.ty(field).mask()) >> count == mask
        })?;
        let bits = self.op_with(Op::And, shifted[0], moved);
        Some(self.op_with(Op::Eq, bits, moved))
    }

    fn fold_binary(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        use Op::*;
        let ty = self.ty(a);
        let (all, positive) = (ty.mask(), ty.sign_bit() - 1);
        let fits = |combine: fn(u128, u128) -> Option<u128>, limit| {
            combine(self.bound(a), self.bound(b)).is_some_and(|most| most <= limit)
        };
        let is_positive = |value| self.bound(value) <= positive;
        let truth = match op {
            And | Or if a == b => return Some(a),
            Sub | Xor if a == b => return Some(self.constant(ty, 0)),
            Shl | LShr | AShr if self.bits(a) == Some(0) => return Some(a),
            MulHigh if fits(u128::checked_mul, all) => return Some(self.constant(ty, 0)),
            AShr if is_positive(a) => return Some(self.op(LShr, &[a, b])),
            SDiv | SRem | SLt | SLe if is_positive(a) && is_positive(b) => {
                let unsigned = [(SDiv, UDiv), (SRem, URem), (SLt, ULt), (SLe, ULe)];
                let (_, op) = unsigned.into_iter().find(|&(signed, _)| signed == op)?;
                return Some(self.op(op, &[a, b]));
            }
            Eq | ULe | SLe if a == b => true,
            Ne | ULt | SLt if a == b => false,
            ULe if self.bits(a) == Some(self.bound(b)) => return self.fold_full_field(b),
            ULt if self.bits(a).is_some_and(|a| a >= self.bound(b)) => false,
            ULe if self.bits(a) == Some(0) => true,
            ULe if self.bits(a).is_some_and(|a| a > self.bound(b)) => false,
            UAddOverflows if fits(u128::checked_add, all) => false,
            SAddOverflows if fits(u128::checked_add, positive) => false,
            UMulOverflows if fits(u128::checked_mul, all) => false,
            SMulOverflows if fits(u128::checked_mul, positive) => false,
            SSubOverflows if is_positive(a) && is_positive(b) => false,
            _ => return None,
        };
        Some(self.boolean(truth))
    }
}
