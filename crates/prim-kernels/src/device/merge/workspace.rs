//! A block's keys in workgroup memory, and the merge of two runs that lie anywhere in it.

use crate::block::{self, Tile};
use crate::config::MergeConfig;
use crate::plain::zeroed;
use crate::{Comparator, Plain};
use core::ops::Range;
use simt::{Arena, Global, Shared};

/// The keys and, if they have values, the place in the workspace where each key started out.
///
/// Merges read up to `overrun` places past a run. They ignore what they find there, but the
/// comparator sees it, so those places hold copies of real keys.
#[derive(Clone, Copy)]
pub(super) struct Workspace<T> {
    pub(super) keys: Shared<T>,
    pub(super) origins: Shared<u16>,
    overrun: usize,
}

/// One thread's consecutive keys, and where each came from.
pub(super) struct Held<T, const ITEMS: usize> {
    keys: [T; ITEMS],
    origins: [u32; ITEMS],
}

impl<T: Plain> Workspace<T> {
    /// Takes room for `len` keys.
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, len: usize, config: MergeConfig) -> Self {
        let overrun = config.items + 1;
        let len = len + overrun;
        assert!(config.has_values == 0 || len <= 1 << 15, "`Rows` copies no more at once");
        Self { keys: arena.take(len), origins: arena.take(config.has_values * len), overrun }
    }

    #[inline(always)]
    pub(super) fn has_values(self) -> bool {
        !self.origins.is_empty()
    }

    /// Fills the places that a merge may read past `end`. Ends with a barrier.
    #[inline(always)]
    pub(super) fn pad(self, end: usize) {
        block::for_each_index(self.overrun, |at| self.keys.write(end + at, self.keys.read(0)));
        simt::barrier();
    }

    /// The keys from `rank` on in the merge of two runs, and their present places. Past the end of
    /// the merge they mean nothing.
    #[inline(always)]
    pub(super) fn merge<const ITEMS: usize>(
        self,
        comparator: impl Comparator<Item = T>,
        left: Range<u32>,
        right: Range<u32>,
        rank: u32,
    ) -> Held<T, ITEMS> {
        let key = |place: u32| self.keys.read(place as usize);
        let (left_len, right_len) = (left.end - left.start, right.end - right.start);
        let rank = rank.min(left_len + right_len);

        let from_left = block::merge_path(rank, left_len, right_len, |a, b| {
            comparator.less(key(right.start + b), key(left.start + a))
        });

        let (left, right) =
            (left.start + from_left..left.end, right.start + rank - from_left..right.end);
        let mut held = Held { keys: [zeroed(); ITEMS], origins: [0; ITEMS] };
        let hold = |item: usize, key, place| (held.keys[item], held.origins[item]) = (key, place);
        block::merge_steps::<T, ITEMS>(left, right, key, |a, b| comparator.less(a, b), hold);
        held
    }

    /// Turns present places into those where the keys started out.
    #[inline(always)]
    pub(super) fn trace<const ITEMS: usize>(self, mut held: Held<T, ITEMS>) -> Held<T, ITEMS> {
        if self.has_values() {
            for item in 0..ITEMS {
                held.origins[item] = self.origins.read(held.origins[item] as usize).into();
            }
        }
        held
    }

    /// Replaces the contents with what the threads hold, between two barriers.
    #[inline(always)]
    pub(super) fn replace<const ITEMS: usize>(self, held: Held<T, ITEMS>) {
        simt::barrier();
        let first = simt::thread_index() * ITEMS;
        for item in 0..ITEMS {
            self.keys.write(first + item, held.keys[item]);
            if self.has_values() {
                self.origins.write(first + item, held.origins[item] as u16);
            }
        }
        simt::barrier();
    }

    /// Fills `target` with the first keys.
    #[inline(always)]
    pub(super) fn store(self, target: Global<T>) {
        Tile { items: self.keys }.store(target);
    }
}
