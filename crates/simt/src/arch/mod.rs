//! The primitives that each target supplies. Everything else in the crate is portable.

#[cfg(target_arch = "amdgpu")]
mod amdgpu;
#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
mod gpu;
#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
mod host;
#[cfg(target_arch = "nvptx64")]
mod nvptx;

#[cfg(target_arch = "amdgpu")]
pub(crate) use amdgpu::*;
#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
pub(crate) use gpu::*;
#[cfg(not(any(target_arch = "nvptx64", target_arch = "amdgpu")))]
pub(crate) use host::*;
#[cfg(target_arch = "nvptx64")]
pub(crate) use nvptx::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Atomic {
    Load,
    Store,
    Add,
    Or,
    Max,
    Swap,
    Claim,
}

/// `peers`, from one vote per bit.
#[cfg(not(any(target_arch = "nvptx64", feature = "sim")))]
#[inline(always)]
#[track_caller]
fn peers_by_ballot<const BITS: u32>(label: u32) -> u64 {
    let mut peers = ballot(true);
    for bit in 0..BITS {
        let set = label >> bit & 1 != 0;
        peers &= ballot(set) ^ if set { 0 } else { !0 };
    }
    peers
}

#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
pub(crate) fn prefetch(_first: *const u8, _bytes: usize) {}

/// # Safety
/// `vector` must be an aligned vector in global memory.
#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
pub(crate) unsafe fn stream(vector: *const Vector, _pass_bytes: usize) -> Vector {
    // SAFETY: the caller's contract.
    unsafe { vector.read() }
}

/// A wave's fold, where one instruction makes it.
#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
pub(crate) fn fold(_: crate::wave::Fold, _word: u32) -> Option<u32> {
    None
}

#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
pub(crate) fn mul_high(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}
