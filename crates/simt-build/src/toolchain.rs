//! Finds the pinned Rust toolchain, whatever compiler the dependent uses.

use crate::error::{At, Error, run};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The one Rust release that compiles kernels, which use its unstable features and its LLVM.
pub const RUST_VERSION: &str = "1.95.0";

#[derive(Debug)]
pub(crate) struct Toolchain {
    sysroot: PathBuf,
    host: String,
}

impl Toolchain {
    /// The compiler in use if it is the pinned one, else rustup's, which is installed if need be.
    pub(crate) fn find() -> Result<Self, Error> {
        let current = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let pinned = ["rustup", "run", RUST_VERSION, "rustc"].map(OsString::from);
        Self::probe(&[current])
            .or_else(|_| Self::probe(&pinned))
            .or_else(|_| {
                let install = ["toolchain", "install", RUST_VERSION, "--no-self-update"];
                run(Command::new("rustup").args(install).arg("--profile=minimal"))?;
                Self::probe(&pinned)
            })
            .map_err(|cause| Error::NoToolchain(cause.to_string()))
    }

    fn probe(rustc: &[OsString]) -> Result<Self, Error> {
        let ask =
            |question| Ok(run(Command::new(&rustc[0]).args(&rustc[1..]).arg(question))?.stdout);
        let version: Result<String, Error> = ask("-V");
        match version? {
            version if version.split(' ').nth(1) == Some(RUST_VERSION) => Ok(Self {
                sysroot: ask("--print=sysroot")?.into(),
                host: ask("--print=host-tuple")?,
            }),
            other => Err(Error::tool("rustc", format!("it is {other}"))),
        }
    }

    /// With an empty environment, so that the cache's keys cover every input.
    pub(crate) fn rustc(&self) -> Command {
        let mut rustc = Command::new(self.sysroot.join("bin/rustc"));
        rustc.env_clear().env("RUSTC_BOOTSTRAP", "1");
        rustc
    }

    pub(crate) fn lld(&self) -> Command {
        let mut lld =
            Command::new(self.sysroot.join(format!("lib/rustlib/{}/bin/rust-lld", self.host)));
        lld.env("LD_LIBRARY_PATH", self.sysroot.join("lib")).args(["-flavor", "gnu"]);
        lld
    }

    pub(crate) fn llvm_library(&self) -> Result<PathBuf, Error> {
        let folder = self.sysroot.join("lib");
        // `libLLVM-*.so` beside it is a linker script.
        let is_llvm =
            |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"libLLVM.");
        let found = fs::read_dir(&folder).at(&folder)?.flatten().find(is_llvm);
        let missing =
            || format!("{} has no libLLVM; rustup's Linux toolchains do", folder.display());
        Ok(found.ok_or_else(|| Error::NoToolchain(missing()))?.path())
    }

    /// The standard library's source, which rustup is asked for if it is missing.
    pub(crate) fn library_source(&self) -> Result<PathBuf, Error> {
        let expected = self.sysroot.join("lib/rustlib/src/rust/library");
        let present = || expected.join("core/src/lib.rs").is_file();
        if !present() {
            let mut add = Command::new("rustup");
            add.args(["component", "add", "rust-src", "--toolchain"])
                .args(self.sysroot.file_name());
            let cause = run(&mut add).map_or_else(|error| error.to_string(), |said| said.stderr);
            if !present() {
                return Err(Error::NoRustSrc { expected, cause });
            }
        }
        Ok(expected)
    }
}
