//! Two sizes of tile in one kernel. A short input is done sooner in small tiles, which spread over
//! more compute units.

use crate::config::ScanConfig;
use simt::{Arena, KernelInfo};

/// Each thread's share of a short input's tile.
pub(super) const fn short_vectors(config: ScanConfig) -> usize {
    match config.vectors {
        13.. => 5,
        3.. => 3,
        few => few,
    }
}

/// How a loaded kernel divides its input. The grid needs a block for each tile.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// The items in a tile of a short input, and of any other.
    pub tile_items: [usize; 2],
    /// The longest input that is short.
    pub short_len: usize,
}

impl Tiling {
    /// The tiling on a device of so many `compute_units`.
    pub fn new(info: &KernelInfo, compute_units: usize) -> Self {
        const SHORT_TILES_PER_UNIT: usize = 3;
        let [usual, short, ..] = info.config.map(|word| (word as usize).max(1));
        Self { tile_items: [short, usual], short_len: SHORT_TILES_PER_UNIT * compute_units * short }
    }

    /// The most tiles that any length up to `capacity` has, and at least one.
    pub fn most_tiles(self, capacity: usize) -> usize {
        let [short, usual] = self.tile_items;
        capacity.min(self.short_len).div_ceil(short).max(capacity.div_ceil(usual)).max(1)
    }

    /// The shape of a kernel whose `usual` tile has so many items.
    pub(super) const fn info(config: ScanConfig, arena: Arena, usual: usize) -> KernelInfo {
        let short = usual / config.vectors * short_vectors(config);
        config.info(arena, usual).with_config([usual, short])
    }
}
