//! Chooses how to compute each operation on words: in line, or by a function of the library.

use alloc::vec::Vec;

use silscope_core::ids::Value;

use super::{
    part_types,
    words::{Wide, Words},
};
use crate::{
    ir::{Kind, Op, Type, Values},
    library,
};

/// A `bool`, a float or a word as a result.
fn single(value: Value) -> Wide {
    Wide { words: [value].into_iter().collect(), width: 32 }
}

impl Words<'_, '_> {
    pub fn expand(&mut self, op: Op, operands: &[Wide], from: Type, to: Type) -> Wide {
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        match op {
            Op::Add | Op::Sub => self.add_or_sub(op, a, b),
            Op::Mul => {
                let words = self.product(a, b, a.words.len());
                self.wrap(words, a.width)
            }
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => self.divide(op, a, b),
            Op::And | Op::Or | Op::Xor => self.bitwise(op, a, b),
            Op::Not => {
                let ones = self.constant(from, u128::MAX);
                self.bitwise(Op::Xor, a, &ones)
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift(op, a, b.words[0]),
            Op::Clz | Op::Ctz | Op::Popcount => self.count(op, a),
            Op::Eq => single(self.equal(a, b)),
            Op::Ne => {
                let equal = self.equal(a, b);
                single(self.editor.not(equal))
            }
            Op::ULt | Op::ULe | Op::SLt | Op::SLe => single(self.compare(op, a, b)),
            Op::ZExt | Op::Trunc => self.wrap(a.words.clone(), to.width()),
            Op::SExt => {
                let mut words = self.signed_words(a);
                words.resize(to.words(), self.sign_word(a));
                self.wrap(words, to.width())
            }
            Op::UToF | Op::SToF => single(self.make_float(op, a)),
            Op::FToU | Op::FToS if to.words() == 1 => {
                let word = self.editor.convert(op, &a.words, Type::WORD);
                self.wrap(single(word).words, to.width())
            }
            Op::FToU | Op::FToS => {
                Wide { words: self.call("float_to", to, &[a], &[to]), width: to.width() }
            }
            _ => single(self.overflows(op, a, b)),
        }
    }

    fn call(&mut self, name: &str, ty: Type, operands: &[&Wide], results: &[Type]) -> Values {
        let helper = library::link_for(self.editor.module, name, ty);
        let args: Values = operands.iter().flat_map(|wide| wide.words.iter().copied()).collect();
        let results = Vec::from_iter(results.iter().copied().flat_map(part_types));
        self.editor.emit(Kind::Call(helper), &args, &results)
    }

    fn divide(&mut self, op: Op, a: &Wide, b: &Wide) -> Wide {
        let (is_signed, ty) = (matches!(op, Op::SDiv | Op::SRem), a.ty());
        if a.words.len() == 1 {
            let [a, b] = [a, b].map(|x| if is_signed { self.signed_words(x)[0] } else { x.top() });
            let word = self.op(op, a, b);
            return self.wrap(single(word).words, ty.width());
        }
        let wants_quotient = matches!(op, Op::UDiv | Op::SDiv);
        let power = self.bits(b).filter(|&bits| bits.is_power_of_two() && bits < ty.sign_bit());
        if let (Some(divisor), true) = (power, is_signed) {
            return self.divide_by_power(a, divisor, wants_quotient);
        }
        let name = if is_signed { "divide_signed" } else { "divide_unsigned" };
        let both = self.call(name, ty, &[a, b], &[ty, ty]);
        let (quotient, remainder) = both.split_at(a.words.len());
        Wide { words: if wants_quotient { quotient } else { remainder }.into(), width: a.width }
    }

    /// A shift rounds down, so a negative number first gains all but one of the divisor.
    fn divide_by_power(&mut self, a: &Wide, divisor: u128, wants_quotient: bool) -> Wide {
        let signs = Wide { words: Values::from_elem(self.sign_word(a), a.words.len()), ..*a };
        let low_bits = self.constant(a.ty(), divisor - 1);
        let bias = self.bitwise(Op::And, &signs, &low_bits);
        let biased = self.add_or_sub(Op::Add, a, &bias);
        if wants_quotient {
            let count = self.editor.word(divisor.ilog2());
            return self.shift(Op::AShr, &biased, count);
        }
        let rest = self.bitwise(Op::And, &biased, &low_bits);
        self.add_or_sub(Op::Sub, &rest, &bias)
    }

    fn make_float(&mut self, op: Op, a: &Wide) -> Value {
        if a.words.len() > 1 {
            let name = if op == Op::SToF { "float_from_signed" } else { "float_from_unsigned" };
            return self.call(name, a.ty(), &[a], &[Type::Float])[0];
        }
        let word = if op == Op::SToF { self.signed_words(a)[0] } else { a.top() };
        if op == Op::SToF || self.editor.bound(word) < Type::WORD.sign_bit() {
            return self.editor.convert(Op::SToF, &[word], Type::Float);
        }
        // Both halves convert exactly, which leaves one rounding, in the sum.
        let [high, low] = [(Op::LShr, 16), (Op::And, 0xffff)].map(|(op, bits)| {
            let half = self.editor.op_with(op, word, bits);
            self.editor.convert(Op::SToF, &[half], Type::Float)
        });
        let high = self.editor.op_with(Op::FMul, high, 65536_f32.to_bits().into());
        self.op(Op::FAdd, high, low)
    }

    fn overflows(&mut self, op: Op, a: &Wide, b: &Wide) -> Value {
        if let Some(answer) = self.bits(b).and_then(|b| self.overflows_with(op, a, b)) {
            return answer;
        }
        match op {
            Op::UAddOverflows => {
                let sum = self.add_or_sub(Op::Add, a, b);
                self.compare(Op::ULt, &sum, a)
            }
            Op::USubOverflows => self.compare(Op::ULt, a, b),
            Op::SAddOverflows | Op::SSubOverflows => {
                // The result's sign differs from that of two terms that agree.
                let is_sum = op == Op::SAddOverflows;
                let result = self.add_or_sub(if is_sum { Op::Add } else { Op::Sub }, a, b);
                let first = self.bitwise(Op::Xor, a, &result);
                let second = self.bitwise(Op::Xor, b, if is_sum { &result } else { a });
                let both = self.bitwise(Op::And, &first, &second);
                self.is_negative(&both)
            }
            Op::UMulOverflows => {
                let mut words = self.product(a, b, 2 * a.words.len());
                let width = 32 * words.len() as u32;
                let kept = self.wrap(words.clone(), a.width);
                let kept = self.wrap(kept.words, width);
                let fits = self.equal(&Wide { words: core::mem::take(&mut words), width }, &kept);
                self.editor.not(fits)
            }
            _ if a.width <= 16 => {
                let [x, y] = [a, b].map(|operand| self.signed_words(operand)[0]);
                let product = self.op(Op::Mul, x, y);
                let kept = self.wrap(single(product).words, a.width);
                let kept = self.signed_words(&kept)[0];
                self.op(Op::Ne, product, kept)
            }
            _ => self.call("product_overflows", a.ty(), &[a, b], &[Type::BOOL])[0],
        }
    }

    /// With a constant operand, the other one overflows outside a known range.
    fn overflows_with(&mut self, op: Op, a: &Wide, b: u128) -> Option<Value> {
        let ty = a.ty();
        let (most, signed) = ((ty.sign_bit() - 1) as i128, ty.scalar().signed(b));
        let least = -most - 1;
        let (low, high) = match op {
            Op::UAddOverflows => return Some(self.exceeds(Op::ULt, a, ty.mask() - b)),
            Op::UMulOverflows => return Some(self.exceeds(Op::ULt, a, ty.mask().checked_div(b)?)),
            Op::SAddOverflows => (least - signed.min(0), most - signed.max(0)),
            Op::SSubOverflows => (least + signed.max(0), most + signed.min(0)),
            Op::SMulOverflows if signed > 0 => (least / signed, most / signed),
            Op::SMulOverflows if signed < -1 => (most / signed, least / signed),
            _ => return None,
        };
        let mut outside = self.editor.boolean(false);
        if high < most {
            outside = self.exceeds(Op::SLt, a, high as u128);
        }
        if low > least {
            let limit = self.constant(ty, low as u128);
            let below = self.compare(Op::SLt, a, &limit);
            outside = self.op(Op::Or, outside, below);
        }
        Some(outside)
    }

    fn exceeds(&mut self, less: Op, a: &Wide, limit: u128) -> Value {
        let limit = self.constant(a.ty(), limit);
        self.compare(less, &limit, a)
    }
}
