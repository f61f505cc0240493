//! The launches of reductions and scans along a strided axis.

use super::Kernel;
use crate::scratch::Layout;
use crate::{Call, Result};
use bytemuck::Zeroable;
use prim_kernels::device::axis::Axis;
use prim_kernels::device::axis::reduce::{self, GROUP_ROWS};
use prim_kernels::device::axis::scan::{self, Step};
use prim_kernels::instance::{HasSegmentedReduce, HasSegmentedScan};
use simt::Global;

pub(crate) fn reduce<Op: HasSegmentedReduce>(
    call: Call<'_>,
    items: Global<Op::Item>,
    axis: Axis,
    output: Global<Op::Output>,
    operator: Op,
) -> Result<()> {
    let queue = call.queue;
    let kernel = Kernel::load(queue.device(), Op::AXIS_REDUCE)?;
    let (mut layout, mut shape) = (Layout::default(), axis);
    let rooms = [(); 2].map(|()| {
        shape = shape.in_groups_of(GROUP_ROWS);
        layout.add(if shape.len > 1 { shape.items() } else { 0 })
    });
    let Some(lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    if items.is_empty() {
        return Ok(());
    }

    let [totals, mut spare] = rooms.map(|room| lease.global(room));
    let (earlier, whole_groups) = (Global::EMPTY, false);
    let mut params =
        reduce::Params { items, earlier, axis, totals, output, whole_groups, operator };
    loop {
        // Threads that share no group read longer runs and never idle, but must be enough to fill the device.
        let unshared = reduce::Params { whole_groups: true, ..params }.blocks(&kernel.info());
        params.whole_groups = 2 * unshared >= kernel.resident_blocks();
        // SAFETY: the input has this shape, and the output a place for each column. The totals are apart
        // from the earlier ones, and shrink with each launch, so the two rooms can take turns.
        unsafe { kernel.launch(queue, params.blocks(&kernel.info()), &params) }?;
        params.axis = params.axis.in_groups_of(GROUP_ROWS);
        if params.axis.len == 1 {
            return Ok(());
        }
        (params.earlier, params.totals, spare) = (params.totals, spare, params.totals);
    }
}

/// The scan is exclusive if there is an `initial` total.
pub(crate) fn scan<Op: HasSegmentedScan>(
    call: Call<'_>,
    items: Global<Op::Item>,
    axis: Axis,
    output: Global<Op::Output>,
    initial: Option<Op::Total>,
    operator: Op,
) -> Result<()> {
    let queue = call.queue;
    let kernel = Kernel::load(queue.device(), Op::AXIS_SCAN)?;
    let steps = Step::all(axis, queue.device().compute_units() as usize);
    let mut layout = Layout::default();
    let levels = layout.add(if steps.clone().count() > 1 { scan::level_totals(axis) } else { 0 });
    let Some(lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };

    let (exclusive, initial) = (initial.is_some(), initial.unwrap_or_else(Zeroable::zeroed));
    let levels = lease.global(levels);
    for (step, threads) in steps.filter(|_| !items.is_empty()) {
        let params =
            scan::Params { items, axis, output, levels, step, initial, exclusive, operator };
        let blocks = threads.div_ceil(kernel.info().threads as usize);
        // SAFETY: the items and the output have this shape, the levels have their room, and the steps
        // come in their order.
        unsafe { kernel.launch(queue, blocks, &params) }?;
    }
    Ok(())
}
