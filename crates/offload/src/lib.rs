//! Devices, memory, queues and kernel launches, on CUDA, HIP, the CPU and a simulator.
//!
//! ```
//! let queue = offload::Device::best()?.queue()?; // a GPU if there is one, else the CPU
//! let mut items = queue.upload(&[1u32, 2, 3, 4])?;
//! queue.fill(items.slice_mut(2..)?, 7)?;
//! assert_eq!(queue.download(&items)?, [1, 2, 7, 7]);
//! # Ok::<(), offload::Error>(())
//! ```
//!
//! Drivers are opened at run time, so a program starts anywhere, and a broken driver disables only
//! its own [`Backend`].
//!
//! # Why this is safe
//!
//! A [`Buffer`] belongs to one [`Queue`]. Every use of it, its release included, runs in that
//! queue's order, so a borrow that has ended on the host has ended on the device before the next
//! one starts. Any other queue refuses the buffer until it [adopts](Queue::adopt) it. A call that
//! touches host memory has finished with it when it returns.
//!
//! What the types cannot check is `unsafe`: [launching a kernel](Queue::launch),
//! [capturing a graph](Queue::capture), and borrowing another library's
//! [stream](Queue::from_raw_stream) or [memory](Slice::from_raw_parts).

mod buffer;
mod choice;
mod device;
mod error;
mod image;
mod program;
mod properties;
mod queue;
#[doc(hidden)]
pub mod raw;
mod slice;

pub use buffer::Buffer;
pub use device::{Backend, Device};
pub use error::{DriverError, Error, Result, Unavailable};
pub use program::{Kernel, Module, Program, add_kernel_folder};
#[doc(hidden)]
pub use program::{substitute, with_kernels};
pub use properties::{DeviceKind, FloatCapabilities, Platform, Properties, VectorWidths};
#[cfg(feature = "cudarc")]
pub use queue::{CudarcItems, CudarcItemsMut, CudarcScope};
pub use queue::{Event, Graph, HostWord, Queue, Scratch};
pub use slice::{Slice, SliceMut};

/// Every buffer and all scratch memory starts at a multiple of this many bytes.
pub const ALIGNMENT: usize = 256;

/// Locks state that is valid between any two statements, so that poison means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
