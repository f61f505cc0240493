//! What a histogram adds up, and where.

use super::bins::{Bins, expect_bins};
use crate::accumulate::{Values, expect_foldable};
use crate::error::expect_len;
use crate::route::Route;
use crate::{Call, Element, Result, cpu, gpu};
use offload::{Slice, SliceMut};
use prim_kernels::device::Rows;
use prim_kernels::device::accumulate::{Fold, Target};
use prim_kernels::number::Numbers;

/// A histogram's output, with an item for each bin. A buffer or slice of `u64` converts into counts.
#[derive(Debug)]
#[must_use]
pub struct Totals<'a> {
    pub(super) output: SliceMut<'a, u64>,
    pub(super) weights: Option<Values<'a>>,
}

impl<'a> Totals<'a> {
    /// The sum of the weights of each bin's samples, in 64 bits. There is a weight for each sample,
    /// and under 2^32 of them.
    ///
    /// Integers wrap. Float sums have the same bits on every run, and an error within that of a
    /// running sum in `f64`. A weight that is NaN or infinite affects its own bin alone.
    ///
    /// ```
    /// # let queue = offload::Device::best()?.queue()?;
    /// let (shops, sales) = (queue.upload(&[2u32, 0, 2])?, queue.upload(&[1.5f32, 4.0, 0.25])?);
    /// let mut sums = queue.alloc(3)?;
    /// prim::histogram_even(&queue, &shops, prim::Totals::weighted(&sales, &mut sums), 0..3)?;
    /// assert_eq!(queue.download(&sums)?, [4.0, 0.0, 1.75]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn weighted<W: Element>(
        weights: impl Into<Slice<'a, W>>,
        sums: impl Into<SliceMut<'a, W::Wide>>,
    ) -> Self {
        let output = sums.into().cast().expect("every wide type has the layout of `u64`");
        Self { output, weights: Some(Values::new(weights.into())) }
    }
}

impl<'a, S: Into<SliceMut<'a, u64>>> From<S> for Totals<'a> {
    fn from(counts: S) -> Self {
        Self { output: counts.into(), weights: None }
    }
}

pub(super) fn sum_weights<'a, T: Element>(
    call: Call<'_>,
    samples: Slice<'_, T>,
    bins: Bins<'a, T>,
    weights: Values<'a>,
    mut sums: SliceMut<'a, u64>,
) -> Result<()> {
    let (queue, samples) = (call.queue, samples.cast::<T::Bits>()?);
    bins.check(sums.len())?;
    expect_len("weights", weights.len(), samples.len())?;
    expect_foldable("weights", samples.len())?;
    match call.route(samples.len())? {
        Route::Gpu(call) => {
            let values = weights.global(queue)?;
            let numbers = Numbers::new(queue.global_mut(&mut sums)?.cast(), 8, values.format);
            let accumulation = gpu::Accumulation {
                samples: queue.global(samples)?,
                bins: bins.any(sums.len(), |edges| queue.global(edges))?,
                bin_count: expect_bins(sums.len())?,
                are_indices: false,
                values,
                fold: Fold::Sum,
                target: Target { numbers, rows: Rows::NONE },
            };
            accumulation.launch(call, || queue.zero(sums))
        }
        Route::Cpu(host) => {
            let bins = bins.any(sums.len(), |edges| queue.host(edges))?;
            cpu::check_edges(&bins)?;
            let (samples, weights) = (host.items(samples)?, weights.host(queue)?);
            let sums = queue.host_mut(sums)?;
            sums.fill(0);
            let find = cpu::bin_finder(samples, cpu::survey(&bins, samples.len()));
            cpu::sum_by_bin(samples.len(), &find, weights, sums);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
