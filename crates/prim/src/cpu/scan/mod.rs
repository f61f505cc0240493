//! Scan, a round of blocks at a time: the threads total the blocks, and then scan them while they are
//! still in cache. No thread spins on another, and the grouping depends on the length alone.

mod floats;
#[cfg(target_arch = "x86_64")]
mod integers;
mod leaf;

use super::simd::{prefetch, prefetch_past, stream_into, vectorised};
use super::{Io, for_each};
use bytemuck::Pod;
use floats::FloatRun;
use prim_kernels::operator::{Compensated, Operator};

const BLOCK: usize = 1 << 16;
const BLOCKS_PER_THREAD: usize = 2;
/// Items taken at once. An operator that rounds combines them with each other before the running
/// total, so that few steps wait for the one before.
const GROUP: usize = 8;
/// The output is not in cache, unlike the input, and is asked for this far ahead.
const PREFETCH_BYTES: usize = 2048;
/// An output of this size would not stay in cache for its reader anyway.
const STREAMED_BYTES: usize = 32 << 20;

struct Block<'a, Op: Operator> {
    io: Io<'a, Op::Item, Op::Output>,
    start: usize,
    total: Option<Op::Total>,
    before: Option<Compensated<Op::Total>>,
}

/// Exclusive if there is an `initial` total.
pub(crate) fn scan<Op: Operator>(
    io: Io<'_, Op::Item, Op::Output>,
    initial: Option<Op::Total>,
    operator: Op,
) {
    scan_from(io, 0, initial, true, operator);
}

/// [`scan`] of items whose first is at `origin`. Unless it `wants_threads`, it stays on this thread
/// wherever that gives the same bits.
pub(super) fn scan_from<Op: Operator>(
    mut io: Io<'_, Op::Item, Op::Output>,
    origin: usize,
    initial: Option<Op::Total>,
    wants_threads: bool,
    operator: Op,
) {
    let (len, exclusive) = (io.output().len(), initial.is_some());
    let round = || BLOCK * BLOCKS_PER_THREAD * rayon::current_num_threads();
    let streamed_round = (size_of_val(io.output()) >= STREAMED_BYTES).then(round);
    let scan_block = |_, block: &mut Block<'_, Op>| {
        vectorised(
            #[inline(always)]
            || {
                if exclusive {
                    block.scan::<true>(operator, streamed_round)
                } else {
                    block.scan::<false>(operator, streamed_round)
                }
            },
        );
    };
    let mut running = initial.map(|initial| Compensated::extend(None, initial, operator));
    let needs_blocks = Op::ROUNDS && Op::FLOAT_ZERO.is_none();
    if len <= 2 * BLOCK || !(needs_blocks || wants_threads && rayon::current_num_threads() > 1) {
        return scan_block(0, &mut Block { io, start: origin, total: None, before: running });
    }

    let (round, mut blocks) = (round(), Vec::new());
    // Entering the pool once spares this thread a sleep and a wake-up at every step.
    rayon::scope(|_| {
        for first in (0..len).step_by(round) {
            blocks.clear();
            for start in (first..len.min(first + round)).step_by(BLOCK) {
                let (front, back) = io.split_at(BLOCK.min(len - start));
                blocks.push(Block { io: front, start: origin + start, total: None, before: None });
                io = back;
            }
            for_each(&mut blocks, &|_, block| {
                block.total = vectorised(
                    #[inline(always)]
                    || block.total(operator),
                );
            });
            for block in &mut blocks {
                block.before = running;
                running = block.total.map(|total| Compensated::extend(running, total, operator));
            }
            for_each(&mut blocks, &scan_block);
        }
    });
}

impl<Op: Operator> Block<'_, Op> {
    /// Only a whole block has one: nothing follows any other.
    #[inline(always)]
    fn total(&self, operator: Op) -> Option<Op::Total> {
        let items = self.io.input().first_chunk::<BLOCK>()?;
        if let Some(zero) = Op::FLOAT_ZERO {
            return Some(floats::block_total(items, self.start, zero, operator));
        }
        if !Op::ROUNDS {
            return operator.fold(items, self.start);
        }
        // Eight runs side by side do not wait for each other.
        const RUN: usize = BLOCK / 8;
        let lift = |at: usize| operator.lift(items[at], self.start + at);
        let mut totals: [_; BLOCK / RUN] = std::array::from_fn(|run| lift(run * RUN));
        for at in 1..RUN {
            for (run, total) in totals.iter_mut().enumerate() {
                *total = operator.combine(*total, lift(run * RUN + at));
            }
        }
        totals.into_iter().reduce(|a, b| operator.combine(a, b))
    }

    /// Given the items in a round, it writes past the caches, and fetches the next round meanwhile.
    #[inline(always)]
    fn scan<const EXCLUSIVE: bool>(&mut self, operator: Op, streamed_round: Option<usize>) {
        let (mut io, mut position) = (self.io.reborrow(), self.start);
        if let Some(zero) = Op::FLOAT_ZERO {
            let mut run = FloatRun::<Op, EXCLUSIVE>::new(self.before, position, zero, operator);
            // Taken first, so that the copy has landed when it is read as vectors.
            let last_leaf = floats::last_leaf(io.input());
            let rest = in_groups::<_, _, { leaf::LEAF }>(
                io,
                streamed_round,
                #[inline(always)]
                |leaves| run.scan_leaves(leaves),
            );
            return run.scan_rest(&last_leaf, rest.into_output());
        }
        let total = match (self.before.map(|before| before.total), io.input().first()) {
            (Some(total), _) => total,
            (None, None) => return,
            (None, Some(&first)) => {
                let total = operator.lift(first, position);
                io.output()[0] = operator.finish(total);
                (io, position) = (io.split_at(1).1, position + 1);
                total
            }
        };
        let mut running = Running::<Op, EXCLUSIVE> { operator, total, position };
        #[cfg(target_arch = "x86_64")]
        if integers::serves::<Op>() {
            let rest = in_groups::<_, _, { integers::GROUP }>(io, streamed_round, |groups| {
                let (total, position, len) =
                    (running.total, running.position, groups.input().len());
                // SAFETY: the processor has AVX2.
                running.total =
                    unsafe { integers::scan::<Op, EXCLUSIVE>(groups, total, position, operator) };
                running.position += len;
            });
            return running.scan::<1>(rest);
        }
        let rest = in_groups::<_, _, GROUP>(
            io,
            streamed_round,
            #[inline(always)]
            |groups| running.scan::<GROUP>(groups),
        );
        running.scan::<1>(rest);
    }
}

/// Gives `scan` the whole groups of `N` items, in order, and returns the rest.
#[inline(always)]
fn in_groups<'a, I: Pod, O: Pod, const N: usize>(
    mut io: Io<'a, I, O>,
    streamed_round: Option<usize>,
    mut scan: impl FnMut(Io<'_, I, O>),
) -> Io<'a, I, O> {
    let whole = io.output().len() / N * N;
    let (groups, rest) = io.split_at(whole);
    match (groups, streamed_round) {
        (Io::Apart(input, output), Some(round)) => stream_into::<_, N>(
            output,
            #[inline(always)]
            |start, results| {
                let items = &input[start..][..results.len()];
                prefetch_past(items, round * size_of::<I>());
                scan(Io::Apart(items, results));
            },
        ),
        (groups, _) => scan(groups),
    }
    rest
}

/// The total of all the items before `position`.
struct Running<Op: Operator, const EXCLUSIVE: bool> {
    operator: Op,
    total: Op::Total,
    position: usize,
}

impl<Op: Operator, const EXCLUSIVE: bool> Running<Op, EXCLUSIVE> {
    #[inline(always)]
    fn scan<const N: usize>(&mut self, io: Io<'_, Op::Item, Op::Output>) {
        match io {
            Io::Apart(input, output) => {
                for (&items, results) in
                    input.as_chunks::<N>().0.iter().zip(output.as_chunks_mut::<N>().0)
                {
                    prefetch(results.as_ptr().wrapping_byte_add(PREFETCH_BYTES));
                    self.step(items, results);
                }
            }
            Io::InPlace(items) => {
                for results in items.as_chunks_mut::<N>().0 {
                    self.step(results.map(bytemuck::cast), results);
                }
            }
        }
    }

    #[inline(always)]
    fn step<const N: usize>(&mut self, items: [Op::Item; N], results: &mut [Op::Output; N]) {
        let (operator, before, mut own) = (self.operator, self.total, None);
        for (at, result) in results.iter_mut().enumerate() {
            let item = operator.lift(items[at], self.position + at);
            let through = match Op::ROUNDS {
                true => operator.combine(before, *own.insert(operator.extend(own, item))),
                false => operator.combine(self.total, item),
            };
            *result = operator.finish(if EXCLUSIVE { self.total } else { through });
            self.total = through;
        }
        self.position += N;
    }
}
