//! The GPU side of `prim`, written once for NVIDIA, AMD and the simulator.
//!
//! Implement [`Combine`], [`Comparator`], [`Predicate`] and their like, and name them in
//! [`instances!`], to use them in `prim`'s calls. Kernels of your own are made of the [`wave`] and
//! [`block`] collectives.
//!
//! What this reference does not show serves `prim` alone, and may change in any release.

#![no_std]
#![cfg_attr(
    any(target_arch = "nvptx64", target_arch = "amdgpu"),
    feature(auto_traits, core_float_math, negative_impls)
)]
#![allow(
    clippy::needless_range_loop,
    reason = "index loops with constant bounds keep arrays in registers; iterators can leave stack"
)]

#[doc(hidden)]
pub mod binning;
#[doc(hidden)]
pub mod bits;
pub mod block;
#[doc(hidden)]
pub mod cast;
#[doc(hidden)]
pub mod closure;
#[doc(hidden)]
pub mod comparator;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod device;
#[doc(hidden)]
pub mod function;
#[doc(hidden)]
pub mod instance;
#[doc(hidden)]
pub mod number;
pub mod operator;
#[doc(hidden)]
pub mod order;
mod plain;
#[doc(hidden)]
pub mod predicate;
#[doc(hidden)]
pub mod source;
pub mod wave;

#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
#[doc(hidden)]
pub use bytemuck;
// A lifted closure finds here what it has named in `prim` or `half`.
pub use comparator::Comparator;
pub use function::{Map, Zip};
pub use operator::Combine;
pub use plain::Plain;
pub use predicate::{Equality, Predicate};
pub use simt;
#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
#[doc(hidden)]
pub use {
    closure::{View, bf16, f16},
    source::{Tuple2, Tuple3, Tuple4},
};

/// This crate's source, from which `simt-build` compiles it for GPUs.
pub static SOURCES: simt::Sources = simt::sources!();
