//! What a type is made of: fields, cases and box contents.

use alloc::{boxed::Box, vec::Vec};

use super::{
    Attribute, BoxField, BoxType, Convention, FunctionType, Parameter, Role, Type, TypeKind,
};
use crate::{
    Context, Symbol,
    decls::{NominalKind, StoredMember},
};

/// A stored property or a tuple's element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// Empty for a tuple's element without a label.
    pub name: Symbol,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    pub name: Symbol,
    /// For an indirect case, the box that holds it.
    pub payload: Option<Type>,
}

impl Context {
    /// The fields of a tuple, a declared struct, or a declared class without its superclass's.
    pub fn fields(&self, ty: Type) -> Option<&[Field]> {
        self.entry(ty).fields.get_or_init(|| self.compute_fields(ty.object())).as_deref()
    }

    /// The cases of a declared enum.
    pub fn cases(&self, ty: Type) -> Option<&[Case]> {
        self.entry(ty).cases.get_or_init(|| self.compute_cases(ty.object())).as_deref()
    }

    pub fn field_index(&self, ty: Type, name: Symbol) -> Option<usize> {
        self.fields(ty)?.iter().position(|field| field.name == name)
    }

    pub fn case_index(&self, ty: Type, name: Symbol) -> Option<usize> {
        self.cases(ty)?.iter().position(|case| case.name == name)
    }

    /// The types that a box holds. Empty for any other type.
    pub fn box_fields(&self, ty: Type) -> Vec<Type> {
        let TypeKind::Box(layout) = self.kind(ty) else { return Vec::new() };
        let pattern = layout.pattern.as_ref();
        let substitution = pattern.map(|it| it.generics.bind(self, it.arguments.iter().copied()));
        let substitution = substitution.unwrap_or_default();
        layout.fields.iter().map(|field| self.substitute_sil(field.ty, &substitution)).collect()
    }

    fn compute_fields(&self, ty: Type) -> Option<Box<[Field]>> {
        match self.kind(ty) {
            TypeKind::Tuple(elements) => Some(
                elements
                    .iter()
                    .map(|it| Field { name: it.label.unwrap_or(Symbol::EMPTY), ty: it.ty })
                    .collect(),
            ),
            TypeKind::Prefixed(prefix, inner) if prefix.name == Symbol::MOVE_ONLY => {
                let wrap = |it: &Field| Field { ty: self.prefixed_type(prefix.name, it.ty), ..*it };
                Some(self.fields(*inner)?.iter().map(wrap).collect())
            }
            TypeKind::Prefixed(prefix, inner) if prefix.name == Symbol::DYNAMIC_SELF => {
                self.compute_fields(*inner)
            }
            _ => {
                let nominal = self.nominal(ty)?;
                let field = |member: &StoredMember| Field {
                    name: member.name,
                    ty: self.stored_type(ty, member.ty.unwrap_or(Type::UNKNOWN)),
                };
                (nominal.kind == NominalKind::Struct || nominal.is_class())
                    .then(|| nominal.members.iter().map(field).collect())
            }
        }
    }

    fn compute_cases(&self, ty: Type) -> Option<Box<[Case]>> {
        let nominal = self.nominal(ty).filter(|nominal| nominal.kind == NominalKind::Enum)?;
        let payload = |member: &StoredMember| {
            let stored = self.stored_type(ty, member.ty?);
            if !member.is_indirect {
                return Some(stored);
            }
            let fields = [BoxField { mutable: true, ty: stored }].into();
            Some(self.intern(TypeKind::Box(Box::new(BoxType { pattern: None, fields }))))
        };
        Some(
            nominal.members.iter().map(|it| Case { name: it.name, payload: payload(it) }).collect(),
        )
    }

    /// The SIL type of a member that is declared in `owner` with the Swift type `written`.
    fn stored_type(&self, owner: Type, written: Type) -> Type {
        let resolved = self.resolve_in(owner, written);
        let arguments = self.type_arguments(owner);
        if arguments.is_empty() {
            return self.lowered_concretely(resolved);
        }
        if self.function_type(resolved).is_none()
            && self.base_name(resolved) != Some(Symbol::OPTIONAL)
        {
            return self.lowered(resolved);
        }
        // How a closure passes its values follows from the declaration, before any substitution.
        let declared = self.resolve_in(self.with_own_params(owner), written);
        self.substitute_sil(self.lowered_concretely(declared), &arguments)
    }

    /// `Pair<T>` for `Pair<Int>`.
    fn with_own_params(&self, ty: Type) -> Type {
        let (&TypeKind::Named { parent, name, .. }, Some(nominal)) =
            (self.kind(ty), self.nominal(ty))
        else {
            return ty;
        };
        let params = nominal.generics.params.iter().map(|it| self.intern(TypeKind::Param(it.name)));
        let parent = parent.map(|parent| self.with_own_params(parent));
        self.intern(TypeKind::Named { parent, name, arguments: params.collect() })
    }

    /// Outside generic contexts a closure passes what it can directly, and the metatype of a
    /// struct or an enum takes no storage.
    fn lowered_concretely(&self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Function(function) if function.attributes.is_empty() => {
                self.intern(TypeKind::Function(Box::new(self.direct_closure(function))))
            }
            TypeKind::Metatype(instance)
                if self.nominal(*instance).is_some_and(|it| {
                    matches!(it.kind, NominalKind::Struct | NominalKind::Enum)
                }) =>
            {
                self.prefixed_type(Symbol::THIN, ty)
            }
            kind @ (TypeKind::Tuple(_) | TypeKind::Named { name: Symbol::OPTIONAL, .. }) => {
                self.intern(kind.map_children(&mut |child| self.lowered_concretely(child)))
            }
            _ => self.lowered(ty),
        }
    }

    fn direct_closure(&self, function: &FunctionType) -> FunctionType {
        let pass = |ty: Type, direct: Convention, indirect: Convention| {
            let ty = self.lowered_concretely(ty);
            match self.kind(ty) {
                TypeKind::Prefixed(prefix, inner) if prefix.name == Symbol::INOUT => {
                    Parameter::new(Convention::Inout, *inner)
                }
                _ if self.is_plainly_address_only(ty) => Parameter::new(indirect, ty),
                _ if self.is_plain_builtin_wrapper(ty) => Parameter::new(Convention::Unowned, ty),
                _ => Parameter::new(direct, ty),
            }
        };
        let params = function.params.iter();
        let results = function.results.iter();
        let throws = function.effects.iter().any(|it| self.text(it.name) == "throws");
        let any_error = self.prefixed_type(Symbol::ANY, self.named_type(Symbol::ERROR, &[]));
        let error = Parameter { role: Role::Error, ..Parameter::new(Convention::Owned, any_error) };
        FunctionType {
            attributes: [Attribute::from(Symbol::CALLEE_GUARANTEED)].into(),
            params: params
                .map(|it| pass(it.ty, Convention::Guaranteed, Convention::InGuaranteed))
                .collect(),
            results: results
                .map(|it| pass(it.ty, Convention::Owned, Convention::Out))
                .chain(throws.then_some(error))
                .collect(),
            ..FunctionType::default()
        }
    }

    fn is_plainly_address_only(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Named { name: Symbol::OPTIONAL, arguments, .. } => {
                arguments.iter().any(|&it| self.is_plainly_address_only(it))
            }
            _ => self.is_abstract(ty) || self.is_existential(ty) && !self.is_reference(ty),
        }
    }

    /// `Int`, `Bool` and their kin. Asking whether any type is trivial would need its layout,
    /// which may be the very one that is being computed.
    fn is_plain_builtin_wrapper(&self, ty: Type) -> bool {
        let is_builtin =
            |ty: Type| self.builtin_type(ty).is_some() && self.is_trivial(ty) == Some(true);
        let wraps = |member: &StoredMember| member.ty.is_some_and(is_builtin);
        is_builtin(ty)
            || self
                .nominal(ty)
                .is_some_and(|it| it.kind == NominalKind::Struct && it.members.iter().all(wraps))
    }
}
