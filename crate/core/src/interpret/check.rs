//! `--check-each`: finds the first pass that breaks a module or changes an answer.

use alloc::{format, rc::Rc, vec::Vec};

use super::{Answer, Call, DEFAULT_FUEL, Interpreter, Signature};
use crate::{
    diagnostic::{Diagnostic, Span},
    ir::{FuncId, Module},
    verify_function,
};

/// The answers before any pass, to hold each later step against.
pub struct AnswerCheck {
    signature: Signature,
    calls: Vec<Call>,
    answers: Vec<Answer>,
    fuel: u64,
    /// The entry, and the module as it was last checked. Other IRs have none.
    checked: Option<(FuncId, Module)>,
}

impl AnswerCheck {
    /// Runs the calls on a module that has passed the verifier.
    pub fn new(module: &Module, entry: FuncId, calls: &[Call]) -> Result<Self, Diagnostic> {
        Self::with_fuel(module, entry, calls, DEFAULT_FUEL)
    }

    pub fn with_fuel(
        module: &Module,
        entry: FuncId,
        calls: &[Call],
        fuel: u64,
    ) -> Result<Self, Diagnostic> {
        let mut interpreter = Interpreter::new(module, entry)?.with_fuel(fuel);
        let check =
            Self::against(interpreter.signature().clone(), calls, |call| interpreter.run(call))?;
        // A pass may add a few steps, and must not be blamed for running out of fuel by those.
        Ok(Self { fuel: fuel.saturating_mul(2), checked: Some((entry, module.clone())), ..check })
    }

    /// Takes the first answers from something other than SIL.
    pub fn against(
        signature: Signature,
        calls: &[Call],
        run: impl FnMut(&Call) -> Result<Answer, Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let answers = calls.iter().map(run).collect::<Result<_, _>>()?;
        Ok(Self { signature, calls: calls.into(), answers, fuel: DEFAULT_FUEL, checked: None })
    }

    pub fn answers(&self) -> &[Answer] {
        &self.answers
    }

    /// Verifies the functions that a pass has changed and, if there are any, reruns the calls.
    pub fn after_pass(&mut self, pass: &str, module: &Module) -> Result<(), Diagnostic> {
        let before = self.checked.as_ref().map(|(_, before)| before);
        let is_changed = |&id: &FuncId| {
            before.is_none_or(|it| {
                !it.has_function(id) && module.has_function(id)
                    || it.has_function(id) && !Rc::ptr_eq(&it.shared(id), &module.shared(id))
            })
        };
        let changed = Vec::from_iter(module.function_ids().filter(is_changed));
        let mut errors = changed
            .iter()
            .filter(|&&id| module[id].has_body())
            .flat_map(|&id| verify_function(module, id));
        if let Some(error) = errors.find(Diagnostic::is_error) {
            return Err(blame(pass, "leaves SIL that does not verify", error));
        }
        if let Some((entry, _)) = self.checked
            && !changed.is_empty()
        {
            let mut interpreter = Interpreter::new(module, entry)?.with_fuel(self.fuel);
            self.compare(pass, |call| interpreter.run(call))?;
            self.checked = Some((entry, module.clone()));
        }
        Ok(())
    }

    /// Holds the answers after a step against the first ones. A call that ran out of fuel then has
    /// no answer to keep.
    pub fn compare(
        &self,
        pass: &str,
        mut run: impl FnMut(&Call) -> Result<Answer, Diagnostic>,
    ) -> Result<(), Diagnostic> {
        for (call, before) in
            self.calls.iter().zip(&self.answers).filter(|(_, it)| **it != Answer::OutOfFuel)
        {
            let arguments = || self.signature.format_call(call);
            let after = run(call).map_err(|error| {
                blame(pass, &format!("breaks the call `{}`", arguments()), error)
            })?;
            if !before.agrees_with(&after) {
                let message = format!("`{pass}` changes the answer to the call `{}`", arguments());
                let error = Diagnostic::error(Span::default(), message);
                return Err(error.note(describe("before", before)).note(describe("after", &after)));
            }
        }
        Ok(())
    }
}

fn blame(pass: &str, deed: &str, error: Diagnostic) -> Diagnostic {
    Diagnostic { message: format!("`{pass}` {deed}: {}", error.message), ..error }
}

fn describe(when: &str, answer: &Answer) -> alloc::string::String {
    match answer {
        Answer::Trap(trap) => format!("{when}: trap ({trap})"),
        _ => format!("{when}: {answer}"),
    }
}
