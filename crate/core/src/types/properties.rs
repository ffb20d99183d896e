//! What SIL must do with a value of a type: copy it bit by bit, count references, or keep it in
//! memory. An answer is `None` where it depends on a type that nothing declares.

use alloc::vec::Vec;

use enumset::{EnumSet, EnumSetType};

use super::{BuiltinType, Generics, Type, TypeKind};
use crate::{
    Context, Symbol,
    decls::{Nominal, NominalKind},
    limits,
};

/// What a type holds somewhere inside.
#[derive(EnumSetType)]
pub(super) enum Holds {
    Unknown,
    /// Something that must be destroyed.
    Resource,
    /// Something that cannot leave memory, whatever the generic parameters are.
    Pinned,
    /// A generic parameter or its like, held inline.
    Abstract,
    /// Itself, so that it has no finite layout.
    Itself,
}

pub(super) type Properties = EnumSet<Holds>;

impl Context {
    /// Whether a value needs no copy or destroy. For an address, that of what it points to.
    pub fn is_trivial(&self, ty: Type) -> Option<bool> {
        self.holds(ty, Holds::Resource | Holds::Abstract).map(|holds| !holds)
    }

    /// Whether a value needs destroying whatever its generic parameters stand for.
    pub fn holds_resource(&self, ty: Type) -> bool {
        self.properties(ty, 0).contains(Holds::Resource)
    }

    /// Whether a value has no form outside memory once addresses are lowered, in a function with
    /// these generic requirements.
    pub fn is_address_only(&self, ty: Type, generics: &Generics) -> Option<bool> {
        let properties = self.properties(ty, 0);
        if !properties.contains(Holds::Abstract) || properties.contains(Holds::Pinned) {
            return self.holds(ty, Holds::Pinned.into());
        }
        if self.is_abstract(ty) {
            return Some(!self.is_class_bound(ty.object(), generics));
        }
        let mut answer = Some(false);
        for part in self.inline_parts(ty) {
            match self.is_address_only(part, generics) {
                Some(true) => return Some(true),
                other => answer = answer.and(other),
            }
        }
        answer
    }

    /// Whether a struct or an enum holds itself inline, or nests beyond the limit.
    pub fn is_infinite(&self, ty: Type) -> bool {
        self.properties(ty, 0).contains(Holds::Itself)
    }

    /// Whether it is declared `~Copyable`, holds such a type inline, or is marked `@moveOnly`.
    pub fn is_move_only(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Prefixed(prefix, _) => prefix.name == Symbol::MOVE_ONLY,
            TypeKind::Tuple(elements) => elements.iter().any(|it| self.is_move_only(it.ty)),
            TypeKind::Named { arguments, .. } => self.nominal(ty).is_some_and(|nominal| {
                let copyable = self.named_type(Symbol::COPYABLE, &[]);
                let inverse = self.prefixed_type(Symbol::INVERSE, copyable);
                let is_conditional =
                    self.decls.added_conformances(nominal.path).contains(&copyable);
                nominal.kind != NominalKind::Protocol
                    && nominal.inherits.iter().any(|&it| self.composed(it).contains(&inverse))
                    && (!is_conditional || arguments.iter().any(|&it| self.is_move_only(it)))
            }),
            _ => false,
        }
    }

    /// `any P`, `P & Q`, `Any`, or a protocol's name by itself.
    pub fn is_existential(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Prefixed(prefix, inner) => {
                prefix.name == Symbol::ANY && self.metatype_instance(*inner).is_none()
            }
            TypeKind::Composition(_) => true,
            _ => self.nominal(ty).is_some_and(|nominal| nominal.kind == NominalKind::Protocol),
        }
    }

    /// Whether a value is one counted reference: a class, a box, `any Error`, or an existential
    /// that only classes conform to.
    pub fn is_reference(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Builtin(builtin) => {
                matches!(builtin, BuiltinType::NativeObject | BuiltinType::BridgeObject)
            }
            TypeKind::Box(_) => true,
            TypeKind::Prefixed(prefix, _) if prefix.name == Symbol::DYNAMIC_SELF => true,
            _ => {
                let members = self.composed(ty);
                members == [self.named_type(Symbol::ERROR, &[])]
                    || members.iter().any(|&member| self.requires_class(member))
            }
        }
    }

    fn requires_class(&self, bound: Type) -> bool {
        let any_object = self.named_type(Symbol::ANY_OBJECT, &[]);
        let is_class = |ty: Type| {
            [any_object, self.canonical(any_object)].contains(&ty)
                || self.nominal(ty).is_some_and(Nominal::is_class)
        };
        is_class(bound)
            || self.is_existential(bound) && self.supertypes(bound).into_iter().any(is_class)
    }

    fn is_class_bound(&self, ty: Type, generics: &Generics) -> bool {
        let requires_class = |bound: Type| {
            self.composed(self.canonical(bound)).into_iter().any(|it| self.requires_class(it))
        };
        match self.kind(ty) {
            TypeKind::Opened { existential, .. } => requires_class(*existential),
            _ => generics.bounds(ty).any(requires_class),
        }
    }

    fn holds(&self, ty: Type, wanted: Properties) -> Option<bool> {
        let properties = self.properties(ty, 0);
        let found = !properties.is_disjoint(wanted);
        (found || !properties.contains(Holds::Unknown)).then_some(found)
    }

    fn properties(&self, ty: Type, depth: u32) -> Properties {
        let known = &self.entry(ty).properties;
        known.get().unwrap_or_else(|| {
            // Whoever meets this type again while it is being looked into has found a cycle.
            let endless = Holds::Itself | Holds::Unknown;
            known.set(Some(endless));
            let found = if depth > limits::TYPE_DEPTH {
                endless
            } else {
                self.look_into(ty.object(), depth)
            };
            known.set(Some(found));
            found
        })
    }

    fn look_into(&self, ty: Type, depth: u32) -> Properties {
        let mut found = self.own_properties(ty);
        for part in self.inline_parts(ty) {
            found |= self.properties(part, depth + 1);
            if found.contains(Holds::Itself) {
                return Holds::Itself | Holds::Unknown;
            }
        }
        found
    }

    fn own_properties(&self, ty: Type) -> Properties {
        let resource_if =
            |condition: bool| Properties::from_iter(condition.then_some(Holds::Resource));
        if self.is_abstract(ty) {
            return Holds::Abstract.into();
        }
        if self.is_reference(ty) {
            return Holds::Resource.into();
        }
        if self.is_existential(ty) {
            let is_known = self.composed(ty).iter().all(|&it| self.nominal(it).is_some());
            return Holds::Resource | if is_known { Holds::Pinned } else { Holds::Unknown };
        }
        match self.kind(ty) {
            TypeKind::Builtin(BuiltinType::Other(name)) => resource_if(matches!(
                self.text(*name),
                "UnknownObject" | "AnyObject" | "UnsafeValueBuffer"
            )),
            // Whether a closure that cannot escape owns anything depends on the stage of SIL.
            TypeKind::Function(function) if function.has(Symbol::NOESCAPE) => Holds::Unknown.into(),
            TypeKind::Function(function) => resource_if(function.has_context()),
            TypeKind::Prefixed(prefix, _) => match prefix.name {
                Symbol::SIL_WEAK | Symbol::BLOCK_STORAGE | Symbol::REPEAT => {
                    Holds::Resource | Holds::Pinned
                }
                name => resource_if(matches!(name, Symbol::SIL_UNOWNED | Symbol::MOVE_ONLY)),
            },
            TypeKind::Named { .. } if self.nominal(ty).is_some() => {
                resource_if(self.is_move_only(ty))
            }
            TypeKind::Named { .. } | TypeKind::Unknown | TypeKind::Pack(_) => Holds::Unknown.into(),
            _ => Properties::empty(),
        }
    }

    /// The types of what a value holds in its own storage.
    fn inline_parts(&self, ty: Type) -> Vec<Type> {
        match self.kind(ty) {
            TypeKind::Builtin(BuiltinType::FixedArray { element, .. }) => [*element].into(),
            TypeKind::Prefixed(prefix, inner) if prefix.name == Symbol::MOVE_ONLY => {
                [*inner].into()
            }
            _ if self.is_reference(ty) => [].into(),
            _ => {
                let fields = self.fields(ty).into_iter().flatten().map(|field| field.ty);
                let cases = self.cases(ty).into_iter().flatten();
                fields.chain(cases.filter_map(|case| case.payload)).collect()
            }
        }
    }
}
