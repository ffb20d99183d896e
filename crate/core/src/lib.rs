//! Swift's intermediate language, SIL. This crate does no I/O and knows nothing of the page or
//! the GPU.

#![no_std]

extern crate alloc;

pub mod builtin;
pub mod diagnostic;
pub mod history;
pub mod ids;
pub mod interpret;
pub mod mangling;
