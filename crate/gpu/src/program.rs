//! Runs a kernel's calls, in batches.

use silscope_core::interpret::{Answer, Call};
use silscope_shader::{
    layout::{self, HEADER_WORDS, LOOPS_CUT_SHORT, Layout},
    limits::MAX_INLINED_INSTRUCTIONS,
    spirv::Spirv,
};

use crate::{Error, Gpu, Pipeline, schedule::Schedule, wgsl};

const MAX_BATCH_LANES: usize = 1 << 16;
/// Well within the 128 MiB that any adapter allows a buffer.
const MAX_BATCH_WORDS: usize = 1 << 22;
const MAX_RUN_WORDS: usize = 1 << 26;

pub struct Program {
    pipeline: Pipeline,
    layout: Layout,
}

/// The answers of a run.
pub struct Lanes {
    layout: Layout,
    stride: usize,
    words: Vec<u32>,
}

impl Gpu {
    pub async fn load(&self, spirv: &Spirv) -> Result<Program, Error> {
        if spirv.inlined_size > MAX_INLINED_INSTRUCTIONS {
            return Err(Error::TooLarge);
        }
        let pipeline = self.compile(&wgsl(spirv)?.to_string()).await?;
        Ok(Program { pipeline, layout: spirv.layout.clone() })
    }
}

impl Program {
    pub async fn run(&self, calls: &[Call]) -> Result<Vec<Answer>, Error> {
        let fill = |lane: usize, arguments: &mut [u128]| {
            arguments.iter_mut().zip(&calls[lane].arguments).for_each(|(to, from)| *to = *from);
        };
        let lanes = self.run_lanes(calls.len(), fill).await?;
        Ok((0..calls.len()).map(|lane| lanes.answer(lane)).collect())
    }

    /// `arguments` gives the bits of a lane's arguments. It may be asked about a lane again.
    pub async fn run_lanes(
        &self,
        count: usize,
        mut arguments: impl FnMut(usize, &mut [u128]),
    ) -> Result<Lanes, Error> {
        let stride = self.layout.output_words();
        if count > MAX_RUN_WORDS / stride {
            return Err(Error::TooManyLanes { most: MAX_RUN_WORDS / stride });
        }
        let mut lanes =
            Lanes { layout: self.layout.clone(), stride, words: vec![0; count * stride] };
        let widest = stride.max(self.layout.input_words());
        let mut schedule = Schedule::new(count, (MAX_BATCH_WORDS / widest).min(MAX_BATCH_LANES));
        if let Some((sample, fuel)) = schedule.sample() {
            let output = self.run_batch(&sample, fuel, &mut arguments).await?;
            schedule.learn(output.iter().step_by(stride).map(|&status| status as i32));
        }
        while let Some((batch, fuel)) = schedule.next_batch() {
            let output = self.run_batch(&batch, fuel, &mut arguments).await?;
            for (lane, words) in batch.into_iter().zip(output.chunks(stride)) {
                match words[0] as i32 {
                    LOOPS_CUT_SHORT => {
                        return Err(Error::LoopsCutShort {
                            adapter: self.pipeline.gpu.name().into(),
                        });
                    }
                    0 => schedule.ran_out(lane, fuel),
                    _ => lanes.words[lane * stride..][..stride].copy_from_slice(words),
                }
            }
        }
        Ok(lanes)
    }

    async fn run_batch(
        &self,
        batch: &[usize],
        fuel: u32,
        arguments: &mut dyn FnMut(usize, &mut [u128]),
    ) -> Result<Vec<u32>, Error> {
        let (types, count) = (&self.layout.signature.parameters, batch.len() as u32);
        let header: [u32; HEADER_WORDS] = [count, fuel];
        let (mut input, mut scalars) = (header.to_vec(), vec![0; types.len()]);
        for &lane in batch {
            arguments(lane, &mut scalars);
            layout::encode(types, &scalars, &mut input);
        }
        self.pipeline.dispatch(&input, batch.len() * self.layout.output_words(), count).await
    }
}

impl Lanes {
    fn words(&self, lane: usize) -> &[u32] {
        &self.words[lane * self.stride..][..self.stride]
    }

    pub fn answer(&self, lane: usize) -> Answer {
        self.layout.answer(self.words(lane))
    }

    /// The bits of one result, unless the lane trapped or ran out of fuel.
    pub fn bits(&self, lane: usize, result: usize) -> Option<u128> {
        let (&status, words) = self.words(lane).split_first()?;
        layout::decode(&self.layout.signature.results, words)
            .nth(result)
            .filter(|_| status as i32 > 0)
    }
}
