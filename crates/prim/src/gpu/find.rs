//! The launches of searches.

use super::Kernel;
use crate::{Call, Result};
use offload::Device;
use prim_kernels::bits::Bits;
use prim_kernels::device::bounds::{self, Bound, staged};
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

/// The kernel whose tree suits tables of `table_len`, and `needles` in rows of `row_len`.
fn staged_kernel<C: HasOrder>(
    device: &Device,
    table_len: usize,
    (needles, row_len): (usize, usize),
) -> Result<Instance<bounds::Params<C>>> {
    /// With more items to a node, the levels that a deeper tree spares are a small part of the time.
    const MOST_STRIDE: usize = 32;
    /// Each block builds the tree, and needs this many needles to a node to repay that.
    const NODE_NEEDLES: usize = 2;
    let Some(deep) = C::DEEP_BOUNDS else { return Ok(C::STAGED_BOUNDS) };
    let nodes_of = |instance| Kernel::shape(device, instance).map(|info| staged::nodes(&info));
    let (usual, nodes) = (nodes_of(&C::STAGED_BOUNDS)?, nodes_of(&deep)?);
    let block_needles = row_len.min(needles / device.compute_units() as usize);
    let repays = block_needles >= NODE_NEEDLES * nodes.min(table_len);
    let suits = nodes > usual && (usual..=MOST_STRIDE * nodes).contains(&table_len);
    Ok(if suits && repays { deep } else { C::STAGED_BOUNDS })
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
    let instance = match is_staged {
        true => staged_kernel::<C>(device, table_len, (needles.len(), row_len))?,
        false => C::BOUNDS,
    };
    let kernel = Kernel::load(device, instance)?;
    let blocks = match is_staged {
        true => (needles.len() / row_len * kernel.tiles(row_len)).min(kernel.resident_blocks()),
        false => plain_tiles,
    };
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
