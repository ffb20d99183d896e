//! The chores of this repository. Each one sets up whatever it needs.

mod setup;
mod shell;

use std::{env, path::PathBuf, process::ExitCode};

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;

use crate::{
    setup::WASM_TARGET,
    shell::{Run, command, root},
};

const USAGE: &str = "\
Usage: cargo xtask TASK

  serve [--debug]   Build the page and serve it on this machine
  build [--debug]   Build the wasm module into pkg/ and the site into dist/
  test              Run the Rust tests, then the browser tests on a fresh build
  lint              Check formatting and lints, of Rust and of TypeScript
  bench [NAME]      Run the benchmarks: command, kernels, or browser, which runs command first

--debug builds the wasm module without optimization, which is quicker to compile.";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments[..] {
        ["serve"] => serve(Profile::Optimized),
        ["serve", "--debug"] => serve(Profile::Debug),
        ["build"] => build(Profile::Optimized),
        ["build", "--debug"] => build(Profile::Debug),
        ["test"] => test(),
        ["lint"] => lint(),
        ["bench"] => bench("kernels").and_then(|()| bench_browser()),
        ["bench", "browser"] => bench_browser(),
        ["bench", name @ ("command" | "kernels")] => bench(name),
        ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

#[derive(Clone, Copy)]
enum Profile {
    Optimized,
    Debug,
}

fn serve(profile: Profile) -> Result<()> {
    build(profile)?;
    command("node").arg("web/serve.js").run()
}

fn build(profile: Profile) -> Result<()> {
    setup::npm_packages()?;
    build_wasm(profile)?;
    command("npm").args(["run", "--silent", "site"]).run()
}

fn build_wasm(profile: Profile) -> Result<()> {
    let (name, folder) = match profile {
        Profile::Optimized => ("wasm", "wasm"),
        Profile::Debug => ("dev", "debug"),
    };
    let target = env::var_os("CARGO_TARGET_DIR").map_or(root().join("target"), PathBuf::from);
    setup::wasm_cargo()?
        .args(["build", "--package", "silscope-wasm", "--target", WASM_TARGET, "--profile", name])
        .arg("--target-dir")
        .arg(&target)
        .run()?;
    Bindgen::new()
        .input_path(root().join(target).join(WASM_TARGET).join(folder).join("silscope_wasm.wasm"))
        .out_name("silscope")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .remove_name_section(matches!(profile, Profile::Optimized))
        .remove_producers_section(true)
        .generate(root().join("pkg"))
}

fn test() -> Result<()> {
    setup::test_tools()?;
    // Some of the Rust tests drive Chromium too.
    setup::npm_packages()?;
    setup::with_software_gpu(command("cargo")).args(["test", "--workspace"]).run()?;
    build(Profile::Optimized)?;
    command("npm").args(["test", "--silent"]).run()
}

fn lint() -> Result<()> {
    const DENY_WARNINGS: [&str; 3] = ["--", "--deny", "warnings"];
    setup::npm_packages()?;
    command("cargo").args(["fmt", "--all", "--check"]).run()?;
    command("cargo").args(["fmt", "--manifest-path", "fuzz/Cargo.toml", "--check"]).run()?;
    command("npm").args(["run", "--silent", "lint"]).run()?;
    // By themselves, so that no other crate turns on `std` in what they depend on.
    command("cargo")
        .args(["check", "--package", "silscope-core", "--package", "silscope-shader"])
        .run()?;
    command("cargo").args(["clippy", "--workspace", "--all-targets"]).args(DENY_WARNINGS).run()?;
    setup::wasm_cargo()?
        .args(["clippy", "--package", "silscope-wasm", "--target", WASM_TARGET])
        .args(DENY_WARNINGS)
        .run()
}

fn bench(name: &str) -> Result<()> {
    setup::test_tools()?;
    setup::npm_packages()?;
    setup::with_software_gpu(command("cargo")).args(["bench", "--bench", name]).run()
}

/// It reads the inputs that the command's benchmark writes.
fn bench_browser() -> Result<()> {
    bench("command")?;
    build(Profile::Optimized)?;
    command("node").arg("benches/browser.js").run()
}
