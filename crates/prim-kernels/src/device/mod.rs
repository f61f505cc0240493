//! Whole algorithms: for each kernel its parameters, its shape and its body.
//!
//! No kernel assumes anything about the order in which blocks start. A block only ever waits for
//! one that drew an earlier [ticket](Board::draw_ticket), and so is already running.

pub mod accumulate;
pub mod axis;
pub mod batched_copy;
mod board;
pub mod bounds;
mod chunk;
mod columns;
pub mod expand;
pub mod find;
mod fold;
pub mod gather;
pub mod histogram;
mod length;
mod look_back;
pub mod merge;
pub mod nth;
mod pieces;
mod prefix;
pub mod quantile;
pub mod rank;
pub mod reduce;
pub mod rows;
pub mod scan;
pub mod segmented;
pub mod select;
pub mod sets;
pub mod sort;
pub mod store;
pub mod strided;
pub(crate) mod sweep;
mod tiling;
pub mod top_p_flags;
pub mod transform;

pub use board::{Board, Mailboxes};
pub use chunk::Chunk;
pub use columns::{Indices, Rows};
pub use length::Length;
pub use look_back::LookBack;
pub(crate) use sweep::sweep_share;
pub use sweep::{Visitor, sweep};
pub use tiling::Tiling;

use crate::source::Source;
use simt::KernelInfo;

/// The items that one block of a kernel takes at a time. Every kernel here says so first in its config.
pub const fn tile_items(info: &KernelInfo) -> usize {
    info.config[0] as usize
}

/// The part of `items` that tile number `tile` covers.
#[inline(always)]
pub fn tile_of<S: Source>(items: S, tile: usize, tile_items: usize) -> S {
    let start = tile * tile_items;
    items.slice(start, tile_items.min(items.len() - start))
}

/// Asks the cache for the tile that lies `ahead` tiles past `tile`, unless `ahead` is 0.
///
/// The block that takes that tile then gets it quickly and, above all, predictably: one slow load
/// holds up every tile behind it.
#[inline(always)]
pub fn prefetch_tile(items: impl Source, tile: usize, tile_items: usize, ahead: usize) {
    let start = (tile + ahead) * tile_items;
    if ahead != 0 && simt::thread_index() == 0 && start + tile_items <= items.len() {
        items.slice(start, tile_items).prefetch();
    }
}
