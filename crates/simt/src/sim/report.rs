//! What the simulator says when a kernel breaks a rule.

use super::{MAX_SHARED_BYTES, MAX_THREADS};
use crate::arch::Space;
use core::fmt;
use std::borrow::Cow;
use std::boxed::Box;
use std::string::String;

/// The outcome of a check. Boxed, so that passing one costs a register.
pub(super) type Checked = Result<(), Box<Kind>>;

#[cold]
#[inline(never)]
pub(super) fn boxed(kind: Kind) -> Box<Kind> {
    Box::new(kind)
}

/// The first fault of a launch.
///
/// A launch that could not start names block 0, thread 0 and the call of `launch`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("kernel `{kernel}`, block {block}, thread {thread}, at {location}: {kind}")]
#[non_exhaustive]
pub struct Report {
    /// The kernel's name.
    pub kernel: &'static str,
    /// The block of the thread at fault.
    pub block: u32,
    /// The thread's position in its block.
    pub thread: u32,
    /// The call at fault.
    pub location: Location,
    /// What went wrong.
    pub kind: Kind,
}

/// The rule that a kernel broke.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Kind {
    /// An access or a slice went past the end of a `Global` or `Shared`.
    #[error("{count} item(s) at index {index} are out of bounds of {len}, in {memory}")]
    OutOfBounds { memory: Memory, index: usize, count: usize, len: usize },

    /// An access went past the workgroup memory that the kernel's `KernelInfo` asks for.
    #[error("the access needs {needed} bytes of workgroup memory, but the kernel has {provided}")]
    SharedNotProvided { needed: usize, provided: usize },

    /// An item, vector or atomic word was not aligned.
    #[error("an access to {memory} is {excess} byte(s) past its alignment of {alignment}")]
    Misaligned { memory: Memory, alignment: usize, excess: usize },

    /// Another thread waits at a different barrier, or has left the kernel.
    #[error("not every thread reaches this barrier: thread {other_thread} {}", Whereabouts(.other_location))]
    BarrierDivergence { other_thread: u32, other_location: Option<Location> },

    /// Another lane waits at a different call, or has left the kernel.
    #[error("not every lane reaches this wave operation: thread {other_thread} {}", Whereabouts(.other_location))]
    WaveDivergence { other_thread: u32, other_location: Option<Location> },

    /// Workgroup memory was read before anything in the block wrote it.
    #[error("byte {offset} of workgroup memory is read, but nothing wrote it")]
    Uninitialized { offset: usize },

    /// Two threads used the same workgroup memory with nothing to order them.
    #[error(
        "this {access} of byte {offset} of workgroup memory races with the {other_access} by \
         thread {other_thread}: no barrier or wave sync orders them"
    )]
    SharedRace { offset: usize, access: AccessKind, other_access: AccessKind, other_thread: u32 },

    /// The destination of a `start_copy` was touched before its `await_copies`.
    #[error(
        "byte {offset} of workgroup memory is the destination of a copy that thread \
         {other_thread} has not awaited"
    )]
    CopyInFlight { offset: usize, other_thread: u32 },

    /// Two threads used the same global memory with nothing to order them.
    #[error(
        "this {access} of global memory at {address:#x} races with the {other_access} by block \
         {other_block}, thread {other_thread}: no barrier, nor release and acquire, orders them"
    )]
    GlobalRace {
        address: usize,
        access: AccessKind,
        other_access: AccessKind,
        other_block: u32,
        other_thread: u32,
    },

    /// A block counts on a write that another wave's release fence does not wait for.
    #[error(
        "the write of global memory at {address:#x} by block {other_block}, thread {other_thread} \
         may not have arrived: a barrier and one thread's release fence do not publish other \
         waves' writes on AMD. Call `publish_block` in their place"
    )]
    Unpublished { address: usize, other_block: u32, other_thread: u32 },

    /// Every resident block waits for something that none of them does.
    #[error(
        "this wait cannot end: all {resident_blocks} resident block(s) spin while nothing \
         changes, and {unstarted_blocks} more cannot start"
    )]
    EndlessWait { resident_blocks: u32, unstarted_blocks: u32 },

    /// Code within [`confined`](crate::confined) used memory or synchronised.
    #[error("an operator may only compute: it cannot use device memory, barriers or its wave")]
    Confined,

    /// The kernel called `trap`.
    #[error("the kernel trapped")]
    Trap,

    /// The kernel panicked, which on a GPU is a trap.
    #[error("the kernel panicked: {message}")]
    Panic { message: String },

    /// The options ask for a wave width that no GPU has.
    #[error("a wave has 32 or 64 lanes, not {lanes}")]
    WaveWidth { lanes: u32 },

    /// The kernel asks for a block size that no GPU has.
    #[error("a block has 1 to {MAX_THREADS} threads, not {threads}")]
    BlockSize { threads: u32 },

    /// The kernel asks for more workgroup memory than any GPU has.
    #[error("a block has at most {MAX_SHARED_BYTES} bytes of workgroup memory, not {bytes}")]
    SharedSize { bytes: u32 },

    /// The host refused the memory for the threads' stacks.
    #[error("the threads' stacks could not be mapped: {cause}")]
    NoStacks { cause: std::io::ErrorKind },
}

/// A place in source code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file, as the compiler named it.
    pub file: Cow<'static, str>,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl From<&'static core::panic::Location<'static>> for Location {
    fn from(site: &'static core::panic::Location<'static>) -> Self {
        Self { file: site.file().into(), line: site.line(), column: site.column() }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

struct Whereabouts<'a>(&'a Option<Location>);

impl fmt::Display for Whereabouts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(location) => write!(f, "waits at {location}"),
            None => f.write_str("has left the kernel"),
        }
    }
}

/// The memory that an access went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// Device memory.
    Global,
    /// Workgroup memory.
    Shared,
}

impl Memory {
    pub(super) fn of(space: Space) -> Self {
        match space {
            Space::Global => Self::Global,
            Space::Shared => Self::Shared,
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global memory",
            Self::Shared => "workgroup memory",
        })
    }
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AccessKind {
    /// A plain read.
    Read,
    /// A plain write.
    Write,
    /// An atomic load.
    AtomicRead,
    /// An atomic store or update.
    AtomicWrite,
}

impl AccessKind {
    /// The kinds that race with this one unless they are ordered.
    pub(super) const fn rivals(self) -> &'static [Self] {
        match self {
            Self::Read => &[Self::Write, Self::AtomicWrite],
            Self::Write => &[Self::Write, Self::Read, Self::AtomicWrite, Self::AtomicRead],
            Self::AtomicRead => &[Self::Write],
            Self::AtomicWrite => &[Self::Write, Self::Read],
        }
    }
}

impl fmt::Display for AccessKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::AtomicRead => "atomic read",
            Self::AtomicWrite => "atomic write",
        })
    }
}
