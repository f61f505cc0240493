//! The kernels of the engine `IRONSTONE_SIMT`, and their parameters. Only that engine uses them.
//!
//! Types, layouts and pointwise functions are parameters, on which a whole launch branches alike,
//! so a few kernels serve every graph. A thread moves a *run* of [`RUN`] elements at a time, as
//! vectors where they lie side by side, and computes in `f32` or wider.

#![no_std]
#![allow(missing_docs, reason = "a parameter that its name explains has none")]
#![allow(
    clippy::needless_range_loop,
    reason = "index loops with constant bounds keep arrays in registers; iterators can leave stack"
)]

// The simulator takes its float methods from here, and a GPU from `Math`.
#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
extern crate std;

pub mod attention;
pub mod chain;
pub mod data;
pub mod function;
pub mod layout;
pub mod lookup;
pub mod pooling;
pub mod product;
pub mod rows;
pub mod window;

use product::{Fused, Matrix, Patches, Product, Tiled};
use simt::KernelInfo;

/// The number of elements in a run.
pub const RUN: usize = 8;

/// The threads in a block of every kernel.
pub const THREADS: usize = 256;

/// Raised when parameters change, so that an older pack is refused.
pub const ABI: u32 = 1;

/// This crate's source, for the engine's build script.
pub static SOURCES: simt::Sources = simt::sources!(prim_kernels);

const PLAIN: KernelInfo = KernelInfo::new(THREADS);

simt::kernels! {
    /// The kernels, for the simulators.
    pub static KERNELS, abi = ABI;

    pointwise(params: chain::Pointwise), PLAIN => { params.run() }
    index(params: lookup::Index), PLAIN => { params.run() }
    gather(params: lookup::Gather), PLAIN => { params.run() }
    rope(params: lookup::Rope), PLAIN => { params.run() }
    norm(params: rows::Norm), rows::INFO => { params.run() }
    softmax(params: rows::Softmax), rows::INFO => { params.run() }
    reduction(params: rows::Reduction), rows::INFO => { params.run() }
    pooling(params: pooling::Pooling), PLAIN => { params.run() }
    attention(params: attention::Attention), PLAIN => { params.run() }

    matmul_64(params: Product<Matrix>), product::info::<Fused<4>>() => {
        params.run::<Fused<4>, 1>()
    }
    matmul_128(params: Product<Matrix>), product::info::<Fused<8>>() => {
        params.run::<Fused<8>, 1>()
    }
    matmul_64_narrow(params: Product<Matrix>), product::info::<Tiled<2>>() => {
        params.run::<Tiled<2>, 2>()
    }
    matmul_128_narrow(params: Product<Matrix>), product::info::<Tiled<4>>() => {
        params.run::<Tiled<4>, 2>()
    }
    convolution_64(params: Product<Patches>), product::info::<Fused<4>>() => {
        params.run::<Fused<4>, 1>()
    }
    convolution_128(params: Product<Patches>), product::info::<Fused<8>>() => {
        params.run::<Fused<8>, 1>()
    }
    convolution_64_narrow(params: Product<Patches>), product::info::<Tiled<2>>() => {
        params.run::<Tiled<2>, 2>()
    }
    convolution_128_narrow(params: Product<Patches>), product::info::<Tiled<4>>() => {
        params.run::<Tiled<4>, 2>()
    }
}

/// This thread's position in the grid.
#[inline(always)]
fn grid_thread() -> usize {
    simt::block_index() * THREADS + simt::thread_index()
}

/// `body` of each position in a run, unrolled.
#[inline(always)]
fn unrolled<T>(mut body: impl FnMut(usize) -> T) -> [T; RUN] {
    [body(0), body(1), body(2), body(3), body(4), body(5), body(6), body(7)]
}

/// `range`, for a loop that is not to be unrolled.
#[inline(always)]
fn rolled(mut range: core::ops::Range<u32>) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        range.start = simt::rolled(range.start);
        range.next()
    })
}

/// The items after the first, and then `last`. A loop that is not unrolled rotates its arrays so,
/// since indexing them would move them from registers to the stack.
#[inline(always)]
fn shifted<T: Copy>(items: [T; RUN], last: T) -> [T; RUN] {
    unrolled(|at| if at + 1 < RUN { items[at + 1] } else { last })
}

/// How many of a run's elements lie before `end`, if it starts at `start`.
#[inline(always)]
fn run_len(start: u32, end: u32) -> u32 {
    end.saturating_sub(start).min(RUN as u32)
}

/// Says that an index in device memory was out of range.
#[inline(always)]
fn report_bad_index(fault_word: simt::Global<u32>) {
    fault_word.store(0, simt::Fault::IndexOutOfRange as u32);
}
