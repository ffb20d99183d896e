//! Diagnostics with lines, columns and excerpts in place of byte offsets.

use serde::Serialize;
use silscope_core::diagnostic::{Diagnostic, Span};

/// How many characters of an excerpt are kept on either side of the place, and of the place itself.
const EXCERPT_MARGIN: usize = 48;
const EXCERPT_PLACE: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Problem {
    #[cfg_attr(feature = "typescript", tsify(type = "\"error\" | \"warning\""))]
    pub severity: &'static str,
    pub message: String,
    pub location: Option<Location>,
    pub labels: Vec<ProblemLabel>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ProblemLabel {
    pub message: String,
    pub location: Location,
}

/// A stretch of one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Location {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// Within the line, in the UTF-16 units by which JavaScript indexes a string.
    pub start: usize,
    pub end: usize,
    /// The text before the stretch, of it, and after it.
    pub excerpt: (String, String, String),
}

pub fn problems(diagnostics: &[Diagnostic], source: &str) -> Vec<Problem> {
    if diagnostics.is_empty() {
        return Vec::new();
    }
    let line_ends: Vec<usize> = source.match_indices('\n').map(|(at, _)| at).collect();
    let locate = |span: Span| (!span.is_nowhere()).then(|| locate(span, source, &line_ends));
    let problem = |diagnostic: &Diagnostic| Problem {
        severity: if diagnostic.is_error() { "error" } else { "warning" },
        message: diagnostic.message.clone(),
        location: locate(diagnostic.span),
        labels: (diagnostic.labels.iter())
            .filter_map(|label| {
                Some(ProblemLabel { message: label.message.clone(), location: locate(label.span)? })
            })
            .collect(),
        notes: diagnostic.notes.clone(),
    };
    diagnostics.iter().map(problem).collect()
}

fn locate(span: Span, source: &str, line_ends: &[usize]) -> Location {
    let start = source.floor_char_boundary(span.start as usize);
    let index = line_ends.partition_point(|&end| end < start);
    let line_start = index.checked_sub(1).map_or(0, |previous| line_ends[previous] + 1);
    let line_end = line_ends.get(index).copied().unwrap_or(source.len());
    let end = source.floor_char_boundary((span.end as usize).clamp(start, line_end));
    let (before, place) = (&source[line_start..start], source[start..end].trim_end_matches('\r'));
    let units = |text: &str| text.encode_utf16().count();
    Location {
        line: index + 1,
        column: before.chars().count() + 1,
        start: units(before),
        end: units(before) + units(place),
        excerpt: (
            tail(before.trim_start(), EXCERPT_MARGIN),
            head(place, EXCERPT_PLACE),
            head(source[end..line_end].trim_end(), EXCERPT_MARGIN),
        ),
    }
}

fn head(text: &str, length: usize) -> String {
    text.char_indices().nth(length).map_or(text.into(), |(at, _)| format!("{}…", &text[..at]))
}

fn tail(text: &str, length: usize) -> String {
    let cut = text.char_indices().nth_back(length);
    cut.map_or(text.into(), |(at, last)| format!("…{}", &text[at + last.len_utf8()..]))
}

/// A diagnostic on one line, for where there is no room to show its place.
pub fn sentence(diagnostic: &Diagnostic) -> String {
    let parts = [&diagnostic.message].into_iter().chain(&diagnostic.notes);
    parts.map(String::as_str).collect::<Vec<_>>().join("; ")
}
