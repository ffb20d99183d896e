//! The scalars that a kernel takes and gives, read and written as Swift does.

use alloc::{
    format,
    string::{String, ToString},
};
use core::{fmt, str::FromStr};

use crate::builtin::Scalar;

/// A value of one of these is held as its bits in a `u128`, zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarType {
    Bool,
    Signed(u8),
    Unsigned(u8),
    /// A `Builtin` integer has no sign. It is written as signed, and read as either.
    Builtin(u8),
    /// 32 or 64 bits.
    Float(u8),
}

impl ScalarType {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Bool => Scalar::BOOL,
            Self::Signed(width) | Self::Unsigned(width) | Self::Builtin(width) => {
                Scalar::Int(width)
            }
            Self::Float(width) => Scalar::Float(width),
        }
    }

    /// The least and the greatest value of an integer type.
    pub fn bounds(self) -> Option<(i128, u128)> {
        let all = self.scalar().truncate(u128::MAX);
        let least = !(all / 2) as i128;
        match self {
            Self::Signed(_) => Some((least, all / 2)),
            Self::Unsigned(_) => Some((0, all)),
            Self::Builtin(_) => Some((least, all)),
            Self::Bool | Self::Float(_) => None,
        }
    }

    /// Reads a value as Swift's source spells it. The error is a whole sentence.
    pub fn parse(self, text: &str) -> Result<u128, String> {
        let plain = text.replace('_', "");
        let bits = match (self, text) {
            (Self::Bool | Self::Builtin(1), "true" | "1") => Some(1),
            (Self::Bool | Self::Builtin(1), "false" | "0") => Some(0),
            (Self::Bool, _) => None,
            (Self::Float(32), _) => plain.parse().ok().map(|it: f32| it.to_bits().into()),
            (Self::Float(_), _) => plain.parse().ok().map(|it: f64| it.to_bits().into()),
            _ => self.parse_integer(&plain),
        };
        bits.ok_or_else(|| {
            let expected = match self.bounds() {
                Some((least, most)) => format!("a whole number from {least} to {most}"),
                None if self == Self::Bool => "`true` or `false`".into(),
                None => "a number such as `1.5` or `-2e10`".into(),
            };
            format!("expected {expected} for this `{self}`")
        })
    }

    fn parse_integer(self, text: &str) -> Option<u128> {
        let (least, most) = self.bounds()?;
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (radix, digits) = match unsigned.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0o", digits)) => (8, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (10, unsigned),
        };
        let magnitude = u128::from_str_radix(digits, radix).ok()?;
        if text.starts_with('-') {
            (magnitude <= least.unsigned_abs())
                .then(|| self.scalar().truncate(magnitude.wrapping_neg()))
        } else {
            (magnitude <= most).then_some(magnitude)
        }
    }

    /// What Swift's `print` writes.
    pub fn format(self, bits: u128) -> String {
        match self {
            Self::Bool => (bits & 1 == 1).to_string(),
            Self::Unsigned(_) => self.scalar().truncate(bits).to_string(),
            Self::Signed(_) | Self::Builtin(_) => self.scalar().signed(bits).to_string(),
            Self::Float(32) => {
                format_float(f32::from_bits(bits as u32), bits, f32::MANTISSA_DIGITS, 32)
            }
            Self::Float(_) => {
                format_float(f64::from_bits(bits as u64), bits, f64::MANTISSA_DIGITS, 64)
            }
        }
    }

    pub fn is_nan(self, bits: u128) -> bool {
        match self {
            Self::Float(32) => f32::from_bits(bits as u32).is_nan(),
            Self::Float(_) => f64::from_bits(bits as u64).is_nan(),
            _ => false,
        }
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => out.write_str("Bool"),
            Self::Signed(width) => write!(out, "Int{width}"),
            Self::Unsigned(width) => write!(out, "UInt{width}"),
            Self::Builtin(width) => write!(out, "Builtin.Int{width}"),
            Self::Float(32) => out.write_str("Float"),
            Self::Float(_) => out.write_str("Double"),
        }
    }
}

/// Swift uses an exponent below 0.0001, and above the range in which every integer is exact.
fn format_float<F>(number: F, bits: u128, precision: u32, width: u32) -> String
where
    F: Copy + PartialEq + Into<f64> + FromStr + fmt::LowerExp,
{
    let sign = if bits >> (width - 1) & 1 == 1 { "-" } else { "" };
    let magnitude = number.into().abs();
    if magnitude.is_nan() {
        let kind = if bits >> (precision - 2) & 1 == 1 { "nan" } else { "snan" };
        return match bits & ((1 << (precision - 3)) - 1) {
            0 => format!("{sign}{kind}"),
            payload => format!("{sign}{kind}({payload:#x})"),
        };
    }
    let shortest = shortest_digits(number);
    let Some((mantissa, exponent)) = shortest.trim_start_matches('-').split_once('e') else {
        return shortest;
    };
    let exponent: i32 = exponent.parse().unwrap_or_default();
    if exponent < -4 || magnitude > (1u64 << precision) as f64 {
        return format!("{sign}{mantissa}e{exponent:+03}");
    }
    let zeros = "0".repeat(exponent.min(0).unsigned_abs() as usize);
    let point = exponent.max(0) as usize + 1;
    let digits = format!("{:0<1$}", zeros + &mantissa.replace('.', ""), point + 1);
    format!("{sign}{}.{}", &digits[..point], &digits[point..])
}

/// Where two shortest spellings are equally near, Rust takes the larger and Swift the even one.
fn shortest_digits<F: PartialEq + FromStr + fmt::LowerExp>(number: F) -> String {
    let shortest = format!("{number:e}");
    let decimals = shortest.find('.').zip(shortest.find('e')).map_or(0, |(point, e)| e - point - 1);
    let even = format!("{number:.decimals$e}");
    if even.parse().is_ok_and(|again: F| again == number) { even } else { shortest }
}

#[cfg(test)]
mod tests {
    use super::ScalarType::*;

    #[test]
    fn values_are_written_back_as_swift_wrote_them() {
        for (ty, texts) in [
            (
                Float(32),
                "2097152.2 2097152.8 16777216.0 1.6777218e+07 0.0001 10000000.0 2e+07 -inf",
            ),
            (
                Float(64),
                "9007199254740992.0 9.007199254740994e+15 1e-05 0.00123 -0.0 5e-324 nan -nan",
            ),
            (Signed(8), "-128 127"),
            (Unsigned(128), "340282366920938463463374607431768211455"),
            (Builtin(1), "-1 0"),
            (Bool, "true false"),
        ] {
            for text in texts.split(' ') {
                assert_eq!(ty.format(ty.parse(text).unwrap()), text);
            }
        }
    }

    #[test]
    fn integers_must_fit() {
        assert_eq!(Builtin(8).parse("0xff"), Builtin(8).parse("-1"));
        assert_eq!(Signed(16).parse("+1_000"), Ok(1000));
        assert_eq!(
            Signed(8).parse("128").unwrap_err(),
            "expected a whole number from -128 to 127 for this `Int8`"
        );
        assert!(Unsigned(8).parse("-1").is_err() && Signed(8).parse("1.0").is_err());
    }
}
