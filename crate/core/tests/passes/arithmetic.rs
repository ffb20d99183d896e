//! Random checked arithmetic on bytes, where overflows and the ends of ranges are common.

use std::fmt::Write;

use fastrand::Rng;
use silscope_core::{
    history::Log,
    interpret::{AnswerCheck, Call, find_entry},
    passes::{self, OPTIMIZE},
    syntax::print,
};

use super::valid;

const EDGES: [u8; 12] = [0, 1, 2, 3, 7, 15, 100, 126, 127, 128, 129, 255];
const PLAIN: [&str; 13] = [
    "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "sdiv", "udiv", "srem", "urem",
];
const CHECKED: [&str; 6] = ["sadd", "uadd", "ssub", "usub", "smul", "umul"];
const RELATIONS: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

struct Writer {
    rng: Rng,
    text: String,
    names: usize,
    /// The bytes that are in scope.
    values: Vec<String>,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn define(&mut self, inst: &str) -> String {
        let name = self.name("%v");
        self.line(&format!("{name} = {inst}"));
        name
    }

    fn builtin(&mut self, name: &str, operands: &[&str], result: &str) -> String {
        self.define(&format!("builtin \"{name}\"({}) : ${result}", operands.join(", ")))
    }

    /// Mostly a recent value, so that tests and sums are about the same ones.
    fn byte(&mut self) -> String {
        if self.rng.u8(..3) == 0 {
            let edge = self.pick(&EDGES) as i8;
            return self.define(&format!("integer_literal $Byte, {edge}"));
        }
        self.values[self.rng.usize(self.values.len().saturating_sub(3)..self.values.len())].clone()
    }

    fn widened(&mut self, byte: &str, width: u8) -> String {
        let how = self.pick(&["sext", "zext"]);
        self.builtin(
            &format!("{how}OrBitCast_Int8_Int{width}"),
            &[byte],
            &format!("Builtin.Int{width}"),
        )
    }

    fn condition(&mut self) -> String {
        let (left, right, relation) = (self.byte(), self.byte(), self.pick(&RELATIONS));
        let test = if self.rng.u8(..5) == 0 {
            let (left, right) = (self.widened(&left, 64), self.widened(&right, 64));
            self.builtin(&format!("cmp_{relation}_Int64"), &[&left, &right], "Bit")
        } else {
            self.builtin(&format!("cmp_{relation}_Int8"), &[&left, &right], "Bit")
        };
        if self.rng.u8(..3) > 0 {
            return test;
        }
        let other =
            if self.rng.bool() { self.condition() } else { self.pick(&["%true", "%false"]).into() };
        let join = self.pick(&["and", "or", "xor", "cmp_eq", "cmp_ne"]);
        self.builtin(&format!("{join}_Int1"), &[&test, &other], "Bit")
    }

    fn checked(&mut self, name: &str, operands: &[&str]) -> String {
        let pair = self.builtin(name, operands, "(Byte, Bit)");
        let (value, flag) = (
            self.define(&format!("tuple_extract {pair}, 0")),
            self.define(&format!("tuple_extract {pair}, 1")),
        );
        if self.rng.u8(..4) > 0 {
            self.line(&format!("cond_fail {flag}"));
        }
        value
    }

    fn operation(&mut self) -> String {
        let (left, right) = (self.byte(), self.byte());
        match self.rng.u8(..7) {
            0..4 => {
                let name = self.pick(&PLAIN);
                self.builtin(&format!("{name}_Int8"), &[&left, &right], "Byte")
            }
            4 | 5 => {
                let name = self.pick(&CHECKED);
                self.checked(&format!("{name}_with_overflow_Int8"), &[&left, &right, "%true"])
            }
            _ => {
                let (left, right, name) =
                    (self.widened(&left, 64), self.widened(&right, 64), self.pick(&PLAIN));
                let wide =
                    self.builtin(&format!("{name}_Int64"), &[&left, &right], "Builtin.Int64");
                let signs = self.pick(&["s_to_s", "s_to_u", "u_to_s", "u_to_u"]);
                self.checked(&format!("{signs}_checked_trunc_Int64_Int8"), &[&wide])
            }
        }
    }

    /// Some statements in a scope of their own, and a value that depends on all of them.
    fn body(&mut self, depth: u8) -> String {
        let outer = self.values.len();
        let mut digest = self.byte();
        for _ in 0..self.rng.u8(1..4) {
            let value = match self.rng.u8(..6) {
                0 | 1 if depth > 0 => self.branch(depth - 1),
                2 if depth > 0 => self.counting_loop(depth - 1),
                _ => self.operation(),
            };
            if self.rng.bool() {
                digest = self.builtin("add_Int8", &[&digest, &value], "Byte");
            } else {
                digest.clone_from(&value);
            }
            self.values.push(value);
        }
        self.values.truncate(outer);
        digest
    }

    fn branch(&mut self, depth: u8) -> String {
        let (condition, [yes, no, join], result) =
            (self.condition(), [0; 3].map(|_| self.name("b")), self.name("%v"));
        self.line(&format!("cond_br {condition}, {yes}, {no}"));
        for arm in [yes, no] {
            self.line(&format!("{arm}:"));
            let value = if self.rng.u8(..3) == 0 { self.byte() } else { self.body(depth) };
            self.line(&format!("br {join}({value})"));
        }
        self.line(&format!("{join}({result} : $Byte):"));
        result
    }

    fn counting_loop(&mut self, depth: u8) -> String {
        let (start, length) = (self.byte(), self.byte());
        let length = self.builtin("and_Int8", &[&length, "%three"], "Byte");
        let end = self.builtin("add_Int8", &[&start, &length], "Byte");
        if self.rng.bool() {
            let relation = self.pick(&["slt", "ult"]);
            let is_backwards =
                self.builtin(&format!("cmp_{relation}_Int8"), &[&end, &start], "Bit");
            self.line(&format!("cond_fail {is_backwards}"));
        }
        let ([head, body, exit], [counter, total]) =
            ([0; 3].map(|_| self.name("b")), [0; 2].map(|_| self.name("%v")));
        self.line(&format!(
            "br {head}({start}, {length})\n{head}({counter} : $Byte, {total} : $Byte):"
        ));
        let is_done = self.builtin("cmp_eq_Int8", &[&counter, &end], "Bit");
        self.line(&format!("cond_br {is_done}, {exit}, {body}\n{body}:"));
        self.values.extend([start, end, counter.clone()]);
        let (value, name) = (self.body(depth), self.pick(&CHECKED[..2]));
        let sum = self.builtin("add_Int8", &[&total, &value], "Byte");
        let next =
            self.checked(&format!("{name}_with_overflow_Int8"), &[&counter, "%one", "%true"]);
        self.line(&format!("br {head}({next}, {sum})\n{exit}:"));
        total
    }
}

fn program(seed: u64) -> String {
    let values = vec!["%a".into(), "%b".into()];
    let mut writer = Writer { rng: Rng::with_seed(seed), text: String::new(), names: 0, values };
    let result = writer.body(2);
    format!(
        "import Builtin
typealias Byte = Builtin.Int8
typealias Bit = Builtin.Int1
sil @kernel : $@convention(thin) (Byte, Byte) -> Byte {{
entry(%a : $Byte, %b : $Byte):
%true = integer_literal $Bit, -1
%false = integer_literal $Bit, 0
%one = integer_literal $Byte, 1
%three = integer_literal $Byte, 3
{}return {result}
}}",
        writer.text
    )
}

#[test]
fn checks_go_only_if_they_cannot_fail() {
    let pairs = EDGES.iter().flat_map(|&a| EDGES.map(|b| vec![a.into(), b.into()]));
    let calls: Vec<Call> = pairs.map(|arguments| Call { arguments, ..Call::default() }).collect();
    let seeds =
        std::env::var("SILSCOPE_ARITHMETIC_SEEDS").map_or(150, |count| count.parse().unwrap());
    let mut decided = 0;
    for seed in 0..seeds {
        let original = valid(&program(seed));
        let mut check =
            AnswerCheck::new(&original, find_entry(&original, "kernel").unwrap(), &calls).unwrap();
        for pipeline in [&["remove-redundant-overflow-checks"], OPTIMIZE] {
            let mut module = original.clone();
            let mut log = Log::recording();
            pipeline
                .iter()
                .for_each(|name| (passes::find(name).unwrap().run)(&mut module, &mut log));
            decided += log.rewrites.iter().filter(|it| it.reason.contains("cannot fail")).count();
            if let Err(error) = check.after_pass(&pipeline.join(","), &module) {
                panic!("seed {seed}: {error:?} in\n{}", print(&original, original.dialect));
            }
        }
    }
    assert!(decided as u64 > seeds / 4, "only {decided} checks were removed");
}
