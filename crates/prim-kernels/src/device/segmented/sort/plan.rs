//! The first launch: where tiles start, and which segments cross from one to the next.

pub use super::Params;

use super::tiny::TINY;
use super::{BAD_OFFSETS, Edge, Entry, NOT_ALL_TINY, SLACK, Tiling};
use crate::config::SegmentedSortConfig;
use simt::{Arena, Fault, KernelInfo, wave};

/// This kernel's shape. Any grid works.
pub const fn info<E: Entry>(config: SegmentedSortConfig) -> KernelInfo {
    super::shape(config, Arena::new())
}

/// The kernel.
#[inline(always)]
pub fn run<E: Entry>(params: &Params<E>, config: SegmentedSortConfig) {
    let tiling = Tiling::new(params, config);
    let mut all_tiny = params.segments.size() <= TINY;
    let is_sound = params.segments.check(params.segments.len, |_, items| all_tiny &= items <= TINY);
    let mut summary = if wave::any(!all_tiny) && wave::lane() == 0 { NOT_ALL_TINY } else { 0 };
    if !is_sound {
        params.length.report(Fault::BadOffsets);
        summary = BAD_OFFSETS;
    }

    let mut tile = simt::block_index() * config.threads + simt::thread_index();
    while tile <= tiling.tiles() {
        let edge = edge_at(tiling, tiling.mark(tile));
        params.edges.write(tile, edge);
        summary |= (1 << tiling.crossing(edge).passes) - 1;
        tile += simt::grid_blocks() * config.threads;
    }

    if summary != 0 && summary & !params.summary.load(0) != 0 {
        params.summary.fetch_or(0, summary);
    }
}

#[inline(always)]
fn edge_at(tiling: Tiling, mark: usize) -> Edge {
    let segments = tiling.segments;
    if mark == tiling.end {
        return Edge { start: mark, end: mark, segment: segments.count() };
    }
    let segment = segments.containing(mark);
    let (start, end) = (segments.offset(segment), segments.offset(segment + 1));
    // Bad offsets can give a segment that is somewhere else altogether.
    if !(tiling.start..mark).contains(&start) || end <= mark {
        return Edge { start: mark, end: mark, segment };
    }
    Edge { start: if end - mark <= SLACK { end } else { start }, end, segment }
}
