//! Swift's intermediate language, SIL. This crate does no I/O and knows nothing of the page or
//! the GPU.

#![no_std]

extern crate alloc;

pub mod analysis;
pub mod builtin;
mod context;
pub mod decls;
pub mod diagnostic;
pub mod history;
pub mod ids;
pub mod infer;
mod interner;
pub mod interpret;
pub mod ir;
mod keywords;
pub mod limits;
pub mod mangling;
pub mod passes;
mod symbol;
pub mod syntax;
pub mod transform;
pub mod types;
mod verify;

pub use context::Context;
pub use symbol::Symbol;
pub use syntax::parse;
pub use verify::{verify, verify_function};
