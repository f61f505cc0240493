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
pub mod config;
pub mod data;
pub mod function;
pub mod layout;
pub mod lookup;
pub mod operand;
pub mod pooling;
pub mod product;
pub mod rows;
pub mod window;

use attention::{Attention, tiled};
use config::Size;
use data::Kind;
use product::{Matrix, Patches, Product};
use simt::{KernelInfo, matrix};

/// The number of elements in a run.
pub const RUN: usize = 8;

/// The threads in a block of every kernel that has no tiles.
pub const THREADS: usize = 256;

/// Raised when parameters change, so that an older pack is refused.
pub const ABI: u32 = 2;

/// This crate's source, for the engine's build script.
pub static SOURCES: simt::Sources = simt::sources!(prim_kernels);

/// Whether the kernels named `…_narrow` are built. The simulator has a portable form of the instructions.
const USES_MATRIX_INSTRUCTIONS: bool = matrix::IS_NATIVE || simt::target::is("sim");

/// Its config says whether the target has matrix instructions.
const PLAIN: KernelInfo = KernelInfo::new(THREADS).with_config([matrix::IS_NATIVE as usize]);

macro_rules! cores {
    ($($size:ident: $fused:ident, $tiled:ident;)*) => {$(
        type $fused = product::Fused<
            { Size::$size as usize },
            { config::product(Size::$size, 4).part_rows },
            { config::product(Size::$size, 4).part_columns },
        >;
        type $tiled = product::Tiled<
            { Size::$size as usize },
            { config::product(Size::$size, 2).part_rows / matrix::ROWS },
            { config::product(Size::$size, 2).part_columns / matrix::COLUMNS },
        >;
    )*};
}

cores! {
    Small: Small, SmallNarrow;
    Medium: Medium, MediumNarrow;
    Large: Large, LargeNarrow;
}

simt::kernels! {
    /// The kernels, for the simulators.
    pub static KERNELS, abi = ABI;

    pointwise(params: chain::Pointwise), PLAIN => { params.run() }
    index(params: lookup::Index), PLAIN => { params.run() }
    gather(params: lookup::Gather), PLAIN => { params.run() }
    rope(params: lookup::Rope), PLAIN => { params.run() }
    norm(params: rows::Norm), rows::info(2) => { params.run() }
    norm_f32(params: rows::Norm), rows::info(3) => { params.run_as(Kind::F32) }
    norm_f16(params: rows::Norm), rows::info(3) => { params.run_as(Kind::F16) }
    norm_bf16(params: rows::Norm), rows::info(3) => { params.run_as(Kind::Bf16) }
    softmax(params: rows::Softmax), rows::info(3) => { params.run() }
    reduction(params: rows::Reduction), rows::info(3) => { params.run() }
    pooling(params: pooling::Pooling), PLAIN => { params.run() }

    attention(params: Attention), PLAIN => { params.run() }
    attention_32_narrow(params: Attention), tiled::info::<4, 8>() => { params.run_tiled::<4, 8>() }
    attention_64_narrow(params: Attention), tiled::info::<8, 8>() => { params.run_tiled::<8, 8>() }
    attention_128_narrow(params: Attention), tiled::info::<16, 4>() => { params.run_tiled::<16, 4>() }

    matmul_small(params: Product<Matrix>), product::info::<Small, Matrix>() => {
        params.run::<Small>()
    }
    matmul_medium(params: Product<Matrix>), product::info::<Medium, Matrix>() => {
        params.run::<Medium>()
    }
    matmul_large(params: Product<Matrix>), product::info::<Large, Matrix>() => {
        params.run::<Large>()
    }
    matmul_small_narrow(params: Product<Matrix>), product::info::<SmallNarrow, Matrix>() => {
        params.run::<SmallNarrow>()
    }
    matmul_medium_narrow(params: Product<Matrix>), product::info::<MediumNarrow, Matrix>() => {
        params.run::<MediumNarrow>()
    }
    matmul_large_narrow(params: Product<Matrix>), product::info::<LargeNarrow, Matrix>() => {
        params.run::<LargeNarrow>()
    }
    convolution_small(params: Product<Patches>), product::info::<Small, Patches>() => {
        params.run::<Small>()
    }
    convolution_medium(params: Product<Patches>), product::info::<Medium, Patches>() => {
        params.run::<Medium>()
    }
    convolution_large(params: Product<Patches>), product::info::<Large, Patches>() => {
        params.run::<Large>()
    }
    convolution_small_narrow(params: Product<Patches>), product::info::<SmallNarrow, Patches>() => {
        params.run::<SmallNarrow>()
    }
    convolution_medium_narrow(params: Product<Patches>), product::info::<MediumNarrow, Patches>() => {
        params.run::<MediumNarrow>()
    }
    convolution_large_narrow(params: Product<Patches>), product::info::<LargeNarrow, Patches>() => {
        params.run::<LargeNarrow>()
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
fn shifted<T: Copy, const N: usize>(mut items: [T; N], last: T) -> [T; N] {
    for at in 0..N {
        items[at] = if at + 1 < N { items[at + 1] } else { last };
    }
    items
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
