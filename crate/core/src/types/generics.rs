//! Generic signatures and substitution.

use alloc::{boxed::Box, vec::Vec};

use smallvec::SmallVec;

use super::{BoxType, FunctionType, Parameter, Pattern, Type, TypeKind};
use crate::{Context, Symbol};

/// `<T where T : Equatable><U>`. Empty for what is not generic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Generics {
    pub params: Box<[GenericParam]>,
    pub requirements: Box<[Requirement]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GenericParam {
    pub name: Symbol,
    /// Which pair of angle brackets it stands in, from 0.
    pub depth: u8,
    /// `each T`.
    pub is_pack: bool,
    /// The `Int` of `let N : Int`.
    pub value_type: Option<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub depth: u8,
    pub subject: Type,
    pub relation: Relation,
    pub constraint: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `T : P`, also for a superclass or a layout.
    Conforms,
    /// `T == U`.
    Same,
}

impl Generics {
    pub fn is_empty(&self) -> bool {
        self.params.is_empty()
    }

    /// What `subject` is required to conform to or inherit from.
    pub fn bounds(&self, subject: Type) -> impl Iterator<Item = Type> {
        let is_bound =
            move |it: &&Requirement| it.subject == subject && it.relation == Relation::Conforms;
        self.requirements.iter().filter(is_bound).map(|requirement| requirement.constraint)
    }

    /// Pairs the parameters with a call's type arguments.
    pub fn bind(&self, cx: &Context, arguments: impl IntoIterator<Item = Type>) -> Substitution {
        let pair = |(param, argument): (&GenericParam, Type)| (param.name, cx.canonical(argument));
        Substitution { bindings: self.params.iter().zip(arguments).map(pair).collect() }
    }
}

/// Types for generic parameters, and for opened existentials by their id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Substitution {
    pub bindings: SmallVec<[(Symbol, Type); 2]>,
}

impl Substitution {
    pub fn is_empty(&self) -> bool {
        self.bindings.is_empty()
    }

    pub fn get(&self, name: Symbol) -> Option<Type> {
        self.bindings.iter().find(|(bound, _)| *bound == name).map(|&(_, ty)| ty)
    }

    fn without(&self, generics: &Generics) -> Self {
        let is_free = |name: Symbol| generics.params.iter().all(|param| param.name != name);
        Self { bindings: self.bindings.iter().copied().filter(|it| is_free(it.0)).collect() }
    }
}

impl Context {
    /// Replaces generic parameters, and resolves the associated types that thereby become known.
    pub fn substitute(&self, ty: Type, substitution: &Substitution) -> Type {
        if substitution.is_empty() || !(self.has_params(ty) || self.has_opened(ty)) {
            return ty;
        }
        let mut recurse = |child: Type| self.substitute(child, substitution);
        let kind = self.kind(ty);
        let replaced = match kind {
            TypeKind::Param(name) | TypeKind::Opened { id: name, .. } => {
                substitution.get(*name).unwrap_or(ty)
            }
            TypeKind::Member { base, name } => self.member_type(recurse(*base), *name),
            TypeKind::Function(function) => self.substitute_function(function, substitution),
            TypeKind::Box(layout) if layout.pattern.is_some() => {
                let pattern = layout.pattern.as_ref().map(|it| it.map_arguments(&mut recurse));
                let layout = BoxType { pattern, fields: layout.fields.clone() };
                self.intern(TypeKind::Box(Box::new(layout)))
            }
            _ => self.intern(kind.map_children(&mut recurse)),
        };
        replaced.in_category_of(ty)
    }

    fn substitute_function(&self, function: &FunctionType, substitution: &Substitution) -> Type {
        let free = substitution.without(&function.generics);
        let mut recurse = |child: Type| self.substitute(child, &free);
        let replaced = match &function.pattern {
            Some(pattern) => {
                let pattern = Some(pattern.map_arguments(&mut recurse));
                FunctionType { pattern, ..function.clone() }
            }
            None => function.map_types(&mut |child| self.lowered(recurse(child))),
        };
        self.intern(TypeKind::Function(Box::new(replaced)))
    }

    /// [`substitute`](Self::substitute) for the type of a SIL value: a Swift function type or
    /// metatype that takes a parameter's place is lowered too.
    pub fn substitute_sil(&self, ty: Type, substitution: &Substitution) -> Type {
        let replaced = self.substitute(ty, substitution);
        if replaced == ty { ty } else { self.lowered(replaced) }
    }

    /// The type of a callee as one call sees it: with `arguments` for its generic parameters, and
    /// its pattern applied. With no arguments, this is the type as the function's own body sees it.
    pub fn instantiate(&self, callee: Type, arguments: &[Type]) -> Option<&FunctionType> {
        let function = self.function_type(callee)?;
        if arguments.is_empty() && function.pattern.is_none() {
            return Some(function);
        }
        let key: SmallVec<[Type; 4]> = [callee].iter().chain(arguments).copied().collect();
        let known = self.types.instances.borrow().get(&key[..]).copied();
        let instance = known.unwrap_or_else(|| {
            let plain = self.without_pattern(self.with_arguments(function, arguments));
            let instance = self.intern(TypeKind::Function(Box::new(plain)));
            self.types.instances.borrow_mut().insert(Vec::from(&key[..]), instance);
            instance
        });
        self.function_type(instance)
    }

    /// The function type with `arguments` for its generic parameters. It keeps its pattern.
    pub fn with_arguments(&self, function: &FunctionType, arguments: &[Type]) -> FunctionType {
        if arguments.is_empty() {
            return function.clone();
        }
        let substitution = function.generics.bind(self, arguments.iter().copied());
        let open = FunctionType { generics: Generics::default(), ..function.clone() };
        let closed = self.substitute_function(&open, &substitution);
        self.function_type(closed).cloned().unwrap_or(open)
    }

    pub(super) fn without_pattern(&self, mut function: FunctionType) -> FunctionType {
        if let Some(Pattern { generics, arguments }) = function.pattern.take() {
            let substitution = generics.bind(self, arguments);
            let apply =
                |each: &mut Parameter| each.ty = self.substitute_sil(each.ty, &substitution);
            function.params.iter_mut().chain(&mut function.results).for_each(apply);
        }
        function
    }
}
