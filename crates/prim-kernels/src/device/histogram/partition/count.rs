//! The second launch: each block counts a share of one window's places.

use super::{PLACES, Parts};
use crate::block::for_each_index;
use crate::config::WindowsConfig;
use crate::device::Length;
use crate::wave::Group;
use simt::{Arena, Global, KernelInfo, wave};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// What [`split`](super::split) left, with the window size of this kernel's [`info`].
    pub parts: Parts,
    /// How many samples there was room for.
    pub capacity: usize,
    /// How many of them count.
    pub length: Length,
    /// One count per bin, which the kernel adds to.
    pub counts: Global<u64>,
    /// A window gets a block for each this many of its samples, and one for the rest.
    pub quota: u32,
}

/// This kernel's shape, whose tile is a window. The grid needs all the blocks that the windows get.
pub const fn info(config: WindowsConfig) -> KernelInfo {
    assert!(config.window_bits <= 16, "a place in a window must fit 16 bits");
    assert!(config.count_threads.is_power_of_two(), "teams must fill a block");
    let mut arena = Arena::new();
    let window = arena.take::<u32>(1 << config.window_bits);
    KernelInfo::new(config.count_threads).with_shared(arena).with_config([window.len()])
}

/// Counts this block's share, and adds it to the output.
#[inline(always)]
pub fn run<const VECTORS: usize>(params: &Params, config: WindowsConfig) {
    let Params { parts, counts, .. } = *params;
    let Some(Share { window, part, parts: window_blocks }) = Share::find(parts, params.quota)
    else {
        return;
    };
    let table = Arena::new().take::<u32>(1 << config.window_bits);
    for_each_index(table.len() / 4, |vector| table.write_array(4 * vector, [0; 4]));
    simt::barrier();

    // A team of threads takes each tile, and is large enough to load an average one at once. But
    // the teams must be many, for where few tiles have anything, as with sorted samples.
    let average = parts.totals.read(2 * window) / parts.totals.read(2 * window + 1);
    let team = (average as usize / PLACES / VECTORS + 1).next_power_of_two().min(wave::MIN_LANES);
    let (member, team_bits) = (simt::thread_index() & (team - 1), team.trailing_zeros());
    let tiles = (params.length.resolve(params.capacity) as u32).div_ceil(parts.tile_items) as usize;

    let mut tile = (simt::thread_index() >> team_bits) * window_blocks + part;
    while tile < tiles {
        let end_of = |window: usize| u32::from(parts.ends.read(window * tiles + tile));
        let (start, end) = (if window == 0 { 0 } else { end_of(window - 1) }, end_of(window));
        let places = parts.places.skip(tile * parts.tile_items as usize).cast::<u32>();
        let (mut first, stride) = ((start as usize / PLACES + member) * PLACES, team * PLACES);
        while first < end as usize {
            let mut loaded = [[0u32; 4]; VECTORS];
            for vector in 0..VECTORS {
                if first + vector * stride < end as usize {
                    loaded[vector] = places.read_array((first + vector * stride) / 2);
                }
            }
            for vector in 0..VECTORS {
                let offset = ((first + vector * stride) as u32).wrapping_sub(start);
                for at in 0..PLACES {
                    if offset.wrapping_add(at as u32) < end - start {
                        let place = loaded[vector][at / 2] >> (16 * (at % 2));
                        table.fetch_add(place as usize % table.len(), 1);
                    }
                }
            }
            first += VECTORS * stride;
        }
        tile += (config.count_threads >> team_bits) * window_blocks;
    }

    simt::barrier();
    for_each_index(table.len(), |place| match table.read(place) {
        0 => {}
        count => _ = counts.fetch_add(window * table.len() + place, count.into()),
    });
}

/// A block is one `part` of the `parts` blocks that count a `window`.
struct Share {
    window: usize,
    part: usize,
    parts: usize,
}

impl Share {
    /// This block's, unless it is one too many. The whole wave must call it.
    #[inline(always)]
    fn find(parts: Parts, quota: u32) -> Option<Self> {
        let (mut first, mut block) = (0, simt::block_index() as u32);
        while first < parts.windows as usize {
            let window = first + wave::lane();
            let exists = window < parts.windows as usize;
            let blocks = if exists { parts.totals.read(2 * window).div_ceil(quota) } else { 0 };
            let scanned = Group::WAVE.scan(blocks, |a, b| a + b);
            if block < scanned.total {
                let lane = wave::ballot(block < scanned.inclusive).trailing_zeros() as usize;
                let [before, blocks] = wave::shuffle([scanned.inclusive - blocks, blocks], lane);
                let (part, parts) = ((block - before) as usize, blocks as usize);
                return Some(Self { window: first + lane, part, parts });
            }
            (first, block) = (first + wave::lanes(), block - scanned.total);
        }
        None
    }
}
