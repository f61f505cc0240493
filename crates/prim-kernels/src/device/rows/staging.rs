//! A window's rows in workgroup memory.

use super::plan::{Plan, Share, Window};
use crate::Plain;
use crate::block::for_each_index;
use crate::config::{ScanConfig, lanes};
use crate::device::Visitor;
use crate::source::{Source, visit_tile, write_to_tile};
use simt::{Arena, Global, Shared, VECTOR_BYTES};

/// Where a window's items lie in their tile. It never changes how they are grouped.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// The first item's place, chosen so that vectors are aligned alike here and in global memory.
    first: u32,
    /// The gap after each row, which keeps rows of whole vectors in different banks.
    padding: u32,
    width: u32,
    reciprocal: u32,
    /// Whether every chunk is whole, aligned vectors.
    in_vectors: bool,
}

impl Placement {
    /// For a `window` whose items are `global`.
    #[inline(always)]
    pub(super) fn new<T>(plan: Plan, window: Window, global: Global<T>) -> Self {
        let lengths = plan.row_len as u32 | window.len;
        let in_vectors = lengths.is_multiple_of(lanes::<T>() as u32) && global.is_vector_aligned();
        let is_padded = in_vectors && window.rows > 1;
        let padding = if is_padded { plan.team() * plan.chunk - window.width } else { 0 };
        let (width, reciprocal) = (window.width, plan.reciprocal);
        Self { first: 0, padding, width, reciprocal, in_vectors }.shifted_for(global)
    }

    /// The same, aligned with `global` as far as chunks allow.
    #[inline(always)]
    pub(super) fn shifted_for<T>(self, global: Global<T>) -> Self {
        let first = if self.in_vectors { 0 } else { items_past_vector(global).unwrap_or(0) };
        Self { first, ..self }
    }

    #[inline(always)]
    fn of_item(self, index: u32) -> usize {
        let row = simt::mul_high(index, self.reciprocal);
        (self.first + index + row * self.padding) as usize
    }

    #[inline(always)]
    fn of_share(self, share: Share) -> usize {
        (self.first + share.row * (self.width + self.padding) + share.column) as usize
    }
}

/// How many items lie between the start of a vector and the first of `global`, if a whole number do.
#[inline(always)]
fn items_past_vector<T>(global: Global<T>) -> Option<u32> {
    let (bytes, size) = (global.as_ptr().addr() % VECTOR_BYTES, size_of::<T>().max(1));
    let is_whole = bytes == 0 || size.is_power_of_two() && bytes.is_multiple_of(size);
    is_whole.then_some((bytes / size) as u32)
}

/// The items of a window, or their results.
#[derive(Clone, Copy)]
pub(super) struct Staged<T> {
    pub(super) tile: Shared<T>,
    pub(super) placement: Placement,
}

impl<T: Plain> Staged<T> {
    /// Takes room for the `T`s of a tile whose items are `I`s, and for shifting them.
    #[inline(always)]
    pub(super) const fn room<I>(arena: &mut Arena, config: ScanConfig) -> Shared<T> {
        let shift = if lanes::<I>() > lanes::<T>() { lanes::<I>() } else { lanes::<T>() };
        arena.take(config.threads * config.vectors * lanes::<I>() + shift)
    }

    /// Ends with a barrier.
    #[inline(always)]
    pub(super) fn load<S: Source<Item = T>>(self, source: S) {
        if const { S::IS_COMPUTED } {
            visit_tile(
                source,
                #[inline(always)]
                |item, index| write_to_tile(self.tile, self.placement.of_item(index as u32), item),
            );
            return simt::barrier();
        }
        let source = source.stored();
        self.for_each_piece(
            source,
            |shared, global| shared.start_copy(global, 0),
            |place, index| self.tile.write(place, source.read(index)),
        );
        simt::await_copies();
        simt::barrier();
    }

    /// Begins with a barrier.
    #[inline(always)]
    pub(super) fn store(self, target: Global<T>) {
        simt::barrier();
        self.for_each_piece(
            target,
            |shared, global| global.write_array(0, shared.read_array::<VECTOR_BYTES>(0)),
            |place, index| target.write(index, self.tile.read(place)),
        );
    }

    /// Covers `global` with vectors where both sides are aligned, and the rest with items.
    #[inline(always)]
    fn for_each_piece(
        self,
        global: Global<T>,
        vector: impl Fn(Shared<u8>, Global<u8>),
        item: impl Fn(usize, usize),
    ) {
        let Placement { first, padding, width, .. } = self.placement;
        let (lanes, len) = (lanes::<T>() as u32, global.len() as u32);
        let rows_align = padding == 0 || (first | padding | width).is_multiple_of(lanes);
        let (mut head, mut vectors) = (0, 0);
        if rows_align && items_past_vector(global) == Some(first % lanes) {
            head = (first.wrapping_neg() % lanes).min(len);
            vectors = (len - head) / lanes;
        }
        let mut index = head + simt::thread_index() as u32 * lanes;
        while index < head + vectors * lanes {
            let shared =
                self.tile.slice(self.placement.of_item(index), lanes as usize).cast::<u8>();
            let global = global.slice(index as usize, lanes as usize).cast::<u8>();
            for part in 0..lanes as usize * size_of::<T>() / VECTOR_BYTES {
                let at = part * VECTOR_BYTES;
                vector(shared.slice(at, VECTOR_BYTES), global.slice(at, VECTOR_BYTES));
            }
            index += simt::block_threads() as u32 * lanes;
        }
        for_each_index((len - vectors * lanes) as usize, |at| {
            let index = at as u32 + if (at as u32) < head { 0 } else { vectors * lanes };
            item(self.placement.of_item(index), index as usize);
        });
    }

    /// The places of a `share` that is not empty.
    #[inline(always)]
    pub(super) fn part(self, share: Share) -> Shared<T> {
        self.tile.slice(self.placement.of_share(share), share.len as usize)
    }

    /// Visits the items of a `share` that is not empty, in order.
    #[inline(always)]
    pub(super) fn visit<const LANES: usize>(self, share: Share, visitor: &mut impl Visitor<T>) {
        /// Odd, so that no array of this many results is taken for a vector and must be aligned.
        const BATCH: usize = 5;
        let (items, len, mut at) = (self.part(share), share.len, 0);
        let position = |at: u32| share.position + at as usize;
        if self.placement.in_vectors {
            while at < len {
                visitor.visit::<LANES>(items.read_array(at as usize), position(at));
                at += LANES as u32;
            }
            return;
        }
        while at + BATCH as u32 <= len {
            visitor.visit::<BATCH>(items.read_array(at as usize), position(at));
            at += BATCH as u32;
        }
        while at < len {
            visitor.visit([items.read(at as usize)], position(at));
            at += 1;
        }
    }
}
