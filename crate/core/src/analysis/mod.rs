//! Facts about a function that the verifier and the passes share. Each is computed on request and
//! describes the function as it was then.

mod cfg;
mod dominators;

pub use cfg::{BlockOrder, dead_end_blocks};
pub use dominators::Dominators;
