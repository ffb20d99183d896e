//! Comparing functions whatever their values and blocks are called.

use alloc::string::String;

use super::print::body_text;
use crate::ir::{FuncId, Module};

/// A function's type and body, without its own name, the names of its values and blocks, or source
/// locations. Equal structures mean the same code, also in different modules or dialects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Structure(String);

impl Structure {
    pub fn of(module: &Module, id: FuncId) -> Self {
        let mut function = module[id].clone();
        function.anonymize();
        Self(module.context.sil_type_text(function.ty) + &body_text(module, &function))
    }
}
