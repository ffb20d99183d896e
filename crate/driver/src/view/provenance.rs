//! Where a line came from, and what it became.

use hashbrown::HashSet;

use crate::{
    history::{History, Place, Story},
    listing::{LineId, Listing},
};

/// A step may copy its own copies, as when it inlines a call that it has just inlined.
const LONGEST_CHAIN: usize = 64;

/// The line itself, then what it was one step earlier, and so on until it has no origin.
pub(super) fn ancestors(history: &dyn History, place: Place) -> impl Iterator<Item = Place> {
    std::iter::successors(Some(place), |&place| parent(history, place))
}

fn parent(history: &dyn History, place: Place) -> Option<Place> {
    let Place { mut function, step, mut line } = place;
    let earlier = step.checked_sub(1)?;
    if history.listing(function, earlier).language() != history.listing(function, step).language() {
        (function, line) = *history.story(function, step).origins.get(&line)?;
        let exists = history.listing(function, earlier).contains(line);
        return exists.then_some(Place { function, step: earlier, line });
    }
    for _ in 0..LONGEST_CHAIN {
        if history.listing(function, earlier).contains(line) {
            return Some(Place { function, step: earlier, line });
        }
        (function, line) = *history.story(function, step).origins.get(&line)?;
    }
    None
}

/// The lines of `function` after `step` that stand for `lines` of the step before, in order.
pub(super) fn heirs(
    history: &dyn History,
    function: usize,
    step: usize,
    lines: &[LineId],
) -> Vec<LineId> {
    let (listing, story) = (history.listing(function, step), history.story(function, step));
    let parents: HashSet<LineId> = lines.iter().copied().collect();
    let descends = |&line: &LineId| {
        parent(history, Place { function, step, line })
            .is_some_and(|parent| parent.function == function && parents.contains(&parent.line))
    };
    let candidates = lines.iter().chain(story.origins.keys()).copied();
    let mut heirs: Vec<LineId> =
        candidates.filter(|&line| listing.contains(line)).filter(descends).collect();
    if heirs.is_empty() {
        heirs.extend(lines.iter().filter_map(|&line| replacement(&story, &listing, line)));
    }
    heirs.sort_by_key(|&line| listing.position(line));
    heirs.dedup();
    heirs
}

fn replacement(story: &Story, listing: &Listing, line: LineId) -> Option<LineId> {
    let chain = std::iter::successors(Some(line), |line| story.replacements.get(line).copied());
    chain.skip(1).take(LONGEST_CHAIN).find(|&line| listing.contains(line))
}
