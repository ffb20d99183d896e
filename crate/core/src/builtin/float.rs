//! Exact conversions among integers and binary floating-point formats. SILGen writes every float
//! literal in x87's 80 bits, for which Rust has no type.

use super::{Scalar, Sign};

#[derive(Clone, Copy)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// x87 stores the bit before the point, which the other formats imply.
    stores_leading_bit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Number {
    negative: bool,
    magnitude: Magnitude,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Magnitude {
    /// `digits × 2^exponent`.
    Finite {
        digits: u128,
        exponent: i32,
    },
    Infinite,
    /// The fraction, shifted to the top.
    NotANumber(u128),
}

impl Format {
    pub const HALF: Self = Self::ieee(5, 10);
    pub const DOUBLE: Self = Self::ieee(11, 52);

    const fn ieee(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self { exponent_bits, fraction_bits, stores_leading_bit: false }
    }

    pub fn of(ty: Scalar) -> Option<Self> {
        match ty {
            Scalar::Float(16) => Some(Self::HALF),
            Scalar::Float(32) => Some(Self::ieee(8, 23)),
            Scalar::Float(64) => Some(Self::DOUBLE),
            Scalar::Float(80) => Some(Self { stores_leading_bit: true, ..Self::ieee(15, 63) }),
            Scalar::Float(128) => Some(Self::ieee(15, 112)),
            _ => None,
        }
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.exponent_shift() + self.exponent_bits)
    }

    fn exponent_shift(self) -> u32 {
        self.fraction_bits + u32::from(self.stores_leading_bit)
    }

    fn leading_bit(self) -> u128 {
        1 << self.fraction_bits
    }

    /// The exponent field of infinities.
    fn top_field(self) -> i32 {
        (1 << self.exponent_bits) - 1
    }

    /// The power of two that is the least positive number.
    fn least_exponent(self) -> i32 {
        1 - self.top_field() / 2 - self.fraction_bits as i32
    }

    pub fn decode(self, bits: u128) -> Number {
        let field = (bits >> self.exponent_shift()) as i32 & self.top_field();
        let fraction = bits & (self.leading_bit() - 1);
        let magnitude = match field {
            0 => Magnitude::Finite { digits: fraction, exponent: self.least_exponent() },
            _ if field < self.top_field() => Magnitude::Finite {
                digits: fraction | self.leading_bit(),
                exponent: self.least_exponent() + field - 1,
            },
            _ if fraction == 0 => Magnitude::Infinite,
            _ => Magnitude::NotANumber(fraction << (128 - self.fraction_bits)),
        };
        Number { negative: bits & self.sign_bit() != 0, magnitude }
    }

    /// Rounds to nearest, ties to even.
    pub fn encode(self, number: Number) -> u128 {
        let (field, fraction) = match number.magnitude {
            Magnitude::Finite { digits: 0, .. } => (0, 0),
            Magnitude::Finite { digits, exponent } => self.round(digits, exponent),
            Magnitude::Infinite => (self.top_field(), 0),
            Magnitude::NotANumber(payload) => {
                let quiet = 1 << 127;
                (self.top_field(), (payload | quiet) >> (128 - self.fraction_bits))
            }
        };
        let leading = if self.stores_leading_bit && field != 0 { self.leading_bit() } else { 0 };
        let sign = if number.negative { self.sign_bit() } else { 0 };
        sign | (field as u128) << self.exponent_shift() | leading | fraction
    }

    /// The exponent field and the fraction.
    fn round(self, digits: u128, exponent: i32) -> (i32, u128) {
        let wanted = exponent + digits.ilog2() as i32 - self.fraction_bits as i32;
        let unit = wanted.max(self.least_exponent());
        let kept = match u32::try_from(unit - exponent) {
            Ok(dropped @ 1..) => {
                let kept = digits.unbounded_shr(dropped);
                let half = digits.unbounded_shr(dropped - 1) & 1 == 1;
                let above_half = digits.trailing_zeros() < dropped - 1;
                kept + u128::from(half && (above_half || kept & 1 == 1))
            }
            _ => digits << (exponent - unit),
        };
        // The leading bit, or the carry out of it, counts toward the exponent.
        let field = unit - self.least_exponent() + (kept >> self.fraction_bits) as i32;
        if field < self.top_field() {
            (field, kept & (self.leading_bit() - 1))
        } else {
            (self.top_field(), 0)
        }
    }
}

impl Number {
    pub fn of_integer(sign: Sign, ty: Scalar, bits: u128) -> Self {
        let negative = sign == Sign::Signed && ty.signed(bits) < 0;
        let digits = if negative { ty.signed(bits).unsigned_abs() } else { bits };
        Self { negative, magnitude: Magnitude::Finite { digits, exponent: 0 } }
    }

    /// Rounds toward zero and saturates.
    pub fn to_integer(self, sign: Sign, ty: Scalar) -> u128 {
        let whole = match self.magnitude {
            Magnitude::NotANumber(_) => 0,
            Magnitude::Finite { digits, exponent: exponent @ ..=0 } => {
                digits.unbounded_shr(exponent.unsigned_abs())
            }
            Magnitude::Finite { digits, exponent } if exponent <= digits.leading_zeros() as i32 => {
                digits << exponent
            }
            _ => u128::MAX,
        };
        let most = ty.truncate(u128::MAX);
        match (sign, self.negative) {
            (Sign::Unsigned, false) => whole.min(most),
            (Sign::Unsigned, true) => 0,
            (Sign::Signed, false) => whole.min(most / 2),
            (Sign::Signed, true) => ty.truncate(whole.min(most / 2 + 1).wrapping_neg()),
        }
    }
}
