//! The checks of Rust code on the host.

use super::setup;
use anyhow::Result;
use xshell::{Shell, cmd};

/// One choice of packages and features for every step, so that they share compiled dependencies.
const EVERYTHING: [&str; 3] = ["--workspace", "--all-features", "--locked"];
const IMAGE_TESTS: &str = "package(xtask) and test(/^registry::/)";
/// Unoptimised, it takes many minutes.
const RELEASE_TEST: &str = "test(a_hundred_million_items)";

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
    nextest(
        sh,
        &["--run-ignored=only", &format!("--filterset=not ({IMAGE_TESTS} or {RELEASE_TEST})")],
    )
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
    let strict = cfg!(unix).then(|| ("RUSTDOC", sh.current_dir().join(".ci/rustdoc")));
    Ok(cmd!(sh, "cargo test {EVERYTHING...} --doc").envs(strict).run()?)
}

/// The tests of the host's unsafe code, under AddressSanitizer: offload on the CPU, the
/// simulators and the mock drivers, and prim's CPU path.
pub(super) fn sanitizer(sh: &Shell) -> Result<()> {
    // With a wrapper of its own the workspace is built apart, and shares its dependencies.
    let _wrapper = sh.push_env("RUSTC_WORKSPACE_WRAPPER", sh.current_dir().join(".ci/rustc-asan"));
    let _arch = sh.push_env("IRONSTONE_ARCH", "none");
    // Drivers, and the pages of fault words, are kept on purpose.
    let _leaks = sh.push_env("ASAN_OPTIONS", "detect_leaks=0");
    // Only offload's kernels are simulated here, so prim's are left out of the build.
    let _kernels = sh.push_env("SIMT_SIMULATED", "add,wave_ranks");
    cmd!(sh, "cargo test --locked -p ironstone-offload --all-features --lib --test offload")
        .run()?;
    Ok(cmd!(sh, "cargo test --locked -p ironstone-prim --lib").run()?)
}
