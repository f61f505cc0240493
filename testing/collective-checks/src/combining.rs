//! Reductions, scans and the histogram.

use crate::case::{Task, real};
use prim_kernels::block::{BinTable, Reduce, Scan};
use simt::wave::{self, Fold};
use simt::{Arena, block_threads, thread_index};

/// The folds, by mode.
pub const FOLDS: [Fold; 6] = [Fold::Add, Fold::Min, Fold::Max, Fold::And, Fold::Or, Fold::Xor];

/// How many bins the histogram has.
pub const BINS: u32 = 13;

/// Composes maps `x -> a x + b` modulo 2^15, packed as `a << 16 | b`. It does not commute.
#[inline(always)]
pub fn compose(earlier: u32, later: u32) -> u32 {
    let (earlier, later) = (real(earlier), real(later));
    let scaled = earlier.wrapping_mul(later >> 16) & 0x7fff;
    (((earlier >> 16) * (later >> 16)) << 16 | ((scaled + later) & 0x7fff)) & 0x7fff_7fff
}

/// Whether an item starts, or ends, a segment. Higher modes have longer segments.
#[inline(always)]
pub fn is_flagged(item: u32, mode: u32) -> bool {
    item.trailing_zeros() >= mode
}

#[inline(always)]
fn fold_of(mode: u32) -> Fold {
    (0..FOLDS.len()).fold(FOLDS[0], |found, at| if at as u32 == mode { FOLDS[at] } else { found })
}

#[inline(always)]
pub(crate) fn wave_reduce<const N: usize>(task: Task<N>) {
    let (group, own) = (task.lanes(), task.full.read(task.member));
    let (is_first, flag) = (task.member == 0, is_flagged(own, task.mode));
    task.put(0, is_first.then_some(group.reduce(own, compose)));
    task.put(1, is_first.then_some(group.reduce_first(task.items()[0], task.len, compose)));
    task.put(2, (is_first || flag).then_some(group.reduce_from_heads(own, flag, compose)));
    let follows_tail = group.previous(flag).unwrap_or(true);
    task.put(3, follows_tail.then_some(group.reduce_to_tails(own, flag, compose)));
    task.put(4, wave::fold(fold_of(task.mode), own.rotate_left(1)));
}

#[inline(always)]
pub(crate) fn wave_scan<const N: usize>(task: Task<N>) {
    let (group, own) = (task.lanes(), task.full.read(task.member));
    let scanned = group.scan(own, compose);
    task.put(0, scanned.before);
    task.put(1, scanned.inclusive);
    task.put(2, scanned.total);
    let partial = group.scan_first(task.items()[0], task.len, compose);
    task.put(3, partial.inclusive);
    task.put(4, partial.total);
    task.put(5, group.inclusive_scan(own, compose));
    task.put(6, group.broadcast(own, task.len % group.present_lanes()));
    task.put(7, group.next(own));
}

#[inline(always)]
pub(crate) fn block_reduce<const N: usize>(task: Task<N>) {
    let reduce = Reduce::new(&mut Arena::new(), block_threads());
    let (own, is_first) = (task.full.read(thread_index()), thread_index() == 0);
    task.put(0, reduce.reduce_tile(&task.items(), task.len, compose));
    simt::barrier();
    task.put(1, is_first.then_some(reduce.reduce(own, compose)));
    simt::barrier();
    task.put(2, is_first.then_some(reduce.fold(fold_of(task.mode), own.rotate_left(1))));
}

#[inline(always)]
pub(crate) fn block_scan<const N: usize>(task: Task<N>) {
    let mut arena = Arena::new();
    let scan = Scan::new(&mut arena, block_threads());
    let (own, carry) = (task.full.read(thread_index()), task.full.read(0));
    let (mut inclusive, mut exclusive) = (task.items(), task.items());
    let carried = (task.mode % 2 == 1).then_some(carry);
    task.put(0, scan.inclusive(&mut inclusive, task.len, carried, compose));
    task.put_items(1, inclusive);
    simt::barrier();
    task.put(2, scan.exclusive(&mut exclusive, task.len, carry, compose));
    task.put_items(3, exclusive);
    simt::barrier();
    task.put(4, scan.scan(own, compose).before);
    let segments = Scan::new(&mut arena, block_threads());
    task.put(5, segments.segmented(own, is_flagged(own, task.mode), compose));
}

/// Sums a 1 from each thread in runs of seven, some of which straddle two waves.
#[inline(always)]
pub(crate) fn sevens<const N: usize>(task: Task<N>) {
    let scan = Scan::new(&mut Arena::new(), block_threads());
    let sum = scan.segmented(1, thread_index().is_multiple_of(7), |a, b| a + b);
    task.put(0, (thread_index() % 7 == 6).then_some(sum));
}

#[inline(always)]
pub(crate) fn histogram<const N: usize>(task: Task<N>) {
    let table = BinTable::new(&mut Arena::new(), 256).with_bins(BINS as usize, 1 << task.mode);
    table.clear();
    let items = task.items();
    for item in 0..N {
        if thread_index() * N + item < task.len {
            table.count(items[item] % BINS);
        }
    }
    table.for_each_count(|bin, count| task.row(0, bin + 1).write(bin, count));
}
