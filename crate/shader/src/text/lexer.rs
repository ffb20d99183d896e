//! Splits shader IR into tokens.

use alloc::{format, string::String};

use silscope_core::diagnostic::{Diagnostic, Span};

/// A word with its sigil, a number, a quoted string, or punctuation. It is empty at the end.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

pub struct Lexer<'a> {
    source: &'a str,
    pub next: Token<'a>,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, next: scan(source, 0) }
    }

    pub fn advance(&mut self) -> Token<'a> {
        let following = scan(self.source, self.next.span.end as usize);
        core::mem::replace(&mut self.next, following)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.next.text == text;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Takes the next token if `read` makes sense of it.
    pub fn read<T>(
        &mut self,
        what: &str,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, Diagnostic> {
        let value = read(self.next.text).ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(value)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let message = match self.next.text {
            "" => format!("expected {what}, but the text ends"),
            found => format!("expected {what}, found `{found:.40}`"),
        };
        Diagnostic::error(self.next.span, message)
    }
}

fn scan(source: &str, from: usize) -> Token<'_> {
    let mut rest = &source[from..];
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        // A Markdown fence is skipped like a comment.
        if !rest.starts_with("//") && !rest.starts_with("```") {
            break;
        }
        rest = rest.trim_start_matches(|c| c != '\n');
    }
    let start = source.len() - rest.len();
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_.-%@$".contains(c);
    let length = match rest.chars().next() {
        None => 0,
        Some('-') if rest.starts_with("->") => 2,
        Some('"') => string_length(rest),
        Some(c) if is_word(c) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
        Some(c) => c.len_utf8(),
    };
    let starts_line = source[from..start].contains('\n');
    Token { text: &rest[..length], span: Span::new(start..start + length), starts_line }
}

fn string_length(text: &str) -> usize {
    let mut chars = text.char_indices().skip(1);
    while let Some((index, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '"' => return index + 1,
            '\n' => return index,
            _ => {}
        }
    }
    text.len()
}

const ESCAPES: [(char, char); 4] = [('\\', '\\'), ('"', '"'), ('\n', 'n'), ('\r', 'r')];

pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match ESCAPES.iter().find(|escape| escape.0 == c) {
            Some(&(_, letter)) => quoted.extend(['\\', letter]),
            None => quoted.push(c),
        }
    }
    quoted + "\""
}

pub fn unquote(token: &str) -> Option<String> {
    let mut chars = token.strip_prefix('"')?.strip_suffix('"')?.chars();
    let mut text = String::new();
    while let Some(mut c) = chars.next() {
        if c == '\\' {
            let letter = chars.next()?;
            c = ESCAPES.iter().find(|escape| escape.1 == letter)?.0;
        }
        text.push(c);
    }
    Some(text)
}
