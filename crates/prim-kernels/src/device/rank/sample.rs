//! A bound that a row's first few entries very likely lie under, from a sample of it.

use super::keying::Keying;
use super::{Entry, Row};
use crate::bits::Bits;
use crate::block::bucket_rank::{BucketRank, Entries, Run};
use simt::{Arena, Shared};

/// Loads that a thread has in flight.
const BATCH: u32 = 4;
/// The golden ratio's fraction, whose multiples are spread most evenly.
const GOLDEN: u32 = 0x9e37_79b9;

#[derive(Clone, Copy)]
pub(super) struct Sampler<B> {
    bound: Shared<Entry<B>>,
    rank: BucketRank<B, u32>,
}

/// How to sample a row.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The samples that each thread takes the least of.
    draws: u32,
    /// Which of the threads' least entries is the bound.
    rank: u32,
}

impl Plan {
    /// A plan under whose bound lie at least `wanted` of `len` entries, and no more than `capacity`,
    /// if that is likely. The row has more items than the block has threads.
    #[inline(always)]
    pub(super) fn new(len: u32, wanted: u32, capacity: u32) -> Option<Self> {
        let threads = simt::block_threads() as u32;
        // Sparser samples give looser bounds, for which a larger `wanted` leaves less room.
        let density = (24 + 144 * wanted / capacity) as f32 / capacity as f32;
        let needed = (len as f32 * density / threads as f32) as u32 + 1;
        // One batch costs no more time than one draw, unless the bound would pass most threads.
        let free = BATCH.min(len / (8 * threads)).min(len / (4 * wanted));
        let draws = needed.max(free).min(len / threads);

        // The number of wanted entries in the sample is about Poisson: allow four deviations.
        let hits = (wanted as f32 * (draws * threads) as f32 / len as f32) as u32 + 1;
        let root = 1 << hits.bit_len().div_ceil(2);
        let rank = (hits + 2 * (root + hits / root) + 3).min(wanted) - 1;
        (2 * wanted <= capacity && rank < threads - threads / 4).then_some(Self { draws, rank })
    }
}

impl<B: Bits> Sampler<B> {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self { bound: arena.take(1), rank: BucketRank::new(arena, threads, 1) }
    }

    /// The bound. Has barriers.
    #[inline(always)]
    pub(super) fn bound<const LANES: usize, const VECTORS: usize>(
        self,
        row: Row<B, impl Keying<B>, LANES, VECTORS>,
        plan: Plan,
    ) -> Entry<B> {
        // The row is cut into equal strata. Each gives one item, from a place that no period of the
        // data lines up with; so the order of the row does not matter.
        let (thread, threads) = (simt::thread_index() as u32, simt::block_threads() as u32);
        let stratum_len = (u64::from(row.len()) << 24) / u64::from(plan.draws * threads);
        let position = |draw: u32| {
            // Threads rotate, or one would get the same place in every repeat of a pattern.
            let draw = draw.min(plan.draws - 1);
            let stratum = draw * threads
                + (thread + simt::mul_high(draw.wrapping_mul(GOLDEN), threads)) % threads;
            let edge = |stratum: u32| ((u64::from(stratum) * stratum_len) >> 24) as u32;
            let (start, end) = (edge(stratum), edge(stratum + 1));
            let scramble = (stratum ^ stratum >> 5).wrapping_mul(GOLDEN);
            start + simt::mul_high(scramble, end - start)
        };
        let (mut least, mut draw) = (Entry::LAST, 0);
        while draw < plan.draws {
            let batch: [_; BATCH as usize] = core::array::from_fn(|step| {
                let position = position(draw + step as u32);
                (position, row.items.read(position as usize))
            });
            for step in 0..BATCH as usize {
                let entry = row.keying.entry(batch[step].1, batch[step].0, row.len());
                least = if entry.is_before(least) { entry } else { least };
            }
            draw = simt::rolled(draw + BATCH);
        }

        let [rank] = self.rank.rank(Entries {
            keys: &[least.key],
            len: threads,
            tie: |_, _| least.tie,
            ties: row.len(),
            segment: |_| Run::new(0, threads),
            longest: threads,
        });
        if rank == plan.rank {
            self.bound.write(0, least);
        }
        simt::barrier();
        self.bound.read(0)
    }
}
