//! Ranks one segment of narrow keys by their one or two digits. That takes fewer instructions than
//! buckets do, and no more where keys tie.

use super::for_each_item;
use crate::bits::Bits;
use crate::block::{DIGIT_BITS, RadixRank};
use simt::{Arena, Shared, wave};

const PLACE_BITS: u32 = 16;

/// Storage for ranking keys of up to 16 bits.
#[derive(Clone, Copy)]
pub(crate) struct DigitRank {
    /// Each key above its place, and in the end each place's rank.
    words: Shared<u32>,
    rank: RadixRank,
}

impl DigitRank {
    /// Storage for tiles of `threads` times `items`, if those suit it.
    #[inline(always)]
    pub(crate) const fn new<K: Bits>(
        arena: &mut Arena,
        threads: usize,
        items: usize,
    ) -> Option<Self> {
        if K::BITS > u32::BITS - PLACE_BITS || threads < 1 << DIGIT_BITS {
            return None;
        }
        Some(Self { words: arena.take(threads * items), rank: RadixRank::new(arena, threads) })
    }

    /// As [`BucketRank::rank_stably`](super::BucketRank::rank_stably), but for the padding.
    #[inline(always)]
    pub(crate) fn rank_stably<K: Bits, const ITEMS: usize>(
        self,
        keys: &[K; ITEMS],
        len: u32,
    ) -> [u32; ITEMS] {
        for_each_item!(item at place in len => {
            self.words.write(place as usize, (keys[item].into() as u32) << PLACE_BITS | place);
        });
        let mut shift = PLACE_BITS;
        while shift < PLACE_BITS + K::BITS {
            self.pass::<ITEMS>(len, shift, shift + DIGIT_BITS == PLACE_BITS + K::BITS);
            shift = simt::rolled(shift + DIGIT_BITS);
        }
        simt::barrier();
        let mut ranks = [0; ITEMS];
        for_each_item!(item at place in len => {
            ranks[item] = self.words.read(place as usize);
        });
        ranks
    }

    /// Orders the words by the digit at `shift`, or if that `is_last`, leaves their ranks instead.
    /// Each wave takes an equal stretch. Begins with a barrier.
    #[inline(always)]
    fn pass<const ITEMS: usize>(self, len: u32, shift: u32, is_last: bool) {
        let (lanes, thread) = (wave::lanes() as u32, simt::opaque(simt::thread_index() as u32));
        let share = len.div_ceil(simt::block_threads() as u32);
        let place = |item: usize| (thread / lanes * share + item as u32) * lanes + thread % lanes;
        let digit = |word: u32| word >> shift & ((1 << DIGIT_BITS) - 1);
        simt::barrier();
        self.rank.clear();
        // Places past the end rank last.
        let mut words = [u32::MAX; ITEMS];
        for item in 0..ITEMS {
            if (item as u32) < share && place(item) < len {
                words[item] = self.words.read(place(item) as usize);
            }
        }
        simt::barrier();
        for item in 0..ITEMS {
            if (item as u32) < share {
                self.rank.count(digit(words[item]));
            }
        }
        self.rank.make_buckets(|_| ());
        for item in 0..ITEMS {
            if (item as u32) < share {
                let word = simt::rolled(words[item]);
                let rank = self.rank.rank(digit(word)) as u32;
                let (at, word) =
                    if is_last { (word % (1 << PLACE_BITS), rank) } else { (rank, word) };
                if rank < len {
                    self.words.write(at as usize, word);
                }
            }
        }
    }
}
