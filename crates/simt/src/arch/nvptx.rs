//! NVIDIA. Anything that synchronises is an LLVM intrinsic, never `asm!`, which the optimiser may
//! duplicate across branches.

use super::{Vector, block_threads};
use core::arch::asm;
use core::mem::MaybeUninit;

#[allow(improper_ctypes, reason = "these are intrinsics, not C functions")]
unsafe extern "unadjusted" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.tid.x"]
    pub(crate) safe fn thread_index() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ctaid.x"]
    pub(crate) safe fn block_index() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.nctaid.x"]
    pub(crate) safe fn grid_blocks() -> u32;
    #[link_name = "llvm.nvvm.nanosleep"]
    pub(crate) safe fn pause(nanoseconds: u32);
    #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
    safe fn block_barrier(barrier: u32);
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn warp_barrier(members: u32);
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn vote(members: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_index(members: u32, word: u32, source: u32, clamp: u32) -> u32;
}

unsafe extern "C" {
    fn simt_start_copy(from: *const u8, to: *mut u8);
    safe fn simt_await_copies();
}

#[inline(always)]
pub(crate) fn wave_lanes() -> u32 {
    32
}

/// The lanes that exist in this wave.
#[inline(always)]
fn members() -> u32 {
    let short = block_threads() % 32;
    if short != 0 && thread_index() >= block_threads() - short { (1 << short) - 1 } else { !0 }
}

#[inline(always)]
pub(crate) fn barrier() {
    block_barrier(0);
}

#[inline(always)]
pub(crate) fn wave_sync() {
    warp_barrier(members());
}

#[inline(always)]
pub(crate) fn ballot(predicate: bool) -> u64 {
    vote(members(), predicate).into()
}

/// Votes beat `match.any`, whose time grows with the number of distinct labels.
#[inline(always)]
pub(crate) fn peers<const BITS: u32>(label: u32) -> u64 {
    let mut peers = members();
    for bit in 0..BITS {
        let set = label & (1 << bit) != 0;
        let mut agreeing = vote(members(), set);
        // SAFETY: arithmetic on registers only. LLVM would spend a select and a xor on it.
        unsafe {
            asm!(
                "{{ .reg .pred p; setp.ne.u32 p, {bit}, 0; @!p not.b32 {mask}, {mask}; }}",
                bit = in(reg32) label & (1 << bit),
                mask = inout(reg32) agreeing,
                options(pure, nomem, nostack),
            );
        }
        peers &= agreeing;
    }
    peers.into()
}

#[inline(always)]
pub(crate) fn shuffle(word: MaybeUninit<u32>, source: u32) -> MaybeUninit<u32> {
    // SAFETY: padding bytes only pass through the intrinsic, whose operand may be undefined.
    MaybeUninit::new(shuffle_index(members(), unsafe { word.assume_init() }, source, 31))
}

/// # Safety
/// `from` must be an aligned vector in global memory, and `to` one in workgroup memory.
#[inline(always)]
pub(crate) unsafe fn start_copy(from: *const Vector, to: *mut Vector) {
    // SAFETY: the caller's contract.
    unsafe { simt_start_copy(from.cast(), to.cast()) }
}

#[inline(always)]
pub(crate) fn await_copies() {
    simt_await_copies();
}
