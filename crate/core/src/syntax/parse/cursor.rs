//! Reading characters, words and balanced brackets. Line ends count as spaces, unless a method
//! says otherwise.

use alloc::{boxed::Box, format, string::String};

use crate::diagnostic::{Diagnostic, Span};

pub type Result<T> = core::result::Result<T, Box<Diagnostic>>;

const TRIPLE_QUOTE: &str = "\"\"\"";

/// It always rests on the first byte of a token, or at the end.
#[derive(Clone, Copy)]
pub struct Cursor<'s> {
    text: &'s str,
    at: usize,
    /// Where the last token ended.
    end: usize,
}

impl<'s> Cursor<'s> {
    pub fn new(text: &'s str) -> Self {
        let mut cursor = Self { text, at: 0, end: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn last_end(&self) -> usize {
        self.end
    }

    pub fn rest(&self) -> &'s str {
        &self.text[self.at..]
    }

    /// The next byte, or 0 at the end.
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Whether nothing stands between the last token and the next.
    pub fn is_adjacent(&self) -> bool {
        self.at == self.end
    }

    /// The spaces and comments before the next token.
    pub fn gap(&self) -> &'s str {
        &self.text[self.end..self.at]
    }

    pub fn is_on_new_line(&self) -> bool {
        self.is_done()
            || self.end == 0
            || self.gap().bytes().rev().any(|byte| byte == b'\n' || byte == b'\r')
    }

    /// The characters before the next token on its line.
    pub fn column(&self) -> usize {
        self.gap().rsplit(['\n', '\r']).next().map_or(0, |indent| indent.chars().count())
    }

    pub fn text_from(&self, start: usize) -> &'s str {
        &self.text[start..self.end.max(start)]
    }

    pub fn span_from(&self, start: usize) -> Span {
        Span::new(start..self.end.max(start))
    }

    /// Takes a token of this many bytes, and the spaces and comments after it.
    pub fn advance(&mut self, length: usize) -> &'s str {
        let token = &self.text[self.at..self.at + length];
        self.at += length;
        self.end = self.at;
        self.skip_gap();
        token
    }

    fn skip_gap(&mut self) {
        let bytes = self.text.as_bytes();
        loop {
            self.at += match bytes[self.at..] {
                [b' ', b' ', b' ', b' ', b' ', b' ', b' ', b' ', ..] => 8,
                [b' ' | b'\n' | b'\t' | b'\r', ..] => 1,
                [b'/', b'/', ..] => self.line_length(),
                [b'/', b'*', ..] => self.rest().find("*/").map_or(self.rest().len(), |at| at + 2),
                [0x80..=0xff, ..] => {
                    match self.rest().chars().next().filter(|&it| is_wide_space(it)) {
                        Some(space) => space.len_utf8(),
                        None => return,
                    }
                }
                _ => return,
            };
        }
    }

    /// The start of a `/*` that has swallowed the rest of the text.
    pub fn unclosed_comment(&self) -> Option<Span> {
        let tail = self.gap().rsplit("*/").next().filter(|_| self.is_done())?;
        let mut at = self.at - tail.len();
        for line in tail.split_inclusive('\n') {
            let code = line.trim_start();
            at += line.len();
            if code.starts_with("/*") {
                return Some(Span::new(at - code.len()..at - code.len() + 2));
            }
        }
        None
    }

    fn line_length(&self) -> usize {
        let rest = &self.text.as_bytes()[self.at..];
        memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
    }

    /// The rest of the line, with any comment.
    pub fn line(&self) -> &'s str {
        &self.rest()[..self.line_length()]
    }

    pub fn skip_line(&mut self) {
        self.advance(self.line().trim_end().len().max(self.character_length()));
    }

    fn character_length(&self) -> usize {
        self.rest().chars().next().map_or(0, char::len_utf8)
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    pub fn eat_text(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.advance(text.len());
        }
        found
    }

    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { self.expected(&format!("`{}`", byte as char)) }
    }

    /// The letters, digits and underscores that start `offset` bytes ahead.
    pub fn word_at(&self, offset: usize) -> &'s str {
        let start = self.at + offset;
        let mut end = start;
        loop {
            end += match self.byte(end) {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => 1,
                b'$' if end > start => 1,
                0x80.. => match self.text[end..].chars().next().filter(|&it| !is_wide_space(it)) {
                    Some(letter) => letter.len_utf8(),
                    None => break,
                },
                _ => break,
            };
        }
        self.text.get(start..end).unwrap_or("")
    }

    pub fn peek_word(&self) -> &'s str {
        self.word_at(0)
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek() == word.as_bytes()[0] && self.peek_word() == word && self.eat_text(word)
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    pub fn word(&mut self, what: &str) -> Result<&'s str> {
        match self.peek_word().len() {
            0 => self.expected(what),
            length => Ok(self.advance(length)),
        }
    }

    /// A word behind a sigil such as `@`, which is part of the result.
    pub fn marked_word(&mut self) -> &'s str {
        self.advance(1 + self.word_at(1).len())
    }

    /// A Swift name, which may stand in backticks or start with `$`.
    pub fn identifier(&mut self, what: &str) -> Result<&'s str> {
        match self.peek() {
            b'`' => match self.line()[1..].find('`') {
                Some(length) => Ok(self.advance(length + 2).trim_matches('`')),
                None => self.expected(what),
            },
            b'$' if !self.word_at(1).is_empty() => Ok(self.marked_word()),
            _ => self.word(what),
        }
    }

    pub fn number(&mut self) -> Result<u32> {
        let Ok(number) = self.peek_word().parse() else { return self.expected("a number") };
        self.advance(self.peek_word().len());
        Ok(number)
    }

    /// The text between a string's quotes.
    pub fn string(&mut self) -> Result<&'s str> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let multiline = self.rest().strip_prefix(TRIPLE_QUOTE).and_then(|it| it.find(TRIPLE_QUOTE));
        if let Some(length) = multiline {
            // Two quotes stay at each end, so that it prints back as it was written.
            return Ok(&self.advance(length + 6)[1..length + 5]);
        }
        let mut end = self.at + 1;
        while !matches!(self.byte(end), b'"' | b'\n') && end < self.text.len() {
            end += if self.byte(end) == b'\\' && self.byte(end + 1) != b'\n' { 2 } else { 1 };
        }
        if self.byte(end) != b'"' {
            let line = Span::new(self.at..self.at + self.line_length());
            return fail(line, "this string has no closing quote");
        }
        let quoted = self.advance(end + 1 - self.at);
        Ok(&quoted[1..quoted.len() - 1])
    }

    /// Skips a word, a string or a character.
    pub fn skip_token(&mut self) {
        if self.peek() != b'"' {
            self.advance(self.peek_word().len().max(self.character_length()));
        } else if self.string().is_err() {
            self.skip_line();
        }
    }

    /// Skips a token, or an opening bracket with everything up to its partner.
    pub fn skip_group(&mut self) -> Result<()> {
        let (opening, mut depth) = (*self, 0usize);
        loop {
            match self.peek() {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.skip_token();
            if depth == 0 {
                return Ok(());
            }
            if self.is_done() || self.rest().starts_with("sil ") && self.is_on_new_line() {
                return fail(opening.next_span(), "this bracket is never closed");
            }
        }
    }

    /// The text between the opening bracket that comes next and its partner.
    pub fn bracketed(&mut self) -> Result<&'s str> {
        let start = self.at;
        self.skip_group()?;
        let whole = self.text_from(start);
        Ok(&whole[1..whole.len() - 1])
    }

    /// Runs a step, and goes back to where it began if it fails.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = *self;
        step(self).or_else(|| {
            *self = before;
            None
        })
    }

    pub fn next_span(&self) -> Span {
        let mut after = *self;
        after.advance(self.word_at(self.character_length()).len() + self.character_length());
        after.span_from(self.at)
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        let last = Span::new(self.text.floor_char_boundary(self.end.saturating_sub(1))..self.end);
        if self.is_done() {
            return fail(last, format!("expected {what}, but the text ends here"));
        }
        if self.end > 0 && self.is_on_new_line() {
            return fail(last, format!("expected {what} after this"));
        }
        fail(self.next_span(), format!("expected {what}, found `{}`", self.next_excerpt()))
    }

    pub fn next_excerpt(&self) -> String {
        let token = &self.text[self.next_span().range()];
        token.chars().take(40).flat_map(char::escape_debug).filter(|&it| it != '\\').collect()
    }
}

pub fn fail<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Diagnostic::error(span, message)))
}

/// Spaces from web pages and word processors, and the byte order mark.
pub fn is_wide_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}' | '\u{feff}')
}
