//! Interning types, and the facts that are remembered about each.

use alloc::{boxed::Box, vec::Vec};
use core::cell::{Cell, OnceCell, RefCell};

use enumset::{EnumSet, EnumSetType};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{
    BuiltinType, Case, Field, FunctionType, TupleElement, Type, TypeKind, properties::Properties,
};
use crate::{Context, Symbol, builtin::Scalar, interner::Interner, limits};

pub(crate) struct TypeTable {
    entries: Interner<Entry>,
    /// Callee types, by generic type followed by its arguments.
    pub(super) instances: RefCell<HashMap<Vec<Type>, Type>>,
}

impl Default for TypeTable {
    fn default() -> Self {
        Self { entries: Interner::with_capacity(512), instances: RefCell::default() }
    }
}

/// What a type mentions, at any depth.
#[derive(EnumSetType)]
pub(super) enum Mention {
    Unknown,
    Param,
    Opened,
}

pub(super) struct Entry {
    kind: TypeKind,
    mentions: EnumSet<Mention>,
    depth: u32,
    /// The number of nodes in the type written out as a tree.
    size: u32,
    pub canonical: Cell<Option<Type>>,
    pub properties: Cell<Option<Properties>>,
    pub text: OnceCell<Box<str>>,
    pub fields: OnceCell<Option<Box<[Field]>>>,
    pub cases: OnceCell<Option<Box<[Case]>>>,
}

impl Context {
    /// A type beyond the [limits](crate::limits) becomes unknown, which bounds every recursion
    /// over types, however often a pass or a run substitutes.
    pub fn intern(&self, kind: TypeKind) -> Type {
        let entries = &self.types.entries;
        let hash = entries.hash(&kind);
        if let Some(index) = entries.find(hash, |entry| entry.kind == kind) {
            return Type::at(index);
        }
        let (mut depth, mut size, mut mentions) = (0, 1u32, own_mention(&kind));
        kind.for_each_child(|child| {
            let child = self.entry(child);
            depth = depth.max(child.depth + 1);
            size = size.saturating_add(child.size);
            mentions |= child.mentions;
        });
        if depth > limits::TYPE_DEPTH || size > limits::TYPE_SIZE {
            return Type::UNKNOWN;
        }
        if let Some(pattern) = kind.pattern() {
            // A pattern binds its own parameters.
            mentions.remove(Mention::Param);
            mentions.extend(pattern.arguments.iter().flat_map(|&ty| self.entry(ty).mentions));
        }
        let top_level_name = match kind {
            TypeKind::Named { parent: None, name, .. } => Some(name),
            _ => None,
        };
        let entry = Entry {
            kind,
            mentions,
            depth,
            size,
            canonical: Cell::default(),
            properties: Cell::default(),
            text: OnceCell::new(),
            fields: OnceCell::new(),
            cases: OnceCell::new(),
        };
        let ty = Type::at(entries.insert(hash, entry));
        if let Some(name) = top_level_name {
            self.introduce(name);
        }
        ty
    }

    pub(super) fn entry(&self, ty: Type) -> &Entry {
        self.types.entries.get(ty.index())
    }

    /// What the type is, or for an address what it points to.
    pub fn kind(&self, ty: Type) -> &TypeKind {
        &self.entry(ty).kind
    }

    pub fn has_unknown(&self, ty: Type) -> bool {
        self.entry(ty).mentions.contains(Mention::Unknown)
    }

    /// Whether it mentions a generic parameter. A generic function type mentions its own.
    pub fn has_params(&self, ty: Type) -> bool {
        self.entry(ty).mentions.contains(Mention::Param)
    }

    /// Whether it mentions an opened existential or pack element. Such a type depends on the
    /// instruction that opened it, though no operand says so.
    pub fn has_opened(&self, ty: Type) -> bool {
        self.entry(ty).mentions.contains(Mention::Opened)
    }

    pub fn int_type(&self, bits: u16) -> Type {
        self.intern(TypeKind::Builtin(BuiltinType::Int(bits)))
    }

    pub fn scalar_type(&self, scalar: Scalar) -> Type {
        self.intern(TypeKind::Builtin(match scalar {
            Scalar::Int(bits) => BuiltinType::Int(bits.into()),
            Scalar::Word => BuiltinType::Word,
            Scalar::IntLiteral => BuiltinType::IntLiteral,
            Scalar::Float(bits) => BuiltinType::Float(bits.into()),
            Scalar::RawPointer => BuiltinType::RawPointer,
        }))
    }

    pub fn named_type(&self, name: Symbol, arguments: &[Type]) -> Type {
        self.intern(TypeKind::Named { parent: None, name, arguments: arguments.into() })
    }

    pub fn optional_type(&self, wrapped: Type) -> Type {
        self.named_type(Symbol::OPTIONAL, &[wrapped])
    }

    pub fn tuple_type(&self, elements: impl IntoIterator<Item = Type>) -> Type {
        let elements = elements.into_iter().map(|ty| TupleElement { label: None, ty });
        self.intern(TypeKind::Tuple(elements.collect()))
    }

    /// The type of several results taken together: the only one, or else their tuple.
    pub fn joined_type(&self, parts: impl IntoIterator<Item = Type>) -> Type {
        match parts.into_iter().collect::<SmallVec<[Type; 4]>>()[..] {
            [] => Type::UNIT,
            [only] => only,
            ref several => self.tuple_type(several.iter().copied()),
        }
    }

    pub fn prefixed_type(&self, prefix: Symbol, inner: Type) -> Type {
        self.intern(TypeKind::Prefixed(prefix.into(), inner.object())).in_category_of(inner)
    }

    pub fn builtin_type(&self, ty: Type) -> Option<BuiltinType> {
        match self.kind(ty) {
            TypeKind::Builtin(builtin) => Some(*builtin),
            _ => None,
        }
    }

    pub fn function_type(&self, ty: Type) -> Option<&FunctionType> {
        match self.kind(ty) {
            TypeKind::Function(function) => Some(function),
            TypeKind::Prefixed(prefix, inner) if prefix.name == Symbol::MOVE_ONLY => {
                self.function_type(*inner)
            }
            _ => None,
        }
    }

    /// `T` for `@thick T.Type` and its kin.
    pub fn metatype_instance(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Metatype(instance) | TypeKind::ProtocolMetatype(instance) => Some(*instance),
            TypeKind::Prefixed(_, inner) => self.metatype_instance(*inner),
            _ => None,
        }
    }

    /// The type without its outermost prefix: `C` for `@sil_unowned C`.
    pub fn unprefixed(&self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Prefixed(_, inner) => inner.in_category_of(ty),
            _ => ty,
        }
    }
}

fn own_mention(kind: &TypeKind) -> EnumSet<Mention> {
    match kind {
        TypeKind::Unknown => Mention::Unknown.into(),
        TypeKind::Param(_) => Mention::Param.into(),
        TypeKind::Opened { .. } => Mention::Opened.into(),
        TypeKind::Prefixed(prefix, _) if prefix.name == Symbol::PACK_ELEMENT => {
            Mention::Opened.into()
        }
        _ => EnumSet::empty(),
    }
}
