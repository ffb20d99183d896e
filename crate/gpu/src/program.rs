//! Runs a kernel's calls in batches, and shares out fuel so that endless loops end soon.
//!
//! A run may waste a fixed amount of fuel on lanes that never finish, and a batch gets no more than
//! could be wasted. Lanes that finish waste none. Lanes that run out are tried again with more fuel, in
//! smaller batches, for as long as there is any to waste.

use silscope_core::interpret::{Answer, Call};
use silscope_shader::{
    layout::{self, HEADER_WORDS, LOOPS_CUT_SHORT, Layout},
    limits::{MAX_FUEL, MAX_INLINED_INSTRUCTIONS},
    spirv::Spirv,
};

use crate::{Error, Gpu, Pipeline, wgsl};

/// About a second of a software adapter's time.
const WASTE: u64 = 1 << 32;
/// What a lane gets even when nothing is left to waste.
const MIN_FUEL: u64 = 1 << 10;
const FIRST_BATCH_LANES: usize = 1 << 16;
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
        let mut schedule = Schedule::new(count, (MAX_BATCH_WORDS / widest).min(FIRST_BATCH_LANES));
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

/// Decides which lanes run next, and on how much fuel.
struct Schedule {
    /// This round's lanes that have yet to run, last first.
    waiting: Vec<usize>,
    /// This round's lanes that ran out, and the most fuel that any of them had.
    retry: Vec<usize>,
    retry_fuel: u64,
    /// A batch must give more than this, which the previous round found too little.
    too_little: u64,
    batch_lanes: usize,
    waste_left: u64,
}

impl Schedule {
    fn new(count: usize, batch_lanes: usize) -> Self {
        let waiting = (0..count).rev().collect();
        Self {
            waiting,
            retry: Vec::new(),
            retry_fuel: 0,
            too_little: 0,
            batch_lanes,
            waste_left: WASTE,
        }
    }

    fn next_batch(&mut self) -> Option<(Vec<usize>, u32)> {
        if self.waiting.is_empty() {
            self.waiting = std::mem::take(&mut self.retry);
            self.waiting.reverse();
            self.too_little = std::mem::take(&mut self.retry_fuel);
        }
        let stake = self.waste_left / 4;
        let (lanes, fuel) = match self.too_little {
            _ if self.waiting.is_empty() => return None,
            // The first round must leave most of the stake to later ones, however many lanes it has.
            0 => (
                self.batch_lanes,
                (stake / self.waiting.len().max(self.retry.len()) as u64).max(MIN_FUEL),
            ),
            tried => {
                let fuel = (8 * tried)
                    .max(stake / self.waiting.len() as u64)
                    .min(stake)
                    .min(MAX_FUEL.into());
                if fuel <= tried {
                    return None;
                }
                (self.batch_lanes.min((stake / fuel) as usize), fuel)
            }
        };
        let rest = self.waiting.len().saturating_sub(lanes);
        Some((self.waiting.drain(rest..).rev().collect(), fuel.min(MAX_FUEL.into()) as u32))
    }

    fn ran_out(&mut self, lane: usize, fuel: u32) {
        self.waste_left = self.waste_left.saturating_sub(fuel.into());
        self.retry_fuel = self.retry_fuel.max(fuel.into());
        self.retry.push(lane);
    }
}
