//! Runs other programs from the root of the repository.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

pub fn root() -> PathBuf {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest.ancestors().nth(2).expect("this crate is at crate/xtask").into()
}

pub fn command(program: &str) -> Command {
    // On Windows npm is a script, which only a search of the path finds.
    let mut command = Command::new(which::which(program).unwrap_or_else(|_| program.into()));
    command.current_dir(root());
    command
}

pub fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

pub trait Run {
    /// Shows the command, runs it, and fails if it does.
    fn run(&mut self) -> Result<()>;

    /// What the command prints, if it succeeds.
    fn answer(&mut self) -> Option<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let program = Path::new(self.get_program()).file_stem().unwrap_or_default();
        let words = [program].into_iter().chain(self.get_args());
        let shown = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        eprintln!("$ {shown}");
        let status = self.status().with_context(|| format!("cannot start `{shown}`"))?;
        ensure!(status.success(), "`{shown}` failed ({status})");
        Ok(())
    }

    fn answer(&mut self) -> Option<String> {
        let output = self.output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}
