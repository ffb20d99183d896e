//! Control-flow graphs of any shape give the same answers in both interpreters and on the GPU.

use std::fmt::Write;

use fastrand::Rng;

use crate::{call, check_sil, compile, lower, parse_sil, sil_answers};

const INT: &str = "$Builtin.Int32";

/// A kernel whose block `n` has these successors; one past the last block is the return. Each block
/// mixes its number into a hash, branches on the hash, and counts down so that every call ends.
pub fn kernel(successors: &[Vec<usize>], may_trap: bool) -> String {
    let mut text = format!(
        "sil @kernel : $@convention(thin) (Builtin.Int32, Builtin.Int32) -> Builtin.Int32 {{\n\
         start(%seed : {INT}, %steps : {INT}):\n\
         %odd = integer_literal {INT}, 1664525\n%slot = alloc_stack {INT}\nstore %seed to %slot\n"
    );
    (0..8).for_each(|n| writeln!(text, "%k{n} = integer_literal {INT}, {n}").unwrap());
    text += "br b0(%seed, %k0, %steps)\n";
    for (n, targets) in successors.iter().enumerate() {
        let op = |name: &str, op: &str, operands: &str| {
            format!("%{name}{n} = builtin \"{op}_Int32\"({operands}) : {INT}\n")
        };
        text += &format!(
            "b{n}(%x{n} : {INT}, %y{n} : {INT}, %left{n} : {INT}):\n%id{n} = integer_literal {INT}, {n}\n"
        );
        text +=
            &(op("m", "mul", &format!("%x{n}, %odd")) + &op("s", "add", &format!("%m{n}, %id{n}")));
        text +=
            &(op("t", "lshr", &format!("%s{n}, %k7")) + &op("h", "xor", &format!("%t{n}, %s{n}")));
        text += &(op("less", "sub", &format!("%left{n}, %k1"))
            + &op("way", "and", &format!("%h{n}, %k7")));
        if n % 3 == 1 {
            text += &format!(
                "%old{n} = load %slot\n{}store %new{n} to %slot\n",
                op("new", "add", &format!("%old{n}, %h{n}"))
            );
        }
        if may_trap && n % 5 == 4 {
            text += &format!(
                "%bad{n} = builtin \"cmp_eq_Int32\"(%way{n}, %k3) : $Builtin.Int1\ncond_fail %bad{n}, \"in {n}\"\n"
            );
        }
        let cases = (1..targets.len()).map(|arm| format!(", case %k{arm}: e{n}_{arm}"));
        text += &format!("switch_value %way{n}{}, default e{n}_0\n", String::from_iter(cases));
        for (arm, &target) in targets.iter().enumerate() {
            // The first two arguments swap on some edges.
            let mixed =
                if arm % 2 == 0 { format!("%h{n}, %y{n}") } else { format!("%y{n}, %h{n}") };
            let jump = |to: usize| format!("br b{to}({mixed}, %less{n})\n");
            text += &format!("e{n}_{arm}:\n");
            if target <= n {
                text += &format!(
                    "%done{n}_{arm} = builtin \"cmp_slt_Int32\"(%left{n}, %k0) : $Builtin.Int1\n"
                );
                text += &format!(
                    "cond_br %done{n}_{arm}, on{n}_{arm}, back{n}_{arm}\non{n}_{arm}:\n{}back{n}_{arm}:\n",
                    jump(n + 1)
                );
            }
            text += &jump(target);
        }
    }
    text + &format!(
        "b{}(%x : {INT}, %y : {INT}, %left : {INT}):\n%stored = load %slot\ndealloc_stack %slot\n\
         %both = builtin \"sub_Int32\"(%x, %y) : {INT}\n%all = builtin \"xor_Int32\"(%both, %stored) : {INT}\nreturn %all\n}}\n",
        successors.len()
    )
}

pub fn calls() -> Vec<silscope_core::interpret::Call> {
    (0..12).map(|seed| call([seed * 7919, seed * 9])).collect()
}

#[test]
fn random_graphs_agree() {
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let (count, backward) = (random.usize(2..24), random.f32() / 2.0);
        let successors = Vec::from_iter((0..count).map(|n| {
            let arms = [1, 2, 2, 2, 3, 4][random.usize(..6)];
            let target = |_| {
                if random.f32() < backward {
                    random.usize(..=n)
                } else {
                    random.usize(n + 1..=count.min(n + 5))
                }
            };
            (0..arms).map(target).collect()
        }));
        let (what, text) = (format!("seed {seed}"), kernel(&successors, seed % 4 == 0));
        if seed % 5 == 0 {
            check_sil(&what, &text, &calls());
        } else {
            let (sil, entry) = parse_sil(&text);
            let expected = sil_answers(&sil, entry, &calls());
            compile(&what, lower(sil, entry).unwrap(), &calls(), &expected);
        }
    }
}

/// Graphs that would nest far deeper than a browser allows, if each branch and cycle had a construct.
pub fn deep_graphs() -> [(&'static str, Vec<Vec<usize>>); 3] {
    let ifs = (0..128).map(|n| if n < 64 { vec![n + 1, 127 - n] } else { vec![n + 1] });
    // Each of 33 blocks heads a loop, which one of the 11 blocks after them closes.
    let back = |latch: usize| (0..3).map(move |arm| 32 - 3 * (latch - 33) - arm);
    let loops = (0..44).map(|n| {
        [n + 1].into_iter().chain((n >= 33).then(|| back(n)).into_iter().flatten()).collect()
    });
    [
        ("nested ifs", ifs.collect()),
        ("nested loops", loops.collect()),
        ("early returns", (0..70).map(|n| vec![n + 1, 70]).collect()),
    ]
}

/// The function that merge-return has most to do in: its epilogue is nothing but the return.
pub fn with_bare_return(text: &str) -> String {
    let epilogue = text.rfind("%stored =").unwrap();
    format!("{}dealloc_stack %slot\nreturn %x\n}}\n", &text[..epilogue])
}

#[test]
fn random_graphs_with_early_returns_agree() {
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let count = random.usize(2..30);
        let successors = Vec::from_iter((0..count).map(|n| {
            let other = [count, count, random.usize(..=n), random.usize(n + 1..=count)];
            [n + 1].into_iter().chain((0..=n % 2).map(|_| other[random.usize(..4)])).collect()
        }));
        let (sil, entry) = parse_sil(&with_bare_return(&kernel(&successors, false)));
        let expected = sil_answers(&sil, entry, &calls());
        compile(&format!("seed {seed}"), lower(sil, entry).unwrap(), &calls(), &expected);
    }
}
