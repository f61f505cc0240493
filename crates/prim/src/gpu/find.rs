//! The launches of searches.

use super::Kernel;
use crate::{Call, Result};
use prim_kernels::bits::Bits;
use prim_kernels::device::bounds::{self, Bound};
use prim_kernels::device::find::{self, Probe};
use prim_kernels::device::{Indices, Length, tile_items};
use prim_kernels::instance::{HasOrder, Instance};
use simt::Global;

pub(crate) fn find<P: Probe>(
    call: Call<'_>,
    items: Global<P::Item>,
    wanted: Global<P::Item>,
    position: Global<u64>,
    probe: P,
    instance: Instance<find::Params<P>>,
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let kernel = Kernel::load(queue.device(), instance)?;
    let blocks = kernel.sweep_blocks(items.len());
    super::with_board(call, find::board_words(blocks), |board| {
        let params = find::Params { items, length, wanted, position, board, probe };
        // SAFETY: `position` has a word, and the board was sized for this grid.
        unsafe { kernel.launch(queue, blocks, &params) }
    })
}

/// Each `row_len` needles are searched for in the next `table_len` items. The answers are bytes for
/// [`Bound::Presence`], and otherwise indices.
pub(crate) fn bounds<C: HasOrder, A: Bits>(
    call: Call<'_>,
    (sorted, table_len, table_length): (Global<C::Item>, usize, Length),
    (needles, row_len): (Global<C::Item>, usize),
    answers: Global<A>,
    bound: Bound,
    comparator: C,
) -> Result<()> {
    let (device, length) = (call.queue.device(), super::length(&call)?);
    let tile_of = |instance| Kernel::shape(device, &instance).map(|info| tile_items(&info));
    let (plain_tile, staged_tile) = (tile_of(C::BOUNDS)?, tile_of(C::STAGED_BOUNDS)?);
    let plain_tiles = needles.len().div_ceil(plain_tile).max(1);
    let staged_tiles = needles.len() / row_len * row_len.div_ceil(staged_tile);
    // A tree pays once the plain kernel would fill the device, if rows are long enough to fill tiles.
    let units = device.compute_units() as usize;
    let pays = plain_tiles >= 4 * units && 2 * row_len >= staged_tile;
    // Below the tree, each step waits for memory: only many blocks hide that.
    let hides_latency = table_len <= staged_tile || staged_tiles >= 2 * units;
    let is_staged = pays && hides_latency && table_len <= bounds::SHORT_TABLE;
    let kernel = Kernel::load(device, if is_staged { C::STAGED_BOUNDS } else { C::BOUNDS })?;
    let blocks = if is_staged { staged_tiles.min(kernel.resident_blocks()) } else { plain_tiles };
    let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
    let (positions, flags) = match bound {
        Bound::Presence => (Indices::EMPTY, answers.cast()),
        _ => (Indices::new(answers), Global::EMPTY),
    };
    let params = bounds::Params {
        sorted,
        table_len,
        table_length,
        needles,
        row_len,
        length,
        positions,
        flags,
        bound,
        comparator,
    };
    // SAFETY: there is a table for each row, an answer for each needle, and the kernel's own grid.
    unsafe { kernel.launch(queue, blocks, &params) }
}
