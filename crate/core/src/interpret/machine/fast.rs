//! The inner loop, which runs within one frame until an operation needs the whole machine.

use alloc::boxed::Box;

use super::Frame;
use crate::{
    builtin::{self, Failure, Operation, Scalar, Sign},
    interpret::{
        Trap,
        code::{Op, Reg},
        memory::{Memory, UNCOUNTED},
        stop::{Outcome, Stop, out_of_fuel, refusal, trap},
    },
};

/// Stops with the operation that it leaves to its caller just behind `frame.pc`.
pub(super) fn run(frame: &mut Frame, memory: &mut Memory, fuel: &mut i64) -> Outcome {
    let ops = &frame.code.ops[..];
    let mut state = State { registers: &mut frame.registers, memory, pc: frame.pc, fuel: *fuel };
    let outcome = loop {
        state.pc += 1;
        match state.step(&ops[state.pc - 1]) {
            Ok(true) => {}
            other => break other.map(drop),
        }
    };
    (frame.pc, *fuel) = (state.pc, state.fuel);
    outcome
}

#[inline]
pub(super) fn burn(fuel: &mut i64, amount: i64) -> Option<()> {
    *fuel -= amount;
    (*fuel >= 0).then_some(())
}

/// Whether retaining and releasing this word means anything.
#[inline]
pub(super) fn is_counted(reference: u64) -> bool {
    reference != 0 && reference & UNCOUNTED == 0
}

struct State<'a> {
    registers: &'a mut [u64],
    memory: &'a mut Memory,
    pc: usize,
    fuel: i64,
}

impl State<'_> {
    /// Gives whether it has run the operation.
    #[inline(always)]
    fn step(&mut self, op: &Op) -> Outcome<bool> {
        match *op {
            Op::Const { to, bits } => self.set(to, bits),
            Op::Move { to, from } => self.set(to, self.get(from)),
            Op::MoveAll { to, from } => {
                (0..from.len).for_each(|it| self.set(to + it, self.get(from.start + it)))
            }
            Op::Scalar { ref operation, to, left, right } => {
                self.compute(operation, to, self.get(left), self.get(right))?
            }
            Op::Offset { to, base, cells } => {
                self.set(to, self.get(base).wrapping_add(cells.into()))
            }
            Op::Index { to, base, index, stride } => {
                self.set(
                    to,
                    self.get(base).wrapping_add(self.get(index).wrapping_mul(stride.into())),
                );
            }
            Op::Tail { to, object } => {
                let object = self.memory.get(self.get(object))?;
                let tail = object.address() + object.blueprint.head_len() as u64;
                self.set(to, tail);
            }
            Op::Load { to, address } => {
                self.memory.load(self.get(address), &mut self.registers[to.range()])?
            }
            Op::Store { from, address } => {
                self.memory.store(self.get(address), &self.registers[from.range()])?
            }
            Op::Allocate { to, ref blueprint } => {
                let address =
                    self.memory.allocate(blueprint, blueprint.element.is_some().into())?;
                self.set(to, address);
            }
            Op::Free { address } => self.memory.free(self.get(address))?,
            Op::Retain { reference } => retain(self.memory, self.get(reference))?,
            Op::Release { reference } => {
                return release_unless_last(self.memory, self.get(reference));
            }
            Op::IsUnique { to, reference } => {
                let reference = self.get(reference);
                self.set(
                    to,
                    (is_counted(reference) && self.memory.get(reference)?.references == 1).into(),
                );
            }
            Op::FailIf { condition, .. } => return Ok(self.get(condition) == 0),
            Op::Jump { to, steps } => self.jump(to, steps)?,
            Op::Branch { condition, yes, no, steps } => {
                self.jump(if self.get(condition) == 0 { no } else { yes }, steps)?
            }
            Op::Switch { on, ref targets, steps } => {
                self.jump(targets.0[self.get(on).min(targets.0.len() as u64 - 1) as usize], steps)?;
            }
            Op::Call(_) | Op::Return { .. } | Op::Other(_) => return Ok(false),
        }
        Ok(true)
    }

    #[inline(always)]
    fn get(&self, reg: Reg) -> u64 {
        self.registers[reg as usize]
    }

    #[inline(always)]
    fn set(&mut self, reg: Reg, word: u64) {
        self.registers[reg as usize] = word;
    }

    #[inline(always)]
    fn jump(&mut self, to: u32, steps: u32) -> Outcome {
        burn(&mut self.fuel, steps.into()).ok_or_else(out_of_fuel)?;
        self.pc = to as usize;
        Ok(())
    }

    #[inline(always)]
    fn compute(&mut self, operation: &Operation, to: Reg, left: u64, right: u64) -> Outcome {
        let (bits, overflow) = match in_one_word(operation, left, right) {
            Some(result) => result,
            None => in_general(*operation, left, right)?,
        };
        self.set(to, bits);
        if let Some(overflow) = overflow {
            self.set(to + 1, overflow.into());
        }
        Ok(())
    }
}

#[inline]
pub(super) fn retain(memory: &mut Memory, reference: u64) -> Outcome {
    if is_counted(reference) {
        let references = &mut memory.get_mut(reference)?.references;
        *references = references.saturating_add((*references != 0).into());
    }
    Ok(())
}

/// Gives false, and changes nothing, if this is the last reference.
#[inline]
pub(super) fn release_unless_last(memory: &mut Memory, reference: u64) -> Outcome<bool> {
    if is_counted(reference) {
        match &mut memory.get_mut(reference)?.references {
            0 => {}
            1 => return Ok(false),
            references => *references -= 1,
        }
    }
    Ok(true)
}

/// A shortcut for the commonest operations, which saves the evaluator's 128-bit arithmetic. It
/// shifts the operands to the top of the word, where the processor's own flags tell of overflow.
#[inline(always)]
fn in_one_word(operation: &Operation, left: u64, right: u64) -> Option<(u64, Option<bool>)> {
    use builtin::Op::*;
    let spare = 64u32.wrapping_sub(operation.from.width()) & 63;
    let (high, high_right) = (left << spare, right << spare);
    let wrapped = |bits: u64| Some((bits << spare >> spare, None));
    let unsigned = |(bits, overflow): (u64, bool)| Some((bits >> spare, Some(overflow)));
    let signed = |(bits, overflow): (i64, bool)| unsigned((bits as u64, overflow));
    let float = |single: fn(f32, f32) -> f32, double: fn(f64, f64) -> f64| match operation.from {
        Scalar::Float(32) => Some((
            single(f32::from_bits(left as u32), f32::from_bits(right as u32)).to_bits().into(),
            None,
        )),
        Scalar::Float(64) => {
            Some((double(f64::from_bits(left), f64::from_bits(right)).to_bits(), None))
        }
        _ => None,
    };
    match operation.op {
        Add => wrapped(left.wrapping_add(right)),
        Sub => wrapped(left.wrapping_sub(right)),
        Mul => wrapped(left.wrapping_mul(right)),
        And => Some((left & right, None)),
        Or => Some((left | right, None)),
        Xor => Some((left ^ right, None)),
        Shl if right < 64 => wrapped(left << right),
        Shr(Sign::Unsigned) if right < 64 => Some((left >> right, None)),
        Shr(Sign::Signed) if right < 64 => Some(((high as i64 >> right) as u64 >> spare, None)),
        // A signed operand that is not negative divides like an unsigned one.
        Div(_) if (high | high_right) >> 63 == 0 => Some((left.checked_div(right)?, None)),
        Rem(_) if (high | high_right) >> 63 == 0 => Some((left.checked_rem(right)?, None)),
        CheckedAdd(Sign::Unsigned) => unsigned(high.overflowing_add(high_right)),
        CheckedSub(Sign::Unsigned) => unsigned(high.overflowing_sub(high_right)),
        CheckedMul(Sign::Unsigned) => unsigned(high.overflowing_mul(right)),
        CheckedAdd(Sign::Signed) => signed((high as i64).overflowing_add(high_right as i64)),
        CheckedSub(Sign::Signed) => signed((high as i64).overflowing_sub(high_right as i64)),
        CheckedMul(Sign::Signed) => {
            signed((high as i64).overflowing_mul(high_right as i64 >> spare))
        }
        Compare(Sign::Unsigned, relation) => Some((relation.holds(left.cmp(&right)).into(), None)),
        Compare(Sign::Signed, relation) => {
            Some((relation.holds((high as i64).cmp(&(high_right as i64))).into(), None))
        }
        Resize(sign) => {
            let extended = if sign == Sign::Signed { (high as i64 >> spare) as u64 } else { left };
            Some((extended & u64::MAX >> (64u32.wrapping_sub(operation.to.width()) & 63), None))
        }
        FloatAdd => float(|a, b| a + b, |a, b| a + b),
        FloatSub => float(|a, b| a - b, |a, b| a - b),
        FloatMul => float(|a, b| a * b, |a, b| a * b),
        FloatDiv => float(|a, b| a / b, |a, b| a / b),
        _ => None,
    }
}

#[inline(never)]
fn in_general(operation: Operation, left: u64, right: u64) -> Outcome<(u64, Option<bool>)> {
    let result = operation.evaluate(&[left.into(), right.into()]).map_err(failed)?;
    Ok((result.bits as u64, operation.op.reports_overflow().then_some(result.overflow)))
}

pub(super) fn failed(failure: Failure) -> Box<Stop> {
    match failure {
        Failure::Trap(reason) => trap(Trap::new(reason)),
        Failure::Unsupported => refusal("the interpreter has no exact arithmetic for this type"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin::Builtin;

    #[test]
    fn the_shortcut_agrees_with_the_evaluator() {
        let stems = "add sub mul and or xor shl lshr ashr sdiv udiv srem urem cmp_slt cmp_uge cmp_eq \
            sadd_with_overflow ssub_with_overflow smul_with_overflow uadd_with_overflow \
            usub_with_overflow umul_with_overflow sextOrBitCast_Int8 truncOrBitCast_Int64";
        let mut random = fastrand::Rng::with_seed(1);
        for (stem, width) in
            stems.split(' ').flat_map(|stem| [1, 8, 21, 32, 64].map(|width| (stem, width)))
        {
            let operation =
                Builtin::decode(&alloc::format!("{stem}_Int{width}")).unwrap().scalar().unwrap();
            for _ in 0..500 {
                let mut operand =
                    || operation.from.truncate((random.i64(..) >> random.u32(..64)) as u128) as u64;
                let (left, right) = (operand(), operand());
                if let Some(result) = in_one_word(&operation, left, right) {
                    assert_eq!(
                        Some(result),
                        in_general(operation, left, right).ok(),
                        "{operation:?} {left} {right}"
                    );
                }
            }
        }
    }
}
