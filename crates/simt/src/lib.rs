//! What a GPU kernel written in Rust may use: one vocabulary for NVIDIA, AMD and a simulator.
//!
//! A launch runs a one-dimensional *grid* of *blocks*. The threads of a block share
//! [workgroup memory](Shared) and meet at [barriers](barrier). They are grouped into [waves](wave)
//! of 32 or 64 *lanes*, which exchange values directly. Blocks talk to each other only through
//! atomics on [`Global`] memory, and may start in any order.
//!
//! ```
//! use simt::{Global, KernelInfo};
//!
//! #[derive(Clone, Copy)]
//! #[repr(C)]
//! pub struct Scale {
//!     pub items: Global<f32>,
//!     pub factor: f32,
//! }
//!
//! simt::kernels! {
//!     pub static KERNELS;
//!
//!     scale(params: Scale), KernelInfo::new(256) => {
//!         let index = simt::block_index() * 256 + simt::thread_index();
//!         if index < params.items.len() {
//!             params.items.write(index, params.items.read(index) * params.factor);
//!         }
//!     }
//! }
//! ```
//!
//! # Where the `unsafe` is
//!
//! GPUs check nothing here: not bounds, not races, not that every thread reaches a barrier. The
//! simulator checks all of them. Kernel code has no way to run except through a launch, so the
//! launch is the `unsafe` step, and its caller vouches that the kernel keeps these rules. A
//! kernel that calls code it knows nothing of does so through [`confined`].

#![no_std]
#![cfg_attr(
    any(target_arch = "nvptx64", target_arch = "amdgpu"),
    feature(abi_unadjusted, core_intrinsics, f16, link_llvm_intrinsics, repr_simd),
    allow(internal_features, reason = "GPU intrinsics have no stable spelling")
)]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch))]

#[cfg(feature = "sim")]
extern crate std;

mod arch;
mod atomic;
mod block;
mod confine;
mod copy;
mod fault;
pub mod float;
mod global;
mod hint;
mod kernel;
mod library;
pub mod matrix;
#[cfg(feature = "pack")]
pub mod pack;
mod plain;
mod shared;
#[cfg(feature = "sim")]
pub mod sim;
mod sources;
pub mod target;
mod transfer;
pub mod wave;

pub use atomic::{Word, acquire_fence, pause, publish_block, release_fence};
pub use block::{barrier, block_index, block_threads, grid_blocks, thread_index, trap};
pub use confine::{confined, unconfined};
pub use copy::{await_copies, await_copy_batches, close_copy_batch};
pub use fault::Fault;
pub use global::Global;
pub use hint::{mul_high, opaque, rolled};
pub use kernel::{HostKernel, KernelInfo};
pub use library::Library;
pub use plain::AnyBits;
pub use shared::{Arena, Shared};
pub use sources::Sources;
pub use transfer::VECTOR_BYTES;

#[doc(hidden)]
#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
pub use include_dir;

/// This crate's own source, which `simt-build` compiles with every kernel crate.
pub static SOURCES: Sources = sources!();
