//! A kernel from a pixel's position and the time to a colour, called once for each pixel.

use silscope_core::{
    diagnostic::Diagnostic,
    interpret::{ScalarType, Signature},
};

use super::{
    Lanes, Outcomes,
    agreement::{bits, number},
};
use crate::ir::error;

const LARGEST_SIDE: usize = 2048;

pub struct Picture<'a> {
    signature: &'a Signature,
    size: usize,
    seconds: f64,
}

impl<'a> Picture<'a> {
    /// A square picture. Float positions run from 0 to 1 and float time is in seconds; integer
    /// positions count pixels and integer time is in milliseconds.
    pub fn new(signature: &'a Signature, size: usize, seconds: f64) -> Result<Self, Diagnostic> {
        let Signature { parameters, results } = signature;
        let takes_position =
            matches!(parameters.len(), 2 | 3) && !parameters.contains(&ScalarType::Bool);
        if !takes_position || !matches!(results.len(), 1 | 3 | 4) {
            return Err(error(format!(
                "a picture needs a function from x, y and perhaps the time to a colour: grey, or \
                 red, green, blue and perhaps alpha. This one is {signature}"
            )));
        }
        if !(1..=LARGEST_SIDE).contains(&size) {
            return Err(error(format!("a picture's side must be from 1 to {LARGEST_SIDE} pixels")));
        }
        Ok(Self { signature, size, seconds })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_animated(&self) -> bool {
        self.parameters() == 3
    }

    /// Red, green, blue and alpha for each pixel, row by row, and how many pixels have no result.
    pub fn pixels(&self, outcomes: &dyn Outcomes) -> (Vec<u8>, usize) {
        let mut failures = 0;
        let colour = |lane| {
            self.colour(lane, outcomes).unwrap_or_else(|| {
                failures += 1;
                let is_dark = (lane % self.size / 4 + lane / self.size / 4).is_multiple_of(2);
                if is_dark { [96, 0, 96, 255] } else { [255, 64, 255, 255] }
            })
        };
        let pixels = (0..self.count()).flat_map(colour).collect();
        (pixels, failures)
    }

    fn colour(&self, lane: usize, outcomes: &dyn Outcomes) -> Option<[u8; 4]> {
        let channel = |result: usize| {
            let ty = self.signature.results[result];
            let scale =
                if matches!(ty, ScalarType::Float(_) | ScalarType::Bool) { 255.0 } else { 1.0 };
            Some((number(ty, outcomes.bits(lane, result)?) * scale + 0.5) as u8)
        };
        Some(match self.signature.results[..] {
            [ScalarType::Unsigned(32)] => {
                let [_, red, green, blue] = (outcomes.bits(lane, 0)? as u32).to_be_bytes();
                [red, green, blue, 255]
            }
            [_] => channel(0).map(|grey| [grey, grey, grey, 255])?,
            [_, _, _] => [channel(0)?, channel(1)?, channel(2)?, 255],
            _ => [channel(0)?, channel(1)?, channel(2)?, channel(3)?],
        })
    }
}

impl Lanes for Picture<'_> {
    fn count(&self) -> usize {
        self.size * self.size
    }

    fn parameters(&self) -> usize {
        self.signature.parameters.len()
    }

    fn fill(&self, lane: usize, arguments: &mut [u128]) {
        let position = |pixel: usize| ((pixel as f64 + 0.5) / self.size as f64, pixel as f64);
        let time = (self.seconds, self.seconds * 1000.0);
        let values = [position(lane % self.size), position(lane / self.size), time];
        for ((argument, &ty), (float, integer)) in
            arguments.iter_mut().zip(&self.signature.parameters).zip(values)
        {
            *argument = bits(ty, if matches!(ty, ScalarType::Float(_)) { float } else { integer });
        }
    }
}
