//! The grammar of types.

use alloc::{boxed::Box, format, vec::Vec};

use super::{
    Parser,
    cursor::{Result, fail},
};
use crate::{
    Symbol, limits,
    types::{
        Attribute, BoxField, BoxType, BuiltinType, Generics, Pattern, Sugar, TupleElement, Type,
        TypeKind,
    },
};

/// Words that make a type of the type that follows them.
const PREFIXES: &[&str] = &[
    "any",
    "some",
    "each",
    "repeat",
    "inout",
    "borrowing",
    "consuming",
    "sending",
    "isolated",
    "__owned",
    "__shared",
    "_const",
];

impl<'s> Parser<'s, '_> {
    /// `$T` or `$*T`.
    pub(super) fn sil_type(&mut self) -> Result<Type> {
        if !self.cursor.eat(b'$') {
            return self.cursor.expected("a type that starts with `$`");
        }
        let is_address = self.cursor.eat(b'*');
        let ty = self.remembered_type()?;
        Ok(if is_address { ty.address() } else { ty })
    }

    /// Most of SIL's text is the same few types over and over, so each spelling is parsed once.
    pub(super) fn remembered_type(&mut self) -> Result<Type> {
        let key = (type_extent(self.cursor.rest()), self.generic_scope.id());
        if let Some(&(ty, length)) = self.spellings.get(&key) {
            self.cursor.advance(length);
            return Ok(ty);
        }
        let start = self.cursor.position();
        let ty = self.ty()?;
        let length = self.cursor.last_end() - start;
        if length <= key.0.len() {
            self.spellings.insert(key, (ty, length));
        }
        Ok(ty)
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        self.nested(Self::attributed_type)
    }

    /// Runs a step of the grammar that can contain itself.
    pub(super) fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::TYPE_DEPTH {
            let message = format!("this nests more than {} levels deep", limits::TYPE_DEPTH);
            return fail(self.cursor.next_span(), message);
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    pub(super) fn make_type(&self, kind: TypeKind) -> Result<Type> {
        match self.cx.intern(kind) {
            Type::UNKNOWN => {
                let (depth, size) = (limits::TYPE_DEPTH, limits::TYPE_SIZE);
                let message = format!("this type has over {depth} levels or {size} parts");
                fail(self.cursor.span_from(self.cursor.last_end() - 1), message)
            }
            ty => Ok(ty),
        }
    }

    fn attributed_type(&mut self) -> Result<Type> {
        let mut attributes = Vec::new();
        while self.cursor.peek() == b'@'
            && !matches!(self.cursor.word_at(1), "substituted" | "opened")
        {
            attributes.push(self.attribute()?);
        }
        let outer_scope = self.generic_scope.len();
        let ty = self.type_behind(&mut attributes);
        self.generic_scope.truncate(outer_scope);
        attributes.iter().rev().try_fold(ty?, |ty, &it| self.make_type(TypeKind::Prefixed(it, ty)))
    }

    /// A function type takes its own attributes out of the list.
    fn type_behind(&mut self, attributes: &mut Vec<Attribute>) -> Result<Type> {
        let outer_scope = self.generic_scope.len();
        let generics = self.generics()?;
        if self.cursor.peek() == b'{' {
            return self.box_type(generics, outer_scope);
        }
        if !generics.is_empty() || matches!(self.cursor.peek(), b'(') || self.at_pattern() {
            return self.parenthesized_type(attributes, generics);
        }
        if let Some(prefix) = self.type_prefix() {
            let inner = self.ty()?;
            return self.make_type(TypeKind::Prefixed(prefix.into(), inner));
        }
        let first = self.simple_type()?;
        self.composition_from(first)
    }

    pub(super) fn attribute(&mut self) -> Result<Attribute> {
        let name = self.cursor.marked_word();
        let has_argument = self.cursor.peek() == b'('
            && match name {
                "@convention"
                | "@lifetime"
                | "@_lifetime"
                | "@pack_element"
                | "@isolated"
                | "@_opaqueReturnTypeOf" => true,
                "@differentiable" => self.cursor.is_adjacent(),
                _ => false,
            };
        let argument = if has_argument { Some(self.bracketed_symbol()?) } else { None };
        Ok(Attribute { name: self.cx.symbol(name), argument })
    }

    fn type_prefix(&mut self) -> Option<Symbol> {
        let word = self.cursor.peek_word();
        if !PREFIXES.contains(&word) {
            return None;
        }
        let cx = self.cx;
        self.cursor.attempt(|cursor| {
            cursor.advance(word.len());
            let starts_type = !cursor.peek_word().is_empty() || b"(@[~`".contains(&cursor.peek());
            starts_type.then(|| cx.symbol(word))
        })
    }

    pub(super) fn composition_from(&mut self, first: Type) -> Result<Type> {
        let mut members = Vec::new();
        while self.cursor.eat(b'&') {
            members.push(self.simple_type()?);
        }
        if members.is_empty() {
            return Ok(first);
        }
        members.insert(0, first);
        self.make_type(TypeKind::Composition(members.into()))
    }

    /// A type that needs no parentheses in front of `.` or `&`.
    fn simple_type(&mut self) -> Result<Type> {
        let head = match self.cursor.peek() {
            b'[' => self.collection_type()?,
            b'@' if self.cursor.word_at(1) == "opened" => self.opened_type()?,
            b'-' | b'0'..=b'9' => self.integer_type()?,
            b'~' => {
                self.cursor.advance(1);
                let inverted = self.nested(Self::simple_type)?;
                return self.make_type(TypeKind::Prefixed(Symbol::INVERSE.into(), inverted));
            }
            _ => self.named_type()?,
        };
        self.suffixed_type(head)
    }

    pub(super) fn suffixed_type(&mut self, mut ty: Type) -> Result<Type> {
        while self.cursor.is_adjacent() {
            let kind = if self.cursor.eat(b'?') || self.cursor.eat(b'!') {
                TypeKind::Sugar(Sugar::Optional(ty))
            } else if self.cursor.eat_text("...") {
                TypeKind::Sugar(Sugar::Array(ty))
            } else if self.cursor.eat(b'.') {
                self.member_type(ty)?
            } else {
                break;
            };
            ty = self.make_type(kind)?;
        }
        Ok(ty)
    }

    fn member_type(&mut self, base: Type) -> Result<TypeKind> {
        Ok(match self.cursor.identifier("the name of a type")? {
            "Type" => TypeKind::Metatype(base),
            "Protocol" => TypeKind::ProtocolMetatype(base),
            name if self.cx.is_abstract(base) => {
                TypeKind::Member { base, name: self.cx.symbol(name) }
            }
            name => {
                let (name, arguments) = (self.cx.symbol(name), self.generic_arguments()?);
                TypeKind::Named { parent: Some(base), name, arguments }
            }
        })
    }

    fn named_type(&mut self) -> Result<Type> {
        let word = self.cursor.identifier("a type")?;
        let name = self.cx.symbol(word);
        let kind = match word {
            "_" => return Ok(Type::UNKNOWN),
            "Builtin" if self.cursor.eat(b'.') => TypeKind::Builtin(self.builtin_type()?),
            "Pack" if self.cursor.is_adjacent() && self.cursor.eat(b'{') => {
                TypeKind::Pack(self.list(b'}', Self::ty)?.into())
            }
            _ if word.starts_with("τ_") || self.generic_scope.contains(name) => {
                TypeKind::Param(name)
            }
            _ => TypeKind::Named { parent: None, name, arguments: self.generic_arguments()? },
        };
        self.make_type(kind)
    }

    fn builtin_type(&mut self) -> Result<BuiltinType> {
        let name = self.cursor.word("the name of a builtin type")?;
        if let ("FixedArray", &[count, element]) = (name, &*self.generic_arguments()?) {
            return Ok(BuiltinType::FixedArray { count, element });
        }
        let vector = || {
            let (lanes, element) = name.strip_prefix("Vec")?.split_once('x')?;
            let element = self.cx.intern(TypeKind::Builtin(scalar_type(element)?));
            Some(BuiltinType::Vector { lanes: lanes.parse().ok()?, element })
        };
        let known = scalar_type(name).or_else(vector);
        Ok(known.unwrap_or_else(|| BuiltinType::Other(self.cx.symbol(name))))
    }

    /// `<A, B>`, if it comes next on this line.
    pub(super) fn generic_arguments(&mut self) -> Result<Box<[Type]>> {
        if self.cursor.peek() != b'<' || self.cursor.is_on_new_line() {
            return Ok(Box::default());
        }
        self.cursor.advance(1);
        Ok(self.list(b'>', Self::ty)?.into())
    }

    fn integer_type(&mut self) -> Result<Type> {
        let sign = if self.cursor.eat(b'-') { -1 } else { 1 };
        let magnitude = self.cursor.number()?;
        self.make_type(TypeKind::Integer(sign * i64::from(magnitude)))
    }

    fn collection_type(&mut self) -> Result<Type> {
        self.cursor.expect(b'[')?;
        let first = self.ty()?;
        let kind = if self.cursor.eat(b':') {
            TypeKind::Sugar(Sugar::Dictionary(first, self.ty()?))
        } else if self.cursor.eat_word("of") {
            let name = self.cx.symbol("InlineArray");
            TypeKind::Named { parent: None, name, arguments: [first, self.ty()?].into() }
        } else {
            TypeKind::Sugar(Sugar::Array(first))
        };
        self.cursor.expect(b']')?;
        self.make_type(kind)
    }

    fn opened_type(&mut self) -> Result<Type> {
        self.cursor.marked_word();
        self.cursor.expect(b'(')?;
        let id = self.cx.symbol(self.cursor.string()?);
        let inside = if self.cursor.eat(b',') { Some(self.ty()?) } else { None };
        self.cursor.expect(b')')?;
        let existential = match inside {
            Some(existential) => self.cursor.word("`Self`").map(|_| existential)?,
            None => self.ty()?,
        };
        self.make_type(TypeKind::Opened { id, existential, spells_self: inside.is_some() })
    }

    fn box_type(&mut self, generics: Generics, outer_scope: usize) -> Result<Type> {
        self.cursor.expect(b'{')?;
        let fields = self.list(b'}', |this| {
            let mutable = this.cursor.eat_word("var");
            if !mutable {
                this.cursor.expect_word("let")?;
            }
            Ok(BoxField { mutable, ty: this.ty()? })
        })?;
        self.generic_scope.truncate(outer_scope);
        let pattern = match generics.is_empty() {
            true => None,
            false => Some(Pattern { generics, arguments: self.generic_arguments()? }),
        };
        self.make_type(TypeKind::Box(Box::new(BoxType { pattern, fields: fields.into() })))
    }

    /// A tuple, or just the type in the parentheses.
    pub(super) fn tuple_type(&self, mut elements: Vec<TupleElement>) -> Result<Type> {
        if let [only] = &mut elements[..] {
            match only.label {
                None if !self.cx.is_expansion(only.ty) => return Ok(only.ty),
                Some(label) if self.cx.text(label) == "_" => only.label = None,
                _ => {}
            }
        }
        self.make_type(TypeKind::Tuple(elements.into()))
    }
}

fn scalar_type(name: &str) -> Option<BuiltinType> {
    let width = |prefix: &str| name.strip_prefix(prefix)?.parse().ok().filter(|&bits| bits > 0);
    Some(match name {
        "Word" => BuiltinType::Word,
        "IntLiteral" => BuiltinType::IntLiteral,
        "RawPointer" => BuiltinType::RawPointer,
        "NativeObject" => BuiltinType::NativeObject,
        "BridgeObject" => BuiltinType::BridgeObject,
        "SILToken" => BuiltinType::Token,
        _ => return width("Int").map(BuiltinType::Int).or(width("FPIEEE").map(BuiltinType::Float)),
    })
}

/// The text up to the first character that cannot belong to the type which starts it.
fn type_extent(text: &str) -> &str {
    let (mut depth, mut previous) = (0u32, 0);
    let end = text.bytes().position(|byte| {
        match (core::mem::replace(&mut previous, byte), byte) {
            (_, b'\n' | b'/' | b'%' | b'#') => return true,
            (b'-', b'>') => {}
            (_, b',' | b')' | b']' | b'}' | b'>') if depth == 0 => return true,
            (_, b'(' | b'[' | b'{' | b'<') => depth += 1,
            (_, b')' | b']' | b'}' | b'>') => depth -= 1,
            _ => {}
        }
        false
    });
    text[..end.unwrap_or(text.len())].trim_ascii_end()
}
