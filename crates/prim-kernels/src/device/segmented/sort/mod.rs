//! Stable merge sort within segments.
//!
//! [`plan`] checks the offsets, and moves each edge between tiles to the end of its segment if that is
//! near. [`tiles`] then sorts every tile in workgroup memory, which finishes all segments but those
//! that still cross an edge. Each [`merge`] pass doubles the sorted stretches of those. One launch
//! has blocks for the passes of the longest possible segment; any that no segment needs end at once.

mod column;
mod entry;
pub mod merge;
pub mod plan;
pub mod tiles;
mod tiny;

pub use column::Column;
pub use entry::{AnyOrder, Entry};

use super::Segments;
use crate::config::SegmentedSortConfig;
use crate::device::Length;
use core::ops::Range;
use simt::{Arena, Global, KernelInfo};

/// The parameters of all three kernels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<E: Entry> {
    /// The keys, which are no wider than the entries'.
    pub keys: Column,
    /// Their values, if any.
    pub values: Column,
    /// How many items count.
    pub length: Length,
    /// Made for all the keys.
    pub segments: Segments,
    /// [`SUMMARY_WORDS`] words, zero at the start. The first has a bit for each pass that is needed, and
    /// two for the offsets.
    pub summary: Global<u64>,
    /// One more than there are tiles.
    pub edges: Global<Edge>,
    /// How many blocks share each merge pass.
    pub pass_blocks: u32,
    /// The keys' order.
    pub order: AnyOrder<E::Key>,
}

/// The size of the summary.
pub const SUMMARY_WORDS: usize = 3;

const BAD_OFFSETS: u64 = 1 << 63;
const NOT_ALL_TINY: u64 = 1 << 62;

/// How far an edge may move. Segments of up to this many items never need a merge pass.
const SLACK: usize = 128;

/// The merge passes that any of `segments` can need, in `tiles` tiles of `tile_items`.
pub fn most_passes(segments: Segments, tiles: usize, tile_items: usize) -> u32 {
    passes(tiles.min(segments.longest().saturating_sub(SLACK).div_ceil(tile_items) + 1))
}

/// The merge passes that join `stretches` sorted stretches.
#[inline(always)]
const fn passes(stretches: usize) -> u32 {
    usize::BITS - stretches.saturating_sub(1).leading_zeros()
}

#[inline(always)]
const fn tile_items(config: SegmentedSortConfig) -> usize {
    config.threads * config.items - SLACK
}

const fn shape(config: SegmentedSortConfig, arena: Arena) -> KernelInfo {
    KernelInfo::new(config.threads)
        .with_min_blocks(config.min_blocks)
        .with_shared(arena)
        .with_config([tile_items(config)])
}

/// Where one tile ends and the next starts.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Edge {
    /// The items of the segment that crosses it. If none does, both are the edge's position.
    start: usize,
    end: usize,
    /// The number of the segment that it lay in before it moved.
    segment: usize,
}

/// The items that are in segments, cut into tiles.
#[derive(Clone, Copy)]
struct Tiling {
    segments: Segments,
    start: usize,
    end: usize,
    tile_items: usize,
}

impl Tiling {
    #[inline(always)]
    fn new<E: Entry>(params: &Params<E>, config: SegmentedSortConfig) -> Self {
        let segments = params.segments.cut(params.keys.covered(params.length));
        let Range { start, end } = segments.span();
        Self { segments, start, end, tile_items: tile_items(config) }
    }

    #[inline(always)]
    fn tiles(self) -> usize {
        // A grid has under 2^32 blocks, and saying so saves registers.
        (self.end - self.start).div_ceil(self.tile_items) as u32 as usize
    }

    /// Where `tile` starts, unless that edge has moved.
    #[inline(always)]
    fn mark(self, tile: usize) -> usize {
        self.end.min(self.start + tile * self.tile_items)
    }

    /// Where `tile` starts, given its first edge.
    #[inline(always)]
    fn position(self, tile: usize, edge: Edge) -> usize {
        if edge.start == edge.end { edge.start } else { self.mark(tile) }
    }

    #[inline(always)]
    fn crossing(self, Edge { start, end, .. }: Edge) -> Crossing {
        let first_tile = (start - self.start) / self.tile_items;
        let end_tile = (end - self.start).saturating_sub(SLACK).div_ceil(self.tile_items);
        let passes = passes(end_tile.saturating_sub(first_tile));
        Crossing { start, end, first_tile, end_tile, passes }
    }
}

/// The segment that has items on both sides of an edge. If there is none, one that needs no passes.
#[derive(Clone, Copy)]
struct Crossing {
    start: usize,
    end: usize,
    first_tile: usize,
    end_tile: usize,
    passes: u32,
}

impl Crossing {
    /// Where its items from `tile` on start.
    #[inline(always)]
    fn part(self, tiling: Tiling, tile: usize) -> usize {
        if tile < self.end_tile { tiling.mark(tile).max(self.start) } else { self.end }
    }

    /// Whether its items are in the spare after `done` passes. They must end in the target.
    #[inline(always)]
    fn is_in_spare(self, done: u32) -> bool {
        (self.passes - done) % 2 == 1
    }
}
