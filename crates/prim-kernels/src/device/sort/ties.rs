//! A sort by several words in about the time of one, where the leading word seldom ties.
//!
//! [`sample`] says whether to try. The rows are then sorted by that word alone, and [`mend`] orders
//! each run of ties by the other fields. Either of them may leave the rows to the sort by every word.

use super::pack::{MAX_FIELDS, Source};
use crate::config::SearchConfig;
use crate::device::{Indices, Length};
use simt::{Global, KernelInfo};

/// With fewer rows for each compute unit, the launches of a second way cost more than it saves.
pub const UNIT_ROWS: usize = 1 << 15;

/// The parameters of both kernels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// Every field, the most significant first.
    pub sources: [Source; MAX_FIELDS],
    /// How many of them there are.
    pub fields: usize,
    /// How many of them make the leading word.
    pub leading: usize,
    /// The leading words, which are sorted by the time that [`mend`] reads them.
    pub words: Global<u64>,
    /// The row of each word.
    pub rows: Indices,
    /// How many rows count.
    pub length: Length,
    /// How many rows to sort by the leading word, and then how many by every word: all, or none.
    pub lengths: Global<u64>,
}

/// One block counts the ties among some rows.
pub mod sample {
    pub use super::Params;
    use super::{KernelInfo, MAX_FIELDS, SearchConfig, Source};
    use crate::block::for_each_index;
    use simt::{Arena, Shared};

    const SAMPLES: usize = 1 << 12;
    const SLOTS: usize = 2 * SAMPLES;
    /// 2^64 over the golden ratio.
    const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

    /// A hash table of the words' fingerprints, the count of ties, and the sources, which a loop can
    /// index there without a copy on the stack.
    #[inline(always)]
    const fn storage(arena: &mut Arena) -> (Shared<u32>, Shared<u32>, Shared<Source>) {
        (arena.take(SLOTS), arena.take(1), arena.take(MAX_FIELDS))
    }

    /// This kernel's shape. The grid is one block.
    pub const fn info(config: SearchConfig) -> KernelInfo {
        let mut arena = Arena::new();
        storage(&mut arena);
        config.info().with_shared(arena)
    }

    /// Writes both lengths.
    #[inline(always)]
    pub fn run(params: &Params, _: SearchConfig) {
        let (table, ties, sources) = storage(&mut Arena::new());
        let len = params.length.resolve(params.words.len());
        for_each_index(SLOTS, |slot| table.write(slot, 0));
        if simt::thread_index() == 0 {
            ties.write(0, 0);
            for at in 0..MAX_FIELDS {
                sources.write(at, params.sources[at]);
            }
        }
        simt::barrier();

        // A row from each stretch, at a place that no period of the input follows.
        let stretch = len / SAMPLES;
        for_each_index(if stretch == 0 { 0 } else { SAMPLES }, |sample| {
            let place = ((sample as u64).wrapping_mul(SPREAD) >> 32).wrapping_mul(stretch as u64);
            let (row, mut word) = (sample * stretch + (place >> 32) as usize, 0);
            for at in 0..params.leading {
                word = sources.read(at).append(word, row);
            }
            let hash = (word ^ word >> 32).wrapping_mul(SPREAD);
            let (fingerprint, mut slot) =
                (hash as u32 | 1, (hash >> (64 - SLOTS.ilog2())) as usize);
            let mut held = table.claim(slot, fingerprint);
            while held != 0 && held != fingerprint {
                slot = (slot + 1) % SLOTS;
                held = table.claim(slot, fingerprint);
            }
            if held != 0 {
                ties.fetch_add(0, 1);
            }
        });
        simt::barrier();

        // Where each row ties with two others, this many ties are to be expected.
        for_each_index(1, |_| {
            let tried = if ties.read(0) as usize * stretch <= SAMPLES { len } else { 0 };
            params.lengths.write(0, tried as u64);
            params.lengths.write(1, (len - tried) as u64);
        });
    }
}

/// The thread of each run's first row sorts that run.
pub mod mend {
    pub use super::Params;
    use super::{KernelInfo, MAX_FIELDS, SearchConfig};

    /// Longer runs would take one thread longer than the sort by every word takes.
    const LONGEST_RUN: usize = 8;

    /// This kernel's shape. The grid needs a block for each tile.
    pub const fn info(config: SearchConfig) -> KernelInfo {
        // Left to itself, NVIDIA's assembler spills to fit more blocks.
        config.info().with_min_blocks(4)
    }

    /// Mends the runs that start in this block's tile.
    #[inline(always)]
    pub fn run<const ITEMS: usize>(params: &Params, config: SearchConfig) {
        let (words, len) = (params.words, params.lengths.read(0) as usize);
        let first = simt::block_index() * config.threads * ITEMS;
        if first >= len {
            return;
        }
        let place = |item: usize| first + item * config.threads + simt::thread_index();
        let mut tied = 0u32;
        for item in 0..ITEMS {
            let (at, next) = (place(item).min(len - 1), (place(item) + 1).min(len - 1));
            tied |= u32::from((at < next) & (words.read(at) == words.read(next))) << item;
        }
        while tied != 0 {
            let start = place(tied.trailing_zeros() as usize);
            let word = words.read(start);
            tied &= tied - 1;
            if start > 0 && words.read(start - 1) == word {
                continue;
            }
            if start + LONGEST_RUN < len && words.read(start + LONGEST_RUN) == word {
                return params.lengths.store(1, len as u64);
            }
            let mut end = start + 1;
            while end < len && words.read(end) == word {
                insert(params, start, end);
                end += 1;
            }
        }
    }

    /// Moves the row at `at` back to its place among those from `start` on, which are in order.
    #[inline(always)]
    fn insert(params: &Params, start: usize, mut at: usize) {
        let (rows, row) = (params.rows, params.rows.read(at));
        while at > start && precedes(params, row, rows.read(at - 1)) {
            rows.write(at, rows.read(at - 1));
            at -= 1;
        }
        rows.write(at, row);
    }

    #[inline(always)]
    fn precedes(params: &Params, row: usize, other: usize) -> bool {
        let mut keys = (0, 0);
        for at in 1..MAX_FIELDS {
            if keys.0 == keys.1 && at >= params.leading && at < params.fields {
                keys = (params.sources[at].append(0, row), params.sources[at].append(0, other));
            }
        }
        keys.0 < keys.1
    }
}
