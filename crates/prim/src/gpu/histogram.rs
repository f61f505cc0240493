//! The launch of a histogram.

use super::Kernel;
use crate::scratch::{Layout, Supply};
use crate::{Call, Result};
use offload::{Queue, SliceMut};
use prim_kernels::binning::AnyBins;
use prim_kernels::device::histogram::channels::{self, Channel};
use prim_kernels::device::histogram::{
    Clearing, Limits, MAX_BLOCK_SAMPLES, Params, Rows, Strategy, private,
};
use prim_kernels::instance::{HasChannels, HasHistogram, Instance};
use simt::Global;

/// A channel's bins and counts.
type Output<'a, B> = (AnyBins<B, Global<u64>>, SliceMut<'a, u64>);

/// The grid of a kernel that counts `len` samples, of `max_blocks` at most if counters allow.
pub(super) fn counting_blocks<P: Copy>(kernel: &Kernel<P>, len: usize, max_blocks: usize) -> usize {
    kernel.sweep_blocks(len).min(max_blocks).max(len.div_ceil(MAX_BLOCK_SAMPLES))
}

/// `plain` has the same bins as the one output, if they are equal and every sample counts.
pub(crate) fn histogram<B: HasChannels, Even: HasHistogram>(
    call: Call<'_>,
    samples: Global<B>,
    rows: Rows,
    mut outputs: Vec<Output<'_, B>>,
    plain: Option<Even>,
) -> Result<()> {
    let general = general_params(&call, samples, rows, &mut outputs)?;
    let Some(binning) = plain else {
        // `..general` in a closure crashes rustc 1.95.
        let params = |clearing| {
            let mut params = general;
            params.clearing = clearing;
            params
        };
        return count(call, B::CHANNELS, params, general, outputs);
    };
    let (samples, length, counts) = (samples.cast(), general.length, general.channels[0].counts);
    let params = |clearing| Params { samples, length, counts, clearing, binning };
    count(call, Even::HISTOGRAM, params, general, outputs)
}

/// Launches `instance`, unless its config prefers private tables. `params` and `general` are the
/// same histogram.
fn count<B: HasChannels, P: Copy>(
    call: Call<'_>,
    instance: Instance<P>,
    params: impl FnOnce(Clearing) -> P,
    general: channels::Params<B>,
    outputs: Vec<Output<'_, B>>,
) -> Result<()> {
    let (queue, device) = (call.queue, call.queue.device());
    let channels::Params { rows, bins, .. } = general;
    let len = rows.end.div_ceil(rows.stride) * rows.width;
    let kernel = Kernel::load(device, instance)?;
    let limits = Limits::from_info(&kernel.info());
    let strategy = limits.strategy(bins, len, device.compute_units() as usize);
    if let (Strategy::Private, Some(instance)) = (strategy, B::PRIVATE) {
        return with_private_tables(call, instance, general, len, outputs);
    }

    let blocks = counting_blocks(&kernel, len, limits.max_blocks);
    // SAFETY: each channel's bins were made for its counts, and the rows for the samples.
    let launch = |clearing| unsafe { kernel.launch(queue, blocks, &params(clearing)) };
    // Once memory is busy, the wave that waits for the clearing falls far behind.
    let is_brief =
        strategy == Strategy::Shared && bins <= Clearing::MAX_BINS && kernel.tiles(len) <= blocks;
    match call.scratch {
        Supply::Measure(_) => Ok(()),
        // A board in the caller's scratch would itself need clearing.
        Supply::Pool if is_brief => super::with_board(call, Clearing::BOARD_WORDS, |board| {
            launch(Clearing::ByFirstBlock(board))
        }),
        _ => zero(queue, outputs).and_then(|()| launch(Clearing::Done)),
    }
}

fn general_params<B: HasChannels>(
    call: &Call<'_>,
    samples: Global<B>,
    rows: Rows,
    outputs: &mut [Output<'_, B>],
) -> Result<channels::Params<B>> {
    let bins = outputs.iter().map(|(_, counts)| counts.len()).sum();
    let mut channels =
        [Channel { counts: Global::EMPTY, first_bin: bins, bins: AnyBins::Unreachable }; _];
    let (active, mut first_bin) = (outputs.len(), 0);
    for (channel, (bins, counts)) in channels.iter_mut().zip(outputs) {
        *channel = Channel { counts: call.queue.global_mut(counts)?, first_bin, bins: *bins };
        first_bin += channel.counts.len();
    }
    let (length, clearing) = (super::length(call)?, Clearing::Done);
    Ok(channels::Params { samples, length, rows, clearing, bins, active, channels })
}

fn with_private_tables<B: HasChannels>(
    call: Call<'_>,
    instance: Instance<private::Params<B>>,
    histogram: channels::Params<B>,
    len: usize,
    outputs: Vec<Output<'_, B>>,
) -> Result<()> {
    let (queue, device) = (call.queue, call.queue.device());
    let kernel = Kernel::load(device, instance)?;
    let blocks = counting_blocks(&kernel, len, device.compute_units() as usize);
    let mut layout = Layout::default();
    let tables = layout.add::<u32>(blocks * histogram.bins);
    let Some(lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    zero(queue, outputs)?;
    let params = private::Params { histogram, tables: lease.global(tables) };
    // SAFETY: each block has a table, each channel's bins were made for its counts, and the rows for
    // the samples.
    unsafe { kernel.launch(queue, blocks, &params) }
}

fn zero<B>(queue: &Queue, outputs: Vec<Output<'_, B>>) -> Result<()> {
    Ok(outputs.into_iter().try_for_each(|(_, counts)| queue.zero(counts))?)
}
