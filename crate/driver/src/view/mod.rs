//! What the page draws and `silscope diff` prints, derived from any [`History`].

mod comparison;
mod flow;
mod graph;
mod inspection;
mod provenance;

use std::rc::Rc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

pub use self::{
    comparison::{Cell, Comparison, Fold, Row},
    graph::Graph,
    inspection::Inspection,
};
use crate::{
    history::{History, Place, Step},
    listing::{LineId, Listing},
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
    /// Shows only this rewrite of the step, counted from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewrite: Option<usize>,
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
    /// How many rewrites there are to step through.
    pub rewrites: usize,
    pub rewrite: Option<ShownRewrite>,
    pub comparison: Comparison,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ShownRewrite {
    pub index: usize,
    pub reason: String,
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
    /// The one rewrite of the step to show.
    rewrite: Option<usize>,
    /// The function before and after that rewrite, if the history has those versions.
    replayed: Option<[Rc<Listing>; 2]>,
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
        let mut viewpoint = viewpoint.follow_survivor();
        if let Some(index) = focus.rewrite.filter(|&index| index < viewpoint.rewrites()) {
            let versions = history.around_rewrite(viewpoint.function, viewpoint.step, index);
            viewpoint.rewrite = Some(index);
            viewpoint.replayed = versions.map(|versions| versions.map(Rc::new));
        }
        viewpoint
    }

    /// What one step does to one function.
    pub fn at(history: &'a dyn History, function: usize, step: usize) -> Self {
        let steps = history.steps(function);
        let keys = step_keys(steps.iter().map(|step| step.pass.as_str()));
        Self {
            history,
            function,
            steps,
            keys,
            base: step.saturating_sub(1),
            step,
            rewrite: None,
            replayed: None,
        }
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

    /// The function before and after.
    fn versions(&self) -> [Rc<Listing>; 2] {
        match &self.replayed {
            Some(versions) => versions.clone(),
            None => [self.base, self.step].map(|step| self.history.listing(self.function, step)),
        }
    }

    fn rewrites(&self) -> usize {
        let is_one_pass = self.base + 1 == self.step
            && self.steps[self.base].language == self.steps[self.step].language;
        if !is_one_pass {
            return 0;
        }
        self.history.story(self.function, self.step).rewrites.len()
    }

    fn find(&self, key: Option<&str>) -> Option<usize> {
        self.keys.iter().position(|other| Some(other.as_str()) == key)
    }

    pub fn view(self, spelling: Spelling) -> View {
        let (comparison, rewrites) = (self.compare(spelling), self.rewrites());
        let Self { history, function, steps, keys, base, step, rewrite, .. } = self;
        let rewrite = rewrite.map(|index| ShownRewrite {
            index,
            reason: history.story(function, step).rewrites[index].reason.clone(),
        });
        let mut others = history.changed_by(step);
        others.retain(|&other| other != function);
        View { function, steps, keys, base, step, others, rewrites, rewrite, comparison }
    }

    fn place(&self, selection: &Selection) -> Option<Place> {
        let step = self.find(Some(&selection.step))?;
        let exists = self.history.listing(self.function, step).contains(selection.line);
        exists.then_some(Place { function: self.function, step, line: selection.line })
    }
}

fn step_keys<'a>(passes: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut runs: HashMap<&str, usize> = HashMap::new();
    passes
        .map(|pass| match *runs.entry(pass).and_modify(|count| *count += 1).or_insert(1) {
            1 => pass.to_owned(),
            count => format!("{pass}.{count}"),
        })
        .collect()
}
