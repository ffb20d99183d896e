//! The table of operations on scalars, and their meaning.

use core::fmt;

use silscope_core::builtin::{
    Math, Op as Sil, Operation, Relation, Rounding, Scalar,
    Sign::{Signed, Unsigned},
};

/// Structs, tuples, enums and vectors are flattened before they get here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// 1 to 128 bits, without a sign.
    Int(u8),
    Float,
}

impl Type {
    pub const BOOL: Self = Self::Int(1);
    /// The only integer that WebGPU has.
    pub const WORD: Self = Self::Int(32);

    pub fn scalar(self) -> Scalar {
        match self {
            Self::Int(width) => Scalar::Int(width),
            Self::Float => Scalar::Float(32),
        }
    }

    pub fn of(scalar: Scalar) -> Option<Self> {
        match scalar {
            Scalar::Float(width) => (width == 32).then_some(Self::Float),
            _ => Some(Self::Int(scalar.width() as u8)),
        }
    }

    pub fn width(self) -> u32 {
        self.scalar().width()
    }

    /// All of its bits set.
    pub fn mask(self) -> u128 {
        self.scalar().truncate(u128::MAX)
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width() - 1)
    }

    /// The 32-bit words that hold it.
    pub fn words(self) -> usize {
        self.width().div_ceil(32) as usize
    }

    pub fn is_native(self) -> bool {
        matches!(self, Self::BOOL | Self::WORD | Self::Float)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::BOOL => out.write_str("bool"),
            Self::Int(width) => write!(out, "i{width}"),
            Self::Float => out.write_str("f32"),
        }
    }
}

/// How the types of an operation's operands and result relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Integers of one type give that type.
    Integer,
    /// Integers of one type give a `bool`.
    IntegerTest,
    Float,
    FloatTest,
    /// The result's type is written after `to`.
    Conversion,
    /// A `bool` picks one of two values.
    Select,
}

macro_rules! operations {
    ($($op:ident $name:literal $form:ident $arity:literal $meaning:expr;)*) => {
        /// A pure function of scalars. It never traps: a division by zero, a shift by the width or
        /// more, and a float that its integer cannot hold each give some value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($op,)* }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }

            pub fn form(self) -> Form {
                match self { $(Self::$op => Form::$form,)* }
            }

            pub fn arity(self) -> usize {
                match self { $(Self::$op => $arity,)* }
            }

            /// The SIL builtin that computes the same, if there is one.
            pub(crate) fn meaning(self) -> Option<Sil> {
                match self { $(Self::$op => $meaning.into(),)* }
            }
        }
    };
}

const fn ordered(relation: Relation) -> Sil {
    Sil::FloatCompare { relation, unordered: false }
}

operations! {
    Add "add" Integer 2 Sil::Add;
    Sub "sub" Integer 2 Sil::Sub;
    Mul "mul" Integer 2 Sil::Mul;
    MulHigh "mul_high" Integer 2 None;
    SMin "smin" Integer 2 None;
    SMax "smax" Integer 2 None;
    UDiv "udiv" Integer 2 Sil::Div(Unsigned);
    SDiv "sdiv" Integer 2 Sil::Div(Signed);
    URem "urem" Integer 2 Sil::Rem(Unsigned);
    SRem "srem" Integer 2 Sil::Rem(Signed);
    And "and" Integer 2 Sil::And;
    Or "or" Integer 2 Sil::Or;
    Xor "xor" Integer 2 Sil::Xor;
    Not "not" Integer 1 None;
    Shl "shl" Integer 2 Sil::Shl;
    LShr "lshr" Integer 2 Sil::Shr(Unsigned);
    AShr "ashr" Integer 2 Sil::Shr(Signed);
    Clz "clz" Integer 1 Sil::LeadingZeros;
    Ctz "ctz" Integer 1 Sil::TrailingZeros;
    Popcount "popcount" Integer 1 Sil::CountOnes;
    Eq "eq" IntegerTest 2 Sil::Compare(Unsigned, Relation::Eq);
    Ne "ne" IntegerTest 2 Sil::Compare(Unsigned, Relation::Ne);
    ULt "ult" IntegerTest 2 Sil::Compare(Unsigned, Relation::Lt);
    ULe "ule" IntegerTest 2 Sil::Compare(Unsigned, Relation::Le);
    SLt "slt" IntegerTest 2 Sil::Compare(Signed, Relation::Lt);
    SLe "sle" IntegerTest 2 Sil::Compare(Signed, Relation::Le);
    UAddOverflows "uadd_overflows" IntegerTest 2 Sil::CheckedAdd(Unsigned);
    SAddOverflows "sadd_overflows" IntegerTest 2 Sil::CheckedAdd(Signed);
    USubOverflows "usub_overflows" IntegerTest 2 Sil::CheckedSub(Unsigned);
    SSubOverflows "ssub_overflows" IntegerTest 2 Sil::CheckedSub(Signed);
    UMulOverflows "umul_overflows" IntegerTest 2 Sil::CheckedMul(Unsigned);
    SMulOverflows "smul_overflows" IntegerTest 2 Sil::CheckedMul(Signed);
    Select "select" Select 3 None;
    ZExt "zext" Conversion 1 Sil::Resize(Unsigned);
    SExt "sext" Conversion 1 Sil::Resize(Signed);
    Trunc "trunc" Conversion 1 Sil::Resize(Unsigned);
    Bitcast "bitcast" Conversion 1 Sil::Resize(Unsigned);
    UToF "uitofp" Conversion 1 Sil::IntToFloat(Unsigned);
    SToF "sitofp" Conversion 1 Sil::IntToFloat(Signed);
    FToU "fptoui" Conversion 1 Sil::FloatToInt(Unsigned);
    FToS "fptosi" Conversion 1 Sil::FloatToInt(Signed);
    FAdd "fadd" Float 2 Sil::FloatAdd;
    FSub "fsub" Float 2 Sil::FloatSub;
    FMul "fmul" Float 2 Sil::FloatMul;
    FDiv "fdiv" Float 2 Sil::FloatDiv;
    FNeg "fneg" Float 1 Sil::FloatNeg;
    FAbs "fabs" Float 1 Sil::FloatAbs;
    Sqrt "sqrt" Float 1 Sil::Sqrt;
    Floor "floor" Float 1 Sil::Round(Rounding::Down);
    Ceil "ceil" Float 1 Sil::Round(Rounding::Up);
    FTrunc "ftrunc" Float 1 Sil::Round(Rounding::TowardZero);
    Rint "rint" Float 1 Sil::Round(Rounding::NearestEven);
    Round "round" Float 1 Sil::Round(Rounding::NearestAway);
    FEq "feq" FloatTest 2 ordered(Relation::Eq);
    FLt "flt" FloatTest 2 ordered(Relation::Lt);
    FLe "fle" FloatTest 2 ordered(Relation::Le);
    CopySign "copysign" Float 2 Sil::CopySign;
    FMin "fmin" Float 2 Sil::FloatMin;
    FMax "fmax" Float 2 Sil::FloatMax;
    FMod "fmod" Float 2 Sil::FloatRem;
    Remainder "remainder" Float 2 Sil::FloatRemainder;
    Fma "fma" Float 3 Sil::FusedMulAdd;
    Sin "sin" Float 1 Sil::Math(Math::Sin);
    Cos "cos" Float 1 Sil::Math(Math::Cos);
    Tan "tan" Float 1 Sil::Math(Math::Tan);
    Asin "asin" Float 1 Sil::Math(Math::Asin);
    Acos "acos" Float 1 Sil::Math(Math::Acos);
    Atan "atan" Float 1 Sil::Math(Math::Atan);
    Atan2 "atan2" Float 2 Sil::Math(Math::Atan2);
    Sinh "sinh" Float 1 Sil::Math(Math::Sinh);
    Cosh "cosh" Float 1 Sil::Math(Math::Cosh);
    Tanh "tanh" Float 1 Sil::Math(Math::Tanh);
    Exp "exp" Float 1 Sil::Math(Math::Exp);
    Exp2 "exp2" Float 1 Sil::Math(Math::Exp2);
    Log "log" Float 1 Sil::Math(Math::Log);
    Log2 "log2" Float 1 Sil::Math(Math::Log2);
    Log10 "log10" Float 1 Sil::Math(Math::Log10);
    Pow "pow" Float 2 Sil::Math(Math::Pow);
    Cbrt "cbrt" Float 1 Sil::Math(Math::Cbrt);
    Hypot "hypot" Float 2 Sil::Math(Math::Hypot);
}

impl Op {
    /// The result's type, unless this is a conversion. `operand` is the last operand's type.
    pub fn result(self, operand: Type) -> Type {
        match self.form() {
            Form::IntegerTest | Form::FloatTest => Type::BOOL,
            _ => operand,
        }
    }

    pub fn accepts(self, from: Type, to: Type) -> bool {
        use Type::{Float, Int};
        match (self, from, to) {
            (Self::ZExt | Self::SExt, Int(from), Int(to)) => from < to,
            (Self::Trunc, Int(from), Int(to)) => from > to,
            (Self::Bitcast, Type::WORD, Float) | (Self::Bitcast, Float, Type::WORD) => true,
            (Self::UToF | Self::SToF, Int(_), Float) => true,
            (Self::FToU | Self::FToS, Float, Int(_)) => true,
            (Self::MulHigh | Self::SMin | Self::SMax, ..) => from == Type::WORD && to == from,
            _ => match self.form() {
                Form::Conversion => false,
                Form::Integer | Form::IntegerTest => from != Float && to == self.result(from),
                Form::Float | Form::FloatTest => from == Float && to == self.result(from),
                Form::Select => from == to,
            },
        }
    }

    /// Whether it needs no emulation of integers.
    pub fn is_native(self, from: Type, to: Type) -> bool {
        use Op::*;
        match self {
            _ if !from.is_native() || !to.is_native() => false,
            And | Or | Xor | Not | Eq | Ne | Select => true,
            _ if from == Type::BOOL => false,
            Trunc | FToU | FToS => to != Type::BOOL,
            // Some drivers round twice when the top bit is set.
            UToF => false,
            _ => !self.meaning().is_some_and(Sil::reports_overflow),
        }
    }

    pub fn is_commutative(self) -> bool {
        self == Self::MulHigh || self.meaning().is_some_and(Sil::is_commutative)
    }

    /// Operands and result are bits, zero-extended. `from` is the last operand's type.
    pub fn evaluate(self, from: Type, to: Type, operands: &[u128]) -> u128 {
        let Some(op) = self.meaning() else {
            return match self {
                Self::Not => !operands[0] & from.mask(),
                Self::SMin => (operands[0] as i32).min(operands[1] as i32) as u32 as u128,
                Self::SMax => (operands[0] as i32).max(operands[1] as i32) as u32 as u128,
                Self::MulHigh => (operands[0] * operands[1]) >> 32,
                _ => operands[if operands[0] != 0 { 1 } else { 2 }],
            };
        };
        match (Operation { op, from: from.scalar(), to: to.scalar() }).evaluate(operands) {
            Ok(result) if op.reports_overflow() => result.overflow.into(),
            Ok(result) => result.bits,
            // These are WGSL's answers where a processor would trap.
            Err(_) if matches!(op, Sil::Div(_)) => operands[0],
            Err(_) => 0,
        }
    }
}
