//! Computing lazy inputs.

use super::join;
use super::simd::vectorised;
use crate::Result;
use crate::input::ColumnCopy;
use bytemuck::Zeroable;
use prim_kernels::Plain;
use prim_kernels::operator::Operator;
use prim_kernels::source::{Source, Strayed};
use simt::{Fault, Global};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The items below which a second thread does not pay.
const SHARE: usize = 1 << 15;
/// What fits the first level of cache, with room to spare.
const PIECE_BYTES: usize = 16 << 10;
/// The items that are computed together, so that the compiler can use vectors.
const GROUP: usize = 16;
const DISTANCES: [u32; GROUP] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// Addresses that tasks share, each using its own part of the memory.
struct Shared<T>(T);

// SAFETY: tasks read what nothing writes, and write ranges that are apart.
unsafe impl<T> Sync for Shared<T> {}

impl<T: Copy> Shared<T> {
    fn get(&self) -> T {
        self.0
    }
}

/// # Safety
/// `output` must be host memory that is at least as long as `input`, and that nothing else uses;
/// but item `i` of `input` may be made from item `i` of it.
pub(crate) unsafe fn store_results<S: Source + Sync>(input: S, output: Global<S::Item>) {
    let output = Shared(output.as_ptr());
    in_shares(0..input.len(), &|share| {
        // SAFETY: the caller's contract, and shares are apart.
        unsafe { compute(input.slice(share.start, share.len()), output.get().add(share.start)) }
    });
}

/// Reduces `input` a piece at a time, each of which stays in the cache from being computed to being
/// read. The pieces depend on the length alone.
pub(crate) fn reduce_computed<Op: Operator>(
    input: impl Source<Item = Op::Item> + Sync,
    operator: Op,
) -> Option<Op::Total> {
    let piece_len = (PIECE_BYTES / size_of::<Op::Item>().max(1)).max(1);
    let mut totals = vec![None; input.len().div_ceil(SHARE)];
    super::for_each(&mut totals, &|share, total| {
        let (first, end) = (share * SHARE, input.len().min((share + 1) * SHARE));
        let mut piece = vec![Zeroable::zeroed(); piece_len.min(end - first)];
        for start in (first..end).step_by(piece_len) {
            let piece = &mut piece[..piece_len.min(end - start)];
            // SAFETY: they are equally long.
            unsafe { compute(input.slice(start, piece.len()), piece.as_mut_ptr()) };
            *total = operator.merge(*total, super::reduce::tree(piece, start, operator));
        }
    });
    // Pairs, and pairs of pairs, keep a float sum's error small.
    while totals.len() > 1 {
        totals = totals
            .chunks(2)
            .map(|pair| operator.merge(pair[0], *pair.get(1).unwrap_or(&None)))
            .collect();
    }
    totals.pop().flatten()
}

/// # Safety
/// `output` must have room for the items of `input`.
pub(super) unsafe fn compute<S: Source>(input: S, output: *mut S::Item) {
    vectorised(
        #[inline(always)]
        || {
            let in_groups = input.len() / GROUP * GROUP;
            for first in (0..in_groups).step_by(GROUP) {
                let items = input.read_each(first, DISTANCES);
                // SAFETY: the caller's contract.
                unsafe { output.add(first).cast::<[S::Item; GROUP]>().write(items) };
            }
            for at in in_groups..input.len() {
                // SAFETY: the caller's contract.
                unsafe { output.add(at).write(input.read(at)) };
            }
        },
    );
}

/// # Safety
/// Both sides must be host memory with `copy.len` items, and nothing else may use the output.
pub(crate) unsafe fn store_column(copy: ColumnCopy) -> Result<()> {
    let in_pieces = match copy.piece_bytes() {
        8 => in_pieces::<u64>,
        4 => in_pieces::<u32>,
        2 => in_pieces::<u16>,
        _ => in_pieces::<u8>,
    };
    let (shared, has_strayed) = (Shared(copy), AtomicBool::new(false));
    in_shares(0..copy.len, &|share| {
        let strayed = Strayed::new(false);
        // SAFETY: the caller's contract, shares are apart, and the pieces are aligned.
        unsafe { in_pieces(shared.get(), share, &strayed) };
        has_strayed.fetch_or(strayed.get(), Relaxed);
    });
    match has_strayed.into_inner() {
        true => Err(offload::Error::Fault(Fault::IndexOutOfRange).into()),
        false => Ok(()),
    }
}

/// # Safety
/// As for [`store_column`], and both sides must be aligned for `U`.
unsafe fn in_pieces<U: Plain>(copy: ColumnCopy, share: Range<usize>, strayed: &Strayed) {
    let last = share.end.saturating_sub(1);
    for first in share.step_by(GROUP) {
        let distances = DISTANCES.map(|distance| distance.min((last - first) as u32));
        for start in (0..copy.bytes).step_by(size_of::<U>()) {
            // SAFETY: the caller's contract, and no distance passes the last item.
            let pieces: [U; GROUP] =
                unsafe { copy.column.field(start).read(first, distances, strayed) };
            for (piece, distance) in pieces.into_iter().zip(distances) {
                let offset = (first + distance as usize) * copy.stride + start;
                // SAFETY: the caller's contract.
                unsafe { copy.output.as_ptr().add(offset).cast::<U>().write(piece) };
            }
        }
    }
}

fn in_shares(items: Range<usize>, work: &(dyn Fn(Range<usize>) + Sync)) {
    if items.len() <= SHARE {
        return work(items);
    }
    let Range { start, end } = items;
    let middle = start + (end - start) / 2;
    join(&mut || in_shares(start..middle, work), &mut || in_shares(middle..end, work));
}
