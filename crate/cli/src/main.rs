//! The `silscope` command.

mod output;
mod source;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};
use silscope_core::{
    history::Log,
    interpret::{AnswerCheck, Interpreter, Signature, find_entry},
    ir::{Dialect, Module},
    passes::{self, Pass},
    syntax,
};

use crate::{output::Output, source::Source};

/// The command has failed, and has said why.
struct Refused;

type Result<T = (), E = Refused> = std::result::Result<T, E>;

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[arg(short, long, global = true)]
    output: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Run passes and print the result
    Opt {
        #[command(flatten)]
        program: Program,
    },
    /// Run a function
    Run {
        #[command(flatten)]
        program: Program,
        #[arg(long)]
        entry: String,
        #[arg(long)]
        calls: PathBuf,
        #[arg(long)]
        check_each: bool,
        #[arg(long)]
        stats: bool,
    },
    /// Parse and print, in the input's dialect
    Print {
        file: PathBuf,
        #[arg(long)]
        operand_types: bool,
    },
    /// Report errors; silent when all is well
    Verify { file: PathBuf },
}

fn main() -> ExitCode {
    let Arguments { command, output } = Arguments::parse();
    match execute(command, &Output(output)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Refused) => ExitCode::FAILURE,
    }
}

fn execute(command: Command, output: &Output) -> Result {
    match command {
        Command::Opt { program } => {
            let (_, mut module, passes) = program.read()?;
            passes.iter().for_each(|pass| (pass.run)(&mut module, &mut Log::default()));
            output.write(syntax::print(&module, module.dialect))
        }
        Command::Run { program, entry, calls, check_each, stats } => {
            let ((source, mut module, passes), text) = (program.read()?, Source::read(&calls)?);
            let entry = source.check(find_entry(&module, &entry))?;
            let calls =
                text.check(source.check(Signature::of(&module, entry))?.parse_calls(&text.text))?;
            let mut check = source
                .check(check_each.then(|| AnswerCheck::new(&module, entry, &calls)).transpose())?;
            for pass in passes {
                (pass.run)(&mut module, &mut Log::default());
                source
                    .check(check.iter_mut().try_for_each(|it| it.after_pass(pass.name, &module)))?;
            }
            let mut interpreter = source.check(Interpreter::new(&module, entry))?;
            let lines = calls.iter().map(|call| Ok(format!("{}\n", interpreter.run(call)?)));
            let lines: String = source.check(lines.collect())?;
            if stats {
                eprintln!("steps: {}", interpreter.steps());
            }
            output.write(lines)
        }
        Command::Print { file, operand_types } => {
            let module = parse(&Source::read(&file)?)?;
            output.write(syntax::print(
                &module,
                if operand_types { Dialect::Typed } else { module.dialect },
            ))
        }
        Command::Verify { file } => {
            let source = Source::read(&file)?;
            source.accept(&silscope_core::verify(&parse(&source)?))
        }
    }
}

fn parse(source: &Source) -> Result<Module> {
    let parsed = silscope_core::parse(&source.text);
    source.accept(&parsed.diagnostics)?;
    Ok(parsed.module)
}

#[derive(clap::Args)]
struct Program {
    file: PathBuf,
    #[arg(short = 'O')]
    optimize: bool,
    #[arg(long, value_delimiter = ',')]
    passes: Vec<String>,
}

impl Program {
    fn read(&self) -> Result<(Source, Module, Vec<&'static Pass>)> {
        let source = Source::read(&self.file)?;
        let parsed = silscope_core::parse(&source.text);
        source.accept(&[parsed.diagnostics, silscope_core::verify(&parsed.module)].concat())?;
        let usual = passes::OPTIMIZE.iter().copied().filter(|_| self.optimize);
        let find =
            |name| passes::find(name).ok_or_else(|| source::refuse(format!("no pass {name}")));
        let passes =
            usual.chain(self.passes.iter().map(String::as_str)).map(find).collect::<Result<_>>()?;
        Ok((source, parsed.module, passes))
    }
}
