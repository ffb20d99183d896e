//! The command line.

use std::path::PathBuf;

use clap::{
    ArgGroup, Args, Parser, Subcommand, ValueEnum, ValueHint,
    builder::{PossibleValuesParser, TypedValueParser},
};
use silscope_driver::pipeline::Pass;

/// Swift's intermediate language, SIL, pass by pass: verify it, optimize it, interpret it, and run
/// it on the GPU.
#[derive(Parser)]
#[command(
    name = "silscope",
    version,
    after_help = "\
To get SIL from Swift:  swiftc -emit-sil -O -parse-as-library file.swift > file.sil

Exit status: 0 on success, 1 if the input is refused, 2 on wrong usage."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// Write the result to this file instead of standard output
    #[arg(short, long, global = true, value_name = "PATH")]
    pub output: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Parse and print, in the input's dialect
    Print {
        #[command(flatten)]
        input: Input,
        /// Print a type on each operand, as Swift 6.0 does
        #[arg(long)]
        operand_types: bool,
    },
    /// Check structure, types, ownership and memory lifetimes; silent when all is well
    Verify {
        #[command(flatten)]
        input: Input,
    },
    /// Run passes and print the result
    #[command(group(ArgGroup::new("required").args(["optimize", "passes"]).required(true)))]
    Opt {
        #[command(flatten)]
        program: Program,
    },
    /// Show each pass side by side, with its reasons; of a pipeline, or of a swiftc pass log
    Diff(Diff),
    /// Run a function, in the interpreter or on the GPU
    Run(Run),
    /// Compile a function for the GPU
    Emit {
        #[command(flatten)]
        program: Program,
        /// What to write
        #[arg(long, value_name = "FORM")]
        to: Form,
    },
    /// Print a link that opens the file in the page
    Link(Link),
    /// Read a swiftc pass log; print function, pass, instructions added and removed, for each change
    Log {
        /// The standard error of `swiftc -Xllvm -sil-print-all`; `-` is standard input
        file: PathBuf,
    },
    /// List the passes
    Passes,
    /// Print a script that completes silscope's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Input {
    /// SIL or shader IR; `-` is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
}

/// A file, and what to do with it first.
#[derive(Args)]
pub struct Program {
    #[command(flatten)]
    pub input: Input,

    /// The function to run, by its SIL or Swift name [default: `kernel`, or the last public one]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,

    /// Run the usual passes
    #[arg(short = 'O', conflicts_with = "passes")]
    pub optimize: bool,

    /// Run these passes, in order; `silscope passes` lists them
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Pass::all().map(Pass::name)).try_map(|name| Pass::find(&name)))]
    pub passes: Vec<Pass>,
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    pub program: Program,

    /// Show only the functions with this symbol, or with this text in their Swift name
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,

    /// Also say why lines were left alone
    #[arg(long)]
    pub left_alone: bool,

    /// Columns to fill [default: the terminal's, or 160]
    #[arg(long, value_parser = clap::value_parser!(u16).range(40..))]
    pub width: Option<u16>,
}

#[derive(Args)]
#[command(group(ArgGroup::new("way").args(["calls", "range", "picture"]).required(true)))]
pub struct Run {
    #[command(flatten)]
    pub program: Program,

    /// A file with one call a line: the arguments, with commas between; `-` is standard input
    #[arg(long, value_name = "CALLS")]
    pub calls: Option<PathBuf>,

    /// One call in which one argument is a range: `1...1000, 7` or `0..<1 by 0.01`
    #[arg(long, value_name = "CALL", allow_hyphen_values = true)]
    pub range: Option<String>,

    /// Plot the range's answers instead of listing them
    #[arg(long, conflicts_with_all = ["calls", "picture"])]
    pub plot: bool,

    /// Call the function for each pixel, with x, y and perhaps the time, and write a PNG here
    #[arg(long, value_name = "PNG")]
    pub picture: Option<PathBuf>,

    /// The picture's side, in pixels
    #[arg(long, default_value_t = 512, conflicts_with_all = ["calls", "range"])]
    pub size: usize,

    /// The picture's time, in seconds
    #[arg(long, default_value_t = 0.0, conflicts_with_all = ["calls", "range"])]
    pub time: f64,

    /// Run on WebGPU
    #[arg(long)]
    pub gpu: bool,

    /// Verify and rerun the calls after every pass, and name the first that changes an answer
    #[arg(long)]
    pub check_each: bool,

    /// Print `steps: N` to standard error: the SIL instructions executed, other than debug ones
    #[arg(long, conflicts_with = "gpu")]
    pub stats: bool,
}

#[derive(Args)]
pub struct Link {
    #[command(flatten)]
    pub program: Program,

    /// A file of calls for the page to run
    #[arg(long, value_name = "CALLS")]
    pub calls: Option<PathBuf>,

    /// Where the page is served
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:5170/")]
    pub base: String,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Form {
    /// The structured shader IR
    Shader,
    /// A SPIR-V binary
    Spirv,
    /// SPIR-V as text
    SpirvText,
    /// WGSL
    Wgsl,
}
