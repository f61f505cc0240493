//! A block's share of an array, staged in workgroup memory.

use super::for_each_index;
use crate::source::{Source, visit_tile, write_to_tile};
use simt::{AnyBits, Arena, Global, Shared, VECTOR_BYTES};

/// Consecutive items in workgroup memory, moved to and from global memory with coalesced accesses.
///
/// All the trouble of ragged ends and odd addresses stays in here: an item's place in the tile
/// depends on its index alone.
#[derive(Clone, Copy, Debug)]
pub struct Tile<T> {
    /// The items.
    pub items: Shared<T>,
}

impl<T: AnyBits> Tile<T> {
    /// Takes room for `len` items.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, len: usize) -> Self {
        Self { items: arena.take(len) }
    }

    /// Fills the start of the tile from `source`. Ends with a barrier.
    #[inline(always)]
    pub fn load(self, source: impl Source<Item = T>) {
        self.load_while(source, || ());
    }

    /// [`load`](Self::load), with zeros after the items, so that reading them needs no tests.
    #[inline(always)]
    pub(crate) fn load_padded(self, source: impl Source<Item = T>)
    where
        T: crate::Plain,
    {
        let rest = self.items.slice(source.len(), self.items.len() - source.len());
        for_each_index(rest.len(), |at| write_to_tile(rest, at, T::zeroed()));
        self.load(source);
    }

    /// [`load`](Self::load), doing `work` while the items are on their way.
    #[inline(always)]
    pub(crate) fn load_while<S: Source<Item = T>>(self, source: S, work: impl FnOnce()) {
        if const { S::IS_COMPUTED } {
            visit_tile(
                source,
                #[inline(always)]
                |item, position| write_to_tile(self.items, position, item),
            );
            work();
            return simt::barrier();
        }
        let source = source.stored();
        let (to, from) = (self.items.cast::<u8>(), source.cast::<u8>());
        self.for_each_piece(
            source,
            |offset| to.start_copy(from, offset),
            |index| self.items.write(index, source.read(index)),
        );
        work();
        simt::await_copies();
        simt::barrier();
    }

    /// Fills `target` from the start of the tile. Begins with a barrier.
    #[inline(always)]
    pub fn store(self, target: Global<T>) {
        simt::barrier();
        let (from, to) = (self.items.cast::<u8>(), target.cast::<u8>());
        self.for_each_piece(
            target,
            |offset| to.write_array(offset, from.read_array::<VECTOR_BYTES>(offset)),
            |index| target.write(index, self.items.read(index)),
        );
    }

    /// Covers `global` with vectors, given by byte offset, as far as possible, and then with items.
    #[inline(always)]
    fn for_each_piece(self, global: Global<T>, vector: impl Fn(usize), item: impl Fn(usize)) {
        let (thread, threads) = (simt::thread_index(), simt::block_threads());
        let lanes = crate::config::lanes::<T>();
        let round = threads * VECTOR_BYTES;
        let tile_bytes = self.items.len() * size_of::<T>();
        let aligned = global.is_vector_aligned();

        if aligned && global.len() == self.items.len() && tile_bytes.is_multiple_of(round) {
            // Constant bounds: this unrolls, and all the accesses are in flight together.
            for step in 0..tile_bytes / round {
                vector(step * round + thread * VECTOR_BYTES);
            }
            return;
        }
        let in_vectors = if aligned { global.len() / lanes * lanes } else { 0 };
        for_each_index(in_vectors * size_of::<T>() / VECTOR_BYTES, |at| vector(at * VECTOR_BYTES));
        for_each_index(global.len() - in_vectors, |at| item(in_vectors + at));
    }
}
