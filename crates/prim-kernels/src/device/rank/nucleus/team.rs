//! The blocks that share a row, and the memory in which they pool what they find.

use crate::bits::Bits;
use crate::block::{Broadcast, for_each_index};
use crate::device::rank::Entry;
use crate::device::rank::candidates::Candidates;
use crate::device::rank::narrow::PooledBins;
use core::ops::Range;
use simt::Global;

/// How many blocks each row has, and their scratch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Team<B> {
    /// At least one.
    pub size: u32,
    /// [`WORDS`](Self::WORDS) zeros for each row.
    pub words: Global<u64>,
    /// For each row, room for the kernel's tile of candidates.
    pub keys: Global<B>,
    /// The same for their tie-breakers.
    pub ties: Global<u32>,
}

impl<B: Bits> Team<B> {
    /// A block for each row, which needs no scratch.
    pub const ALONE: Self =
        Self { size: 1, words: Global::EMPTY, keys: Global::EMPTY, ties: Global::EMPTY };

    /// A row's bins, and then two counters.
    pub const WORDS: usize = PooledBins::WORDS + 2;
    const GATHERED: usize = PooledBins::WORDS;
    const ARRIVED: usize = PooledBins::WORDS + 1;

    #[inline(always)]
    fn words_of(self, row: usize) -> Global<u64> {
        self.words.slice(row * Self::WORDS, Self::WORDS)
    }

    #[inline(always)]
    pub(super) fn bins(self, row: usize) -> PooledBins {
        PooledBins(self.words_of(row))
    }

    /// The items of a row of `len` that a `member` reads.
    #[inline(always)]
    pub(super) fn part(self, member: u32, len: u32) -> Range<u32> {
        let edge = |member: u32| member.saturating_mul(len.div_ceil(self.size)).min(len);
        edge(member)..edge(member + 1)
    }

    /// Hands in this block's `count` candidates, with `tie_offset` added to their tie-breakers. The
    /// last block to do so gets the whole team's in their place, and their number. Has barriers, and
    /// ends with one.
    #[inline(always)]
    pub(super) fn gather(
        self,
        row: usize,
        candidates: Candidates<B>,
        count: u32,
        tie_offset: u32,
        word: Broadcast<u32>,
    ) -> Option<u32> {
        let (words, room) = (self.words_of(row), candidates.capacity() as usize);
        let (keys, ties) = (self.keys.slice(row * room, room), self.ties.slice(row * room, room));
        let first = word.from_first_thread(|| words.fetch_add(Self::GATHERED, count.into()) as u32);
        for_each_index(count as usize, |at| {
            let Entry { key, tie } = candidates.read(at);
            keys.write(first as usize + at, key);
            ties.write(first as usize + at, tie + tie_offset);
        });

        // One atomic tells a block both whether it is last and what the others have handed in.
        simt::publish_block();
        let total = word.from_first_thread(|| {
            let earlier = words.fetch_add(Self::ARRIVED, 1 << u32::BITS | u64::from(count));
            simt::acquire_fence();
            if (earlier >> u32::BITS) as u32 == self.size - 1 { earlier as u32 + count } else { 0 }
        });
        for_each_index(total as usize, |at| {
            candidates.write(at, Entry { key: keys.read(at), tie: ties.read(at) });
        });
        simt::barrier();
        (total != 0).then_some(total)
    }
}
