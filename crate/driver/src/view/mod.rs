//! What the page draws and `silscope diff` prints, derived from any [`History`].

mod comparison;
mod flow;
mod graph;
mod inspection;
mod provenance;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

pub use self::{
    comparison::{Cell, Comparison, Fold, Row},
    graph::Graph,
    inspection::Inspection,
};
use crate::{
    history::{History, Place, Step},
    listing::LineId,
};

/// What the user is looking at. It names things instead of counting them, so that it still points
/// at the same place after an edit, or in a later release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Focus {
    /// A symbol.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// A step's key. Without one, the first step that changes something is shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The key of the step to compare with, if not the one just before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<Selection>,
}

/// A line, and the key of a step after which it exists. Other steps show its relatives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Selection {
    pub step: String,
    pub line: LineId,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct View {
    pub function: usize,
    pub steps: Vec<Step>,
    /// For each step, its pass; the second run of `dce` is `dce.2`.
    pub keys: Vec<String>,
    pub base: usize,
    pub step: usize,
    /// The other functions that the step changes.
    pub others: Vec<usize>,
    pub comparison: Comparison,
}

/// How listings spell the functions that they mention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Spelling {
    Swift,
    Mangled,
}

/// Two versions of one function.
pub struct Viewpoint<'a> {
    history: &'a dyn History,
    function: usize,
    steps: Vec<Step>,
    keys: Vec<String>,
    base: usize,
    step: usize,
}

impl<'a> Viewpoint<'a> {
    /// Where the focus names something that does not exist, the default takes its place.
    pub fn new(history: &'a dyn History, focus: &Focus) -> Self {
        let functions = history.functions();
        let function = match &focus.function {
            Some(symbol) => functions.iter().position(|function| function.symbol == *symbol),
            None => Some(history.opening()),
        };
        let Some(function) = function else { return Self::new(history, &Focus::default()) };
        let mut viewpoint = Self::at(history, function, 0);
        let first_change = viewpoint.steps.iter().skip(1).position(|step| step.changed);
        let step = viewpoint.find(focus.step.as_deref()).or(first_change.map(|index| index + 1));
        viewpoint.step = step.unwrap_or(0);
        let base = viewpoint.find(focus.base.as_deref()).filter(|&base| base < viewpoint.step);
        viewpoint.base = base.unwrap_or(viewpoint.step.saturating_sub(1));
        viewpoint.follow_survivor()
    }

    /// What one step does to one function.
    pub fn at(history: &'a dyn History, function: usize, step: usize) -> Self {
        let steps = history.steps(function);
        let keys = step_keys(steps.iter().map(|step| step.pass.as_str()));
        Self { history, function, steps, keys, base: step.saturating_sub(1), step }
    }

    /// Steps after a function has gone, inlined or not wanted on the GPU, show one that is left.
    fn follow_survivor(self) -> Self {
        let Self { history, function, base, step, .. } = self;
        let is_gone = |at| history.listing(function, at).is_empty();
        let is_lowering = self.steps[base].language != self.steps[step].language;
        match history.changed_by(step).first() {
            Some(&survivor) if is_gone(step) && (is_gone(base) || is_lowering) => {
                Self { base, ..Self::at(history, survivor, step) }
            }
            _ => self,
        }
    }

    fn find(&self, key: Option<&str>) -> Option<usize> {
        self.keys.iter().position(|other| Some(other.as_str()) == key)
    }

    pub fn view(self, spelling: Spelling) -> View {
        let comparison = self.compare(spelling);
        let Self { history, function, steps, keys, base, step } = self;
        let mut others = history.changed_by(step);
        others.retain(|&other| other != function);
        View { function, steps, keys, base, step, others, comparison }
    }

    fn place(&self, selection: &Selection) -> Option<Place> {
        let step = self.find(Some(&selection.step))?;
        let exists = self.history.listing(self.function, step).contains(selection.line);
        exists.then_some(Place { function: self.function, step, line: selection.line })
    }
}

pub(crate) fn step_keys<'a>(passes: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut runs: HashMap<&str, usize> = HashMap::new();
    passes
        .map(|pass| match *runs.entry(pass).and_modify(|count| *count += 1).or_insert(1) {
            1 => pass.to_owned(),
            count => format!("{pass}.{count}"),
        })
        .collect()
}
