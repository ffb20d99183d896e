//! The page's runs: the interpreter's and the GPU's answers side by side.

use serde::Serialize;
use silscope_core::{
    diagnostic::Diagnostic,
    interpret::{Answer, Call, Signature},
};
use silscope_shader::spirv::Spirv;

use crate::{
    device::Device,
    ir::{Reading, error},
    pipeline::{Compilation, Pass, Unobserved},
    problem::sentence,
    run::{
        self, Agreement, Comparison, Lanes, Machine, Outcomes, Picture, Plot, Range, Runnable,
        SampleCheck, Verdict,
    },
};

/// A short range gets a dot for each call.
const PLOT_COLUMNS: usize = 2000;
/// Without a GPU, a picture's side is this many times shorter.
const COARSENESS: usize = 4;

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Answers {
    pub rows: Vec<AnswerRow>,
    /// `None` until the GPU has been asked.
    pub gpu: Option<GpuState>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum GpuState {
    /// Its name.
    Adapter(String),
    /// Why there are no answers from the GPU.
    Missing(String),
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct AnswerRow {
    /// Of the calls' text, from 0.
    pub line: usize,
    /// As `silscope run` prints them.
    pub interpreter: Option<String>,
    pub gpu: Option<String>,
    pub agreement: Option<Agreement>,
    /// An error, a trap's message, or the distance between floats.
    pub note: String,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Frame {
    pub size: usize,
    #[serde(with = "serde_bytes")]
    #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
    pub pixels: Vec<u8>,
    pub time: f64,
    pub animated: bool,
    pub failures: usize,
    /// Where the calls ran, as the end of a sentence.
    pub engine: String,
    pub check: Option<SampleCheck>,
}

#[derive(Default)]
pub struct Runner {
    kernel: Option<Kernel>,
    device: Device,
    /// The calls that were interpreted last.
    table: Vec<Entry>,
}

struct Kernel {
    input: Compilation,
    passes: Vec<Pass>,
    optimized: Runnable,
    signature: Signature,
    spirv: Result<Spirv, Diagnostic>,
}

struct Entry {
    line: usize,
    call: Option<Call>,
    interpreted: Result<Answer, Diagnostic>,
}

impl Runner {
    pub fn load(
        &mut self,
        source: &str,
        passes: &[String],
        entry: Option<&str>,
    ) -> Result<(), Diagnostic> {
        self.kernel = None;
        let ir =
            Reading::parse_and_verify(source).ir.ok_or_else(|| error("the source has errors"))?;
        let mut input = Compilation::new(ir);
        input.choose_entry(entry).or_else(|_| input.choose_entry(None))?;
        let passes = input.applicable(Pass::find_all(passes)?);
        let mut optimized = input.clone();
        optimized.apply(&passes, &mut Unobserved)?;
        let (optimized, spirv) = (Runnable::new(&optimized)?, optimized.spirv(&mut Unobserved));
        self.kernel =
            Some(Kernel { signature: input.signature()?, input, passes, optimized, spirv });
        Ok(())
    }

    /// A call that cannot be read or run spoils no other.
    pub fn interpret(&mut self, calls: &str) -> Result<Answers, Diagnostic> {
        let kernel = loaded(&self.kernel)?;
        let mut machine = Machine::new(&kernel.optimized)?;
        let entry = |(line, call): (usize, Result<Call, Diagnostic>)| Entry {
            line,
            interpreted: call.clone().and_then(|call| machine.run(&call)),
            call: call.ok(),
        };
        self.table = kernel.calls(calls).map(entry).collect();
        Ok(Answers { rows: self.table.iter().map(|entry| entry.row(None)).collect(), gpu: None })
    }

    /// Adds the GPU's answers to those of the last [`interpret`](Self::interpret).
    pub async fn run_on_gpu(&mut self) -> Result<Answers, Diagnostic> {
        let calls: Vec<Call> = self.table.iter().filter_map(|entry| entry.call.clone()).collect();
        let (state, outcomes) = match loaded(&self.kernel)?.on_gpu(&mut self.device, &calls).await {
            Ok((adapter, outcomes)) => (GpuState::Adapter(adapter), Some(outcomes)),
            Err(why) => (GpuState::Missing(sentence(&why)), None),
        };
        let mut answers = (0..calls.len()).filter_map(|lane| Some(outcomes.as_ref()?.answer(lane)));
        let row = |entry: &Entry| entry.row(entry.call.as_ref().and_then(|_| answers.next()));
        Ok(Answers { rows: self.table.iter().map(row).collect(), gpu: Some(state) })
    }

    pub fn check_each(&self, calls: &str) -> Result<Vec<Verdict>, Diagnostic> {
        let kernel = loaded(&self.kernel)?;
        let calls: Vec<Call> = kernel.calls(calls).filter_map(|(_, call)| call.ok()).collect();
        if calls.is_empty() {
            return Ok(Vec::new());
        }
        Ok(run::verdicts(kernel.input.clone(), &kernel.passes, &calls))
    }

    pub async fn plot(&mut self, call: &str) -> Result<Plot, Diagnostic> {
        let kernel = loaded(&self.kernel)?;
        let range = Range::parse(&kernel.signature, call)?;
        let plot = |outcomes: &dyn Outcomes, engine| Plot {
            engine,
            ..range.plot(&kernel.signature, outcomes, PLOT_COLUMNS)
        };
        Ok(match kernel.on_gpu(&mut self.device, &range).await {
            Ok((_, outcomes)) => {
                plot(&*outcomes, ON_GPU.into()).checked(kernel.check(&range, &*outcomes)?)
            }
            Err(why) => plot(&Machine::new(&kernel.optimized)?.run_all(&range)?, interpreted(&why)),
        })
    }

    /// With `is_checked`, the interpreter repeats a sample of the pixels.
    pub async fn draw(
        &mut self,
        size: usize,
        time: f64,
        is_checked: bool,
    ) -> Result<Frame, Diagnostic> {
        let kernel = loaded(&self.kernel)?;
        let frame = |picture: &Picture<'_>, outcomes: &dyn Outcomes, engine, check| {
            let (pixels, failures) = picture.pixels(outcomes);
            let (size, animated) = (picture.size(), picture.is_animated());
            Frame { size, pixels, time, animated, failures, engine, check }
        };
        let picture = Picture::new(&kernel.signature, size, time)?;
        Ok(match kernel.on_gpu(&mut self.device, &picture).await {
            Ok((_, outcomes)) => {
                let check = is_checked.then(|| kernel.check(&picture, &*outcomes)).transpose()?;
                frame(&picture, &*outcomes, ON_GPU.into(), check)
            }
            Err(why) => {
                let coarse = Picture::new(&kernel.signature, size.div_ceil(COARSENESS), time)?;
                let answers = Machine::new(&kernel.optimized)?.run_all(&coarse)?;
                frame(&coarse, &answers, interpreted(&why), None)
            }
        })
    }
}

const ON_GPU: &str = "on WebGPU";

fn interpreted(why_not_on_gpu: &Diagnostic) -> String {
    format!("in the interpreter ({why_not_on_gpu})")
}

fn loaded(kernel: &Option<Kernel>) -> Result<&Kernel, Diagnostic> {
    kernel.as_ref().ok_or_else(|| error("no program is loaded"))
}

impl Kernel {
    /// Each call with its line. A function without parameters is called once, if not more often.
    fn calls(&self, text: &str) -> impl Iterator<Item = (usize, Result<Call, Diagnostic>)> {
        let is_blank = text.trim().is_empty();
        let lines = text.split('\n').enumerate();
        lines
            .filter(move |(line, text)| !text.trim().is_empty() || is_blank && *line == 0)
            .filter_map(|(line, text)| {
                Some((
                    line,
                    self.signature.parse_calls(text).map(|mut calls| calls.pop()).transpose()?,
                ))
            })
    }

    /// Also returns the adapter's name.
    async fn on_gpu(
        &self,
        device: &mut Device,
        lanes: &dyn Lanes,
    ) -> Result<(String, Box<dyn Outcomes>), Diagnostic> {
        let spirv = self.spirv.as_ref().map_err(Diagnostic::clone)?;
        Ok((device.open().await?, device.run(spirv, lanes).await?))
    }

    fn check(&self, lanes: &dyn Lanes, outcomes: &dyn Outcomes) -> Result<SampleCheck, Diagnostic> {
        SampleCheck::new(&mut Machine::new(&self.optimized)?, &self.signature, lanes, outcomes)
    }
}

impl Entry {
    fn row(&self, gpu: Option<Answer>) -> AnswerRow {
        let both = self.interpreted.as_ref().ok().zip(gpu.as_ref());
        let comparison = both.and_then(|(interpreted, gpu)| Comparison::of(interpreted, gpu));
        let note = match (&self.interpreted, &gpu) {
            (Err(unread), _) if self.call.is_none() => unread.message.clone(),
            (Err(fault), _) => sentence(fault),
            (Ok(Answer::Trap(trap)), _) | (_, Some(Answer::Trap(trap))) => trap.message.clone(),
            _ => comparison.and_then(Comparison::distance).unwrap_or_default(),
        };
        AnswerRow {
            line: self.line,
            interpreter: self.interpreted.as_ref().ok().map(Answer::to_string),
            gpu: gpu.as_ref().map(Answer::to_string),
            agreement: comparison.map(|comparison| comparison.agreement),
            note,
        }
    }
}
