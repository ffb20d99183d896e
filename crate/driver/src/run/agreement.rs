//! How near the GPU's answers are to the interpreter's.

use serde::Serialize;
use silscope_core::{
    diagnostic::Diagnostic,
    interpret::{Answer, ScalarType, Signature},
};

use super::{Lanes, Machine, Outcomes};

/// WGSL lets `sin` and `cos` be this far off, and is stricter with the other functions.
const TOLERANCE: f64 = 1.0 / 2048.0;
const SAMPLED_LANES: usize = 64;
/// A lane that runs out of fuel takes the interpreter a second or so.
const MOST_ENDLESS_SAMPLES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Agreement {
    Same,
    /// Only floats differ, and by no more than a GPU is allowed to.
    Close,
    Different,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub agreement: Agreement,
    /// The greatest distance between two floats that differ, in units in the last place.
    pub ulps: Option<u64>,
}

impl Comparison {
    /// `None` if only one ran out of fuel: the two count fuel differently, so that tells nothing.
    pub fn of(one: &Answer, other: &Answer) -> Option<Self> {
        let plain = |agreement| Some(Self { agreement, ulps: None });
        match (one, other) {
            _ if one.agrees_with(other) => plain(Agreement::Same),
            (Answer::OutOfFuel, _) | (_, Answer::OutOfFuel) => None,
            (Answer::Returned(one), Answer::Returned(other)) => {
                let scalars =
                    one.iter().zip(other).map(|(&(ty, a), &(_, b))| Self::of_scalars(ty, a, b));
                scalars.reduce(|worst, next| Self {
                    agreement: worst.agreement.max(next.agreement),
                    ulps: worst.ulps.max(next.ulps),
                })
            }
            _ => plain(Agreement::Different),
        }
    }

    fn of_scalars(ty: ScalarType, one: u128, other: u128) -> Self {
        let (a, b) = (number(ty, one), number(ty, other));
        let (agreement, ulps) = match ty {
            _ if one == other || a.is_nan() && b.is_nan() => (Agreement::Same, None),
            ScalarType::Float(width) if a.is_finite() && b.is_finite() => {
                let is_close = (a - b).abs() <= TOLERANCE * a.abs().max(b.abs()).max(1.0);
                let ulps = rank(one, width).abs_diff(rank(other, width)) as u64;
                (if is_close { Agreement::Close } else { Agreement::Different }, Some(ulps))
            }
            _ => (Agreement::Different, None),
        };
        Self { agreement, ulps }
    }

    /// "3 ULPs apart", if floats differ.
    pub fn distance(self) -> Option<String> {
        self.ulps.map(|ulps| format!("{ulps} ULP{} apart", if ulps == 1 { "" } else { "s" }))
    }
}

/// A float's position among all floats of its width, counted from zero.
fn rank(bits: u128, width: u8) -> i128 {
    let sign = 1 << (width - 1);
    let magnitude = (bits & (sign - 1)) as i128;
    if bits & sign == 0 { magnitude } else { -magnitude }
}

/// The nearest `f64` to a scalar.
pub(super) fn number(ty: ScalarType, bits: u128) -> f64 {
    match ty {
        ScalarType::Float(32) => f32::from_bits(bits as u32).into(),
        ScalarType::Float(_) => f64::from_bits(bits as u64),
        ScalarType::Bool | ScalarType::Unsigned(_) => bits as f64,
        ScalarType::Signed(_) | ScalarType::Builtin(_) => ty.scalar().signed(bits) as f64,
    }
}

/// The bits of the scalar nearest to a number; an integer is cut off, and wraps.
pub(super) fn bits(ty: ScalarType, number: f64) -> u128 {
    match ty {
        ScalarType::Float(32) => (number as f32).to_bits().into(),
        ScalarType::Float(_) => number.to_bits().into(),
        _ => ty.scalar().truncate(i128::from(number as i64) as u128),
    }
}

/// What the interpreter finds when it repeats some of the GPU's lanes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct SampleCheck {
    pub sampled: usize,
    pub differences: Vec<Difference>,
    /// The greatest distance between floats.
    pub ulps: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    pub lane: usize,
    pub is_close: bool,
    pub message: String,
}

impl SampleCheck {
    pub fn new(
        machine: &mut Machine<'_>,
        signature: &Signature,
        lanes: &dyn Lanes,
        outcomes: &dyn Outcomes,
    ) -> Result<Self, Diagnostic> {
        let (mut check, mut endless) = (Self::default(), 0);
        for lane in sample(lanes.count()) {
            let call = lanes.call(lane);
            let (expected, found) = (machine.run(&call)?, outcomes.answer(lane));
            if let Some(comparison) = Comparison::of(&expected, &found) {
                check.sampled += 1;
                check.ulps =
                    check.ulps.max(comparison.ulps.map(|ulps| ulps.try_into().unwrap_or(u32::MAX)));
                if comparison.agreement != Agreement::Same {
                    let distance =
                        comparison.distance().map_or(String::new(), |far| format!(", {far}"));
                    let message = format!(
                        "({}) gives {found} on the GPU and {expected} in the interpreter{distance}",
                        signature.format_call(&call)
                    );
                    let is_close = comparison.agreement == Agreement::Close;
                    check.differences.push(Difference { lane, is_close, message });
                }
            }
            endless += usize::from(expected == Answer::OutOfFuel);
            if endless == MOST_ENDLESS_SAMPLES {
                break;
            }
        }
        Ok(check)
    }
}

/// Both ends, and lanes spread by the golden ratio, which falls into step with no picture's width.
pub fn sample(count: usize) -> Vec<usize> {
    if count <= SAMPLED_LANES {
        return (0..count).collect();
    }
    let spread = |index: usize| {
        ((index as f64 * std::f64::consts::GOLDEN_RATIO).fract() * count as f64) as usize
    };
    let mut lanes: Vec<usize> = (0..SAMPLED_LANES - 1).map(spread).chain([count - 1]).collect();
    lanes.sort_unstable();
    lanes.dedup();
    lanes
}
