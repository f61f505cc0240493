//! The few entries of a row that may be wanted, in workgroup memory.

use super::keying::Keying;
use super::{Bounds, Entry, Row};
use crate::bits::Bits;
use crate::block::bucket_rank::{BucketRank, Entries, Run, for_each_item};
use crate::config::RankConfig;
use simt::{Arena, Shared};

#[derive(Clone, Copy)]
pub(super) struct Candidates<B> {
    count: Shared<u32>,
    keys: Shared<B>,
    ties: Shared<u32>,
    /// In the entries' memory, once they are in registers.
    rank: BucketRank<B, u32>,
}

/// One thread's share of the candidates, each with its rank among them all.
pub(super) struct Ranked<B, const ITEMS: usize> {
    pub(super) keys: [B; ITEMS],
    pub(super) ties: [u32; ITEMS],
    pub(super) ranks: [u32; ITEMS],
}

impl<B: Bits> Candidates<B> {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, config: RankConfig) -> Self {
        let (count, len) = (arena.take(1), config.threads * config.items);
        let mut later = *arena;
        let rank = BucketRank::new(&mut later, config.threads, config.items);
        let (keys, ties) = (arena.take(len), arena.take(len));
        arena.overlay(later);
        Self { count, keys, ties, rank }
    }

    #[inline(always)]
    pub(super) fn capacity(self) -> u32 {
        self.keys.len() as u32
    }

    #[inline(always)]
    pub(super) fn read(self, at: usize) -> Entry<B> {
        Entry { key: self.keys.read(at), tie: self.ties.read(at) }
    }

    #[inline(always)]
    pub(super) fn write(self, at: usize, Entry { key, tie }: Entry<B>) {
        self.keys.write(at, key);
        self.ties.write(at, tie);
    }

    /// Collects the entries within `bounds`, in no order and as far as there is room, and returns how
    /// many the row has. Begins and ends with a barrier.
    #[inline(always)]
    pub(super) fn collect<const LANES: usize, const VECTORS: usize>(
        self,
        row: Row<B, impl Keying<B>, LANES, VECTORS>,
        bounds: Bounds<B>,
    ) -> u32 {
        simt::barrier();
        if simt::thread_index() == 0 {
            self.count.write(0, 0);
        }
        simt::barrier();
        row.for_each_within::<true>(bounds, |entry| {
            let at = self.count.fetch_add(0, 1);
            if at < self.capacity() {
                self.write(at as usize, entry);
            }
        });
        simt::barrier();
        self.count.read(0)
    }

    /// Ranks the `count` that were collected from a row of `row_len`. Has barriers.
    #[inline(always)]
    pub(super) fn rank<const ITEMS: usize>(self, count: u32, row_len: u32) -> Ranked<B, ITEMS> {
        let (mut keys, mut ties) = ([B::ZERO; ITEMS], [0; ITEMS]);
        for_each_item!(item at place in count => {
            Entry { key: keys[item], tie: ties[item] } = self.read(place as usize);
        });
        simt::barrier();
        let ranks = self.rank.rank(Entries {
            keys: &keys,
            len: count,
            tie: |item: usize, _| ties[item],
            ties: row_len,
            segment: |_| Run::new(0, count),
            longest: count,
        });
        Ranked { keys, ties, ranks }
    }
}
