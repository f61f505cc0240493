//! The launches of a batched copy: a scan of the lengths, and the copy.

use super::Kernel;
use crate::scratch::Layout;
use crate::{Call, Index, Result};
use bytemuck::Zeroable;
use prim_kernels::device::batched_copy::{Params, RANGE_COST};
use prim_kernels::device::{Board, Indices, LookBack, Tiling, scan};
use prim_kernels::instance::{BATCHED_COPY, HasScan};
use simt::Global;

/// `ranges` are the starts in the source, the starts in the target, and the lengths.
pub(crate) fn batched_copy<T: simt::AnyBits, I: Index>(
    call: Call<'_>,
    source: Global<T>,
    target: Global<T>,
    ranges @ [_, _, lengths]: [Global<I>; 3],
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let sum = Kernel::load(queue.device(), I::WideSum::SCAN)?;
    let copy = Kernel::load(queue.device(), BATCHED_COPY)?;
    let tiling = Tiling::new(&sum.info(), queue.device().compute_units() as usize);
    let tiles = tiling.most_tiles(lengths.len());
    let mut layout = Layout::default();
    let board = layout.add(LookBack::<I::WideSum>::board_words(tiles));
    let ends = layout.add::<u64>(lengths.len());
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    lease.zero(board)?;

    let ends = lease.global(ends);
    let params = scan::Params {
        input: lengths.cast(),
        length,
        output: ends.cast(),
        board: Board::new(lease.global(board), 1),
        short_len: tiling.short_len,
        initial: Zeroable::zeroed(),
        exclusive: false,
        operator: I::wide_sum(),
    };
    // SAFETY: there is an end for each length, and the grid and the board cover every tile.
    unsafe { sum.launch(queue, tiles, &params) }?;

    let capacities = [source.len(), target.len()];
    let (source, target) = (source.cast(), target.cast());
    let blocks = copy.sweep_blocks(target.len() + lengths.len() * RANGE_COST);
    let [source_starts, target_starts, lengths] = ranges.map(Indices::new);
    let params = Params {
        source,
        target,
        capacities,
        source_starts,
        target_starts,
        lengths,
        ends,
        length,
        item_bytes: size_of::<T>(),
    };
    // SAFETY: the four arrays of the ranges are equally long, and the kernel checks what they hold.
    unsafe { copy.launch(queue, blocks, &params) }
}
