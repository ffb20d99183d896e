//! A builtin's name is a stem and then its types, joined by `_`: `zext_Int8_Int32`.

use smallvec::SmallVec;

use super::{
    Builtin, Intrinsic, Math, Op, Operation, Relation, Rounding, Scalar,
    Sign::{self, Signed, Unsigned},
};

impl Builtin {
    /// Gives `None` for a builtin that we do not know, or one on types that we cannot hold.
    pub fn decode(name: &str) -> Option<Self> {
        let mut stem = name;
        let mut types = SmallVec::<[(Option<u16>, Scalar); 3]>::new();
        while let Some((rest, last)) = stem.rsplit_once('_')
            && let Some(ty) = lanes_and_scalar(last)
        {
            types.insert(0, ty);
            stem = rest;
            if types.len() > 3 {
                return None;
            }
        }
        let (lanes, operation) = match types[..] {
            [(lanes, ty)] => (lanes, on_one_type(stem, ty)),
            [(lanes, from), (same, to)] if lanes == same => (lanes, conversion(stem, from, to)),
            _ => (None, None),
        };
        match (lanes, operation) {
            (None, Some(operation)) => Some(Self::Scalar(operation)),
            (Some(lanes), Some(operation)) => Some(Self::Vector { lanes, operation }),
            (_, None) => intrinsic(stem).map(Self::Intrinsic),
        }
    }
}

impl Operation {
    /// What a C function that SIL only declares computes: `sinf`, `_stdlib_squareRoot`.
    pub fn of_c_function(name: &str) -> Option<Self> {
        let name = name.strip_prefix("_stdlib_").unwrap_or(name);
        let (op, ty) = match name.strip_suffix('f') {
            Some(stem) => (math_function(stem)?, Scalar::Float(32)),
            None => (math_function(name)?, Scalar::Float(64)),
        };
        Some(Self { op, from: ty, to: ty })
    }
}

impl Scalar {
    /// Reads the name after `Builtin.`, such as `Int32` or `FPIEEE64`.
    pub fn decode(name: &str) -> Option<Self> {
        let width = |prefix| name.strip_prefix(prefix)?.parse::<u8>().ok();
        match (name, width("Int"), width("FPIEEE")) {
            ("Word", ..) => Some(Self::Word),
            ("IntLiteral", ..) => Some(Self::IntLiteral),
            ("RawPointer", ..) => Some(Self::RawPointer),
            (_, Some(width @ 1..=128), _) => Some(Self::Int(width)),
            (_, _, Some(width @ (16 | 32 | 64 | 80 | 128))) => Some(Self::Float(width)),
            _ => None,
        }
    }
}

fn lanes_and_scalar(name: &str) -> Option<(Option<u16>, Scalar)> {
    let Some(vector) = name.strip_prefix("Vec") else {
        return Some((None, Scalar::decode(name)?));
    };
    let (lanes, element) = vector.split_once('x')?;
    Some((Some(lanes.parse().ok()?), Scalar::decode(element)?))
}

fn on_one_type(stem: &str, ty: Scalar) -> Option<Operation> {
    let (op, from, to) = match (stem, ty) {
        ("ptrtoint", _) => (Op::Resize(Unsigned), Scalar::RawPointer, ty),
        ("inttoptr", _) => (Op::Resize(Unsigned), ty, Scalar::RawPointer),
        ("bitWidth", Scalar::IntLiteral) => (Op::LiteralWidth, ty, Scalar::Word),
        ("isNegative", Scalar::IntLiteral) => (Op::LiteralIsNegative, ty, Scalar::BOOL),
        ("wordAtIndex", Scalar::IntLiteral) => (Op::LiteralWord, ty, Scalar::Word),
        _ => match if ty.is_float() { float_op(stem)? } else { integer_op(stem)? } {
            op @ (Op::Compare(..) | Op::FloatCompare { .. }) => (op, ty, Scalar::BOOL),
            op => (op, ty, ty),
        },
    };
    Some(Operation { op, from, to })
}

fn integer_op(stem: &str) -> Option<Op> {
    Some(match stem {
        "add" => Op::Add,
        "sub" => Op::Sub,
        "mul" => Op::Mul,
        "and" => Op::And,
        "or" | "stringObjectOr" => Op::Or,
        "xor" => Op::Xor,
        "shl" => Op::Shl,
        "ashr" => Op::Shr(Signed),
        "lshr" => Op::Shr(Unsigned),
        "cmp_eq" => Op::Compare(Unsigned, Relation::Eq),
        "cmp_ne" => Op::Compare(Unsigned, Relation::Ne),
        "int_ctpop" => Op::CountOnes,
        "int_ctlz" => Op::LeadingZeros,
        "int_cttz" => Op::TrailingZeros,
        "int_bswap" => Op::SwapBytes,
        "int_bitreverse" => Op::ReverseBits,
        "int_expect" => Op::Expect,
        "assumeNonNegative" => Op::AssumeNonNegative,
        _ => match stem.strip_prefix("cmp_") {
            Some(predicate) => signed(predicate)
                .and_then(|(sign, rest)| Some(Op::Compare(sign, relation(rest)?)))?,
            None => signed_op(stem.strip_prefix("int_").unwrap_or(stem))?,
        },
    })
}

fn signed_op(stem: &str) -> Option<Op> {
    let (sign, rest) = signed(stem)?;
    Some(match rest {
        "div" | "div_exact" => Op::Div(sign),
        "rem" => Op::Rem(sign),
        "add_with_overflow" => Op::CheckedAdd(sign),
        "sub_with_overflow" => Op::CheckedSub(sign),
        "mul_with_overflow" => Op::CheckedMul(sign),
        _ => return None,
    })
}

/// Splits off a leading `s` or `u`.
fn signed(text: &str) -> Option<(Sign, &str)> {
    match text.split_at_checked(1)? {
        ("s", rest) => Some((Signed, rest)),
        ("u", rest) => Some((Unsigned, rest)),
        _ => None,
    }
}

fn relation(text: &str) -> Option<Relation> {
    Some(match text {
        "eq" => Relation::Eq,
        "ne" => Relation::Ne,
        "lt" => Relation::Lt,
        "le" => Relation::Le,
        "gt" => Relation::Gt,
        "ge" => Relation::Ge,
        _ => return None,
    })
}

fn float_op(stem: &str) -> Option<Op> {
    Some(match stem {
        "fneg" => Op::FloatNeg,
        "fadd" => Op::FloatAdd,
        "fsub" => Op::FloatSub,
        "fmul" => Op::FloatMul,
        "fdiv" => Op::FloatDiv,
        "frem" => Op::FloatRem,
        "fcmp_ord" => Op::FloatCompare { relation: Relation::Always, unordered: false },
        "fcmp_uno" => Op::FloatCompare { relation: Relation::Never, unordered: true },
        _ => match stem.split_at_checked("fcmp_o".len()) {
            Some((order @ ("fcmp_o" | "fcmp_u"), rest)) => {
                Op::FloatCompare { relation: relation(rest)?, unordered: order == "fcmp_u" }
            }
            _ => math_function(stem.strip_prefix("int_")?)?,
        },
    })
}

/// LLVM's intrinsics, C's library and Swift's shims share most of their names.
fn math_function(name: &str) -> Option<Op> {
    Some(match name {
        "fabs" => Op::FloatAbs,
        "fmod" => Op::FloatRem,
        "remainder" => Op::FloatRemainder,
        "fma" => Op::FusedMulAdd,
        "copysign" => Op::CopySign,
        "fmin" | "minnum" => Op::FloatMin,
        "fmax" | "maxnum" => Op::FloatMax,
        "sqrt" | "squareRoot" => Op::Sqrt,
        "floor" => Op::Round(Rounding::Down),
        "ceil" => Op::Round(Rounding::Up),
        "trunc" => Op::Round(Rounding::TowardZero),
        "round" => Op::Round(Rounding::NearestAway),
        "rint" | "nearbyint" | "roundeven" => Op::Round(Rounding::NearestEven),
        "sin" => Op::Math(Math::Sin),
        "cos" => Op::Math(Math::Cos),
        "tan" => Op::Math(Math::Tan),
        "asin" => Op::Math(Math::Asin),
        "acos" => Op::Math(Math::Acos),
        "atan" => Op::Math(Math::Atan),
        "atan2" => Op::Math(Math::Atan2),
        "sinh" => Op::Math(Math::Sinh),
        "cosh" => Op::Math(Math::Cosh),
        "tanh" => Op::Math(Math::Tanh),
        "exp" => Op::Math(Math::Exp),
        "exp2" => Op::Math(Math::Exp2),
        "log" => Op::Math(Math::Log),
        "log2" => Op::Math(Math::Log2),
        "log10" => Op::Math(Math::Log10),
        "pow" => Op::Math(Math::Pow),
        "cbrt" => Op::Math(Math::Cbrt),
        "hypot" => Op::Math(Math::Hypot),
        _ => return None,
    })
}

fn conversion(stem: &str, from: Scalar, to: Scalar) -> Option<Operation> {
    let op = match (stem, from.is_float(), to.is_float()) {
        ("bitcast", ..) if from.width() == to.width() => Op::Resize(Unsigned),
        ("zext" | "zextOrBitCast" | "trunc" | "truncOrBitCast", false, false) => {
            Op::Resize(Unsigned)
        }
        ("sext" | "sextOrBitCast", false, false) => Op::Resize(Signed),
        ("sitofp" | "itofp_with_overflow", false, true) => Op::IntToFloat(Signed),
        ("uitofp", false, true) => Op::IntToFloat(Unsigned),
        ("fptosi", true, false) => Op::FloatToInt(Signed),
        ("fptoui", true, false) => Op::FloatToInt(Unsigned),
        ("fpext" | "fptrunc", true, true) => Op::FloatToFloat,
        (_, false, false) => {
            let (from, rest) = signed(stem.strip_suffix("_checked_trunc")?)?;
            let (to, "") = signed(rest.strip_prefix("_to_")?)? else { return None };
            Op::CheckedResize { from, to }
        }
        _ => return None,
    };
    Some(Operation { op, from, to })
}

fn intrinsic(stem: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match stem {
        "extractelement" => ExtractElement,
        "insertelement" => InsertElement,
        "zeroInitializer" => ZeroInitializer,
        "sizeof" => SizeOf,
        "strideof" => StrideOf,
        "alignof" => AlignOf,
        "ispod" => IsTrivial,
        "isbitwisetakable" => IsBitwiseTakable,
        "isConcrete" => IsConcrete,
        "is_same_metatype" => IsSameMetatype,
        "int_is_constant" => IsConstant,
        "assert_configuration" => AssertConfiguration,
        "onFastPath" | "assume" | "int_assume" => Hint,
        "willThrow" => WillThrow,
        "int_trap" | "unreachable" | "conditionallyUnreachable" => Trap,
        "condfail_message" => TrapIf,
        "unexpectedError" | "errorInMain" => UnexpectedError,
        "once" => Once,
        "copy" => Copy,
        "allocRaw" => AllocRaw,
        "deallocRaw" => DeallocRaw,
        "stackAlloc" | "unprotectedStackAlloc" => StackAlloc,
        "stackDealloc" => StackDealloc,
        "destroyArray" => DestroyArray,
        "copyArray" => TransferArray { take: false, assign: false },
        "takeArrayNoAlias" | "takeArrayFrontToBack" | "takeArrayBackToFront" => {
            TransferArray { take: true, assign: false }
        }
        "assignCopyArrayNoAlias" | "assignCopyArrayFrontToBack" | "assignCopyArrayBackToFront" => {
            TransferArray { take: false, assign: true }
        }
        "assignTakeArray" => TransferArray { take: true, assign: true },
        "int_memcpy" | "int_memmove" => MoveBytes,
        "COWBufferForReading" => CowBufferForReading,
        _ => return None,
    })
}
