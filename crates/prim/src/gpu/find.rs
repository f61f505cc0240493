//! The launches of searches.

use super::Kernel;
use crate::{Call, Result};
use prim_kernels::device::Indices;
use prim_kernels::device::bounds::{self, Bound};
use prim_kernels::device::find::{self, Probe};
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

/// The answers are bytes for [`Bound::Presence`], and otherwise indices.
pub(crate) fn bounds<C: HasOrder, A: simt::AnyBits>(
    call: Call<'_>,
    sorted: Global<C::Item>,
    needles: Global<C::Item>,
    answers: Global<A>,
    bound: Bound,
    comparator: C,
) -> Result<()> {
    let (kernel, length) = (Kernel::load(call.queue.device(), C::BOUNDS)?, super::length(&call)?);
    let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
    let (positions, flags) = match bound {
        Bound::Presence => (Indices::EMPTY, answers.cast()),
        _ => (Indices::new(answers), Global::EMPTY),
    };
    let params = bounds::Params { sorted, needles, length, positions, flags, bound, comparator };
    // SAFETY: there are as many answers as needles.
    unsafe { kernel.launch(queue, kernel.tiles(needles.len()), &params) }
}
