//! The host, where kernel code runs on the simulator or, without the `sim` feature, only compiles.

use super::Space;
use core::mem::MaybeUninit;

#[cfg(feature = "sim")]
pub(crate) use crate::sim::primitives::*;
#[cfg(not(feature = "sim"))]
pub(crate) use absent::*;

/// Sixteen bytes that move together.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct Vector(MaybeUninit<[u32; 4]>);

#[cfg(not(feature = "sim"))]
mod absent {
    use super::MaybeUninit;
    use crate::arch::{Access, Atomic, Space};

    macro_rules! only_in_a_launch {
        ($([$($qualifier:tt)?] $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {$(
            #[track_caller]
            pub(crate) $($qualifier)? fn $name($(_: $argument),*) $(-> $result)? {
                panic!("kernel code was called outside a launch")
            }
        )*};
    }

    only_in_a_launch! {
        [] thread_index() -> u32;
        [] block_index() -> u32;
        [] block_threads() -> u32;
        [] grid_blocks() -> u32;
        [] wave_lanes() -> u32;
        [] workgroup_memory() -> *mut u8;
        [] barrier();
        [] wave_sync();
        [] ballot(bool) -> u64;
        [] shuffle(MaybeUninit<u32>, u32) -> MaybeUninit<u32>;
        [] observe(Access, Space, *mut u8, usize, usize);
        [unsafe] atomic(Atomic, Space, *mut u8, usize, u64) -> u64;
        [unsafe] start_copy(*const u8, *mut u8, usize, bool);
        [] await_copies();
        [] close_copy_batch();
        [] await_copy_batches(u32);
        [] rough_exp2(f32) -> f32;
        [] release_fence();
        [] acquire_fence();
        [] pause(u32);
        [] trap() -> !;
    }

    #[inline(always)]
    pub(crate) fn confined<R>(code: impl FnOnce() -> R) -> R {
        code()
    }
    pub(crate) use confined as unconfined;

    #[track_caller]
    pub(crate) fn peers<const BITS: u32>(label: u32) -> u64 {
        crate::arch::peers_by_ballot::<BITS>(label)
    }
}

/// The simulator checks for confinement in the operations themselves.
#[inline(always)]
pub(crate) fn privileged() {}

/// Hosts slice `Global`s too, so this works outside a launch.
#[inline(never)]
#[track_caller]
pub(crate) fn check_bounds(space: Space, index: usize, count: usize, len: usize) {
    if index > len || count > len - index {
        #[cfg(feature = "sim")]
        out_of_bounds(space, index, count, len);
        panic!("{count} items at {index} of {len}, in {space:?}");
    }
}

#[inline]
pub(crate) fn f16_to_f32(bits: u16) -> f32 {
    half::f16::from_bits(bits).to_f32()
}

#[inline]
pub(crate) fn f32_to_f16(value: f32) -> u16 {
    half::f16::from_f32(value).to_bits()
}

#[inline]
pub(crate) fn rough_reciprocal(x: f32) -> f32 {
    1.0 / x
}

#[inline(always)]
pub(crate) fn opaque(word: u32) -> u32 {
    word
}

pub(crate) use opaque as rolled;
