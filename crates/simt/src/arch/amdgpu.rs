//! AMD, at either wave width.

pub(crate) use super::copy_through_registers as start_copy;
use core::mem::MaybeUninit;

#[allow(improper_ctypes, reason = "these are intrinsics, not C functions")]
unsafe extern "unadjusted" {
    #[link_name = "llvm.amdgcn.workitem.id.x"]
    pub(crate) safe fn thread_index() -> u32;
    #[link_name = "llvm.amdgcn.workgroup.id.x"]
    pub(crate) safe fn block_index() -> u32;
    #[link_name = "llvm.exp2.f32"]
    pub(crate) safe fn rough_exp2(x: f32) -> f32;
    #[link_name = "llvm.amdgcn.rcp.f32"]
    pub(crate) safe fn rough_reciprocal(x: f32) -> f32;
    #[link_name = "llvm.amdgcn.s.barrier"]
    safe fn block_barrier();
    #[link_name = "llvm.amdgcn.wave.barrier"]
    safe fn wave_barrier();
    #[link_name = "llvm.amdgcn.ballot.i32"]
    safe fn ballot_32(vote: bool) -> u32;
    #[link_name = "llvm.amdgcn.ballot.i64"]
    safe fn ballot_64(vote: bool) -> u64;
    #[link_name = "llvm.amdgcn.ds.bpermute"]
    safe fn permute(source_byte: u32, word: u32) -> u32;
    #[link_name = "llvm.amdgcn.s.waitcnt"]
    safe fn wait_for_counters(limits: u32);
    #[link_name = "llvm.amdgcn.s.sleep"]
    safe fn sleep(units_of_64_clocks: u32);
}

unsafe extern "C" {
    safe fn simt_wave_lanes() -> u32;
    safe fn simt_grid_blocks() -> u32;
    safe fn simt_fence_release_workgroup();
    safe fn simt_fence_acquire_workgroup();
    safe fn simt_fence_release_wave();
    safe fn simt_fence_acquire_wave();
}

#[inline(always)]
pub(crate) fn wave_lanes() -> u32 {
    simt_wave_lanes()
}

#[inline(always)]
pub(crate) fn grid_blocks() -> u32 {
    simt_grid_blocks()
}

#[inline(always)]
pub(crate) fn barrier() {
    simt_fence_release_workgroup();
    block_barrier();
    simt_fence_acquire_workgroup();
}

/// On CDNA a release fence writes the L2 cache back. LLVM 22 drops the wait for that if the wave has
/// no other access in flight (llvm/llvm-project#178316), and keeps a wait that is spelt out.
#[inline(always)]
pub(crate) fn await_write_back() {
    /// `vmcnt(0)`, with no limit on the other counters.
    const NO_MEMORY_ACCESSES: u32 = 0x0f70;
    if const { matches!(crate::target::NAME.as_bytes(), [b'g', b'f', b'x', b'9', ..]) } {
        wait_for_counters(NO_MEMORY_ACCESSES);
    }
}

#[inline(always)]
pub(crate) fn wave_sync() {
    simt_fence_release_wave();
    wave_barrier();
    simt_fence_acquire_wave();
}

#[inline(always)]
pub(crate) fn ballot(vote: bool) -> u64 {
    if wave_lanes() == 32 { ballot_32(vote).into() } else { ballot_64(vote) }
}

#[inline(always)]
pub(crate) fn peers<const BITS: u32>(label: u32) -> u64 {
    super::peers_by_ballot::<BITS>(label)
}

#[inline(always)]
pub(crate) fn shuffle(word: MaybeUninit<u32>, source: u32) -> MaybeUninit<u32> {
    // SAFETY: padding bytes only pass through the intrinsic, whose operand may be undefined.
    MaybeUninit::new(permute(source % wave_lanes() * 4, unsafe { word.assume_init() }))
}

/// The instruction takes only a constant, so every pause is the shortest.
#[inline(always)]
pub(crate) fn pause(_nanoseconds: u32) {
    sleep(1);
}

#[inline(always)]
pub(crate) fn await_copies() {}

#[inline(always)]
pub(crate) fn close_copy_batch() {}

#[inline(always)]
pub(crate) fn await_copy_batches(_pending: u32) {}
