//! The target primitives, as a simulated thread calls them.
//!
//! Hardly any is generic or inlined: they keep this crate's optimisation level, and cost a kernel crate
//! no compile time.

use super::block::PendingCopy;
use super::report::Checked;
use super::thread::{self, Reason, Stop, current, fail};
use super::{AccessKind, Kind, Memory};
use crate::arch::{Access, Atomic, Space};
use core::mem::MaybeUninit;

#[inline(never)]
pub(crate) fn thread_index() -> u32 {
    current(|_, thread| thread)
}

#[inline(never)]
pub(crate) fn block_index() -> u32 {
    current(|block, _| block.index)
}

#[inline(never)]
pub(crate) fn block_threads() -> u32 {
    current(|block, _| block.grid.kernel.info.threads)
}

#[inline(never)]
pub(crate) fn grid_blocks() -> u32 {
    current(|block, _| block.grid.blocks)
}

#[inline(never)]
pub(crate) fn wave_lanes() -> u32 {
    current(|block, _| block.grid.lanes)
}

#[inline(never)]
pub(crate) fn workgroup_memory() -> *mut u8 {
    current(|block, _| block.state.borrow_mut().shared.start())
}

#[inline(never)]
#[track_caller]
pub(crate) fn barrier() {
    thread::stop(Stop::new(Reason::Barrier, 0));
}

#[inline(never)]
#[track_caller]
pub(crate) fn wave_sync() {
    thread::stop(Stop::new(Reason::WaveSync, 0));
}

#[inline(never)]
#[track_caller]
pub(crate) fn pause(_nanoseconds: u32) {
    thread::stop(Stop::new(Reason::Pause, 0));
}

#[inline(never)]
#[track_caller]
pub(crate) fn ballot(vote: bool) -> u64 {
    // SAFETY: a ballot is answered with a mask.
    unsafe { thread::stop(Stop::new(Reason::Ballot, vote.into())).mask }
}

#[inline(always)]
#[track_caller]
pub(crate) fn peers<const BITS: u32>(label: u32) -> u64 {
    equal_labels(label & const { !u32::MAX.unbounded_shl(BITS) })
}

#[inline(never)]
#[track_caller]
fn equal_labels(label: u32) -> u64 {
    // SAFETY: a search for peers is answered with a mask.
    unsafe { thread::stop(Stop::new(Reason::Peers, label)).mask }
}

#[inline(never)]
#[track_caller]
pub(crate) fn shuffle(word: MaybeUninit<u32>, source: u32) -> MaybeUninit<u32> {
    let source = source & current(|block, _| block.grid.lanes - 1);
    // SAFETY: any bytes are a valid `MaybeUninit`.
    unsafe { thread::stop(Stop { word, ..Stop::new(Reason::Shuffle, source) }).word }
}

#[inline(never)]
#[track_caller]
pub(crate) fn trap() -> ! {
    fail(Kind::Trap)
}

#[inline(never)]
pub(crate) fn release_fence() {
    current(|block, thread| block.state.borrow_mut().order.release(thread));
}

#[inline(never)]
pub(crate) fn acquire_fence() {
    current(|block, thread| block.state.borrow_mut().order.acquire(thread));
}

#[inline(always)]
pub(crate) fn confined<R>(code: impl FnOnce() -> R) -> R {
    thread::with_confinement(true, code)
}

#[inline(always)]
pub(crate) fn unconfined<R>(code: impl FnOnce() -> R) -> R {
    thread::with_confinement(false, code)
}

/// Reports a failed bounds check, unless it was the host's own.
#[cold]
#[track_caller]
pub(crate) fn out_of_bounds(space: Space, index: usize, count: usize, len: usize) {
    if thread::in_kernel() {
        fail(Kind::OutOfBounds { memory: Memory::of(space), index, count, len });
    }
}

#[inline(never)]
#[track_caller]
pub(crate) fn observe(
    access: Access,
    space: Space,
    first: *mut u8,
    bytes: usize,
    alignment: usize,
) {
    match access {
        Access::Read => check(AccessKind::Read, space, first.addr(), bytes, alignment),
        Access::Write => check(AccessKind::Write, space, first.addr(), bytes, alignment),
    }
}

/// Checks and records an access that is about to happen.
#[inline(always)]
#[track_caller]
fn check(access: AccessKind, space: Space, address: usize, bytes: usize, alignment: usize) {
    if thread::is_confined() {
        fail(Kind::Confined);
    }
    let excess = address & (alignment - 1);
    if excess != 0 {
        fail(Kind::Misaligned { memory: Memory::of(space), alignment, excess });
    }
    require(current(
        #[inline(always)]
        |block, thread| {
            let state = &mut *block.state.borrow_mut();
            match space {
                Space::Shared => {
                    state.shared.access(access, address, bytes, state.order.now(thread))
                }
                Space::Global => {
                    if matches!(access, AccessKind::Write | AccessKind::AtomicWrite) {
                        state.order.threads[thread as usize].has_stores_in_flight = true;
                    }
                    block.grid.global.borrow_mut().access(
                        access,
                        address,
                        bytes,
                        &state.order,
                        thread,
                    )
                }
            }
        },
    ));
}

#[inline(always)]
#[track_caller]
fn require(checked: Checked) {
    // The box is freed first, because `fail` abandons this frame.
    if let Err(kind) = checked.map_err(|kind| *kind) {
        fail(kind);
    }
}

/// # Safety
/// `word` must be valid for `bytes` bytes, 4 or 8, if it is global.
#[inline(never)]
#[track_caller]
pub(crate) unsafe fn atomic(
    operation: Atomic,
    space: Space,
    word: *mut u8,
    bytes: usize,
    operand: u64,
) -> u64 {
    if space == Space::Global {
        thread::stop(Stop::new(Reason::Atomic, 0));
    }
    match operation {
        Atomic::Load => check(AccessKind::AtomicRead, space, word.addr(), bytes, bytes),
        _ => check(AccessKind::AtomicWrite, space, word.addr(), bytes, bytes),
    }

    let (narrow, wide) = (word.cast::<u32>(), word.cast::<u64>());
    // SAFETY: the word is valid by the caller's contract or by `check`, which also found it aligned.
    // All threads of a launch take turns on one host thread.
    let old = unsafe { if bytes == 4 { narrow.read().into() } else { wide.read() } };
    let new = match operation {
        Atomic::Load => old,
        Atomic::Store | Atomic::Swap => operand,
        Atomic::Add => old.wrapping_add(operand),
        Atomic::Or => old | operand,
        Atomic::Max => old.max(operand),
        Atomic::Claim if old == 0 => operand,
        Atomic::Claim => old,
    };
    current(|block, thread| {
        if new != old {
            // SAFETY: as for the read.
            unsafe { if bytes == 4 { narrow.write(new as u32) } else { wide.write(new) } }
            block.grid.progressed.set(true);
        }
        if space == Space::Global {
            let order = &mut block.state.borrow_mut().order;
            block.grid.global.borrow_mut().communicate(operation, word.addr(), order, thread);
        }
    });
    old
}

#[inline(never)]
pub(crate) fn rough_exp2(x: f32) -> f32 {
    x.exp2()
}

/// Only claims the destination. The bytes move as late as they may, when they are awaited.
///
/// # Safety
/// If it `is_read`, `from` must be valid for reads until then.
#[inline(never)]
#[track_caller]
pub(crate) unsafe fn start_copy(from: *const u8, to: *mut u8, bytes: usize, is_read: bool) {
    if is_read {
        observe(Access::Read, Space::Global, from.cast_mut(), bytes, bytes);
    }
    observe(Access::Write, Space::Shared, to, bytes, bytes);
    current(|block, thread| {
        let state = &mut *block.state.borrow_mut();
        state.shared.begin_copy(to.addr(), bytes, thread);
        let copy = PendingCopy { from: is_read.then_some(from), to, bytes, age: 0 };
        state.copies[thread as usize].push(copy);
    });
}

#[inline(never)]
pub(crate) fn close_copy_batch() {
    current(|block, thread| {
        block.state.borrow_mut().copies[thread as usize].iter_mut().for_each(|copy| copy.age += 1);
    });
}

#[inline(never)]
#[track_caller]
pub(crate) fn await_copies() {
    close_copy_batch();
    await_copy_batches(0);
}

#[inline(never)]
#[track_caller]
pub(crate) fn await_copy_batches(pending: u32) {
    require(current(|block, thread| {
        let state = &mut *block.state.borrow_mut();
        let mut global = block.grid.global.borrow_mut();
        let copies = &mut state.copies[thread as usize];
        let due = copies.partition_point(|copy| copy.age > pending);
        for PendingCopy { from, to, bytes, .. } in copies.drain(..due) {
            state.shared.end_copy(to.addr(), bytes, state.order.now(thread));
            if let Some(from) = from {
                global.access(AccessKind::Read, from.addr(), bytes, &state.order, thread)?;
                // SAFETY: `start_copy` checked `to`, and its caller vouched for `from`.
                unsafe { to.copy_from_nonoverlapping(from, bytes) };
            } else {
                // SAFETY: `start_copy` checked `to`.
                unsafe { to.write_bytes(0, bytes) };
            }
        }
        Ok(())
    }));
}
