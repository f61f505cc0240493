//! The launch of a scan.

use super::Kernel;
use crate::{Call, Result};
use bytemuck::Zeroable;
use prim_kernels::device::{LookBack, Tiling, scan::Params};
use prim_kernels::instance::{HasScan, Instance};
use prim_kernels::source::Source;
use simt::Global;

pub(crate) fn scan<Op: HasScan, S: Source>(
    call: Call<'_>,
    (input, instance): (S, Instance<Params<Op, S>>),
    output: Global<Op::Output>,
    initial: Option<Op::Total>,
    operator: Op,
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let kernel = Kernel::load(call.queue.device(), instance)?;
    let tiling = Tiling::new(&kernel.info(), queue.device().compute_units() as usize);
    let (tiles, short_len) = (tiling.most_tiles(input.len()), tiling.short_len);
    let (exclusive, initial) = (initial.is_some(), initial.unwrap_or_else(Zeroable::zeroed));
    super::with_board(call, LookBack::<Op>::board_words(tiles), |board| {
        let params =
            Params { input, length, output, board, short_len, initial, exclusive, operator };
        // SAFETY: `output` is as long as `input`, and the grid and the board cover every tile.
        unsafe { kernel.launch(queue, tiles, &params) }
    })
}
