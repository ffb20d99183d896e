//! Parsing, printing, inference and verification.

mod errors;
mod library;
mod pasted;
mod properties;

use std::{fs, path::PathBuf};

use silscope_core::{diagnostic::Diagnostic, ir::Module, parse, syntax::print, verify};

/// The name and text of each SIL file in a folder of `tests/`.
fn files(folder: &str) -> Vec<(String, String)> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests").join(folder);
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths.iter().map(|it| (it.display().to_string(), fs::read_to_string(it).unwrap())).collect()
}

fn diagnostics(text: &str) -> Vec<Diagnostic> {
    let mut parsed = parse(text);
    parsed.diagnostics.extend(verify(&parsed.module));
    parsed.diagnostics
}

fn valid(text: &str) -> Module {
    assert_eq!(diagnostics(text), [], "in\n{text}");
    parse(text).module
}

fn reprint(text: &str) -> String {
    let module = valid(text);
    print(&module, module.dialect)
}

#[test]
fn files_print_back_as_they_are() {
    for (name, text) in files("syntax") {
        assert_eq!(reprint(&text), text, "{name}");
    }
}
