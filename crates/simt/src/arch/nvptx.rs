//! NVIDIA. Barriers are LLVM intrinsics, never `asm!`, which the optimiser may
//! duplicate across branches.

use super::{Vector, block_threads};
use crate::wave::Fold;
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
    #[link_name = "llvm.nvvm.redux.sync.add"]
    safe fn redux_add(word: u32, members: u32) -> u32;
    #[link_name = "llvm.nvvm.redux.sync.umin"]
    safe fn redux_umin(word: u32, members: u32) -> u32;
    #[link_name = "llvm.nvvm.redux.sync.umax"]
    safe fn redux_umax(word: u32, members: u32) -> u32;
    #[link_name = "llvm.nvvm.redux.sync.and"]
    safe fn redux_and(word: u32, members: u32) -> u32;
    #[link_name = "llvm.nvvm.redux.sync.or"]
    safe fn redux_or(word: u32, members: u32) -> u32;
    #[link_name = "llvm.nvvm.redux.sync.xor"]
    safe fn redux_xor(word: u32, members: u32) -> u32;
}

unsafe extern "C" {
    #[link_name = "simt_await_copies"]
    pub(crate) safe fn await_copies();
    #[link_name = "simt_close_copy_batch"]
    pub(crate) safe fn close_copy_batch();
    #[link_name = "simt_await_copy_batches"]
    pub(crate) safe fn await_copy_batches(pending: u32);
    fn simt_start_copy(from: *const u8, to: *mut u8, bytes: u32, read_bytes: u32);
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

/// Votes beat `match.any`, whose time grows with the number of distinct labels. Written out, a bit
/// costs two and a half instructions; LLVM makes it six.
#[inline(always)]
pub(crate) fn peers<const BITS: u32>(label: u32) -> u64 {
    let agreeing = |bit: u32| {
        let mut lanes = members();
        // ptxas unpacks neighbouring bits into predicates with one instruction, but 13.0 gives up
        // if that takes all seven inside a loop. So the seventh is moved out of line.
        let shift = if bit % 8 == 6 { 31 - bit } else { 0 };
        if bit < BITS {
            // SAFETY: it touches only registers. Unlike a barrier, `vote.sync` meets the other
            // lanes even if the optimiser has given them another copy of it.
            unsafe {
                asm!(
                    "{{ .reg .pred p; .reg .b32 b; and.b32 b, {label}, {bit}; setp.ne.u32 p, b, 0;",
                    "vote.sync.ballot.b32 {lanes}, p, {lanes}; @!p not.b32 {lanes}, {lanes}; }}",
                    label = in(reg32) label << shift,
                    bit = in(reg32) 1u32 << (bit + shift),
                    lanes = inout(reg32) lanes,
                    options(nomem, nostack),
                );
            }
        }
        lanes
    };
    let mut peers = members() & agreeing(0);
    for pair in 0..BITS / 2 {
        let (a, b) = (agreeing(2 * pair + 1), agreeing(2 * pair + 2));
        // SAFETY: it touches only registers: `peers & a & b`.
        unsafe {
            asm!(
                "lop3.b32 {peers}, {peers}, {a}, {b}, 0x80;",
                peers = inout(reg32) peers,
                a = in(reg32) a,
                b = in(reg32) b,
                options(pure, nomem, nostack),
            );
        }
    }
    peers.into()
}

#[inline(always)]
pub(crate) fn shuffle(word: MaybeUninit<u32>, source: u32) -> MaybeUninit<u32> {
    // SAFETY: padding bytes only pass through the intrinsic, whose operand may be undefined.
    MaybeUninit::new(shuffle_index(members(), unsafe { word.assume_init() }, source, 31))
}

/// # Safety
/// `to` must be `bytes` aligned bytes of workgroup memory, and `from` as many of global memory if it
/// `is_read`.
#[inline(always)]
pub(crate) unsafe fn start_copy(from: *const u8, to: *mut u8, bytes: usize, is_read: bool) {
    if const { COMPUTE_CAPABILITY < 80 } {
        // SAFETY: the caller's contract.
        return unsafe { super::copy_through_registers(from, to, bytes, is_read) };
    }
    // SAFETY: the caller's contract.
    unsafe { simt_start_copy(from, to, bytes as u32, if is_read { bytes as u32 } else { 0 }) }
}

/// The number in the target's name: 90 for `sm_90`.
const COMPUTE_CAPABILITY: u32 = match u32::from_str_radix(crate::target::NAME.split_at(3).1, 10) {
    Ok(number) => number,
    Err(_) => panic!("SIMT_TARGET is not of the form sm_90"),
};

#[inline(always)]
pub(crate) fn prefetch(first: *const u8, bytes: usize) {
    let skipped = first.addr().wrapping_neg() % size_of::<Vector>();
    let whole = bytes.saturating_sub(skipped) / size_of::<Vector>() * size_of::<Vector>();
    if const { COMPUTE_CAPABILITY >= 90 } && whole != 0 {
        // SAFETY: a hint about whole, aligned vectors inside the caller's items.
        unsafe {
            asm!(
                "{{ .reg .u64 a; cvta.to.global.u64 a, {}; cp.async.bulk.prefetch.L2.global [a], {}; }}",
                in(reg64) first.wrapping_add(skipped),
                in(reg32) whole as u32,
                options(nostack),
            );
        }
    }
}

/// More than twice an H100's L2. Shorter input is cached as usual, since the next pass may want it.
const UNCACHED_BYTES: usize = 128 << 20;

/// # Safety
/// `vector` must be an aligned vector in global memory.
#[inline(always)]
pub(crate) unsafe fn stream(vector: *const Vector, pass_bytes: usize) -> Vector {
    if const { COMPUTE_CAPABILITY < 90 } {
        // SAFETY: the caller's contract.
        return unsafe { vector.read() };
    }
    let (usual, evict_first): (u64, u64);
    // SAFETY: it touches only registers.
    unsafe {
        asm!(
            "createpolicy.fractional.L2::evict_normal.b64 {}, 1.0;",
            "createpolicy.fractional.L2::evict_first.b64 {}, 1.0;",
            out(reg64) usual,
            out(reg64) evict_first,
            options(pure, nomem, nostack),
        );
    }
    let (x, y, z, w): (u32, u32, u32, u32);
    // SAFETY: it reads the caller's vector. The policy is only a hint.
    unsafe {
        asm!(
            "{{ .reg .u64 a; cvta.to.global.u64 a, {vector};",
            "ld.global.L2::cache_hint.v4.b32 {{{}, {}, {}, {}}}, [a], {policy}; }}",
            out(reg32) x,
            out(reg32) y,
            out(reg32) z,
            out(reg32) w,
            vector = in(reg64) vector,
            policy = in(reg64) if pass_bytes < UNCACHED_BYTES { usual } else { evict_first },
            options(pure, readonly, nostack),
        );
    }
    Vector([x, y, z, w])
}

#[inline(always)]
pub(crate) fn fold(fold: Fold, word: u32) -> Option<u32> {
    if const { COMPUTE_CAPABILITY < 80 } {
        return None;
    }
    Some(match fold {
        Fold::Add => redux_add(word, members()),
        Fold::Min => redux_umin(word, members()),
        Fold::Max => redux_umax(word, members()),
        Fold::And => redux_and(word, members()),
        Fold::Or => redux_or(word, members()),
        Fold::Xor => redux_xor(word, members()),
    })
}

#[inline(always)]
pub(crate) fn mul_high(a: u32, b: u32) -> u32 {
    let high;
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!(
            "mul.hi.u32 {}, {}, {};",
            out(reg32) high,
            in(reg32) a,
            in(reg32) b,
            options(pure, nomem, nostack),
        );
    }
    high
}

#[inline(always)]
pub(crate) fn rough_exp2(x: f32) -> f32 {
    let power;
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!("ex2.approx.f32 {}, {};", out(reg32) power, in(reg32) x, options(pure, nomem, nostack));
    }
    power
}

#[inline(always)]
pub(crate) fn rough_reciprocal(x: f32) -> f32 {
    let inverse;
    // SAFETY: arithmetic on registers.
    unsafe {
        asm!(
            "rcp.approx.ftz.f32 {}, {};",
            out(reg32) inverse,
            in(reg32) x,
            options(pure, nomem, nostack),
        );
    }
    inverse
}
