//! The GPU side of `prim`, written once for NVIDIA, AMD and the simulator.
//!
//! It builds upward: [`wave`] collectives, then [`block`] collectives, then the [`device`] kernels
//! that `prim` launches. [`operator`], [`order`] and [`binning`] say what happens to single items,
//! and serve the CPU path too. Every tile shape comes from [`config`], and [`instance`] says which
//! kernels are compiled.

#![no_std]
#![allow(
    clippy::needless_range_loop,
    reason = "index loops with constant bounds keep arrays in registers; iterators can leave stack"
)]

pub mod binning;
pub mod bits;
pub mod block;
pub mod cast;
pub mod comparator;
pub mod config;
pub mod device;
pub mod function;
pub mod instance;
pub mod operator;
pub mod order;
mod plain;
pub mod predicate;
pub mod wave;

#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
#[doc(hidden)]
pub use bytemuck;
pub use comparator::Comparator;
pub use function::{Map, Zip};
pub use operator::Combine;
pub use plain::Plain;
pub use predicate::{Equality, Predicate};
pub use simt;

/// This crate's source, from which `simt-build` compiles it for GPUs.
pub static SOURCES: simt::Sources = simt::sources!();
