//! Lowers a SIL kernel to shader IR.

use alloc::vec::Vec;

use silscope_core::{
    diagnostic::{Diagnostic, Span},
    history::Log,
    ids::FuncId,
    ir as sil,
};

pub fn sil_passes(_: &sil::Module, _: FuncId) -> Vec<&'static str> {
    Vec::new()
}

pub fn structurize(_: &sil::Module, _: FuncId, _: &mut Log) -> Result<crate::Module, Diagnostic> {
    Err(Diagnostic::error(Span::default(), "SIL cannot be lowered to shader IR yet"))
}
