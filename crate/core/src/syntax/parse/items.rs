//! The top level of a file: functions, globals and scopes.

use alloc::{format, rc::Rc, string::String, vec::Vec};

use super::{
    Parser,
    cursor::{Cursor, Result, fail, is_wide_space},
    swift::Members,
};
use crate::{
    Symbol,
    diagnostic::Diagnostic,
    ir::{FuncId, Function, Global, Item, Linkage, Scope, ScopeParent, Stage},
    types::Type,
};

/// Lines that surround SIL where people copy it from: a Markdown fence, the header of a dump from
/// the middle of the pipeline, a shell's prompt.
const SURROUNDINGS: &[&str] = &["```", "~~~", "*** ", "$ ", "% "];

impl<'s> Parser<'s, '_> {
    pub(super) fn items(&mut self) {
        while !self.cursor.is_done() && !self.has_given_up() {
            let start = self.cursor;
            if let Err(error) = self.item() {
                self.report(*error);
                self.cursor = start;
                self.skip_to_sil_item();
            }
            self.generic_scope.truncate(0);
        }
        if let Some(opening) = self.cursor.unclosed_comment() {
            self.report(Diagnostic::error(opening, "this comment is never closed"));
        }
    }

    pub(super) fn at_sil_item(&self) -> bool {
        let word = self.cursor.peek_word();
        let is_keyword = word == "sil" || word.starts_with("sil_");
        is_keyword && self.cursor.rest()[word.len()..].starts_with(is_wide_space)
    }

    fn skip_to_sil_item(&mut self) {
        self.cursor.skip_line();
        while !self.cursor.is_done() && !self.at_sil_item() {
            self.cursor.skip_line();
        }
    }

    fn item(&mut self) -> Result<()> {
        let start = self.cursor;
        if SURROUNDINGS.iter().any(|prefix| start.rest().starts_with(prefix)) {
            self.cursor.skip_line();
            return Ok(());
        }
        if !self.at_sil_item() {
            self.has_sil |= start.rest().starts_with("import Builtin");
            self.swift_declaration(None, &mut Members::default())?;
            if self.is_users_text {
                self.module.add_item(Item::Swift { text: self.written_since(start).into() });
            }
            return Ok(());
        }

        self.has_sil = true;
        if !start.is_on_new_line() {
            return start.expected("a new line");
        }
        let item = match self.cursor.word("a keyword")? {
            "sil" => return self.function(start.gap()),
            "sil_stage" => return self.stage(),
            "sil_global" => self.global()?,
            "sil_scope" => self.scope()?,
            "sil_vtable" => self.vtable(start)?,
            "sil_witness_table" => self.witness_table(start)?,
            "sil_moveonlydeinit" => self.deinit_table(start)?,
            _ => self.other_table(start)?,
        };
        self.module.add_item(item);
        Ok(())
    }

    /// The text since `start`, without the marks that pasting leaves in it.
    pub(super) fn written_since(&self, start: Cursor<'_>) -> String {
        let mut text = String::new();
        let indent = start.column();
        for (number, line) in lines(self.cursor.text_from(start.position())).enumerate() {
            let code = line.trim_start_matches(is_wide_space);
            let depth = line[..line.len() - code.len()].chars().count();
            text.extend((number > 0).then_some('\n'));
            text.extend(core::iter::repeat_n(' ', depth.saturating_sub(indent)));
            text.push_str(code.trim_end());
        }
        if text.is_ascii() { text } else { text.replace('\u{a0}', " ") }
    }

    fn stage(&mut self) -> Result<()> {
        self.module.stage = Stage::from_name(self.cursor.peek_word());
        match self.module.stage {
            Some(stage) => self.cursor.expect_word(stage.name()),
            None => self.cursor.expected("`raw`, `canonical` or `lowered`"),
        }
    }

    pub(super) fn linkage(&mut self) -> Option<Linkage> {
        Linkage::from_name(self.cursor.peek_word()).inspect(|_| self.cursor.skip_token())
    }

    pub(super) fn bracketed_list(&mut self) -> Result<Vec<Symbol>> {
        let mut list = Vec::new();
        while self.cursor.peek() == b'[' {
            list.push(self.bracketed_symbol()?);
        }
        Ok(list)
    }

    /// `[linkage] [attributes] @name : $Type`, as a function without a body.
    fn header(&mut self) -> Result<Function> {
        let (linkage, attributes) = (self.linkage(), self.bracketed_list()?);
        let start = self.cursor.position();
        let name = self.symbol_name()?;
        let span = self.span_from(start);
        self.cursor.expect(b':')?;
        let mut header = Function::new(name, self.sil_type()?);
        (header.linkage, header.attributes, header.span) = (linkage, attributes, span);
        Ok(header)
    }

    fn function(&mut self, comments: &str) -> Result<()> {
        let mut function = self.header()?;
        function.is_ossa = function.has_attribute(self.cx, "ossa");
        function.attributes.retain(|&attribute| self.cx.text(attribute) != "ossa");
        if self.cx.text(function.name).starts_with('$') {
            function.comment = swift_name(comments).map(|name| self.tidy_symbol(name));
        }
        if self.cursor.eat(b'{') {
            function.effects = self.bracketed_list()?;
            let generics = self.cx.function_type(function.ty).map(|it| &it.generics.params);
            generics.into_iter().flatten().for_each(|param| self.generic_scope.push(param.name));
            function = self.function_body(function);
        }

        let earlier = self.module.find_function(function.name).map(|id| &self.module[id]);
        match earlier.filter(|earlier| earlier.has_body()) {
            None => {
                let id = self.module.add_function(function);
                self.defined.push(id);
            }
            Some(earlier) if function.has_body() && self.is_users_text => {
                let message = format!("`@{}` is defined twice", self.cx.text(function.name));
                let error = Diagnostic::error(function.span, message);
                self.report(error.label(earlier.span, "first defined here"));
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn global(&mut self) -> Result<Item> {
        let header = self.header()?;
        let Function { name, linkage, ty, span, .. } = header;
        let attributes = header.attributes.clone();
        let mut initializer = None;
        if self.cursor.eat(b'=') {
            self.cursor.expect(b'{')?;
            initializer = Some(self.function_body(header)).filter(Function::has_body);
        }
        Ok(Item::Global(Rc::new(Global { name, linkage, attributes, ty, initializer, span })))
    }

    fn scope(&mut self) -> Result<Item> {
        let number = self.cursor.number()?;
        self.cursor.expect(b'{')?;
        let location = if self.cursor.eat_word("loc") { Some(self.source_loc()?) } else { None };
        self.cursor.expect_word("parent")?;
        let parent = if self.cursor.peek() == b'@' {
            let name = self.symbol_name()?;
            self.cursor.expect(b':')?;
            let ty = self.sil_type()?;
            ScopeParent::Function(self.module.refer_to(name, ty), ty)
        } else {
            ScopeParent::Scope(self.cursor.number()?)
        };
        let is_inlined = self.cursor.eat_word("inlined_at");
        let inlined_at = if is_inlined { Some(self.cursor.number()?) } else { None };
        self.cursor.expect(b'}')?;
        Ok(Item::Scope(Rc::new(Scope { number, location, parent, inlined_at })))
    }

    pub(super) fn function_name(&mut self) -> Result<FuncId> {
        let name = self.symbol_name()?;
        Ok(self.module.refer_to(name, Type::UNKNOWN))
    }

    /// `@name`. swift-demangle leaves names with spaces and punctuation in them; such a name runs
    /// up to its type, or else to the end of the line.
    pub(super) fn symbol_name(&mut self) -> Result<Symbol> {
        if self.cursor.peek() != b'@' {
            return self.cursor.expected("a name that starts with `@`");
        }
        let rest = self.cursor.rest();
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
        let mut length = 1 + rest[1..].bytes().take_while(is_plain).count();
        if !rest[length..].starts_with(" : $") && !self.is_end_of_name(length) {
            let line = self.cursor.line();
            let endings = [
                " : $",
                "\u{a0}:\u{a0}$",
                "//",
                ", loc ",
                ", scope ",
                " [override]",
                " [inherited]",
                " [nonoverridden]",
            ];
            let end = endings.iter().filter_map(|ending| line.find(ending)).min();
            length = line[..end.unwrap_or(line.len())].trim_end().len();
        }
        if length == 1 {
            return fail(self.cursor.next_span(), "expected a name after `@`");
        }
        let name = self.cursor.advance(length);
        Ok(self.tidy_symbol(&name[1..]))
    }

    fn is_end_of_name(&self, length: usize) -> bool {
        let mut after = self.cursor;
        after.advance(length);
        after.is_on_new_line()
            || b",;)[}".contains(&after.peek())
            || after.eat(b':') && after.peek() == b'$'
    }
}

/// Whichever of the three line ends they have.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// The Swift name in the comments that swiftc prints right above a function.
fn swift_name(comments: &str) -> Option<&str> {
    let lines = lines(comments.trim_end()).rev().map_while(|it| it.trim().strip_prefix("// "));
    let is_name = |line: &&str| !line.starts_with("Isolation") && !line.starts_with(" clang");
    let line = lines.into_iter().find(is_name).filter(|line| !line.contains("CHECK"))?;
    line.split(", loc ").next()?.split(", scope ").next().map(str::trim)
}
