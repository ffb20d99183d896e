//! Generic signatures, and which names they bring into scope.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::{Parser, cursor::Result};
use crate::{
    Symbol,
    types::{GenericParam, Generics, Relation, Requirement, Type, TypeKind},
};

/// The generic parameters in scope. Equal scopes have equal ids.
#[derive(Default)]
pub(super) struct GenericScope {
    /// Each name, with the id of the scope that ends with it.
    names: Vec<(Symbol, u32)>,
    counts: HashMap<Symbol, u32>,
    ids: HashMap<(u32, Symbol), u32>,
}

impl GenericScope {
    pub fn id(&self) -> u32 {
        self.names.last().map_or(0, |&(_, id)| id)
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn contains(&self, name: Symbol) -> bool {
        self.counts.get(&name).is_some_and(|&count| count > 0)
    }

    pub fn push(&mut self, name: Symbol) {
        let fresh = self.ids.len() as u32 + 1;
        let id = *self.ids.entry((self.id(), name)).or_insert(fresh);
        self.names.push((name, id));
        *self.counts.entry(name).or_default() += 1;
    }

    pub fn truncate(&mut self, len: usize) {
        for (name, _) in self.names.drain(len.min(self.names.len())..) {
            *self.counts.entry(name).or_default() -= 1;
        }
    }
}

impl Parser<'_, '_> {
    /// Any number of `<…>`. Their parameters stay in scope until the caller ends it.
    pub(super) fn generics(&mut self) -> Result<Generics> {
        let (mut params, mut requirements, mut depth) = (Vec::new(), Vec::new(), 0u8);
        while self.cursor.eat(b'<') {
            loop {
                params.push(self.generic_param(depth, &mut requirements)?);
                if !self.cursor.eat(b',') {
                    break;
                }
            }
            self.where_clause(depth, &mut requirements)?;
            self.cursor.expect(b'>')?;
            depth = depth.saturating_add(1);
        }
        Ok(Generics { params: params.into(), requirements: requirements.into() })
    }

    fn generic_param(
        &mut self,
        depth: u8,
        requirements: &mut Vec<Requirement>,
    ) -> Result<GenericParam> {
        while self.cursor.peek() == b'@' {
            self.attribute()?;
        }
        let (is_pack, is_value) = (self.cursor.eat_word("each"), self.cursor.eat_word("let"));
        let name = self.cx.symbol(self.cursor.identifier("a generic parameter")?);
        self.generic_scope.push(name);
        let constraint = if self.cursor.eat(b':') { Some(self.constraint()?) } else { None };
        if let Some(constraint) = constraint.filter(|_| !is_value) {
            let mut subject = self.cx.intern(TypeKind::Param(name));
            for prefix in [Symbol::EACH, Symbol::REPEAT].into_iter().filter(|_| is_pack) {
                subject = self.cx.prefixed_type(prefix, subject);
            }
            requirements.push(Requirement {
                depth,
                subject,
                relation: Relation::Conforms,
                constraint,
            });
        }
        Ok(GenericParam { name, depth, is_pack, value_type: constraint.filter(|_| is_value) })
    }

    pub(super) fn where_clause(
        &mut self,
        depth: u8,
        requirements: &mut Vec<Requirement>,
    ) -> Result<()> {
        let mut more = self.cursor.eat_word("where");
        while more {
            let subject = self.ty()?;
            let relation = match self.cursor.eat_text("==") {
                true => Relation::Same,
                false => self.cursor.expect(b':').map(|()| Relation::Conforms)?,
            };
            requirements.push(Requirement {
                depth,
                subject,
                relation,
                constraint: self.constraint()?,
            });
            more = self.cursor.eat(b',');
        }
        Ok(())
    }

    /// A type, or a layout such as `_Trivial(64)`.
    fn constraint(&mut self) -> Result<Type> {
        let start = self.cursor.position();
        let ty = self.ty()?;
        if !self.cursor.is_adjacent() || self.cursor.peek() != b'(' {
            return Ok(ty);
        }
        self.cursor.skip_group()?;
        Ok(self.cx.named_type(self.cx.symbol(self.cursor.text_from(start)), &[]))
    }
}
