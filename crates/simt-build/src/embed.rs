//! The build script's one call.

use crate::error::{At, Error, check_name};
use crate::{Builder, KernelCrate, Program, Target, detect};
use std::path::{Path, PathBuf};
use std::{env, fs, process};

const ARCH: &str = "IRONSTONE_ARCH";

/// From a build script: builds the packs that `IRONSTONE_ARCH` asks for (targets, families or
/// `none`; if unset, this machine's GPUs), or fails the build with the reason.
///
/// The crate then finds them with [`simt::library!`]. One that embeds several programs includes each
/// by its name:
///
/// ```text
/// static PACKS: &[&[u8]] = include!(concat!(env!("OUT_DIR"), "/NAME-packs.rs"));
/// ```
pub fn embed(program: &Program) {
    // Cargo also reruns the script when it changes, and the sources are part of it.
    println!("cargo::rerun-if-env-changed={ARCH}");
    write_packs(program).unwrap_or_else(|error| fail(&error));
    println!("cargo::rustc-env=SIMT_PROGRAM={}", program.name);
}

/// [`embed()`], for a package whose own library is the kernel crate. The `dependencies` are the other
/// kernel crates that it uses.
///
/// The program has the package's name, with `_` for `-`.
pub fn embed_crate(dependencies: &[&simt::Sources]) {
    println!("cargo::rerun-if-changed=src");
    embed(&own_program(dependencies).unwrap_or_else(|error| fail(&error)));
}

fn own_program(dependencies: &[&simt::Sources]) -> Result<Program, Error> {
    let name = variable("CARGO_PKG_NAME")?.replace('-', "_");
    let root = KernelCrate::from_directory(&name, ".")?;
    Ok(Program::new(&name, dependencies.iter().copied().fold(root, KernelCrate::dependency)))
}

fn variable(name: &str) -> Result<String, Error> {
    env::var(name).map_err(|error| Error::tool(&format!("reading {name}"), error))
}

fn fail(error: &Error) -> ! {
    error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    process::exit(1)
}

fn write_packs(program: &Program) -> Result<(), Error> {
    check_name(&program.name)?;
    let out = PathBuf::from(variable("OUT_DIR")?);
    let targets = targets()?;
    let mut includes = String::new();
    if !targets.is_empty() {
        let builder = Builder::new(target_folder(&out).join("simt"))?;
        for target in targets {
            let file = simt::pack::file_name(&program.name, &target.name);
            fs::write(out.join(&file), builder.build(program, target)?.as_bytes()).at(&out)?;
            includes += &format!("include_bytes!({file:?}),");
        }
    }
    fs::write(out.join(format!("{}-packs.rs", program.name)), format!("&[{includes}]")).at(&out)
}

fn targets() -> Result<Vec<&'static Target>, Error> {
    if let Some(list) = env::var_os(ARCH).filter(|list| !list.is_empty()) {
        return Ok(crate::select(&list.to_string_lossy())?);
    }
    detect::variables().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
    let mut targets = Vec::new();
    for gpu in detect::gpus() {
        match manifests::gpu::target_for(&gpu) {
            Some(target) if targets.contains(&target) => {}
            Some(target) => targets.push(target),
            None => println!(
                "cargo::warning=no kernels are built for this machine's {gpu} GPU, which is not a supported target"
            ),
        }
    }
    Ok(targets)
}

/// Cargo's target folder, which profiles and packages share, or else `out` itself.
fn target_folder(out: &Path) -> &Path {
    // It is the parent of `PROFILE/build/PACKAGE/out`.
    let is_cargos = |folder: &&Path| folder.file_name().is_some_and(|name| name == "build");
    out.ancestors()
        .nth(2)
        .filter(is_cargos)
        .and_then(|build| build.ancestors().nth(2))
        .unwrap_or(out)
}
