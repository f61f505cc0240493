//! Sorts some hundred tiles in one launch, and joins them in a second, by regular sampling.
//!
//! To join them, every block sorts the same sample, of entries a fixed stride apart in each tile, and takes
//! the entries between two of those. Whatever the keys are, a tile has less than one stride more between
//! two samples than its own samples stand for, so they fit the block, which sorts them.
//!
//! Those three sorts come one after another, so they are merge sorts, which no keys can slow.

use super::Columns;
use crate::bits::Bits;
use crate::block::words::WordScan;
use crate::block::{self, MergeSort, for_each_index};
use crate::config::SegmentedSortConfig;
use crate::device::Length;
use crate::device::segmented::partition_point;
use core::array::from_fn;
use simt::{Arena, Global, KernelInfo, Shared, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// From under 2^32 keys to sorted tiles, or from those to the result. The two are apart.
    pub columns: Columns<B>,
    /// If a join writes indices, those that the tiles' sort wrote. Otherwise empty.
    pub positions: Global<u32>,
    /// How many items count.
    pub length: Length,
    /// How they are shared out.
    pub plan: Plan,
    /// Whether this is the second launch.
    pub joins: bool,
}

/// The sizes of the tiles, of the sample and of each block's share.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Plan {
    tile_items: u32,
    /// The items from one sample to the next.
    stride: u32,
    block_samples: u32,
}

impl Plan {
    const LONGEST_STRIDE: usize = 256;

    /// The plan with the shortest sorts for `len` items, if a kernel of this shape can take about `share`
    /// of them for each block.
    pub fn new(info: &KernelInfo, len: usize, share: usize) -> Option<Self> {
        let room = crate::device::tile_items(info);
        let share = share.min(room / 2);
        let with_stride = |stride: usize| {
            let block_samples = share.div_ceil(stride);
            let most_tiles = (room / stride).checked_sub(block_samples).filter(|&it| it != 0)?;
            let tiles = most_tiles.min(info.threads as usize / 2);
            let tile_items = len.div_ceil(tiles).max(share).checked_next_multiple_of(stride)?;
            (tile_items.max(len / stride) <= room).then_some(Self {
                tile_items: tile_items as u32,
                stride: stride as u32,
                block_samples: block_samples as u32,
            })
        };
        let plans = (0..=Self::LONGEST_STRIDE.ilog2()).filter_map(|shift| with_stride(1 << shift));
        plans.min_by_key(|plan| plan.tile_items as usize + len / plan.stride as usize)
    }

    /// The grids of the two launches, for `len` items.
    pub fn blocks(self, len: usize) -> [usize; 2] {
        let share = self.stride * self.block_samples;
        [len.div_ceil(self.tile_items as usize), len / share as usize + 1]
    }
}

/// This kernel's shape. Its grids are the [plan's](Plan::blocks).
pub const fn info<B: Bits>(config: SegmentedSortConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<B, 1>::new(&mut arena, config.threads * config.items, config.threads);
    super::shape(config, arena)
}

#[derive(Clone, Copy)]
struct Storage<B, const ITEMS: usize> {
    /// Its values are the origins of the entries at hand: where in the keys each is.
    sort: MergeSort<B, ITEMS, u32>,
    /// Where the share starts and ends in each tile.
    cuts: Shared<u32>,
    /// Where each tile's part starts in the share.
    starts: Shared<u32>,
    scans: [WordScan; 2],
}

impl<B: Bits, const ITEMS: usize> Storage<B, ITEMS> {
    /// With room for so many `runs` of `ITEMS` entries.
    #[inline(always)]
    const fn new(arena: &mut Arena, runs: usize, threads: usize) -> Self {
        Self {
            sort: MergeSort::new(arena, runs),
            cuts: arena.take(threads),
            starts: arena.take(threads / 2),
            scans: [WordScan::new(arena, threads), WordScan::new(arena, threads)],
        }
    }

    #[inline(always)]
    fn origins(self) -> Shared<u32> {
        self.sort.values
    }

    /// Puts the first `count` origins, which rise, in the order of their keys. Begins and ends with a barrier.
    #[inline(always)]
    fn sort(self, columns: &Columns<B>, count: u32) {
        simt::barrier();
        let first = simt::thread_index() * ITEMS;
        let (mut keys, mut origins) = ([B::ZERO; ITEMS], [0; ITEMS]);
        if (first as u32) < count {
            origins = from_fn(|item| self.origins().read((first + item).min(count as usize - 1)));
            let items: [B; ITEMS] = from_fn(|item| columns.keys.read(origins[item] as usize));
            keys = from_fn(|item| columns.order.key(items[item]));
        }
        self.sort.sort_pairs(&mut keys, &mut origins, count as usize, |a, b| a < b);
        simt::barrier();
        for item in 0..ITEMS {
            self.origins().write(first + item, origins[item]);
        }
        simt::barrier();
    }

    /// Replaces the sorted samples with the origins of this block's share. Returns how many items come
    /// before that, and how many it has. Has barriers.
    #[inline(always)]
    fn find_share(self, Params { columns, plan, .. }: &Params<B>, len: u32) -> (u32, u32) {
        let (tiles, thread) = (len.div_ceil(plan.tile_items) as usize, simt::thread_index());
        let entry = |at: usize| (columns.order.key(columns.keys.read(at)), at);
        if thread < 2 * tiles {
            let start = thread / 2 * plan.tile_items as usize;
            let tile = start..(start + plan.tile_items as usize).min(len as usize);
            let samples = (simt::block_index() + thread % 2) as u32 * plan.block_samples;
            let cut = match samples {
                0 => tile.start,
                _ if samples > len / plan.stride => tile.end,
                _ => {
                    let last = entry(self.origins().read(samples as usize - 1) as usize);
                    partition_point(tile, |at| entry(at) <= last)
                }
            };
            self.cuts.write(thread, cut as u32);
        }
        simt::barrier();

        let part = |tile: usize| self.cuts.read(2 * tile)..self.cuts.read(2 * tile + 1);
        let own = if thread < tiles { part(thread) } else { 0..0 };
        let (start, count) = self.scans[0].sum(own.end - own.start);
        if thread < tiles {
            self.starts.write(thread, start);
        }
        let (_, before) =
            self.scans[1].sum(own.start.saturating_sub(thread as u32 * plan.tile_items));
        let mut tile = wave::index();
        while tile < tiles {
            let (part, mut at) = (part(tile), wave::lane() as u32);
            while at < part.end - part.start {
                self.origins().write((self.starts.read(tile) + at) as usize, part.start + at);
                at = simt::rolled(at + wave::lanes() as u32);
            }
            tile += block::waves();
        }
        (before, count)
    }
}

/// Sorts and writes this block's tile, or its share of the result.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: SegmentedSortConfig) {
    let Params { columns, positions, plan, joins, .. } = params;
    let storage = Storage::<B, ITEMS>::new(&mut Arena::new(), config.threads, config.threads);
    let len = params.length.resolve(columns.keys.len()) as u32;
    let mut before = (simt::block_index() as u32 * plan.tile_items).min(len);
    let (first, step, mut count) = match joins {
        true => (plan.stride - 1, plan.stride, len / plan.stride),
        false => (before, 1, plan.tile_items.min(len - before)),
    };
    for_each_index(count as usize, |at| storage.origins().write(at, first + at as u32 * step));
    let mut has_sample = u32::from(*joins);
    loop {
        storage.sort(columns, count);
        if simt::rolled(has_sample) == 0 {
            break;
        }
        ((before, count), has_sample) = (storage.find_share(params, len), simt::opaque(0));
    }

    let route = |rank: usize| (storage.origins().read(rank) as usize, before as usize + rank);
    for_each_index(count as usize, |rank| {
        let (from, to) = route(rank);
        if !columns.sorted.is_empty() {
            columns.sorted.write(to, columns.keys.read(from));
        }
        if !columns.indices.is_empty() {
            columns.indices.write(to, if *joins { positions.read(from) as usize } else { from });
        }
    });
    columns.values.copy(count as usize, |rank| Some(route(rank)));
}
