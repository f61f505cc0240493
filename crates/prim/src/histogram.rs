//! Histograms.

use crate::{Call, Element, Error, Result, cpu, gpu};
use offload::{Slice, SliceMut};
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
    let (call, samples, counts) = (call.into(), samples.into(), counts.into());
    let bins = u32::try_from(counts.len()).ok().filter(|&bins| bins > 0);
    let bins = bins.ok_or(Error::BinCount { bins: counts.len() })?;
    let binning = match range.is_empty() {
        true => Err("the low level must be below the high one"),
        false => T::binning(range.clone(), bins),
    };
    let binning =
        binning.map_err(|reason| Error::Levels { range: format!("{range:?}"), bins, reason })?;

    let queue = call.queue;
    if !call.is_cpu() {
        return gpu::histogram(call, queue.global(samples)?.cast(), counts, binning);
    }
    let samples = &queue.host(samples)?[..call.host_len(samples.len())?];
    let counts = queue.host_mut(counts)?;
    if !call.is_measuring() {
        counts.fill(0);
        if let Some(binning) = binning {
            cpu::histogram(bytemuck::cast_slice(samples), counts, binning);
        }
    }
    Ok(())
}
