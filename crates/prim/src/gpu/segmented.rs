//! The launches of the algorithms over segments.

use super::Kernel;
use crate::{Call, Result};
use bytemuck::Zeroable;
use prim_kernels::device::segmented::long_reduce::{self, LONG_BYTES};
use prim_kernels::device::segmented::{Heads, Input, Runs, Segments, board_words, reduce, scan};
use prim_kernels::device::{Board, Tiling, rows};
use prim_kernels::instance::{HasSegmentedReduce, HasSegmentedScan, Instance};
use prim_kernels::operator::Operator;
use prim_kernels::source::Source;
use simt::Global;

/// What a scan or a reduction works on.
pub(crate) struct Segmented<'a, Op: Operator, S = Global<<Op as Operator>::Item>> {
    pub(crate) call: Call<'a>,
    pub(crate) items: S,
    pub(crate) heads: Heads,
    pub(crate) operator: Op,
}

/// A kernel for equal rows, and one for any other segments.
type Kernels<Rows, Others> = (Instance<Rows>, Instance<Others>);

impl<Op: Operator> Segmented<'_, Op> {
    pub(crate) fn scan(self, output: Global<Op::Output>, initial: Option<Op::Total>) -> Result<()>
    where
        Op: HasSegmentedScan,
    {
        self.scan_with((Op::ROW_SCAN, Op::SEGMENTED_SCAN), output, initial)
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
        if let Some((instance, segments)) = Op::LONG_REDUCE.zip(self.long_segments()) {
            return self.reduce_long(instance, segments, output, empty);
        }
        self.reduce_with((Op::ROW_REDUCE, Op::SEGMENTED_REDUCE), output, runs, empty)
    }
}

impl<Op: Operator, S: Source> Segmented<'_, Op, S> {
    pub(crate) fn scan_with(
        self,
        kernels: Kernels<rows::scan::Params<Op, S>, scan::Params<Op, S>>,
        output: Global<Op::Output>,
        initial: Option<Op::Total>,
    ) -> Result<()> {
        let (exclusive, initial) = (initial.is_some(), initial.unwrap_or_else(Zeroable::zeroed));
        if let Some(rows) = self.equal_rows() {
            let params = |input| rows::scan::Params { input, output, initial, exclusive };
            let (adapt, board_words) = (|plan, _| plan, rows::scan::board_words::<Op>);
            return self.launch_rows(kernels.0, rows, adapt, board_words, params);
        }
        self.launch(kernels.1, |input| scan::Params { input, output, initial, exclusive })
    }

    pub(crate) fn reduce_with(
        self,
        kernels: Kernels<rows::reduce::Params<Op, S>, reduce::Params<Op, S>>,
        output: Global<Op::Output>,
        runs: Runs,
        empty: Option<Op::Output>,
    ) -> Result<()> {
        let (has_empty, empty) = (empty.is_some(), empty.unwrap_or_else(Zeroable::zeroed));
        if let Some(rows) = self.equal_rows() {
            let params = |input| rows::reduce::Params { input, output, empty, has_empty };
            let (adapt, board_words) =
                (rows::Plan::serial_if_many, rows::reduce::board_words::<Op>);
            return self.launch_rows(kernels.0, rows, adapt, board_words, params);
        }
        self.launch(kernels.1, |input| reduce::Params { input, output, runs, empty, has_empty })
    }

    /// The segments, if they are ragged and long on average.
    pub(crate) fn long_segments(&self) -> Option<Segments> {
        let Heads::Segments(segments) = self.heads else { return None };
        let bytes = self.items.len().saturating_mul(size_of::<Op::Item>());
        (segments.size() == 0 && bytes >= segments.count() * LONG_BYTES).then_some(segments)
    }

    /// The operator must commute.
    pub(crate) fn reduce_long(
        self,
        instance: Instance<long_reduce::Params<Op, S>>,
        segments: Segments,
        output: Global<Op::Output>,
        empty: Option<Op::Output>,
    ) -> Result<()> {
        let (has_empty, empty) = (empty.is_some(), empty.unwrap_or_else(Zeroable::zeroed));
        let Self { call, items, operator, .. } = self;
        let (queue, length) = (call.queue, super::length(&call)?);
        let kernel = Kernel::load(queue.device(), instance)?;
        // A wave does a segment at a time, so few items still want a wave for each, or else a block.
        let own = Some(segments.count()).filter(|&count| count <= kernel.resident_blocks());
        let blocks = kernel.sweep_blocks(items.len().saturating_mul(2)).max(own.unwrap_or(0));
        let waves = blocks * (kernel.info().threads as usize).div_ceil(simt::wave::MIN_LANES);
        super::with_board(call, Board::words::<Op::Total>(waves), |board| {
            let params = long_reduce::Params {
                items,
                length,
                segments,
                output,
                board,
                empty,
                has_empty,
                operator,
            };
            // SAFETY: the output has a place for each segment, and the board a mailbox for each wave.
            unsafe { kernel.launch(queue, blocks, &params) }
        })
    }

    fn equal_rows(&self) -> Option<Segments> {
        let Heads::Segments(segments) = self.heads else { return None };
        (segments.size() != 0).then_some(segments)
    }

    fn launch_rows<P: Copy>(
        self,
        instance: Instance<P>,
        segments: Segments,
        adapt: fn(rows::Plan, usize) -> rows::Plan,
        board_words: fn(rows::Plan) -> usize,
        params: impl FnOnce(rows::Input<Op, S>) -> P,
    ) -> Result<()> {
        let Self { call, items, operator, .. } = self;
        let (queue, length) = (call.queue, super::length(&call)?);
        let kernel = Kernel::load(queue.device(), instance)?;
        let units = queue.device().compute_units() as usize;
        let plan = adapt(rows::Plan::new(&kernel.info(), segments, units), units);
        super::with_board(call, board_words(plan), |board| {
            let params = params(rows::Input { items, length, plan, board, operator });
            // SAFETY: the outputs were checked against the rows, and the plan, the grid and the board
            // are this kernel's.
            unsafe { kernel.launch(queue, plan.tiles(), &params) }
        })
    }

    fn launch<P: Copy>(
        self,
        instance: Instance<P>,
        params: impl FnOnce(Input<Op, S>) -> P,
    ) -> Result<()> {
        let Self { call, items, heads, operator } = self;
        let (queue, length) = (call.queue, super::length(&call)?);
        let kernel = Kernel::load(queue.device(), instance)?;
        let tiling = Tiling::new(&kernel.info(), queue.device().compute_units() as usize);
        let offsets =
            if let Heads::Segments(segments) = heads { segments.offset_count() } else { 0 };
        let tiles = tiling.most_tiles(items.len());
        let blocks = tiles.max(kernel.sweep_blocks(offsets));
        super::with_board(call, board_words::<Op>(tiles), |board| {
            let input =
                Input { items, length, heads, board, short_len: tiling.short_len, operator };
            // SAFETY: the heads and the outputs were checked against the items, and the grid and the
            // board cover every tile.
            unsafe { kernel.launch(queue, blocks, &params(input)) }
        })
    }
}
