//! After the two passes: finds where each bucket starts, and lists what is left to sort.
//!
//! Neighbouring buckets are in order, so as many as fill a tile are sorted as one span.

use super::Context;
use crate::bits::Bits;
use crate::block::{self, DIGIT_BITS, DIGITS};
use crate::config::SearchConfig;
use crate::device::segmented::partition_point;
use crate::device::sort::state::flags;
use crate::device::sort::{Span, SpanList};
use simt::{Arena, Global, KernelInfo, Shared};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// The sort.
    pub context: Context<B>,
    /// The keys, in the order of their buckets.
    pub keys: Global<B>,
    /// Gets the spans that fit an ordinary tile. It has room for [`most_spans`].
    pub ordinary: SpanList,
    /// Gets the buckets that are longer, but fit a large one.
    pub large: SpanList,
}

/// How many spans of up to `tile_items` there can be in `len` items.
pub const fn most_spans(len: usize, tile_items: usize) -> usize {
    // Two neighbours with one high digit have more than a tile between them.
    2 * len / tile_items + DIGITS
}

/// This kernel's shape. The grid needs a block for each of the [`DIGITS`] high digits.
pub const fn info<B>(_: SearchConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::new(&mut arena);
    KernelInfo::new(DIGITS).with_shared(arena)
}

struct Storage {
    before: block::Scan<u64>,
    /// Where each of the block's buckets starts, and the last ends.
    starts: Shared<usize>,
    /// For each, the first later bucket that does not fit a tile with it.
    reaches: Shared<u32>,
    /// For each, whether a span starts with it.
    is_head: Shared<u32>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena) -> Self {
        let (before, starts) = (block::Scan::new(arena, DIGITS), arena.take(DIGITS + 1));
        Self { before, starts, reaches: arena.take(DIGITS), is_head: arena.take(DIGITS) }
    }
}

/// Lists the spans of the buckets with this block's high digit. Each thread takes one bucket.
#[inline(always)]
pub fn run<B: Bits>(params: &Params<B>, _: SearchConfig) {
    let Params { context, keys, ordinary, large } = params;
    let (state, known) = (context.state, context.state.changing_flags());
    if known & (flags::WHOLE | flags::PARTITIONED) == flags::WHOLE || flags::are_in_order(known) {
        return;
    }
    let Storage { before, starts, reaches, is_head } = Storage::new(&mut Arena::new());
    let (high, low, counts) = (simt::block_index(), simt::thread_index(), context.histogram(1));
    let first =
        before.scan(if low < high { counts.read(low) } else { 0 }, |a, b| a + b).total as usize;
    let end = first + counts.read(high) as usize;

    let (map, bucket) = (context.map(), (high << DIGIT_BITS | low) as u32);
    let is_before = |at| map.bucket(keys.read(at), |cell| context.table().read(cell)) < bucket;
    let start = partition_point(first..end, is_before);
    starts.write(low, start);
    is_head.write(low, 0);
    if low == 0 {
        starts.write(DIGITS, end);
        state.raise(flags::PARTITIONED);
    }
    simt::barrier();

    let is_exact = known & flags::EXACT != 0;
    let fits = |later: usize| !is_exact && starts.read(later + 1) - start <= ordinary.longest;
    let reach = partition_point(low + 1..DIGITS, fits);
    reaches.write(low, reach as u32);
    simt::barrier();
    if low == 0 && !is_exact {
        let mut head = 0;
        while head < DIGITS {
            is_head.write(head, 1);
            head = reaches.read(head) as usize;
        }
    }
    simt::barrier();

    // An exact bucket has one key, unless it is at an end, where those out of range go.
    let is_listed = if is_exact { bucket == 0 || bucket == 0xffff } else { is_head.read(low) != 0 };
    let span = Span { start, len: if is_listed { starts.read(reach) - start } else { 0 } };
    ordinary.push_from_wave((1..=ordinary.longest).contains(&span.len).then_some(span));
    if span.len > large.longest {
        let is_listed = state.list_long_span(span);
        state.raise(flags::PARTITIONED | if is_listed { flags::LONG_BUCKET } else { flags::WHOLE });
    } else if (ordinary.longest + 1..=large.longest).contains(&span.len) {
        large.push(span);
    }
}
