//! The `silscope` command.

mod arguments;
mod diff;
mod output;
mod plot;
mod progress;
mod run;
mod source;

use std::{fmt::Write, mem, path::Path, process::ExitCode};

use clap::{CommandFactory, Parser};
use silscope_driver::{
    device,
    history::History,
    ir::Reading,
    link,
    pipeline::{Compilation, Pass, Unobserved},
    scene::Scene,
    swift_log,
};

use crate::{
    arguments::{Arguments, Command, Form, Link, Program},
    output::Output,
    progress::during,
    source::{Source, refuse},
};

/// The command has failed, and has said why.
struct Refused;

type Result<T = (), E = Refused> = std::result::Result<T, E>;

fn main() -> ExitCode {
    let Arguments { command, output } = Arguments::parse();
    match execute(command, &Output(output)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Refused) => ExitCode::FAILURE,
    }
}

fn execute(command: Command, output: &Output) -> Result {
    match command {
        Command::Print { input, operand_types } => {
            let source = Source::read(&input.file)?;
            let ir = leak(source.accept(during("reading", || Reading::parse(&source.text)))?);
            output.write(if operand_types { ir.print_with_operand_types() } else { ir.print() })
        }
        Command::Verify { input } => {
            let source = Source::read(&input.file)?;
            source.verified().map(mem::forget)
        }
        Command::Opt { program } => {
            let (_, compilation) = program.optimize()?;
            output.write(leak(compilation).ir.print())
        }
        Command::Diff(arguments) => diff::diff(&arguments, output),
        Command::Run(arguments) => run::run(&arguments, output),
        Command::Emit { program, to } => emit(&program, to, output),
        Command::Link(arguments) => print_link(&arguments, output),
        Command::Log { file } => {
            let log = leak(Source::read(&file)?.into_log()?);
            output.write(during("reading", || list_changes(log)))
        }
        Command::Passes => output.write(list_passes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "silscope", &mut script);
            output.write(script)
        }
    }
}

/// The process is about to end, and freeing a large module piece by piece takes time.
fn leak<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}

impl Program {
    /// Verifies the source, and picks the entry and the passes.
    fn prepare(&self, source: &Source) -> Result<(Compilation, Vec<Pass>)> {
        let mut compilation = Compilation::new(source.verified()?);
        if let Some(name) = &self.entry {
            source.check(compilation.choose_entry(Some(name)))?;
        }
        let passes = if self.optimize {
            compilation.applicable(Pass::optimize())
        } else {
            self.passes.clone()
        };
        Ok((compilation, passes))
    }

    fn optimize(&self) -> Result<(Source, Compilation)> {
        let source = Source::read(&self.input.file)?;
        let (mut compilation, passes) = self.prepare(&source)?;
        source
            .check(during("running the passes", || compilation.apply(&passes, &mut Unobserved)))?;
        Ok((source, compilation))
    }
}

fn emit(program: &Program, form: Form, output: &Output) -> Result {
    if matches!(form, Form::Spirv) && output.is_terminal() {
        return Err(refuse("SPIR-V is binary; name a file with -o, or ask for `--to spirv-text`"));
    }
    let (source, compilation) = program.optimize()?;
    let compilation = leak(compilation);
    source.check(during("compiling", || compilation.lower(&mut Unobserved).map(drop)))?;
    let mut spirv = || source.check(compilation.spirv(&mut Unobserved));
    match form {
        Form::Shader => output.write(compilation.ir.print()),
        Form::Spirv => output.write(spirv()?.bytes()),
        Form::SpirvText => output.write(spirv()?.listing().to_string()),
        Form::Wgsl => output.write(source.check(device::wgsl(&spirv()?))?.to_string()),
    }
}

fn print_link(Link { program, calls, base }: &Link, output: &Output) -> Result {
    let source = Source::read(&program.input.file)?;
    let scene = match swift_log::is_log(&source.text) {
        true => Scene { source: source.text, ..Scene::default() },
        false => scene(source, program, calls.as_deref())?,
    };
    output.write(link::encode(&scene, base).map_err(|why| refuse(why.to_string()))? + "\n")
}

fn scene(source: Source, program: &Program, calls: Option<&Path>) -> Result<Scene> {
    let (compilation, passes) = program.prepare(&source)?;
    let calls = calls.map(Source::read).transpose()?;
    if let Some(calls) = &calls {
        calls.check(source.check(compilation.signature())?.parse_calls(&calls.text))?;
    }
    let entry = program.entry.as_ref().and_then(|_| compilation.entry().ok());
    Ok(Scene {
        source: source.text,
        passes: passes.iter().map(|pass| pass.name().into()).collect(),
        entry: entry.map(|entry| compilation.ir.name_of(entry).symbol),
        calls: calls.map(|calls| calls.text).unwrap_or_default(),
        ..Scene::default()
    })
}

fn list_changes(history: &dyn History) -> String {
    let mut list = String::new();
    for (index, function) in history.functions().iter().enumerate() {
        for step in history.steps(index).iter().skip(1).filter(|step| step.changed) {
            _ = writeln!(
                list,
                "{}\t{}\t{}\t{}",
                function.name, step.pass, step.added, step.removed
            );
        }
    }
    list
}

fn list_passes() -> String {
    let width = Pass::all().map(|pass| pass.name().len()).max().unwrap_or(0);
    let mut list = String::new();
    for pass in Pass::all() {
        _ = writeln!(list, "{:width$}  {}", pass.name(), pass.summary());
    }
    let usual: Vec<&str> = Pass::optimize().into_iter().map(Pass::name).collect();
    list + &format!("\n-O is --passes {}\n", usual.join(","))
}

/// Ends the process as clap does, for a mistake that shows only once the file has been read.
fn wrong_usage(subcommand: &str, message: &str) -> ! {
    let mut command = Arguments::command();
    command.build();
    let mut subcommand = command.find_subcommand(subcommand).unwrap_or(&command).clone();
    subcommand.error(clap::error::ErrorKind::MissingRequiredArgument, message).exit()
}
