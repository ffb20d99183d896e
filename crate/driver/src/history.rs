//! What the viewer needs to know of a compilation, whichever compiler ran it.

use std::rc::Rc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::{
    diff::{Diff, RowKind},
    listing::{Language, LineId, Listing},
};

/// The versions of each function, step by step. Functions and steps go by their positions, and
/// step 0 is the input.
pub trait History {
    /// There is at least one.
    fn functions(&self) -> &[Function];

    /// The function to show first.
    fn opening(&self) -> usize;

    fn steps(&self, function: usize) -> Vec<Step>;

    /// The function as `step` leaves it. Views ask again and again, so keep it once it is made.
    fn listing(&self, function: usize, step: usize) -> Rc<Listing>;

    /// Why `step` did what it did to the function.
    fn story(&self, _function: usize, _step: usize) -> Rc<Story> {
        Rc::default()
    }

    /// The function just before and just after one of the rewrites of the step's story, if
    /// those versions can be had.
    fn around_rewrite(
        &self,
        _function: usize,
        _step: usize,
        _rewrite: usize,
    ) -> Option<[Listing; 2]> {
        None
    }

    /// The functions that `step` changes, where all functions go through the same steps.
    fn changed_by(&self, _step: usize) -> Vec<usize> {
        Vec::new()
    }

    /// What is known about a line beyond its text, such as types and ownership.
    fn facts(&self, _place: Place) -> Vec<Fact> {
        Vec::new()
    }

    /// The function's name in Swift, for a symbol that listings mention.
    fn swift_name(&self, symbol: &str) -> Option<String> {
        let function = self.functions().iter().find(|function| function.symbol == symbol)?;
        Some(function.name.clone())
    }

    /// The contents of a file that holds what `step` leaves.
    fn download(&self, function: usize, step: usize) -> Vec<u8> {
        self.listing(function, step).text().into_bytes()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Function {
    pub symbol: String,
    /// As Swift spells it, or else the symbol again.
    pub name: String,
}

/// One step, as it concerns one function.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Step {
    pub pass: String,
    pub description: String,
    /// Of the step's result.
    pub language: Language,
    pub changed: bool,
    /// Counts of instructions.
    pub added: usize,
    pub removed: usize,
    /// For all functions together.
    pub milliseconds: Option<f64>,
    /// Whether the step is there for the GPU's sake, not because the pipeline names it.
    pub implied: bool,
}

impl Step {
    /// A step that leaves the function as it is.
    pub fn idle(pass: &str, language: Language) -> Self {
        Self {
            pass: pass.into(),
            description: String::new(),
            language,
            changed: false,
            added: 0,
            removed: 0,
            milliseconds: None,
            implied: false,
        }
    }

    /// Step 0.
    pub fn input(listing: &Listing) -> Self {
        Self {
            description: "The function as it was given.".into(),
            added: listing.instructions().count(),
            ..Self::idle("input", listing.language())
        }
    }

    /// The step that turns one listing into the other.
    pub fn between(pass: &str, before: &Listing, after: &Listing) -> Self {
        let is_lowering = before.language() != after.language();
        let only_in = |one: &Listing, other: &Listing| {
            one.instructions().filter(|line| is_lowering || !other.contains(line.id)).count()
        };
        let differs =
            || Diff::new(before, after).rows().iter().any(|row| row.kind != RowKind::Same);
        let (added, removed) = (only_in(after, before), only_in(before, after));
        let changed = is_lowering || added + removed > 0 || differs();
        Self { changed, added, removed, ..Self::idle(pass, after.language()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub function: usize,
    pub step: usize,
    pub line: LineId,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Fact {
    pub subject: String,
    pub text: String,
}

/// What one step did to one function.
#[derive(Clone, Debug, Default)]
pub struct Story {
    pub rewrites: Vec<Rewrite>,
    pub refusals: Vec<Refusal>,
    /// For a new line, the function and the line that it was made from.
    pub origins: HashMap<LineId, (usize, LineId)>,
    /// For a line whose result is no longer used, the line whose result is used instead.
    pub replacements: HashMap<LineId, LineId>,
}

impl Story {
    /// The last rewrite that touched a line is the one that decided its fate.
    pub fn reason_for(&self, line: LineId) -> Option<&str> {
        let rewrite = self.rewrites.iter().rfind(|rewrite| rewrite.lines.contains(&line))?;
        Some(&rewrite.reason)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Rewrite {
    pub reason: String,
    pub lines: Vec<LineId>,
}

/// Why a line was left alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub line: LineId,
    pub obstacle: Option<LineId>,
    pub reason: String,
}
