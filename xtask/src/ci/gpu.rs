//! The checks of code that is compiled for GPUs. None needs a GPU.

use super::setup;
use crate::kernels::{Kernels, builder};
use crate::simulate::Simulate;
use anyhow::{Context, Result};
use clap::Parser;
use xshell::{Shell, cmd};

/// Every crate that is compiled for GPUs.
const KERNEL_CRATES: [&str; 7] = [
    "--package=ironstone-simt",
    "--package=ironstone-simt-fixture",
    "--package=ironstone-prim-kernels",
    "--package=ironstone-dnn-kernels",
    "--package=ironstone-collective-checks",
    "--package=ironstone-examples",
    "--features=ironstone-prim-kernels/builtin",
];

/// The `links` names of those that embed their own packs, which code for a GPU does without.
const EMBEDDING: [&str; 2] = ["collective-checks", "examples"];

pub(super) fn clippy(sh: &Shell) -> Result<()> {
    setup::rust_src(sh)?;
    for target in simt_build::select("sm_90,gfx942")? {
        let triple = simt_build::triple(target.vendor);
        let no_scripts =
            EMBEDDING.map(|name| format!("--config=target.{triple}.{name}.rustc-cfg=[]"));
        cmd!(sh, "cargo clippy --locked --lib {KERNEL_CRATES...} {no_scripts...}")
            .args(["--target", triple, "--", "-D", "warnings"])
            .envs(builder()?.cargo_environment(target)?)
            .run()?;
    }
    Ok(())
}

pub(super) fn kernels(sh: &Shell) -> Result<()> {
    setup::rust_src(sh)?;
    build(&["--arch=sm_90", "--deny-stack"])?;
    build(&["--arch=sm_90,gfx942", "--dnn", "--deny-stack"])?;
    let examples = crate::workspace_root().join("crates/examples");
    build(&["--arch=sm_90,gfx942", "--crate", &examples.to_string_lossy()])
}

pub(super) fn amd_kernels(sh: &Shell) -> Result<()> {
    setup::rust_src(sh)?;
    build(&["--arch=gfx942", "--deny-stack"])?;
    // Every algorithm for the narrower waves too, at one width of item.
    build(&["--arch=gfx1100", "--deny-stack", "--filter=_32,_u32,_f32"])?;
    build(&["--arch=gfx1100", "--dnn", "--deny-stack"])
}

fn build(arguments: &[&str]) -> Result<()> {
    Kernels::try_parse_from([&["kernels", "--no-ptxas"], arguments].concat())?.run()
}

/// Only ptxas sees spills.
pub(super) fn ptxas(sh: &Shell) -> Result<()> {
    which::which("ptxas").context("ptxas is not on the PATH; .ci/run installs it")?;
    setup::rust_src(sh)?;
    Kernels::try_parse_from(["kernels", "--deny-stack", "--arch", "sm_90"])?.run()?;
    Kernels::try_parse_from(["kernels", "--deny-stack", "--arch", "sm_90", "--dnn"])?.run()
}

/// The tests run the simulators' own configs, and this the ones that ship.
pub(super) fn tile_shapes(_: &Shell) -> Result<()> {
    Simulate::try_parse_from(["simulate", "--arch=sm_90,gfx942", "--", "--effort=quick"])?.run()
}
