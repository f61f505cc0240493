//! Moving items of any size by index: gather and scatter.

use super::{Indices, Length, Rows};
use crate::config::SweepConfig;
use simt::{Fault, KernelInfo};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// The items. The side that is not indexed has one for each index.
    pub rows: Rows,
    /// Positions on the indexed side.
    pub indices: Indices,
    /// How many of the indices count.
    pub length: Length,
    /// The length of the indexed side. An index that is not below it is reported and skipped.
    pub limit: usize,
    /// The indices that each block takes: at most the tile of its [`info`].
    pub tile_items: usize,
    /// Whether the indexed side is the target.
    pub scatters: bool,
}

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info(config: SweepConfig) -> KernelInfo {
    KernelInfo::new(config.threads).with_config([config.threads * config.vectors])
}

/// Copies the items of one tile of indices.
#[inline(always)]
pub fn run(params: &Params, _: SweepConfig) {
    let tile_items = params.tile_items;
    let start = simt::block_index() * tile_items;
    let count = params.length.resolve(params.indices.len()).saturating_sub(start).min(tile_items);
    params.rows.copy(count, |at| {
        let index = params.indices.read(start + at);
        if index >= params.limit {
            params.length.report(Fault::IndexOutOfRange);
            return None;
        }
        Some(if params.scatters { (start + at, index) } else { (index, start + at) })
    });
}
