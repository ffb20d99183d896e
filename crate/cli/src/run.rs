//! `silscope run`.

use std::{fmt::Write, path::Path};

use silscope_core::{
    diagnostic::{Diagnostic, Span},
    interpret::{Answer, Call, Signature},
};
use silscope_driver::{
    device::Device,
    pipeline::{Compilation, Observer, Pass, Unobserved},
    run::{CheckEach, Lanes, Machine, Outcomes, Picture, Range, Runnable, SampleCheck, sample},
};

use crate::{
    Result,
    arguments::Run,
    output::Output,
    plot,
    progress::during,
    source::{Source, refuse},
};

/// Of a range, only so many traps are explained.
const MOST_TRAPS: usize = 10;

struct Job<'a> {
    arguments: &'a Run,
    source: Source,
    compilation: Compilation,
    passes: Vec<Pass>,
}

pub fn run(arguments: &Run, output: &Output) -> Result {
    let file = &arguments.program.input.file;
    if file == Path::new("-") && arguments.calls.as_ref() == Some(file) {
        return Err(refuse("the program and the calls cannot both come from standard input"));
    }
    let source = Source::read(file)?;
    let (mut compilation, passes) = arguments.program.prepare(&source)?;
    if arguments.program.entry.is_none() {
        source.check(compilation.choose_entry(None))?;
    }
    let signature = source.check(compilation.signature())?;
    let mut job = Job { arguments, source, compilation, passes };
    match (&arguments.calls, &arguments.range, &arguments.picture) {
        (Some(calls), ..) => job.table(&signature, &Source::read(calls)?, output),
        (_, Some(range), _) => job.range(&signature, range, output),
        (.., picture) => job.picture(&signature, &Output(picture.clone())),
    }
}

impl Job<'_> {
    fn table(&mut self, signature: &Signature, calls: &Source, output: &Output) -> Result {
        let calls = calls.check(signature.parse_calls(&calls.text))?;
        let outcomes = self.execute(&calls, &calls)?;
        output.write(self.list(signature, &calls, &*outcomes, usize::MAX))
    }

    fn range(&mut self, signature: &Signature, text: &str, output: &Output) -> Result {
        let range = self.source.check(Range::parse(signature, text))?;
        let outcomes = self.execute_and_sample(signature, &range)?;
        output.write(if self.arguments.plot {
            plot::draw(&range.plot(signature, &*outcomes, plot::COLUMNS))
        } else {
            self.list(signature, &range, &*outcomes, MOST_TRAPS)
        })
    }

    fn picture(&mut self, signature: &Signature, output: &Output) -> Result {
        let Run { size, time, .. } = *self.arguments;
        let picture = self.source.check(Picture::new(signature, size, time))?;
        let (pixels, failures) = picture.pixels(&*self.execute_and_sample(signature, &picture)?);
        if failures > 0 {
            self.warn(format!(
                "{failures} pixels trap or run out of fuel, and are drawn in pink checks"
            ));
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, size as u32, size as u32);
        encoder.set_color(png::ColorType::Rgba);
        let written =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels));
        written.map_err(|cause| refuse(format!("cannot make the PNG: {cause}")))?;
        output.write(file)
    }

    /// `--check-each` reruns the `checked` calls.
    fn execute(&mut self, lanes: &dyn Lanes, checked: &[Call]) -> Result<Box<dyn Outcomes>> {
        let Self { arguments, source, compilation, passes } = self;
        let mut observer: Box<dyn Observer> = match arguments.check_each {
            true => Box::new(
                source
                    .check(during("running the input", || CheckEach::new(compilation, checked)))?,
            ),
            false => Box::new(Unobserved),
        };
        source.check(during("running the passes", || compilation.apply(passes, &mut *observer)))?;
        if arguments.gpu {
            let spirv =
                source.check(during("compiling", || compilation.clone().spirv(&mut *observer)))?;
            let run = || pollster::block_on(Device::default().run(&spirv, lanes));
            return source.check(during("running on the GPU", run));
        }
        let runnable = source.check(Runnable::new(compilation))?;
        let mut machine = source.check(Machine::new(&runnable))?;
        let answers = source.check(during("running", || machine.run_all(lanes)))?;
        match machine.steps().filter(|_| arguments.stats) {
            Some(steps) => anstream::eprintln!("steps: {steps}"),
            None if arguments.stats => {
                return Err(refuse("--stats counts SIL instructions, and this is shader IR"));
            }
            None => {}
        }
        Ok(Box::new(answers))
    }

    /// For more lanes than the interpreter could repeat.
    fn execute_and_sample(
        &mut self,
        signature: &Signature,
        lanes: &dyn Lanes,
    ) -> Result<Box<dyn Outcomes>> {
        let sampled: Vec<Call> =
            sample(lanes.count()).into_iter().map(|lane| lanes.call(lane)).collect();
        let outcomes = self.execute(lanes, &sampled)?;
        if self.arguments.gpu {
            let runnable = self.source.check(Runnable::new(&self.compilation))?;
            let mut machine = self.source.check(Machine::new(&runnable))?;
            let check =
                self.source.check(SampleCheck::new(&mut machine, signature, lanes, &*outcomes))?;
            self.report(&check);
        }
        Ok(outcomes)
    }

    fn report(&self, check: &SampleCheck) {
        for difference in check.differences.iter().filter(|difference| !difference.is_close) {
            self.warn(difference.message.clone());
        }
        let same = check.sampled - check.differences.len();
        let distance = check
            .ulps
            .map_or(String::new(), |ulps| format!("; floats differ by at most {ulps} ULP"));
        anstream::eprintln!(
            "the interpreter gives the same for {same} of {} sampled lanes{distance}",
            check.sampled
        );
    }

    fn warn(&self, message: String) {
        self.source.report(&Diagnostic::warning(Span::default(), message));
    }

    /// A line for each answer. The messages of the first traps go to standard error.
    fn list(
        &self,
        signature: &Signature,
        lanes: &dyn Lanes,
        outcomes: &dyn Outcomes,
        most_traps: usize,
    ) -> String {
        let (mut list, mut traps) = (String::new(), 0);
        for lane in 0..lanes.count() {
            let answer = outcomes.answer(lane);
            _ = writeln!(list, "{answer}");
            if let Answer::Trap(trap) = answer {
                traps += 1;
                if traps <= most_traps {
                    let call = signature.format_call(&lanes.call(lane));
                    anstream::eprintln!("call {} ({call}) traps: {trap}", lane + 1);
                }
            }
        }
        if traps > most_traps {
            anstream::eprintln!("{} more calls trap", traps - most_traps);
        }
        list
    }
}
