//! Resolving names in types: sugar, aliases, nested types and associated types.

use alloc::boxed::Box;
use core::cell::Cell;

use super::{Attribute, Convention, FunctionType, Parameter, Substitution, Sugar, Type, TypeKind};
use crate::{Context, Symbol, decls::Alias, limits};

impl Context {
    /// The type without sugar, aliases or a module's name. The types of values are canonical.
    pub fn canonical(&self, ty: Type) -> Type {
        let known = self.entry(ty).canonical.get();
        known.unwrap_or_else(|| Resolver::new(self).global(ty)).in_category_of(ty)
    }

    /// A type that is written inside the declaration of `owner`, for that instance of it.
    pub fn resolve_in(&self, owner: Type, written: Type) -> Type {
        Resolver::new(self).resolve(Some(owner.object()), written)
    }

    /// `base.name`: a nested type, an alias or an associated type. Unknown if `base` is concrete
    /// and nothing declares it.
    pub fn member_type(&self, base: Type, name: Symbol) -> Type {
        if self.is_abstract(base) {
            return self.intern(TypeKind::Member { base, name });
        }
        Resolver::new(self).member(base, name, &[]).unwrap_or(Type::UNKNOWN)
    }

    /// Whether it stands for a type that only a caller or a run knows.
    pub fn is_abstract(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Param(_) | TypeKind::Member { .. } | TypeKind::Opened { .. } => true,
            TypeKind::Prefixed(prefix, _) => matches!(
                prefix.name,
                Symbol::EACH | Symbol::PACK_ELEMENT | Symbol::OPAQUE_RETURN_TYPE
            ),
            _ => false,
        }
    }

    /// The SIL type that holds a value of a Swift type, as it is in a generic context.
    pub fn lowered(&self, ty: Type) -> Type {
        let lowered = match self.kind(ty) {
            TypeKind::Metatype(_) | TypeKind::ProtocolMetatype(_) => {
                self.prefixed_type(Symbol::THICK, ty)
            }
            TypeKind::Prefixed(prefix, inner)
                if prefix.name == Symbol::ANY && self.metatype_instance(*inner).is_some() =>
            {
                self.prefixed_type(Symbol::THICK, ty)
            }
            TypeKind::Function(function) if function.attributes.is_empty() => {
                self.intern(TypeKind::Function(Box::new(self.closure_in_memory(function))))
            }
            kind @ (TypeKind::Tuple(_) | TypeKind::Named { name: Symbol::OPTIONAL, .. }) => {
                self.intern(kind.map_children(&mut |child| self.lowered(child)))
            }
            _ => ty,
        };
        lowered.in_category_of(ty)
    }

    /// A closure in a generic context passes everything through memory.
    fn closure_in_memory(&self, function: &FunctionType) -> FunctionType {
        let param = |param: &Parameter| match self.kind(param.ty) {
            TypeKind::Prefixed(prefix, inner) if prefix.name == Symbol::INOUT => {
                Parameter::new(Convention::Inout, self.lowered(*inner))
            }
            _ => Parameter::new(Convention::InGuaranteed, self.lowered(param.ty)),
        };
        let result = self.joined_type(function.results.iter().map(|result| result.ty));
        FunctionType {
            attributes: [Attribute::from(Symbol::CALLEE_GUARANTEED)].into(),
            params: function.params.iter().map(param).collect(),
            results: [Parameter::new(Convention::Out, self.lowered(result))].into(),
            ..FunctionType::default()
        }
    }
}

struct Resolver<'a> {
    cx: &'a Context,
    /// How much deeper it may go. Aliases can refer to themselves.
    depth_left: Cell<u32>,
    steps_left: Cell<u32>,
}

impl<'a> Resolver<'a> {
    fn new(cx: &'a Context) -> Self {
        let depth_left = Cell::new(2 * limits::TYPE_DEPTH);
        Self { cx, depth_left, steps_left: Cell::new(limits::TYPE_SIZE) }
    }

    fn global(&self, ty: Type) -> Type {
        let known = &self.cx.entry(ty).canonical;
        known.get().unwrap_or_else(|| {
            let canonical = self.descend(None, ty);
            known.set(Some(canonical));
            canonical
        })
    }

    fn resolve(&self, owner: Option<Type>, ty: Type) -> Type {
        let resolved = if owner.is_some() { self.descend(owner, ty) } else { self.global(ty) };
        resolved.in_category_of(ty)
    }

    fn descend(&self, owner: Option<Type>, ty: Type) -> Type {
        let (depth, steps) = (self.depth_left.get(), self.steps_left.get());
        if depth == 0 || steps == 0 {
            return Type::UNKNOWN;
        }
        self.depth_left.set(depth - 1);
        self.steps_left.set(steps - 1);
        let resolved = self.rebuild(owner, ty);
        self.depth_left.set(depth);
        resolved
    }

    fn rebuild(&self, owner: Option<Type>, ty: Type) -> Type {
        let cx = self.cx;
        match cx.kind(ty).map_children(&mut |child| self.resolve(owner, child)) {
            TypeKind::Sugar(Sugar::Optional(wrapped)) => cx.optional_type(wrapped),
            TypeKind::Sugar(Sugar::Array(element)) => cx.named_type(Symbol::ARRAY, &[element]),
            TypeKind::Sugar(Sugar::Dictionary(key, value)) => {
                cx.named_type(Symbol::DICTIONARY, &[key, value])
            }
            TypeKind::Named { parent: None, name, arguments } => {
                self.unqualified(owner, name, &arguments)
            }
            TypeKind::Named { parent: Some(parent), name, arguments } => {
                self.qualified(parent, name, arguments)
            }
            kind => cx.intern(kind),
        }
    }

    fn unqualified(&self, owner: Option<Type>, name: Symbol, arguments: &[Type]) -> Type {
        let cx = self.cx;
        let scopes = core::iter::successors(owner, |&scope| match cx.kind(scope) {
            TypeKind::Named { parent, .. } => *parent,
            _ => None,
        });
        for scope in scopes {
            if let Some(found) = self.member(scope, name, arguments) {
                return found;
            }
            // Inside a generic type, its bare name means that very instance.
            if arguments.is_empty() && cx.base_name(scope) == Some(name) {
                return scope;
            }
        }
        let named = cx.named_type(name, arguments);
        match cx.decls.alias(None, name) {
            Some(alias) if cx.nominal(named).is_none_or(|it| it.span.is_nowhere()) => {
                self.expand(None, &alias, arguments)
            }
            _ => named,
        }
    }

    fn qualified(&self, parent: Type, name: Symbol, arguments: Box<[Type]>) -> Type {
        let cx = self.cx;
        if cx.is_abstract(parent) {
            return cx.intern(TypeKind::Member { base: parent, name });
        }
        if let Some(found) = self.member(parent, name, &arguments) {
            return found;
        }
        let is_bare = matches!(cx.kind(parent), TypeKind::Named { parent: None, arguments, .. } if arguments.is_empty());
        let is_module = parent == cx.named_type(Symbol::SWIFT, &[])
            || is_bare
                && cx.nominal(parent).is_none()
                && cx.nominal(cx.named_type(name, &[])).is_some_and(|it| !it.span.is_nowhere());
        if is_module {
            return self.unqualified(None, name, &arguments);
        }
        cx.intern(TypeKind::Named { parent: Some(parent), name, arguments })
    }

    fn member(&self, base: Type, name: Symbol, arguments: &[Type]) -> Option<Type> {
        let cx = self.cx;
        let path = cx.path(base)?;
        let nested = TypeKind::Named { parent: Some(base), name, arguments: arguments.into() };
        let nested = cx.intern(nested);
        if cx.nominal(nested).is_some() {
            return Some(nested);
        }
        if let (Some(nominal), TypeKind::Named { arguments, .. }) =
            (cx.nominal(base), cx.kind(base))
        {
            let mut bound = nominal.generics.params.iter().zip(arguments);
            if let Some((_, &argument)) = bound.find(|(param, _)| param.name == name) {
                return Some(argument);
            }
        }
        Some(self.expand(Some(base), &cx.decls.alias(Some(path), name)?, arguments))
    }

    fn expand(&self, owner: Option<Type>, alias: &Alias, arguments: &[Type]) -> Type {
        let mut substitution = alias.generics.bind(self.cx, arguments.iter().copied());
        let mut scope = owner;
        if let (Some(conformer), Some(owner)) = (alias.conformer, owner) {
            self.cx.match_type(conformer, owner, &mut substitution);
            scope = None;
        }
        self.cx.substitute(self.descend(scope, alias.ty), &substitution)
    }
}

impl Context {
    /// Binds the generic parameters of `pattern` to the parts of `actual` that stand in their
    /// places: `Array<T>` against `Array<Int>` binds `T` to `Int`.
    pub fn match_type(&self, pattern: Type, actual: Type, found: &mut Substitution) {
        match self.kind(pattern) {
            TypeKind::Param(name) if found.get(*name).is_none() => {
                found.bindings.push((*name, actual.object()));
            }
            kind if self.has_params(pattern) => {
                let mut parts = self.children(actual).into_iter();
                kind.for_each_child(|child| {
                    if let Some(part) = parts.next() {
                        self.match_type(child, part, found);
                    }
                });
            }
            _ => {}
        }
    }
}
