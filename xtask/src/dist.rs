//! `cargo xtask dist`: the commands, liboffload and kernel packs, laid out for installation.

use crate::kernels::{Kernels, target_folder};
use anyhow::{Context, Result};
use clap::Parser;
use serde_json::Value;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const SONAME: &str = "libLLVMOffload.so.22.1";
const CAPI: &str = "crates/offload-capi";

/// Lay out bin/, lib/ and include/ under target/dist
#[derive(clap::Parser)]
pub(crate) struct Dist {
    /// The targets and families whose kernel packs go in, separated by commas
    #[arg(long, value_name = "LIST", default_value = "none")]
    arch: String,
}

impl Dist {
    pub(crate) fn run(self) -> Result<()> {
        let has_packs = !simt_build::select(&self.arch)?.is_empty();
        let sh = Shell::new()?;
        sh.change_dir(crate::workspace_root());
        let out = target_folder()?.join("dist");
        let partial = out.with_extension("partial");

        assemble(&sh, "release", &published_packages(&sh)?, &partial)?;
        if has_packs {
            let packs = partial.join("lib/ironstone");
            let arguments = ["kernels", "--no-ptxas", "--arch", &self.arch, "--out"];
            Kernels::try_parse_from(arguments.map(Path::new).into_iter().chain([&*packs]))?
                .run()?;
        } else {
            eprintln!("no kernel packs are included; name their GPUs with --arch");
        }
        sh.remove_path(&out)?;
        std::fs::rename(&partial, &out)
            .with_context(|| format!("cannot write {}", out.display()))?;
        println!("{}", out.display());
        Ok(())
    }
}

/// The product, without the workspace's own tools, mocks and checks.
pub(crate) fn published_packages(sh: &Shell) -> Result<Vec<String>> {
    let metadata = cmd!(sh, "cargo metadata --no-deps --format-version=1").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let published = packages.filter(|package| package["publish"].is_null());
    Ok(published.filter_map(|package| package["name"].as_str().map(String::from)).collect())
}

/// Builds `packages`, and lays out their commands and liboffload in a new `out`.
fn assemble(sh: &Shell, profile: &str, packages: &[String], out: &Path) -> Result<()> {
    let packages = packages.iter().map(|name| format!("--package={name}"));
    let selection = packages.chain([format!("--profile={profile}")]);
    let messages =
        cmd!(sh, "cargo build --locked --message-format=json-render-diagnostics {selection...}")
            // Packs ship beside the commands, so that adding one needs no rebuild.
            .env("IRONSTONE_ARCH", "none")
            .read()?;
    sh.remove_path(out)?;
    let [bin, lib, include] =
        ["bin", "lib", "include/offload"].map(|name| sh.create_dir(out.join(name)));
    let (bin, lib, include) = (bin?, lib?, include?);

    let mut archive = None;
    for message in messages.lines() {
        let message: Value = serde_json::from_str(message)?;
        if let Some(command) = message["executable"].as_str() {
            sh.copy_file(command, &bin)?;
        }
        let mut files =
            message["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str);
        archive =
            archive.or(files.find(|file| file.ends_with("liboffload_capi.a")).map(PathBuf::from));
    }
    link(sh, &archive.context("cargo did not build offload-capi")?, &lib)?;
    for header in sh.read_dir(Path::new(CAPI).join("include/offload"))? {
        sh.copy_file(header, &include)?;
    }
    Ok(sh.copy_file("LICENSE", out)?)
}

/// rustc gives a shared library a version script of its own, so the versioned one is linked here.
fn link(sh: &Shell, archive: &Path, lib: &Path) -> Result<()> {
    let library = lib.join(SONAME);
    cmd!(
        sh,
        "cc -shared -o {library} -Wl,--whole-archive {archive} -Wl,--no-whole-archive
            -Wl,-soname,{SONAME} -Wl,--version-script,{CAPI}/exports.map
            -Wl,--gc-sections,--strip-debug,-z,defs,-z,nodelete -pthread -ldl -lm"
    )
    .run()?;
    Ok(cmd!(sh, "ln -s {SONAME} {lib}/libLLVMOffload.so").run()?)
}

/// Holds the library, its header and `device-info` against LLVM's own.
pub(crate) fn check_against_llvm(sh: &Shell) -> Result<()> {
    let out = target_folder()?.join("dist-check");
    let packages = ["ironstone-offload-capi", "ironstone-device-info"].map(String::from);
    assemble(sh, "dev", &packages, &out)?;
    Ok(cmd!(sh, "{CAPI}/tests/against-llvm.sh {out}").run()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_ship_and_test_tools_do_not() -> Result<()> {
        let packages = published_packages(&Shell::new()?)?;
        let ships = |name| packages.contains(&format!("ironstone-{name}"));
        assert_eq!(["prim-cli", "device-info", "offload-capi"].map(ships), [true; 3]);
        assert_eq!(["collective-checks", "mock-driver"].map(ships), [false; 2]);
        Ok(())
    }
}
