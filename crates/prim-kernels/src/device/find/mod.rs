//! Linear search in one launch, which stops soon after the first match.
//!
//! The grid moves over the positions in rounds. A block that finds a match posts its round, and no
//! block that sees this starts a later one. The last block to stop picks the first of all matches.

mod probe;

pub use probe::{Passing, Pattern, Probe, Sequence, Shape};

use super::{Board, Length};
use crate::block::{self, Broadcast};
use crate::config::SearchConfig;
use simt::{Arena, Global, KernelInfo, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<P: Probe> {
    /// The items to search.
    pub items: Global<P::Item>,
    /// How many of them count.
    pub length: Length,
    /// The items that the probe compares with, if it does.
    pub wanted: Global<P::Item>,
    /// One word, which gets the match's position, or the number of items if there is no match.
    pub position: Global<u64>,
    /// Of [`board_words`] words.
    pub board: Board,
    /// What matches.
    pub probe: P,
}

/// The words that the board needs: a mailbox for each block, and one for the round of a match.
pub const fn board_words(blocks: usize) -> usize {
    Board::words::<usize>(1 + blocks)
}

/// This kernel's shape. Any grid works.
pub const fn info<P>(config: SearchConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::new(&mut arena, config);
    config.info().with_shared(arena)
}

struct Storage {
    reduce: block::Reduce<usize>,
    verdict: Broadcast<bool>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SearchConfig) -> Self {
        Self { reduce: block::Reduce::new(arena, config.threads), verdict: Broadcast::new(arena) }
    }
}

const NO_MATCH: usize = usize::MAX;

/// Searches. A thread looks at `ITEMS` items a round, of which `LANES` in a row fill whole vectors.
#[inline(always)]
pub fn run<P: Probe, const LANES: usize, const ITEMS: usize>(
    params: &Params<P>,
    config: SearchConfig,
) {
    let Params { wanted, board, probe, .. } = *params;
    let storage = Storage::new(&mut Arena::new(), config);
    let search = Search { items: params.length.of(params.items), wanted, probe };
    let (block, blocks) = (simt::block_index(), simt::grid_blocks());
    // Any block's round will do, so this one word may be posted more than once.
    let (matching_round, matches) = (board.mailboxes::<u32>(), board.mailboxes::<usize>());

    let (mut first, mut round) = (NO_MATCH, 0);
    loop {
        let start = (round as usize * blocks + block) * config.threads * ITEMS;
        let is_late = || matching_round.poll(0).is_some_and(|earlier| earlier < round);
        if start >= search.steps() || round > 0 && storage.verdict.from_first_thread(is_late) {
            break;
        }
        let found = search.first_match::<LANES, ITEMS>(start);
        if wave::any(found != NO_MATCH) && wave::lane() == 0 {
            matching_round.post(0, round);
        }
        (first, round) = (first.min(found), round + 1);
        simt::barrier();
    }

    first = storage.reduce.reduce(first, usize::min);
    let is_last = storage.verdict.from_first_thread(|| {
        matches.post(1 + block, first);
        board.draw_ticket(blocks) == blocks - 1
    });
    if is_last {
        block::for_each_index(blocks, |block| first = first.min(matches.wait(1 + block)));
        first = storage.reduce.reduce(first, usize::min);
        if simt::thread_index() == 0 {
            let (span, step) = (probe.span(wanted.len()), (first != NO_MATCH).then_some(first));
            params.position.write(0, probe.answer(search.items.len(), span, step) as u64);
        }
    }
}

#[derive(Clone, Copy)]
struct Search<P: Probe> {
    items: Global<P::Item>,
    wanted: Global<P::Item>,
    probe: P,
}

impl<P: Probe> Search<P> {
    /// Most candidates fail early, so a thread confirms this many items before its wave helps.
    const CONFIRMED_ALONE: usize = 16;

    #[inline(always)]
    fn steps(self) -> usize {
        P::steps(self.items.len(), self.probe.span(self.wanted.len()))
    }

    #[inline(always)]
    fn position(self, step: usize) -> usize {
        self.probe.position(self.steps(), step)
    }

    /// This thread's first match in the tile of steps from `start` on. The whole wave must call it.
    #[inline(always)]
    fn first_match<const LANES: usize, const ITEMS: usize>(self, start: usize) -> usize {
        let Self { items, wanted, probe } = self;
        let (thread, threads, steps) = (simt::thread_index(), simt::block_threads(), self.steps());
        let has_vectors = ITEMS.is_multiple_of(LANES)
            && start + ITEMS * threads <= steps
            && self.position(0) == 0
            && items.is_vector_aligned();
        let run_bits = if has_vectors { LANES.ilog2() } else { 0 };
        let step = |item: usize| {
            start
                + (((item >> run_bits) * threads + thread) << run_bits)
                + (item & ((1 << run_bits) - 1))
        };

        let mut candidates = 0;
        if has_vectors {
            let first = |vector: usize| start + (vector * threads + thread) * LANES;
            let mut own = [items.read(first(0)); ITEMS];
            for vector in 0..ITEMS / LANES {
                let loaded = items.stream_array::<LANES>(first(vector));
                for lane in 0..LANES {
                    own[vector * LANES + lane] = loaded[lane];
                }
            }
            let next = |at: usize| match (at + 1) % LANES {
                0 => items.read(first(at / LANES) + LANES),
                _ => own[(at + 1) % ITEMS],
            };
            candidates = probe.screen(own, next, wanted);
        } else {
            /// Loads in flight, each of which takes registers for its address.
            const BATCH: usize = 4;
            for first in (0..ITEMS).step_by(BATCH) {
                let position = |at: usize| self.position(step(first + at).min(steps - 1));
                let own = core::array::from_fn::<_, BATCH, _>(|at| items.read(position(at)));
                candidates |= probe.screen(own, |at| items.read(position(at) + 1), wanted) << first;
            }
            candidates &= u32::MAX >> (u32::BITS as usize - ITEMS);
        }

        let mut found = NO_MATCH;
        while wave::any(candidates != 0) {
            let step = step(candidates.trailing_zeros() as usize);
            if self.confirm(step, candidates != 0 && step < self.steps()) {
                (found, candidates) = (step, 0);
            }
            candidates &= candidates.wrapping_sub(1);
        }
        found
    }

    /// Whether this lane's candidate, if it has one, is a match. The whole wave must call it.
    #[inline(always)]
    fn confirm(self, step: usize, mut stands: bool) -> bool {
        let Self { items, wanted, probe } = self;
        let offsets = probe.offsets_to_confirm(wanted.len());
        let holds = |step, offset| probe.holds(items, wanted, self.position(step), offset);
        let mut offset = 0;
        while stands && offset < offsets.min(Self::CONFIRMED_ALONE) {
            stands = holds(step, offset);
            offset += 1;
        }

        let mut waiting = if offsets > Self::CONFIRMED_ALONE { wave::ballot(stands) } else { 0 };
        while waiting != 0 {
            let lane = waiting.trailing_zeros() as usize;
            let step = wave::shuffle(step, lane);
            let (mut first, mut all_hold) = (Self::CONFIRMED_ALONE, true);
            while all_hold && first < offsets {
                let offset = first + wave::lane();
                all_hold = wave::all(offset >= offsets || holds(step, offset));
                first += wave::lanes();
            }
            stands &= all_hold || lane != wave::lane();
            waiting &= waiting - 1;
        }
        stands
    }
}
