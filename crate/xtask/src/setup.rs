//! Finds or installs what the tasks need. Where it cannot, it stops with the command to run.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{Run, command, is_installed, root};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

pub fn npm_packages() -> Result<()> {
    ensure!(is_installed("npm"), "npm is not on PATH; install Node.js 20.19 or later");
    let modified = |path| fs::metadata(root().join(path)).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") >= modified("package-lock.json") {
        return Ok(());
    }
    // The package's own `prepare` script runs this task.
    command("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).run()
}

/// A `cargo` that can build for the browser.
pub fn wasm_cargo() -> Result<Command> {
    if has_wasm_target(command("rustc")) {
        return Ok(command("cargo"));
    }
    let prefix = cache()?.join("rust");
    if !has_wasm_target(tool_in(&prefix, "rustc")?) {
        if !is_installed("micromamba") {
            ensure!(is_installed("rustup"), "install Rust's standard library for {WASM_TARGET}");
            command("rustup").args(["target", "add", WASM_TARGET]).run()?;
            return Ok(command("cargo"));
        }
        command("micromamba")
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .args(["rust=1.96", &format!("rust-std-{WASM_TARGET}")])
            .run()?;
    }
    tool_in(&prefix, "cargo")
}

fn has_wasm_target(mut rustc: Command) -> bool {
    let folder = rustc.args(["--print", "target-libdir", "--target", WASM_TARGET]).answer();
    folder.is_some_and(|folder| Path::new(&folder).is_dir())
}

fn cache() -> Result<PathBuf> {
    let folder = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let folder = folder.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(folder.context("there is no home folder to keep a toolchain in")?.join("silscope"))
}

/// Cargo runs whichever `rustc` is on the path, so the toolchain's own folder goes first.
fn tool_in(prefix: &Path, name: &str) -> Result<Command> {
    let bin = prefix.join("bin");
    let path = env::var_os("PATH").unwrap_or_default();
    let mut tool = Command::new(bin.join(name));
    tool.current_dir(root());
    tool.env("PATH", env::join_paths([bin].into_iter().chain(env::split_paths(&path)))?);
    Ok(tool)
}

/// Chromium, SPIRV-Tools, and on Linux the Vulkan loader, through which wgpu finds an adapter.
pub fn test_tools() -> Result<()> {
    let has_browser = env::var_os("CHROMIUM").is_some() || is_installed("chromium");
    let libraries = command("/sbin/ldconfig").arg("--print-cache").answer();
    let has_vulkan = libraries.is_none_or(|libraries| libraries.contains("libvulkan.so.1"));
    let vulkan = if is_installed("apt-get") {
        "libvulkan1"
    } else if is_installed("pacman") {
        "vulkan-icd-loader"
    } else {
        "vulkan-loader"
    };
    let packages = [
        ("chromium", has_browser),
        ("spirv-tools", is_installed("spirv-val")),
        (vulkan, has_vulkan),
    ];
    let missing: Vec<&str> = packages
        .into_iter()
        .filter_map(|(package, present)| (!present).then_some(package))
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    if let Some(apt_get) = privileged_apt_get() {
        apt_get().arg("update").run()?;
        return apt_get().args(["install", "--yes", "--no-install-recommends"]).args(missing).run();
    }
    let install = if is_installed("brew") {
        "brew install"
    } else if is_installed("dnf") {
        "sudo dnf install"
    } else if is_installed("pacman") {
        "sudo pacman -S"
    } else {
        "sudo apt-get install"
    };
    bail!(
        "the tests need more tools. Run:\n\n    {install} {}\n\n\
         To use a Chromium that is not on PATH, set CHROMIUM to its path.",
        missing.join(" ")
    )
}

/// Makes `apt-get` commands, if they can install without asking for a password.
fn privileged_apt_get() -> Option<fn() -> Command> {
    if !is_installed("apt-get") {
        return None;
    }
    if command("id").arg("-u").answer()? == "0" {
        return Some(|| command("apt-get"));
    }
    command("sudo").args(["--non-interactive", "true"]).answer()?;
    Some(|| {
        let mut sudo = command("sudo");
        sudo.arg("apt-get");
        sudo
    })
}

/// Without a GPU, Vulkan falls back on Mesa's software driver, which cuts long loops short. The
/// one that ships with Chromium does not, and gives every machine the same adapter.
pub fn with_software_gpu(mut command: Command) -> Command {
    let swiftshader = Path::new("/usr/lib/chromium/vk_swiftshader_icd.json");
    if env::var_os("VK_ICD_FILENAMES").is_none() && swiftshader.exists() {
        command.env("VK_ICD_FILENAMES", swiftshader);
    }
    command
}
