//! The parser. It reports each error and goes on, so one broken function does not hide the others.

mod body;
mod cursor;
mod function_types;
mod generics;
mod immediates;
mod inst;
mod items;
mod mistaken;
mod swift;
mod tables;
mod types;

use alloc::{format, rc::Rc, string::String, vec::Vec};

use hashbrown::HashMap;

use self::{
    body::Body,
    cursor::{Cursor, Result, is_wide_space},
    generics::GenericScope,
};
use crate::{
    Context, Symbol,
    diagnostic::{Diagnostic, Span},
    infer,
    ir::{Dialect, FuncId, Module},
    limits,
    types::Type,
};

pub struct Parsed {
    /// A function whose body has an error is only declared here.
    pub module: Module,
    pub diagnostics: Vec<Diagnostic>,
}

impl Parsed {
    /// The module, unless there was an error.
    pub fn into_result(self) -> core::result::Result<Module, Vec<Diagnostic>> {
        match self.diagnostics.iter().any(Diagnostic::is_error) {
            true => Err(self.diagnostics),
            false => Ok(self.module),
        }
    }
}

/// Parses SIL of any dialect and stage, and infers the types that it leaves out.
pub fn parse(text: &str) -> Parsed {
    let cx = Context::new();
    let mut module = Module::new(Rc::clone(&cx));
    if text.len() > limits::TEXT_BYTES {
        let message = format!("the text is over the limit of {} MiB", limits::TEXT_BYTES >> 20);
        return Parsed {
            module,
            diagnostics: [Diagnostic::error(Span::default(), message)].into(),
        };
    }

    let mut parser = Parser::new(text, &cx, &mut module);
    parser.is_users_text = true;
    parser.items();
    parser.module.dialect = if parser.typed_lead > 0 { Dialect::Typed } else { Dialect::Typeless };
    let mistake = match parser.has_sil {
        true if parser.diagnostics.is_empty() => None,
        true => mistaken::colour_codes(text),
        false => mistaken::colour_codes(text).or_else(|| mistaken::other_language(text)),
    };
    let diagnostics = parser.finish();
    Parsed { module, diagnostics: mistake.map_or(diagnostics, |mistake| [mistake].into()) }
}

/// Adds text that is not the user's to a module, such as a library's. Its functions take the place
/// of declarations, its Swift declarations are not printed, and its instructions have no span.
pub fn link(module: &mut Module, text: &str) -> Vec<Diagnostic> {
    let cx = Rc::clone(&module.context);
    let mut parser = Parser::new(text, &cx, module);
    parser.items();
    parser.finish()
}

/// Parses one type, with or without its `$`, in the context of a module. An empty module serves
/// for the standard library's types.
pub fn parse_type(module: &Module, text: &str) -> core::result::Result<Type, Diagnostic> {
    let mut scratch = Module::new(Rc::clone(&module.context));
    let mut parser = Parser::new(text, &module.context, &mut scratch);
    let ty = if parser.cursor.peek() == b'$' { parser.sil_type() } else { parser.ty() };
    let whole = |ty| match parser.cursor.is_done() {
        true => Ok(module.context.canonical(ty)),
        false => parser.cursor.expected("the end of the type"),
    };
    ty.and_then(whole).map_err(|error| *error)
}

struct Parser<'s, 'm> {
    cursor: Cursor<'s>,
    cx: &'m Context,
    module: &'m mut Module,
    diagnostics: Vec<Diagnostic>,
    is_users_text: bool,
    /// Whether anything so far could only be SIL.
    has_sil: bool,
    /// How many more operands had a type than had none.
    typed_lead: isize,

    depth: u32,
    generic_scope: GenericScope,
    /// The type that a text starts with in a generic scope, and its length.
    spellings: HashMap<(&'s str, u32), (Type, usize)>,

    body: Body<'s>,
    defined: Vec<FuncId>,
    annotations: Vec<infer::Annotation>,
}

impl<'s, 'm> Parser<'s, 'm> {
    fn new(text: &'s str, cx: &'m Context, module: &'m mut Module) -> Self {
        Self {
            cursor: Cursor::new(text),
            cx,
            module,
            diagnostics: Vec::new(),
            is_users_text: false,
            has_sil: false,
            typed_lead: 0,
            depth: 0,
            generic_scope: GenericScope::default(),
            spellings: HashMap::new(),
            body: Body::default(),
            defined: Vec::new(),
            annotations: Vec::new(),
        }
    }

    /// Types are resolved last, since a declaration may follow its uses.
    fn finish(mut self) -> Vec<Diagnostic> {
        infer::complete_module(self.module, &self.defined);
        for annotation in core::mem::take(&mut self.annotations) {
            annotation.check(self.cx).into_iter().for_each(|error| self.report(error));
        }
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        self.diagnostics
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        // Warnings stop earlier, so that they cannot crowd out an error.
        let room =
            if diagnostic.is_error() { limits::DIAGNOSTICS } else { limits::DIAGNOSTICS / 2 };
        if self.diagnostics.len() < room {
            self.diagnostics.push(diagnostic);
        }
    }

    fn has_given_up(&self) -> bool {
        self.diagnostics.len() >= limits::DIAGNOSTICS
    }

    /// The span to keep in the IR for the text since `start`.
    fn span_from(&self, start: usize) -> Span {
        if self.is_users_text { self.cursor.span_from(start) } else { Span::default() }
    }

    /// Items with commas between, and the closing bracket.
    fn list<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.cursor.eat(close) {
            if !items.is_empty() && !self.cursor.eat(b',') {
                return self.cursor.expected(&format!("`,` or `{}`", close as char));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn bracketed_symbol(&mut self) -> Result<Symbol> {
        let inside = self.cursor.bracketed()?;
        Ok(self.tidy_symbol(inside))
    }

    /// Text that is kept as written, but on one line and with plain spaces.
    fn tidy_symbol(&self, text: &str) -> Symbol {
        if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            return self.cx.symbol(text);
        }
        let plain = |it: char| if is_wide_space(it) { ' ' } else { it };
        self.cx.symbol(&text.chars().map(plain).collect::<String>())
    }
}
