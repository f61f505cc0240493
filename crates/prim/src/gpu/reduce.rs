//! The launch of a reduction.

use super::Kernel;
use crate::{Call, Result};
use bytemuck::Zeroable;
use prim_kernels::device::{Board, reduce::Params};
use prim_kernels::instance::{HasReduce, Instance};
use prim_kernels::source::Source;
use simt::Global;

pub(crate) fn reduce<Op: HasReduce, S: Source>(
    call: Call<'_>,
    (input, instance): (S, Instance<Params<Op, S>>),
    output: Global<Op::Output>,
    found: Global<u64>,
    empty: Option<Op::Output>,
    operator: Op,
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let kernel = Kernel::load(call.queue.device(), instance)?;
    let blocks = kernel.sweep_blocks(input.len());
    let (has_empty, empty) = (empty.is_some(), empty.unwrap_or_else(Zeroable::zeroed));
    super::with_board(call, Board::words::<Op::Total>(blocks), |board| {
        let params = Params { input, length, output, found, board, empty, has_empty, operator };
        // SAFETY: `output` has an item, and the board a mailbox for each block.
        unsafe { kernel.launch(queue, blocks, &params) }
    })
}
