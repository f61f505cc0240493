//! The launches of an expansion.

use super::Kernel;
use crate::scratch::Layout;
use crate::{Call, Index, Result};
use prim_kernels::device::expand::{Params, Phase};
use prim_kernels::device::{Indices, Rows};
use prim_kernels::instance::EXPAND;
use simt::Global;

/// The outputs are `rows`, whose source is as long as `counts`, or else `numbers`. They have `room`.
pub(crate) fn expand<C: Index>(
    call: Call<'_>,
    counts: Global<C>,
    (rows, numbers): (Rows, [Indices; 2]),
    room: usize,
    total: Global<u64>,
) -> Result<()> {
    /// Blocks for each that runs at once, so that those with cheap shares make way for others.
    const OVERSUBSCRIPTION: usize = 8;
    let (queue, length) = (call.queue, super::length(&call)?);
    let kernel = Kernel::load(queue.device(), EXPAND)?;
    let (mut layout, tiles) = (Layout::default(), kernel.tiles(counts.len()));
    let ends = layout.add(tiles);
    let Some(lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    let writers = kernel.tiles(room + counts.len());
    let writers = writers.min(OVERSUBSCRIPTION * kernel.resident_blocks());
    let (counts, greatest_count, ends) = (Indices::new(counts), C::GREATEST, lease.global(ends));
    for (phase, blocks) in [(Phase::Sum, tiles), (Phase::Scan, 1), (Phase::Write, writers)] {
        let params =
            Params { counts, length, greatest_count, ends, rows, numbers, room, total, phase };
        // SAFETY: each phase has its grid, there is an end for each tile, and the outputs have `room`.
        unsafe { kernel.launch(queue, blocks, &params) }?;
    }
    Ok(())
}
