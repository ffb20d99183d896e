//! The meaning of `builtin "name"`: one decoder and one evaluator for the interpreter, constant
//! propagation and the GPU.
//!
//! A scalar is held as its bits in a `u128`, zero-extended from its type's width.

mod evaluate;
pub(crate) mod float;
mod name;
#[cfg(test)]
mod tests;

use smallvec::{SmallVec, smallvec};

pub use evaluate::{Evaluated, Failure};

/// A builtin type that holds one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// 1 to 128 bits.
    Int(u8),
    /// 64 bits, whatever machine this runs on.
    Word,
    /// A signed integer of 128 bits. Larger literals cannot be evaluated.
    IntLiteral,
    /// 16, 32, 64, 80 or 128 bits. The last two can only be converted and negated.
    Float(u8),
    RawPointer,
}

impl Scalar {
    pub const BOOL: Self = Self::Int(1);

    pub const fn width(self) -> u32 {
        match self {
            Self::Int(width) | Self::Float(width) => width as u32,
            Self::Word | Self::RawPointer => 64,
            Self::IntLiteral => 128,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// The low bits that this type keeps.
    pub const fn truncate(self, bits: u128) -> u128 {
        bits & (u128::MAX >> (128 - self.width()))
    }

    /// These bits read as two's complement.
    pub const fn signed(self, bits: u128) -> i128 {
        let spare = 128 - self.width();
        ((bits << spare) as i128) >> spare
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Scalar(Operation),
    /// The operation on each lane: `add_Vec4xInt32`.
    Vector {
        lanes: u16,
        operation: Operation,
    },
    Intrinsic(Intrinsic),
}

/// A function from scalars to a scalar, with an overflow flag if [`Op::reports_overflow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: Op,
    /// The type of the first operand.
    pub from: Scalar,
    /// The type of the result.
    pub to: Scalar,
}

/// Where LLVM leaves a result undefined we pick one, so that passes may move these freely: a
/// shift by the width or more shifts everything out, and a float that no integer can hold saturates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    /// Divisions and remainders trap on a zero divisor, and on the least integer by -1.
    Div(Sign),
    Rem(Sign),
    And,
    Or,
    Xor,
    Shl,
    /// Arithmetic if signed, logical otherwise.
    Shr(Sign),
    /// The third operand only tells the compiler whether to diagnose a constant overflow.
    CheckedAdd(Sign),
    CheckedSub(Sign),
    CheckedMul(Sign),
    /// Equality is decoded as unsigned.
    Compare(Sign, Relation),
    CountOnes,
    /// The second operand is ignored: zero gives the width.
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    ReverseBits,
    /// `int_expect`: gives its first operand.
    Expect,
    /// `assumeNonNegative`: gives its operand.
    AssumeNonNegative,

    /// Extends as the sign says, truncates, or reinterprets: `zext`, `trunc`, `bitcast`, `ptrtoint`.
    Resize(Sign),
    /// Converts, and reports whether the number changed: `s_to_u_checked_trunc`.
    CheckedResize {
        from: Sign,
        to: Sign,
    },
    IntToFloat(Sign),
    FloatToInt(Sign),
    /// `fpext` and `fptrunc`.
    FloatToFloat,

    /// The bits that a literal needs, its sign included.
    LiteralWidth,
    LiteralIsNegative,
    /// The literal's 64-bit word at an index, from the lowest.
    LiteralWord,

    FloatNeg,
    FloatAbs,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    /// The remainder of truncating division, C's `fmod`.
    FloatRem,
    /// The remainder of division rounded to nearest, C's `remainder`.
    FloatRemainder,
    FusedMulAdd,
    CopySign,
    /// These two ignore an operand that is not a number.
    FloatMin,
    FloatMax,
    Sqrt,
    Round(Rounding),
    /// An operand that is not a number makes the result `unordered`.
    FloatCompare {
        relation: Relation,
        unordered: bool,
    },
    Math(Math),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// With [`Op::FloatCompare`], these two test only for operands that are not numbers.
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestAway,
    NearestEven,
}

/// Functions that IEEE 754 does not fix, so that C libraries differ in the last bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Exp2,
    Log,
    Log2,
    Log10,
    Pow,
    Cbrt,
    Hypot,
}

/// A builtin that is no function of scalars: it works on types, memory or control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// `(vector, index)`.
    ExtractElement,
    /// `(vector, element, index)`.
    InsertElement,
    /// Gives a zero of its result's type or, given an address, stores one there.
    ZeroInitializer,
    SizeOf,
    StrideOf,
    AlignOf,
    IsTrivial,
    IsBitwiseTakable,
    IsConcrete,
    IsSameMetatype,
    /// `int_is_constant`: false is always a right answer.
    IsConstant,
    /// 0 in a debug build and 1 in a release build.
    AssertConfiguration,
    /// `onFastPath` and `assume`: advice to LLVM that does nothing.
    Hint,
    /// A place for a debugger to stop, which does nothing.
    WillThrow,
    /// `int_trap`, `unreachable` and `conditionallyUnreachable`.
    Trap,
    /// `condfail_message(condition, text)`.
    TrapIf,
    /// `unexpectedError` and `errorInMain`.
    UnexpectedError,
    /// `(token, function)`: calls the function the first time.
    Once,
    /// `copy(value)` with opaque values, `copy(destination, source)` once they are lowered.
    Copy,
    AllocRaw,
    DeallocRaw,
    StackAlloc,
    StackDealloc,
    /// `(type, pointer, count)`.
    DestroyArray,
    /// `(type, destination, source, count)`. `take` leaves the source uninitialized, and `assign`
    /// destroys what the destination held.
    TransferArray {
        take: bool,
        assign: bool,
    },
    /// `int_memcpy` and `int_memmove`: `(destination, source, bytes, volatile)`.
    MoveBytes,
    CowBufferForReading,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The result depends on the operands alone; it may be removed, merged and moved.
    Pure,
    /// Like pure, except that some operands trap.
    MayTrap,
    /// It touches memory or ends the program, and must stay where it is.
    Effects,
}

impl Builtin {
    pub fn effect(self) -> Effect {
        match self {
            Self::Scalar(operation) | Self::Vector { operation, .. } => operation.op.effect(),
            Self::Intrinsic(intrinsic) => intrinsic.effect(),
        }
    }

    /// The operation, if this builtin works on scalars and not on vectors.
    pub fn scalar(self) -> Option<Operation> {
        match self {
            Self::Scalar(operation) => Some(operation),
            _ => None,
        }
    }
}

impl Operation {
    pub fn operands(self) -> SmallVec<[Scalar; 3]> {
        use Op::*;
        let ty = self.from;
        match self.op {
            CheckedAdd(_) | CheckedSub(_) | CheckedMul(_) => smallvec![ty, ty, Scalar::BOOL],
            FusedMulAdd => smallvec![ty; 3],
            LeadingZeros | TrailingZeros => smallvec![ty, Scalar::BOOL],
            LiteralWord => smallvec![ty, Scalar::Word],
            Add
            | Sub
            | Mul
            | Div(_)
            | Rem(_)
            | And
            | Or
            | Xor
            | Shl
            | Shr(_)
            | Compare(..)
            | Expect
            | FloatAdd
            | FloatSub
            | FloatMul
            | FloatDiv
            | FloatRem
            | FloatRemainder
            | CopySign
            | FloatMin
            | FloatMax
            | FloatCompare { .. }
            | Math(self::Math::Atan2 | self::Math::Pow | self::Math::Hypot) => smallvec![ty; 2],
            CountOnes
            | SwapBytes
            | ReverseBits
            | AssumeNonNegative
            | Resize(_)
            | CheckedResize { .. }
            | IntToFloat(_)
            | FloatToInt(_)
            | FloatToFloat
            | LiteralWidth
            | LiteralIsNegative
            | FloatNeg
            | FloatAbs
            | Sqrt
            | Round(_)
            | Math(_) => smallvec![ty],
        }
    }
}

impl Op {
    /// Whether the result is a tuple of the value and a `Builtin.Int1`.
    pub fn reports_overflow(self) -> bool {
        use Op::{CheckedAdd, CheckedMul, CheckedResize, CheckedSub};
        matches!(self, CheckedAdd(_) | CheckedSub(_) | CheckedMul(_) | CheckedResize { .. })
    }

    /// Whether the first two operands may be swapped.
    pub fn is_commutative(self) -> bool {
        use Op::{Add, And, CheckedAdd, CheckedMul, Compare, Mul, Or, Xor};
        matches!(
            self,
            Add | Mul
                | And
                | Or
                | Xor
                | CheckedAdd(_)
                | CheckedMul(_)
                | Compare(_, Relation::Eq | Relation::Ne)
        )
    }

    pub fn effect(self) -> Effect {
        match self {
            Self::Div(_) | Self::Rem(_) => Effect::MayTrap,
            _ => Effect::Pure,
        }
    }
}

impl Relation {
    #[inline]
    pub fn holds(self, order: core::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
            Self::Always => true,
            Self::Never => false,
        }
    }
}

impl Intrinsic {
    /// `zeroInitializer` counts as having effects, since one of its forms stores.
    pub fn effect(self) -> Effect {
        use Intrinsic::*;
        match self {
            ExtractElement | InsertElement | SizeOf | StrideOf | AlignOf | IsTrivial
            | IsBitwiseTakable | IsConcrete | IsSameMetatype | IsConstant | AssertConfiguration
            | Hint => Effect::Pure,
            TrapIf => Effect::MayTrap,
            ZeroInitializer
            | WillThrow
            | Trap
            | UnexpectedError
            | Once
            | Copy
            | AllocRaw
            | DeallocRaw
            | StackAlloc
            | StackDealloc
            | DestroyArray
            | TransferArray { .. }
            | MoveBytes
            | CowBufferForReading => Effect::Effects,
        }
    }
}
