//! The types and signatures that random programs use. `support.sil` declares them.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, PartialEq)]
pub enum Ty {
    Int,
    Num,
    Token,
    Closure,
    /// `T`, which is opaque.
    Generic,
    Wrap(Box<Ty>),
    Choice(Box<Ty>),
    /// The type and an integer.
    Tuple(Box<Ty>),
}

pub const CLOSURE: &str = "@callee_guaranteed (Builtin.Int32) -> Builtin.Int32";

impl Ty {
    pub fn random(rng: &mut Rng, has_generic: bool) -> Self {
        match rng.u8(..12) {
            0 | 1 => Self::Int,
            2 => Self::Closure,
            3 | 4 => Self::Choice(Self::keyed(rng, has_generic).into()),
            5 => Self::Tuple(Self::keyed(rng, has_generic).into()),
            _ => Self::keyed(rng, has_generic),
        }
    }

    /// One that can stand for `T`.
    pub fn keyed(rng: &mut Rng, has_generic: bool) -> Self {
        match rng.u8(..8) {
            0 => Self::Num,
            1 | 2 => Self::Wrap(Self::keyed(rng, has_generic).into()),
            3..6 if has_generic => Self::Generic,
            _ => Self::Token,
        }
    }

    fn core(&self) -> &Self {
        match self {
            Self::Wrap(inner) | Self::Choice(inner) | Self::Tuple(inner) => inner.core(),
            _ => self,
        }
    }

    pub fn is_trivial(&self) -> bool {
        matches!(self.core(), Self::Int | Self::Num)
    }

    pub fn is_opaque(&self) -> bool {
        *self.core() == Self::Generic
    }

    pub fn with(&self, argument: &Self) -> Self {
        match self {
            Self::Generic => argument.clone(),
            Self::Wrap(inner) => Self::Wrap(inner.with(argument).into()),
            Self::Choice(inner) => Self::Choice(inner.with(argument).into()),
            Self::Tuple(inner) => Self::Tuple(inner.with(argument).into()),
            _ => self.clone(),
        }
    }

    /// A `load`'s or a `store`'s qualifier.
    pub fn qualifier(&self, usual: &'static str) -> &'static str {
        if self.is_trivial() { "trivial" } else { usual }
    }

    /// The type as a block's argument has it.
    pub fn as_argument(&self, passing: Passing) -> String {
        match passing {
            Passing::Inout => format!("$*{self}"),
            _ if self.is_trivial() => format!("${self}"),
            Passing::Owned => format!("@owned ${self}"),
            Passing::Guaranteed => format!("@guaranteed ${self}"),
        }
    }

    fn with_convention(&self, passing: Passing) -> String {
        let convention = match (passing, self.is_opaque()) {
            (Passing::Inout, _) => "@inout ",
            _ if self.is_trivial() => "",
            (Passing::Owned, true) => "@in ",
            (Passing::Owned, false) => "@owned ",
            (Passing::Guaranteed, true) => "@in_guaranteed ",
            (Passing::Guaranteed, false) => "@guaranteed ",
        };
        format!("{convention}{self}")
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int => out.write_str("Builtin.Int32"),
            Self::Num => out.write_str("Num"),
            Self::Token => out.write_str("Token"),
            Self::Closure => out.write_str(CLOSURE),
            Self::Generic => out.write_str("T"),
            Self::Wrap(inner) => write!(out, "Wrap<{inner}>"),
            Self::Choice(inner) => write!(out, "Choice<{inner}>"),
            Self::Tuple(inner) => write!(out, "({inner}, Builtin.Int32)"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Owned,
    Guaranteed,
    Inout,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// It may throw a `Token`.
    Throwing,
    /// It yields its result in this way.
    Coroutine(Passing),
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub kind: Kind,
    pub is_generic: bool,
    /// An integer comes first and then, in a generic function, a `T` that it can always copy.
    pub parameters: Vec<(Ty, Passing)>,
    pub result: Ty,
}

impl Signature {
    pub fn random(rng: &mut Rng, name: String) -> Self {
        let passing = |rng: &mut Rng| {
            rng.choice([Passing::Owned, Passing::Guaranteed, Passing::Inout]).unwrap()
        };
        let is_generic = rng.u8(..5) < 2;
        let mut parameters = vec![(Ty::Int, Passing::Owned)];
        parameters.extend(is_generic.then_some((Ty::Generic, Passing::Guaranteed)));
        parameters.extend((0..rng.u8(..3)).map(|_| (Ty::random(rng, is_generic), passing(rng))));
        let kind = match rng.u8(..7) {
            0..3 => Kind::Plain,
            3 => Kind::Throwing,
            _ => Kind::Coroutine(passing(rng)),
        };
        let result = if rng.u8(..4) == 0 { Ty::Int } else { Ty::random(rng, is_generic) };
        Self { name, kind, is_generic, parameters, result }
    }

    /// Whether binding all but its first parameter gives a [`Ty::Closure`].
    pub fn can_be_closure(&self) -> bool {
        self.kind == Kind::Plain
            && self.result == Ty::Int
            && self.parameters.iter().all(|(_, it)| *it != Passing::Inout)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters =
            Vec::from_iter(self.parameters.iter().map(|(ty, it)| ty.with_convention(*it)))
                .join(", ");
        let generics = if self.is_generic { "<T where T : Keyed> " } else { "" };
        let result = self.result.with_convention(Passing::Owned).replace("@in ", "@out ");
        let (kind, results) = match self.kind {
            Kind::Plain => ("", result),
            Kind::Throwing => ("", format!("({result}, @error Token)")),
            Kind::Coroutine(passing) => {
                ("@yield_once ", format!("@yields {}", self.result.with_convention(passing)))
            }
        };
        write!(out, "${kind}@convention(thin) {generics}({parameters}) -> {results}")
    }
}
