//! The way from SIL to SPIR-V, through a structured IR that can be printed, parsed and run.
//!
//! [`structurize`] lowers a kernel, [`PASSES`] prepare it, and [`spirv::write`] writes it. This crate
//! does no I/O and knows nothing of WGSL or of any GPU.

#![no_std]

extern crate alloc;

mod flow;
mod interpret;
pub mod ir;
pub mod layout;
mod library;
pub mod limits;
mod listing;
mod lower;
mod passes;
pub mod spirv;
mod text;
mod validate;

pub use interpret::interpret;
pub use ir::Module;
pub use listing::{Line, Listing};
pub use lower::{sil_passes, structurize};
pub use passes::{PASSES, Pass};
pub use text::{is_shader_text, parse, print};
pub use validate::validate;
