//! The first launch of a merge sort: each block sorts a tile in workgroup memory.

use crate::Comparator;
use crate::block::{self, MergeSort, Tile};
use crate::config::MergeConfig;
use crate::device::{Indices, Length, Rows, tile_of};
use simt::{Arena, Global, KernelInfo, Shared};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<C: Comparator> {
    /// The keys.
    pub source: Global<C::Item>,
    /// How many of them count.
    pub length: Length,
    /// Where they go. It may be the source.
    pub target: Global<C::Item>,
    /// What moves with the keys.
    pub values: Rows,
    /// If there are any, they get the keys' positions, and no values move.
    pub positions: Indices,
    /// The items in a tile: at most what the kernel's shape allows.
    pub tile_items: usize,
    /// Only this many items at the start of each tile are wanted.
    pub keep: usize,
    /// The keys' order.
    pub comparator: C,
}

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info<C: Comparator>(config: MergeConfig) -> KernelInfo {
    let (mut arena, threads) = (Arena::new(), config.threads * config.sorted_tiles);
    // Storage grows with the product of threads and items alone.
    if config.has_values == 0 {
        MergeSort::<C::Item, 1>::new(&mut arena, threads * config.items);
    } else {
        assert!(threads * config.items <= 1 << 15, "`Rows` copies no more at once");
        MergeSort::<C::Item, 1, u16>::new(&mut arena, threads * config.items);
    }
    KernelInfo::new(threads)
        .with_min_blocks(config.min_blocks / config.sorted_tiles)
        .with_shared(arena)
        .with_config([config.tile_items() * config.sorted_tiles])
}

/// The kernel.
#[inline(always)]
pub fn run<C: Comparator, const ITEMS: usize>(params: &Params<C>, config: MergeConfig) {
    let (keys, tile_items) = (params.length.of(params.source), params.tile_items);
    let start = simt::block_index() * tile_items;
    if start >= keys.len() {
        return;
    }
    let source = tile_of(keys, simt::block_index(), tile_items);
    let kept = source.len().min(params.keep);
    let target = params.target.slice(start, kept);
    if config.has_values == 0 {
        sort::<C, (), ITEMS>(params.comparator, source, target, |_| ());
        return;
    }

    let origins = sort::<C, u16, ITEMS>(params.comparator, source, target, |place| place as u16);
    if !params.positions.is_empty() {
        block::for_each_index(kept, |rank| {
            params.positions.write(start + rank, start + usize::from(origins.read(rank)));
        });
    } else {
        params
            .values
            .copy(kept, |rank| Some((start + usize::from(origins.read(rank)), start + rank)));
    }
}

/// Fills `target` with the first keys of the sorted `source`, and returns the labels of their places.
#[inline(always)]
fn sort<C: Comparator, L: Copy, const ITEMS: usize>(
    comparator: C,
    source: Global<C::Item>,
    target: Global<C::Item>,
    label: impl Fn(usize) -> L,
) -> Shared<L> {
    let sorter = MergeSort::<_, ITEMS, L>::new(&mut Arena::new(), simt::block_threads());
    let (tile, first) = (Tile { items: sorter.keys }, simt::thread_index() * ITEMS);
    tile.load_padded(source);
    let mut keys = core::array::from_fn(|item| tile.items.read(first + item));
    let mut labels = core::array::from_fn(|item| label(first + item));
    sorter.sort_pairs(&mut keys, &mut labels, source.len(), move |a, b| comparator.less(a, b));
    simt::barrier();
    sorter.stage(&keys, &labels);
    tile.store(target);
    sorter.values
}
