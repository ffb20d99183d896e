//! Verifies the module and reruns the calls after each pass.

use serde::Serialize;
use silscope_core::{
    diagnostic::Diagnostic,
    history::Log,
    interpret::{AnswerCheck, Call},
};
use silscope_shader as shader;

use super::{Machine, Runnable};
use crate::{
    ir::Ir,
    pipeline::{Compilation, Observer, Pass},
    problem::sentence,
};

/// Stops a pipeline at the first pass that breaks the module or changes an answer.
pub struct CheckEach(AnswerCheck);

impl CheckEach {
    pub fn new(compilation: &Compilation, calls: &[Call]) -> Result<Self, Diagnostic> {
        let runnable = Runnable::new(compilation)?;
        match &runnable.0.ir {
            Ir::Sil(module) => AnswerCheck::new(module, compilation.entry()?, calls),
            Ir::Shader(_) => {
                let mut machine = Machine::new(&runnable)?;
                AnswerCheck::against(compilation.signature()?, calls, |call| machine.run(call))
            }
        }
        .map(Self)
    }

    fn check(&mut self, compilation: &Compilation, pass: Pass) -> Result<(), Diagnostic> {
        let name = pass.name();
        match &Runnable::new(compilation)?.0.ir {
            Ir::Sil(module) => self.0.after_pass(name, module),
            Ir::Shader(module) => {
                shader::validate(module).map_err(|invalid| Diagnostic {
                    message: format!("`{name}` leaves shader IR that is not valid: {invalid}"),
                    ..invalid
                })?;
                self.0.compare(name, |call| shader::interpret(module, call))
            }
        }
    }
}

impl Observer for CheckEach {
    fn step(&mut self, compilation: &mut Compilation, pass: Pass) -> Result<(), Diagnostic> {
        compilation.run(pass, &mut Log::default())?;
        self.check(compilation, pass)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Verdict {
    Unchecked,
    Same,
    Differs { message: String },
}

/// A verdict for each step of a [`Timeline`](crate::timeline::Timeline), up to the first that
/// differs. There are none if the input itself cannot be run.
pub fn verdicts(mut compilation: Compilation, passes: &[Pass], calls: &[Call]) -> Vec<Verdict> {
    let Ok(check) = CheckEach::new(&compilation, calls) else { return Vec::new() };
    let mut judge = Judge { check, verdicts: vec![Verdict::Unchecked] };
    // A refusal ends the timeline too, and is reported there.
    if compilation.apply(passes, &mut judge).is_ok() {
        _ = compilation.lower(&mut judge);
    }
    judge.verdicts
}

struct Judge {
    check: CheckEach,
    verdicts: Vec<Verdict>,
}

impl Observer for Judge {
    fn step(&mut self, compilation: &mut Compilation, pass: Pass) -> Result<(), Diagnostic> {
        compilation.run(pass, &mut Log::default())?;
        let outcome = self.check.check(compilation, pass);
        self.verdicts.push(match &outcome {
            Ok(()) => Verdict::Same,
            Err(difference) => Verdict::Differs { message: sentence(difference) },
        });
        outcome
    }
}
