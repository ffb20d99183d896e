//! Each `tests/passes/PASS/NAME.sil` goes through that pass. `NAME.out` holds the functions that
//! come out, and the reasons. `UPDATE_EXPECT=1` rewrites those files.
//!
//! A file that starts with `// with support` gets the declarations of `tests/passes/support.sil`.
//! Each function whose name starts with `kernel` must give the same answers before and after.

mod arithmetic;
mod growth;
mod manual;

use std::{
    fs,
    path::{Path, PathBuf},
};

use expect_test::expect_file;
use silscope_core::{
    history::Log,
    interpret::{AnswerCheck, Signature},
    ir::{FuncId, Module},
    parse, passes,
    syntax::{function_lines, print},
    verify,
};

const ARGUMENTS: [&str; 5] = ["0", "1", "2", "-3", "7"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

fn valid(text: &str) -> Module {
    let mut parsed = parse(text);
    parsed.diagnostics.extend(verify(&parsed.module));
    assert_eq!(parsed.diagnostics, [], "in\n{text}");
    parsed.module
}

/// Every combination of a few small arguments.
fn answer_check(module: &Module, kernel: FuncId) -> AnswerCheck {
    let signature = Signature::of(module, kernel).unwrap();
    let extend = |lines: Vec<Vec<&'static str>>, _| {
        lines.iter().flat_map(|line| ARGUMENTS.map(|it| [&line[..], &[it]].concat())).collect()
    };
    let lines = signature.parameters.iter().fold(vec![vec![]], extend);
    let text: String = lines.iter().map(|line| line.join(", ") + "\n").collect();
    AnswerCheck::new(module, kernel, &signature.parse_calls(&text).unwrap()).unwrap()
}

/// Runs a pass, and checks all that must hold for any input.
fn run(pass: &str, module: &mut Module) -> Log {
    let is_kernel = |name| module.context.text(name).starts_with("kernel");
    let kernels = module.definitions().filter(|(_, function)| is_kernel(function.name));
    let checks: Vec<_> = kernels.map(|(id, _)| answer_check(module, id)).collect();
    let (mut log, mut unlogged) = (Log::recording(), module.clone());
    let transform = passes::find(pass).unwrap().run;
    transform(module, &mut log);
    transform(&mut unlogged, &mut Log::default());

    let text = print(module, module.dialect);
    assert_eq!(verify(module), [], "in\n{text}");
    valid(&text);
    assert_eq!(print(&unlogged, module.dialect), text, "the log changes the result");
    for mut check in checks {
        check.after_pass(pass, module).unwrap_or_else(|error| panic!("{error:?} in\n{text}"));
    }
    log
}

fn function_text(module: &Module, id: FuncId) -> String {
    function_lines(module, id, module.dialect)
        .iter()
        .map(|line| format!("{}\n", line.text))
        .collect()
}

fn report(module: &Module, log: &Log, id: FuncId) -> String {
    let rewrites = log.rewrites.iter().filter(|it| it.function == id);
    let refusals = log.refusals.iter().filter(|it| it.about.function == id);
    let reasons = rewrites.map(|it| format!("// {}\n", it.reason));
    let reasons: String =
        reasons.chain(refusals.map(|it| format!("// Kept: {}\n", it.reason))).collect();
    reasons + &function_text(module, id)
}

fn check_file(pass: &str, path: &Path) {
    let text = fs::read_to_string(path).unwrap();
    let support = match text.starts_with("// with support") {
        true => fs::read_to_string(root().join("tests/passes/support.sil")).unwrap(),
        false => String::new(),
    };
    let mut module = valid(&(support.clone() + &text));
    let log = run(pass, &mut module);
    let is_own = |name| !support.contains(&format!("] @{} :", module.context.text(name)));
    let own = module.definitions().filter(|(_, function)| is_own(function.name));
    let reports: Vec<String> = own.map(|(id, _)| report(&module, &log, id)).collect();
    expect_file![path.with_extension("out")].assert_eq(&reports.join("\n"));
}

#[test]
fn files_come_out_as_expected() {
    for folder in entries(&root().join("tests/passes")).iter().filter(|it| it.is_dir()) {
        for path in entries(folder).iter().filter(|it| it.extension().unwrap() == "sil") {
            println!("{}", path.display());
            check_file(folder.file_name().unwrap().to_str().unwrap(), path);
        }
    }
}

#[test]
fn the_pipeline_names_real_passes() {
    assert!(passes::OPTIMIZE.iter().all(|name| passes::find(name).is_some()));
}
