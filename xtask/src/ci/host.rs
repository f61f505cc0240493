//! The checks of Rust code on the host.

use super::setup;
use anyhow::Result;
use xshell::{Shell, cmd};

/// One choice of packages and features for every step, so that they share compiled dependencies.
const EVERYTHING: [&str; 3] = ["--workspace", "--all-features", "--locked"];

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
    nextest(sh, "default")
}

pub(super) fn ignored_tests(sh: &Shell) -> Result<()> {
    nextest(sh, "only")
}

fn nextest(sh: &Shell, ignored: &str) -> Result<()> {
    setup::nextest(sh)?;
    Ok(cmd!(sh, "cargo nextest run {EVERYTHING...} --no-fail-fast --run-ignored {ignored}")
        .run()?)
}

pub(super) fn doctest(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "cargo test {EVERYTHING...} --doc").run()?)
}
