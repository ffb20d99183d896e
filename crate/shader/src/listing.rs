//! Text that knows which instruction each of its lines shows.

use alloc::{string::String, vec::Vec};
use core::fmt;

use silscope_core::ids::{FuncId, Inst};

/// Shader IR, SPIR-V or WGSL. The ids are those of the shader module in all three.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    pub function: Option<FuncId>,
    pub inst: Option<Inst>,
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(out, "{}", line.text))
    }
}
