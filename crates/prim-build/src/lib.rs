//! Compiles a crate's `prim::op!` closures for GPUs. Its build script needs one call:
//!
//! ```no_run
//! prim_build::embed_closures();
//! ```
//!
//! Each closure is lifted out of the crate, with the functions, constants and types that it uses,
//! into a `no_std` program of its own. Programs are cached by their text, so an edit rebuilds only
//! the closures that it changes.

mod emit;
mod error;
mod fused;
mod lift;
mod mentions;
mod package;
#[cfg(test)]
mod tests;

use error::{At, Error};
use fused::Plan;
use package::Package;
use simt_build::{Embedder, Program};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// They replace the shapes of fused kernels, as in `PRIM_FUSED_REDUCE=threads:512`.
const SHAPE_VARIABLES: [&str; 3] = ["PRIM_FUSED_REDUCE", "PRIM_FUSED_SELECT", "PRIM_FUSED_TILES"];

/// From a build script: builds the kernels of every `op!` in the package, for the GPUs that
/// `IRONSTONE_ARCH` names (if unset, this machine's), or fails the build with the reason.
///
/// It looks in the library, the binaries, the examples, the tests and the benchmarks. If the
/// variable is unset and the machine has no GPU, the closures are only checked for one.
pub fn embed_closures() {
    if let Err(error) = embed() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
        std::process::exit(1);
    }
}

fn embed() -> Result<(), Error> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or(Error::NotInBuildScript(name));
    let package = Package::read(&variable("CARGO_MANIFEST_DIR")?)?;
    package.watched().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));

    let folder = variable("OUT_DIR")?.join("closures");
    if folder.exists() {
        fs::remove_dir_all(&folder).at(&folder)?;
    }
    fs::create_dir_all(&folder).at(&folder)?;
    println!("cargo::rustc-env={}={}", prim_closure::FOLDER_VARIABLE, folder.display());

    let embedder = Embedder::new()?;
    SHAPE_VARIABLES.iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
    let with_shapes = |program: Program| {
        let set = SHAPE_VARIABLES.into_iter().filter_map(|name| Some((name, env::var(name).ok()?)));
        set.fold(program, |program, (name, shape)| program.define(name, &shape))
    };
    for site in &package.closures {
        let plan = Plan::new(&package, site)?;
        let packs = packs(&embedder, &with_shapes(plan.program), &folder)
            .map_err(|cause| Error::Closure { place: site.place(), cause })?;
        let file = folder.join(prim_closure::build_file(&site.file, site.line, site.column));
        let built = format!("({:?}, &[{packs}], &{:?})", plan.name, plan.kernels);
        fs::write(&file, built).at(&file)?;
    }
    Ok(())
}

/// Builds the packs of `program` into `folder`, and gives the expressions that include them.
fn packs(
    embedder: &Embedder,
    program: &Program,
    folder: &Path,
) -> Result<String, simt_build::Error> {
    embedder.check_if_no_gpu(program)?;
    embedder.write_packs(program, folder)
}
