//! The `silscope` command.

mod output;
mod source;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};
use silscope_core::{
    ir::{Dialect, Module},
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
