//! Vtables, witness tables, and the other tables at the end of a file.

use alloc::{rc::Rc, vec::Vec};

use super::{
    Parser,
    cursor::{Cursor, Result},
};
use crate::{
    Symbol,
    decls::Alias,
    ir::{Item, MethodEntry, VTable, WitnessTable},
    types::{Generics, Type},
};

impl<'s> Parser<'s, '_> {
    pub(super) fn vtable(&mut self, start: Cursor<'s>) -> Result<Item> {
        let class = self.table_owner()?;
        let methods = self.entries(None)?;
        let text = self.written_since(start).into();
        Ok(Item::VTable(Rc::new(VTable { class, methods, text })))
    }

    pub(super) fn deinit_table(&mut self, start: Cursor<'s>) -> Result<Item> {
        let owner = self.table_owner()?;
        self.cursor.expect(b'{')?;
        let function = self.function_name()?;
        self.cursor.expect(b'}')?;
        Ok(Item::Deinit { owner, function, text: self.written_since(start).into() })
    }

    fn table_owner(&mut self) -> Result<Symbol> {
        self.bracketed_list()?;
        self.cursor.eat(b'$');
        let owner = self.ty()?;
        self.cx.base_name(owner).map_or_else(|| self.cursor.expected("a type's name"), Ok)
    }

    pub(super) fn witness_table(&mut self, start: Cursor<'s>) -> Result<Item> {
        self.linkage();
        self.bracketed_list()?;
        let generics = self.generics()?;
        let conformer = self.ty()?;
        self.cursor.expect(b':')?;
        while self.cursor.peek() == b'@' {
            self.attribute()?;
        }
        // A specialized conformance goes on to name the generic one.
        let protocol =
            if self.cursor.peek_word() == "specialize" { Type::UNKNOWN } else { self.ty()? };
        while self.cursor.peek() != b'{' && !self.cursor.is_on_new_line() {
            self.cursor.skip_group()?;
        }
        if let Some(path) = self.cx.path(conformer) {
            self.cx.decls.declare_conformance(path, protocol);
        }
        let has_entries = self.cursor.peek() == b'{';
        let methods = if has_entries { self.entries(Some(conformer))? } else { Vec::new() };
        let (conformer, text) = (Some(conformer), self.written_since(start).into());
        Ok(Item::WitnessTable(Rc::new(WitnessTable {
            generics,
            conformer,
            protocol,
            methods,
            text,
        })))
    }

    /// The methods in a table's braces. Associated types are declared for `conformer`.
    fn entries(&mut self, conformer: Option<Type>) -> Result<Vec<MethodEntry>> {
        self.cursor.expect(b'{')?;
        let mut methods = Vec::new();
        while !self.cursor.eat(b'}') {
            if self.cursor.is_done() || self.at_sil_item() {
                return self.cursor.expected("`}`");
            } else if self.cursor.peek() == b'#' || self.cursor.eat_word("method") {
                methods.push(self.method_entry()?);
            } else if self.cursor.eat_word("associated_type") {
                self.associated_type(conformer)?;
            } else {
                self.cursor.skip_token();
                while !self.cursor.is_on_new_line() && self.cursor.peek() != b'}' {
                    self.cursor.skip_group()?;
                }
            }
        }
        Ok(methods)
    }

    fn method_entry(&mut self) -> Result<MethodEntry> {
        let member = self.member()?;
        self.cursor.expect(b':')?;
        let before = self.cursor;
        // The table's generic parameters are not the requirement's.
        let table_scope = core::mem::take(&mut self.generic_scope);
        let formal_type = self.ty().ok().filter(|&ty| self.cx.function_type(ty).is_some());
        self.generic_scope = table_scope;
        let formal_type = formal_type.filter(|_| self.cursor.eat(b':'));
        if formal_type.is_none() {
            self.cursor = before;
        }
        self.linkage();
        let function = if self.cursor.eat_word("nil") { None } else { Some(self.function_name()?) };
        self.bracketed_list()?;
        Ok(MethodEntry { member, formal_type, function })
    }

    fn associated_type(&mut self, conformer: Option<Type>) -> Result<()> {
        let name = self.cx.symbol(self.cursor.identifier("the name of an associated type")?);
        self.cursor.expect(b':')?;
        let alias = Alias { generics: Generics::default(), ty: self.ty()?, conformer };
        let path = conformer.and_then(|conformer| self.cx.path(conformer));
        if path.is_some() && self.cx.decls.alias(path, name).is_none() {
            self.cx.decls.declare_alias(path, name, alias);
        }
        Ok(())
    }

    /// A table that no pass reads: the rest of its line, with anything in brackets. All that
    /// matters is which functions it keeps alive.
    pub(super) fn other_table(&mut self, start: Cursor<'s>) -> Result<Item> {
        let mut inside = self.cursor;
        while !self.cursor.is_on_new_line() || self.cursor.peek() == b'{' {
            self.cursor.skip_group()?;
        }
        let mut functions = Vec::new();
        while inside.position() < self.cursor.last_end() {
            let is_name = inside.peek() == b'@' && !inside.text_from(0).ends_with('$');
            if is_name && inside.text_from(0).ends_with(|it: char| it == ':' || it.is_alphabetic())
            {
                let end = core::mem::replace(&mut self.cursor, inside);
                functions.extend(self.function_name().ok());
                self.cursor = end;
            }
            inside.skip_token();
        }
        Ok(Item::Other { functions: functions.into(), text: self.written_since(start).into() })
    }
}
