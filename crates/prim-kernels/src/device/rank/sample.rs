//! A bound that a row's first few entries very likely lie under, from a sample of it.

use super::keying::Keying;
use super::{Entry, Row};
use crate::bits::Bits;
use crate::block::bucket_rank::{BucketRank, Entries, Run};
use simt::{Arena, Shared, wave};

/// Loads that a thread has in flight.
const BATCH: u32 = 4;
/// The blocks that share a sample which is spread. A group of as many lanes stands in for each thread.
pub const SAMPLERS: usize = wave::MIN_LANES;
/// Such a sample has at most one item in this many, since each costs the read of several.
const SPARSITY: u32 = 128;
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
    pub(super) draws: u32,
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

        let rank = ample_hits(len, wanted, draws * threads).min(wanted) - 1;
        (2 * wanted <= capacity && rank < threads - threads / 4).then_some(Self { draws, rank })
    }

    /// The shortest row that has a plan [for many blocks](Self::for_many_blocks).
    #[inline(always)]
    pub(super) const fn least_len(wanted: usize) -> usize {
        const MOST_THREADS: usize = 1024;
        wanted.saturating_mul(8).saturating_add(MOST_THREADS)
    }

    /// A plan for a row that many blocks wait to read, whose samples one block takes, or several if
    /// it `is_spread`. A wrong bound costs far more there than in a short row, so fewer than one in a
    /// hundred million are wrong.
    #[inline(always)]
    pub(super) fn for_many_blocks(len: u32, wanted: u32, threads: u32, is_spread: bool) -> Self {
        let samples = match is_spread {
            true => (len / SPARSITY).min(threads * SAMPLERS as u32 * BATCH),
            // So many take about as long as the entries that more of them would keep out.
            false => 1 << len.ilog2().div_ceil(2),
        };
        let most = (len / threads).min(len / 6 / wanted);
        let draws = (samples / threads).max(BATCH).min(most);
        Self { draws, rank: (ample_hits(len, wanted, draws * threads) + 4).min(wanted) - 1 }
    }

    /// How many of `len` entries lie under the bound, at the very most that is likely.
    pub(super) fn most_under_bound(self, len: u32, threads: u32) -> usize {
        len.div_ceil(self.draws * threads) as usize * (2 * self.rank as usize + 26)
    }

    /// Where one of a block's `threads` takes a sample.
    ///
    /// The row is cut into equal strata. Each gives one item, from a place that no period of the
    /// data lines up with; so the order of the row does not matter.
    #[inline(always)]
    pub(super) fn position(self, len: u32, threads: u32, thread: u32, draw: u32) -> u32 {
        let stratum_len = (u64::from(len) << 24) / u64::from(self.draws * threads);
        // Threads rotate, or one would get the same place in every repeat of a pattern.
        let turn = simt::mul_high(draw.wrapping_mul(GOLDEN), threads);
        let stratum = draw * threads + (thread + turn) % threads;
        let edge = |stratum: u32| ((u64::from(stratum) * stratum_len) >> 24) as u32;
        let (start, end) = (edge(stratum), edge(stratum + 1));
        start + simt::mul_high((stratum ^ stratum >> 5).wrapping_mul(GOLDEN), end - start)
    }

    /// The least of every `step`th of a `thread`'s samples, from `draw` on.
    #[inline(always)]
    pub(super) fn least<B: Bits, const LANES: usize, const VECTORS: usize>(
        self,
        row: Row<B, impl Keying<B>, LANES, VECTORS>,
        thread: u32,
        mut draw: u32,
        step: u32,
    ) -> Entry<B> {
        let (threads, mut least) = (simt::block_threads() as u32, Entry::LAST);
        while draw < self.draws {
            let batch: [_; BATCH as usize] = core::array::from_fn(|at| {
                let draw = (draw + at as u32 * step).min(self.draws - 1);
                let position = self.position(row.len(), threads, thread, draw);
                (position, row.items.read(position as usize))
            });
            for at in 0..BATCH as usize {
                least = least.min(row.keying.entry(batch[at].1, batch[at].0, row.len()));
            }
            draw = simt::rolled(draw + BATCH * step);
        }
        least
    }
}

/// More than a sample is likely to have of the `wanted` entries. That number is about Poisson, and
/// this allows four deviations.
#[inline(always)]
fn ample_hits(len: u32, wanted: u32, samples: u32) -> u32 {
    let hits = (wanted as f32 * samples as f32 / len as f32) as u32 + 1;
    let root = 1 << hits.bit_len().div_ceil(2);
    hits + 2 * (root + hits / root) + 3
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
        self.choose(plan.least(row, simt::thread_index() as u32, 0, 1), plan, row.len())
    }

    /// The bound, given each thread's `least` sample of a row of `len`. Has barriers.
    #[inline(always)]
    pub(super) fn choose(self, least: Entry<B>, plan: Plan, len: u32) -> Entry<B> {
        let threads = simt::block_threads() as u32;
        let [rank] = self.rank.rank(Entries {
            keys: &[least.key],
            len: threads,
            tie: |_, _| least.tie,
            ties: len,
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
