//! Reading one line of a template.

use alloc::{format, string::String, vec::Vec};

use crate::{
    Context,
    types::{Type, TypeKind},
};

/// Why an expansion goes no further on this path.
pub enum Stop {
    /// The path has ended, as it should.
    Ended,
    /// The path needs something that the prelude lacks. A run that takes it is refused by this name.
    Missing(String),
}

pub type Result<T> = core::result::Result<T, Stop>;

pub fn missing<T>(what: impl Into<String>) -> Result<T> {
    Err(Stop::Missing(what.into()))
}

#[derive(Clone, Copy)]
pub struct Reader<'t> {
    rest: &'t str,
}

impl<'t> Reader<'t> {
    pub fn new(line: &'t str) -> Self {
        Self { rest: line.trim() }
    }

    pub fn is_done(self) -> bool {
        self.rest.is_empty()
    }

    pub fn at(self, token: &str) -> bool {
        self.rest.starts_with(token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.malformed() }
    }

    pub fn malformed<T>(self) -> Result<T> {
        missing(format!("a template that is malformed at: {}", self.rest))
    }

    /// All before the first character that `ends` accepts.
    pub fn until(&mut self, ends: impl Fn(char) -> bool) -> &'t str {
        let (text, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        text
    }

    pub fn word(&mut self) -> &'t str {
        self.until(|it| !it.is_ascii_alphanumeric() && it != '_')
    }

    pub fn string(&mut self) -> Result<&'t str> {
        self.expect("\"")?;
        let text = self.until(|it| it == '"');
        self.expect("\"").map(|()| text)
    }

    /// Items with commas between, and the closing bracket.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `%a`, or `(%a, %b)`.
    pub fn names(&mut self) -> Result<Vec<&'t str>> {
        let name = |reader: &mut Self| reader.expect("%").map(|()| reader.word());
        if self.eat("(") { self.list(")", name) } else { Ok([name(self)?].into()) }
    }

    /// A name of one letter is a parameter of the template.
    pub fn ty(&mut self, cx: &Context) -> Result<Type> {
        if self.eat("*") {
            return Ok(self.ty(cx)?.address());
        }
        let mut ty = None;
        while ty.is_none() || self.eat(".") {
            let word = self.word();
            let name = cx.symbol(word);
            let arguments =
                if self.eat("<") { self.list(">", |it| it.ty(cx))? } else { Vec::new() };
            ty = Some(cx.intern(match ty {
                None if word.len() == 1 => TypeKind::Param(name),
                Some(base) if cx.is_abstract(base) => TypeKind::Member { base, name },
                parent => TypeKind::Named { parent, name, arguments: arguments.into() },
            }));
        }
        let ty = ty.unwrap_or(Type::UNKNOWN);
        Ok(if self.eat("?") { cx.optional_type(ty) } else { ty })
    }
}

pub fn is_type(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Splits `T.init` into its owner and its name. An operator has no owner.
pub fn split_owner(head: &str) -> (Option<&str>, &str) {
    let owned = head.rsplit_once('.').filter(|_| is_type(head));
    owned.map_or((None, head), |(owner, name)| (Some(owner), name))
}
