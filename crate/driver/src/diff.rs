//! Aligns two listings by the identity of their lines, so that renumbering is never a change.

use hashbrown::{HashMap, HashSet};
use serde::Serialize;
use similar::{
    DiffTag,
    algorithms::{Capture, myers},
};

use crate::{
    listing::{Line, LineId, Listing},
    names::tokens,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum RowKind {
    Same,
    Changed,
    Added,
    Removed,
    /// A moved line has two rows: one where it was and one where it is.
    Moved,
    /// The line on the left became the line on the right, in another language.
    Lowered,
    /// Lines of two languages that stand side by side only to save room.
    Beside,
}

/// The positions of the lines that stand on one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    pub kind: RowKind,
    pub before: Option<usize>,
    pub after: Option<usize>,
}

/// A line cut into pieces that are in turn the same as in the other version, and different.
pub type Pieces = Vec<String>;

/// Compares two versions of a function in one language.
pub struct Diff<'a> {
    before: &'a Listing,
    after: &'a Listing,
    /// What each name that is spelled differently afterwards has become; `None` if it is gone.
    renamed: HashMap<&'a str, Option<&'a str>>,
}

impl<'a> Diff<'a> {
    pub fn new(before: &'a Listing, after: &'a Listing) -> Self {
        let mut renamed = HashMap::new();
        for (index, line) in before.lines().iter().enumerate() {
            let old = before.names().defined_by(index);
            let new = after.position(line.id).map_or(&[][..], |at| after.names().defined_by(at));
            for (position, name) in old.iter().enumerate() {
                // A block that gains or loses arguments keeps its label, which is its first name.
                let heir = if old.len() == new.len() || position == 0 {
                    new.get(position)
                } else {
                    new.iter().find(|other| *other == name)
                };
                if heir != Some(name) {
                    renamed.insert(name.as_str(), heir.map(String::as_str));
                }
            }
        }
        Self { before, after, renamed }
    }

    pub fn rows(&self) -> Vec<Pair> {
        let (before, after) = (self.before.lines(), self.after.lines());
        let sources = after.iter().map(|line| self.before.position(line.id));
        let mut rows = Vec::with_capacity(after.len());
        for stretch in stretches(sources, before.len(), after.len()) {
            let kind_in = |other: &Listing, line: &Line, alone| {
                if other.contains(line.id) { RowKind::Moved } else { alone }
            };
            rows.extend(stretch.before.map(|old| Pair {
                kind: kind_in(self.after, &before[old], RowKind::Removed),
                before: Some(old),
                after: None,
            }));
            rows.extend(stretch.after.map(|new| Pair {
                kind: kind_in(self.before, &after[new], RowKind::Added),
                before: None,
                after: Some(new),
            }));
            rows.extend(stretch.anchor.map(|(old, new)| Pair {
                kind: if self.is_changed(after[new].id) { RowKind::Changed } else { RowKind::Same },
                before: Some(old),
                after: Some(new),
            }));
        }
        rows
    }

    /// Whether a line that is in both versions says something else afterwards.
    pub fn is_changed(&self, id: LineId) -> bool {
        let (Some(old), Some(new)) = (self.before.line(id), self.after.line(id)) else {
            return false;
        };
        let (old, new) = (old.text.trim_start(), new.text.trim_start());
        if self.renamed.is_empty() {
            return old != new;
        }
        !tokens(old).map(|token| self.rename(token)).eq(tokens(new).map(Some))
    }

    /// Both versions of a changed line, with the operands that differ set apart.
    pub fn pieces(&self, id: LineId) -> Option<(Pieces, Pieces)> {
        /// Comparing takes quadratic time at worst, and nobody reads a line this long.
        const MOST_TOKENS: usize = 2000;
        let old: Vec<&str> = tokens(&self.before.line(id)?.text).collect();
        let new: Vec<&str> = tokens(&self.after.line(id)?.text).collect();
        if !self.is_changed(id) || old.len().max(new.len()) > MOST_TOKENS {
            return None;
        }
        let old_keys: Vec<Option<&str>> = old.iter().map(|token| self.rename(token)).collect();
        let new_keys: Vec<Option<&str>> = new.iter().copied().map(Some).collect();
        let mut pieces = (Pieces::new(), Pieces::new());
        let mut operations = Capture::new();
        let Ok(()) = myers::diff(&mut operations, &old_keys, 0..old.len(), &new_keys, 0..new.len());
        for operation in operations.ops() {
            let (tag, old_range, new_range) = operation.as_tag_tuple();
            append(&mut pieces.0, &old[old_range].concat(), tag);
            append(&mut pieces.1, &new[new_range].concat(), tag);
        }
        Some(pieces)
    }

    fn rename(&self, token: &'a str) -> Option<&'a str> {
        self.renamed.get(token).copied().unwrap_or(Some(token))
    }
}

fn append(pieces: &mut Pieces, text: &str, tag: DiffTag) {
    let differs = tag != DiffTag::Equal && !text.trim().is_empty();
    while pieces.is_empty() || pieces.len().is_multiple_of(2) != differs {
        pieces.push(String::new());
    }
    if let Some(last) = pieces.last_mut() {
        last.push_str(text);
    }
}

/// Aligns a listing with its translation, given the line that each translated line came from.
pub fn align_lowered(
    before: &Listing,
    after: &Listing,
    origin: impl Fn(LineId) -> Option<LineId>,
) -> Vec<Pair> {
    let sources: Vec<Option<usize>> =
        after.lines().iter().map(|line| before.position(origin(line.id)?)).collect();
    let mut seen = HashSet::new();
    let firsts = sources.iter().map(|source| source.filter(|&source| seen.insert(source)));
    let mut rows = Vec::with_capacity(sources.len());
    let mut last_source = None;
    for mut stretch in stretches(firsts, before.lines().len(), sources.len()) {
        // A long preamble stands above, so that the two headers are near each other.
        if last_source.is_none() && stretch.anchor.is_some() {
            let preamble = stretch.after.len().saturating_sub(stretch.before.len());
            let alone = |new| Pair { kind: RowKind::Beside, before: None, after: Some(new) };
            rows.extend(stretch.after.by_ref().take(preamble).map(alone));
        }
        // The further lines that one line became stay directly below the first.
        let mut rest = stretch.after.peekable();
        while let Some(new) =
            rest.next_if(|&new| sources[new].is_some() && sources[new] == last_source)
        {
            rows.push(Pair { kind: RowKind::Lowered, before: None, after: Some(new) });
        }
        while let (old, new) = (stretch.before.next(), rest.next())
            && old.or(new).is_some()
        {
            rows.push(Pair { kind: RowKind::Beside, before: old, after: new });
        }
        if let Some((old, new)) = stretch.anchor {
            rows.push(Pair { kind: RowKind::Lowered, before: Some(old), after: Some(new) });
            last_source = Some(old);
        }
    }
    rows
}

/// Lines without a partner, and the pair of partners that follows them.
struct Stretch {
    before: std::ops::Range<usize>,
    after: std::ops::Range<usize>,
    anchor: Option<(usize, usize)>,
}

/// Keeps as many partners in order as possible. `sources` gives each later line's earlier position.
fn stretches(
    sources: impl Iterator<Item = Option<usize>>,
    before_length: usize,
    after_length: usize,
) -> impl Iterator<Item = Stretch> {
    let partners: Vec<(usize, usize)> =
        sources.enumerate().filter_map(|(new, old)| Some((old?, new))).collect();
    let anchors = longest_rising(&partners).into_iter().map(Some).chain([None]);
    anchors.scan((0, 0), move |start, anchor| {
        let (old, new) = anchor.unwrap_or((before_length, after_length));
        let stretch = Stretch { before: start.0..old, after: start.1..new, anchor };
        *start = (old + 1, new + 1);
        Some(stretch)
    })
}

/// The longest subsequence whose first members rise, by patience sorting.
fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut pile_tops: Vec<usize> = Vec::new();
    let mut previous: Vec<Option<usize>> = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        let pile = pile_tops.partition_point(|&top| pairs[top].0 < pair.0);
        previous.push(pile.checked_sub(1).map(|left| pile_tops[left]));
        match pile_tops.get_mut(pile) {
            Some(top) => *top = index,
            None => pile_tops.push(index),
        }
    }
    let backwards = std::iter::successors(pile_tops.last().copied(), |&index| previous[index]);
    let mut rising: Vec<_> = backwards.map(|index| pairs[index]).collect();
    rising.reverse();
    rising
}
