//! Swift's intermediate language, SIL: a parser, a printer, a verifier, passes and an interpreter.
//! This crate does no I/O and knows nothing of the page or the GPU.
//!
//! ```
//! use silscope_core::{history::Log, parse, passes, syntax, verify};
//!
//! let text = "
//! sil @nothing : $@convention(thin) () -> () {
//! bb0:
//!   %0 = integer_literal $Builtin.Int64, 7
//!   %1 = tuple ()
//!   return %1
//! }";
//! let mut module = parse(text).into_result().unwrap();
//! assert!(verify(&module).is_empty());
//!
//! let mut log = Log::recording();
//! (passes::find("dce").unwrap().run)(&mut module, &mut log);
//! assert_eq!(log.rewrites.len(), 1);
//! assert!(!syntax::print(&module, module.dialect).contains("integer_literal"));
//! ```
//!
//! To read a module, start at [`ir::Function`] and [`ir::InstRef`]. To change one, start at
//! [`ir::Editor`]; `examples/new_pass.rs` is a whole pass. [`interpret::Interpreter`] runs one.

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
pub mod prelude;
mod symbol;
pub mod syntax;
pub mod transform;
pub mod types;
mod verify;

pub use context::Context;
pub use symbol::Symbol;
pub use syntax::parse;
pub use verify::{verify, verify_function};
