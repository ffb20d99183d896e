//! A file that was read, and diagnostics that point into it.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use silscope_core::diagnostic::{Diagnostic, Span};
use silscope_driver::{
    ir::{Ir, Reading, error},
    swift_log::SwiftLog,
};

use crate::{Refused, Result, progress::during};

/// Above the limits of SIL and of pass logs, which give their own messages. This one ends an
/// endless pipe.
const MOST_BYTES: u64 = 512 << 20;

pub struct Source {
    name: String,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let is_piped = path == Path::new("-");
        let name = if is_piped { "<stdin>".into() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let read = if is_piped {
            io::stdin().take(MOST_BYTES + 1).read_to_end(&mut bytes)
        } else {
            File::open(path).and_then(|file| {
                bytes.reserve(file.metadata()?.len().min(MOST_BYTES) as usize + 1);
                file.take(MOST_BYTES + 1).read_to_end(&mut bytes)
            })
        };
        match read {
            Ok(length) if length as u64 <= MOST_BYTES => {
                // UTF-8, unless a byte order mark says otherwise.
                Ok(Self { name, text: encoding_rs::UTF_8.decode(&bytes).0.into_owned() })
            }
            Ok(_) => {
                Err(refuse(format!("{name} is larger than the limit of {} MB", MOST_BYTES >> 20)))
            }
            Err(cause) => Err(refuse(format!("cannot read {name}: {cause}"))),
        }
    }

    /// Reports the reading's warnings and errors.
    pub fn accept(&self, reading: Reading) -> Result<Ir> {
        for diagnostic in &reading.diagnostics {
            self.report(diagnostic);
        }
        reading.ir.ok_or(Refused)
    }

    pub fn verified(&self) -> Result<Ir> {
        self.accept(during("reading", || Reading::parse_and_verify(&self.text)))
    }

    pub fn into_log(mut self) -> Result<SwiftLog> {
        let log = SwiftLog::new(std::mem::take(&mut self.text));
        self.check(log)
    }

    pub fn check<T>(&self, outcome: Result<T, Diagnostic>) -> Result<T> {
        outcome.map_err(|diagnostic| {
            self.report(&diagnostic);
            Refused
        })
    }

    pub fn report(&self, diagnostic: &Diagnostic) {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&diagnostic.message));
        let primary = (AnnotationKind::Primary, diagnostic.span, None);
        let labels = diagnostic
            .labels
            .iter()
            .map(|label| (AnnotationKind::Context, label.span, Some(&label.message)));
        let places: Vec<_> =
            [primary].into_iter().chain(labels).filter(|(_, span, _)| !span.is_nowhere()).collect();
        if !places.is_empty() {
            // The renderer reads all that it is given, so it gets only the lines in question.
            let start =
                places.iter().map(|(_, span, _)| self.clamp(*span).start).min().unwrap_or(0);
            let end = places.iter().map(|(_, span, _)| self.clamp(*span).end).max().unwrap_or(0);
            let start = self.text[..start].rfind('\n').map_or(0, |at| at + 1);
            let end = self.text[end..].find('\n').map_or(self.text.len(), |at| end + at);
            let annotations = places.into_iter().map(|(kind, span, label)| {
                let range = self.clamp(span);
                kind.span(range.start - start..range.end - start).label(label)
            });
            let snippet = Snippet::source(&self.text[start..end]).line_start(self.line_of(start));
            group = group.element(snippet.path(&self.name).annotations(annotations));
        }
        group = group.elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)));
        anstream::eprintln!("{}", Renderer::styled().render(&[group]));
    }

    fn clamp(&self, span: Span) -> std::ops::Range<usize> {
        let [start, end] =
            [span.start, span.end].map(|at| self.text.floor_char_boundary(at as usize));
        start..end.max(start)
    }

    fn line_of(&self, offset: usize) -> usize {
        1 + self.text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count()
    }
}

/// Reports an error that is about no place in a file.
pub fn refuse(message: impl Into<String>) -> Refused {
    Source { name: String::new(), text: String::new() }.report(&error(message));
    Refused
}
