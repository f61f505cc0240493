//! The first launch: a counting sort of each tile by window.

use super::{PLACES, Parts};
use crate::binning::{AnyBins, Binning, DROPPED};
use crate::bits::Bits;
use crate::block::{BinTable, Scan, for_each_index};
use crate::config::WindowsConfig;
use crate::device::histogram::Inspection;
use crate::device::histogram::rows::{grid_thread, grid_threads};
use crate::device::{Length, prefetch_tile, tile_of};
use simt::{Arena, Global, KernelInfo, Shared};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// Under 2^32 samples.
    pub samples: Global<B>,
    /// How many of them count.
    pub length: Length,
    /// Which bin a sample falls in.
    pub bins: AnyBins<B, Global<u64>>,
    /// One count per bin, which the kernel zeroes.
    pub counts: Global<u64>,
    /// Its results. There are fewer windows than a block has threads.
    pub parts: Parts,
}

/// This kernel's shape. Any grid works.
pub const fn info<B>(config: WindowsConfig) -> KernelInfo {
    let mut arena = Arena::new();
    let tile_items = Storage::new(&mut arena, config).places.len();
    assert!(tile_items < 1 << u16::BITS, "a place in a tile must fit 16 bits");
    assert!(config.items.is_multiple_of(PLACES), "a thread's samples must fill whole vectors");
    KernelInfo::new(config.threads)
        .with_min_blocks(config.min_blocks)
        .with_shared(arena)
        .with_config([tile_items])
}

/// The counters that each thread scans.
const OWNED: usize = 4;

struct Storage {
    /// A counter for each window and lane, as far as they fit, so that lanes seldom wait for each other.
    sizes: Shared<u32>,
    cursors: Shared<u32>,
    places: Shared<u16>,
    scan: Scan<u32>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: WindowsConfig) -> Self {
        Self {
            sizes: arena.take(OWNED * config.threads),
            cursors: arena.take(OWNED * config.threads),
            places: arena.take(config.items * config.threads),
            scan: Scan::new(arena, config.threads),
        }
    }

    /// Turns the sizes into cursors, and zeroes them for the next tile. Has barriers on both sides.
    #[inline(always)]
    fn place_cursors(&self) {
        simt::barrier();
        let first = OWNED * simt::thread_index();
        let [a, b, c, d] = self.sizes.read_array::<OWNED>(first);
        self.sizes.write_array(first, [0; OWNED]);
        let start = self.scan.scan(a + b + c + d, |a, b| a + b).before.unwrap_or(0);
        self.cursors.write_array(first, [start, start + a, start + a + b, start + a + b + c]);
        simt::barrier();
    }
}

/// Orders this block's tiles.
#[inline(always)]
pub fn run<B: Bits, const LANES: usize, const ITEMS: usize>(
    params: &Params<B>,
    config: WindowsConfig,
) {
    let Params { counts, parts, .. } = *params;
    let (samples, thread) = (params.length.of(params.samples), simt::thread_index());
    let binning =
        Inspection::new(config.threads).prepare(&params.bins, samples.len(), params.length);
    let mut bin = grid_thread() as usize;
    while bin < counts.len() {
        counts.write(bin, 0);
        bin += grid_threads() as usize;
    }

    let storage = Storage::new(&mut Arena::new(), config);
    storage.sizes.write_array(OWNED * thread, [0; OWNED]);
    simt::barrier();

    // Dropped samples go to one more window, at the end.
    let (windows, tile_items) = (parts.windows, storage.places.len());
    let room = (storage.sizes.len() as u32 / (windows + 1)).min(BinTable::MAX_COPIES as u32);
    let copies = 1 << room.ilog2();
    let counter = |bin: u32| {
        let window = if bin < counts.len() as u32 { bin >> parts.window_bits } else { windows };
        (window * copies + (thread as u32 & (copies - 1))) as usize
    };
    let start_of = |window: usize| match window * copies as usize {
        0 => 0,
        next => storage.cursors.read(next - 1),
    };

    let (tiles, mut tile) = (samples.len().div_ceil(tile_items), simt::block_index());
    let (mut own_samples, mut own_tiles) = (0, 0);
    while tile < tiles {
        prefetch_tile(samples, tile, tile_items, config.prefetch * simt::grid_blocks());
        let bins = bins_of::<B, LANES, ITEMS>(tile_of(samples, tile, tile_items), binning);
        for item in 0..ITEMS {
            storage.sizes.fetch_add(counter(bins[item]), 1);
        }
        storage.place_cursors();
        for item in 0..ITEMS {
            let place = storage.cursors.fetch_add(counter(bins[item]), 1);
            storage.places.write(swizzle(place as usize), bins[item] as u16);
        }
        simt::barrier();

        // Each cursor has reached the start of the next.
        let target = parts.places.slice(tile * tile_items, tile_items);
        for_each_index((start_of(windows as usize) as usize).div_ceil(PLACES), |vector| {
            let first = vector * PLACES / 2;
            target
                .cast::<u32>()
                .write_array::<4>(first, storage.places.cast().read_array(swizzle(2 * first) / 2));
        });
        if thread < windows as usize {
            let (start, end) = (start_of(thread), start_of(thread + 1));
            parts.ends.write(thread * tiles + tile, end as u16);
            (own_samples, own_tiles) =
                (own_samples + end - start, own_tiles + u32::from(start < end));
        }
        tile += simt::grid_blocks();
    }
    if own_samples != 0 {
        parts.totals.fetch_add(2 * thread, own_samples);
        parts.totals.fetch_add(2 * thread + 1, own_tiles);
    }
}

/// Where a place is kept in workgroup memory. If a tile has just one window, the lanes' cursors are a
/// power of two apart, and would all be in one bank. Vectors stay whole.
#[inline(always)]
fn swizzle(place: usize) -> usize {
    let place = place as u32;
    (place ^ (place >> 8 & 7) << PLACES.ilog2()) as usize
}

/// The bins of this thread's share of a tile, in no stated order.
#[inline(always)]
fn bins_of<B: Bits, const LANES: usize, const ITEMS: usize>(
    tile: Global<B>,
    binning: impl Binning<Sample = B>,
) -> [u32; ITEMS] {
    let (thread, threads) = (simt::thread_index(), simt::block_threads());
    let (mut samples, is_full) = ([B::ZERO; ITEMS], tile.len() == ITEMS * threads);
    // Counted from this thread's first, so that the places of the others are constants.
    let own = tile.skip(thread.min(tile.len()));
    let exists = |item: usize| ((item * threads) as u32) < own.len() as u32;
    if is_full && tile.is_vector_aligned() {
        for vector in 0..ITEMS / LANES {
            let loaded = tile.read_array::<LANES>((vector * threads + thread) * LANES);
            for lane in 0..LANES {
                samples[vector * LANES + lane] = loaded[lane];
            }
        }
    } else {
        for item in 0..ITEMS {
            if exists(item) {
                samples[item] = own.read(item * threads);
            }
        }
    }

    // A few at a time, which bounds the registers that a search of edges takes.
    const GROUP: usize = 4;
    let mut bins = [0; ITEMS];
    macro_rules! groups {
        ($($group:literal)*) => {$(
            if $group * GROUP < ITEMS {
                let first = $group * GROUP % ITEMS;
                let found = binning.bins::<GROUP>(core::array::from_fn(|at| samples[first + at]));
                for at in 0..GROUP {
                    bins[first + at] = found[at];
                }
            }
        )*};
    }
    // Written out, since a loop this large would not be unrolled, and the arrays would go to the stack.
    const { assert!(ITEMS <= 8 * GROUP, "a thread takes at most 32 samples") };
    groups!(0 1 2 3 4 5 6 7);
    if !is_full {
        for item in 0..ITEMS {
            if !exists(item) {
                bins[item] = DROPPED;
            }
        }
    }
    bins
}
