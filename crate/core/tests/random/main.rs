//! Random programs in ownership SSA, through random pipelines. After every pass the module must
//! verify and give the same answers; at the end it must also survive printing.
//!
//! `SILSCOPE_SEEDS=0..100000` runs other seeds. A failure leaves the module as it was before the
//! guilty pass in cargo's temporary folder for tests.

mod arithmetic;
mod builder;
mod calls;
mod flow;
mod statements;
mod types;

use std::{env, fs, ops::Range, panic, path::Path};

use fastrand::Rng;
use silscope_core::{
    diagnostic::Diagnostic,
    history::Log,
    interpret::{Answer, AnswerCheck, Call, Interpreter, find_entry},
    ir::{Dialect, Module},
    parse,
    passes::{self, OPTIMIZE, PASSES, Pass},
    syntax::print,
    verify,
};

use self::{
    arithmetic::EDGES,
    types::{Kind, Passing, Signature, Ty},
};

const FUEL: u64 = 200_000;

const KERNEL: &str = "
sil [ossa] @kernel : $@convention(thin) (Builtin.Int32, Builtin.Int32) -> (Builtin.Int32, Builtin.Int32) {
bb0(%a : $Builtin.Int32, %b : $Builtin.Int32):
  %trace = global_addr @trace : $*Builtin.Int32
  store %b to [trivial] %trace
  %top = function_ref @top : $@convention(thin) (Builtin.Int32, Builtin.Int32) -> Builtin.Int32
  %result = apply %top(%a, %b) : $@convention(thin) (Builtin.Int32, Builtin.Int32) -> Builtin.Int32
  %effects = load [trivial] %trace
  %both = tuple (%result, %effects)
  return %both
}
";

/// Sizes vary widely, so that a fault soon shows in a small program too.
fn program(rng: &mut Rng) -> String {
    let mut text = String::from(include_str!("support.sil"));
    let (mut callees, size) = (Vec::new(), rng.choice([2, 4, 8, 16, 24]).unwrap());
    for index in 0..rng.u32(..=size.min(5)) {
        let (signature, budget) = (Signature::random(rng, format!("f{index}")), rng.u32(1..=size));
        text += &flow::function(rng, &signature, &callees, budget);
        callees.push(signature);
    }
    let parameters = vec![(Ty::Int, Passing::Owned); 2];
    let top = Signature {
        name: "top".into(),
        kind: Kind::Plain,
        is_generic: false,
        parameters,
        result: Ty::Int,
    };
    text + &flow::function(rng, &top, &callees, size + 2) + KERNEL
}

/// Often begins as `-O` does, since many passes only find work once others have run.
fn pipeline(rng: &mut Rng) -> Vec<&'static Pass> {
    let usual = match rng.u8(..4) {
        0 => OPTIMIZE.len(),
        1 => rng.usize(..OPTIMIZE.len()),
        _ => 0,
    };
    let usual = OPTIMIZE[..usual].iter().map(|name| passes::find(name).unwrap());
    usual.chain((0..rng.u8(1..12)).map(|_| rng.choice(PASSES).unwrap())).collect()
}

fn call(rng: &mut Rng) -> Call {
    let mut argument =
        || if rng.u8(..4) == 0 { rng.choice(EDGES).unwrap() } else { rng.i32(-8..64) };
    Call {
        arguments: [argument(), argument()].map(|it| u128::from(it as u32)).into(),
        ..Call::default()
    }
}

fn read(text: &str) -> Result<Module, Diagnostic> {
    let parsed = parse(text);
    let errors = parsed.diagnostics.into_iter().chain(verify(&parsed.module));
    errors.into_iter().find(Diagnostic::is_error).map_or(Ok(parsed.module), Err)
}

/// The text that shows the failure, and what went wrong.
type Failure = (String, String);

fn check(seed: u64) -> Result<Vec<Answer>, Failure> {
    let rng = &mut Rng::with_seed(seed);
    let text = program(rng);
    let calls = [(); 6].map(|()| call(rng));
    let invalid = |text: &str, what: &str, error: Diagnostic| {
        (
            text.to_owned(),
            format!(
                "{what}: {error} {:?} at `{}`",
                error.notes,
                text.get(error.span.range()).unwrap_or("")
            ),
        )
    };
    let mut module =
        read(&text).map_err(|error| invalid(&text, "the program is invalid", error))?;
    let entry = find_entry(&module, "kernel").unwrap();
    let mut answers = AnswerCheck::with_fuel(&module, entry, &calls, FUEL)
        .map_err(|error| invalid(&text, "the program does not run", error))?;
    for pass in pipeline(rng) {
        let before = module.clone();
        let run = panic::AssertUnwindSafe(|| {
            (pass.run)(
                &mut module,
                &mut if seed.is_multiple_of(2) { Log::recording() } else { Log::default() },
            );
            answers
                .after_pass(pass.name, &module)
                .map_err(|error| format!("{error} {:?}", error.notes))
        });
        let outcome =
            panic::catch_unwind(run).unwrap_or_else(|_| Err(format!("`{}` panics", pass.name)));
        outcome.map_err(|message| (print(&before, Dialect::Typeless), message))?;
    }
    let printed = print(&module, if rng.bool() { Dialect::Typed } else { Dialect::Typeless });
    let reread =
        read(&printed).map_err(|error| invalid(&printed, "the output cannot be read", error))?;
    let mut interpreter =
        Interpreter::new(&reread, find_entry(&reread, "kernel").unwrap()).unwrap();
    answers
        .compare("printing", |call| interpreter.run(call))
        .map_err(|error| invalid(&printed, "the output", error))?;
    Ok(answers.answers().into())
}

fn seeds() -> Range<u64> {
    let Ok(range) = env::var("SILSCOPE_SEEDS") else { return 0..300 };
    let (start, end) = range.split_once("..").expect("SILSCOPE_SEEDS is FIRST..END");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn passes_keep_the_answers_of_random_programs() {
    let (mut failures, mut answers) = (0, Vec::new());
    for seed in seeds() {
        match check(seed) {
            Ok(more) => answers.extend(more.iter().map(|it| matches!(it, Answer::Returned(_)))),
            Err((text, message)) => {
                let path =
                    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}.sil"));
                fs::write(&path, &text).unwrap();
                println!("{} ({} lines): {message}", path.display(), text.lines().count());
                failures += 1;
            }
        }
    }
    assert_eq!(failures, 0);
    let returned = answers.iter().filter(|&&it| it).count();
    println!("{returned} of {} calls return", answers.len());
    assert!(returned * 2 >= answers.len(), "programs that trap or run out of fuel test little");
}
