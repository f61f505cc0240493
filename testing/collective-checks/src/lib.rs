//! Kernels that call every wave and block collective, and write down what each thread got.
//!
//! A block runs one [`Case`]. Block sizes are not type parameters, so a simulator can try them all
//! with one instance; GPUs run the size that each is listed with.

#![no_std]
#![allow(clippy::needless_range_loop, reason = "index loops keep arrays in registers")]

mod adjacent;
mod case;
mod combining;
mod moving;
mod sorting;

pub use adjacent::{CROSS_LANE, INDEXED, PREDECESSOR, SUCCESSOR, code, differ, subtract};
pub use case::{Case, PADDING, Params, Team};
pub use combining::{BINS, FOLDS, compose, is_flagged};
pub use moving::{RUN_WINDOWS, run_length};
pub use sorting::{BIT_RANGES, key};

use adjacent::{Brain, Half, Pair};
use simt::{Arena, HostKernel, KernelInfo};

/// The shape of a kernel with `items` items per thread, of which it stages `staged` and their values.
pub const fn info(threads: usize, items: usize, staged: usize) -> KernelInfo {
    let mut arena = Arena::new();
    arena.take::<u32>(threads * (2 * staged + 10) + 256);
    KernelInfo::new(threads).with_shared(arena).with_config([items, staged])
}

/// Lists a kernel `NAME_ITEMS` for each `ITEMS x THREADS`.
macro_rules! instances {
    ($($name:ident = $module:ident::$function:ident $([$item:ty, $flag:ty])?: $shapes:tt;)*) => {
        &[$(instances!(@row $name, $module::$function, [$(, $item, $flag)?], $shapes)),*]
    };
    (@row $name:ident, $module:ident::$function:ident, $types:tt, [$($items:literal x $threads:literal),*]) => {
        &[$(instances!(@one $name, $module::$function, $types, $items, $threads)),*]
    };
    (@one $name:ident, $module:ident::$function:ident, [$(, $type:ty)*], $items:literal, $threads:literal) => {
        simt::kernel!(
            concat!(stringify!($name), "_", $items),
            params: Params,
            info($threads, $items, instances!(@staged $module $items)) => {
                $module::$function::<$items $(, $type)*>(params.of_block())
            }
        )
    };
    (@staged adjacent $items:literal) => { 0 };
    (@staged $module:ident $items:literal) => { $items };
}

simt::kernels! {
    /// The kernel that tells the host how wide waves are.
    pub static PROBE;

    wave_width(width: simt::Global<u32>), KernelInfo::new(1) => {
        width.write(0, simt::wave::lanes() as u32);
    }
}

/// The kernels that every device has.
pub static KERNELS: &[&[Option<&HostKernel>]] = instances! {
    wave_reduce = combining::wave_reduce: [1 x 162];
    wave_scan = combining::wave_scan: [1 x 162];
    block_reduce = combining::block_reduce: [1 x 256, 5 x 129];
    block_scan = combining::block_scan: [1 x 255, 4 x 128];
    sevens = combining::sevens: [1 x 49];
    histogram = combining::histogram: [3 x 162];
    arrange = moving::arrange: [4 x 128, 7 x 162];
    permute = moving::permute: [3 x 129, 8 x 64];
    shuffle = moving::shuffle: [1 x 64, 3 x 255];
    decode = moving::decode: [1 x 64, 3 x 129];
    merge_sort = sorting::merge_sort: [1 x 129, 4 x 162, 17 x 256];
    merge = sorting::merge: [7 x 162];
    radix_sort = sorting::radix_sort: [2 x 320, 15 x 256];
    bitonic_sort = sorting::bitonic_sort: [1 x 64, 2 x 129, 4 x 162, 8 x 128];
    no_order = sorting::no_order: [4 x 162];
    difference = adjacent::difference: [1 x 129, 4 x 255, 7 x 128];
    flags_pair = adjacent::flags[Pair, i32]: [2 x 129, 7 x 256];
    flags_u8 = adjacent::flags[u8, bool]: [1 x 255, 32 x 64];
    flags_i8 = adjacent::flags[i8, bool]: [5 x 162];
    flags_f32 = adjacent::flags[f32, i64]: [15 x 128];
    flags_f64 = adjacent::flags[f64, u32]: [4 x 192];
    flags_f16 = adjacent::flags[Half, i32]: [7 x 32];
    flags_f16_f16 = adjacent::flags[Half, Half]: [1 x 162];
    flags_bf16 = adjacent::flags[Brain, i32]: [2 x 255];
    flags_bf16_bf16 = adjacent::flags[Brain, Brain]: [5 x 129];
};

/// The rest of the grid of item types, flag types and items per thread, for the simulators.
#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
pub static GRID: &[&[Option<&HostKernel>]] = instances! {
    flags_pair = adjacent::flags[Pair, i32]: [1 x 32, 4 x 32, 5 x 32, 15 x 32, 32 x 32];
    flags_u8 = adjacent::flags[u8, bool]: [2 x 32, 4 x 32, 5 x 32, 7 x 32, 15 x 32];
    flags_i8 = adjacent::flags[i8, bool]: [1 x 32, 2 x 32, 4 x 32, 7 x 32, 15 x 32, 32 x 32];
    flags_f32 = adjacent::flags[f32, i64]: [1 x 32, 2 x 32, 4 x 32, 5 x 32, 7 x 32, 32 x 32];
    flags_f64 = adjacent::flags[f64, u32]: [1 x 32, 2 x 32, 5 x 32, 7 x 32, 15 x 32, 32 x 32];
    flags_f16 = adjacent::flags[Half, i32]: [1 x 32, 2 x 32, 4 x 32, 5 x 32, 15 x 32, 32 x 32];
    flags_f16_f16 = adjacent::flags[Half, Half]: [2 x 32, 4 x 32, 5 x 32, 7 x 32, 15 x 32, 32 x 32];
    flags_bf16 = adjacent::flags[Brain, i32]: [1 x 32, 4 x 32, 5 x 32, 7 x 32, 15 x 32, 32 x 32];
    flags_bf16_bf16 = adjacent::flags[Brain, Brain]: [1 x 32, 2 x 32, 4 x 32, 7 x 32, 15 x 32, 32 x 32];
};
