//! Each file in tests/shader/STEP goes through that step, and must give its `.out` file. Run with
//! UPDATE_EXPECT=1 to rewrite those.

mod text;

use std::{
    fs,
    path::{Path, PathBuf},
};

use expect_test::expect_file;
use silscope_core::{
    history::Log,
    interpret::{Answer, Call, find_entry},
};
use silscope_shader::{Module, PASSES, interpret, parse, print, structurize, validate};

fn inputs(step: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/shader").join(step);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths = Vec::from_iter(paths.filter(|path| path.extension().unwrap() != "out"));
    paths.sort();
    assert!(!paths.is_empty());
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn answers(module: &Module) -> Vec<Answer> {
    let call =
        |n| Call { arguments: vec![n; module.signature().parameters.len()], ..Call::default() };
    (0..9).map(|n| interpret(module, &call(n)).unwrap()).collect()
}

/// The text must also read back as itself.
fn expect_module(input: &Path, module: &Module) {
    validate(module).unwrap();
    let text = print(module).to_string();
    assert_eq!(print(&parse(&text).unwrap()).to_string(), text);
    expect_file![input.with_extension("out")].assert_eq(&text);
}

fn check_pass(name: &str) {
    let pass = PASSES.iter().find(|pass| pass.name == name).unwrap();
    for (path, text) in inputs(name) {
        let mut module =
            parse(&text).unwrap_or_else(|error| panic!("{}: {error:?}", path.display()));
        let (before, mut log) = (module.clone(), Log::recording());
        (pass.run)(&mut module, &mut log);
        expect_module(&path, &module);
        assert_eq!(answers(&module), answers(&before), "{}", path.display());
        assert_eq!(
            log.rewrites.is_empty(),
            print(&module) == print(&before),
            "every change has a reason"
        );

        let once = print(&module);
        (pass.run)(&mut module, &mut Log::default());
        assert_eq!(print(&module), once, "a second run changes {}", path.display());
    }
}

#[test]
fn merge_return() {
    check_pass("merge-return");
}

#[test]
fn add_fuel() {
    check_pass("add-fuel");
}

#[test]
fn emulate_integers() {
    check_pass("emulate-integers");
}

#[test]
fn simplify_shader() {
    check_pass("simplify-shader");
}

#[test]
fn structurize_sil() {
    for (path, text) in inputs("structurize") {
        let sil = silscope_core::parse(&text).module;
        let module = structurize(&sil, find_entry(&sil, "kernel").unwrap(), &mut Log::default());
        expect_module(&path, &module.unwrap());
    }
}
