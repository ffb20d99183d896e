//! All about one line: its uses, its live range, and its life through the steps.

use hashbrown::HashSet;
use serde::Serialize;

use super::{Selection, Viewpoint, flow::Flow, provenance};
use crate::{
    diff::Diff,
    history::{Fact, Place},
    listing::{Line, LineId, Listing, Role},
    names::is_value,
};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Inspection {
    pub line: Line,
    pub facts: Vec<Fact>,
    pub uses: Vec<Line>,
    /// The steps at which something happened to the line, first to last.
    pub life: Vec<LifeEvent>,
    pub before: Highlights,
    pub after: Highlights,
}

/// What to mark in one pane.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Highlights {
    /// The selected line, or what stands for it at this step.
    pub selected: Vec<LineId>,
    /// The names that those lines define.
    pub names: Vec<String>,
    pub live: Vec<LineId>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct LifeEvent {
    pub kind: EventKind,
    pub function: usize,
    pub step: usize,
    /// What the line is after the step.
    pub lines: Vec<Line>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    Written,
    Made,
    Changed,
    Became,
    Removed,
    /// The next language has no line of its own for it.
    Absorbed,
}

/// The lines that stand for the selected one after some step.
struct Generation {
    function: usize,
    step: usize,
    lines: Vec<LineId>,
}

impl Viewpoint<'_> {
    /// `None` if there is no such line.
    pub fn inspect(&self, selection: &Selection) -> Option<Inspection> {
        let place = self.place(selection)?;
        let listing = self.history.listing(place.function, place.step);
        let index = listing.position(place.line)?;
        let generations = self.generations(place);
        let [before, after] = self.versions();
        let highlights = |step, listing| {
            let is_shown = |one: &&Generation| (one.function, one.step) == (self.function, step);
            let lines = generations.iter().find(is_shown).map_or(&[][..], |one| &one.lines);
            highlights(listing, lines)
        };
        let earlier = [None].into_iter().chain(generations.iter().map(Some));
        Some(Inspection {
            line: listing.lines()[index].clone(),
            facts: self.history.facts(place),
            uses: uses(&listing, index).into_iter().map(|at| listing.lines()[at].clone()).collect(),
            life: earlier.zip(&generations).filter_map(|(old, new)| self.event(old, new)).collect(),
            before: highlights(self.base, &before),
            after: highlights(self.step, &after),
        })
    }

    fn generations(&self, place: Place) -> Vec<Generation> {
        let mut generations: Vec<Generation> = provenance::ancestors(self.history, place)
            .map(|Place { function, step, line }| Generation { function, step, lines: vec![line] })
            .collect();
        generations.reverse();
        let (function, mut lines) = (place.function, vec![place.line]);
        for step in place.step + 1..self.steps.len() {
            lines = provenance::heirs(self.history, function, step, &lines);
            generations.push(Generation { function, step, lines: lines.clone() });
            if lines.is_empty() {
                break;
            }
        }
        generations
    }

    fn event(&self, old: Option<&Generation>, new: &Generation) -> Option<LifeEvent> {
        let Generation { function, step, .. } = *new;
        let listing = self.history.listing(function, step);
        let kind = match old {
            None if step == 0 => EventKind::Written,
            None => EventKind::Made,
            Some(old) => {
                let earlier = self.history.listing(old.function, old.step);
                let is_same_kind =
                    old.function == function && earlier.language() == listing.language();
                if new.lines.is_empty() {
                    if is_same_kind { EventKind::Removed } else { EventKind::Absorbed }
                } else if !is_same_kind || old.lines != new.lines {
                    EventKind::Became
                } else if is_any_changed(&earlier, &listing, &new.lines) {
                    EventKind::Changed
                } else {
                    return None;
                }
            }
        };
        let story = self.history.story(function, step);
        let departed = old.filter(|old| old.function == function).map_or(&[][..], |old| &old.lines);
        let reason = departed.iter().chain(&new.lines).find_map(|&line| story.reason_for(line));
        let lines = new.lines.iter().filter_map(|&line| listing.line(line).cloned()).collect();
        Some(LifeEvent { kind, function, step, lines, reason: reason.map(str::to_owned) })
    }
}

fn is_any_changed(before: &Listing, after: &Listing, lines: &[LineId]) -> bool {
    if std::ptr::eq(before, after) {
        return false;
    }
    let diff = Diff::new(before, after);
    lines.iter().any(|&line| diff.is_changed(line))
}

fn uses(listing: &Listing, definition: usize) -> Vec<usize> {
    mentions(listing, definition, |_| true)
}

fn mentions(listing: &Listing, definition: usize, counts: fn(&&str) -> bool) -> Vec<usize> {
    let names = listing.names();
    let is_use = |&index: &usize| {
        let mut mentioned = names.mentions(&listing.lines()[index]);
        index != definition && mentioned.any(|(name, at)| at == definition && counts(&name))
    };
    (0..listing.lines().len()).filter(is_use).collect()
}

fn highlights(listing: &Listing, selected: &[LineId]) -> Highlights {
    let positions: Vec<usize> =
        selected.iter().filter_map(|&line| listing.position(line)).collect();
    let names: HashSet<&String> =
        positions.iter().flat_map(|&index| listing.names().defined_by(index)).collect();
    let mut names: Vec<String> = names.into_iter().cloned().collect();
    names.sort();
    let live = match positions[..] {
        [only] if selected[0].role() != Role::Frame => {
            Flow::new(listing).live_range(only, &mentions(listing, only, is_value))
        }
        _ => Vec::new(),
    };
    let live = live.into_iter().map(|index| listing.lines()[index].id).collect();
    Highlights { selected: selected.to_vec(), names, live }
}
