//! Instructions, each read by the template in its row of the table.

use alloc::{format, string::String, vec::Vec};

use smallvec::SmallVec;

use super::{
    Parser,
    cursor::{Cursor, Result, fail},
};
use crate::{
    diagnostic::{Diagnostic, Span},
    ir::{Draft, Flag, Imm, Inst, Location, Name, Opcode, Ownership, Results},
    syntax::template::{Piece, Slot, Template},
    types::Type,
};

type Names = SmallVec<[(Name, Span); 2]>;

impl Parser<'_, '_> {
    pub(super) fn instruction(&mut self) -> Result<()> {
        let block = self.current_block();
        let start = self.cursor.position();
        let names = self.result_names()?;
        let mut draft = Draft::new(self.opcode()?);
        self.follow(Template(draft.opcode.row().syntax), &mut draft)?;
        let location = self.trailer(&mut draft)?;
        let span = self.span_from(start);

        let function = &mut self.body.function;
        let inst = function.make_inst(&draft, span, location);
        function.place_inst(inst, block, function.last_inst(block));
        self.name_results(inst, &draft, &names)
    }

    fn result_names(&mut self) -> Result<Names> {
        let names = match self.cursor.peek() {
            b'%' => smallvec::smallvec![self.value_name()?],
            b'(' => {
                self.cursor.advance(1);
                self.list(b')', Self::value_name)?.into()
            }
            _ => return Ok(Names::new()),
        };
        self.cursor.expect(b'=')?;
        Ok(names)
    }

    /// It leaves the name of an unknown opcode unread, as part of the text that is kept.
    fn opcode(&mut self) -> Result<Opcode> {
        let word = self.cursor.peek_word();
        if let Some(opcode) = Opcode::from_name(word) {
            self.cursor.advance(word.len());
            return Ok(opcode);
        }
        let span = self.cursor.next_span();
        if !word.starts_with(|first: char| first.is_ascii_lowercase()) {
            return fail(
                span,
                format!("expected an instruction, found `{}`", self.cursor.next_excerpt()),
            );
        }
        if let Some(meant) = Opcode::ALL.iter().find(|known| is_slip(word, known.name())) {
            return fail(
                span,
                format!("there is no instruction `{word}`; did you mean `{meant}`?"),
            );
        }
        let warning =
            Diagnostic::warning(span, format!("`{word}` is not an instruction of Swift 6.2"));
        self.report(
            warning.note("it is kept as written: passes leave it alone, and it cannot run"),
        );
        Ok(Opcode::Unknown)
    }

    fn name_results(&mut self, inst: Inst, draft: &Draft, names: &Names) -> Result<()> {
        let count = match (draft.opcode, draft.opcode.row().results) {
            (_, Results::Zero) => 0,
            (Opcode::EndApply, _) => draft.result_types.len(),
            (_, Results::Several) => names.len(),
            _ => 1,
        };
        // Older SIL names the result of an instruction that has none.
        if let Some(&(_, span)) = names.get(count.max(1)) {
            return fail(span, format!("`{}` does not have this many results", draft.opcode));
        }
        let ty = draft.result_types.first().copied().unwrap_or(Type::UNKNOWN);
        let name = |index: usize| names.get(index).map_or(Name::Number(0), |&(name, _)| name);
        self.body.function.make_results(inst, (0..count).map(|index| (ty, Some(name(index)))));
        for (index, result) in self.body.function.inst(inst).results().enumerate() {
            match names.get(index) {
                Some(&(name, span)) => self.define(name, span, result)?,
                None => self.body.unnamed.push(result),
            }
        }
        Ok(())
    }

    fn follow(&mut self, template: Template, draft: &mut Draft) -> Result<()> {
        for piece in template {
            match piece {
                Piece::Literal(text) => literal(&mut self.cursor, text)?,
                Piece::Flags(names) => self.flags(names, draft)?,
                Piece::Slot(slot) => self.slot(slot, draft)?,
                Piece::Optional(group) if self.at_group(group) => self.follow(group, draft)?,
                // The types that follow must keep their positions.
                Piece::Optional(group) if group.slots().next() == Some(Slot::SwiftType) => {
                    draft.imms.push(Imm::Type(Type::UNKNOWN));
                }
                Piece::Optional(_) => {}
                Piece::Repeated(group) => {
                    while self.at_group(group) {
                        self.follow(group, draft)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether the text goes on as the group does, up to its first slot.
    fn at_group(&self, group: Template) -> bool {
        let mut ahead = self.cursor;
        for piece in group {
            let at_operand = ahead.peek() == b'%' || ahead.peek_word() == "undef";
            return match piece {
                // On a new line, this would begin the results of the next instruction.
                Piece::Literal(" (") if ahead.is_on_new_line() => false,
                Piece::Literal(text) if eat_literal(&mut ahead, text).is_none() => continue,
                Piece::Literal(_) => false,
                Piece::Slot(Slot::Operand | Slot::OperandBeforeType) => at_operand,
                Piece::Slot(Slot::SwiftType | Slot::Word) => !at_operand && ahead.peek() != b'$',
                Piece::Slot(Slot::String) => ahead.peek() == b'"',
                Piece::Slot(Slot::Generics) => ahead.peek() == b'<',
                _ => true,
            };
        }
        true
    }

    fn flags(&mut self, names: &'static str, draft: &mut Draft) -> Result<()> {
        while self.cursor.peek() == b'[' {
            let mut ahead = self.cursor;
            ahead.advance(1);
            let (span, word) = (ahead.next_span(), ahead.peek_word());
            ahead.advance(word.len());
            if !ahead.eat(b']') || word.starts_with(char::is_uppercase) {
                // Not a flag: an attribute with arguments, or an array type.
                break;
            }
            let name = if word == "initialization" { "init" } else { word };
            match Flag::from_name(name).filter(|_| names.split(' ').any(|it| it == name)) {
                Some(flag) => draft.flags |= flag,
                None => {
                    let allowed: Vec<String> =
                        names.split(' ').map(|it| format!("`[{it}]`")).collect();
                    let message = format!("`{}` does not take `[{word}]` here", draft.opcode);
                    let note = format!("it takes {}", allowed.join(", "));
                    return Err(Diagnostic::error(span, message).note(note).into());
                }
            }
            self.cursor = ahead;
        }
        Ok(())
    }

    fn slot(&mut self, slot: Slot, draft: &mut Draft) -> Result<()> {
        match slot {
            Slot::Operand
            | Slot::OperandBeforeType
            | Slot::BareOperand
            | Slot::BareOperands
            | Slot::Operands
            | Slot::Yielded
            | Slot::ObjectElements
            | Slot::BracedOperands => {
                return self.operands(slot, draft);
            }
            Slot::CalleeType => return self.annotate_operand(draft, 0),
            Slot::LastOperandType => return self.annotate_operand(draft, draft.operands.len() - 1),
            Slot::ResultType => draft.result_types.push(self.sil_type()?),
            Slot::PointeeType => draft.result_types.push(self.sil_type()?.address()),
            Slot::LabelledTupleType if self.cursor.peek() == b'$' => {
                draft.result_types.push(self.sil_type()?);
            }
            Slot::LabelledTupleType => {}
            Slot::Block | Slot::Jump => {
                let (block, before) = (self.block_reference()?, draft.operands.len());
                if slot == Slot::Jump && self.cursor.peek() == b'(' {
                    self.operands(Slot::Yielded, draft)?;
                }
                draft.targets.push((block, (draft.operands.len() - before) as u32));
            }
            _ => return self.immediate(slot, draft),
        }
        Ok(())
    }

    fn operands(&mut self, slot: Slot, draft: &mut Draft) -> Result<()> {
        let close = match slot {
            Slot::Yielded if self.cursor.eat(b'(') => Some(b')'),
            Slot::BracedOperands => self.cursor.expect(b'{').map(|()| Some(b'}'))?,
            Slot::Operands | Slot::BareOperands | Slot::ObjectElements => None,
            _ => return self.operand(slot, draft),
        };
        let mut more = self.cursor.peek() != b')';
        while more {
            if slot == Slot::ObjectElements && self.cursor.eat_text("[tail_elems]") {
                draft.imms.push(Imm::Int(draft.operands.len() as i64));
            }
            self.operand(slot, draft)?;
            let mut ahead = self.cursor;
            more = ahead.eat(b',') && !matches!(ahead.peek_word(), "loc" | "scope");
            if more {
                self.cursor = ahead;
            }
        }
        close.map_or(Ok(()), |close| self.cursor.expect(close))
    }

    pub(super) fn operand(&mut self, slot: Slot, draft: &mut Draft) -> Result<()> {
        let value = match self.cursor.eat_word("undef") {
            true => self.body.function.make_undef(Type::UNKNOWN),
            false => self.value_reference()?,
        };
        draft.operands.push(value);
        let is_typed = slot != Slot::BareOperand && self.at_operand_type(slot);
        if slot == Slot::Operand && !self.body.is_awaited(value) {
            self.typed_lead += if is_typed { 1 } else { -1 };
        }
        if is_typed {
            self.cursor.advance(1);
            self.annotate_operand(draft, draft.operands.len() - 1)?;
        }
        Ok(())
    }

    fn at_operand_type(&mut self, slot: Slot) -> bool {
        let before = self.cursor;
        let found = self.cursor.eat(b':')
            && (slot != Slot::OperandBeforeType
                || self.sil_type().is_ok() && self.cursor.eat(b':'));
        self.cursor = before;
        found
    }

    /// Reads the type of an operand that has been read.
    fn annotate_operand(&mut self, draft: &mut Draft, index: usize) -> Result<()> {
        let start = self.cursor.position();
        let (written, value) = (self.sil_type()?, draft.operands[index]);
        if self.body.function.is_untyped_undef(value) {
            draft.operands[index] = self.body.function.make_undef(written);
        } else {
            self.annotate(value, written, self.cursor.span_from(start));
        }
        Ok(())
    }

    /// What any instruction may end with: forwarded ownership, a source location and a scope.
    fn trailer(&mut self, draft: &mut Draft) -> Result<Location> {
        let mut location = Location::default();
        while self.cursor.eat(b',') {
            if self.cursor.eat_word("loc") {
                location.source = Some(self.source_loc()?);
            } else if self.cursor.eat_word("scope") {
                location.scope = Some(self.cursor.number()?);
            } else if self.cursor.eat_word("forwarding")
                && self.cursor.eat(b':')
                && self.cursor.peek() == b'@'
            {
                draft.forwarding = Ownership::from_name(self.cursor.marked_word());
            } else if self.cursor.eat_word("isImplicit") && self.cursor.eat(b':') {
                self.cursor.skip_token();
            } else {
                return self.cursor.expected("`loc` or `scope`");
            }
        }
        // Profile counts, as in `!true_count(5)`, only guide optimization.
        while self.cursor.peek() == b'!' {
            self.cursor.marked_word();
            self.cursor.skip_group()?;
        }
        if self.cursor.is_on_new_line() || self.cursor.peek() == b'}' {
            return Ok(location);
        }
        self.cursor.expected(&format!("the end of `{}`", draft.opcode))
    }
}

fn literal(cursor: &mut Cursor<'_>, text: &'static str) -> Result<()> {
    eat_literal(cursor, text).map_or(Ok(()), |missing| cursor.expected(&format!("`{missing}`")))
}

/// Takes the words and punctuation of a template's literal. It gives the first that is missing.
fn eat_literal(cursor: &mut Cursor<'_>, mut text: &'static str) -> Option<&'static str> {
    loop {
        text = text.trim_ascii_start();
        let letters = text.bytes().take_while(|it| it.is_ascii_alphabetic() || *it == b'_').count();
        let (token, rest) = text.split_at_checked(letters.max(1))?;
        if !if letters > 0 { cursor.eat_word(token) } else { cursor.eat(token.as_bytes()[0]) } {
            return Some(token);
        }
        text = rest;
    }
}

/// Whether one letter is added, dropped, changed or swapped with the next.
fn is_slip(written: &str, meant: &str) -> bool {
    let same = |(left, right): &(u8, u8)| left == right;
    let front = written.bytes().zip(meant.bytes()).take_while(same).count();
    let (written, meant) = (&written.as_bytes()[front..], &meant.as_bytes()[front..]);
    let back =
        written.iter().copied().rev().zip(meant.iter().copied().rev()).take_while(same).count();
    match (&written[..written.len() - back], &meant[..meant.len() - back]) {
        ([a, b], [c, d]) => (a, b) == (d, c),
        (written, meant) => written.len() <= 1 && meant.len() <= 1,
    }
}
