//! Stands in for the GPU in a build without the `gpu` feature.

use silscope_core::diagnostic::Diagnostic;
use silscope_shader::{Listing, spirv::Spirv};

use crate::{
    ir::error,
    run::{Lanes, Outcomes},
};

fn left_out<T>() -> Result<T, Diagnostic> {
    Err(error("this silscope was built without its `gpu` feature, which WGSL and WebGPU need"))
}

pub fn wgsl(_: &Spirv) -> Result<Listing, Diagnostic> {
    left_out()
}

#[derive(Default)]
pub struct Device {}

impl Device {
    pub async fn open(&mut self) -> Result<String, Diagnostic> {
        left_out()
    }

    pub async fn run(&mut self, _: &Spirv, _: &dyn Lanes) -> Result<Box<dyn Outcomes>, Diagnostic> {
        left_out()
    }
}
