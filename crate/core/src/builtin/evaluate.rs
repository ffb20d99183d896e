//! Computes an operation on known operands.

use super::{
    Math, Op, Operation, Rounding, Scalar,
    Sign::{self, Signed, Unsigned},
    float::{Format, Number},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evaluated {
    pub bits: u128,
    /// Always false unless [`Op::reports_overflow`].
    pub overflow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The processor would trap, for this reason.
    Trap(&'static str),
    /// An operand is missing, or we have no exact arithmetic for this type.
    Unsupported,
}

impl Operation {
    /// Operands that the result does not depend on may be left off the end.
    pub fn evaluate(self, operands: &[u128]) -> Result<Evaluated, Failure> {
        let Self { op, from, to } = self;
        let operand = |index: usize| {
            operands.get(index).map(|&bits| from.truncate(bits)).ok_or(Failure::Unsupported)
        };
        let a = operand(0)?;
        let bits = match op {
            Op::CheckedAdd(sign) | Op::CheckedSub(sign) | Op::CheckedMul(sign) => {
                return Ok(checked(op, sign, from, a, operand(1)?));
            }
            Op::CheckedResize { from: before, to: after } => {
                let bits = to.truncate(extend(before, from, a));
                let overflow =
                    Number::of_integer(before, from, a) != Number::of_integer(after, to, bits);
                return Ok(Evaluated { bits, overflow });
            }
            Op::Add => a.wrapping_add(operand(1)?),
            Op::Sub => a.wrapping_sub(operand(1)?),
            Op::Mul => a.wrapping_mul(operand(1)?),
            Op::Div(sign) => divide(sign, from, a, operand(1)?)?.0,
            Op::Rem(sign) => divide(sign, from, a, operand(1)?)?.1,
            Op::And => a & operand(1)?,
            Op::Or => a | operand(1)?,
            Op::Xor => a ^ operand(1)?,
            Op::Shl => a.unbounded_shl(distance(operand(1)?)),
            Op::Shr(Unsigned) => a.unbounded_shr(distance(operand(1)?)),
            Op::Shr(Signed) => from.signed(a).unbounded_shr(distance(operand(1)?)) as u128,
            Op::Compare(Unsigned, relation) => relation.holds(a.cmp(&operand(1)?)).into(),
            Op::Compare(Signed, relation) => {
                relation.holds(from.signed(a).cmp(&from.signed(operand(1)?))).into()
            }
            Op::CountOnes => a.count_ones().into(),
            Op::LeadingZeros => (a.leading_zeros() - (128 - from.width())).into(),
            Op::TrailingZeros => a.trailing_zeros().min(from.width()).into(),
            Op::SwapBytes => a.swap_bytes() >> (128 - from.width()),
            Op::ReverseBits => a.reverse_bits() >> (128 - from.width()),
            Op::Expect | Op::AssumeNonNegative => a,
            Op::Resize(sign) => extend(sign, from, a),
            Op::IntToFloat(sign) => format(to)?.encode(Number::of_integer(sign, from, a)),
            Op::FloatToInt(sign) => format(from)?.decode(a).to_integer(sign, to),
            Op::FloatToFloat => format(to)?.encode(format(from)?.decode(a)),
            Op::LiteralWidth => (129 - a.leading_zeros().max(a.leading_ones())).into(),
            Op::LiteralIsNegative => a >> 127,
            Op::LiteralWord => (a as i128).unbounded_shr(distance(operand(1)?) * 64) as u128,
            Op::FloatNeg => a ^ format(from)?.sign_bit(),
            Op::FloatAbs => a & !format(from)?.sign_bit(),
            Op::CopySign => a ^ ((a ^ operand(1)?) & format(from)?.sign_bit()),
            _ => self.float_arithmetic(&operand)?,
        };
        Ok(Evaluated { bits: to.truncate(bits), overflow: false })
    }

    /// Works in `Double`, which has over twice the digits of `Float`: rounding the result again
    /// then gives what a direct computation would, except for a fused multiply-add.
    fn float_arithmetic(
        self,
        operand: &dyn Fn(usize) -> Result<u128, Failure>,
    ) -> Result<u128, Failure> {
        let width = self.from.width();
        let number = |index| match (operand(index)?, width) {
            (bits, 16) => {
                Ok(f64::from_bits(Format::DOUBLE.encode(Format::HALF.decode(bits)) as u64))
            }
            (bits, 32) => Ok(f32::from_bits(bits as u32).into()),
            (bits, 64) => Ok(f64::from_bits(bits as u64)),
            _ => Err(Failure::Unsupported),
        };
        let a = number(0)?;
        let result = match self.op {
            Op::FloatCompare { relation, unordered } => {
                let order = a.partial_cmp(&number(1)?);
                return Ok(order.map_or(unordered, |order| relation.holds(order)).into());
            }
            Op::FloatAdd => a + number(1)?,
            Op::FloatSub => a - number(1)?,
            Op::FloatMul => a * number(1)?,
            Op::FloatDiv => a / number(1)?,
            Op::FloatRem => libm::fmod(a, number(1)?),
            Op::FloatRemainder => libm::remainder(a, number(1)?),
            Op::FloatMin => libm::fmin(a, number(1)?),
            Op::FloatMax => libm::fmax(a, number(1)?),
            Op::FusedMulAdd if width == 64 => libm::fma(a, number(1)?, number(2)?),
            Op::FusedMulAdd if width == 32 => {
                libm::fmaf(a as f32, number(1)? as f32, number(2)? as f32).into()
            }
            Op::Sqrt => libm::sqrt(a),
            Op::Round(rounding) => round(rounding, a),
            Op::Math(function) => math(function, a, number(1))?,
            _ => return Err(Failure::Unsupported),
        };
        Ok(match width {
            16 => Format::HALF.encode(Format::DOUBLE.decode(result.to_bits().into())),
            32 => (result as f32).to_bits().into(),
            _ => result.to_bits().into(),
        })
    }
}

fn format(ty: Scalar) -> Result<Format, Failure> {
    Format::of(ty).ok_or(Failure::Unsupported)
}

fn extend(sign: Sign, ty: Scalar, bits: u128) -> u128 {
    if sign == Signed { ty.signed(bits) as u128 } else { bits }
}

fn distance(bits: u128) -> u32 {
    bits.min(128) as u32
}

fn checked(op: Op, sign: Sign, ty: Scalar, a: u128, b: u128) -> Evaluated {
    let (x, y) = (ty.signed(a), ty.signed(b));
    let unsigned = |(value, overflow): (i128, bool)| (value as u128, overflow);
    let (wide, overflow) = match (op, sign) {
        (Op::CheckedAdd(_), Unsigned) => a.overflowing_add(b),
        (Op::CheckedSub(_), Unsigned) => a.overflowing_sub(b),
        (_, Unsigned) => a.overflowing_mul(b),
        (Op::CheckedAdd(_), Signed) => unsigned(x.overflowing_add(y)),
        (Op::CheckedSub(_), Signed) => unsigned(x.overflowing_sub(y)),
        (_, Signed) => unsigned(x.overflowing_mul(y)),
    };
    let bits = ty.truncate(wide);
    Evaluated { bits, overflow: overflow || extend(sign, ty, bits) != wide }
}

/// The quotient and the remainder.
fn divide(sign: Sign, ty: Scalar, a: u128, b: u128) -> Result<(u128, u128), Failure> {
    let (x, y) = (ty.signed(a), ty.signed(b));
    match sign {
        _ if b == 0 => Err(Failure::Trap("division by zero")),
        Unsigned => Ok((a / b, a % b)),
        Signed if y == -1 && a == 1 << (ty.width() - 1) => Err(Failure::Trap("division overflows")),
        Signed => Ok(((x / y) as u128, (x % y) as u128)),
    }
}

fn round(rounding: Rounding, a: f64) -> f64 {
    match rounding {
        Rounding::Down => libm::floor(a),
        Rounding::Up => libm::ceil(a),
        Rounding::TowardZero => libm::trunc(a),
        Rounding::NearestAway => libm::round(a),
        Rounding::NearestEven => libm::rint(a),
    }
}

fn math(function: Math, a: f64, b: Result<f64, Failure>) -> Result<f64, Failure> {
    Ok(match function {
        Math::Sin => libm::sin(a),
        Math::Cos => libm::cos(a),
        Math::Tan => libm::tan(a),
        Math::Asin => libm::asin(a),
        Math::Acos => libm::acos(a),
        Math::Atan => libm::atan(a),
        Math::Atan2 => libm::atan2(a, b?),
        Math::Sinh => libm::sinh(a),
        Math::Cosh => libm::cosh(a),
        Math::Tanh => libm::tanh(a),
        Math::Exp => libm::exp(a),
        Math::Exp2 => libm::exp2(a),
        Math::Log => libm::log(a),
        Math::Log2 => libm::log2(a),
        Math::Log10 => libm::log10(a),
        Math::Pow => libm::pow(a, b?),
        Math::Cbrt => libm::cbrt(a),
        Math::Hypot => libm::hypot(a, b?),
    })
}
