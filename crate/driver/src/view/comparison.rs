//! Two versions side by side, with the reason for each change.

use std::fmt::Write;

use hashbrown::{HashMap, HashSet};
use serde::Serialize;

use super::{Spelling, Viewpoint, provenance};
use crate::{
    diff::{Diff, Pair, Pieces, RowKind, align_lowered},
    history::{History, Place, Rewrite},
    listing::{Language, LineId, Listing, Role},
    names::tokens,
};

/// Unchanged rows that stay in sight on either side of a change.
const CONTEXT: usize = 3;
/// Folding fewer rows than this would hide more than it saves.
const SHORTEST_FOLD: usize = 4;
/// A reason is written out again after this many rows.
const SCREENFUL: usize = 24;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Comparison {
    pub before: Language,
    pub after: Language,
    pub rows: Vec<Row>,
    pub folds: Vec<Fold>,
    /// The reason for each rewrite that shows in the rows, in the order they happened.
    pub reasons: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Row {
    pub kind: RowKind,
    pub before: Option<Cell>,
    pub after: Option<Cell>,
    /// The rewrites that touched this row, as positions in `reasons`.
    pub rewrites: Vec<usize>,
    /// The rewrite whose reason is best written on this row.
    pub explains: Option<usize>,
    /// The rewrite that this row goes on with, whose reason is written not far above.
    pub continues: Option<usize>,
    /// Why the step left this line alone.
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Cell {
    pub id: LineId,
    /// The line's text. Every second piece differs from the other version.
    pub pieces: Vec<String>,
}

/// A stretch of rows that are unchanged, or no part of the rewrite on show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Fold {
    pub start: usize,
    pub end: usize,
}

impl Row {
    fn line(&self) -> Option<LineId> {
        self.after.as_ref().or(self.before.as_ref()).map(|cell| cell.id)
    }
}

impl Viewpoint<'_> {
    pub fn compare(&self, spelling: Spelling) -> Comparison {
        let [before, after] = self.versions();
        let (mut rows, mut reasons) = (self.rows(&before, &after), Vec::new());
        if before.language() == after.language() && self.rewrite.is_none() {
            reasons = self.attach_rewrites(&mut rows);
            place_reasons(&mut rows, &reasons);
        }
        self.attach_refusals(&mut rows, &after);
        if spelling == Spelling::Swift {
            use_swift_names(self.history, &mut rows);
        }
        let folds = match self.rewrite.filter(|_| self.replayed.is_none()) {
            // Without versions of its own, a rewrite is picked out of the whole step.
            Some(index) => {
                let story = self.history.story(self.function, self.step);
                let lines: HashSet<LineId> = story.rewrites[index].lines.iter().copied().collect();
                folds(&rows, |row| row.line().is_some_and(|line| lines.contains(&line)))
            }
            None => folds(&rows, |row| row.kind != RowKind::Same),
        };
        Comparison { before: before.language(), after: after.language(), rows, folds, reasons }
    }

    fn rows(&self, before: &Listing, after: &Listing) -> Vec<Row> {
        if before.language() != after.language() {
            let origin = |line| {
                let place = Place { function: self.function, step: self.step, line };
                let mut ancestors = provenance::ancestors(self.history, place);
                let found = ancestors.find(|ancestor| ancestor.step == self.base)?;
                (found.function == self.function).then_some(found.line)
            };
            let pairs = align_lowered(before, after, origin);
            return pairs.into_iter().map(|pair| row(pair, before, after, None)).collect();
        }
        let diff = Diff::new(before, after);
        let marked = |pair: Pair| {
            let pieces = match (pair.kind, pair.before, pair.after) {
                (RowKind::Changed | RowKind::Moved, Some(old), _) => {
                    diff.pieces(before.lines()[old].id)
                }
                (RowKind::Moved, _, Some(new)) => diff.pieces(after.lines()[new].id),
                _ => None,
            };
            row(pair, before, after, pieces)
        };
        diff.rows().into_iter().map(marked).collect()
    }

    /// Returns the reasons. A rewrite whose work a later one undid entirely is left out.
    fn attach_rewrites(&self, rows: &mut [Row]) -> Vec<String> {
        let mut rows_of: HashMap<LineId, Vec<usize>> = HashMap::new();
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| row.kind != RowKind::Same) {
            if let Some(line) = row.line() {
                rows_of.entry(line).or_default().push(index);
            }
        }
        let mut reasons = Vec::new();
        for step in self.base + 1..=self.step {
            for Rewrite { reason, lines } in &self.history.story(self.function, step).rewrites {
                let number = reasons.len();
                let mut shows = false;
                for &index in lines.iter().filter_map(|line| rows_of.get(line)).flatten() {
                    if rows[index].rewrites.last() != Some(&number) {
                        rows[index].rewrites.push(number);
                    }
                    shows = true;
                }
                match shows {
                    true if self.step - self.base == 1 => reasons.push(reason.clone()),
                    true => reasons.push(format!("{}: {reason}", self.steps[step].pass)),
                    false => {}
                }
            }
        }
        reasons
    }

    fn attach_refusals(&self, rows: &mut [Row], after: &Listing) {
        let story = self.history.story(self.function, self.step);
        let refusals: HashMap<LineId, _> =
            story.refusals.iter().map(|refusal| (refusal.line, refusal)).collect();
        for row in rows {
            let refusal = row.after.as_ref().and_then(|cell| refusals.get(&cell.id));
            row.refusal = refusal.map(|refusal| {
                let obstacle = refusal.obstacle.filter(|&line| line != refusal.line);
                match obstacle.and_then(|line| after.line(line)) {
                    Some(line) => format!("{} (in the way: {})", refusal.reason, line.text.trim()),
                    None => refusal.reason.clone(),
                }
            });
        }
    }
}

fn row(pair: Pair, before: &Listing, after: &Listing, pieces: Option<(Pieces, Pieces)>) -> Row {
    let cell = |listing: &Listing, index: Option<usize>, pieces: Option<Pieces>| {
        let line = &listing.lines()[index?];
        Some(Cell { id: line.id, pieces: pieces.unwrap_or_else(|| vec![line.text.clone()]) })
    };
    let (old, new) = pieces.unzip();
    Row {
        kind: pair.kind,
        before: cell(before, pair.before, old),
        after: cell(after, pair.after, new),
        rewrites: Vec::new(),
        explains: None,
        continues: None,
        refusal: None,
    }
}

/// A row with one empty side has room for a reason, so each run of those tells or names its own. A
/// rewrite that only changes lines in place is told at the first of them.
fn place_reasons(rows: &mut [Row], reasons: &[String]) {
    let mut told_at: HashMap<&str, (usize, usize)> = HashMap::new();
    let mut last = None;
    for (index, row) in rows.iter_mut().enumerate() {
        let deciding = match row.kind {
            RowKind::Added => row.rewrites.first(),
            RowKind::Removed | RowKind::Moved => row.rewrites.last(),
            _ => None,
        };
        let reason = deciding.map(|&rewrite| reasons[rewrite].as_str());
        if let Some((&rewrite, reason)) = deciding.zip(reason).filter(|_| reason != last) {
            match told_at.get(reason).filter(|(at, _)| index - at < SCREENFUL) {
                Some(&(_, told)) => row.continues = Some(told),
                None => {
                    row.explains = Some(rewrite);
                    told_at.insert(reason, (index, rewrite));
                }
            }
        }
        // Labels are in no rewrite, and break no run.
        if reason.is_some() || matches!(row.kind, RowKind::Same | RowKind::Changed) {
            last = reason;
        }
    }
    for (index, row) in rows.iter_mut().enumerate().filter(|(_, row)| row.kind == RowKind::Changed)
    {
        row.explains =
            row.rewrites.iter().copied().find(|&rewrite| !told_at.contains_key(&*reasons[rewrite]));
        if let Some(rewrite) = row.explains {
            told_at.insert(&reasons[rewrite], (index, rewrite));
        }
    }
}

fn use_swift_names(history: &dyn History, rows: &mut [Row]) {
    let mut spelled: HashMap<String, String> = HashMap::new();
    let cells = rows.iter_mut().flat_map(|row| row.before.iter_mut().chain(&mut row.after));
    for piece in cells.flat_map(|cell| &mut cell.pieces).filter(|piece| piece.contains("@$")) {
        let mut text = String::with_capacity(piece.len());
        for token in tokens(piece) {
            text += match token.strip_prefix('@').filter(|symbol| symbol.starts_with('$')) {
                None => token,
                Some(symbol) => spelled.entry_ref(token).or_insert_with(|| {
                    let name = history.swift_name(symbol).filter(|name| name != symbol);
                    name.map_or(token.to_owned(), |name| format!("@\"{name}\""))
                }),
            };
        }
        *piece = text;
    }
}

/// A listing without any change is there to be read, so none of it folds.
fn folds(rows: &[Row], is_change: impl Fn(&Row) -> bool) -> Vec<Fold> {
    let changes = rows.iter().enumerate().filter(|(_, row)| is_change(row));
    let mut folds = Vec::new();
    // The first row names the function.
    let mut start = 1;
    let mut fold = |start: usize, end: usize| {
        if end >= start + SHORTEST_FOLD {
            folds.push(Fold { start, end });
        }
    };
    for (index, _) in changes {
        fold(start, with_label(rows, index.saturating_sub(CONTEXT)));
        start = index + 1 + CONTEXT;
    }
    if start > 1 {
        fold(start, rows.len());
    }
    folds
}

/// Takes in the block's label when it is just above.
fn with_label(rows: &[Row], index: usize) -> usize {
    let is_label = |&at: &usize| rows[at].line().is_some_and(|line| line.role() == Role::Label);
    (index.saturating_sub(2)..=index).rev().find(is_label).unwrap_or(index)
}

impl Comparison {
    /// The rows that no fold hides, with `Err(count)` in the place of each fold.
    pub fn unfolded(&self) -> impl Iterator<Item = Result<&Row, usize>> {
        let mut folds = self.folds.iter().peekable();
        let mut index = 0;
        std::iter::from_fn(move || {
            if let Some(fold) = folds.next_if(|fold| fold.start == index) {
                index = fold.end;
                return Some(Err(fold.end - fold.start));
            }
            index += 1;
            self.rows.get(index - 1).map(Ok)
        })
    }

    /// A fenced `diff` block, with the reasons as comments.
    pub fn markdown(&self, title: &str) -> String {
        let mut body = format!("@@ {title} @@\n");
        for row in self.unfolded() {
            let Ok(row) = row else {
                body += "  …\n";
                continue;
            };
            if let Some(rewrite) = row.explains {
                _ = writeln!(body, "# {}", self.reasons[rewrite]);
            }
            let sides = match row.kind {
                RowKind::Same => [(' ', &row.after), (' ', &None)],
                _ => [('-', &row.before), ('+', &row.after)],
            };
            for (sign, cell) in sides {
                if let Some(cell) = cell {
                    _ = writeln!(body, "{sign} {}", cell.pieces.concat());
                }
            }
        }
        // The fence must be longer than any run of backticks in the user's text.
        let longest = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        format!("{fence}diff\n{body}{fence}\n")
    }
}
