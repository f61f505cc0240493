//! The launches that follow a selection by rank.

use super::Kernel;
use crate::{Call, Result};
use prim_kernels::device::{quantile, top_p_flags};
use prim_kernels::instance::HasAfterRank;

/// The keys must reach every row's columns.
pub(crate) fn quantile<B: HasAfterRank>(call: Call<'_>, params: quantile::Params<B>) -> Result<()> {
    let kernel = Kernel::load(call.queue.device(), B::QUANTILE)?;
    let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
    // SAFETY: the keys reach every row's columns, and the grid has a thread for each row.
    unsafe { kernel.launch(queue, kernel.tiles(params.quantiles.len()), &params) }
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
