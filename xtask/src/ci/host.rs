//! The checks of Rust code on the host.

use super::setup;
use anyhow::Result;
use xshell::{Shell, cmd};

/// One choice of packages and features for every step, so that they share compiled dependencies.
const EVERYTHING: [&str; 3] = ["--workspace", "--all-features", "--locked"];
const IMAGE_TESTS: &str = "package(xtask) and test(/^registry::/)";

pub(super) fn fmt(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "cargo fmt --all --check").run()?)
}

pub(super) fn clippy(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "cargo clippy {EVERYTHING...} --all-targets -- -D warnings").run()?)
}

pub(super) fn doc(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "cargo doc {EVERYTHING...} --lib --no-deps")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?)
}

pub(super) fn test(sh: &Shell) -> Result<()> {
    // simt-build's tests compile kernels.
    setup::rust_src(sh)?;
    nextest(sh, &[])
}

pub(super) fn ignored_tests(sh: &Shell) -> Result<()> {
    nextest(sh, &["--run-ignored=only", &format!("--filterset=not ({IMAGE_TESTS})")])
}

pub(super) fn images(sh: &Shell) -> Result<()> {
    let filter = format!("--filterset={IMAGE_TESTS}");
    let mut options = vec!["--run-ignored=only", &filter];
    // debootstrap needs root.
    if cmd!(sh, "id -u").read()? != "0" {
        options.push("--config=target.'cfg(unix)'.runner='sudo -E'");
    }
    nextest(sh, &options)
}

fn nextest(sh: &Shell, options: &[&str]) -> Result<()> {
    setup::nextest(sh)?;
    Ok(cmd!(sh, "cargo nextest run {EVERYTHING...} --no-fail-fast {options...}").run()?)
}

pub(super) fn doctest(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "cargo test {EVERYTHING...} --doc").run()?)
}
