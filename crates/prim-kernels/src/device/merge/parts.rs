//! The parts of the runs that make up one tile, and their way into workgroup memory.

use super::{Pass, WAYS, cut, source_of};
use crate::{Comparator, Plain, block};
use core::ops::Range;
use simt::{Global, Shared, VECTOR_BYTES, wave};

/// The items in a vector, or 1 if items straddle vectors.
pub(super) const fn lanes<T>() -> usize {
    if VECTOR_BYTES.is_multiple_of(size_of::<T>()) { VECTOR_BYTES / size_of::<T>() } else { 1 }
}

/// Where a tile's items are in the sources, and where they go in the workspace.
///
/// Each part has whole vectors to itself, and keeps its offset within the first, so most items move
/// as vectors. Copies of its first and last item fill the gaps.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    /// Where each starts in its source, and then where each ends.
    cuts: Shared<usize>,
    places: [u32; WAYS],
    pub(super) lens: [u32; WAYS],
    /// The end of the last one's vectors.
    pub(super) end: u32,
}

impl Parts {
    /// The storage that [`of_block`](Self::of_block) needs.
    pub(super) const CUTS: usize = 2 * WAYS;

    /// The parts of this block's tile. Has a barrier.
    ///
    /// If the runs are not in order the cuts can cross; the parts still lie within their runs, and
    /// fill the tile exactly.
    #[inline(always)]
    pub(super) fn of_block<C: Comparator>(pass: &Pass<C>, cuts: Shared<usize>) -> Self {
        // A wave for each end spares the others much wide arithmetic.
        let mut end = wave::index();
        while end < 2 {
            let cut = cut::locate(pass, simt::block_index(), end);
            if wave::lane() == 0 {
                cuts.write_array(end * WAYS, cut);
            }
            end += block::waves();
        }
        simt::barrier();

        let (from, to) = (cuts.read_array::<WAYS>(0), cuts.read_array::<WAYS>(WAYS));
        let mut room = 0u32;
        for run in 0..WAYS {
            room = room.wrapping_add(to[run].wrapping_sub(from[run]) as u32);
        }
        let lanes = lanes::<C::Item>() as u32;
        let mut parts = Self { cuts, places: [0; WAYS], lens: [0; WAYS], end: 0 };
        for run in 0..WAYS {
            let len = to[run].saturating_sub(from[run]).min(room as usize) as u32;
            let first = source_of(pass.sources, run).as_ptr().addr() / size_of::<C::Item>();
            let gap = if len == 0 { 0 } else { (first + from[run]) as u32 % lanes };
            (parts.places[run], parts.lens[run]) = (parts.end + gap, len);
            parts.end += (gap + len).next_multiple_of(lanes);
            room -= len;
        }
        parts
    }

    /// A part's places in the workspace.
    #[inline(always)]
    pub(super) fn places(self, run: usize) -> Range<u32> {
        self.places[run]..self.places[run] + self.lens[run]
    }

    /// The run of the item that was staged at `place`, and its index in the source.
    #[inline(always)]
    pub(super) fn origin(self, place: u32) -> (usize, usize) {
        let (mut run, mut start) = (0, self.places[0]);
        for later in 1..WAYS {
            (run, start) = if place >= self.places[later] {
                (later, self.places[later])
            } else {
                (run, start)
            };
        }
        (run, self.cuts.read(run) + (place - start) as usize)
    }

    /// Copies the parts to `keys`, each by its share of the threads. Ends with a barrier.
    #[inline(always)]
    pub(super) fn stage<T: Plain>(self, sources: [Global<T>; 2], keys: Shared<T>) {
        let (thread, quarter) =
            (simt::thread_index() as u32, (simt::block_threads() / WAYS) as u32);
        let (mut run, mut member, mut team) =
            ((thread / quarter) as usize, thread % quarter, quarter);
        // Of just two parts, the longer gets the threads that would be idle.
        if self.lens[2] + self.lens[3] == 0 {
            let longer = usize::from(self.lens[1] > self.lens[0]);
            (run, member, team) = match run {
                0 => (1 - longer, member, team),
                _ => (longer, thread - quarter, (WAYS as u32 - 1) * quarter),
            };
        }
        let (mut place, mut len) = (self.places[0], self.lens[0]);
        for other in 1..WAYS {
            (place, len) =
                if run == other { (self.places[other], self.lens[other]) } else { (place, len) };
        }
        let source = source_of(sources, run).slice(self.cuts.read(run), len as usize);

        let lanes = lanes::<T>() as u32;
        let has_vectors = lanes as usize * size_of::<T>() == VECTOR_BYTES
            && source.as_ptr().addr().is_multiple_of(size_of::<T>());
        let (start, end) = (place / lanes * lanes, (place + len).next_multiple_of(lanes));
        let whole = place.next_multiple_of(lanes);
        let in_vectors =
            if has_vectors { (place + len).saturating_sub(whole) / lanes * lanes } else { 0 };
        let mut at = member * lanes;
        while at < in_vectors {
            let to = keys.slice((whole + at) as usize, lanes as usize);
            let from = source.slice((whole - place + at) as usize, lanes as usize);
            to.cast().start_copy(from.cast(), 0);
            at += team * lanes;
        }
        let mut at = start + member;
        while at < end - in_vectors {
            let to = if at < whole { at } else { at + in_vectors };
            keys.write(to as usize, source.read(to.saturating_sub(place).min(len - 1) as usize));
            at += team;
        }
        simt::await_copies();
        simt::barrier();
    }
}
