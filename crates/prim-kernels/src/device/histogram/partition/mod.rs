//! A histogram of many samples into more bins than workgroup memory holds, in two launches.
//!
//! The bins are divided into *windows* that do fit. [`split`] orders each tile by window, and keeps
//! only each sample's 16-bit place in its window. [`count`] then gives each window as many blocks as
//! it has samples for. No sample takes an atomic on global memory, so skew costs nothing.

pub mod count;
pub mod split;

use simt::Global;

/// Places move this many to a vector.
const PLACES: usize = simt::VECTOR_BYTES / size_of::<u16>();

/// What the first launch leaves for the second.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Parts {
    /// Room for whole tiles of places, aligned as a vector.
    pub places: Global<u16>,
    /// For each window and each tile, where the window's places end in the tile.
    pub ends: Global<u16>,
    /// For each window, its samples and the tiles that have any. They start at zero.
    pub totals: Global<u32>,
    /// The samples in a tile.
    pub tile_items: u32,
    /// How many windows there are.
    pub windows: u32,
    /// A window has 2 to this many bins, at most 16.
    pub window_bits: u32,
}
