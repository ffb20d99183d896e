//! The parts of an instruction that are neither values nor blocks.

use crate::{Context, Symbol, ids::FuncId, types::Type};

/// An instruction keeps these in the order that its syntax spells them. Its result's type and its
/// callee's type are not among them; the values have those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Imm {
    Type(Type),
    /// One type argument of a generic callee, as written, and so not always canonical.
    TypeArgument(Type),
    /// An integer. A `float_literal` keeps its bits here.
    Int(i64),
    /// An integer beyond 64 bits, as written.
    BigInt(Symbol),
    /// The text between a string's quotes, with its escapes as written.
    String(Symbol),
    /// A keyword, such as `utf8`, `take_always` or `let`.
    Word(Symbol),
    Member(Member),
    Function(FuncId),
    Global(Symbol),
    /// Punctuation and keywords that only the printer needs, as in a key path's pattern.
    Text(Symbol),
}

/// A reference to a Swift declaration: `#Optional.some!enumelt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// What precedes the last dot: `ClosedRange.Index`. It may be empty.
    pub owner: Symbol,
    pub name: Symbol,
    /// What follows the `!`: `getter`, `enumelt.1`. It may be empty.
    pub suffix: Symbol,
}

impl Imm {
    /// An integer literal. Values beyond 64 bits are spelled out.
    pub fn integer(cx: &Context, value: i128) -> Self {
        i64::try_from(value)
            .map_or_else(|_| Self::BigInt(cx.symbol(&alloc::format!("{value}"))), Self::Int)
    }

    /// The low 128 bits of an integer, in two's complement.
    pub fn wrapped_integer(self, cx: &Context) -> Option<i128> {
        let text = match self {
            Self::Int(value) => return Some(value.into()),
            Self::BigInt(text) => cx.text(text),
            _ => return None,
        };
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |hex| (16, hex));
        let push =
            |sum: i128, digit: u32| sum.wrapping_mul(radix.into()).wrapping_add(digit.into());
        Some(digits.chars().filter_map(|it| it.to_digit(radix)).fold(0, push).wrapping_mul(sign))
    }

    #[must_use]
    pub fn map_type(self, map: impl FnOnce(Type) -> Type) -> Self {
        match self {
            Self::Type(ty) => Self::Type(map(ty)),
            Self::TypeArgument(ty) => Self::TypeArgument(map(ty)),
            other => other,
        }
    }
}

impl Member {
    /// `#Owner.name`, for a stored property of the named type `owner`.
    pub fn field(cx: &Context, owner: Type, name: Symbol) -> Self {
        let path = cx.type_text(cx.path(cx.unprefixed(owner)).unwrap_or(owner));
        Self { owner: cx.symbol(path), name, suffix: Symbol::EMPTY }
    }

    /// `#Owner.name!enumelt`.
    pub fn case(cx: &Context, owner: Type, name: Symbol) -> Self {
        Self { suffix: Symbol::ENUMELT, ..Self::field(cx, owner, name) }
    }
}
