//! Kernels on a real WebGPU adapter. These need a Vulkan driver, spirv-val, Node.js and Chromium;
//! `cargo xtask test` sets them up.

mod chromium;
mod floats;
mod graphs;
mod integers;
mod kernels;
mod runner;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
};

use pollster::block_on;
use silscope_core::{
    history::Log,
    interpret::{Answer, Call, Interpreter, find_entry},
    ir, passes,
};
use silscope_gpu::Gpu;
use silscope_shader::{Module, PASSES, interpret, spirv::Spirv, validate};

static GPU: LazyLock<Gpu> =
    LazyLock::new(|| block_on(Gpu::open()).unwrap_or_else(|error| panic!("{error}")));

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The names and texts of the files in a folder of tests/gpu.
fn files(folder: &str) -> Vec<(String, String)> {
    let paths = fs::read_dir(root().join("tests/gpu").join(folder)).unwrap();
    let mut paths = Vec::from_iter(paths.map(|entry| entry.unwrap().path()));
    paths.sort();
    assert!(!paths.is_empty());
    let read = |path: &PathBuf| {
        (path.file_name().unwrap().to_str().unwrap().into(), fs::read_to_string(path).unwrap())
    };
    paths.iter().map(read).collect()
}

/// The rest of each line that starts with `// label:`.
fn directives(text: &str, label: &str) -> Vec<String> {
    let prefix = format!("// {label}: ");
    text.lines().filter_map(|line| line.trim().strip_prefix(&prefix)).map(String::from).collect()
}

fn call(arguments: impl IntoIterator<Item = u128>) -> Call {
    Call { arguments: arguments.into_iter().collect(), ..Call::default() }
}

fn parse_sil(text: &str) -> (ir::Module, ir::FuncId) {
    let module = silscope_core::parse(text)
        .into_result()
        .unwrap_or_else(|errors| panic!("{errors:?}\n{text}"));
    assert_eq!(silscope_core::verify(&module), []);
    let entry = find_entry(&module, "kernel").unwrap();
    (module, entry)
}

fn lower(
    mut sil: ir::Module,
    entry: ir::FuncId,
) -> Result<Module, silscope_core::diagnostic::Diagnostic> {
    for name in silscope_shader::sil_passes(&sil, entry) {
        (passes::find(name).unwrap().run)(&mut sil, &mut Log::default());
    }
    silscope_shader::structurize(&sil, entry, &mut Log::recording())
}

fn sil_answers(sil: &ir::Module, entry: ir::FuncId, calls: &[Call]) -> Vec<Answer> {
    let mut interpreter = Interpreter::new(sil, entry).unwrap();
    calls.iter().map(|call| interpreter.run(call).unwrap()).collect()
}

/// Traps must have the same message, too.
#[track_caller]
fn assert_answers(what: &str, calls: &[Call], found: &[Answer], expected: &[Answer]) {
    assert_eq!(found.len(), expected.len());
    for ((call, found), expected) in calls.iter().zip(found).zip(expected) {
        let is_same = match (found, expected) {
            (Answer::Trap(a), Answer::Trap(b)) => a.message == b.message,
            _ => found.agrees_with(expected),
        };
        assert!(is_same, "{what}: {:x?} gives\n{found:x?}, not\n{expected:x?}", call.arguments);
    }
}

/// Runs every pass, checks that each keeps the module valid and the answers the same, and writes
/// SPIR-V that spirv-val accepts.
fn compile(what: &str, mut module: Module, calls: &[Call], expected: &[Answer]) -> Spirv {
    let check = |step: &str, module: &Module| {
        let what = format!("{what}, after {step}");
        validate(module)
            .unwrap_or_else(|error| panic!("{what}: {error}\n{}", silscope_shader::print(module)));
        let found = Vec::from_iter(calls.iter().map(|call| interpret(module, call).unwrap()));
        assert_answers(&what, calls, &found, expected);
    };
    check("structurize", &module);
    for pass in PASSES {
        (pass.run)(&mut module, &mut Log::recording());
        check(pass.name, &module);
    }
    let spirv =
        silscope_shader::spirv::write(&module).unwrap_or_else(|error| panic!("{what}: {error}"));
    pipe(Command::new("spirv-val").args(["--target-env", "vulkan1.1", "-"]), &spirv.bytes());
    spirv
}

/// Gives what the command prints. It must succeed.
fn pipe(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    output.stdout
}

fn run(spirv: &Spirv, calls: &[Call]) -> Vec<Answer> {
    block_on(async { GPU.load(spirv).await?.run(calls).await })
        .unwrap_or_else(|error| panic!("{error}"))
}

/// Checks that SIL's interpreter, the shader interpreter after each pass, and the GPU all agree.
fn check_sil(what: &str, text: &str, calls: &[Call]) -> Vec<Answer> {
    let (sil, entry) = parse_sil(text);
    let expected = sil_answers(&sil, entry, calls);
    let module = lower(sil, entry).unwrap_or_else(|error| panic!("{what}: {error:?}"));
    assert_answers(what, calls, &run(&compile(what, module, calls, &expected), calls), &expected);
    expected
}

/// A kernel from operands of one type to the results of these builtins, each given as its name, its
/// operands and its type. It may use `%a`, `%b`, `%c` and `%no`.
fn builtin_kernel(ty: &str, builtins: &[(String, &str, String)]) -> String {
    let types = Vec::from_iter(builtins.iter().map(|(.., ty)| &**ty)).join(", ");
    let mut text = format!(
        "sil @kernel : $@convention(thin) ({ty}, {ty}, {ty}) -> ({types}) {{\n\
         bb0(%a : ${ty}, %b : ${ty}, %c : ${ty}):\n%no = integer_literal $Builtin.Int1, 0\n"
    );
    for (index, (name, operands, ty)) in builtins.iter().enumerate() {
        text += &format!("%r{index} = builtin \"{name}\"({operands}) : ${ty}\n");
    }
    let results = Vec::from_iter((0..builtins.len()).map(|index| format!("%r{index}"))).join(", ");
    text + &format!("%all = tuple ({results})\nreturn %all\n}}\n")
}
