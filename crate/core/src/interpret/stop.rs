//! Why a run ends early.

use alloc::{boxed::Box, string::String};

use super::Trap;
use crate::diagnostic::{Diagnostic, Span};

/// The machine adds the place and the call stack.
pub enum Stop {
    Trap(Trap),
    OutOfFuel,
    /// The program broke a rule of SIL, or reached something that we cannot run.
    Fault(Diagnostic),
}

pub type Outcome<T = ()> = Result<T, Box<Stop>>;

#[cold]
pub fn fault(message: impl Into<String>) -> Box<Stop> {
    Box::new(Stop::Fault(Diagnostic::error(Span::default(), message)))
}

/// A fault that is ours and not the program's.
#[cold]
pub fn refusal(reason: impl AsRef<str>) -> Box<Stop> {
    fault(alloc::format!("cannot run this: {}", reason.as_ref()))
}

#[cold]
pub fn trap(trap: Trap) -> Box<Stop> {
    Box::new(Stop::Trap(trap))
}

#[cold]
pub fn out_of_fuel() -> Box<Stop> {
    Box::new(Stop::OutOfFuel)
}
