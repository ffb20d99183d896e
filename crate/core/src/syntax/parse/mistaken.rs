//! Recognizing what people paste in place of SIL.

use super::cursor::Cursor;
use crate::diagnostic::{Diagnostic, Span};

const MAKE_SIL: &str = "to get SIL, run `swiftc -emit-sil -O yourfile.swift` and paste its output";

/// The one error to report for a text in which nothing is SIL, unless it is blank.
pub fn other_language(text: &str) -> Option<Diagnostic> {
    let first = Some(Cursor::new(text)).filter(|cursor| !cursor.is_done())?;
    let has_line = |starts: &[&str]| {
        text.lines().any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)))
    };
    let has_word = |words: &[&str]| text.split_whitespace().any(|word| words.contains(&word));

    let error = |message: &str| Diagnostic::error(first.next_span(), message);
    Some(if text.contains('\0') {
        error("this is not text").note(MAKE_SIL)
    } else if has_line(&["; ModuleID", "target triple", "define ", "source_filename"]) {
        error("this is LLVM IR, not SIL").note(MAKE_SIL)
    } else if has_line(&["bb0:", "bb0(", "%0 ="]) {
        error("these instructions stand in no function")
            .note("include the line that starts with `sil` and the closing `}`")
    } else if has_word(&["func", "let", "var", "struct", "class", "enum", "import"]) {
        error("this is Swift source, not SIL").note(MAKE_SIL)
    } else {
        error("this text holds no SIL").note(MAKE_SIL)
    })
}

/// The one error to report for a text that was captured from a terminal with its colours.
pub fn colour_codes(text: &str) -> Option<Diagnostic> {
    let at = text.find("\u{1b}[")?;
    let error =
        Diagnostic::error(Span::new(at..at + 2), "the text holds a terminal's colour codes");
    Some(error.note("save the SIL with `swiftc -o file.sil`, or copy it from the screen"))
}
