//! Runs SIL, and checks it while it runs.

mod calls;
mod runtime;
mod scalar;

pub use calls::{Answer, Call, Signature, Trap};
pub use runtime::Runtime;
pub use scalar::ScalarType;
