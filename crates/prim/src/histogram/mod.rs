//! Histograms.

mod bins;
mod channel;
mod pixels;
mod totals;

pub use bins::{Edges, Levels};
pub use channel::Channel;
pub use pixels::Pixels;
pub use totals::Totals;

use crate::input::{Input, Stage, as_slices, fused};
use crate::route::Route;
use crate::{Call, Element, Result, cpu, gpu};
use bins::Bins;
use offload::{Slice, SliceMut};
use prim_kernels::closure::Closure;
use prim_kernels::device::histogram::channels::MAX_CHANNELS;
use prim_kernels::source::{Mapped, Source};

/// Divides `range` into as many equal bins as `counts` has items, and sets each count to the number
/// of samples in its bin, or to the [sum of their weights](Totals::weighted).
///
/// Every bin is `[low, high)`, but with `..=` the last also has its end. Samples outside the range and
/// NaN are dropped.
/// Integer bins are exact, whether or not the range divides evenly. Float bin `i` starts at
/// `low + i * ((high - low) / bins)`, worked out in `f64`.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let samples = queue.upload(&[0u8, 63, 64, 255])?;
/// let mut counts = queue.alloc(4)?;
/// prim::histogram_even(&queue, &samples, &mut counts, 0..256)?;
/// assert_eq!(queue.download(&counts)?, [2, 1, 0, 1]);
///
/// let marks = queue.upload(&[1.0f32, 2.0, 4.0, 5.0])?;
/// prim::histogram_even(&queue, &marks, &mut counts, 1.0..=5.0)?;
/// assert_eq!(queue.download(&counts)?, [1, 1, 0, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn histogram_even<'a, T: Element>(
    call: impl Into<Call<'a>>,
    samples: impl Input<T>,
    counts: impl Into<Totals<'a>>,
    range: impl Into<Levels<T::Level>>,
) -> Result<()> {
    one_channel(call.into(), samples, counts.into(), Bins::Even(range.into()))
}

/// Sets `counts[i]` to the number of samples in `[edges[i], edges[i + 1])`.
///
/// Edges are `u64`, `i64` or `f64`, one more than the counts, and are compared with samples exactly.
/// Samples outside them and NaN are dropped. Edges may repeat, and floats may be infinite. An edge
/// that is NaN or below the one before is an error, which a GPU reports at the next synchronisation.
/// [`Edges`] can also close the last bin, and give integers fractional edges.
///
/// Edges that are nearly even, such as rounded ones, are found without a search.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let latencies = queue.upload(&[0.2f32, 0.7, 3.0, 42.0, 950.0])?;
/// let edges = queue.upload(&[0.0, 1.0, 10.0, f64::INFINITY])?;
/// let mut counts = queue.alloc(3)?;
/// prim::histogram_range(&queue, &latencies, &mut counts, &edges)?;
/// assert_eq!(queue.download(&counts)?, [2, 1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn histogram_range<'a, T: Element>(
    call: impl Into<Call<'a>>,
    samples: impl Input<T>,
    counts: impl Into<Totals<'a>>,
    edges: impl Into<Edges<'a, T>>,
) -> Result<()> {
    one_channel(call.into(), samples, counts.into(), Bins::Between(edges.into()))
}

/// Makes a histogram of each of the first channels of an image; on a GPU, in one pass.
///
/// Each of the `channels` has bins of its own. A pixel's samples past them are ignored. A
/// [length held on the device](Call::len) counts samples, padding included.
///
/// ```
/// use prim::{Channel, Pixels};
///
/// # let queue = offload::Device::best()?.queue()?;
/// // Two rows of one grey and alpha pixel, padded to four samples.
/// let image = queue.upload(&[10u8, 255, 0, 0, 200, 255, 0, 0])?;
/// let mut grey = queue.alloc(2)?;
/// let pixels = Pixels::new(2).region(1, 2, 4);
/// prim::histogram_channels(&queue, &image, pixels, [Channel::even(&mut grey, 0..256)])?;
/// assert_eq!(queue.download(&grey)?, [1, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn histogram_channels<'a, T: Element>(
    call: impl Into<Call<'a>>,
    samples: impl Input<T>,
    pixels: Pixels,
    channels: impl IntoIterator<Item = Channel<'a, T>>,
) -> Result<()> {
    as_slices!(call: samples);
    run(call, samples, pixels, &mut Vec::from_iter(channels))
}

fn one_channel<'a, T: Element, I: Input<T>>(
    call: Call<'_>,
    samples: I,
    Totals { mut output, weights }: Totals<'a>,
    bins: Bins<'a, T>,
) -> Result<()> {
    let stage = Stage::new(call);
    let samples = samples.bind(&stage)?;
    if const { I::FORM.is_mapped() }
        && let (Some(results), None) = (fused::results::<T, I, _>(&samples), weights)
        && count_as_computed(&stage, results, &bins, output.as_slice_mut())?
    {
        return Ok(());
    }
    let (samples, call) = (stage.stored::<T, I>(samples)?, stage.call());
    match weights {
        Some(weights) => totals::sum_weights(call, samples, bins, weights, output),
        None => run(call, samples, Pixels::new(1), &mut [Channel { counts: output, bins }]),
    }
}

/// Counts a closure's results without storing them, or gives `false` if the device has no way to.
fn count_as_computed<T: Element, F: Closure>(
    stage: &Stage<'_>,
    samples: Mapped<F, T::Bits>,
    bins: &Bins<'_, T>,
    counts: SliceMut<'_, u64>,
) -> Result<bool> {
    let queue = stage.queue;
    bins.check(counts.len())?;
    if let Some(route) = stage.route_if_cpu(samples.len())? {
        let Route::Cpu(host) = route else { return Ok(true) };
        let bins = bins.any(counts.len(), |edges| queue.host(edges))?;
        cpu::check_edges(&bins)?;
        let (samples, counts) = (samples.slice(0, host.len), queue.host_mut(counts)?);
        counts.fill(0);
        cpu::computed_histogram(samples, counts, cpu::survey(&bins, host.len));
        return host.finish().map(|()| true);
    }
    // SAFETY: the build gives these names to the histogram of the closure's results.
    let Some(instance) = (unsafe { fused::kernel::<F, _>(queue, "counts") }) else {
        return Ok(false);
    };
    let output = (bins.any(counts.len(), |edges| queue.global(edges))?, counts);
    gpu::computed_histogram(queue, || stage.call(), (samples, instance), output)
}

fn run<'a, T: Element>(
    call: Call<'_>,
    samples: Slice<'_, T>,
    pixels: Pixels,
    channels: &mut [Channel<'a, T>],
) -> Result<()> {
    let (queue, rows) = (call.queue, pixels.rows(samples.len(), channels.len())?);
    channels.iter().try_for_each(|channel| channel.bins.check(channel.counts.len()))?;
    bins::expect_bins(channels.iter().map(|channel| channel.counts.len()).sum())?;
    let samples = samples.cast::<T::Bits>()?;
    match call.route(samples.len())? {
        Route::Gpu(call) => {
            let even = channels[0].bins.even(channels[0].counts.len())?;
            let outputs = channels.iter_mut().map(|Channel { counts, bins }| {
                Ok((bins.any(counts.len(), |edges| queue.global(edges))?, counts.as_slice_mut()))
            });
            let outputs = outputs.collect::<Result<_>>()?;
            gpu::histogram(call, queue.global(samples)?, rows, outputs, even)
        }
        Route::Cpu(host) => {
            // No counts change before all the edges have passed.
            let mut outputs = [const { None }; MAX_CHANNELS];
            for (output, Channel { counts, bins }) in outputs.iter_mut().zip(channels) {
                let bins = bins.any(counts.len(), |edges| queue.host(edges))?;
                cpu::check_edges(&bins)?;
                *output = Some((bins, queue.host_mut(counts)?));
            }
            for (channel, (bins, counts)) in outputs.into_iter().flatten().enumerate() {
                counts.fill(0);
                cpu::channel_histogram(
                    host.items(samples)?,
                    rows,
                    channel,
                    counts,
                    cpu::survey(&bins, host.len),
                );
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
