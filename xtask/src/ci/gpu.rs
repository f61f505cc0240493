//! The checks of code that is compiled for GPUs. None needs a GPU.

use super::setup;
use crate::kernels::{Kernels, builder, target_folder};
use anyhow::{Context, Result};
use clap::Parser;
use std::ffi::OsString;
use xshell::{Shell, cmd};

/// NVIDIA, and AMD at both wave widths.
const TARGETS: &str = "sm_90,gfx942,gfx1100";

/// Every crate that is compiled for GPUs.
const KERNEL_CRATES: [&str; 6] = [
    "--package=ironstone-simt",
    "--package=ironstone-simt-fixture",
    "--package=ironstone-prim-kernels",
    "--package=ironstone-collective-checks",
    "--package=ironstone-examples",
    "--features=ironstone-prim-kernels/builtin",
];

/// The `links` names of those that embed their own packs, which code for a GPU does without.
const EMBEDDING: [&str; 2] = ["collective-checks", "examples"];

/// What a dependent's build script needs in order to compile the built-in kernels.
const PACKAGED: [&str; 4] = ["manifests", "simt", "simt-build", "prim-kernels"];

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
    let common = ["kernels", "--no-ptxas", "--arch", TARGETS].map(OsString::from);
    let build = |more: &[OsString]| Kernels::try_parse_from([&common[..], more].concat())?.run();
    build(&["--deny-stack".into()])?;
    build(&["--crate".into(), crate::workspace_root().join("crates/examples").into()])
}

/// Only ptxas sees spills.
pub(super) fn ptxas(sh: &Shell) -> Result<()> {
    which::which("ptxas").context("ptxas is not on the PATH; .ci/run installs it")?;
    setup::rust_src(sh)?;
    Kernels::try_parse_from(["kernels", "--deny-stack", "--arch", "sm_90"])?.run()
}

/// Builds and runs a dependent that sees nothing but the `.crate` files.
pub(super) fn packaged(sh: &Shell) -> Result<()> {
    setup::rust_src(sh)?;
    let target = target_folder()?;
    let folder = &target.join("packaged");
    sh.remove_path(folder)?;
    let packages = PACKAGED.map(|name| format!("--package=ironstone-{name}"));
    cmd!(sh, "cargo package -q --no-verify --allow-dirty {packages...} --target-dir {folder}")
        .run()?;

    let consumer = crate::workspace_root().join("crates/simt-build/tests/consumer/.");
    cmd!(sh, "cp -R {consumer} Cargo.lock rust-toolchain.toml {folder}").run()?;
    let _inside = sh.push_dir(folder);
    for name in PACKAGED {
        let archive = format!("package/ironstone-{name}-{}.crate", env!("CARGO_PKG_VERSION"));
        sh.create_dir(name)?;
        cmd!(sh, "tar -xmf {archive} -C {name} --strip-components=1").run()?;
    }
    Ok(cmd!(sh, "cargo run --offline --target-dir {target}")
        .env("IRONSTONE_ARCH", "sm_90,gfx942")
        .run()?)
}
