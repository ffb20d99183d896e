//! What is known about the size of an integer, and how arithmetic changes that.

use crate::builtin::{Op, Operation, Scalar, Sign};

/// The numbers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn whole(width: u32, sign: Sign) -> Self {
        match sign {
            Sign::Signed => Self::new(-1 << (width - 1), (1 << (width - 1)) - 1),
            Sign::Unsigned => Self::new(0, (1 << width) - 1),
        }
    }

    fn spanning(numbers: [i128; 4]) -> Self {
        numbers
            .into_iter()
            .map(|it| Self::new(it, it))
            .fold(Self::new(numbers[0], numbers[0]), Self::union)
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// Only code that never runs has an empty intersection, and there any answer will do.
    pub fn intersection(self, other: Self) -> Self {
        let common = Self::new(self.low.max(other.low), self.high.min(other.high));
        if common.low <= common.high { common } else { self }
    }

    fn corners(self, other: Self, combine: fn(i128, i128) -> i128) -> Self {
        let ends = [
            (self.low, other.low),
            (self.low, other.high),
            (self.high, other.low),
            (self.high, other.high),
        ];
        Self::spanning(ends.map(|(left, right)| combine(left, right)))
    }
}

/// An integer of up to 64 bits, read with a sign and without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bounds {
    pub width: u32,
    signed: Interval,
    unsigned: Interval,
}

/// The width of an integer type that has bounds.
pub(super) fn width_of(scalar: Scalar) -> Option<u32> {
    matches!(scalar, Scalar::Int(..=64) | Scalar::Word).then(|| scalar.width())
}

impl Bounds {
    pub fn any(width: u32) -> Self {
        Self {
            width,
            signed: Interval::whole(width, Sign::Signed),
            unsigned: Interval::whole(width, Sign::Unsigned),
        }
    }

    pub fn exactly(width: u32, bits: u128) -> Self {
        Self::wrapping(width, Interval::new(bits as i128, bits as i128))
    }

    pub fn truth(holds: bool) -> Self {
        Self::exactly(1, holds.into())
    }

    /// The bounds of the low bits of these numbers.
    pub fn wrapping(width: u32, numbers: Interval) -> Self {
        let wrap = |sign: Sign| {
            let whole = Interval::whole(width, sign);
            let turns = |number: i128| number.saturating_sub(whole.low) >> width;
            let is_exact = numbers.low > i128::MIN / 2 && numbers.high < i128::MAX / 2;
            let shift = turns(numbers.low) << width;
            match is_exact && turns(numbers.low) == turns(numbers.high) {
                true => Interval::new(numbers.low - shift, numbers.high - shift),
                false => whole,
            }
        };
        Self { width, signed: wrap(Sign::Signed), unsigned: wrap(Sign::Unsigned) }
    }

    pub fn read(self, sign: Sign) -> Interval {
        if sign == Sign::Signed { self.signed } else { self.unsigned }
    }

    pub fn single(self) -> Option<u128> {
        (self.unsigned.low == self.unsigned.high).then_some(self.unsigned.low as u128)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            signed: self.signed.union(other.signed),
            unsigned: self.unsigned.union(other.unsigned),
            ..self
        }
    }

    pub fn intersection(self, other: Self) -> Self {
        let (signed, unsigned) =
            (self.signed.intersection(other.signed), self.unsigned.intersection(other.unsigned));
        Self {
            signed: signed.intersection(Self::wrapping(self.width, unsigned).signed),
            unsigned: unsigned.intersection(Self::wrapping(self.width, signed).unsigned),
            ..self
        }
    }
}

/// What a checked operation would give if it had all the bits it needs, and what its result can hold.
pub(super) fn unbounded(
    operation: Operation,
    left: Bounds,
    right: Bounds,
) -> Option<(Interval, Interval)> {
    let (exact, sign) = match operation.op {
        Op::CheckedAdd(sign) => {
            (left.read(sign).corners(right.read(sign), i128::saturating_add), sign)
        }
        Op::CheckedSub(sign) => {
            (left.read(sign).corners(right.read(sign), i128::saturating_sub), sign)
        }
        Op::CheckedMul(sign) => {
            (left.read(sign).corners(right.read(sign), i128::saturating_mul), sign)
        }
        Op::CheckedResize { from, to } => (left.read(from), to),
        _ => return None,
    };
    Some((exact, Interval::whole(width_of(operation.to)?, sign)))
}

/// The bounds of an operation's result. `right` is ignored by one that has a single operand.
pub(super) fn result(operation: Operation, left: Bounds, right: Bounds) -> Option<Bounds> {
    use Sign::{Signed, Unsigned};
    let width = width_of(operation.to)?;
    let either_way = |checked: fn(Sign) -> Op| {
        let read = |sign| {
            Some(Bounds::wrapping(
                width,
                unbounded(Operation { op: checked(sign), ..operation }, left, right)?.0,
            ))
        };
        Some(read(Signed)?.intersection(read(Unsigned)?))
    };
    let (a, b) = (left.unsigned, right.unsigned);
    let distance = Interval::new(b.low.min(64), b.high.min(64));
    let numbers = match operation.op {
        Op::Add | Op::CheckedAdd(_) => return either_way(Op::CheckedAdd),
        Op::Sub | Op::CheckedSub(_) => return either_way(Op::CheckedSub),
        Op::Mul | Op::CheckedMul(_) => return either_way(Op::CheckedMul),
        Op::Resize(sign) | Op::CheckedResize { from: sign, .. } => left.read(sign),
        Op::And if width == 1 => Interval::new(a.low & b.low, a.high & b.high),
        Op::Xor if width == 1 => a.corners(b, |a, b| a ^ b),
        Op::And => Interval::new(0, a.high.min(b.high)),
        Op::Or => Interval::new(a.low.max(b.low), all_ones_up_to(a.high | b.high)),
        Op::Xor => Interval::new(0, all_ones_up_to(a.high | b.high)),
        Op::Shl if b.high < i128::from(width) => {
            left.signed.corners(b, |number, distance| number << distance)
        }
        Op::Shr(sign) => left.read(sign).corners(distance, |number, distance| number >> distance),
        Op::Div(sign) if right.read(sign).low > 0 => {
            left.read(sign).corners(right.read(sign), |a, b| a / b)
        }
        Op::Rem(sign) => remainder(left.read(sign), right.read(sign)),
        Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros => Interval::new(0, left.width.into()),
        _ => return None,
    };
    Some(Bounds::wrapping(width, numbers))
}

fn all_ones_up_to(number: i128) -> i128 {
    (1 << (128 - number.leading_zeros())) - 1
}

/// It has the dividend's sign, and is smaller than the divisor.
fn remainder(dividend: Interval, divisor: Interval) -> Interval {
    let largest = (divisor.low.abs().max(divisor.high.abs()) - 1).max(0);
    Interval::new(dividend.low.clamp(-largest, 0), dividend.high.clamp(0, largest))
}
