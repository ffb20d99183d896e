//! Inputs of any size.

use std::fmt::Write;

/// Unoptimized output of Swift 6.0 that its `sil-opt` can read back, without debug instructions.
pub const PROGRAMS: [(&str, &str); 2] = [
    ("orbit", include_str!("../../../../benches/programs/orbit.sil")),
    ("tokens", include_str!("../../../../benches/programs/tokens.sil")),
];

/// The program, with copies of its functions under new names until it has this many lines.
pub fn enlarged(program: &str, lines: usize) -> String {
    let definitions = program.split("\nsil ").filter(|item| item.contains("{\nbb0"));
    let definitions: String = definitions
        .filter_map(|item| Some(format!("\nsil {}\n}}\n", item.split_once("\n}")?.0)))
        .collect();
    let copies = 0..lines / definitions.lines().count();
    copies.fold(program.into(), |text, copy| {
        text + &definitions.replace("@$s5bench", &format!("@copy{copy}_"))
    })
}

/// A log in which each of this many passes changes one constant.
pub fn log(dumps: usize) -> String {
    let body = kernel(&(0..200).map(mix).collect::<String>());
    let dump = |number: usize| {
        let function = body.replacen(", 3\n", &format!(", {number}\n"), 1);
        format!("  *** SIL function after  #{number}, stage Late, pass 1: CSE (cse)\n{function}")
    };
    (0..dumps).map(dump).collect()
}

/// A function that grows in one direction, by its number of parts.
pub type Shape = (&'static str, fn(usize) -> String);

pub const SHAPES: [Shape; 5] = [
    ("functions", |count| enlarged(PROGRAMS[0].1, count * 10)),
    ("blocks", |count| kernel(&(0..count).map(|n| open_if(n) + &close_if(n)).collect::<String>())),
    ("nested ifs", |count| nested(count, close_if)),
    ("nested loops", |count| nested(count, |n| format!("  br head{n}\njoin{n}:\n"))),
    ("calls", calls),
];

const SIGNATURE: &str = "$@convention(thin) (Builtin.Int32) -> Builtin.Int32";

fn kernel(body: &str) -> String {
    format!(
        "sil @kernel : {SIGNATURE} {{\nentry(%x : $Builtin.Int32):\n  %slot = alloc_stack $Builtin.Int32\n  \
         store %x to %slot\n{body}  %result = load %slot\n  dealloc_stack %slot\n  return %result\n}}\n"
    )
}

fn mix(n: usize) -> String {
    format!(
        "  %old{n} = load %slot\n  %k{n} = integer_literal $Builtin.Int32, {}\n  \
         %scaled{n} = builtin \"mul_Int32\"(%old{n}, %k{n}) : $Builtin.Int32\n  \
         %new{n} = builtin \"xor_Int32\"(%scaled{n}, %x) : $Builtin.Int32\n  store %new{n} to %slot\n",
        2 * n + 3
    )
}

fn open_if(n: usize) -> String {
    format!(
        "  br head{n}\nhead{n}:\n{}  %less{n} = builtin \"cmp_slt_Int32\"(%new{n}, %x) : $Builtin.Int1\n  \
         cond_br %less{n}, then{n}, else{n}\nelse{n}:\n  br join{n}\nthen{n}:\n  store %k{n} to %slot\n",
        mix(n)
    )
}

fn close_if(n: usize) -> String {
    format!("  br join{n}\njoin{n}:\n")
}

fn nested(depth: usize, close: fn(usize) -> String) -> String {
    kernel(&(0..depth).map(open_if).chain((0..depth).rev().map(close)).collect::<String>())
}

fn calls(count: usize) -> String {
    let mut body = format!("  %f = function_ref @step : {SIGNATURE}\n");
    for n in 0..count {
        _ = write!(
            body,
            "  %a{n} = load %slot\n  %b{n} = apply %f(%a{n}) : {SIGNATURE}\n  store %b{n} to %slot\n"
        );
    }
    kernel(&mix(0)).replace("@kernel", "hidden @step") + &kernel(&body)
}
