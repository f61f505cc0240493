//! The steps from a program to its pack.

use crate::cache::Cache;
use crate::error::{Error, check_name, run};
use crate::link::Linker;
use crate::llvm::{Instruction, Llvm};
use crate::rustc::{self, Compilation};
use crate::toolchain::Toolchain;
use crate::{KernelFault, Program, RUST_VERSION, Target, Vendor, parallel, usage};
use simt::pack::{self, Module, Pack};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Builds packs, and keeps them and the compiled `core` in a folder that any number of threads and
/// processes may share.
#[derive(Debug)]
pub struct Builder {
    toolchain: Toolchain,
    cache: Cache,
}

impl Builder {
    /// Finds the pinned toolchain. Build scripts use `simt` in cargo's target folder as `cache`.
    pub fn new(cache: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self { toolchain: Toolchain::find()?, cache: Cache::open(cache.as_ref())? })
    }

    /// The pack of `program` for `target`, which is compiled only if something has changed.
    ///
    /// LLVM runs in this process, and ends it on meeting code that it has no instructions for.
    pub fn build(&self, program: &Program, target: &Target) -> Result<Pack<'static>, Error> {
        check_name(&program.name)?;
        let Target { name, wave, shared_bytes, ptx, .. } = target;
        self.cache.pack((program, name, wave, shared_bytes, ptx), || {
            let (toolchain, sysroot) = (&self.toolchain, &self.sysroot(target.vendor)?);
            let scratch = self.cache.scratch()?;
            let folder = scratch.path();
            let cache = &self.cache;
            let bitcode =
                Compilation { toolchain, sysroot, cache, folder, program, target }.bitcode()?;
            let linker = Linker::new(toolchain, folder, program, target, &bitcode)?;
            let modules = parallel::try_map(linker.entries(), |entry| {
                linker.link(entry).map_err(|fault| fault.of(&entry.name, name))
            })?;
            Ok(pack::write(&program.name, name, linker.abi(), &modules)?)
        })
    }

    /// Has rustc check `program` for `target`, which is much quicker than building it.
    pub fn check(&self, program: &Program, target: &Target) -> Result<(), Error> {
        let Self { toolchain, cache } = self;
        let check = || {
            let (sysroot, scratch) = (&self.sysroot(target.vendor)?, cache.scratch()?);
            let folder = scratch.path();
            Compilation { toolchain, sysroot, cache, folder, program, target }.check()?;
            Ok(Vec::new())
        };
        cache.file("checked", (program, &target.name), check).map(drop)
    }

    /// An NVIDIA `pack` again, with the registers and stack that the program `ptxas` reports.
    pub fn measure(&self, pack: &Pack, ptxas: &Path) -> Result<Pack<'static>, Error> {
        self.through_ptxas(pack, ptxas, false)
    }

    /// As [`measure`](Self::measure), but with machine code in place of PTX. It loads at once, and
    /// only on GPUs of the pack's own target.
    pub fn assemble(&self, pack: &Pack, ptxas: &Path) -> Result<Pack<'static>, Error> {
        self.through_ptxas(pack, ptxas, true)
    }

    fn through_ptxas(
        &self,
        pack: &Pack,
        ptxas: &Path,
        keeps_cubin: bool,
    ) -> Result<Pack<'static>, Error> {
        let version = run(Command::new(ptxas).arg("--version"))?.stdout;
        self.cache.pack((pack.as_bytes(), version, keeps_cubin), || {
            let scratch = self.cache.scratch()?;
            let modules = parallel::try_map(pack.kernels(), |kernel| {
                let (name, code) = (&kernel.name, pack.code(&kernel.name)?);
                check_name(name)?;
                let (usage, cubin) =
                    usage::from_ptxas(ptxas, pack.target(), &scratch.path().join(name), &code)
                        .map_err(|error| KernelFault::from(error).of(name, pack.target()))?;
                Ok(Module::new(name, kernel.info, usage, if keeps_cubin { &cubin } else { &code })?)
            })?;
            Ok(pack::write(pack.program(), pack.target(), pack.abi(), &modules)?)
        })
    }

    /// The instructions of an AMD code object.
    pub fn disassemble(&self, object: &[u8], target: &Target) -> Result<Vec<Instruction>, Error> {
        Llvm::load(&self.toolchain.llvm_library()?)?.disassemble(object, target)
    }

    /// The variables with which cargo can check or lint a kernel crate for `target`, given
    /// `--target` and its [`triple`](crate::triple).
    pub fn cargo_environment(&self, target: &Target) -> Result<Vec<(&'static str, String)>, Error> {
        let sysroot = format!("--sysroot={}", self.sysroot(target.vendor)?.display());
        let cpu = format!("-Ctarget-cpu={}", target.name);
        let flags = [rustc::FLAGS, &[&sysroot, &cpu]].concat().join("\x1f");
        let own = [("CARGO_ENCODED_RUSTFLAGS", flags), ("RUSTC_BOOTSTRAP", "1".into())];
        Ok([own, rustc::environment(target)].concat())
    }

    /// The standard library's source, which rustup is asked for if it is missing.
    pub fn library_source(&self) -> Result<PathBuf, Error> {
        self.toolchain.library_source()
    }

    fn sysroot(&self, vendor: Vendor) -> Result<PathBuf, Error> {
        self.cache.folder(rustc::triple(vendor), (RUST_VERSION, rustc::FLAGS), |folder| {
            rustc::build_sysroot(&self.toolchain, vendor, folder)
        })
    }
}
