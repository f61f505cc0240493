//! The launch of a histogram.

use super::Kernel;
use crate::scratch::{Layout, Part, Supply};
use crate::{Call, Result};
use bytemuck::Pod;
use offload::{Queue, SliceMut};
use prim_kernels::binning::AnyBins;
use prim_kernels::bits::Bits;
use prim_kernels::device::histogram::channels::{self, Channel};
use prim_kernels::device::histogram::partition::{Parts, count, split};
use prim_kernels::device::histogram::{Clearing, Counting, Limits, MAX_BLOCK_SAMPLES, Rows, any};
use prim_kernels::instance::{COUNT_WINDOWS, HasChannels, HasHistogram, Instance};
use prim_kernels::source::Source;
use simt::Global;

/// A channel's bins and counts.
type Output<'a, B> = (AnyBins<B, Global<u64>>, SliceMut<'a, u64>);

/// The grid of a kernel that counts `len` samples, of `max_blocks` at most if counters allow.
pub(super) fn counting_blocks<P: Copy>(kernel: &Kernel<P>, len: usize, max_blocks: usize) -> usize {
    kernel.sweep_blocks(len).min(max_blocks).max(len.div_ceil(MAX_BLOCK_SAMPLES))
}

/// Takes the first kernel that suits. `even` is the first output's bins, if they are equal.
pub(crate) fn histogram<B: HasChannels, Even: HasHistogram>(
    call: Call<'_>,
    samples: Global<B>,
    rows: Rows,
    mut outputs: Vec<Output<'_, B>>,
    even: Option<Even>,
) -> Result<()> {
    let (device, general) =
        (call.queue.device(), general_params(&call, samples, rows, &mut outputs)?);
    let (len, bins) = (rows.end.div_ceil(rows.stride) * rows.width, general.bins);
    let is_contiguous =
        rows.channels == 1 && rows.width == rows.stride && rows.end == samples.len();

    if let (true, Some(even)) = (is_contiguous, even) {
        let kernel = Kernel::load(device, Even::HISTOGRAM)?;
        if Limits::from_info(&kernel.info()).fits(bins) {
            return in_one_launch(call, &kernel, len, outputs, contiguous_params(&general, even));
        }
    }
    if let (true, Some(kernels)) = (is_contiguous, B::CONTIGUOUS) {
        let kernel = Kernel::load(device, kernels.any)?;
        if !Limits::from_info(&kernel.info()).fits(bins) {
            let windows = Windows {
                split: Kernel::load(device, kernels.split)?,
                count: Kernel::load(device, COUNT_WINDOWS)?,
                histogram: &general,
            };
            if windows.suit(&call) {
                return windows.launch(call);
            }
        }
        let params = contiguous_params(&general, general.channels[0].bins);
        return in_one_launch(call, &kernel, len, outputs, params);
    }
    in_one_launch(call, &Kernel::load(device, B::CHANNELS)?, len, outputs, |clearing| {
        // `..general` in a closure crashes rustc 1.95.
        let mut params = general;
        params.clearing = clearing;
        params
    })
}

/// Makes the `call`, unless the bins do not fit the kernel, and says whether it did.
pub(crate) fn computed_histogram<'a, B: Bits, S: Source>(
    queue: &Queue,
    call: impl FnOnce() -> Call<'a>,
    (samples, instance): (S, Instance<any::Params<B, S>>),
    (binning, mut output): Output<'_, B>,
) -> Result<bool> {
    let kernel = Kernel::load(queue.device(), instance)?;
    if !Limits::from_info(&kernel.info()).fits(output.len()) {
        return Ok(false);
    }
    let call = call();
    let (length, counts) = (super::length(&call)?, queue.global_mut(&mut output)?);
    let params = |clearing| Counting { samples, length, counts, binning, clearing };
    in_one_launch(call, &kernel, samples.len(), vec![(binning, output)], params).map(|()| true)
}

fn contiguous_params<B: Bits, Sample: Pod, Bins>(
    general: &channels::Params<B>,
    binning: Bins,
) -> impl FnOnce(Clearing) -> Counting<Global<Sample>, Bins> {
    let (samples, length, counts) =
        (general.samples.cast(), general.length, general.channels[0].counts);
    move |clearing| Counting { samples, length, counts, binning, clearing }
}

fn in_one_launch<B, P: Copy>(
    call: Call<'_>,
    kernel: &Kernel<P>,
    len: usize,
    outputs: Vec<Output<'_, B>>,
    params: impl FnOnce(Clearing) -> P,
) -> Result<()> {
    let (queue, limits) = (call.queue, Limits::from_info(&kernel.info()));
    let bins = outputs.iter().map(|(_, counts)| counts.len()).sum();
    let blocks = counting_blocks(kernel, len, limits.max_blocks);
    // SAFETY: each channel's bins were made for its counts, and the rows for the samples. A kernel
    // without a cache has only bins that fit.
    let launch = |clearing| unsafe { kernel.launch(queue, blocks, &params(clearing)) };
    // Once memory is busy, the wave that waits for the clearing falls far behind.
    let is_brief = limits.fits(bins) && bins <= Clearing::MAX_BINS && kernel.tiles(len) <= blocks;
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

/// A histogram of one contiguous channel, by [`partition`](prim_kernels::device::histogram::partition).
struct Windows<'a, B: Bits> {
    split: Kernel<split::Params<B>>,
    count: Kernel<count::Params>,
    histogram: &'a channels::Params<B>,
}

impl<B: Bits> Windows<'_, B> {
    fn windows(&self) -> usize {
        self.histogram.bins.div_ceil(self.count.tile_items())
    }

    fn layout(&self) -> (Layout, [Part<u16>; 2], Part<u32>) {
        let (mut layout, tiles) =
            (Layout::default(), self.split.tiles(self.histogram.samples.len()));
        let places = layout.add(tiles * self.split.tile_items());
        let (ends, totals) = (layout.add(tiles * self.windows()), layout.add(2 * self.windows()));
        (layout, [places, ends], totals)
    }

    /// Whether there are samples enough to repay two launches, and the scratch for them.
    fn suit(&self, call: &Call<'_>) -> bool {
        let (len, units) = (self.histogram.samples.len(), call.queue.device().compute_units());
        let worthwhile = (units as usize * self.split.tile_items()).max(self.histogram.bins / 2);
        let has_scratch = match &call.scratch {
            Supply::Caller(scratch) => scratch.len() >= self.layout().0.needed(),
            _ => true,
        };
        (worthwhile..1 << u32::BITS).contains(&len)
            && self.windows() < self.split.info().threads as usize
            && has_scratch
    }

    fn launch(&self, call: Call<'_>) -> Result<()> {
        let channels::Params { samples, length, .. } = *self.histogram;
        let Channel { counts, bins, .. } = self.histogram.channels[0];
        let (queue, (layout, [places, ends], totals)) = (call.queue, self.layout());
        let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
        lease.zero(totals)?;
        let (windows, window_bins) = (self.windows(), self.count.tile_items());
        let parts = Parts {
            places: lease.global(places),
            ends: lease.global(ends),
            totals: lease.global(totals),
            tile_items: self.split.tile_items() as u32,
            windows: windows as u32,
            window_bits: window_bins.ilog2(),
        };

        // Each window may end with a block that is not full, and all blocks should run at once.
        let (capacity, resident) = (samples.len(), self.count.resident_blocks());
        let full_blocks = resident.saturating_sub(windows).max(resident.div_ceil(2));
        let quota = capacity.div_ceil(full_blocks).max(window_bins / 2);
        let split = split::Params { samples, length, bins, counts, parts };
        let count = count::Params { parts, capacity, length, counts, quota: quota as u32 };
        // SAFETY: the parts were laid out for these kernels' tiles and windows, `suit` has checked
        // their limits, and the windows get no more blocks than the second grid has.
        unsafe {
            self.split.launch(queue, self.split.sweep_blocks(capacity), &split)?;
            self.count.launch(queue, windows + capacity / quota, &count)
        }
    }
}

fn zero<B>(queue: &Queue, outputs: Vec<Output<'_, B>>) -> Result<()> {
    Ok(outputs.into_iter().try_for_each(|(_, counts)| queue.zero(counts))?)
}
