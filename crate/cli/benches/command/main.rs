//! Times each feature of the command, on small and large input. `SIL_OPT` may hold a command that
//! starts Swift's `sil-opt`, which is then timed on the same job.

mod inputs;
mod measure;

use std::{env, fs, path::Path};

use silscope_core::{
    history::Log,
    interpret::{Interpreter, find_entry},
    prelude,
};
use silscope_driver::{
    ir::Reading,
    pipeline::{Compilation, Pass, Unobserved},
    timeline::Timeline,
};

use crate::{
    inputs::{PROGRAMS, SHAPES, enlarged},
    measure::{Cost, seconds},
};

const SIX_PASSES: &str = "sroa,mem2reg,constant-propagation,cse,simplify-cfg,dce";
const SIX_PASSES_UPSTREAM: &str =
    "-module-name bench -sroa -mem2reg -performance-constant-propagation -cse -simplify-cfg -dce";
const LARGE: usize = 100_000;

fn main() {
    let filter = env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let sections: [(&str, fn()); 5] = [
        ("six-passes", six_passes),
        ("features", features),
        ("history", history),
        ("interpreter", interpreter),
        ("growth", growth),
    ];
    for (name, section) in sections.into_iter().filter(|(name, _)| name.contains(&filter)) {
        println!("\n{name}");
        section();
    }
}

/// Writes an input where the browser's benchmark finds it too, and gives its path.
fn save(name: &str, text: &str) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, text).expect("the target folder is writable");
    path.display().to_string()
}

fn silscope(words: &[&str]) -> Cost {
    Cost::of(&[&[env!("CARGO_BIN_EXE_silscope")], words].concat())
        .unwrap_or_else(|| panic!("silscope {words:?} failed"))
}

fn six_passes() {
    let peer = env::var("SIL_OPT").unwrap_or("sil-opt".into());
    for (name, program) in PROGRAMS {
        for text in [program.into(), enlarged(program, LARGE)] {
            let lines = text.lines().count();
            let file = save(
                &format!("{name}-{}.sil", if lines < LARGE { "small" } else { "large" }),
                &text,
            );
            let ours = silscope(&["opt", &file, "--passes", SIX_PASSES]);
            let words =
                peer.split_whitespace().chain(SIX_PASSES_UPSTREAM.split(' ')).chain([&*file]);
            let comparison = Cost::of(&words.collect::<Vec<_>>())
                .map_or("no sil-opt".into(), |peer| {
                    format!("sil-opt {peer}, {:.0} times as long", peer.seconds / ours.seconds)
                });
            println!("  {name:8}{lines:7} lines {ours}   {comparison}");
        }
    }
}

fn features() {
    let (_, program) = PROGRAMS[0];
    let files = [save("small.sil", program), save("large.sil", &enlarged(program, LARGE))];
    let calls = save("calls.txt", "12345, 100\n");
    for feature in [
        &["print"][..],
        &["verify"],
        &["opt", "-O"],
        &["diff", "-O"],
        &["run", "--calls", &calls],
        &["run", "-O", "--check-each", "--calls", &calls],
        &["emit", "--to", "spirv"],
        &["emit", "--to", "wgsl"],
    ] {
        let [small, large] = [0, 1].map(|size| silscope(&[feature, &[&files[size]]].concat()));
        let name =
            feature.iter().take_while(|&&word| word != "--calls").copied().collect::<Vec<_>>();
        println!("  {:22}small {small}   large {large}", name.join(" "));
    }
}

fn history() {
    for (name, program) in PROGRAMS {
        let ir =
            Reading::parse_and_verify(&enlarged(program, LARGE)).ir.expect("the program verifies");
        let (input, passes) = (Compilation::new(ir), Pass::optimize());
        let plain = seconds(|| {
            let mut compilation = input.clone();
            compilation.apply(&passes, &mut Unobserved).map(|()| compilation)
        });
        let recorded = seconds(|| Timeline::record(input.clone(), &passes));
        println!(
            "  {name:8}-O {:.0} ms, with history {:.2} times that",
            plain * 1e3,
            recorded / plain
        );
    }
}

fn interpreter() {
    for (name, program) in PROGRAMS {
        let mut module = silscope_core::parse(program).module;
        prelude::link(&mut module, &mut Log::default());
        let entry = find_entry(&module, "kernel").expect("the program has a kernel");
        let mut interpreter = Interpreter::new(&module, entry).expect("the kernel can run");
        let calls = interpreter.signature().parse_calls("12345, 100000").expect("the call fits");
        interpreter.run(&calls[0]).expect("the call runs");
        let steps = interpreter.steps() as f64;
        let rate = steps / seconds(|| interpreter.run(&calls[0])) / 1e6;
        println!("  {name:8}{rate:.0} million instructions a second");
    }
}

fn growth() {
    let report = |name: &str, command: &[&str], make: fn(usize) -> String, size: usize| {
        let [usual, tenfold] = [size, 10 * size]
            .map(|size| silscope(&[command, &[&save("grown", &make(size))]].concat()));
        let (time, memory) = (tenfold.seconds / usual.seconds, tenfold.megabytes / usual.megabytes);
        println!(
            "  {name:14}{:5}{tenfold}: {time:.1} times the time, {memory:.1} the memory",
            command[0]
        );
    };
    for (name, make) in SHAPES {
        report(name, &["opt", "-O"], make, 1000);
    }
    report("log", &["log"], inputs::log, 100);
}
