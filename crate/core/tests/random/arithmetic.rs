//! Integers, conditions and counted loops. Operands crowd around the values at which an identity
//! or a range stops holding.

use super::builder::Builder;

pub const EDGES: [i32; 14] =
    [0, 0, 1, 1, -1, 2, 4, 31, 127, -128, 255, i32::MAX, i32::MAX - 2, i32::MIN];

const COMPARISONS: [&str; 10] = [
    "cmp_eq", "cmp_ne", "cmp_slt", "cmp_sle", "cmp_sgt", "cmp_sge", "cmp_ult", "cmp_ule",
    "cmp_ugt", "cmp_uge",
];

impl Builder<'_> {
    fn any<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.rng.usize(..N)]
    }

    pub fn literal(&mut self, value: i32) -> String {
        self.define(format!("integer_literal $Builtin.Int32, {value}"))
    }

    /// Prefers recent ones, so that computations form chains.
    pub fn integer(&mut self) -> String {
        if self.one_in(4) {
            let value = if self.rng.bool() { self.any(EDGES) } else { self.rng.i32(-3..40) };
            return self.literal(value);
        }
        let count = self.scope.integers.len();
        let oldest = if self.rng.bool() { 0 } else { count.saturating_sub(3) };
        self.scope.integers[self.rng.usize(oldest..count)].clone()
    }

    pub fn low_bits(&mut self) -> String {
        let (number, mask) = (self.integer(), self.literal(3));
        self.compute("and", &number, &mask)
    }

    fn builtin(&mut self, name: &str, operands: &[&str], result: &str) -> String {
        self.define(format!("builtin \"{name}\"({}) : $Builtin.{result}", operands.join(", ")))
    }

    pub fn compute(&mut self, stem: &str, left: &str, right: &str) -> String {
        let result = if stem.starts_with("cmp") { "Int1" } else { "Int32" };
        self.builtin(&format!("{stem}_Int32"), &[left, right], result)
    }

    /// Often one that has been tested before, which later branches can then be decided by.
    pub fn condition(&mut self) -> String {
        let known = self.rng.choice(&self.scope.conditions).cloned();
        let condition = match (known, self.rng.u8(..8)) {
            (Some(known), 0 | 1) => return known,
            (Some(known), 2 | 3) => {
                let flag = self.any([0, -1]);
                let other = if self.rng.bool() {
                    self.condition()
                } else {
                    self.define(format!("integer_literal $Builtin.Int1, {flag}"))
                };
                let name =
                    self.any(["xor_Int1", "and_Int1", "or_Int1", "cmp_eq_Int1", "int_expect_Int1"]);
                self.builtin(name, &[&known, &other], "Int1")
            }
            (_, choice) => {
                let operand = if choice % 2 == 0 { Self::integer } else { Self::low_bits };
                let (stem, left, right) = (self.any(COMPARISONS), operand(self), operand(self));
                self.compute(stem, &left, &right)
            }
        };
        self.scope.conditions.push(condition.clone());
        condition
    }

    pub fn arithmetic(&mut self) {
        let (left, right) = (self.integer(), self.integer());
        let result = match self.rng.u8(..12) {
            0..3 => {
                let stem =
                    self.any(["sadd", "sadd", "ssub", "ssub", "smul", "uadd", "usub", "umul"]);
                self.checked(stem, &left, &right)
            }
            3 => {
                let (stem, distance) =
                    (self.any(["shl", "lshr", "ashr"]), self.any([0, 1, 7, 24, 31]));
                let distance =
                    if self.one_in(3) { self.low_bits() } else { self.literal(distance) };
                self.compute(stem, &left, &distance)
            }
            4 => {
                let (stem, divisor) =
                    (self.any(["sdiv", "srem", "udiv", "urem"]), self.any([1, 2, 3, 8, -2, 255]));
                let divisor = self.literal(divisor);
                self.compute(stem, &left, &divisor)
            }
            5 | 6 => self.through_another_width(&left, &right),
            7 => {
                let (name, condition) =
                    (self.any(["zext_Int1_Int32", "sext_Int1_Int32"]), self.condition());
                self.builtin(name, &[&condition], "Int32")
            }
            _ => {
                let stem = self.any(["add", "add", "sub", "mul", "xor", "and", "or"]);
                self.compute(stem, &left, &right)
            }
        };
        self.scope.integers.push(result);
        if self.rng.bool() {
            self.note();
        }
    }

    /// The overflow either traps or becomes a condition.
    fn checked(&mut self, stem: &str, left: &str, right: &str) -> String {
        let report = self.define("integer_literal $Builtin.Int1, -1");
        let pair = self.define(format!("builtin \"{stem}_with_overflow_Int32\"({left}, {right}, {report}) : $(Builtin.Int32, Builtin.Int1)"));
        let overflow = self.define(format!("tuple_extract {pair}, 1"));
        if self.one_in(3) {
            self.line(format!("cond_fail {overflow}, \"overflow\""));
        } else {
            self.scope.conditions.push(overflow);
        }
        self.define(format!("tuple_extract {pair}, 0"))
    }

    fn through_another_width(&mut self, left: &str, right: &str) -> String {
        let (other, extend) = (self.any(["Int8", "Int16", "Int64"]), self.any(["sext", "zext"]));
        let [there, back] = if other == "Int64" { [extend, "trunc"] } else { ["trunc", extend] };
        let [mut left, right] =
            [left, right].map(|it| self.builtin(&format!("{there}_Int32_{other}"), &[it], other));
        match self.rng.u8(..3) {
            0 => {
                let stem = self.any(COMPARISONS);
                let condition = self.builtin(&format!("{stem}_{other}"), &[&left, &right], "Int1");
                self.scope.conditions.push(condition);
            }
            1 => {
                let stem = self.any(["add", "sub", "mul", "and"]);
                left = self.builtin(&format!("{stem}_{other}"), &[&left, &right], other);
            }
            _ => {}
        }
        self.builtin(&format!("{back}_{other}_Int32"), &[&left], "Int32")
    }

    /// A few turns of `for index in first..<last`, or of the same downward.
    pub fn counted_loop(&mut self) {
        let (step, add, stays) = self.any([
            ("sadd", "add", "cmp_slt"),
            ("ssub", "sub", "cmp_sgt"),
            ("uadd", "add", "cmp_ult"),
        ]);
        let (first, count) = (self.integer(), self.low_bits());
        let last = self.compute(add, &first, &count);
        let [header, body, exit] = [(); 3].map(|()| self.fresh("bb"));
        let sum = self.integer();
        self.line(format!("br {header}({first}, {sum})"));
        let carried = self.block(&header, &["$Builtin.Int32".into(), "$Builtin.Int32".into()]);
        let stays = if self.one_in(3) { "cmp_ne" } else { stays };
        let stays = self.compute(stays, &carried[0], &last);
        self.line(format!("cond_br {stays}, {body}, {exit}"));
        self.scope.integers.extend(carried.iter().rev().cloned());

        let outside = self.scope.clone();
        self.scope.floor = self.scope.items.len();
        self.block(&body, &[]);
        self.statements(5);
        let (one, term) = (self.literal(1), self.integer());
        let (next, sum) =
            (self.checked(step, &carried[0], &one), self.compute("add", &carried[1], &term));
        self.end_all();
        self.line(format!("br {header}({next}, {sum})"));
        self.scope = outside;
        self.block(&exit, &[]);
    }
}
