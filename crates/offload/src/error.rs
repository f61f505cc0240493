//! What can go wrong.

use crate::Backend;

/// The result of any call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The queue stays usable after every error but [`DeviceLost`](Self::DeviceLost).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    #[error("there is no device `{name}`; the choices are {}", .choices.join(", "))]
    #[non_exhaustive]
    NoSuchDevice { name: String, choices: Vec<String> },
    #[error("the {backend} back end is unavailable: {reason}")]
    #[non_exhaustive]
    Unavailable { backend: Backend, reason: Unavailable },
    #[error("the {backend} back end cannot {operation}")]
    #[non_exhaustive]
    Unsupported { backend: Backend, operation: &'static str },
    #[error("out of memory: {bytes} bytes were asked of {device}, which has {capacity} in all")]
    #[non_exhaustive]
    OutOfMemory { device: String, bytes: u128, capacity: u64 },
    #[error(transparent)]
    Driver(DriverError),
    #[error("a kernel trapped or faulted, and this process cannot use the GPU again: {0}")]
    DeviceLost(DriverError),
    #[error("a kernel refused its input: {0}")]
    Fault(simt::Fault),
    #[error("there are {results} results, but the output has room for only {capacity}")]
    OutputTooShort { results: u64, capacity: u64 },
    #[error("a kernel refused its input with code {0}")]
    UnknownFault(u32),
    #[cfg(feature = "sim")]
    #[error("the simulator stopped a kernel: {0}")]
    Simulator(Box<simt::sim::Report>),

    #[error("the buffer belongs to another queue; hand it over with `Queue::adopt`")]
    ForeignBuffer,
    #[error("the {what} belongs to {owner}, and cannot be used on {device}")]
    #[non_exhaustive]
    ForeignDevice { what: &'static str, owner: String, device: String },
    #[error("{device} cannot use a slice of host memory; upload it first")]
    #[non_exhaustive]
    HostMemory { device: String },
    #[error("the range {start}..{end} is not within {len} items")]
    #[non_exhaustive]
    OutOfRange { start: usize, end: usize, len: usize },
    #[error("the source has {from} items and the destination {to}")]
    #[non_exhaustive]
    LengthMismatch { from: usize, to: usize },
    #[error(
        "{bytes} bytes at {address:#x} are not whole, aligned `{item}`s \
         (size {size}, alignment {alignment})"
    )]
    #[non_exhaustive]
    BadCast { item: &'static str, address: usize, bytes: usize, size: usize, alignment: usize },
    #[error("cannot {operation} while the queue is capturing a graph")]
    #[non_exhaustive]
    Capturing { operation: &'static str },

    #[error(
        "`{program}` has no kernels for {target} (it has: {}); {}",
        if .found.is_empty() { "none".into() } else { .found.join(", ") },
        how_to_build(.target)
    )]
    #[non_exhaustive]
    NoPack { program: &'static str, target: String, found: Vec<String> },
    #[error("{pack} has kernel ABI {found}, but this program needs {needed}; {}", how_to_build(.target))]
    #[non_exhaustive]
    PackAbi { pack: String, target: String, found: u32, needed: u32 },
    #[error("cannot use {pack}: {cause}; {}", how_to_build(.target))]
    #[non_exhaustive]
    BadPack { pack: String, target: String, cause: String },
    #[error("{place} has no kernel or variable `{name}`")]
    #[non_exhaustive]
    NoSymbol { place: String, name: String },
    #[error("this is not code for {target}: {cause}")]
    #[non_exhaustive]
    BadImage { target: String, cause: String },
    #[error("kernel `{kernel}` takes {expected} bytes of parameters, and was given {given}")]
    #[non_exhaustive]
    ParamsSize { kernel: String, expected: u32, given: usize },
    #[error("kernel `{kernel}` was launched with {blocks} blocks, and the limit is {limit}")]
    #[non_exhaustive]
    TooManyBlocks { kernel: String, blocks: usize, limit: u32 },
}

fn how_to_build(target: &str) -> String {
    format!(
        "rebuild with IRONSTONE_ARCH={target}, or for prim's built-in kernels run \
         `cargo xtask kernels --arch {target} --out DIR` and set IRONSTONE_KERNEL_PATH=DIR"
    )
}

/// A call that the CUDA driver or the HIP runtime refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{call} failed with error {code} ({message})")]
#[non_exhaustive]
pub struct DriverError {
    /// The function's name.
    pub call: &'static str,
    /// Its `CUresult` or `hipError_t`.
    pub code: u32,
    /// The driver's words for that code.
    pub message: String,
}

/// Why a back end has no devices, or lacks one that its driver counts.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unavailable {
    /// The driver's library could not be opened.
    #[error("no library ({0})")]
    NoLibrary(String),
    /// The driver is older than Ironstone needs, or its parts are of different versions.
    #[error("driver too old ({0})")]
    DriverTooOld(String),
    /// The driver works, and sees no GPU.
    #[error("no device (the driver sees no GPU)")]
    NoDevice,
    /// The kernel's driver is there, and this process may not use it.
    #[error("no access ({0}; join the group that owns it, in a container with --group-add)")]
    NoAccess(String),
    /// The driver failed in another way.
    #[error(transparent)]
    Failed(DriverError),
    /// The crate was built without the `sim` feature.
    #[error("built without the `sim` feature")]
    NotBuilt,
}
