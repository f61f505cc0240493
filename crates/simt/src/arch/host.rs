//! The host, where kernel code compiles but has nothing to run on.

use super::{Access, Atomic, Space};
use core::mem::MaybeUninit;

/// Sixteen bytes that move together.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct Vector(MaybeUninit<[u32; 4]>);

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
    [unsafe] start_copy(*const Vector, *mut Vector);
    [] await_copies();
    [] release_fence();
    [] acquire_fence();
    [] pause(u32);
    [] trap() -> !;
}

/// Hosts slice `Global`s too, so this works outside a launch.
#[inline]
#[track_caller]
pub(crate) fn check_bounds(space: Space, index: usize, count: usize, len: usize) {
    assert!(
        index <= len && count <= len - index,
        "{count} items at {index} of {len}, in {space:?}"
    );
}

#[track_caller]
pub(crate) fn peers<const BITS: u32>(label: u32) -> u64 {
    super::peers_by_ballot::<BITS>(label)
}

#[inline]
pub(crate) fn f16_to_f32(bits: u16) -> f32 {
    half::f16::from_bits(bits).to_f32()
}

#[inline]
pub(crate) fn f32_to_f16(value: f32) -> u16 {
    half::f16::from_f32(value).to_bits()
}
