//! The launches that follow a selection by rank.

use super::Kernel;
use crate::scratch::Layout;
use crate::{Call, Result};
use prim_kernels::device::quantile::successor::{self, TEAM, Tally};
use prim_kernels::device::quantile::{self, Blend};
use prim_kernels::device::top_p_flags;
use prim_kernels::instance::HasAfterRank;
use simt::Global;

/// There must be a quantile at least, and for each a sorted row that has the blend's ranks.
pub(crate) fn sorted_quantile<B: HasAfterRank>(
    call: Call<'_>,
    keys: Global<B>,
    quantiles: Global<f64>,
    blend: Blend<B>,
) -> Result<()> {
    let kernel = Kernel::load(call.queue.device(), B::QUANTILE)?;
    let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
    let row_len = keys.len() / quantiles.len();
    let params = quantile::Params { keys, row_len, tallies: Global::EMPTY, quantiles, blend };
    // SAFETY: every row has the ranks, and the grid has a thread for each row.
    unsafe { kernel.launch(queue, kernel.tiles(quantiles.len()), &params) }
}

/// There must be a quantile at least, and for each a row of `keys` and its `selected` lower key.
pub(crate) fn selected_quantile<B: HasAfterRank>(
    call: Call<'_>,
    [keys, selected]: [Global<B>; 2],
    quantiles: Global<f64>,
    blend: Blend<B>,
) -> Result<()> {
    let (queue, rows, mut layout) = (call.queue, quantiles.len(), Layout::default());
    let reader = Kernel::load(queue.device(), B::SUCCESSOR)?;
    let blender = Kernel::load(queue.device(), B::QUANTILE)?;
    let tallies = layout.add::<u64>(rows * Tally::<B>::WORDS);
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    lease.zero(tallies)?;

    let (tallies, row_len, order) = (lease.global(tallies), keys.len() / rows, blend.order);
    let (block_teams, resident) = (reader.info().threads as usize / TEAM, reader.resident_blocks());
    let row_teams = (resident * block_teams / rows).clamp(1, reader.tiles(row_len));
    let blocks = (rows * row_teams).div_ceil(block_teams).min(resident);
    let reading = successor::Params { keys, row_len, row_teams, selected, tallies, order };
    let blending = quantile::Params { keys: selected, row_len: 1, tallies, quantiles, blend };
    // SAFETY: each row has a selected key and a cleared tally, and a thread in the second grid.
    unsafe {
        reader.launch(queue, blocks, &reading)?;
        blender.launch(queue, blender.tiles(rows), &blending)
    }
}

/// There must be a row at least, a cut for each, and a flag for each weight.
pub(crate) fn top_p_flags<B: HasAfterRank>(
    call: Call<'_>,
    params: top_p_flags::Params<B>,
) -> Result<()> {
    let kernel = Kernel::load(call.queue.device(), B::TOP_P_FLAGS)?;
    let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
    // SAFETY: the lengths are as the kernel asks, and the grid covers the weights.
    unsafe { kernel.launch(queue, kernel.tiles(params.weights.len()), &params) }
}
