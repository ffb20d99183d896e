//! Runs a kernel, on an interpreter or on the GPU: a table of calls, a range, or a picture.

mod agreement;
mod check;
mod picture;
mod range;

use silscope_core::{
    diagnostic::Diagnostic,
    interpret::{Answer, Call, Interpreter},
};
use silscope_shader as shader;

pub use self::{
    agreement::{Agreement, Comparison, SampleCheck, sample},
    check::{CheckEach, Verdict, verdicts},
    picture::Picture,
    range::{Plot, Range, example_argument},
};
use crate::{
    ir::Ir,
    pipeline::{Compilation, Pass, Unobserved},
};

/// Calls that are numbered, and made when they are needed.
pub trait Lanes {
    fn count(&self) -> usize;

    fn parameters(&self) -> usize;

    /// Writes the bits of each argument.
    fn fill(&self, lane: usize, arguments: &mut [u128]);

    fn call(&self, lane: usize) -> Call {
        let mut call = Call { arguments: vec![0; self.parameters()], ..Call::default() };
        self.fill(lane, &mut call.arguments);
        call
    }
}

impl Lanes for Vec<Call> {
    fn count(&self) -> usize {
        self.len()
    }

    fn parameters(&self) -> usize {
        self.first().map_or(0, |call| call.arguments.len())
    }

    fn fill(&self, lane: usize, arguments: &mut [u128]) {
        arguments.copy_from_slice(&self[lane].arguments);
    }
}

/// How each lane ended.
pub trait Outcomes {
    fn answer(&self, lane: usize) -> Answer;

    /// One scalar of the lane's result, if it has a result.
    fn bits(&self, lane: usize, result: usize) -> Option<u128>;
}

impl Outcomes for Vec<Answer> {
    fn answer(&self, lane: usize) -> Answer {
        self[lane].clone()
    }

    fn bits(&self, lane: usize, result: usize) -> Option<u128> {
        match &self[lane] {
            Answer::Returned(results) => results.get(result).map(|&(_, bits)| bits),
            Answer::Trap(_) | Answer::OutOfFuel => None,
        }
    }
}

/// A module with all that it needs to be interpreted, whatever passes it has been through: bodies
/// for the standard library's functions, and none of SILGen's make-believe copies.
pub struct Runnable(Compilation);

impl Runnable {
    pub fn new(compilation: &Compilation) -> Result<Self, Diagnostic> {
        let mut complete = compilation.clone();
        let passes =
            ["link-prelude", "move-only-checker", "definite-init"].into_iter().map(Pass::find);
        let passes = complete.applicable(passes.collect::<Result<_, _>>()?);
        complete.apply(&passes, &mut Unobserved)?;
        if let Ir::Sil(module) = &complete.ir {
            silscope_core::passes::check_initializers(module)?;
        }
        Ok(Self(complete))
    }
}

/// The interpreter for whichever language the module is in.
pub enum Machine<'a> {
    Sil(Box<Interpreter<'a>>),
    Shader(&'a shader::Module),
}

impl<'a> Machine<'a> {
    pub fn new(Runnable(compilation): &'a Runnable) -> Result<Self, Diagnostic> {
        Ok(match &compilation.ir {
            Ir::Sil(module) => Self::Sil(Box::new(Interpreter::new(module, compilation.entry()?)?)),
            Ir::Shader(module) => Self::Shader(module),
        })
    }

    pub fn run(&mut self, call: &Call) -> Result<Answer, Diagnostic> {
        match self {
            Self::Sil(interpreter) => interpreter.run(call),
            Self::Shader(module) => shader::interpret(module, call),
        }
    }

    pub fn run_all(&mut self, lanes: &dyn Lanes) -> Result<Vec<Answer>, Diagnostic> {
        (0..lanes.count()).map(|lane| self.run(&lanes.call(lane))).collect()
    }

    /// The SIL instructions executed so far.
    pub fn steps(&self) -> Option<u64> {
        match self {
            Self::Sil(interpreter) => Some(interpreter.steps()),
            Self::Shader(_) => None,
        }
    }
}
