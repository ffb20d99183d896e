//! Runs a kernel on WebGPU. The code is the same natively and in the browser.
//!
//! naga turns our SPIR-V into [`wgsl`], and wgpu runs that.

mod device;
mod error;
mod program;
mod schedule;
mod wgsl;

pub use device::{Gpu, Pipeline};
pub use error::Error;
pub use program::{Lanes, Program};
pub use wgsl::wgsl;
