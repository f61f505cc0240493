//! Moves values of any size to where the passes have sorted their positions.

use super::State;
use crate::config::SearchConfig;
use crate::device::{Indices, Length, Rows};
use simt::KernelInfo;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// The values.
    pub values: Rows,
    /// Where in its span each comes from. With none, the values keep their places.
    pub positions: Indices,
    /// How many values there are.
    pub capacity: usize,
    /// How many of them count.
    pub length: Length,
    /// Says which spans the passes sorted.
    pub state: State,
}

/// This kernel's shape. Any grid works.
pub const fn info(config: SearchConfig) -> KernelInfo {
    config.info()
}

/// Moves the values of this block's share of the passes' tiles.
#[inline(always)]
pub fn run(params: &Params, _: SearchConfig) {
    let Params { values, positions, .. } = *params;
    let scope = params.state.scope(params.length.resolve(params.capacity));
    let mut index = simt::block_index();
    while index < scope.tiles as usize {
        let tile = scope.tile(index);
        values.copy(tile.span.len, |place| {
            let to = tile.span.start + place;
            Some((if positions.is_empty() { to } else { tile.origin + positions.read(to) }, to))
        });
        index += simt::grid_blocks();
    }
}
