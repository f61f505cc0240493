//! `cargo xtask wheel`: the Python package, and a wheel of kernel packs for each GPU family.

use crate::kernels::{Kernels, target_folder};
use anyhow::Result;
use clap::Parser;
use release::Family;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const TOOLS: [&str; 2] = ["maturin==1.17.*", "wheel==0.48.*"];

/// Build the Python package's wheels, in target/wheels
#[derive(clap::Parser)]
pub(crate) struct Wheel {
    /// Targets and families, separated by commas; each one's whole family gets a wheel of kernels
    /// [default: this machine's GPUs]
    #[arg(long, value_name = "LIST")]
    arch: Option<String>,
    /// Take the packs from this folder, and build none
    #[arg(long, value_name = "DIR")]
    kernels: Option<PathBuf>,
}

impl Wheel {
    pub(crate) fn run(self) -> Result<()> {
        let names = match &self.arch {
            Some(list) => Vec::from_iter(list.split(',').map(|name| name.trim().to_owned())),
            None => {
                Vec::from_iter(simt_build::local_targets().iter().map(|target| target.name.clone()))
            }
        };
        let names =
            Vec::from_iter(names.into_iter().filter(|name| !name.eq_ignore_ascii_case("none")));
        let families = if names.is_empty() { Vec::new() } else { Family::select(&names)? };

        let (sh, out) = (Shell::new()?, target_folder()?.join("wheels"));
        let given_packs = self.kernels.map(|folder| sh.current_dir().join(folder));
        sh.change_dir(crate::workspace_root());
        let packs = given_packs.clone().unwrap_or(target_folder()?.join("kernels"));
        build_package(&sh, &["--release"], &out)?;
        for family in &families {
            if given_packs.is_none() {
                let arguments = ["kernels", "--no-ptxas", "--arch", &family.target_list(), "--out"];
                Kernels::try_parse_from(arguments.map(Path::new).into_iter().chain([&*packs]))?
                    .run()?;
            }
            pack_kernels(&sh, family, &packs, &out)?;
        }
        if families.is_empty() {
            eprintln!("this wheel alone runs on the CPU; name GPUs with --arch");
        }
        println!("{}", out.display());
        Ok(())
    }
}

/// The folder of the packaging tools, which are installed under the target folder on first use.
fn tools(sh: &Shell) -> Result<PathBuf> {
    let bin = target_folder()?.join("wheel-tools/bin");
    if !bin.join("maturin").exists() || !bin.join("wheel").exists() {
        cmd!(sh, "python3 -m venv {bin}/..").run()?;
        cmd!(sh, "{bin}/pip install --quiet --disable-pip-version-check {TOOLS...}").run()?;
    }
    Ok(bin)
}

/// Writes the wheel of `ironstone` itself, which embeds no kernels.
pub(crate) fn build_package(sh: &Shell, options: &[&str], out: &Path) -> Result<()> {
    let tools = tools(sh)?;
    Ok(cmd!(sh, "{tools}/maturin build {options...} --out {out}")
        .env("IRONSTONE_ARCH", "none")
        .run()?)
}

/// Writes a family's wheel. All of them install into one namespace package, where `ironstone` looks.
pub(crate) fn pack_kernels(sh: &Shell, family: &Family, packs: &Path, out: &Path) -> Result<()> {
    let (tools, tree, key) = (tools(sh)?, sh.create_temp_dir()?, &family.key);
    let (tree, targets) = (tree.path(), family.target_list());
    let package = sh.create_dir(tree.join("ironstone_kernels"))?;
    for pack in release::packs::check(packs, &family.targets)?.files {
        sh.copy_file(pack, &package)?;
    }
    let info = sh.create_dir(tree.join(format!("ironstone_kernels_{key}-{VERSION}.dist-info")))?;
    let metadata = [
        "Metadata-Version: 2.4",
        &format!("Name: ironstone-kernels-{key}"),
        &format!("Version: {VERSION}"),
        &format!("Summary: Ironstone's GPU kernels for {targets}"),
        "License-Expression: MIT",
        "License-File: LICENSE",
        &format!("Requires-Dist: ironstone=={VERSION}"),
    ];
    sh.write_file(info.join("METADATA"), metadata.join("\n") + "\n")?;
    let format = "Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: true\nTag: py3-none-any\n";
    sh.write_file(info.join("WHEEL"), format)?;
    sh.copy_file("LICENSE", sh.create_dir(info.join("licenses"))?)?;
    sh.create_dir(out)?;
    Ok(cmd!(sh, "{tools}/wheel pack {tree} --dest-dir {out}").run()?)
}
