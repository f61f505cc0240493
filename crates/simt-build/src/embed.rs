//! The build script's one call.

use crate::error::{At, Error, check_name};
use crate::{Builder, KernelCrate, Program, Target, detect};
use std::cell::OnceCell;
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
    write_packs(program).unwrap_or_else(|error| fail(&error));
    println!("cargo::rustc-env=SIMT_PROGRAM={}", program.name);
}

/// [`embed()`], for a package whose own library is the kernel crate. The `dependencies` are the other
/// kernel crates that it uses.
///
/// The program has the package's name, with `_` for `-`, and its cargo features.
pub fn embed_crate(dependencies: &[&simt::Sources]) {
    println!("cargo::rerun-if-changed=src");
    embed(&own_program(dependencies).unwrap_or_else(|error| fail(&error)));
}

fn own_program(dependencies: &[&simt::Sources]) -> Result<Program, Error> {
    let name = variable("CARGO_PKG_NAME")?.replace('-', "_");
    let root = KernelCrate::from_directory(&name, ".")?.with_cfgs_of_this_package();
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
    let out = PathBuf::from(variable("OUT_DIR")?);
    let includes = Embedder::new()?.write_packs(program, &out)?;
    fs::write(out.join(format!("{}-packs.rs", program.name)), format!("&[{includes}]")).at(&out)
}

/// What [`embed()`] is made of, for a build script with many programs.
#[derive(Debug)]
pub struct Embedder {
    targets: Vec<&'static Target>,
    cache: PathBuf,
    builder: OnceCell<Builder>,
}

impl Embedder {
    /// For the targets that `IRONSTONE_ARCH` asks for.
    pub fn new() -> Result<Self, Error> {
        println!("cargo::rerun-if-env-changed={ARCH}");
        let cache = target_folder(Path::new(&variable("OUT_DIR")?)).join("simt");
        Ok(Self { targets: targets()?, cache, builder: OnceCell::new() })
    }

    /// Writes the packs of `program` in `folder`, and gives a list of `include_bytes!` of them, for
    /// a source file in the same folder.
    pub fn write_packs(&self, program: &Program, folder: &Path) -> Result<String, Error> {
        check_name(&program.name)?;
        let mut includes = String::new();
        for target in &self.targets {
            let file = simt::pack::file_name(&program.name, &target.name);
            let pack = self.builder()?.build(program, target)?;
            fs::write(folder.join(&file), pack.as_bytes()).at(folder)?;
            includes += &format!("include_bytes!({file:?}),");
        }
        Ok(includes)
    }

    /// Checks that `program` would compile, if no targets were asked for and none were found.
    pub fn check_if_no_gpu(&self, program: &Program) -> Result<(), Error> {
        if !self.targets.is_empty() || env::var_os(ARCH).is_some_and(|list| !list.is_empty()) {
            return Ok(());
        }
        crate::select("sm_90")?.into_iter().try_for_each(|it| self.builder()?.check(program, it))
    }

    /// The toolchain is looked for only once there is something to compile.
    fn builder(&self) -> Result<&Builder, Error> {
        match self.builder.get() {
            Some(builder) => Ok(builder),
            None => Builder::new(&self.cache).map(|builder| self.builder.get_or_init(|| builder)),
        }
    }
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
