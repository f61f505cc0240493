//! Reduction of ragged segments that are long on average, by an operator that commutes.
//!
//! Each wave sweeps its own stretch of the input straight from memory, a segment at a time. Stretches
//! are equal in *cost*: an item costs 1, and a segment as much as a batch of loads, so a crowd of tiny
//! segments is shared out like anything else. Only a stretch's first and last segments can reach into
//! other stretches.
//!
//! That takes searches and messages, which a small input does not repay. So where the grid has a block
//! for each segment, and none is long, each block just takes its own.

use super::Segments;
use crate::block::words::Extremes;
use crate::block::{self, Broadcast};
use crate::config::{SweepConfig, lanes};
use crate::device::fold::BatchFold;
use crate::device::pieces::Piece;
use crate::device::sweep::Sweeper;
use crate::device::{Board, Length};
use crate::operator::Operator;
use crate::plain::zeroed;
use crate::source::{Source, sweep_range};
use crate::wave::{Group, partition_point};
use simt::{Arena, Fault, Global, KernelInfo, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<Op: Operator, S = Global<<Op as Operator>::Item>> {
    /// The items.
    pub items: S,
    /// How many of them count.
    pub length: Length,
    /// Made for all the items.
    pub segments: Segments,
    /// A place for each segment.
    pub output: Global<Op::Output>,
    /// A mailbox for each wave of the grid.
    pub board: Board,
    /// The result of a segment with no items, if `has_empty`; otherwise its place is left as it is.
    pub empty: Op::Output,
    /// See `empty`.
    pub has_empty: bool,
    /// It must commute.
    pub operator: Op,
}

/// Segments that have this many bytes on average are long.
pub const LONG_BYTES: usize = 1024;

/// This kernel's shape. Any grid works; it fixes how float sums are grouped.
pub const fn info<Op: Operator>(config: SweepConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<Op>::new(&mut arena, config);
    config.info::<Op::Item>(arena)
}

/// A block sweeps so many batches in about the time that sharing them out would take.
const OWN_BATCHES: usize = 6;

struct Storage<Op: Operator> {
    ticket: Broadcast<usize>,
    lengths: Extremes<u32>,
    reduce: block::Reduce<Option<Op::Total>>,
}

impl<Op: Operator> Storage<Op> {
    #[inline(always)]
    const fn new(arena: &mut Arena, SweepConfig { threads, .. }: SweepConfig) -> Self {
        Self {
            ticket: Broadcast::new(arena),
            lengths: Extremes::new(arena, threads),
            reduce: block::Reduce::new(arena, threads),
        }
    }
}

/// The segments laid along a line of cost, each with its fixed cost before its items.
#[derive(Clone, Copy)]
struct Line {
    segments: Segments,
    start: usize,
    segment_cost: usize,
}

impl Line {
    /// Where the item at `position`, which is in `segment`, lies.
    #[inline(always)]
    fn cost(self, segment: usize, position: usize) -> usize {
        position.saturating_sub(self.start) + (segment + 1) * self.segment_cost
    }

    /// The reverse of [`cost`](Self::cost).
    #[inline(always)]
    fn position(self, segment: usize, cost: usize) -> usize {
        self.start + cost.saturating_sub((segment + 1) * self.segment_cost)
    }

    /// How many segments end by `cost`. Whatever the offsets hold, that never falls as `cost` rises.
    #[inline(always)]
    fn ended_by(self, cost: usize) -> usize {
        let has_ended = |segment| self.cost(segment, self.segments.offset(segment + 1)) <= cost;
        partition_point(0..self.segments.count(), has_ended)
    }
}

impl<Op: Operator, S> Params<Op, S> {
    /// Writes the result of `segment`, whose items begin at `start`.
    #[inline(always)]
    fn write(&self, segment: usize, start: usize, total: Option<Op::Total>) {
        let (operator, origin) = (self.operator, if self.segments.is_local() { start } else { 0 });
        let result = total.map(|total| operator.count_from(operator.finish(total), origin));
        if let Some(result) = result.or(self.has_empty.then_some(self.empty)) {
            self.output.write(segment, result);
        }
    }
}

/// Reduces this block's share of the segments.
#[inline(always)]
pub fn run<Op: Operator, const LANES: usize, const VECTORS: usize>(
    params: &Params<Op, impl Source<Item = Op::Item>>,
    config: SweepConfig,
) {
    let (storage, len) = (Storage::<Op>::new(&mut Arena::new(), config), params.items.len());
    let len = params.length.resolve(len);
    let segments = params.segments.cut(len);
    let most = OWN_BATCHES * config.threads * config.vectors * lanes::<Op::Item>();
    if segments.count() <= simt::grid_blocks()
        && len <= segments.count() * most
        && longest(segments, storage.lengths) as usize <= most
    {
        reduce_own::<Op, LANES, VECTORS>(params, segments, storage.reduce);
    } else {
        reduce_stretches::<Op, LANES, VECTORS>(params, segments, storage.ticket, config);
    }
    if !params.segments.check(0, |_, _| ()) {
        params.length.report(Fault::BadOffsets);
    }
}

/// The length of the longest segment, as far as a word holds it. Has a barrier.
#[inline(always)]
fn longest(segments: Segments, lengths: Extremes<u32>) -> u32 {
    let mut longest = 0;
    block::for_each_index(segments.count().div_ceil(4), |group| {
        let edge = |at: usize| segments.offset((4 * group + at).min(segments.count()));
        let edges: [_; 5] = core::array::from_fn(edge);
        for at in 0..4 {
            longest = longest.max(edges[at + 1].wrapping_sub(edges[at]));
        }
    });
    lengths.of(0, longest.min(u32::MAX as usize) as u32).1
}

/// Reduces the segment that has this block's number. The offsets are in order.
#[inline(always)]
fn reduce_own<Op: Operator, const LANES: usize, const VECTORS: usize>(
    params: &Params<Op, impl Source<Item = Op::Item>>,
    segments: Segments,
    reduce: block::Reduce<Option<Op::Total>>,
) {
    let (operator, segment) = (params.operator, simt::block_index());
    if segment >= segments.count() {
        return;
    }
    let (start, end) = (segments.offset(segment), segments.offset(segment + 1));
    let (thread, threads) = (simt::thread_index(), simt::block_threads());
    let (sweeper, mut fold) =
        (Sweeper { thread, threads, team: 0, teams: 1 }, BatchFold::new(operator));
    sweep_range::<_, _, LANES, VECTORS>(params.items, start..end, sweeper, &mut fold);
    let total = reduce.reduce(fold.total(), |a, b| operator.merge(a, b));
    if thread == 0 {
        params.write(segment, start, total);
    }
}

/// Reduces the segments that end in each wave's stretch.
#[inline(always)]
fn reduce_stretches<Op: Operator, const LANES: usize, const VECTORS: usize>(
    params: &Params<Op, impl Source<Item = Op::Item>>,
    segments: Segments,
    ticket: Broadcast<usize>,
    config: SweepConfig,
) {
    let Params { items, board, operator, .. } = *params;
    let (span, blocks) = (segments.span(), simt::grid_blocks());
    let block = ticket.from_first_thread(|| board.draw_ticket(blocks));

    // Find this wave's stretch.
    let segment_cost = wave::lanes() * config.vectors * lanes::<Op::Item>();
    let line = Line { segments, start: span.start, segment_cost };
    let whole_cost = span.len() + segments.count() * segment_cost;
    let share = whole_cost.div_ceil(blocks * block::waves()).max(1);
    let worker = block * block::waves() + wave::index();
    let (from, to) = (worker * share, (worker + 1) * share);
    let (first, open) = (line.ended_by(from), line.ended_by(to));
    let offset = |segment: usize| segments.offset(segment.min(segments.count()));
    let (mut start, low) = (offset(open), line.position(first, from));
    let mut end = line.position(open, to).min(offset(open + 1)).max(start);
    let earlier_pieces = worker.saturating_sub(line.cost(first, offset(first)) / share) as u32;

    // Reduce its part of each segment, from the last on, since later waves wait for that one. Even with
    // no such part it posts, so that none waits for ever on the word of bad offsets.
    let (mut segment, mut ends_here) = (open, false);
    let mut next_start = offset(open.saturating_sub(1));
    loop {
        // Offsets are read ahead. Items are not: they would leave the cache before their turn.
        let after_next = offset(segment.saturating_sub(2));
        let part = if segment == first { start.max(low) } else { start }..end;
        let (has_items, mut total) = (!part.is_empty(), None);
        if has_items {
            // Whatever follows from the lane would otherwise hold registers between segments.
            let thread = simt::opaque(wave::lane() as u32) as usize;
            let sweeper = Sweeper { thread, threads: wave::lanes(), team: 0, teams: 1 };
            let mut fold = BatchFold::new(operator);
            sweep_range::<_, _, LANES, VECTORS>(items, part, sweeper, &mut fold);
            total = Group::WAVE.reduce(fold.total(), |a, b| operator.merge(a, b));
        }
        let index = if segment == first && has_items { earlier_pieces as usize } else { 0 };
        let piece = Piece { mailbox: worker, index, is_last: ends_here };
        if let Some(total) = piece.join(total.unwrap_or_else(zeroed), board.mailboxes(), operator) {
            params.write(segment, start, has_items.then_some(total));
        }
        if segment <= first {
            break;
        }
        (segment, ends_here) = (segment - 1, true);
        (end, start, next_start) = (start, next_start, after_next);
    }
}
