//! From Rust source to unoptimised bitcode.
//!
//! rustc is called directly, because a nested cargo cannot build `core` offline or from vendored
//! crates, and would inherit the outer build's flags.

use crate::cache::Cache;
use crate::error::{At, Error, check_name, run};
use crate::toolchain::Toolchain;
use crate::{KernelCrate, Program, Target, Vendor};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

/// What every crate is compiled with, `core` included.
pub(crate) const FLAGS: &[&str] = &[
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // Jump threading turns one barrier into two.
    "-Zmir-enable-passes=-JumpThreading",
    "-Zmerge-functions=disabled",
    "-Zlocation-detail=none",
    // LLVM must not touch the code until the link step has marked it convergent.
    "-Cno-prepopulate-passes",
];

const COMPILER_BUILTINS: &str = "#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]";

/// rustc's name for the vendor's GPUs.
pub fn triple(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Amd => "amdgcn-amd-amdhsa",
        Vendor::Nvidia => "nvptx64-nvidia-cuda",
    }
}

/// What `simt::target` reads.
pub fn environment(target: &Target) -> [(&'static str, String); 2] {
    [("SIMT_TARGET", target.name.clone()), ("SIMT_SHARED_BYTES", target.shared_bytes.to_string())]
}

fn command(toolchain: &Toolchain, vendor: Vendor, cpu: &str, sysroot: &Path) -> Command {
    let mut rustc = toolchain.rustc();
    rustc.args(FLAGS).args(["--edition=2024", "-Copt-level=3", "-Ccodegen-units=1"]);
    rustc.args(["--cap-lints=allow", "--target", triple(vendor), &format!("-Ctarget-cpu={cpu}")]);
    rustc.arg("--sysroot").arg(sysroot);
    rustc
}

/// Compiles `core` into `sysroot`. It serves all of a vendor's targets, since it stays bitcode and
/// the link step decides the processor.
pub(crate) fn build_sysroot(
    toolchain: &Toolchain,
    vendor: Vendor,
    sysroot: &Path,
) -> Result<(), Error> {
    let library = toolchain.library_source()?;
    let out = sysroot.join(format!("lib/rustlib/{}/lib", triple(vendor)));
    fs::create_dir_all(&out).at(&out)?;
    let builtins = sysroot.join("compiler_builtins.rs");
    fs::write(&builtins, COMPILER_BUILTINS).at(&builtins)?;

    let oldest = match vendor {
        Vendor::Amd => "gfx900",
        Vendor::Nvidia => "sm_75",
    };
    for (name, folder, root) in [
        ("core", &*library, "core/src/lib.rs"),
        ("compiler_builtins", sysroot, "compiler_builtins.rs"),
    ] {
        let mut rustc = command(toolchain, vendor, oldest, sysroot);
        rustc.args(["--crate-type=rlib", "-Clinker-plugin-lto", "-Zforce-unstable-if-unmarked"]);
        rustc.arg(format!("--remap-path-prefix={}=", folder.display()));
        run(rustc.current_dir(folder).args(["--crate-name", name, root, "--out-dir"]).arg(&out))?;
    }
    Ok(())
}

/// One program's crates, being compiled for one target in a scratch folder.
pub(crate) struct Compilation<'a> {
    pub(crate) toolchain: &'a Toolchain,
    pub(crate) sysroot: &'a Path,
    pub(crate) cache: &'a Cache,
    pub(crate) folder: &'a Path,
    pub(crate) program: &'a Program,
    pub(crate) target: &'a Target,
}

impl Compilation<'_> {
    /// The whole program, `core` included, as one module.
    pub(crate) fn bitcode(&self) -> Result<Vec<u8>, Error> {
        let output = self.folder.join("program.bc");
        let whole = ["--crate-type=cdylib", "-Clto=fat", "--emit=llvm-bc", "-o"];
        run(self.root()?.args(whole).arg(&output))?;
        fs::read(&output).at(&output)
    }

    /// Checks the program's types, and generates no code.
    pub(crate) fn check(&self) -> Result<(), Error> {
        run(self.root()?.args(["--crate-type=rlib", "--emit=metadata"])).map(drop)
    }

    /// Compiles the libraries, and returns most of the command that compiles the root crate.
    fn root(&self) -> Result<Command, Error> {
        let (root, mut built) = (&self.program.root, BTreeMap::new());
        for library in [&(&simt::SOURCES).into()].into_iter().chain(&root.dependencies) {
            self.library(library, &mut built)?;
        }
        self.unpack(root)
    }

    /// Many programs share their libraries, so those are cached. One is valid only with the very
    /// files that it was compiled against.
    fn library(
        &self,
        library: &KernelCrate,
        built: &mut BTreeMap<String, Vec<u8>>,
    ) -> Result<(), Error> {
        if built.contains_key(&library.name) {
            return Ok(());
        }
        check_name(&library.name)?;
        library.dependencies.iter().try_for_each(|other| self.library(other, built))?;
        let path = self.folder.join(format!("lib{}.rlib", library.name));
        let inputs = (library, &*built, &self.program.defines, environment(self.target));
        let bytes = self.cache.file("rlib", inputs, || {
            run(self.unpack(library)?.args(["--crate-type=rlib", "-Clinker-plugin-lto"]))?;
            fs::read(&path).at(&path)
        })?;
        fs::write(&path, &bytes).at(&path)?;
        built.insert(library.name.clone(), bytes);
        Ok(())
    }

    /// Writes a crate's files, and returns most of the command that compiles them.
    fn unpack(&self, source: &KernelCrate) -> Result<Command, Error> {
        let KernelCrate { name, files, cfgs, dependencies } = source;
        check_name(name)?;
        let src = Path::new(name).join("src");
        for (path, contents) in files {
            if !path.components().all(|part| matches!(part, std::path::Component::Normal(_))) {
                return Err(std::io::Error::other("not a path within src/")).at(path);
            }
            let path = self.folder.join(&src).join(path);
            fs::create_dir_all(path.parent().unwrap_or(self.folder)).at(&path)?;
            fs::write(&path, contents).at(&path)?;
        }

        let Target { vendor, name: cpu, .. } = self.target;
        let mut rustc = command(self.toolchain, *vendor, cpu, self.sysroot);
        rustc.envs(&self.program.defines).envs(environment(self.target));
        rustc.current_dir(self.folder).args(["-L.", "--crate-name", name]).arg(src.join("lib.rs"));
        rustc.arg(format!("--remap-path-prefix={}=", self.folder.display()));
        let externs = dependencies.iter().map(|other| &*other.name).chain(["simt"]);
        rustc.args(
            externs.filter(|other| other != name).map(|o| format!("--extern={o}=lib{o}.rlib")),
        );
        rustc.args(cfgs.iter().map(|cfg| format!("--cfg={cfg}")));
        Ok(rustc)
    }
}
