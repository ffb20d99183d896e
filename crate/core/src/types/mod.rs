//! SIL's types and the Swift types inside them. A [`Type`] is an id; ask the
//! [`Context`](crate::Context) about it.

mod canonical;
mod compare;
mod display;
mod function;
mod generics;
mod layout;
mod properties;
mod table;

use alloc::boxed::Box;

pub use function::{Addressing, Convention, FunctionType, Parameter, Pattern, Role};
pub use generics::{GenericParam, Generics, Relation, Requirement, Substitution};
pub use layout::{Case, Field};
pub(crate) use table::TypeTable;

use crate::Symbol;

/// An interned type, or the address of one: `$Int` and `$*Int` differ in one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);

impl Type {
    /// What inference could not find out. Passes treat a value of this type as a barrier.
    pub const UNKNOWN: Self = Self::at(0);
    pub const UNIT: Self = Self::at(1);
    pub const INT1: Self = Self::at(2);
    pub const WORD: Self = Self::at(3);
    pub const RAW_POINTER: Self = Self::at(4);
    pub const BRIDGE_OBJECT: Self = Self::at(5);
    pub const TOKEN: Self = Self::at(6);

    /// The kinds of the constants above, in order.
    pub(crate) fn known() -> [TypeKind; 7] {
        use BuiltinType::{BridgeObject, Int, RawPointer, Token, Word};
        use TypeKind::{Builtin, Tuple, Unknown};
        [
            Unknown,
            Tuple(Box::default()),
            Builtin(Int(1)),
            Builtin(Word),
            Builtin(RawPointer),
            Builtin(BridgeObject),
            Builtin(Token),
        ]
    }

    const fn at(index: u32) -> Self {
        Self(index << 1)
    }

    const fn index(self) -> u32 {
        self.0 >> 1
    }

    pub const fn is_address(self) -> bool {
        self.0 & 1 == 1
    }

    #[must_use]
    pub const fn address(self) -> Self {
        Self(self.0 | 1)
    }

    #[must_use]
    pub const fn object(self) -> Self {
        Self(self.0 & !1)
    }

    /// This type, as an address exactly if `other` is one.
    #[must_use]
    pub const fn in_category_of(self, other: Self) -> Self {
        Self(self.object().0 | other.0 & 1)
    }

    /// Whether this is the unknown type or its address.
    pub const fn is_unknown(self) -> bool {
        self.index() == Self::UNKNOWN.index()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Unknown,
    Builtin(BuiltinType),
    /// A struct, enum, class or protocol, declared or not: `Range<Int>`, `ClosedRange<T>.Index`.
    Named {
        parent: Option<Type>,
        name: Symbol,
        arguments: Box<[Type]>,
    },
    /// A generic parameter: `T`, `τ_0_0`.
    Param(Symbol),
    /// An associated type of a type that is not yet known: `T.Element`.
    Member {
        base: Type,
        name: Symbol,
    },
    Tuple(Box<[TupleElement]>),
    Function(Box<FunctionType>),
    /// `T.Type`. Its representation, such as `@thin`, is a prefix around it.
    Metatype(Type),
    /// `P.Protocol`, the older spelling of `(any P).Type`.
    ProtocolMetatype(Type),
    /// A type behind an attribute or a keyword: `@thick`, `@sil_weak`, `any`, `each`, `inout`, `~`.
    Prefixed(Attribute, Type),
    /// `P & Q`.
    Composition(Box<[Type]>),
    /// The type inside an existential. Before Swift 5.8 it was written without `Self`.
    Opened {
        id: Symbol,
        existential: Type,
        spells_self: bool,
    },
    /// `{ var Int }`, or `<τ_0_0> { var τ_0_0 } <Int>`.
    Box(Box<BoxType>),
    /// `Pack{Int, repeat each T}`.
    Pack(Box<[Type]>),
    /// The argument of an integer generic parameter.
    Integer(i64),
    /// `T?`, `[T]` or `[K : V]`. The types of values are canonical and never hold it.
    Sugar(Sugar),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuiltinType {
    Int(u16),
    Word,
    IntLiteral,
    /// `Builtin.FPIEEE32` and its kin, by width.
    Float(u16),
    /// `Builtin.Vec4xInt32`.
    Vector {
        lanes: u16,
        element: Type,
    },
    RawPointer,
    NativeObject,
    BridgeObject,
    /// What `begin_apply` gives to `end_apply`.
    Token,
    /// `Builtin.FixedArray<4, Int>`.
    FixedArray {
        count: Type,
        element: Type,
    },
    /// Any other, by the name after `Builtin.`.
    Other(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sugar {
    Optional(Type),
    Array(Type),
    Dictionary(Type, Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TupleElement {
    pub label: Option<Symbol>,
    pub ty: Type,
}

/// `@convention(thin)`, `@noescape`, `any`. The name includes the `@`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: Symbol,
    /// The text between its parentheses.
    pub argument: Option<Symbol>,
}

impl From<Symbol> for Attribute {
    fn from(name: Symbol) -> Self {
        Self { name, argument: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BoxType {
    /// The fields are written in terms of this pattern's parameters.
    pub pattern: Option<Pattern>,
    pub fields: Box<[BoxField]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BoxField {
    pub mutable: bool,
    pub ty: Type,
}

impl TypeKind {
    /// A copy with `map` applied to each type directly inside, in the order they are written.
    pub fn map_children(&self, map: &mut dyn FnMut(Type) -> Type) -> Self {
        match self {
            Self::Builtin(BuiltinType::FixedArray { count, element }) => {
                Self::Builtin(BuiltinType::FixedArray {
                    count: map(*count),
                    element: map(*element),
                })
            }
            Self::Unknown | Self::Builtin(_) | Self::Param(_) | Self::Integer(_) => self.clone(),
            Self::Named { parent, name, arguments } => Self::Named {
                parent: parent.map(&mut *map),
                name: *name,
                arguments: map_all(arguments, map),
            },
            Self::Member { base, name } => Self::Member { base: map(*base), name: *name },
            Self::Tuple(elements) => Self::Tuple(
                elements.iter().map(|each| TupleElement { ty: map(each.ty), ..*each }).collect(),
            ),
            Self::Function(function) => Self::Function(Box::new(function.map_types(map))),
            Self::Metatype(instance) => Self::Metatype(map(*instance)),
            Self::ProtocolMetatype(instance) => Self::ProtocolMetatype(map(*instance)),
            Self::Prefixed(prefix, inner) => Self::Prefixed(*prefix, map(*inner)),
            Self::Composition(members) => Self::Composition(map_all(members, map)),
            &Self::Opened { id, existential, spells_self } => {
                Self::Opened { id, existential: map(existential), spells_self }
            }
            Self::Box(layout) => Self::Box(Box::new(BoxType {
                fields: layout.fields.iter().map(|f| BoxField { ty: map(f.ty), ..*f }).collect(),
                pattern: layout.pattern.as_ref().map(|pattern| pattern.map_arguments(map)),
            })),
            Self::Pack(elements) => Self::Pack(map_all(elements, map)),
            Self::Sugar(Sugar::Optional(wrapped)) => Self::Sugar(Sugar::Optional(map(*wrapped))),
            Self::Sugar(Sugar::Array(element)) => Self::Sugar(Sugar::Array(map(*element))),
            Self::Sugar(Sugar::Dictionary(key, value)) => {
                Self::Sugar(Sugar::Dictionary(map(*key), map(*value)))
            }
        }
    }

    pub fn for_each_child(&self, mut visit: impl FnMut(Type)) {
        self.map_children(&mut |child| {
            visit(child);
            child
        });
    }

    /// The pattern whose parameters the rest of this type is written in.
    fn pattern(&self) -> Option<&Pattern> {
        match self {
            Self::Function(function) => function.pattern.as_ref(),
            Self::Box(layout) => layout.pattern.as_ref(),
            _ => None,
        }
    }
}

fn map_all(types: &[Type], map: &mut dyn FnMut(Type) -> Type) -> Box<[Type]> {
    types.iter().map(|&ty| map(ty)).collect()
}
