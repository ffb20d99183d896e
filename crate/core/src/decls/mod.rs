//! What the Swift declarations at the top of a SIL file say about types.

mod standard;

use alloc::vec::Vec;
use core::cell::RefCell;

use hashbrown::{HashMap, HashSet};

use crate::{
    Context, Symbol,
    diagnostic::Span,
    ir::Module,
    keywords::keywords,
    limits, syntax,
    types::{Generics, Substitution, Type, TypeKind},
};

keywords! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum NominalKind {
        Struct = "struct",
        Enum = "enum",
        Class = "class",
        Actor = "actor",
        Protocol = "protocol",
    }
}

/// A declared struct, enum, class or protocol. Its types are as written; the questions in
/// [`crate::types`], such as [`Context::fields`], resolve and substitute them.
#[derive(Clone, Debug)]
pub struct Nominal {
    pub kind: NominalKind,
    /// The type without any generic arguments: `ClosedRange.Index`.
    pub path: Type,
    pub generics: Generics,
    /// Its superclass, raw type and protocols.
    pub inherits: Vec<Type>,
    /// Stored properties, or enum cases.
    pub members: Vec<StoredMember>,
    pub has_deinit: bool,
    /// Nowhere, for the standard library's types that a file need not declare.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct StoredMember {
    pub name: Symbol,
    /// A property's type, or a case's payload. Unknown where Swift would infer it.
    pub ty: Option<Type>,
    pub is_let: bool,
    pub is_indirect: bool,
}

impl Nominal {
    pub fn is_class(&self) -> bool {
        matches!(self.kind, NominalKind::Class | NominalKind::Actor)
    }
}

/// A `typealias`, or an associated type from a witness table.
#[derive(Clone, Debug)]
pub(crate) struct Alias {
    /// The alias's own parameters.
    pub generics: Generics,
    pub ty: Type,
    /// For a witness table, the conforming type in terms of the table's parameters.
    pub conformer: Option<Type>,
}

/// Declarations by their path. A later one takes the place of an earlier one.
#[derive(Default)]
pub(crate) struct Declarations {
    nominals: boxcar::Vec<Nominal>,
    by_path: RefCell<HashMap<Type, usize>>,
    aliases: RefCell<HashMap<(Option<Type>, Symbol), Alias>>,
    /// The names that have been looked up in the standard library.
    introduced: RefCell<HashSet<Symbol>>,
    conformances: RefCell<HashMap<Type, Vec<Type>>>,
}

impl Declarations {
    pub fn declare(&self, nominal: Nominal) {
        let path = nominal.path;
        self.by_path.borrow_mut().insert(path, self.nominals.push(nominal));
    }

    pub fn declare_alias(&self, scope: Option<Type>, name: Symbol, alias: Alias) {
        self.aliases.borrow_mut().insert((scope, name), alias);
    }

    /// Records what an extension or a witness table adds.
    pub fn declare_conformance(&self, path: Type, protocol: Type) {
        self.conformances.borrow_mut().entry(path).or_default().push(protocol);
    }

    pub fn nominal(&self, path: Type) -> Option<&Nominal> {
        self.by_path.borrow().get(&path).map(|&index| &self.nominals[index])
    }

    pub fn alias(&self, scope: Option<Type>, name: Symbol) -> Option<Alias> {
        self.aliases.borrow().get(&(scope, name)).cloned()
    }

    pub fn added_conformances(&self, path: Type) -> Vec<Type> {
        self.conformances.borrow().get(&path).cloned().unwrap_or_default()
    }

    pub fn nominals(&self) -> impl Iterator<Item = &Nominal> {
        self.nominals.iter().map(|(_, nominal)| nominal)
    }
}

impl Context {
    /// Reads the standard library's declaration of a name that is about to be used or declared. A
    /// file's own declaration then comes later, and takes its place.
    pub(crate) fn introduce(&self, name: Symbol) {
        let is_new = self.decls.introduced.borrow_mut().insert(name);
        if is_new
            && let Some(text) = standard::standard_declaration(self.text(name))
            && let Some(shared) = self.this.upgrade()
        {
            let errors = syntax::link(&mut Module::new(shared), &text);
            debug_assert_eq!(errors, [], "in {text}");
        }
    }

    /// The declaration of a named type, if the file or the standard library has one.
    pub fn nominal(&self, ty: Type) -> Option<&Nominal> {
        self.decls.nominal(self.path(ty)?)
    }

    /// A named type without its generic arguments, or its parents'.
    pub fn path(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Named { parent: None, arguments, .. } if arguments.is_empty() => {
                Some(ty.object())
            }
            TypeKind::Named { parent, name, .. } => {
                let parent = parent.map(|parent| self.path(parent).unwrap_or(parent));
                Some(self.intern(TypeKind::Named { parent, name: *name, arguments: [].into() }))
            }
            _ => None,
        }
    }

    /// A named type's last name: `Index` for `ClosedRange<Int>.Index`.
    pub fn base_name(&self, ty: Type) -> Option<Symbol> {
        match self.kind(ty) {
            TypeKind::Named { name, .. } => Some(*name),
            _ => None,
        }
    }

    /// What the generic parameters of a named type, and of those it is nested in, stand for.
    pub fn type_arguments(&self, ty: Type) -> Substitution {
        let TypeKind::Named { parent, arguments, .. } = self.kind(ty) else {
            return Substitution::default();
        };
        let mut all = parent.map(|parent| self.type_arguments(parent)).unwrap_or_default();
        if let Some(nominal) = self.nominal(ty) {
            all.bindings.extend(nominal.generics.bind(self, arguments.iter().copied()).bindings);
        }
        all
    }

    pub fn superclass(&self, class: Type) -> Option<Type> {
        let first = *self.nominal(class).filter(|it| it.is_class())?.inherits.first()?;
        let inherited = self.resolve_in(class, first);
        self.nominal(inherited)?.is_class().then_some(inherited)
    }

    /// The class itself, then each of its superclasses.
    pub fn ancestry(&self, class: Type) -> impl Iterator<Item = Type> {
        core::iter::successors(Some(class.object()), |&class| self.superclass(class))
            .take(limits::TYPE_DEPTH as usize)
    }

    /// The paths of all that a named type or protocol conforms to or inherits from, directly or
    /// not, as far as it is declared. Conditional conformances count.
    pub fn supertypes(&self, ty: Type) -> Vec<Type> {
        let mut found = Vec::from_iter(self.path(ty));
        let mut next = 0;
        while let Some(&path) = found.get(next) {
            next += 1;
            let mut direct = self.decls.added_conformances(path);
            direct.extend(self.decls.nominal(path).iter().flat_map(|it| &it.inherits));
            for member in direct.into_iter().flat_map(|it| self.composed(self.canonical(it))) {
                // The standard library spells `AnyObject` as a builtin.
                let path = self.path(member).or(self.builtin_type(member).map(|_| member));
                found.extend(path.filter(|path| !found.contains(path)));
            }
        }
        found.split_off(found.len().min(1))
    }

    /// The members of `any P & Q`, or else the type itself.
    pub fn composed(&self, ty: Type) -> Vec<Type> {
        match self.kind(ty) {
            TypeKind::Prefixed(prefix, inner) if prefix.name == Symbol::ANY => {
                self.composed(*inner)
            }
            TypeKind::Composition(members) => {
                members.iter().flat_map(|&member| self.composed(member)).collect()
            }
            _ => alloc::vec![ty.object()],
        }
    }
}
