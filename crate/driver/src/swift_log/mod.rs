//! The logs that swiftc writes under `-Xllvm -sil-print-all` or `-sil-print-functions=…`.
//!
//! Opening one only indexes it. A function's versions are parsed and matched when it is asked for.

mod index;
mod matching;
#[cfg(test)]
mod tests;

use std::{cell::RefCell, rc::Rc};

use hashbrown::{DefaultHashBuilder, HashMap};
use silscope_core::{
    diagnostic::{Diagnostic, Span},
    ir::{Dialect, FuncId, Module},
    mangling,
    syntax::{self, LineRole},
};

use self::{
    index::{Header, Index, Record},
    matching::{Matching, Shape},
};
use crate::{
    history::{Function, History, Step},
    listing::{Language, Line, LineId, Listing, Role},
};

/// Whether a text holds more than one dump from swiftc's pipeline. A single dump is plain SIL.
pub fn is_log(text: &str) -> bool {
    let line_at = |at: usize| text[at..].lines().next().unwrap_or_default();
    let starts = memchr::memmem::find_iter(text.as_bytes(), "*** SIL ");
    starts.filter_map(|at| Header::parse(line_at(at))).nth(1).is_some()
}

pub struct SwiftLog {
    text: String,
    index: Index,
    functions: Vec<Function>,
    /// The function that was asked for last. A whole log's listings would take too much memory.
    open: RefCell<Option<(usize, Rc<Versions>)>>,
}

struct Versions {
    steps: Vec<Step>,
    listings: Vec<Rc<Listing>>,
}

impl SwiftLog {
    pub fn new(text: String) -> Result<Self, Diagnostic> {
        let index = Index::new(&text);
        if index.records.is_empty() {
            let error = Diagnostic::error(
                Span::default(),
                "this is no pass log, or one without any function",
            );
            return Err(error.note(
                "to get one, run `swiftc -O -Xllvm -sil-print-all file.swift 2> passes.log`",
            ));
        }
        let describe = |record: &Record| {
            let name = record.comment.clone().or_else(|| mangling::swift_name(&record.symbol));
            Function { name: name.unwrap_or(record.symbol.clone()), symbol: record.symbol.clone() }
        };
        let functions = index.records.iter().map(describe).collect();
        Ok(Self { text, index, functions, open: RefCell::default() })
    }

    fn versions(&self, function: usize) -> Rc<Versions> {
        let mut open = self.open.borrow_mut();
        open.take_if(|(position, _)| *position != function);
        let (_, versions) = open.get_or_insert_with(|| (function, Rc::new(self.read(function))));
        Rc::clone(versions)
    }

    fn read(&self, function: usize) -> Versions {
        let mut reader = Reader::new();
        let mut versions = Versions { steps: Vec::new(), listings: Vec::new() };
        for version in &self.index.records[function].versions {
            let Header { pass, stage } = &self.index.headers[version.header];
            let listing = reader.next_listing(&self.text[version.text.clone()]);
            versions.steps.push(match versions.listings.last() {
                Some(before) => Step {
                    description: format!("One of swiftc's passes, in its stage “{stage}”."),
                    ..Step::between(pass, before, &listing)
                },
                None => Step {
                    description: format!(
                        "The function as the log first shows it, in the stage “{stage}”."
                    ),
                    ..Step::input(&listing)
                },
            });
            versions.listings.push(Rc::new(listing));
        }
        versions
    }
}

impl History for SwiftLog {
    fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The user's own function that most passes changed.
    fn opening(&self) -> usize {
        let interest =
            |(_, record): &(usize, &Record)| (!record.is_external, record.versions.len());
        self.index
            .records
            .iter()
            .enumerate()
            .max_by_key(interest)
            .map_or(0, |(position, _)| position)
    }

    fn steps(&self, function: usize) -> Vec<Step> {
        self.versions(function).steps.clone()
    }

    fn listing(&self, function: usize, step: usize) -> Rc<Listing> {
        let listings = &self.versions(function).listings;
        Rc::clone(&listings[step.min(listings.len() - 1)])
    }

    fn swift_name(&self, symbol: &str) -> Option<String> {
        let listed =
            self.index.position(symbol).map(|position| self.functions[position].name.clone());
        listed.or_else(|| mangling::swift_name(symbol))
    }
}

/// Reads the versions of one function in turn, and hands each line's identity on to the next.
struct Reader {
    /// The versions share its context, so that their types and names compare.
    empty: Module,
    hasher: DefaultHashBuilder,
    previous: Option<(Module, FuncId, HashMap<LineRole, LineId>)>,
    identities_given: u32,
}

impl Reader {
    fn new() -> Self {
        let empty = silscope_core::parse("").module;
        Self { empty, hasher: DefaultHashBuilder::default(), previous: None, identities_given: 0 }
    }

    fn next_listing(&mut self, text: &str) -> Listing {
        let mut module = self.empty.clone();
        let errors = syntax::link(&mut module, text);
        let Some((id, function)) = module.definitions().next() else {
            let explain = |error: &Diagnostic| Line {
                id: LineId::new(Role::Frame, 0),
                text: format!("// silscope cannot read this version: {error}"),
            };
            return Listing::new(
                Language::Sil,
                Vec::from_iter(errors.iter().find(|it| it.is_error()).map(explain)),
            );
        };

        let previous = self.previous.take();
        let new = Shape::new(&module, function, &self.hasher);
        let old =
            previous.as_ref().map(|(module, id, _)| Shape::new(module, &module[*id], &self.hasher));
        let matching = old.as_ref().map(|old| Matching::new(old, &new));
        let inherited = |role: LineRole| {
            let earlier = match role {
                LineRole::Inst(inst) => LineRole::Inst(matching.as_ref()?.earlier_inst(inst)?),
                LineRole::Label(block) => LineRole::Label(matching.as_ref()?.earlier_block(block)?),
                frame => frame,
            };
            previous.as_ref()?.2.get(&earlier).copied()
        };

        let mut identities = HashMap::new();
        let mut lines = Vec::new();
        for syntax::Line { role, text } in syntax::function_lines(&module, id, Dialect::Typeless) {
            let id = inherited(role).unwrap_or_else(|| self.new_identity(role));
            identities.insert(role, id);
            lines.push(Line { id, text });
        }
        self.previous = Some((module, id, identities));
        Listing::new(Language::Sil, lines)
    }

    fn new_identity(&mut self, role: LineRole) -> LineId {
        self.identities_given += 1;
        let role = match role {
            LineRole::Inst(_) => Role::Instruction,
            LineRole::Label(_) => Role::Label,
            LineRole::Header | LineRole::End => Role::Frame,
        };
        LineId::new(role, self.identities_given)
    }
}
