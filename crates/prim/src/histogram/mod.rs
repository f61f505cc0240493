//! Histograms.

mod channel;
mod pixels;

pub use channel::Channel;
pub use pixels::Pixels;

use crate::route::Route;
use crate::{Call, Element, Error, Result, cpu, gpu};
use offload::{Queue, Slice, SliceMut};
use prim_kernels::binning::{AnyBins, EvenBins};
use prim_kernels::device::histogram::Rows;
use std::ops::Range;

/// Divides `range` into as many equal bins as `counts` has items, and sets each count to the number
/// of samples in its bin.
///
/// Every bin is `[low, high)`, the last one too. Samples outside the range and NaN are dropped.
/// Integer bins are exact, whether or not the range divides evenly. Float bin `i` starts at
/// `low + i * ((high - low) / bins)`, worked out in `f64`.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let samples = queue.upload(&[0u8, 63, 64, 255])?;
/// let mut counts = queue.alloc(4)?;
/// prim::histogram_even(&queue, &samples, &mut counts, 0..256)?;
/// assert_eq!(queue.download(&counts)?, [2, 1, 0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn histogram_even<'a, T: Element>(
    call: impl Into<Call<'a>>,
    samples: impl Into<Slice<'a, T>>,
    counts: impl Into<SliceMut<'a, u64>>,
    range: Range<T::Level>,
) -> Result<()> {
    run(call.into(), samples.into(), Pixels::new(1), &mut [Channel::even(counts, range)])
}

/// Sets `counts[i]` to the number of samples in `[edges[i], edges[i + 1])`.
///
/// Edges are `u64`, `i64` or `f64`, one more than the counts, and are compared with samples exactly.
/// Samples outside them and NaN are dropped. Edges may repeat, and floats may be infinite. An edge
/// that is NaN or below the one before is an error, which a GPU reports at the next synchronisation.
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
    samples: impl Into<Slice<'a, T>>,
    counts: impl Into<SliceMut<'a, u64>>,
    edges: impl Into<Slice<'a, T::Wide>>,
) -> Result<()> {
    run(call.into(), samples.into(), Pixels::new(1), &mut [Channel::range(counts, edges)])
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
///
/// On a GPU, a histogram of 2^20 bins or more needs no scratch. With fewer it may take up to two
/// bytes a sample.
pub fn histogram_channels<'a, T: Element>(
    call: impl Into<Call<'a>>,
    samples: impl Into<Slice<'a, T>>,
    pixels: Pixels,
    channels: impl IntoIterator<Item = Channel<'a, T>>,
) -> Result<()> {
    run(call.into(), samples.into(), pixels, &mut Vec::from_iter(channels))
}

fn run<'a, T: Element>(
    call: Call<'a>,
    samples: Slice<'a, T>,
    pixels: Pixels,
    channels: &mut [Channel<'a, T>],
) -> Result<()> {
    let (queue, rows) = (call.queue, pixels.rows(samples.len(), channels.len())?);
    let is_plain = rows.channels == 1 && rows.width == rows.stride && rows.end == samples.len();
    let plain = if is_plain { channels[0].even_bins()? } else { None };
    if plain.is_none() {
        channels.iter().try_for_each(|channel| channel.any_bins(Ok).map(drop))?;
    }
    match call.route(samples.len())? {
        Route::Gpu(call) => {
            let outputs = channels.iter_mut().map(|channel| {
                let bins = match plain {
                    Some(bins) => bins.any(T::ENCODING.into()),
                    None => channel.any_bins(|edges| queue.global(edges))?,
                };
                Ok((bins, channel.counts.as_slice_mut()))
            });
            let outputs = outputs.collect::<Result<_>>()?;
            gpu::histogram(call, queue.global(samples)?.cast(), rows, outputs, plain)
        }
        Route::Cpu(host) => {
            let samples = host.items(samples)?;
            let Some(bins) = plain else { return on_cpu(queue, samples, rows, channels) };
            let counts = queue.host_mut(&mut channels[0].counts)?;
            counts.fill(0);
            cpu::histogram(bytemuck::cast_slice(samples), counts, bins);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}

fn on_cpu<T: Element>(
    queue: &Queue,
    samples: &[T],
    rows: Rows,
    channels: &mut [Channel<'_, T>],
) -> Result<()> {
    let outputs = channels.iter_mut().map(|channel| {
        let bins = channel.any_bins(|edges| queue.host(edges))?;
        Ok((bins, queue.host_mut(&mut channel.counts)?))
    });
    let outputs = outputs.collect::<Result<Vec<_>>>()?;
    for (bins, _) in &outputs {
        if let AnyBins::Between(edges, format) = bins
            && let Some(bin) = edges.windows(2).position(|bin| !format.in_order(bin[0], bin[1]))
        {
            return Err(Error::UnsortedEdges { bin });
        }
    }
    for (channel, (bins, counts)) in outputs.into_iter().enumerate() {
        counts.fill(0);
        cpu::channel_histogram(bytemuck::cast_slice(samples), rows, channel, counts, bins);
    }
    Ok(())
}
