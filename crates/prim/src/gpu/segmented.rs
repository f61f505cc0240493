//! The launches of the algorithms over segments.

use super::Kernel;
use crate::{Call, Result};
use bytemuck::Zeroable;
use prim_kernels::device::segmented::{Heads, Input, Runs, Tiling, reduce, scan};
use prim_kernels::instance::{HasSegmentedReduce, HasSegmentedScan, Instance};
use prim_kernels::operator::Operator;
use simt::Global;

/// What a scan or a reduction works on.
pub(crate) struct Segmented<'a, Op: Operator> {
    pub(crate) call: Call<'a>,
    pub(crate) items: Global<Op::Item>,
    pub(crate) heads: Heads,
    pub(crate) operator: Op,
}

impl<Op: Operator> Segmented<'_, Op> {
    /// The scan is exclusive if there is an `initial` total.
    pub(crate) fn scan(self, output: Global<Op::Output>, initial: Option<Op::Total>) -> Result<()>
    where
        Op: HasSegmentedScan,
    {
        let (exclusive, initial) = (initial.is_some(), initial.unwrap_or_else(Zeroable::zeroed));
        let params = |input| scan::Params { input, output, initial, exclusive };
        self.launch(Op::SEGMENTED_SCAN, params)
    }

    pub(crate) fn reduce(
        self,
        output: Global<Op::Output>,
        runs: Runs,
        empty: Option<Op::Output>,
    ) -> Result<()>
    where
        Op: HasSegmentedReduce,
    {
        let (has_empty, empty) = (empty.is_some(), empty.unwrap_or_else(Zeroable::zeroed));
        let params = |input| reduce::Params { input, output, runs, empty, has_empty };
        self.launch(Op::SEGMENTED_REDUCE, params)
    }

    fn launch<P: Copy>(
        self,
        instance: Instance<P>,
        params: impl FnOnce(Input<Op>) -> P,
    ) -> Result<()> {
        let Self { call, items, heads, operator } = self;
        let (queue, length) = (call.queue, super::length(&call)?);
        let kernel = Kernel::load(queue.device(), instance)?;
        let tiling = Tiling::new(&kernel.info(), queue.device().compute_units() as usize);
        let offsets =
            if let Heads::Segments(segments) = heads { segments.offset_count() } else { 0 };
        let blocks = tiling.most_tiles(items.len()).max(kernel.sweep_blocks(offsets));
        super::with_board(call, tiling.board_words::<Op>(items.len()), |board| {
            let input =
                Input { items, length, heads, board, short_len: tiling.short_len, operator };
            // SAFETY: the heads and the outputs were checked against the items, and the grid and the
            // board cover every tile.
            unsafe { kernel.launch(queue, blocks, &params(input)) }
        })
    }
}
