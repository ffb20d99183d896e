//! Runs SIL, and checks it while it runs.
//!
//! A function is translated into [`code`] when a run first reaches it, once for each set of type
//! arguments. The [`machine`] runs that code on its own call stack, over a [`memory`] that knows
//! what is allocated and what is initialized. A trap is an answer; a broken rule of SIL, or
//! something that we cannot run, is an error.

mod action;
mod calls;
mod check;
mod code;
mod entry;
mod layout;
mod machine;
mod memory;
mod native;
mod program;
mod runtime;
mod scalar;
mod stop;
mod translate;

use alloc::vec::Vec;

pub use calls::{Answer, Call, Signature, Trap};
pub use check::AnswerCheck;
pub use entry::{display_name, find_entry};
pub use runtime::{ArrayFunction, Runtime, unescape};
pub use scalar::ScalarType;

use self::{
    entry::{Leaf, Leaves},
    machine::Machine,
    program::Program,
    stop::Stop,
};
use crate::{
    diagnostic::Diagnostic,
    ir::{FuncId, Module},
};

/// The steps that one call may take, unless [`Interpreter::with_fuel`] says otherwise.
pub const DEFAULT_FUEL: u64 = 200_000_000;

/// Runs calls of one function. Each call starts with fresh globals, as a GPU lane does.
pub struct Interpreter<'m> {
    program: Program<'m>,
    entry: FuncId,
    leaves: Leaves,
    signature: Signature,
    fuel: u64,
    steps: u64,
}

impl<'m> Interpreter<'m> {
    /// The module must have passed the verifier.
    pub fn new(module: &'m Module, entry: FuncId) -> Result<Self, Diagnostic> {
        let leaves = Leaves::of(module, entry)?;
        let signature = leaves.signature();
        Ok(Self {
            program: Program::new(module),
            entry,
            leaves,
            signature,
            fuel: DEFAULT_FUEL,
            steps: 0,
        })
    }

    #[must_use]
    pub fn with_fuel(self, fuel: u64) -> Self {
        Self { fuel, ..self }
    }

    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// The instructions that all calls so far have executed, other than debug ones.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn run(&mut self, call: &Call) -> Result<Answer, Diagnostic> {
        let arguments = self.argument_words(call);
        let result_len = self.leaves.results.iter().map(|leaf| leaf.word_count()).sum();
        let (outcome, steps) =
            Machine::run(&mut self.program, self.entry, &arguments, result_len, self.fuel);
        self.steps += steps;
        match outcome.map_err(|stop| *stop) {
            Ok(words) => Ok(self.answer(&words)),
            Err(Stop::Trap(trap)) => Ok(Answer::Trap(trap)),
            Err(Stop::OutOfFuel) => Ok(Answer::OutOfFuel),
            Err(Stop::Fault(error)) => Err(error
                .note(alloc::format!("the arguments were: {}", self.signature.format_call(call)))),
        }
    }

    fn argument_words(&mut self, call: &Call) -> Vec<u64> {
        let mut arguments = call.arguments.iter().copied();
        let mut words = Vec::new();
        for leaf in &self.leaves.parameters {
            let bits = match *leaf {
                Leaf::Scalar(ty) => ty.scalar().truncate(arguments.next().unwrap_or(0)),
                Leaf::Metatype(instance) => self.program.metatype(instance).into(),
            };
            words.extend(&code::split(bits)[..leaf.word_count()]);
        }
        words
    }

    fn answer(&self, mut words: &[u64]) -> Answer {
        self.signature.answer(self.leaves.results.iter().filter_map(|leaf| {
            let own = words.split_off(..leaf.word_count())?;
            matches!(leaf, Leaf::Scalar(_)).then(|| code::join(own))
        }))
    }
}
