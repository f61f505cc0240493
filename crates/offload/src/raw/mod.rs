//! The unchecked layer beneath this crate's types, for the C API. It may change in any release.
//!
//! Handles here own nothing and are never validated. On a GPU they are the driver's own.

pub(crate) mod gpu;
pub(crate) mod host;

use crate::{Properties, Result};
use std::ffi::{CStr, c_void};
use std::time::Duration;

macro_rules! handles {
    ($($(#[$attribute:meta])* $visibility:vis $name:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        $visibility struct $name($visibility *mut c_void);

        impl Default for $name {
            fn default() -> Self {
                Self(std::ptr::null_mut())
            }
        }

        // SAFETY: a handle is only a name, and every driver takes its handles on any thread.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}
    )*};
}
use handles;

handles! {
    /// An address, on a device or the host.
    pub Address;
    /// A `CUstream` or `hipStream_t`.
    pub Stream;
    /// A `CUevent` or `hipEvent_t`.
    pub Event;
    /// A `CUmodule` or `hipModule_t`.
    pub Module;
    /// A `CUfunction` or `hipFunction_t`.
    pub Function;
    /// A `CUgraphExec` or `hipGraphExec_t`.
    pub Graph;
}

impl Address {
    /// The address that `pointer` holds.
    pub fn of<T>(pointer: *const T) -> Self {
        Self(pointer.cast_mut().cast())
    }

    pub(crate) fn offset(self, bytes: usize) -> Self {
        Self(self.0.wrapping_byte_add(bytes))
    }
}

/// Where an allocation lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// On the device.
    Device,
    /// On the host, pinned, at an address that the device shares.
    Pinned,
    /// Wherever it was last used.
    Managed,
}

/// Which ends of a copy are on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The destination.
    ToDevice,
    /// The source.
    ToHost,
    /// Both.
    OnDevice,
}

/// The shape and arguments of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Blocks along each dimension.
    pub grid: [u32; 3],
    /// Threads along each dimension of a block.
    pub block: [u32; 3],
    /// Dynamic workgroup memory of each block, in bytes.
    pub shared_bytes: u32,
    /// The arguments, laid out as the kernel expects. The launch copies them.
    pub params: *const u8,
    /// Their size.
    pub params_bytes: usize,
}

/// How much to pass of a struct of `bytes` whose last field ends at `arguments_end`.
///
/// CUDA refuses a launch whose arguments are followed by anything, even a struct's padding.
pub fn unpadded(bytes: usize, arguments_end: Option<usize>) -> usize {
    const MAX_PADDING: usize = 15;
    arguments_end.filter(|&end| (end..=end + MAX_PADDING).contains(&bytes)).unwrap_or(bytes)
}

/// Work for the host, which must not call the driver or unwind.
pub type HostFunction = Box<dyn FnOnce() + Send>;

mod sealed {
    pub trait Sealed {}
}

/// One device's operations. Those that take a stream are enqueued on it, unless they say otherwise.
///
/// # Safety
/// The `unsafe` methods share one contract: each handle came from this driver and is still alive,
/// and each address is valid for its use, without races, until the work has run.
#[allow(clippy::missing_safety_doc, reason = "the trait states one contract for all its methods")]
pub trait Driver: sealed::Sealed + Send + Sync {
    /// Facts about the device.
    fn properties(&self) -> &Properties;
    /// Waits for the work of every stream.
    fn synchronize(&self) -> Result<()>;

    /// Allocates at least one byte, aligned to [`ALIGNMENT`](crate::ALIGNMENT); `None` if memory
    /// has run out. On the CPU and the simulators it is zeroed.
    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Option<Address>>;
    /// Waits for the device, and frees what [`allocate`](Self::allocate) gave.
    unsafe fn free(&self, memory: Memory, address: Address) -> Result<()>;
    /// Whether the next two methods may be called.
    fn has_pool(&self) -> bool;
    /// Like [`allocate`](Self::allocate), from the device's pool and in the stream's order.
    unsafe fn allocate_on(&self, stream: Stream, bytes: usize) -> Result<Option<Address>>;
    /// Frees what [`allocate_on`](Self::allocate_on) gave, after the stream's earlier work.
    unsafe fn free_on(&self, stream: Stream, address: Address) -> Result<()>;
    /// Gives the pool's idle memory back to the system.
    fn trim(&self) -> Result<()>;
    /// Pins host memory, and returns the device's address for it.
    unsafe fn register(&self, address: Address, bytes: usize) -> Result<Address>;
    /// Undoes [`register`](Self::register).
    unsafe fn unregister(&self, address: Address) -> Result<()>;

    /// Copies between ranges that do not overlap.
    unsafe fn copy(
        &self,
        stream: Stream,
        direction: Direction,
        from: Address,
        to: Address,
        bytes: usize,
    ) -> Result<()>;
    /// Writes `count` copies of `pattern`, neither being zero in size.
    unsafe fn fill(&self, stream: Stream, to: Address, pattern: &[u8], count: usize) -> Result<()>;

    /// A stream that is ordered against no other.
    fn create_stream(&self) -> Result<Stream>;
    /// Releases a stream, whose events must be gone. Its work still runs.
    unsafe fn destroy_stream(&self, stream: Stream) -> Result<()>;
    /// Waits for a stream's work.
    unsafe fn synchronize_stream(&self, stream: Stream) -> Result<()>;
    /// Whether all of a stream's work has run.
    unsafe fn is_idle(&self, stream: Stream) -> Result<bool>;
    /// Runs `function` on another thread. Later work waits for it.
    unsafe fn call_host(&self, stream: Stream, function: HostFunction) -> Result<()>;

    /// A new event that completes after the stream's earlier work.
    unsafe fn record(&self, stream: Stream, timed: bool) -> Result<Event>;
    /// Releases an event. Streams that wait for it still do.
    unsafe fn destroy_event(&self, event: Event) -> Result<()>;
    /// Makes the stream's later work wait for an event of any device of this back end.
    unsafe fn wait(&self, stream: Stream, event: Event) -> Result<()>;
    /// Waits for an event.
    unsafe fn synchronize_event(&self, event: Event) -> Result<()>;
    /// Whether an event has completed.
    unsafe fn is_complete(&self, event: Event) -> Result<bool>;
    /// The time between two timed events that have completed; zero if `end` came first.
    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration>;

    /// Records the stream's work from here on, in place of running it.
    unsafe fn begin_capture(&self, stream: Stream) -> Result<()>;
    /// Whether anyone is capturing the stream.
    unsafe fn is_capturing(&self, stream: Stream) -> Result<bool>;
    /// Ends a capture.
    unsafe fn end_capture(&self, stream: Stream) -> Result<Graph>;
    /// Runs captured work.
    unsafe fn replay(&self, stream: Stream, graph: Graph) -> Result<()>;
    /// Releases a graph. Replays under way still finish.
    unsafe fn destroy_graph(&self, graph: Graph) -> Result<()>;

    /// Checks, by its headers, that `image` is whole and is code for this device.
    fn check_image(&self, image: &[u8]) -> Result<()>;
    /// Checks and loads PTX, a cubin or an AMD code object. The driver trusts its contents.
    unsafe fn load(&self, image: &[u8]) -> Result<Module>;
    /// Unloads a module, none of whose kernels is running.
    unsafe fn unload(&self, module: Module) -> Result<()>;
    /// A module's kernel.
    unsafe fn function(&self, module: Module, name: &CStr) -> Result<Option<Function>>;
    /// The address and size of a module's variable.
    unsafe fn variable(&self, module: Module, name: &CStr) -> Result<Option<(Address, usize)>>;
    /// Where a kernel's last argument ends, if the driver both says and minds. See [`unpadded`].
    unsafe fn arguments_end(&self, function: Function) -> Result<Option<usize>>;
    /// Lets a kernel have this much dynamic workgroup memory.
    unsafe fn allow_shared(&self, function: Function, bytes: u32) -> Result<()>;
    /// How many blocks of this shape the whole device holds at once.
    unsafe fn resident_blocks(&self, function: Function, threads: u32, shared: u32) -> Result<u32>;
    /// The block size that keeps the most threads resident.
    unsafe fn best_block_size(&self, function: Function, shared: usize) -> Result<u32>;
    /// Runs a kernel, which must itself be free of undefined behaviour.
    unsafe fn launch(&self, stream: Stream, function: Function, launch: &Launch) -> Result<()>;
    /// [`launch`](Self::launch) of a kernel that [waits](simt::pack::AWAIT_EARLIER) for the one before
    /// it, so that the device may start it early.
    unsafe fn launch_early(
        &self,
        stream: Stream,
        function: Function,
        launch: &Launch,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.launch(stream, function, launch) }
    }
}
