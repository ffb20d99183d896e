//! A function's blocks, and the names of its values.

use alloc::{format, vec::Vec};

use hashbrown::HashMap;

use super::{Parser, cursor::Result};
use crate::{
    Symbol,
    diagnostic::{Diagnostic, Span},
    infer::Annotation,
    ir::{Block, Def, Function, Name, Opcode, Ownership, Value},
    limits,
    types::Type,
};

/// Numbers below this index a table; larger ones and words are hashed.
const DENSE_NUMBERS: u32 = 1 << 20;

/// The function that is being parsed. Its tables are reused for the next.
pub(super) struct Body<'s> {
    pub function: Function,
    numbered: Vec<Option<Value>>,
    named: HashMap<Name, Value>,
    /// Stand-ins for values that were used before their definition, with the first use.
    awaited: HashMap<Value, Span>,
    blocks: HashMap<&'s str, (Block, Span)>,
    /// Results that the text gives no name. They are numbered once all names are known.
    pub unnamed: Vec<Value>,
}

impl Default for Body<'_> {
    fn default() -> Self {
        Self {
            function: Function::new(Symbol::EMPTY, Type::UNKNOWN),
            numbered: Vec::new(),
            named: HashMap::new(),
            awaited: HashMap::new(),
            blocks: HashMap::new(),
            unnamed: Vec::new(),
        }
    }
}

impl Body<'_> {
    fn find(&self, name: Name) -> Option<Value> {
        match name {
            Name::Number(number @ ..DENSE_NUMBERS) => *self.numbered.get(number as usize)?,
            _ => self.named.get(&name).copied(),
        }
    }

    fn bind(&mut self, name: Name, value: Value) {
        let Name::Number(number @ ..DENSE_NUMBERS) = name else {
            self.named.insert(name, value);
            return;
        };
        if self.numbered.len() <= number as usize {
            self.numbered.resize(number as usize + 1, None);
        }
        self.numbered[number as usize] = Some(value);
    }

    pub fn is_awaited(&self, value: Value) -> bool {
        self.function.def(value) == Def::Undef
    }

    /// An entry without a label is `bb0`, unless the text gives that name to another block.
    fn keep_entry_name_unique(&mut self) {
        if let (Some(entry), Some(&(labelled, _))) = (self.function.entry(), self.blocks.get("bb0"))
            && entry != labelled
            && self.function.name_of_block(entry) == Name::Number(0)
        {
            self.function.renumber_block(entry);
        }
    }

    fn take_function(&mut self) -> Function {
        for value in (0..self.function.value_capacity() as u32).map(Value::from_u32) {
            if let Name::Number(number) = self.function.name_of_value(value) {
                self.numbered.get_mut(number as usize).map(Option::take);
            }
        }
        let numbered = core::mem::take(&mut self.numbered);
        core::mem::replace(self, Self { numbered, ..Self::default() }).function
    }
}

impl<'s> Parser<'s, '_> {
    /// All up to the closing brace. After an error, the function comes back without a body.
    pub(super) fn function_body(&mut self, header: Function) -> Function {
        let declaration = header.clone();
        self.body.function = header;
        self.body.function.reserve(self.lines_in_body());

        let mut errors = self.statements();
        if errors.is_empty() {
            errors = self.undefined_names();
        }
        for value in core::mem::take(&mut self.body.unnamed) {
            self.body.function.assign_name(value, None);
        }
        self.body.keep_entry_name_unique();
        let function = self.body.take_function();
        let is_whole = errors.is_empty();
        errors.into_iter().for_each(|error| self.report(error));
        if is_whole { function } else { declaration }
    }

    /// A guess at the number of instructions, so that the arenas need not grow.
    fn lines_in_body(&self) -> usize {
        let after_line = |text: &&'s str| {
            Some(text[memchr::memchr2(b'\n', b'\r', text.as_bytes())?..].trim_start())
        };
        let lines = core::iter::successors(Some(self.cursor.rest()), after_line);
        lines.take_while(|line| !line.starts_with('}') && !line.starts_with("sil ")).count()
    }

    fn statements(&mut self) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        while errors.len() < limits::DIAGNOSTICS && !self.cursor.eat(b'}') {
            if self.cursor.is_done() || self.cursor.peek() == b's' && self.at_sil_item() {
                errors.extend(
                    self.cursor.expected::<()>("the function's closing `}`").err().map(|it| *it),
                );
                break;
            }
            let start = self.cursor;
            let outer_scope = self.generic_scope.len();
            if let Err(error) = if self.at_label() { self.label() } else { self.instruction() } {
                errors.push(*error);
                self.generic_scope.truncate(outer_scope);
                self.cursor = start;
                self.cursor.skip_line();
            }
        }
        errors
    }

    fn undefined_names(&self) -> Vec<Diagnostic> {
        let (body, cx) = (&self.body, self.cx);
        let values = body.awaited.iter().map(|(&value, &span)| {
            let name = match body.function.name_of_value(value) {
                Name::Number(number) => format!("{number}"),
                Name::Text(text) => cx.text(text).into(),
            };
            Diagnostic::error(span, format!("nothing in this function defines `%{name}`"))
        });
        let missing = body.blocks.iter().filter(|(_, (block, _))| !body.function.has_block(*block));
        let blocks = missing.map(|(name, &(_, span))| {
            Diagnostic::error(span, format!("this function has no block `{name}`"))
        });
        let mut errors: Vec<_> = values.chain(blocks).collect();
        errors.sort_by_key(|error| error.span);
        errors
    }

    fn at_label(&self) -> bool {
        let word = self.cursor.peek_word();
        if word.is_empty() {
            return false;
        }
        let mut after = self.cursor;
        after.advance(word.len());
        match after.peek() {
            b':' => true,
            b'(' if Opcode::from_name(word).is_none() => true,
            b'(' => after.skip_group().is_ok() && after.peek() == b':',
            _ => false,
        }
    }

    fn label(&mut self) -> Result<()> {
        let start = self.cursor.position();
        let block = self.block_reference()?;
        if self.body.function.has_block(block) {
            let message = format!("the block `{}` is defined twice", self.cursor.text_from(start));
            let error = Diagnostic::error(self.cursor.span_from(start), message);
            return Err(error
                .label(self.body.function.block_span(block), "first defined here")
                .into());
        }
        let params = match self.cursor.eat(b'(') {
            true => self.list(b')', |this| this.param(block)).map(drop),
            false => Ok(()),
        };
        let (span, last) = (self.span_from(start), self.body.function.last_block());
        self.body.function.place_block(block, last, span);
        params.and_then(|()| self.cursor.expect(b':'))
    }

    fn param(&mut self, block: Block) -> Result<()> {
        let (name, span) = self.value_name()?;
        self.cursor.expect(b':')?;
        let (mut ownership, mut attributes) = (Ownership::None, Vec::new());
        while self.cursor.peek() == b'@' {
            let attribute = self.attribute()?;
            match Ownership::from_name(self.cx.text(attribute.name)) {
                Some(stated) => ownership = stated,
                None => attributes.push(attribute),
            }
            if attribute.name == Symbol::REBORROW {
                ownership = Ownership::Guaranteed;
            }
        }
        let ty = self.sil_type()?;
        let param = self.body.function.make_param(block, ty, Some(name));
        self.body.function.assign_ownership(param, ownership);
        self.body.function.assign_param_attributes(param, attributes);
        self.define(name, span, param)
    }

    pub(super) fn block_reference(&mut self) -> Result<Block> {
        let start = self.cursor.position();
        let label = self.cursor.word("the name of a block")?;
        let Body { blocks, function, .. } = &mut self.body;
        let (block, _) = blocks.entry(label).or_insert_with(|| {
            let number = label.strip_prefix("bb").and_then(plain_number);
            let name = number.map_or_else(|| Name::Text(self.cx.symbol(label)), Name::Number);
            (function.make_block(Some(name)), self.cursor.span_from(start))
        });
        Ok(*block)
    }

    pub(super) fn value_name(&mut self) -> Result<(Name, Span)> {
        let start = self.cursor.position();
        let word = if self.cursor.peek() == b'%' { self.cursor.word_at(1) } else { "" };
        if word.is_empty() {
            return self.cursor.expected("a value such as `%0`");
        }
        self.cursor.advance(1 + word.len());
        let name =
            plain_number(word).map_or_else(|| Name::Text(self.cx.symbol(word)), Name::Number);
        Ok((name, self.cursor.span_from(start)))
    }

    pub(super) fn value_reference(&mut self) -> Result<Value> {
        let (name, span) = self.value_name()?;
        Ok(self.body.find(name).unwrap_or_else(|| {
            let stand_in = self.body.function.make_value(Def::Undef, Type::UNKNOWN, Some(name));
            self.body.bind(name, stand_in);
            self.body.awaited.insert(stand_in, span);
            stand_in
        }))
    }

    /// Gives a value its name, and with that the uses that came earlier in the text.
    pub(super) fn define(&mut self, name: Name, span: Span, value: Value) -> Result<()> {
        if let Some(earlier) = self.body.find(name) {
            let Some(first_use) = self.body.awaited.remove(&earlier) else {
                let function = &self.body.function;
                let message = format!("`{}` is defined twice", function.value_name(self.cx, value));
                let error = Diagnostic::error(span, message);
                return Err(error.label(function.value_span(earlier), "first defined here").into());
            };
            self.annotate(value, self.body.function.ty(earlier), first_use);
            for at in Vec::from_iter(self.body.function.uses(earlier)) {
                self.body.function.assign_operand(at.user, at.index, value);
            }
        }
        self.body.bind(name, value);
        Ok(())
    }

    /// Takes a written type as the value's, or else keeps it to compare with the one it has.
    pub(super) fn annotate(&mut self, value: Value, written: Type, span: Span) {
        let function = &mut self.body.function;
        match function.ty(value) {
            Type::UNKNOWN => function.assign_type(value, written),
            actual if actual == written => {}
            actual => {
                let definition = function.value_span(value);
                self.annotations.push(Annotation { actual, written, span, definition });
            }
        }
    }

    /// The block that the next instruction belongs to. The entry needs no label.
    pub(super) fn current_block(&mut self) -> Block {
        let function = &mut self.body.function;
        function.last_block().unwrap_or_else(|| {
            let entry = function.make_block(Some(Name::Number(0)));
            function.place_block(entry, None, function.span);
            entry
        })
    }
}

/// A number that prints back as it was written.
fn plain_number(digits: &str) -> Option<u32> {
    let is_plain =
        (1..10).contains(&digits.len()) && (digits.len() == 1 || !digits.starts_with('0'));
    let push =
        |sum: u32, digit: u8| digit.is_ascii_digit().then(|| sum * 10 + u32::from(digit - b'0'));
    is_plain.then(|| digits.bytes().try_fold(0, push))?
}
