//! What can go wrong, and the two places where it comes from outside: files and tools.

use crate::RUST_VERSION;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Why a pack could not be built. Each message includes its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The pinned toolchain is missing, and rustup could not install it.
    #[error(
        "kernels are compiled with Rust {RUST_VERSION}: run `rustup toolchain install \
         {RUST_VERSION} --component rust-src`, or set IRONSTONE_ARCH=none to build without them\n{0}"
    )]
    NoToolchain(String),
    /// The standard library's source is missing, and rustup could not install it.
    #[error(
        "compiling kernels needs the standard library's source in {}: run `rustup component add \
         rust-src --toolchain {RUST_VERSION}`, copy it from conda-forge's `rust-src={RUST_VERSION}`, \
         or set IRONSTONE_ARCH=none to build without kernels\n{cause}",
        expected.display()
    )]
    NoRustSrc {
        /// Where it belongs.
        expected: PathBuf,
        /// Why rustup did not help.
        cause: String,
    },
    /// A file or program could not be used.
    #[error("{}: {cause}", path.display())]
    Io {
        /// Which.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
    /// rustc, LLVM, the linker or ptxas failed.
    #[error("{tool} failed:\n{output}")]
    Tool {
        /// Which.
        tool: String,
        /// What it said.
        output: String,
    },
    /// One kernel cannot be built for one target.
    #[error("kernel `{name}` for {target}: {fault}")]
    Kernel {
        /// The kernel.
        name: String,
        /// The target.
        target: String,
        /// What is wrong.
        fault: KernelFault,
    },
    /// The crate declares no kernel, or the filter matches none.
    #[error("program `{program}` has no kernel{}", filter.as_ref().map_or(String::new(), |f| format!(" matching `{f}`")))]
    NoKernels {
        /// The program.
        program: String,
        /// Its filter.
        filter: Option<String>,
    },
    /// A name that must be part of a file name or a symbol cannot be.
    #[error("`{0}` is not a valid name: use ASCII letters, digits and `_`")]
    BadName(String),
    /// A list of targets has an unknown name.
    #[error(transparent)]
    UnknownTarget(#[from] manifests::gpu::UnknownName),
    /// The kernels do not fit a pack.
    #[error(transparent)]
    Pack(#[from] simt::pack::Error),
}

/// What is wrong with one kernel.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KernelFault {
    /// Its shape is one that the target cannot launch.
    #[error("it has {value} {what}, and the target allows {least} to {most}")]
    OutOfRange {
        /// What was counted.
        what: &'static str,
        /// The count.
        value: u32,
        /// The least allowed.
        least: u32,
        /// The most allowed.
        most: u32,
    },
    /// It calls this function, as happens with recursion.
    #[error("a call to `{0}` could not be inlined")]
    Call(String),
    /// It calls something that is not known until it runs.
    #[error("it calls a function through a pointer")]
    IndirectCall,
    /// It uses this symbol, which nothing defines.
    #[error("it uses `{0}`, which does not exist on a GPU")]
    Undefined(String),
    /// Code within `simt::confined` can reach an operation that a GPU does not check.
    #[error("an operator may only compute: it cannot use device memory, barriers or its wave")]
    Confined,
    /// A tool rejected it.
    #[error("{0}")]
    Rejected(Box<Error>),
}

impl From<Error> for KernelFault {
    fn from(error: Error) -> Self {
        Self::Rejected(Box::new(error))
    }
}

impl KernelFault {
    pub(crate) fn of(self, kernel: &str, target: &str) -> Error {
        Error::Kernel { name: kernel.into(), target: target.into(), fault: self }
    }
}

impl Error {
    pub(crate) fn tool(tool: &str, output: impl ToString) -> Self {
        Self::Tool { tool: tool.into(), output: output.to_string() }
    }
}

/// Adds the path to an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|cause| Error::Io { path: path.as_ref().into(), cause: cause.into() })
    }
}

/// Runs a tool to success, and returns all that it printed.
pub(crate) fn run(command: &mut Command) -> Result<Printed, Error> {
    let Output { status, stdout, stderr } = command.output().at(command.get_program())?;
    let [stdout, stderr] =
        [stdout, stderr].map(|text| String::from_utf8_lossy(&text).trim().into());
    if status.success() {
        return Ok(Printed { stdout, stderr });
    }
    let tool = Path::new(command.get_program()).file_name().unwrap_or_default();
    Err(Error::tool(&tool.to_string_lossy(), format!("{stderr}\n({status})")))
}

pub(crate) struct Printed {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    let valid = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if valid { Ok(()) } else { Err(Error::BadName(name.into())) }
}
