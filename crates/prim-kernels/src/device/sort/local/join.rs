//! Joins some hundred sorted tiles in one launch, by regular sampling.
//!
//! Every block sorts the same sample, of entries a fixed stride apart in each tile, and takes the entries
//! between two of those. Whatever the keys are, a tile has less than one stride more between two
//! samples than its own samples stand for, so they fit the block, which sorts them.

use super::Columns;
use crate::bits::Bits;
use crate::block::bucket_rank::{BucketRank, for_each_item};
use crate::block::words::WordScan;
use crate::block::{self, for_each_index};
use crate::config::SegmentedSortConfig;
use crate::device::Length;
use crate::device::segmented::partition_point;
use simt::{Arena, Global, KernelInfo, Shared, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// From the sorted tiles to the result, which is apart. The tiles have under 2^32 items.
    pub columns: Columns<B>,
    /// If there are indices, the position that each item had in its tile.
    pub places: Global<u32>,
    /// How many items count.
    pub length: Length,
    /// How they are shared out.
    pub plan: Plan,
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

    /// For `len` items in tiles of at most `tile_room`, if a loaded kernel can take about `share` of
    /// them for each block.
    pub fn new(info: &KernelInfo, len: usize, tile_room: usize, share: usize) -> Option<Self> {
        let (room, tile_items) =
            (crate::device::tile_items(info), tile_room - tile_room % Self::LONGEST_STRIDE);
        let tiles = len.checked_next_multiple_of(tile_items)? / tile_items;
        let block_samples = |stride: usize| share.min(room / 2).div_ceil(stride);
        let mut strides =
            (0..=Self::LONGEST_STRIDE.ilog2()).map(|shift| Self::LONGEST_STRIDE >> shift);
        let stride = strides.find(|&stride| (block_samples(stride) + tiles) * stride <= room)?;
        let plan = Self {
            tile_items: tile_items as u32,
            stride: stride as u32,
            block_samples: block_samples(stride) as u32,
        };
        (len / stride <= room && 2 * tiles <= info.threads as usize).then_some(plan)
    }

    /// The size of the tiles that must be sorted first.
    pub fn tile_items(self) -> usize {
        self.tile_items as usize
    }

    /// The grid for `len` items.
    pub fn blocks(self, len: usize) -> usize {
        len / (self.stride * self.block_samples) as usize + 1
    }
}

/// This kernel's shape. Its grid is the [plan's](Plan::blocks).
pub const fn info<B: Bits>(config: SegmentedSortConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::<B>::new(&mut arena, config);
    super::shape(SegmentedSortConfig { min_blocks: 1, ..config }, arena)
}

#[derive(Clone, Copy)]
struct Storage<B> {
    /// Where in the tiles each entry at hand is: first the samples, and then the block's share.
    origins: Shared<u32>,
    /// Where the share starts and ends in each tile.
    cuts: Shared<u32>,
    /// Where each tile's part starts in the share.
    starts: Shared<u32>,
    scans: [WordScan; 2],
    rank: BucketRank<B, u16>,
}

impl<B: Bits> Storage<B> {
    #[inline(always)]
    const fn new(
        arena: &mut Arena,
        SegmentedSortConfig { threads, items, .. }: SegmentedSortConfig,
    ) -> Self {
        Self {
            origins: arena.take(threads * items),
            cuts: arena.take(threads),
            starts: arena.take(threads / 2),
            scans: [WordScan::new(arena, threads), WordScan::new(arena, threads)],
            rank: BucketRank::new(arena, threads, items),
        }
    }

    /// Puts the first `count` origins, which rise, in the order of their keys. Begins and ends with a barrier.
    #[inline(always)]
    fn sort<const ITEMS: usize>(self, columns: &Columns<B>, count: u32) {
        simt::barrier();
        let mut keys = [B::ZERO; ITEMS];
        for_each_item!(item at place in count => {
            keys[item] = columns.keys.read(self.origins.read(place as usize) as usize);
        });
        for item in 0..ITEMS {
            keys[item] = columns.order.key(keys[item]);
        }
        let ranks = self.rank.rank_stably(&keys, count);
        let mut own = [0; ITEMS];
        for_each_item!(item at place in count => {
            own[item] = self.origins.read(place as usize);
        });
        simt::barrier();
        for_each_item!(item in count => {
            self.origins.write(ranks[item] as usize, own[item]);
        });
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
                    let last = entry(self.origins.read(samples as usize - 1) as usize);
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
                self.origins.write((self.starts.read(tile) + at) as usize, part.start + at);
                at = simt::rolled(at + wave::lanes() as u32);
            }
            tile += block::waves();
        }
        (before, count)
    }
}

/// Sorts and writes this block's share.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: SegmentedSortConfig) {
    let (Params { columns, places, plan, .. }, storage) =
        (params, Storage::<B>::new(&mut Arena::new(), config));
    let len = params.length.resolve(columns.keys.len()) as u32;
    let (mut before, mut count) = (0, len / plan.stride);
    for_each_index(count as usize, |at| {
        storage.origins.write(at, (at as u32 + 1) * plan.stride - 1)
    });
    let mut turn = 0;
    loop {
        storage.sort::<ITEMS>(columns, count);
        if simt::rolled(turn) == 1 {
            break;
        }
        ((before, count), turn) = (storage.find_share(params, len), simt::opaque(1));
    }

    let route = |rank: usize| (storage.origins.read(rank) as usize, before as usize + rank);
    for_each_index(count as usize, |rank| {
        let (from, to) = route(rank);
        if !columns.sorted.is_empty() {
            columns.sorted.write(to, columns.keys.read(from));
        }
        if !columns.indices.is_empty() {
            let tile_start = from as u32 - from as u32 % plan.tile_items;
            columns.indices.write(to, (tile_start + places.read(from)) as usize);
        }
    });
    columns.values.copy(count as usize, |rank| Some(route(rank)));
}
