//! Facts about a function that the verifier and the passes share. Each is computed on request and
//! describes the function as it was then.

mod call_graph;
mod cfg;
mod constants;
mod dominators;
mod effects;
mod liveness;
mod loops;
mod region;

pub use call_graph::CallGraph;
pub use cfg::{BlockOrder, dead_end_blocks};
pub use constants::{literal_bits, literal_draft, scalar_type};
pub use dominators::Dominators;
pub use effects::{could_notice_release, effect_of, opens_type};
pub use liveness::Liveness;
pub use loops::Loops;
pub use region::region_from;
