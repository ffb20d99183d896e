//! How calls and answers lie in the two buffers of 32-bit words.
//!
//! The input is the number of lanes, the fuel for each, and then each lane's arguments. The output is
//! each lane's status followed by its results. A scalar takes as many words as it needs, lowest first.

use alloc::vec::Vec;

use silscope_core::interpret::{Answer, ScalarType, Signature, Trap};

use crate::ir::Module;

pub const WORKGROUP_SIZE: u32 = 64;
pub const HEADER_WORDS: usize = 2;
/// The status of a lane whose driver stopped repeating loops.
pub const LOOPS_CUT_SHORT: i32 = i32::MIN;

#[derive(Clone, Debug)]
pub struct Layout {
    pub signature: Signature,
    /// A status of `-n` means the `n`th of these, counting from one. Zero means out of fuel, and a
    /// positive status is the fuel that a finished lane has left.
    pub traps: Vec<Trap>,
}

pub(crate) fn words(ty: ScalarType) -> usize {
    ty.scalar().width().div_ceil(32) as usize
}

/// Appends the words of these scalars.
pub fn encode(types: &[ScalarType], scalars: &[u128], out: &mut Vec<u32>) {
    for (&ty, &bits) in types.iter().zip(scalars) {
        let bits = ty.scalar().truncate(bits);
        out.extend((0..words(ty)).map(|word| (bits >> (32 * word)) as u32));
    }
}

pub fn decode<'a>(types: &'a [ScalarType], mut from: &'a [u32]) -> impl Iterator<Item = u128> + 'a {
    types.iter().map(move |&ty| {
        let own = from.split_off(..words(ty)).unwrap_or_default();
        own.iter().rev().fold(0, |bits, &word| bits << 32 | u128::from(word))
    })
}

impl Layout {
    pub fn of(module: &Module) -> Self {
        Self {
            signature: module.signature.clone(),
            traps: module.traps.values().cloned().collect(),
        }
    }

    pub fn input_words(&self) -> usize {
        self.signature.parameters.iter().copied().map(words).sum()
    }

    /// The status included.
    pub fn output_words(&self) -> usize {
        1 + self.signature.results.iter().copied().map(words).sum::<usize>()
    }

    /// Reads one lane's words of the output.
    pub fn answer(&self, lane: &[u32]) -> Answer {
        match lane[0] as i32 {
            1.. => self.signature.answer(decode(&self.signature.results, &lane[1..])),
            0 => Answer::OutOfFuel,
            status => {
                let trap = self.traps.get(!status as usize).cloned();
                Answer::Trap(trap.unwrap_or_else(|| Trap::new("the lane's fuel went negative")))
            }
        }
    }
}
