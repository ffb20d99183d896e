//! Calls of a kernel, and their answers.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

use super::ScalarType;
use crate::{
    diagnostic::{Diagnostic, Span},
    ids::Site,
};

/// What a kernel takes and gives, with structs and tuples flattened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<ScalarType>,
    pub results: Vec<ScalarType>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// The bits of each parameter of the signature.
    pub arguments: Vec<u128>,
    /// Its place in the text of the calls.
    pub span: Span,
}

/// How a call ended. It displays as the line that `silscope run` prints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Returned(Vec<(ScalarType, u128)>),
    Trap(Trap),
    OutOfFuel,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    pub message: String,
    pub site: Option<Site>,
}

impl Signature {
    /// Reads a call from each line, its arguments between commas. Blank lines are skipped, so a
    /// call without arguments is written `()`; a text without any stands for one such call.
    pub fn parse_calls(&self, text: &str) -> Result<Vec<Call>, Diagnostic> {
        let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim);
        let parse = |line| self.parse_call(text, line);
        let mut calls =
            lines.filter(|line| !line.is_empty()).map(parse).collect::<Result<Vec<_>, _>>()?;
        if calls.is_empty() && self.parameters.is_empty() {
            calls.push(Call::default());
        }
        Ok(calls)
    }

    fn parse_call(&self, text: &str, line: &str) -> Result<Call, Diagnostic> {
        let span_of = |part: &str| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            Span::new(start..start + part.len())
        };
        let list = line.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(line);
        let fields = list.trim().split_terminator(',').map(str::trim);
        let (found, wanted) = (fields.clone().count(), self.parameters.len());
        if found != wanted {
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!("expected {wanted} argument{plural}, found {found}");
            let note = format!(
                "the function is {self}; write a call on each line, with commas between its arguments"
            );
            return Err(Diagnostic::error(span_of(line), message).note(note));
        }
        let parse = |(field, ty): (&str, &ScalarType)| {
            ty.parse(field).map_err(|message| Diagnostic::error(span_of(field), message))
        };
        let arguments = fields.zip(&self.parameters).map(parse).collect::<Result<_, _>>()?;
        Ok(Call { arguments, span: span_of(line) })
    }

    /// The call as a line of text that [`parse_calls`](Self::parse_calls) reads back.
    pub fn format_call(&self, call: &Call) -> String {
        format_scalars(self.parameters.iter().copied().zip(call.arguments.iter().copied()))
    }

    /// The answer that returns these bits, one for each result.
    pub fn answer(&self, results: impl IntoIterator<Item = u128>) -> Answer {
        let pair = |(&ty, bits): (&ScalarType, u128)| (ty, ty.scalar().truncate(bits));
        Answer::Returned(self.results.iter().zip(results).map(pair).collect())
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |types: &[ScalarType]| {
            Vec::from_iter(types.iter().map(|ty| format!("{ty}"))).join(", ")
        };
        write!(out, "({}) -> ({})", list(&self.parameters), list(&self.results))
    }
}

impl Answer {
    /// Whether a program could tell no difference: all traps are alike, and so are all NaNs.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let same =
            |(&(ty, a), &(_, b)): (&(ScalarType, u128), _)| a == b || ty.is_nan(a) && ty.is_nan(b);
        match (self, other) {
            (Self::Returned(a), Self::Returned(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(same)
            }
            (Self::Trap(_), Self::Trap(_)) | (Self::OutOfFuel, Self::OutOfFuel) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned(results) => out.write_str(&format_scalars(results.iter().copied())),
            Self::Trap(_) => out.write_str("trap"),
            Self::OutOfFuel => out.write_str("out of fuel"),
        }
    }
}

fn format_scalars(scalars: impl Iterator<Item = (ScalarType, u128)>) -> String {
    let texts = Vec::from_iter(scalars.map(|(ty, bits)| ty.format(bits)));
    if texts.is_empty() { "()".into() } else { texts.join(", ") }
}

impl Trap {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), site: None }
    }

    /// A `cond_fail` with this text, which may be empty.
    pub fn condition(text: &str) -> Self {
        Self::new(if text.is_empty() { "a runtime check failed" } else { text })
    }

    pub fn unreachable() -> Self {
        Self::new("reached `unreachable`")
    }

    pub fn uncaught_error() -> Self {
        Self::fatal("", "an error was thrown and not caught")
    }

    /// A call of [`Runtime::Fatal`](super::Runtime::Fatal). Either text may be empty, if unknown.
    pub fn fatal(prefix: &str, message: &str) -> Self {
        let prefix = if prefix.is_empty() { "Fatal error" } else { prefix };
        Self::new(if message.is_empty() { prefix.into() } else { format!("{prefix}: {message}") })
    }

    #[must_use]
    pub fn at(self, site: Site) -> Self {
        Self { site: Some(site), ..self }
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signature() -> Signature {
        Signature {
            parameters: [ScalarType::Signed(8), ScalarType::Bool].into(),
            results: Vec::new(),
        }
    }

    #[test]
    fn calls_are_read_as_people_save_them() {
        let calls =
            signature().parse_calls("\u{feff}1,true\r\n\r\n\t-2 ,\u{a0}false,\r(3, true)").unwrap();
        let lines = Vec::from_iter(calls.iter().map(|call| signature().format_call(call)));
        assert_eq!(lines, ["1, true", "-2, false", "3, true"]);
        assert_eq!(Signature::default().parse_calls("").unwrap().len(), 1);
        assert_eq!(Signature::default().parse_calls("()\n()").unwrap().len(), 2);
    }

    #[test]
    fn an_error_points_at_its_cause() {
        for (text, place, message) in [
            ("1, true\n2, maybe", "maybe", "expected `true` or `false` for this `Bool`"),
            ("1, true\n2 false\n", "2 false", "expected 2 arguments, found 1"),
        ] {
            let error = signature().parse_calls(text).unwrap_err();
            assert_eq!((&text[error.span.range()], &*error.message), (place, message));
        }
    }
}
