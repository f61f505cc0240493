//! The first launch of a sort of segments: checks the offsets, lists the segments that are too long
//! for the [`short`](super::local::short) kernel, and finds where that kernel's tiles start.

use super::local::short::Edge;
use super::local::tiny::TINY;
use super::state::flags;
use super::{Span, SpanList, State};
use crate::config::SearchConfig;
use crate::device::Length;
use crate::device::segmented::Segments;
use simt::{Fault, Global, KernelInfo, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// Made for all the keys.
    pub segments: Segments,
    /// How many keys there are.
    pub capacity: usize,
    /// How many of them count.
    pub length: Length,
    /// Gets the segments that are too long for `large`.
    pub state: State,
    /// Gets those that have more than `short_items`.
    pub large: SpanList,
    /// The most items in a short segment.
    pub short_items: usize,
    /// Gets an edge for every `edge_spacing` items, and one more. Equal segments need none.
    pub edges: Global<Edge>,
    /// See `edges`.
    pub edge_spacing: usize,
}

/// This kernel's shape. Any grid works.
pub const fn info(config: SearchConfig) -> KernelInfo {
    config.info()
}

/// Classifies this block's share of the segments.
#[inline(always)]
pub fn run(params: &Params, config: SearchConfig) {
    let Params { state, large, .. } = *params;
    let len = params.length.resolve(params.capacity);
    let segments = params.segments.cut(len);
    let (first, stride) = (
        simt::block_index() * config.threads + simt::thread_index(),
        simt::grid_blocks() * config.threads,
    );

    let mut all_tiny = true;
    let mut classify = |segment: usize, items: usize| {
        all_tiny &= items <= TINY;
        // A negative length, from bad offsets, has wrapped.
        if items > params.short_items && items <= len {
            let span = Span { start: segments.offset(segment), len: items };
            if items <= large.longest {
                large.push(span);
            } else {
                state.list_long_span(span);
            }
        }
    };
    let mut is_sound = true;
    if segments.size() == 0 {
        is_sound = params.segments.check(len, classify);
    } else {
        // Neighbouring segments go to different blocks, as a long one has histograms to clear.
        let mut segment = simt::thread_index() * simt::grid_blocks() + simt::block_index();
        while segment < segments.count() {
            classify(segment, segments.offset(segment + 1) - segments.offset(segment));
            segment += stride;
        }
    }
    if !is_sound {
        params.length.report(Fault::BadOffsets);
        state.raise(flags::REFUSED);
    }
    if wave::any(!all_tiny) && wave::lane() == 0 {
        state.raise(flags::NOT_ALL_TINY);
    }

    let mut edge = first;
    while edge < params.edges.len() {
        params.edges.write(edge, Edge::at(segments, edge * params.edge_spacing));
        edge += stride;
    }
}
