//! A module in either of the two languages that passes work on.

use silscope_core::{
    diagnostic::{Diagnostic, Span},
    ids::FuncId,
    interpret::{Signature, display_name, find_entry},
    ir::{Dialect, Function, Linkage, Module},
    syntax,
};
use silscope_shader as shader;

use crate::history;

#[derive(Clone)]
pub enum Ir {
    Sil(Module),
    Shader(shader::Module),
}

/// What a text turned out to hold.
pub struct Reading {
    /// `None` if there is any error.
    pub ir: Option<Ir>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Reading {
    /// Reads SIL or shader IR, whichever the text is.
    pub fn parse(text: &str) -> Self {
        if shader::is_shader_text(text) {
            return match shader::parse(text) {
                Ok(module) => Self::new(Ir::Shader(module), Vec::new()),
                Err(error) => Self { ir: None, diagnostics: vec![error] },
            };
        }
        let parsed = silscope_core::parse(text);
        Self::new(Ir::Sil(parsed.module), parsed.diagnostics)
    }

    /// Functions that parse are verified even if others do not, so one error hides no other.
    pub fn parse_and_verify(text: &str) -> Self {
        if shader::is_shader_text(text) {
            let Self { ir, diagnostics } = Self::parse(text);
            return ir.map_or(Self { ir: None, diagnostics }, |ir| {
                let diagnostics = ir.verify();
                Self::new(ir, diagnostics)
            });
        }
        let mut parsed = silscope_core::parse(text);
        parsed.diagnostics.extend(silscope_core::verify(&parsed.module));
        parsed.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        Self::new(Ir::Sil(parsed.module), parsed.diagnostics)
    }

    fn new(ir: Ir, diagnostics: Vec<Diagnostic>) -> Self {
        Self { ir: (!diagnostics.iter().any(Diagnostic::is_error)).then_some(ir), diagnostics }
    }
}

impl Ir {
    pub fn verify(&self) -> Vec<Diagnostic> {
        match self {
            Self::Sil(module) => silscope_core::verify(module),
            Self::Shader(module) => shader::validate(module).err().into_iter().collect(),
        }
    }

    /// SIL is printed in the dialect that it was read in.
    pub fn print(&self) -> String {
        match self {
            Self::Sil(module) => syntax::print(module, module.dialect),
            Self::Shader(module) => shader::print(module).to_string(),
        }
    }

    pub fn name_of(&self, id: FuncId) -> history::Function {
        match self {
            Self::Sil(module) => {
                let (function, cx) = (&module[id], &module.context);
                history::Function {
                    symbol: cx.text(function.name).into(),
                    name: display_name(cx, function),
                }
            }
            Self::Shader(module) => {
                let name = &module.functions[id].name;
                history::Function { symbol: name.clone(), name: name.clone() }
            }
        }
    }

    /// Shader IR has one spelling only.
    pub fn print_with_operand_types(&self) -> String {
        match self {
            Self::Sil(module) => syntax::print(module, Dialect::Typed),
            Self::Shader(_) => self.print(),
        }
    }
}

/// An error that is about no place in the source.
pub fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Span::default(), message)
}

/// The functions from plain values to plain values.
pub fn runnable_functions(module: &Module) -> impl Iterator<Item = FuncId> {
    module.definitions().map(|(id, _)| id).filter(|&id| Signature::of(module, id).is_ok())
}

pub(crate) fn is_public(function: &Function) -> bool {
    matches!(function.linkage, None | Some(Linkage::Public))
}

/// The function to run when none is named: `kernel`, or else the last public one that can be run.
pub fn likeliest_entry(module: &Module) -> Result<FuncId, Diagnostic> {
    let rank = |&id: &FuncId| match module[id].linkage {
        _ if module.context.text(module[id].name) == "main" => 0,
        _ if is_public(&module[id]) => 3,
        Some(Linkage::Hidden | Linkage::Private) => 2,
        _ => 1,
    };
    find_entry(module, "kernel")
        .ok()
        .or_else(|| runnable_functions(module).max_by_key(rank))
        .ok_or_else(|| {
            error("no function here takes and returns only plain values, so there is none to run")
        })
}
