//! A bitmap in workgroup memory, whose marks a block numbers in order and then shares out.

use crate::block::{self, for_each_index};
use crate::device::segmented::partition_point;
use crate::wave::Group;
use core::array::from_fn;
use simt::{Arena, Shared};

/// The words that each thread counts. An odd number avoids bank conflicts.
const THREAD_WORDS: usize = 15;
const WORD_BITS: usize = u32::BITS as usize;
/// The marks that a thread is given at a time, so that their loads are in flight together.
const BATCH: usize = 5;
const _: () = assert!(THREAD_WORDS.is_multiple_of(BATCH));
/// A search for one mark takes about as long as a walk over this many places.
const SEARCH_COST: u32 = 4;

/// Some marks, each with its number and its place. A slot with no mark has place 0.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    numbers: [u32; BATCH],
    pub(super) places: [u32; BATCH],
}

impl Batch {
    const NO_NUMBER: u32 = u32::MAX;

    /// How many marks come before this one of the batch, if it is a mark.
    #[inline(always)]
    pub(super) fn number(&self, at: usize) -> Option<usize> {
        (self.numbers[at] != Self::NO_NUMBER).then_some(self.numbers[at] as usize)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Marks {
    words: Shared<u32>,
    /// For each thread, the marks in earlier threads' words.
    starts: Shared<u32>,
    scan: block::Scan<u32>,
}

impl Marks {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self {
            words: arena.take(threads * THREAD_WORDS),
            starts: arena.take(threads),
            scan: block::Scan::new(arena, threads),
        }
    }

    /// How many places there are.
    pub(super) const fn capacity(self) -> usize {
        self.words.len() * WORD_BITS
    }

    /// Needs a barrier before [`set`](Self::set).
    #[inline(always)]
    pub(super) fn clear(self) {
        for_each_index(self.words.len(), |word| self.words.write(word, 0));
    }

    #[inline(always)]
    pub(super) fn set(self, place: u32) {
        self.words.fetch_or(place as usize / WORD_BITS, 1 << (place % u32::BITS));
    }

    /// Counts the marks. Begins with a barrier, and needs one before [`share`](Self::share).
    #[inline(always)]
    pub(super) fn count(self) -> u32 {
        simt::barrier();
        let own = self.words.slice(simt::thread_index() * THREAD_WORDS, THREAD_WORDS);
        let count = (0..THREAD_WORDS).map(|word| own.read(word).count_ones()).sum();
        let scanned = self.scan.scan(count, |a, b| a + b);
        self.starts.write(simt::thread_index(), scanned.before.unwrap_or(0));
        scanned.total
    }

    /// Gives each of the `count` marks to one thread, neighbouring marks to neighbouring threads.
    #[inline(always)]
    pub(super) fn share(self, count: u32, mut visit: impl FnMut(Batch)) {
        let threads = simt::block_threads();
        if count as usize > BATCH * threads {
            let (first, last) = (self.place(0), self.place(count - 1));
            if last - first < SEARCH_COST * count {
                return self.walk(first as usize, last as usize, visit);
            }
        }
        let mut first = simt::thread_index() as u32;
        while first < count {
            let number = |step: usize| first + (step * threads) as u32;
            let mut batch = Batch { numbers: [Batch::NO_NUMBER; BATCH], places: [0; BATCH] };
            for step in 0..BATCH {
                if number(step) < count {
                    (batch.numbers[step], batch.places[step]) =
                        (number(step), self.place(number(step)));
                }
            }
            visit(batch);
            first = simt::rolled(number(BATCH));
        }
    }

    /// For marks that lie close together, as the winners of sorted keys do: a lane takes each bit of
    /// the words from place `first` to place `last`.
    #[inline(always)]
    fn walk(self, first: usize, last: usize, mut visit: impl FnMut(Batch)) {
        const THREAD_PLACES: usize = THREAD_WORDS * WORD_BITS;
        let (team, teams) = (Group::of(WORD_BITS), simt::block_threads() / WORD_BITS);
        let lane_bit = 1 << team.lane();
        let mut owner = (first / THREAD_PLACES + team.index()) as u32;
        while owner as usize <= last / THREAD_PLACES {
            let mut earlier = self.starts.read(owner as usize);
            let (mut word, end) = (owner * THREAD_WORDS as u32, (owner + 1) * THREAD_WORDS as u32);
            while word < end {
                let words: [u32; BATCH] = from_fn(|at| self.words.read(word as usize + at));
                let mut batch = Batch { numbers: [Batch::NO_NUMBER; BATCH], places: [0; BATCH] };
                for at in 0..BATCH {
                    if words[at] & lane_bit != 0 {
                        batch.numbers[at] = earlier + (words[at] & (lane_bit - 1)).count_ones();
                        batch.places[at] = (word + at as u32) * u32::BITS + team.lane() as u32;
                    }
                    earlier += words[at].count_ones();
                }
                visit(batch);
                word = simt::rolled(word + BATCH as u32);
            }
            owner = simt::rolled(owner + teams as u32);
        }
    }

    /// Where the mark with this `number` is.
    #[inline(always)]
    fn place(self, number: u32) -> u32 {
        let thread = partition_point(1..self.starts.len(), |at| self.starts.read(at) <= number) - 1;
        let (mut word, mut skipped) = (thread * THREAD_WORDS, number - self.starts.read(thread));
        let mut bits = self.words.read(word);
        while bits.count_ones() <= skipped {
            (word, skipped) = (word + 1, skipped - bits.count_ones());
            bits = self.words.read(word);
        }
        let mut bit = 0;
        for step in (0..u32::BITS.ilog2()).rev() {
            let further = bit + (1 << step);
            bit = if (bits & !(!0 << further)).count_ones() <= skipped { further } else { bit };
        }
        (word * WORD_BITS) as u32 + bit
    }
}
