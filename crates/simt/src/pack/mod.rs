//! Packs: one program's kernels, compiled for one GPU target.
//!
//! A pack is a header, an index and one compressed module per kernel, so a program pays only for
//! the kernels that it calls. A module is PTX text or an AMD code object, and its entry symbol is
//! the kernel's name. `docs/kernels.md` gives the layout. A pack holds at most 65,536 kernels,
//! names of 255 bytes and modules of 256 MiB.
//!
//! ```
//! use simt::KernelInfo;
//! use simt::pack::{self, Module, Pack, Usage};
//!
//! let module = Module::new("fill", KernelInfo::new(256), Usage::default(), b"code")?;
//! let pack = Pack::parse(pack::write("demo", "sm_90", 1, &[module])?)?;
//! assert_eq!(pack.kernel("fill").unwrap().info.threads, 256);
//! assert_eq!(pack.code("fill")?, b"code");
//! # Ok::<(), pack::Error>(())
//! ```

extern crate std;

mod read;
#[cfg(test)]
mod tests;
mod write;

pub use read::Pack;
pub use write::{Module, write};

use crate::KernelInfo;
use std::format;
use std::string::String;

const MAGIC: [u8; 8] = *b"SIMTPACK";
/// Stands in the index for a figure that is not known.
const UNKNOWN: u32 = u32::MAX;

/// The version of the file layout.
const FORMAT_VERSION: u32 = 1;
/// The version of how a kernel is launched: one parameter struct by value, a one-dimensional grid,
/// and workgroup memory sized by the launch.
const KERNEL_ABI: u32 = 1;

/// The first instruction of a PTX kernel that waits for earlier launches itself, and so may be started
/// while they end.
pub const AWAIT_EARLIER: &str = "griddepcontrol.wait; // simt entry";

/// The most kernels in a pack.
const MAX_KERNELS: usize = 1 << 16;
/// The longest name of a program, target or kernel, in bytes.
const MAX_NAME_BYTES: usize = 255;
/// The largest module, in bytes before compression.
const MAX_CODE_BYTES: usize = 1 << 28;

/// What the pack of `program` for `target` is called on disk.
pub fn file_name(program: &str, target: &str) -> String {
    format!("{program}-{target}.pack")
}

/// A kernel's entry in the index.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name, which is also its module's entry symbol.
    pub name: String,
    /// Its shape.
    pub info: KernelInfo,
    /// What its machine code uses.
    pub usage: Usage,
    /// The size of its module before compression.
    pub code_bytes: usize,
}

/// What each thread of a kernel uses, where known: PTX says neither until it is assembled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Registers; on AMD, vector registers.
    pub registers: Option<u32>,
    /// Stack, spills included, in bytes.
    pub stack_bytes: Option<u32>,
}

impl Usage {
    /// Usage that was measured.
    pub const fn new(registers: u32, stack_bytes: u32) -> Self {
        Self { registers: Some(registers), stack_bytes: Some(stack_bytes) }
    }
}

/// Why a pack could not be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The magic number is missing.
    #[error("not a kernel pack")]
    NotAPack,
    /// The pack has this layout, which is not the one read here.
    #[error("the pack has format version {0}, and this program reads version {FORMAT_VERSION}")]
    FormatVersion(u32),
    /// The pack's kernels have this ABI, which is not the one launched here.
    #[error("the pack has kernel ABI {0}, and this program launches ABI {KERNEL_ABI}")]
    KernelAbi(u32),
    /// The pack ends before its contents do.
    #[error("the pack is cut short")]
    Truncated,
    /// The index fails its checksum, or does not describe the rest of the file.
    #[error("the pack's index is damaged")]
    DamagedIndex,
    /// This kernel's module fails its checksum.
    #[error("the code of kernel `{0}` is damaged")]
    DamagedCode(String),
    /// The pack has no kernel of this name.
    #[error("the pack has no kernel `{0}`")]
    NoSuchKernel(String),
    /// Two kernels have this name.
    #[error("two kernels are named `{0}`")]
    DuplicateKernel(String),
    /// Something is past one of this module's limits.
    #[error("{what} is {value}, and the limit is {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The count.
        value: usize,
        /// The most allowed.
        limit: usize,
    },
}

/// A limit that the reader and the writer both enforce.
struct Limit(&'static str, usize);

impl Limit {
    const KERNELS: Self = Self("the number of kernels", MAX_KERNELS);
    const NAME: Self = Self("a name's length", MAX_NAME_BYTES);
    const CODE: Self = Self("a module's size in bytes", MAX_CODE_BYTES);

    fn check(self, value: usize) -> Result<usize, Error> {
        let Self(what, limit) = self;
        if value <= limit { Ok(value) } else { Err(Error::TooLarge { what, value, limit }) }
    }
}
