//! Gets the two things that the quick checks need and a toolchain may lack.

use crate::kernels::{builder, target_folder};
use anyhow::{Context, Result};
use simt_build::{Error, RUST_VERSION};
use std::env;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// A release that builds with our toolchain.
const NEXTEST: &str = "cargo-nextest@0.9.154";

/// Where missing programs are installed, so that nothing outside the checkout changes.
fn tools() -> Result<PathBuf> {
    Ok(target_folder()?.join("tools"))
}

pub(super) fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(crate::workspace_root());
    let path = env::var_os("PATH").unwrap_or_default();
    sh.set_var("PATH", env::join_paths(env::split_paths(&path).chain([tools()?.join("bin")]))?);
    Ok(sh)
}

/// simt-build asks rustup by itself. This covers machines where rustup cannot download.
pub(super) fn rust_src(sh: &Shell) -> Result<()> {
    let Err(missing) = builder()?.library_source() else { return Ok(()) };
    let (Error::NoRustSrc { expected, .. }, Some(conda)) = (&missing, conda()) else {
        return Err(missing.into());
    };
    // Unpacked within the toolchain, so that the last step is a rename.
    let rustlib = expected.ancestors().nth(3).context("the toolchain has no rustlib folder")?;
    let (prefix, src) = (rustlib.join("conda-rust-src"), rustlib.join("src"));
    install(sh, &conda, &prefix, &format!("rust-src={RUST_VERSION}"))?;
    sh.create_dir(&src)?;
    std::fs::rename(prefix.join("lib/rustlib/src/rust"), src.join("rust"))
        .with_context(|| format!("cannot move rust-src into {}", src.display()))?;
    Ok(sh.remove_path(prefix)?)
}

pub(super) fn nextest(sh: &Shell) -> Result<()> {
    if cmd!(sh, "cargo nextest --version").quiet().ignore_stdout().ignore_stderr().run().is_ok() {
        return Ok(());
    }
    let tools = tools()?;
    match conda() {
        Some(conda) => install(sh, &conda, &tools, "cargo-nextest"),
        // Optimising it would take longer than all the tests.
        None => Ok(cmd!(sh, "cargo install --locked --debug {NEXTEST} --root {tools}")
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .run()?),
    }
}

fn conda() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"].iter().find_map(|name| which::which(name).ok())
}

fn install(sh: &Shell, conda: &Path, prefix: &Path, package: &str) -> Result<()> {
    let from = ["--override-channels", "--channel=conda-forge"];
    Ok(cmd!(sh, "{conda} create --yes --quiet --no-deps {from...} --prefix {prefix} {package}")
        .run()?)
}
