//! The launch of a set operation.

use super::Kernel;
use crate::{Call, Result};
use prim_kernels::device::Length;
use prim_kernels::device::sets::{Kept, Params, board_words};
use prim_kernels::instance::HasOrder;
use simt::Global;

pub(crate) fn combine_sets<C: HasOrder>(
    call: Call<'_>,
    sides: [Global<C::Item>; 2],
    right_length: Length,
    (output, count): (Global<C::Item>, Global<u64>),
    kept: Kept,
    comparator: C,
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let kernel = Kernel::load(queue.device(), C::SETS)?;
    let tiles = kernel.tiles(sides[0].len() + sides[1].len());
    super::with_board(call, board_words(tiles), |board| {
        let params = Params { sides, length, right_length, output, count, board, kept, comparator };
        // SAFETY: `count` has a word, and the grid and the board cover every tile.
        unsafe { kernel.launch(queue, tiles, &params) }
    })
}
