//! A tile, rearranged in its own memory into what is to be written.
//!
//! Needing no other room lets a compute unit hold half as many items again, and what limits a pass
//! with look-back is how many items can wait at once.

use super::Marker;
use super::census::Census;
use crate::Plain;
use crate::block::Tile;
use crate::source::{Source, read_from_tile, write_to_array, write_to_tile};
use simt::{Arena, Global, Shared};

/// The wanted items go to the start of the memory, in the order of their [entries](Census), and their
/// places in the tile to its end.
#[derive(Clone, Copy)]
pub(super) struct Staging<T> {
    tile: Tile<T>,
    places: Shared<u16>,
}

impl<T: Plain> Staging<T> {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, len: usize) -> Self {
        let mut beside = *arena;
        let tile = Tile::new(arena, len);
        let places = beside.take(if size_of::<T>() < 2 { len } else { len * size_of::<T>() / 2 });
        arena.overlay(beside);
        Self { tile, places }
    }

    #[inline(always)]
    pub(super) const fn items(self) -> Shared<T> {
        self.tile.items
    }

    /// Ends with a barrier.
    #[inline(always)]
    pub(super) fn load(self, source: impl Source<Item = T>) {
        self.tile.load_padded(source);
    }

    /// Whether `entries` items and their places fit at the same time.
    #[inline(always)]
    pub(super) fn fits_both(self, entries: usize) -> bool {
        entries * (size_of::<T>() + size_of::<u16>()) <= self.places.len() * size_of::<u16>()
    }

    /// Moves the items to their entries. Has a barrier.
    #[inline(always)]
    pub(super) fn arrange<const LANES: usize, const VECTORS: usize>(
        self,
        census: Census<impl Marker, LANES>,
    ) {
        let (items, start) = (self.items(), census.chunk.start());
        let held: [[T; LANES]; VECTORS] =
            core::array::from_fn(|vector| items.read_array(start + vector * LANES));
        simt::barrier();
        census.for_each_share(
            #[inline(always)]
            |marks, first_entry| {
                let halves = [marks as u32, (marks >> u32::BITS) as u32];
                let mut rest = items.slice(first_entry, items.len() - first_entry);
                for item in 0..VECTORS * LANES {
                    let is_marked = halves[item / 32] & 1 << (item % 32) != 0;
                    if is_marked {
                        write_to_tile(rest, 0, held[item / LANES][item % LANES]);
                    }
                    rest = rest.slice(is_marked.into(), rest.len() - usize::from(is_marked));
                }
            },
        );
    }

    /// The places of all `entries`, once they are [listed](Self::list).
    #[inline(always)]
    pub(super) fn places(self, entries: usize) -> Shared<u16> {
        self.places.slice(self.places.len() - entries, entries)
    }

    #[inline(always)]
    pub(super) fn list<const LANES: usize>(self, census: Census<impl Marker, LANES>) {
        let (places, start) = (self.places(census.entries()), census.chunk.start() as u32);
        census.for_each_share(
            #[inline(always)]
            |marks, mut entry| {
                let mut list_half = |mut marks: u32, start: u32| {
                    while marks != 0 {
                        places.write(entry, (start + marks.trailing_zeros()) as u16);
                        marks &= marks - 1;
                        entry += 1;
                    }
                };
                list_half(marks as u32, start);
                list_half((marks >> u32::BITS) as u32, start + u32::BITS);
            },
        );
    }

    /// Fills `target` with the arranged items from `first_entry` on.
    #[inline(always)]
    pub(super) fn store(self, first_entry: usize, target: Global<T>) {
        const LINE_BYTES: usize = 128;
        // Turning the threads round gives each wave whole cache lines.
        let (threads, len) = (simt::block_threads() as u32, target.len() as u32);
        let gap = target.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
        let mut at = (simt::thread_index() + gap) as u32 % threads;
        while at < len {
            write_to_array(
                target,
                at as usize,
                read_from_tile(self.items(), first_entry + at as usize),
            );
            at += threads;
        }
    }
}
