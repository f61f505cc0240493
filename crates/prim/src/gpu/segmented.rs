//! The launches of the algorithms over segments.

use super::Kernel;
use crate::scratch::Layout;
use crate::{Call, Result};
use bytemuck::Zeroable;
use prim_kernels::device::segmented::sort::{self, AnyOrder, Column};
use prim_kernels::device::segmented::{Heads, Input, Runs, Segments, Tiling, reduce, scan};
use prim_kernels::instance::{HasSegmentedReduce, HasSegmentedScan, HasSegmentedSort, Instance};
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

/// `keys` and `values` are each a source and its target, which may be the same memory.
pub(crate) fn sort<E: HasSegmentedSort, K: simt::AnyBits, V: simt::AnyBits>(
    call: Call<'_>,
    keys: (Global<K>, Global<K>),
    values: Option<(Global<V>, Global<V>)>,
    segments: Segments,
    order: AnyOrder<E::Key>,
) -> Result<()> {
    let (queue, length, len) = (call.queue, super::length(&call)?, keys.0.len());
    let load = |instance| Kernel::load(queue.device(), instance);
    let (plan, sort_tiles, merge) = (load(E::PLAN)?, load(E::TILES)?, load(E::MERGE)?);
    let tiles = sort_tiles.tiles(len);

    let mut layout = Layout::default();
    let passes = sort::most_passes(segments, tiles, sort_tiles.tile_items());
    let (summary, edges) = (layout.add(sort::SUMMARY_WORDS), layout.add(tiles + 1));
    let spare = if passes > 0 { len } else { 0 };
    let (spare_keys, spare_values) = (layout.add(spare), layout.add(values.map_or(0, |_| spare)));
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    lease.zero(summary)?;

    let pass_blocks = merge.sweep_blocks(2 * len);
    let params = sort::Params {
        keys: Column::new(keys.0, keys.1, lease.global(spare_keys)),
        values: values.map_or(Column::NONE, |(source, target)| {
            Column::new(source, target, lease.global(spare_values))
        }),
        length,
        segments,
        summary: lease.global(summary),
        edges: lease.global(edges),
        pass_blocks: pass_blocks as u32,
        order,
    };
    // SAFETY: the columns are equally long, the three kernels have one tile size, and the edges
    // and the second grid cover every tile, and the third every pass.
    unsafe {
        plan.launch(queue, plan.sweep_blocks(len.max(segments.offset_count())), &params)?;
        sort_tiles.launch(queue, tiles, &params)?;
        if passes != 0 {
            merge.launch(queue, passes as usize * pass_blocks, &params)?;
        }
    }
    Ok(())
}
