//! A block sorts as many short segments as fill its tile.

use super::tiny::{self, TINY};
use super::{Columns, Sorter};
use crate::bits::Bits;
use crate::block::bucket_rank::{Run, padded};
use crate::block::words::Extremes;
use crate::block::{self, for_each_index};
use crate::config::SegmentedSortConfig;
use crate::device::Length;
use crate::device::segmented::{Segments, partition_point};
use crate::device::sort::state::flags;
use crate::device::sort::{Span, State};
use core::ops::Range;
use simt::{Arena, Fault, Global, KernelInfo, Shared};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// What to sort.
    pub columns: Columns<B>,
    /// How many items count.
    pub length: Length,
    /// Made for all the keys. Ragged ones that are longer than a tile are left out.
    pub segments: Segments,
    /// Where there are no edges, how many segments a block takes.
    pub block_segments: usize,
    /// For ragged ones, as [`classify`](crate::device::sort::classify) left them, at most a tile
    /// apart. A block takes the segments that start between two. With none, all the keys fit one tile,
    /// and a single block checks the offsets too.
    pub edges: Global<Edge>,
    /// What else that kernel found.
    pub state: State,
}

/// The first segment that starts at or after some position.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Edge {
    segment: usize,
    start: usize,
    /// Where the segment before it starts.
    previous_start: usize,
}

impl Edge {
    #[inline(always)]
    pub(in crate::device::sort) fn at(segments: Segments, position: usize) -> Self {
        let segment = partition_point(0..segments.count(), |at| segments.offset(at) < position);
        let previous_start = segments.offset(segment.saturating_sub(1));
        Self { segment, start: segments.offset(segment), previous_start }
    }
}

/// This kernel's shape. The grid needs a block for each group of segments, or each edge but the last.
pub const fn info<B: Bits>(config: SegmentedSortConfig) -> KernelInfo {
    let (mut arena, mut instead) = (Arena::new(), Arena::new());
    Storage::<B>::new(&mut arena, config);
    tiny::room::<B>(&mut instead, config.threads);
    arena.overlay(instead);
    super::shape(config, arena)
}

#[derive(Clone, Copy)]
struct Storage<B> {
    /// For each place, the [`Run`] of its segment.
    runs: Shared<u32>,
    scan: block::Scan<u32>,
    longest: Extremes<u32>,
    sorter: Sorter<B>,
}

impl<B: Bits> Storage<B> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: SegmentedSortConfig) -> Self {
        Self {
            runs: arena.take(config.threads * config.items),
            scan: block::Scan::new(arena, config.threads),
            longest: Extremes::new(arena, config.threads),
            sorter: Sorter::new(arena, config, true),
        }
    }

    /// Finds the runs of a tile of segments of one size, and returns that. Ends with a barrier.
    #[inline(always)]
    fn find_equal_runs<const ITEMS: usize>(self, len: u32, size: u32) -> u32 {
        for_each_index(padded::<ITEMS>(len) as usize, |place| {
            let start = place as u32 - place as u32 % size;
            self.runs.write(place, Run::new(start, size.min(len.saturating_sub(start))).0);
        });
        simt::barrier();
        size
    }

    /// Finds the runs of the `numbers` segments, which fill `tile`, and returns the longest's length.
    /// Ends with a barrier.
    #[inline(always)]
    fn find_runs<const ITEMS: usize>(
        self,
        segments: Segments,
        numbers: Range<usize>,
        tile: Span,
    ) -> u32 {
        for_each_index(self.runs.len(), |place| self.runs.write(place, 0));
        simt::barrier();
        segments.for_each_end(numbers, tile.start..tile.start + tile.len, |segment, last| {
            let start = segments.offset(segment) - tile.start;
            self.runs.write(start, Run::new(start as u32, (last + 1 - start) as u32).0);
        });
        simt::barrier();

        // Every place takes the last run that was marked at or before it.
        let own = self.runs.slice(simt::thread_index() * ITEMS, ITEMS);
        let later = |earlier: u32, later: u32| if later != 0 { later } else { earlier };
        let (mut last, mut longest) = (0, 0);
        for item in 0..ITEMS {
            (last, longest) = (later(last, own.read(item)), longest.max(Run(own.read(item)).len()));
        }
        let mut run = self.scan.scan(last, later).before.unwrap_or(0);
        for item in 0..ITEMS {
            run = later(run, own.read(item));
            own.write(item, run);
        }
        self.longest.of(0, longest).1
    }
}

/// Sorts this block's segments.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: SegmentedSortConfig) {
    let (columns, flags) = (&params.columns, params.state.flags());
    let storage = Storage::<B>::new(&mut Arena::new(), config);
    let segments = params.segments.cut(params.length.resolve(columns.keys.len()));
    if flags & flags::REFUSED != 0 {
        return;
    }
    let is_alone = segments.size() == 0 && params.edges.is_empty();
    if is_alone {
        let is_bad = !params.segments.check(segments.longest(), |_, _| ());
        if storage.longest.of(0, is_bad.into()).1 != 0 {
            return params.length.report(Fault::BadOffsets);
        }
    } else if flags & flags::NOT_ALL_TINY == 0 && segments.size() <= TINY && tiny::suits(columns) {
        return tiny::sort(columns, segments, tiny::room(&mut Arena::new(), config.threads));
    }

    let edge = |index: usize| match segments.size() {
        0 if !is_alone => params.edges.read(index),
        _ => {
            let segment = segments.count().min(index * params.block_segments);
            Edge { segment, start: segments.offset(segment), previous_start: 0 }
        }
    };
    let capacity = config.threads * ITEMS;
    for part in 0..2 {
        // Where the last segment reaches too far past the next edge, it is a tile of its own.
        let (first, next) = (edge(simt::block_index()), edge(simt::block_index() + 1));
        let fits = next.start - first.start <= capacity;
        let (numbers, start, end) = match simt::opaque(part) {
            _ if fits => (first.segment..next.segment, first.start, next.start),
            0 => (first.segment..next.segment - 1, first.start, next.previous_start),
            _ => (next.segment - 1..next.segment, next.previous_start, next.start),
        };
        let tile = Span { start, len: end - start };
        if (1..=capacity).contains(&tile.len) {
            let keys = Sorter::load::<ITEMS>(columns, tile);
            if simt::thread_index() == 0 {
                storage.sorter.tiles.write(0, tile);
                columns.values.prefetch(tile.start, tile.len);
            }
            let longest = match segments.size() {
                0 => storage.find_runs::<ITEMS>(segments, numbers, tile),
                size => storage.find_equal_runs::<ITEMS>(tile.len as u32, size as u32),
            };
            let segment = |place: u32| Run(storage.runs.read(place as usize));
            storage.sorter.sort(columns, keys, tile.len as u32, segment, longest);
        }
        if fits {
            return;
        }
        simt::barrier();
    }
}
