//! `parse`, `optimize` and `print`: the npm package's functions.

use std::rc::Rc;

use serde::Deserialize;
use silscope_driver::{
    ir::{Ir, Reading},
    pipeline::{Compilation, Pass, Unobserved},
    problem::{Problem, problems, sentence},
};
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::{Result, from_js, to_js};

/// A parsed module of SIL or shader IR. It never changes.
#[wasm_bindgen]
pub struct Module {
    ir: Option<Ir>,
    problems: Rc<[Problem]>,
}

#[wasm_bindgen]
impl Module {
    /// Whether the source has no errors. Only then can the module be optimized or printed.
    #[wasm_bindgen(getter)]
    pub fn ok(&self) -> bool {
        self.ir.is_some()
    }

    /// The errors and warnings of the source.
    #[wasm_bindgen(getter, unchecked_return_type = "Problem[]")]
    pub fn problems(&self) -> Result<JsValue> {
        to_js(&&*self.problems)
    }

    fn valid(&self) -> Result<&Ir> {
        self.ir.as_ref().ok_or_else(|| {
            let errors = self.problems.iter().filter(|problem| problem.severity == "error");
            let line = |problem: &Problem| match &problem.location {
                Some(at) => format!("{}:{}: {}", at.line, at.column, problem.message),
                None => problem.message.clone(),
            };
            JsError::new(&errors.map(line).collect::<Vec<_>>().join("\n"))
        })
    }
}

#[derive(Default, Deserialize, Tsify)]
pub struct OptimizeOptions {
    /// The passes to run, in order. Without them, those of `-O`.
    #[tsify(optional)]
    passes: Option<Vec<String>>,
    /// The function that `structurize` starts from, by its SIL or Swift name.
    #[tsify(optional)]
    entry: Option<String>,
}

#[derive(Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct PrintOptions {
    /// Prints a type on each operand, whatever the source's dialect.
    #[serde(default)]
    operand_types: bool,
}

/// Parses and verifies SIL or shader IR. Errors are in the result's `problems`.
#[wasm_bindgen]
pub fn parse(source: &str) -> Module {
    let Reading { ir, diagnostics } = Reading::parse_and_verify(source);
    Module { ir, problems: problems(&diagnostics, source).into() }
}

/// Runs passes, and returns a new module. Throws if the module has errors or a pass is unknown.
#[wasm_bindgen]
pub fn optimize(
    module: &Module,
    #[wasm_bindgen(unchecked_optional_param_type = "OptimizeOptions")] options: JsValue,
) -> Result<Module> {
    let OptimizeOptions { passes, entry } = from_js::<Option<_>>(options)?.unwrap_or_default();
    let mut compilation = Compilation::new(module.valid()?.clone());
    let usual = compilation.applicable(Pass::optimize());
    let outcome = passes.map_or(Ok(usual), |names| Pass::find_all(&names)).and_then(|passes| {
        if entry.is_some() {
            compilation.choose_entry(entry.as_deref())?;
        }
        compilation.apply(&passes, &mut Unobserved)
    });
    outcome.map_err(|why| JsError::new(&sentence(&why)))?;
    Ok(Module { ir: Some(compilation.ir), problems: Rc::clone(&module.problems) })
}

/// The module as text, in the source's dialect. Throws if the module has errors.
#[wasm_bindgen]
pub fn print(
    module: &Module,
    #[wasm_bindgen(unchecked_optional_param_type = "PrintOptions")] options: JsValue,
) -> Result<String> {
    let PrintOptions { operand_types } = from_js::<Option<_>>(options)?.unwrap_or_default();
    let ir = module.valid()?;
    Ok(if operand_types { ir.print_with_operand_types() } else { ir.print() })
}
