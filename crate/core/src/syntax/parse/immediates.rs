//! The parts of an instruction that are neither values nor blocks.

use alloc::{format, string::String};

use super::{
    Parser,
    cursor::{Result, fail},
};
use crate::{
    Symbol,
    ir::{Draft, Imm, Member, Opcode, SourceLoc},
    limits,
    syntax::template::{BLOCK_MARK, OPERAND_MARK, Slot},
};

impl Parser<'_, '_> {
    pub(super) fn immediate(&mut self, slot: Slot, draft: &mut Draft) -> Result<()> {
        let cx = self.cx;
        let imm = match slot {
            Slot::SilType => Imm::Type(self.sil_type()?),
            Slot::SwiftType => {
                // Before Swift 5.2, casts named SIL types.
                let is_sil = self.cursor.peek() == b'$';
                Imm::Type(if is_sil { self.sil_type()? } else { self.remembered_type()? })
            }
            Slot::Integer | Slot::Bits => self.integer()?,
            Slot::String if draft.opcode == Opcode::CondFail => {
                let message = self.cursor.string()?;
                Imm::String(self.tidy_symbol(message))
            }
            Slot::String => Imm::String(cx.symbol(self.cursor.string()?)),
            Slot::Word if self.cursor.peek() == b'@' => {
                Imm::Word(cx.symbol(self.cursor.marked_word()))
            }
            Slot::Word => Imm::Word(cx.symbol(self.cursor.word("a keyword")?)),
            Slot::Member => Imm::Member(self.member()?),
            Slot::Function => Imm::Function(self.function_name()?),
            Slot::Global => Imm::Global(self.symbol_name()?),
            Slot::Generics => Imm::Text(self.generics_as_text()?),
            Slot::TypeArguments => return self.type_arguments(draft),
            Slot::Attributes => return self.attributes(draft),
            Slot::Variable => return self.variable(draft),
            Slot::KeyPathPattern => return self.key_path_pattern(draft),
            _ => Imm::Text(self.unknown_instruction(draft)?),
        };
        draft.imms.push(imm);
        Ok(())
    }

    fn integer(&mut self) -> Result<Imm> {
        let sign = usize::from(self.cursor.peek() == b'-');
        let word = self.cursor.word_at(sign);
        let (radix, digits) = word.strip_prefix("0x").map_or((10, word), |digits| (16, digits));
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix) || digit == '_') {
            return self.cursor.expected("an integer");
        }
        if digits.len() > limits::LITERAL_DIGITS {
            let message = format!("this number has more than {} digits", limits::LITERAL_DIGITS);
            return fail(self.cursor.span_from(self.cursor.position()), message);
        }
        let written = self.cursor.advance(sign + word.len());
        Ok(match i128::from_str_radix(digits, radix) {
            Ok(magnitude) => Imm::integer(self.cx, if sign == 1 { -magnitude } else { magnitude }),
            Err(_) => Imm::BigInt(self.cx.symbol(written)),
        })
    }

    pub(super) fn member(&mut self) -> Result<Member> {
        if !self.cursor.eat(b'#') {
            return self.cursor.expected("a declaration such as `#Int._value`");
        }
        let (start, mut owner) = (self.cursor.position(), "");
        let name = loop {
            let name = self.member_name()?;
            if !(self.cursor.is_adjacent() && self.cursor.peek() == b'.') {
                break name;
            }
            owner = self.cursor.text_from(start);
            self.cursor.advance(1);
        };
        let mut suffix = Symbol::EMPTY;
        if self.cursor.is_adjacent() && self.cursor.eat(b'!') {
            let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"._".contains(byte);
            let length = self.cursor.rest().bytes().take_while(is_part).count();
            suffix = self.cx.symbol(self.cursor.advance(length));
        }
        Ok(Member { owner: self.cx.symbol(owner), name: self.cx.symbol(name), suffix })
    }

    fn type_arguments(&mut self, draft: &mut Draft) -> Result<()> {
        let mut more = self.cursor.eat(b'<');
        while more {
            draft.imms.push(Imm::TypeArgument(self.remembered_type()?));
            more = self.cursor.eat(b',');
            if !more {
                self.cursor.expect(b'>')?;
            }
        }
        Ok(())
    }

    fn attributes(&mut self, draft: &mut Draft) -> Result<()> {
        while self.cursor.peek() == b'[' {
            draft.imms.push(Imm::Text(self.bracketed_symbol()?));
        }
        Ok(())
    }

    fn generics_as_text(&mut self) -> Result<Symbol> {
        let outer_scope = self.generic_scope.len();
        let generics = self.generics()?;
        self.generic_scope.truncate(outer_scope);
        Ok(self.cx.symbol(&self.cx.generics_text(&generics)))
    }

    pub(super) fn source_loc(&mut self) -> Result<SourceLoc> {
        let is_generated = self.cursor.eat(b'*');
        let file = self.cx.symbol(self.cursor.string()?);
        let mut next = || self.cursor.expect(b':').and_then(|()| self.cursor.number());
        Ok(SourceLoc { file, line: next()?, column: next()?, is_generated })
    }

    /// `, let, name "x", argno 1, type $Int, expr op_deref`, in any order.
    fn variable(&mut self, draft: &mut Draft) -> Result<()> {
        while self.cursor.peek() == b',' {
            let before = self.cursor;
            self.cursor.advance(1);
            let start = self.cursor.position();
            let imm = match self.cursor.advance(self.cursor.peek_word().len()) {
                word @ ("let" | "var" | "implicit") => Imm::Word(self.cx.symbol(word)),
                "name" => Imm::String(self.cx.symbol(self.cursor.string()?)),
                "argno" => Imm::Int(self.cursor.number()?.into()),
                "type" => Imm::Type(self.sil_type()?),
                "expr" => {
                    self.debug_expression()?;
                    Imm::Text(self.tidy_symbol(self.cursor.text_from(start)))
                }
                // A name together with the place where the variable is declared.
                "" if self.cursor.peek() == b'(' => {
                    self.cursor.skip_group()?;
                    Imm::Text(self.tidy_symbol(self.cursor.text_from(start)))
                }
                _ => {
                    self.cursor = before;
                    break;
                }
            };
            draft.imms.push(imm);
        }
        Ok(())
    }

    /// `op_fragment:#Pair.first:op_deref`.
    fn debug_expression(&mut self) -> Result<()> {
        loop {
            match self.cursor.peek() {
                b'#' => _ = self.member()?,
                b'$' => _ = self.sil_type()?,
                b'-' => _ = self.integer()?,
                _ => _ = self.cursor.word("an operator or its argument")?,
            }
            if !self.cursor.eat(b':') {
                return Ok(());
            }
        }
    }

    /// The functions, declarations and types of a pattern, with the text between them. A generic
    /// pattern's types stay text, because its parameters are its own.
    fn key_path_pattern(&mut self, draft: &mut Draft) -> Result<()> {
        let mut text_start = self.cursor.position();
        let is_generic = self.generics_as_text()? != Symbol::EMPTY;
        let mut after = self.cursor;
        after.skip_group()?;
        while self.cursor.position() < after.last_end() {
            let before = self.cursor;
            let part = match self.cursor.peek() {
                b'#' if self.cursor.word_at(1).starts_with(char::is_alphabetic) => {
                    Imm::Member(self.member()?)
                }
                b'$' if !is_generic && !self.cursor.word_at(1).starts_with(char::is_numeric) => {
                    Imm::Type(self.sil_type()?)
                }
                b'@' if self.cursor.text_from(0).ends_with(char::is_alphabetic) => {
                    Imm::Function(self.function_name()?)
                }
                _ => {
                    self.cursor.skip_token();
                    continue;
                }
            };
            let text = &self.cursor.text_from(text_start)[..before.position() - text_start];
            draft.imms.extend([Imm::Text(self.tidy_symbol(text)), part]);
            text_start = self.cursor.last_end();
        }
        draft.imms.push(Imm::Text(self.tidy_symbol(self.cursor.text_from(text_start))));
        Ok(())
    }

    /// The rest of the line. Its values and blocks still count as operands and successors.
    fn unknown_instruction(&mut self, draft: &mut Draft) -> Result<Symbol> {
        let mut text = String::new();
        loop {
            let (start, word) = (self.cursor.position(), self.cursor.peek_word());
            if self.cursor.peek() == b'%' {
                self.operand(Slot::BareOperand, draft)?;
                text.push(OPERAND_MARK);
            } else if word.strip_prefix("bb").is_some_and(|number| number.parse::<u32>().is_ok()) {
                draft.targets.push((self.block_reference()?, 0));
                text.push(BLOCK_MARK);
            } else {
                self.cursor.skip_token();
                text.push_str(
                    &self.cursor.text_from(start).replace([OPERAND_MARK, BLOCK_MARK], ""),
                );
            }
            if self.cursor.is_on_new_line() {
                return Ok(self.cx.symbol(&text));
            }
            text.extend((!self.cursor.is_adjacent()).then_some(' '));
        }
    }
}

impl<'s> Parser<'s, '_> {
    /// An operator keeps its quotes, and a keyword that would name something else its backticks.
    fn member_name(&mut self) -> Result<&'s str> {
        let start = self.cursor.position();
        let name = match self.cursor.peek() {
            b'"' => self.cursor.string().map(|_| None)?,
            _ => Some(self.cursor.identifier("a name")?),
        };
        let is_plain =
            |name: &&str| !matches!(*name, "subscript" | "init" | "deinit") && !name.contains(' ');
        Ok(name.filter(is_plain).unwrap_or(self.cursor.text_from(start)))
    }
}
