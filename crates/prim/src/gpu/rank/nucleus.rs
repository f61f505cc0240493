//! The launches of top-p.

use super::blocks::{block_size, launch_rows};
use crate::gpu::{self, Kernel};
use crate::scratch::Layout;
use crate::{Call, Result};
use prim_kernels::device::rank::nucleus::{Params, Team};
use prim_kernels::instance::{HasRows, NucleusKernels};

/// A team takes two more launches, and pays once it spares a block the read of so many tiles.
const SPARED_TILES: usize = 3;

/// Top-p of rows of under 2^32 items, whose outputs were checked.
pub(crate) fn nucleus<B: HasRows>(
    call: Call<'_>,
    kernels: NucleusKernels<B>,
    params: Params<B>,
) -> Result<()> {
    let (queue, device, rows) = (call.queue, call.queue.device(), params.rows.count());
    let row_len = params.items.len() / rows.max(1);
    let is_small = block_size(device, rows, row_len * size_of::<B>()) == 0;
    let kernel = Kernel::load(device, if is_small { kernels.small } else { kernels.large })?;
    let (tile, units) = (kernel.tile_items(), device.compute_units() as usize);
    let size = (units / rows.max(1)).min(2 * row_len / tile).max(1);
    if row_len - row_len / size < SPARED_TILES * tile {
        let Some(queue) = gpu::without_scratch(&call) else { return Ok(()) };
        let params = |first_block| Params { first_block, ..params };
        // SAFETY: the outputs have a place for each row.
        return unsafe { launch_rows(queue, &kernel, rows, params) };
    }

    let (counter, mut layout) = (Kernel::load(device, kernels.count)?, Layout::default());
    let words = layout.add(rows * Team::<B>::WORDS);
    let (keys, ties) = (layout.add(rows * tile), layout.add(rows * tile));
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    lease.zero(words)?;
    let (words, keys, ties) = (lease.global(words), lease.global(keys), lease.global(ties));
    let params = Params { team: Team { size: size as u32, words, keys, ties }, ..params };
    // SAFETY: each row has its team, a place in the outputs, zeroed words and a tile of scratch.
    unsafe {
        counter.launch(queue, rows * size, &params)?;
        kernel.launch(queue, rows * size, &params)
    }
}
