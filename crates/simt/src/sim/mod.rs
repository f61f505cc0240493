//! Runs kernels on the host, one coroutine per thread, and reports what a GPU would let pass.
//!
//! ```
//! use simt::sim::{self, Kind, Options};
//! use simt::{Global, KernelInfo};
//!
//! simt::kernels! {
//!     static KERNELS;
//!
//!     fill(items: Global<u32>), KernelInfo::new(64) => {
//!         items.write(simt::thread_index(), 7);
//!     }
//! }
//!
//! let mut items = [0u32; 63];
//! // SAFETY: the items outlive the launch.
//! let params = unsafe { Global::from_raw_parts(items.as_mut_ptr(), items.len()) };
//! let options = Options::new(32);
//! // SAFETY: `params` is the kernel's parameter struct, and describes `items`.
//! let result = unsafe { sim::launch(&KERNELS[0], 1, (&raw const params).cast(), &options) };
//!
//! let report = result.unwrap_err();
//! assert_eq!(report.thread, 63);
//! assert!(matches!(report.kind, Kind::OutOfBounds { index: 63, len: 63, .. }));
//! ```

mod block;
mod grid;
mod memory;
mod options;
mod panics;
pub(crate) mod primitives;
mod report;
mod stacks;
mod thread;
mod wave;

pub use options::{BlockOrder, Options};
pub use report::{AccessKind, Kind, Location, Memory, Report};

use crate::HostKernel;

/// The most threads that a block may have.
const MAX_THREADS: u32 = 1024;

/// The most workgroup memory that a block may have, which is the most that any GPU offers.
const MAX_SHARED_BYTES: u32 = 227 * 1024;

/// Runs `blocks` blocks of `kernel` on the calling thread, and stops at the first fault.
///
/// The same kernel, input and options give the same run.
///
/// # Errors
/// A [`Report`] of the first fault. A faulty access is not carried out; earlier writes stay.
///
/// # Safety
/// `params` must point to the kernel's parameter struct. Every [`Global`](crate::Global) in it must
/// describe host memory that is valid for what the kernel does with it, and that no other host
/// thread uses in a conflicting way meanwhile. After a fault the kernel's threads are abandoned, as
/// on a GPU, so nothing may rely on their destructors.
#[inline(never)]
#[track_caller]
pub unsafe fn launch(
    kernel: &HostKernel,
    blocks: u32,
    params: *const u8,
    options: &Options,
) -> Result<(), Report> {
    let location = core::panic::Location::caller();
    let refuse =
        |kind| Report { kernel: kernel.name, block: 0, thread: 0, location: location.into(), kind };

    let (lanes, threads, bytes) = (options.lanes, kernel.info.threads, kernel.info.shared_bytes);
    if !matches!(lanes, 32 | 64) {
        return Err(refuse(Kind::WaveWidth { lanes }));
    }
    if !(1..=MAX_THREADS).contains(&threads) {
        return Err(refuse(Kind::BlockSize { threads }));
    }
    if bytes > MAX_SHARED_BYTES {
        return Err(refuse(Kind::SharedSize { bytes }));
    }

    let resident = options.resident_blocks.clamp(1, stacks::LIMIT as u32 / threads).min(blocks);
    let mut stacks = stacks::Lease::new((resident * threads) as usize)
        .map_err(|error| refuse(Kind::NoStacks { cause: error.kind() }))?;
    panics::install_hook();
    // SAFETY: the caller's contract.
    unsafe { grid::Grid::new(*kernel, blocks, lanes).run(params, options, &mut stacks) }
}
