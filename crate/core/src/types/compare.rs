//! Comparing types that may be spelled differently or be partly unknown.

use smallvec::SmallVec;

use super::{Convention, FunctionType, Parameter, TupleElement, Type, TypeKind};
use crate::{Context, Symbol};

impl Context {
    /// False only if two canonical types certainly differ. What an undeclared name, an associated
    /// type or a constrained parameter stands for is not known, so each could be anything.
    pub fn may_be_same(&self, left: Type, right: Type) -> bool {
        left == right
            || left == Type::UNKNOWN
            || right == Type::UNKNOWN
            || left.is_address() == right.is_address() && self.may_be_same_object(left, right)
            || self.has_expansion(left)
            || self.has_expansion(right)
    }

    /// `(repeat each T)` may have any number of elements, and stays in memory among opaque values.
    pub fn has_expansion(&self, ty: Type) -> bool {
        let expands = |it: &TupleElement| self.is_expansion(it.ty);
        matches!(self.kind(ty), TypeKind::Tuple(elements) if elements.iter().any(expands))
    }

    /// `repeat each T`.
    pub fn is_expansion(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Prefixed(prefix, _) if prefix.name == Symbol::REPEAT)
    }

    fn may_be_same_object(&self, left: Type, right: Type) -> bool {
        let (left, right) = (self.bare(left), self.bare(right));
        if left == right || self.is_open(left) || self.is_open(right) {
            return true;
        }
        let same_head = match (self.kind(left), self.kind(right)) {
            (TypeKind::Function(left), TypeKind::Function(right)) => {
                return self.may_be_same_function(left, right);
            }
            (TypeKind::Box(_), TypeKind::Box(_)) => {
                return self.all_may_be_same(&self.box_fields(left), &self.box_fields(right));
            }
            (TypeKind::Composition(_), TypeKind::Composition(_)) => return true,
            (TypeKind::Named { name: left, .. }, TypeKind::Named { name: right, .. }) => {
                left == right
            }
            (TypeKind::Prefixed(left, _), TypeKind::Prefixed(right, _)) => left.name == right.name,
            (TypeKind::Builtin(_), TypeKind::Builtin(_)) => !self.children(left).is_empty(),
            (TypeKind::Tuple(_), TypeKind::Tuple(_)) | (TypeKind::Pack(_), TypeKind::Pack(_)) => {
                true
            }
            (
                TypeKind::Metatype(_) | TypeKind::ProtocolMetatype(_),
                TypeKind::Metatype(_) | TypeKind::ProtocolMetatype(_),
            ) => true,
            _ => false,
        };
        same_head && self.all_may_be_same(&self.children(left), &self.children(right))
    }

    fn all_may_be_same(&self, left: &[Type], right: &[Type]) -> bool {
        let expands =
            |&ty: &Type| self.is_expansion(ty) || matches!(self.kind(ty), TypeKind::Pack(_));
        left.iter().chain(right).any(expands)
            || left.len() == right.len()
                && left.iter().zip(right).all(|(&left, &right)| self.may_be_same(left, right))
    }

    fn may_be_same_function(&self, left: &FunctionType, right: &FunctionType) -> bool {
        let is_lowered = |function: &FunctionType| {
            [Symbol::CONVENTION, Symbol::CALLEE_GUARANTEED, Symbol::CALLEE_OWNED]
                .iter()
                .any(|&attribute| function.has(attribute))
        };
        // A closure has one lowering for each context it is stored in, so only thin ones compare.
        if !is_lowered(left) || !is_lowered(right) || left.has_context() && right.has_context() {
            return true;
        }
        let (left, right) =
            (self.without_pattern(left.clone()), self.without_pattern(right.clone()));
        let same = |(left, right): (&Parameter, &Parameter)| {
            let is_consumed = |convention: Convention| convention.transfers_ownership();
            is_consumed(left.convention) == is_consumed(right.convention)
                && self.may_be_same(left.ty, right.ty)
        };
        left.has_context() == right.has_context()
            && left.params.len() == right.params.len()
            && left.results.len() == right.results.len()
            && left.params.iter().zip(&right.params).all(same)
            && left.results.iter().zip(&right.results).all(same)
    }

    /// Whether it may be another name for any type.
    fn is_open(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Unknown => true,
            TypeKind::Named { .. } => self.nominal(ty).is_none(),
            _ => self.is_abstract(ty),
        }
    }

    /// Without the prefixes that change no representation.
    fn bare(&self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Prefixed(prefix, inner)
                if matches!(
                    prefix.name,
                    Symbol::ANY | Symbol::DYNAMIC_SELF | Symbol::MOVE_ONLY
                ) =>
            {
                self.bare(*inner)
            }
            _ => ty.object(),
        }
    }

    /// The types directly inside a type, in the order they are written.
    pub fn children(&self, ty: Type) -> SmallVec<[Type; 4]> {
        let mut children = SmallVec::new();
        self.kind(ty).for_each_child(|child| children.push(child));
        children
    }
}
