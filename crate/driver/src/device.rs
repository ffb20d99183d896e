//! The GPU, which is opened when it is first needed and again after it is lost.

use silscope_core::{diagnostic::Diagnostic, interpret::Answer};
use silscope_gpu::{Gpu, Program};
use silscope_shader::{Listing, spirv::Spirv};

use crate::{
    ir::error,
    run::{Lanes, Outcomes},
};

pub fn wgsl(spirv: &Spirv) -> Result<Listing, Diagnostic> {
    silscope_gpu::wgsl(spirv).map_err(refusal)
}

#[derive(Default)]
pub struct Device {
    gpu: Option<Gpu>,
    /// The last kernel that ran, by its SPIR-V. An animation runs one kernel many times.
    loaded: Option<(Vec<u8>, Program)>,
}

impl Device {
    /// Returns the adapter's name.
    pub async fn open(&mut self) -> Result<String, Diagnostic> {
        Ok(self.gpu().await?.name().to_string())
    }

    async fn gpu(&mut self) -> Result<&Gpu, Diagnostic> {
        let gpu = match self.gpu.take().filter(|gpu| !gpu.is_lost()) {
            Some(gpu) => gpu,
            None => {
                self.loaded = None;
                Gpu::open().await.map_err(refusal)?
            }
        };
        Ok(self.gpu.insert(gpu))
    }

    pub async fn run(
        &mut self,
        spirv: &Spirv,
        lanes: &dyn Lanes,
    ) -> Result<Box<dyn Outcomes>, Diagnostic> {
        self.gpu().await?;
        let bytes = spirv.bytes();
        let program = match self.loaded.take().filter(|(loaded, _)| *loaded == bytes) {
            Some((_, program)) => program,
            None => self.gpu().await?.load(spirv).await.map_err(refusal)?,
        };
        let (_, program) = self.loaded.insert((bytes, program));
        let outcomes =
            program.run_lanes(lanes.count(), |lane, arguments| lanes.fill(lane, arguments));
        Ok(Box::new(outcomes.await.map_err(refusal)?))
    }
}

impl Outcomes for silscope_gpu::Lanes {
    fn answer(&self, lane: usize) -> Answer {
        self.answer(lane)
    }

    fn bits(&self, lane: usize, result: usize) -> Option<u128> {
        self.bits(lane, result)
    }
}

fn refusal(cause: silscope_gpu::Error) -> Diagnostic {
    error(cause.to_string())
}
