//! A call in which one argument runs through a range, and the plot of its answers.

use serde::Serialize;
use silscope_core::{
    diagnostic::Diagnostic,
    interpret::{ScalarType, Signature},
};

use super::{
    Lanes, Outcomes, SampleCheck,
    agreement::{bits, number},
};
use crate::ir::error;

/// A little over a million, so that `0...1_000_000` fits.
const MOST_CALLS: usize = 1 << 20;
/// How many steps a range of floats takes, unless `by` says otherwise.
const FLOAT_STEPS: f64 = 1000.0;

pub struct Range {
    arguments: Vec<u128>,
    /// Which argument varies.
    position: usize,
    ty: ScalarType,
    stride: Stride,
    count: usize,
}

enum Stride {
    Integer { first: u128, step: u128 },
    Float { first: f64, step: f64 },
}

impl Range {
    /// Reads arguments between commas, of which one is `A...B` or `A..<B`, perhaps with `by STEP`.
    pub fn parse(signature: &Signature, text: &str) -> Result<Self, Diagnostic> {
        let mut fields: Vec<&str> = text.split(',').map(str::trim).collect();
        let mut ranges =
            fields.iter().enumerate().filter_map(|(at, field)| Some((at, Bounds::new(field)?)));
        let (Some((position, bounds)), None) = (ranges.next(), ranges.next()) else {
            let example = Self::example(signature);
            return Err(error(format!("exactly one argument must be a range, as in `{example}`")));
        };
        fields[position] = bounds.first;
        let calls = signature
            .parse_calls(&fields.join(", "))
            .map_err(|wrong| Diagnostic { notes: wrong.notes, ..error(wrong.message) })?;
        let ([call], Some(&ty)) = (&calls[..], signature.parameters.get(position)) else {
            return Err(error("a range is one call, on one line"));
        };
        let (stride, count) = match ty {
            ScalarType::Float(_) => bounds.floats(),
            ScalarType::Bool => Err("a `Bool` cannot be a range".into()),
            _ => bounds.integers(ty),
        }
        .map_err(error)?;
        match usize::try_from(count) {
            Ok(0) => Err(error("the range is empty")),
            Ok(count @ ..=MOST_CALLS) => {
                Ok(Self { arguments: call.arguments.clone(), position, ty, stride, count })
            }
            _ => Err(error(format!(
                "the range has more than {MOST_CALLS} values; take larger steps with `by`"
            ))),
        }
    }

    /// A range in the first argument that can have one.
    pub fn example(signature: &Signature) -> String {
        let is_wide = |ty: &ScalarType| {
            ty.bounds().is_none_or(|(_, most)| most > 1) && *ty != ScalarType::Bool
        };
        let varying = signature.parameters.iter().position(is_wide);
        let field = |(position, &ty): (usize, &ScalarType)| match ty.bounds() {
            _ if Some(position) != varying => example_argument(ty),
            Some((_, most)) => format!("1...{}", most.min(1000)),
            None => "0.0...1.0".into(),
        };
        signature.parameters.iter().enumerate().map(field).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, lane: usize) -> u128 {
        match self.stride {
            Stride::Integer { first, step } => {
                self.ty.scalar().truncate(first.wrapping_add(step.wrapping_mul(lane as u128)))
            }
            Stride::Float { first, step } => bits(self.ty, first + step * lane as f64),
        }
    }

    /// Sums the answers up in at most so many columns.
    pub fn plot(&self, signature: &Signature, outcomes: &dyn Outcomes, columns: usize) -> Plot {
        let columns = columns.min(self.count);
        let mut series = vec![vec![None; columns]; signature.results.len()];
        let (mut failures, mut failed_columns) = (0, Vec::new());
        for lane in 0..self.count {
            let column = column_of(lane, self.count, columns);
            let mut has_failed = false;
            for (result, (&ty, spans)) in signature.results.iter().zip(&mut series).enumerate() {
                let value = outcomes.bits(lane, result).map(|bits| number(ty, bits));
                has_failed |= value.is_none();
                if let Some(value) = value.filter(|value| value.is_finite()) {
                    let (low, high) = spans[column].unwrap_or((value, value));
                    spans[column] = Some((value.min(low), value.max(high)));
                }
            }
            if has_failed {
                failures += 1;
                failed_columns.push(column);
            }
        }
        failed_columns.dedup();
        Plot {
            calls: self.count,
            from: self.ty.format(self.value(0)),
            to: self.ty.format(self.value(self.count - 1)),
            series,
            failures,
            failed_columns,
            ..Plot::default()
        }
    }
}

pub fn example_argument(ty: ScalarType) -> String {
    match ty.bounds() {
        Some((_, most)) => most.min(7).to_string(),
        None if ty == ScalarType::Bool => "true".into(),
        None => "0.5".into(),
    }
}

fn column_of(lane: usize, count: usize, columns: usize) -> usize {
    (lane as u64 * columns as u64 / count as u64) as usize
}

impl Lanes for Range {
    fn count(&self) -> usize {
        self.count
    }

    fn parameters(&self) -> usize {
        self.arguments.len()
    }

    fn fill(&self, lane: usize, arguments: &mut [u128]) {
        arguments.copy_from_slice(&self.arguments);
        arguments[self.position] = self.value(lane);
    }
}

/// A range as it is written.
struct Bounds<'a> {
    first: &'a str,
    last: &'a str,
    is_closed: bool,
    step: Option<&'a str>,
}

impl<'a> Bounds<'a> {
    fn new(field: &'a str) -> Option<Self> {
        let (range, step) = field
            .split_once(" by ")
            .map_or((field, None), |(range, step)| (range, Some(step.trim())));
        // Phones and word processors turn three dots into an ellipsis.
        let closed = range.split_once("...").or_else(|| range.split_once('…'));
        let (first, last) = closed.or_else(|| range.split_once("..<"))?;
        Some(Self { first: first.trim(), last: last.trim(), is_closed: closed.is_some(), step })
    }

    fn integers(&self, ty: ScalarType) -> Result<(Stride, u128), String> {
        let (first, last) = (ty.parse(self.first)?, ty.parse(self.last)?);
        let step = self.step.map_or(Ok(1), |step| ScalarType::Unsigned(128).parse(step))?;
        let is_rising = match ty {
            ScalarType::Unsigned(_) => first <= last,
            _ => ty.scalar().signed(first) <= ty.scalar().signed(last),
        };
        if step == 0 || !is_rising {
            return Err(RISING.into());
        }
        let span = ty.scalar().truncate(last.wrapping_sub(first));
        let count =
            if self.is_closed { (span / step).saturating_add(1) } else { span.div_ceil(step) };
        Ok((Stride::Integer { first, step }, count))
    }

    fn floats(&self) -> Result<(Stride, u128), String> {
        /// So that `0...1 by 0.1` reaches its end, although a tenth is not exact.
        const SLACK: f64 = 1e-9;
        let read = |text| ScalarType::Float(64).parse(text).map(|bits| f64::from_bits(bits as u64));
        let (first, last) = (read(self.first)?, read(self.last)?);
        let step = self.step.map_or(Ok((last - first) / FLOAT_STEPS), read)?;
        if !(step > 0.0 && step.is_finite() && first <= last) {
            return Err(RISING.into());
        }
        let steps = (last - first) / step;
        let count =
            if self.is_closed { (steps + SLACK).floor() + 1.0 } else { (steps - SLACK).ceil() };
        Ok((Stride::Float { first, step }, count as u128))
    }
}

const RISING: &str = "a range must rise from its first value to its last, in steps above zero";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Plot {
    pub calls: usize,
    /// The first and the last value of the argument that varies.
    pub from: String,
    pub to: String,
    /// For each scalar of the result and each column, the least and the greatest finite answer.
    pub series: Vec<Vec<Option<(f64, f64)>>>,
    /// The calls that trap or run out of fuel, and their columns.
    pub failures: usize,
    pub failed_columns: Vec<usize>,
    /// Where the calls ran, as the end of a sentence.
    pub engine: String,
    pub check: Option<SampleCheck>,
    pub differing_columns: Vec<usize>,
}

impl Plot {
    pub fn checked(self, check: SampleCheck) -> Self {
        let columns = self.series.first().map_or(0, Vec::len);
        let differing = check.differences.iter().filter(|difference| !difference.is_close);
        let differing_columns =
            differing.map(|one| column_of(one.lane, self.calls, columns)).collect();
        Self { check: Some(check), differing_columns, ..self }
    }
}
