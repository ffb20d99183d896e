//! Arithmetic on integers that are lists of 32-bit words.
//!
//! Every step goes through the editor's folding, so constant and zero words cost nothing.

use silscope_core::ids::Value;

use crate::ir::{Editor, Op, Type, Values};

/// The bits above `width` are zero.
#[derive(Clone)]
pub struct Wide {
    pub words: Values,
    pub width: u32,
}

impl Wide {
    pub fn top(&self) -> Value {
        self.words[self.words.len() - 1]
    }

    /// The unused bits of the top word.
    pub fn spare(&self) -> u32 {
        32 * self.words.len() as u32 - self.width
    }

    pub fn ty(&self) -> Type {
        Type::Int(self.width as u8)
    }
}

pub struct Words<'a, 'b> {
    pub editor: &'a mut Editor<'b>,
}

impl Words<'_, '_> {
    pub fn operand(&mut self, parts: &[Value], ty: Type) -> Wide {
        let word = |&part| if ty == Type::BOOL { self.bit(part) } else { part };
        Wide { words: parts.iter().map(word).collect(), width: ty.width() }
    }

    pub fn constant(&mut self, ty: Type, bits: u128) -> Wide {
        let word = |index| self.editor.word(((bits & ty.mask()) >> (32 * index)) as u32);
        Wide { words: (0..ty.words()).map(word).collect(), width: ty.width() }
    }

    pub fn bits(&self, a: &Wide) -> Option<u128> {
        a.words.iter().rev().try_fold(0, |bits, &word| Some(bits << 32 | self.editor.bits(word)?))
    }

    /// One or zero.
    fn bit(&mut self, truth: Value) -> Value {
        self.editor.resize_natively(truth, Type::WORD)
    }

    pub fn op(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.editor.op(op, &[a, b])
    }

    /// Keeps so many bits, or adds zeros up to them.
    pub fn wrap(&mut self, mut words: Values, width: u32) -> Wide {
        words.resize(width.div_ceil(32) as usize, self.editor.word(0));
        let mut wide = Wide { words, width };
        let top = self.editor.op_with(Op::And, wide.top(), (u32::MAX >> wide.spare()).into());
        wide.words.pop();
        wide.words.push(top);
        wide
    }

    /// The top word, shifted so that the sign is its highest bit.
    fn aligned_top(&mut self, a: &Wide) -> Value {
        self.editor.op_with(Op::Shl, a.top(), a.spare().into())
    }

    /// The words, with the sign copied into the spare bits.
    pub fn signed_words(&mut self, a: &Wide) -> Values {
        let (mut words, aligned) = (a.words.clone(), self.aligned_top(a));
        words.pop();
        words.push(self.editor.op_with(Op::AShr, aligned, a.spare().into()));
        words
    }

    /// A word filled with the sign.
    pub fn sign_word(&mut self, a: &Wide) -> Value {
        let aligned = self.aligned_top(a);
        self.editor.op_with(Op::AShr, aligned, 31)
    }

    pub fn is_negative(&mut self, a: &Wide) -> Value {
        let aligned = self.aligned_top(a);
        self.editor.op_with(Op::SLt, aligned, 0)
    }

    pub fn bitwise(&mut self, op: Op, a: &Wide, b: &Wide) -> Wide {
        let words = a.words.iter().zip(&b.words).map(|(&a, &b)| self.op(op, a, b)).collect();
        Wide { words, width: a.width }
    }

    /// Adds or subtracts word by word. The carry out of the last word is dropped.
    pub fn carry_chain(&mut self, op: Op, a: &[Value], b: &[Value]) -> Values {
        let mut carry = self.editor.boolean(false);
        let mut words = Values::new();
        for (&x, &y) in a.iter().zip(b) {
            let (plain, carried) = (self.op(op, x, y), self.bit(carry));
            let word = self.op(op, plain, carried);
            words.push(word);
            if words.len() < a.len() {
                let [first, second] = match op {
                    Op::Add => [(plain, y), (word, carried)],
                    _ => [(x, y), (plain, carried)],
                }
                .map(|(less, more)| self.op(Op::ULt, less, more));
                carry = self.op(Op::Or, first, second);
            }
        }
        words
    }

    pub fn add_or_sub(&mut self, op: Op, a: &Wide, b: &Wide) -> Wide {
        let words = self.carry_chain(op, &a.words, &b.words);
        self.wrap(words, a.width)
    }

    /// The lowest `count` words of the unsigned product.
    pub fn product(&mut self, a: &Wide, b: &Wide, count: usize) -> Values {
        let mut total = Values::from_elem(self.editor.word(0), count);
        for (row, &x) in a.words.iter().enumerate() {
            for (op, start) in [(Op::Mul, row), (Op::MulHigh, row + 1)] {
                let Some(rest) = total.get(start..) else { continue };
                let mut terms: Values =
                    b.words.iter().take(rest.len()).map(|&y| self.op(op, x, y)).collect();
                terms.resize(rest.len(), self.editor.word(0));
                let sum = self.carry_chain(Op::Add, rest, &terms);
                total[start..].copy_from_slice(&sum);
            }
        }
        total
    }

    pub fn equal(&mut self, a: &Wide, b: &Wide) -> Value {
        let always = self.editor.boolean(true);
        a.words.iter().zip(&b.words).fold(always, |all, (&x, &y)| {
            let same = self.op(Op::Eq, x, y);
            self.op(Op::And, all, same)
        })
    }

    /// `op` is one of the four orderings. A higher word decides unless it is equal.
    pub fn compare(&mut self, op: Op, a: &Wide, b: &Wide) -> Value {
        let is_signed = matches!(op, Op::SLt | Op::SLe);
        let mut lower = None;
        for (index, (&x, &y)) in a.words.iter().zip(&b.words).enumerate() {
            let has_sign = is_signed && index + 1 == a.words.len();
            let (x, y) = if has_sign { (self.aligned_top(a), self.aligned_top(b)) } else { (x, y) };
            let or_equal = index == 0 && matches!(op, Op::ULe | Op::SLe);
            let test = [[Op::ULt, Op::ULe], [Op::SLt, Op::SLe]][usize::from(has_sign)];
            let holds = self.op(test[usize::from(or_equal)], x, y);
            lower = Some(lower.map_or(holds, |lower| {
                let same = self.op(Op::Eq, x, y);
                let tie_holds = self.op(Op::And, same, lower);
                self.op(Op::Or, holds, tie_holds)
            }));
        }
        lower.unwrap_or(a.top())
    }

    pub fn shift(&mut self, op: Op, a: &Wide, count: Value) -> Wide {
        let (mut words, fill) = match op {
            Op::AShr => (self.signed_words(a), self.sign_word(a)),
            _ => (a.words.clone(), self.editor.word(0)),
        };
        if let [word] = &mut words[..] {
            *word = self.op(op, *word, count);
            return self.wrap(words, a.width);
        }
        // Reversed, a left shift moves words the same way as a right shift.
        let (toward, away) = if op == Op::Shl { (Op::Shl, Op::LShr) } else { (Op::LShr, Op::Shl) };
        if op == Op::Shl {
            words.reverse();
        }
        for distance in [1, 2].into_iter().filter(|&distance| distance < a.words.len()) {
            let bit = self.editor.op_with(Op::And, count, 32 * distance as u128);
            let moves = self.editor.op_with(Op::Ne, bit, 0);
            for index in 0..words.len() {
                let moved = words.get(index + distance).copied().unwrap_or(fill);
                words[index] = self.editor.select(moves, moved, words[index]);
            }
        }
        let bits = self.editor.op_with(Op::And, count, 31);
        let other_bits = self.editor.op_with(Op::Xor, bits, 31);
        for index in 0..words.len() {
            let Some(&next) = words.get(index + 1) else {
                words[index] = self.op(op, words[index], bits);
                break;
            };
            // In two steps, because a shift by 32 would not give zero.
            let next = self.editor.op_with(away, next, 1);
            let (own, incoming) =
                (self.op(toward, words[index], bits), self.op(away, next, other_bits));
            words[index] = self.op(Op::Or, own, incoming);
        }
        if op == Op::Shl {
            words.reverse();
        }
        self.wrap(words, a.width)
    }

    pub fn count(&mut self, op: Op, a: &Wide) -> Wide {
        let mut words = a.words.clone();
        if op == Op::Ctz {
            let stopper = self.editor.op_with(Op::Or, a.top(), (!(u32::MAX >> a.spare())).into());
            words.pop();
            words.push(stopper);
            words.reverse();
        }
        // Zeros are counted from the last word, and on into the one before while words are zero.
        let mut total = self.editor.word(0);
        for word in words {
            let own = self.editor.op(op, &[word]);
            if op != Op::Popcount {
                let (is_zero, nothing) =
                    (self.editor.op_with(Op::Eq, word, 0), self.editor.word(0));
                total = self.editor.select(is_zero, total, nothing);
            }
            total = self.op(Op::Add, total, own);
        }
        if op == Op::Clz {
            total = self.editor.op_with(Op::Sub, total, a.spare().into());
        }
        self.wrap([total].into_iter().collect(), a.width)
    }
}
