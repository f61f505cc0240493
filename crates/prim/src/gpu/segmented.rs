//! The launches of the algorithms over segments.

use super::Kernel;
use crate::scratch::Layout;
use crate::{Call, Result};
use bytemuck::Zeroable;
use prim_kernels::device::segmented::scan::{self, Keep, Runs};
use prim_kernels::device::segmented::sort::{self, AnyOrder, Column};
use prim_kernels::device::segmented::{Heads, Segments};
use prim_kernels::instance::{HasSegmentedReduce, HasSegmentedSort};
use prim_kernels::operator::Operator;
use simt::Global;

/// What [`scan()`] is to make.
#[derive(Clone, Copy)]
pub(crate) enum Job<Op: Operator> {
    /// A result for each item. Exclusive if there is an `initial` total.
    Scan { initial: Option<Op::Total> },
    /// A result for each of some [`Segments`].
    Reduce { empty: Option<Op::Output> },
    /// A result for each run of keys.
    ReduceRuns(Runs),
}

pub(crate) fn scan<Op: HasSegmentedReduce>(
    call: Call<'_>,
    input: Global<Op::Item>,
    heads: Heads,
    output: Global<Op::Output>,
    job: Job<Op>,
    operator: Op,
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let kernel = Kernel::load(queue.device(), Op::SEGMENTED)?;
    let tiles = kernel.tiles(input.len());
    let offsets = if let Heads::Segments(segments) = heads { segments.offset_count() } else { 0 };
    super::with_board(call, scan::board_words::<Op>(tiles), |board| {
        let (initial, empty) = (Zeroable::zeroed(), Zeroable::zeroed());
        let (runs, keep) = (Runs::NONE, Keep::Totals);
        let mut params = scan::Params {
            input,
            length,
            heads,
            output,
            runs,
            board,
            initial,
            empty,
            keep,
            operator,
        };
        match job {
            Job::Scan { initial: None } => params.keep = Keep::Inclusive,
            Job::Scan { initial: Some(total) } => {
                (params.keep, params.initial) = (Keep::Exclusive, total)
            }
            Job::Reduce { empty: None } => {}
            Job::Reduce { empty: Some(zero) } => {
                (params.keep, params.empty) = (Keep::TotalsOrEmpty, zero)
            }
            Job::ReduceRuns(runs) => params.runs = runs,
        }
        // SAFETY: the heads and the outputs were checked against the input and the job, and the
        // grid and the board cover every tile.
        unsafe { kernel.launch(queue, tiles.max(kernel.sweep_blocks(offsets)), &params) }
    })
}

/// `keys` and `values` are each a source and its target, which may be the same memory.
pub(crate) fn sort<E: HasSegmentedSort, K, V>(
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
    let (summary, edges) = (layout.add(1), layout.add(tiles + 1));
    let spare = if passes > 0 { len } else { 0 };
    let (spare_keys, spare_values) = (layout.add(spare), layout.add(values.map_or(0, |_| spare)));
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    lease.zero(summary)?;

    let params = sort::Params {
        keys: Column::new(keys.0, keys.1, lease.global(spare_keys)),
        values: values.map_or(Column::NONE, |(source, target)| {
            Column::new(source, target, lease.global(spare_values))
        }),
        length,
        segments,
        summary: lease.global(summary),
        edges: lease.global(edges),
        pass: 0,
        order,
    };
    // SAFETY: the columns are equally long, the three kernels have one tile size, and the edges
    // and the second grid cover every tile.
    unsafe {
        plan.launch(queue, plan.sweep_blocks(len.max(segments.offset_count())), &params)?;
        sort_tiles.launch(queue, tiles, &params)?;
        (0..passes).try_for_each(|pass| {
            merge.launch(queue, merge.sweep_blocks(2 * len), &sort::Params { pass, ..params })
        })
    }
}
