//! Which line of a listing defines each value and block name, and which lines use it.

use hashbrown::HashMap;

use crate::listing::{Language, Line, Role};

/// Splits a line into names, words, string literals, runs of spaces and single marks.
pub(crate) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let rest = &text[first.len_utf8()..];
        let length = match first {
            '"' => string_length(rest),
            ' ' => run_length(rest, |c| c == ' '),
            '%' | '@' | '#' | '$' => run_length(rest, is_word),
            _ if is_word(first) => run_length(rest, is_word),
            _ => 0,
        };
        let token;
        (token, text) = text.split_at(first.len_utf8() + length);
        Some(token)
    })
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '.')
}

fn run_length(text: &str, belongs: fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// Up to and including the closing quote.
fn string_length(text: &str) -> usize {
    let mut escaped = false;
    let end = text.bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    end.map_or(text.len(), |end| end + 1)
}

#[derive(Debug, Default)]
pub(crate) struct Names {
    definers: HashMap<String, usize>,
    /// For each line, in the order they are written.
    defined: Vec<Vec<String>>,
}

impl Names {
    pub fn new(language: Language, lines: &[Line]) -> Self {
        let mut names = Self { definers: HashMap::new(), defined: vec![Vec::new(); lines.len()] };
        for (index, line) in lines.iter().enumerate() {
            names.define(index, definitions(language, line));
        }
        // What is left are the parameters of functions and constructs, which precede their uses.
        if language == Language::Shader {
            for (index, line) in lines.iter().enumerate() {
                names.define(index, tokens(&line.text).filter(is_value));
            }
        }
        names
    }

    fn define<'a>(&mut self, index: usize, names: impl IntoIterator<Item = &'a str>) {
        for name in names {
            if !self.definers.contains_key(name) {
                self.definers.insert(name.into(), index);
                self.defined[index].push(name.into());
            }
        }
    }

    pub fn defined_by(&self, index: usize) -> &[String] {
        &self.defined[index]
    }

    pub fn definer(&self, name: &str) -> Option<usize> {
        self.definers.get(name).copied()
    }

    /// The names that a line mentions, each with the line that defines it.
    pub fn mentions<'a>(&'a self, line: &'a Line) -> impl Iterator<Item = (&'a str, usize)> {
        tokens(&line.text).filter_map(|token| Some((token, self.definer(token)?)))
    }
}

pub(crate) fn is_value(token: &&str) -> bool {
    token.starts_with('%')
}

fn definitions(language: Language, line: &Line) -> Vec<&str> {
    let mut words = tokens(&line.text).filter(|token| !token.starts_with(' '));
    match (language, line.id.role()) {
        (Language::Wgsl, _) => match words.next() {
            Some("let" | "var") => words.next().filter(|word| *word != "<").into_iter().collect(),
            _ => Vec::new(),
        },
        (Language::Sil, Role::Label) => {
            words.next().into_iter().chain(words.filter(is_value)).collect()
        }
        _ if line.text.trim_start().starts_with(['%', '(']) => {
            words.take_while(|word| *word != "=").filter(is_value).collect()
        }
        _ => Vec::new(),
    }
}
