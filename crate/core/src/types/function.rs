//! Function types and their calling conventions.

use alloc::boxed::Box;

use super::{Attribute, Generics, Type, map_all};
use crate::{Symbol, keywords::keywords};

/// A SIL function type, or a Swift one, which simply has no conventions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FunctionType {
    /// `@convention(thin)`, `@noescape`, `@yield_once` and so on, as written.
    pub attributes: Box<[Attribute]>,
    pub generics: Generics,
    /// `@substituted <A> … for <Int>`. [`Context::instantiate`](crate::Context::instantiate)
    /// applies it.
    pub pattern: Option<Pattern>,
    pub params: Box<[Parameter]>,
    /// A Swift function type's `async` and `throws`.
    pub effects: Box<[Attribute]>,
    /// `@lifetime(…)` in front of the results.
    pub result_attributes: Box<[Attribute]>,
    /// Yields, results and the error, as written.
    pub results: Box<[Parameter]>,
}

/// Generic parameters that a function or box type is written in, and what they stand for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub generics: Generics,
    pub arguments: Box<[Type]>,
}

impl Pattern {
    pub(super) fn map_arguments(&self, map: &mut dyn FnMut(Type) -> Type) -> Self {
        Self { generics: self.generics.clone(), arguments: map_all(&self.arguments, map) }
    }
}

/// Something that crosses a call: a parameter, a result, a yield or the error.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub role: Role,
    pub convention: Convention,
    /// Never an address; see [`Parameter::sil_type`].
    pub ty: Type,
    pub label: Option<Symbol>,
    /// Others than the convention, such as `@sil_sending`.
    pub attributes: Box<[Attribute]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A parameter or a normal result.
    Plain,
    Yield,
    Error,
}

keywords! {
    /// How a value is passed. An error is `Owned`, `Out` or `Unowned`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Convention {
        /// Written without an attribute: trivial, or neither side's to release.
        Unowned = "@unowned",
        Owned = "@owned",
        Guaranteed = "@guaranteed",
        In = "@in",
        InGuaranteed = "@in_guaranteed",
        InConstant = "@in_constant",
        InCxx = "@in_cxx",
        Inout = "@inout",
        InoutAliasable = "@inout_aliasable",
        Out = "@out",
        Autoreleased = "@autoreleased",
        UnownedInnerPointer = "@unowned_inner_pointer",
        PackOwned = "@pack_owned",
        PackGuaranteed = "@pack_guaranteed",
        PackInout = "@pack_inout",
        PackOut = "@pack_out",
    }
}

/// Whether `@in`, `@in_guaranteed` and `@out` pass addresses, or opaque values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addressing {
    #[default]
    Lowered,
    Opaque,
}

impl Convention {
    pub fn is_address(self, addressing: Addressing) -> bool {
        use Convention::*;
        match self {
            Inout | InoutAliasable | PackOwned | PackGuaranteed | PackInout | PackOut => true,
            In | InGuaranteed | InConstant | InCxx | Out => addressing == Addressing::Lowered,
            Unowned | Owned | Guaranteed | Autoreleased | UnownedInnerPointer => false,
        }
    }

    /// Whether whoever receives the value must destroy it.
    pub fn transfers_ownership(self) -> bool {
        use Convention::*;
        matches!(self, Owned | In | InConstant | Out | Autoreleased | PackOwned | PackOut)
    }

    pub fn is_guaranteed(self) -> bool {
        matches!(self, Self::Guaranteed | Self::InGuaranteed | Self::PackGuaranteed)
    }

    pub fn is_inout(self) -> bool {
        matches!(self, Self::Inout | Self::InoutAliasable | Self::PackInout)
    }
}

impl Parameter {
    pub fn new(convention: Convention, ty: Type) -> Self {
        Self { role: Role::Plain, convention, ty, label: None, attributes: Box::default() }
    }

    /// The type of the SIL value that carries it.
    pub fn sil_type(&self, addressing: Addressing) -> Type {
        if self.convention.is_address(addressing) { self.ty.address() } else { self.ty }
    }
}

impl FunctionType {
    pub fn attribute(&self, name: Symbol) -> Option<Attribute> {
        self.attributes.iter().copied().find(|attribute| attribute.name == name)
    }

    pub fn has(&self, attribute: Symbol) -> bool {
        self.attribute(attribute).is_some()
    }

    pub fn is_coroutine(&self) -> bool {
        [Symbol::YIELD_ONCE, Symbol::YIELD_ONCE_2, Symbol::YIELD_MANY].iter().any(|&a| self.has(a))
    }

    /// Whether a value of this type may carry a context, as a closure or a block does.
    pub fn has_context(&self) -> bool {
        let convention = self.attribute(Symbol::CONVENTION).and_then(|it| it.argument);
        matches!(convention, None | Some(Symbol::THICK_CONVENTION | Symbol::BLOCK_CONVENTION))
    }

    /// What a call passes and the entry block receives: the addresses of indirect results and of
    /// an indirect error, then the parameters.
    pub fn arguments(&self, addressing: Addressing) -> impl Iterator<Item = &Parameter> + Clone {
        let is_indirect = move |result: &&Parameter| {
            result.role != Role::Yield && result.convention.is_address(addressing)
        };
        self.results.iter().filter(is_indirect).chain(&self.params)
    }

    /// What `return` carries: the only one of these, or else their tuple.
    pub fn direct_results(&self, addressing: Addressing) -> impl Iterator<Item = &Parameter> {
        self.with_role(Role::Plain).filter(move |result| !result.convention.is_address(addressing))
    }

    pub fn yields(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.with_role(Role::Yield)
    }

    pub fn error(&self) -> Option<&Parameter> {
        self.with_role(Role::Error).next()
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Parameter> + Clone {
        self.results.iter().filter(move |result| result.role == role)
    }

    pub(super) fn map_types(&self, map: &mut dyn FnMut(Type) -> Type) -> Self {
        let mut map_list = |list: &[Parameter]| {
            list.iter().map(|each| Parameter { ty: map(each.ty), ..each.clone() }).collect()
        };
        Self {
            attributes: self.attributes.clone(),
            generics: self.generics.clone(),
            params: map_list(&self.params),
            effects: self.effects.clone(),
            result_attributes: self.result_attributes.clone(),
            results: map_list(&self.results),
            pattern: self.pattern.as_ref().map(|pattern| pattern.map_arguments(map)),
        }
    }
}
