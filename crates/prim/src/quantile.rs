//! Medians and other quantiles.

use crate::element::Kernels;
use crate::error::expect_len;
use crate::input::{Input, Stage};
use crate::route::Route;
use crate::{Call, Element, Error, Order, Result, Segments, cpu, gpu};
use offload::{Slice, SliceMut};
use prim_kernels::bits::Encoding;
use prim_kernels::cast::Cast;
use prim_kernels::device::quantile::Blend;
use prim_kernels::instance::HasAfterRank;

/// With more quantiles than this to find, sorting does less work than a selection of each.
const MOST_SELECTIONS: usize = 2;
/// So it does for rows shorter than this.
const SHORTEST_SELECTED_ROW: usize = 512;

/// What a quantile is when it falls between two keys. These are NumPy's methods of the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The value that divides their gap as the probability does.
    Linear,
    /// The lesser key.
    Lower,
    /// The greater key.
    Higher,
    /// The nearer key; of two as near, the one of even rank.
    Nearest,
    /// Their mean. At probability 0.5, this is the median.
    Midpoint,
}

impl Interpolation {
    /// The ranks of the two keys that make a quantile of `len`, and the share of the second.
    pub fn ranks(self, probability: f64, len: usize) -> (usize, usize, f64) {
        let last = len.saturating_sub(1);
        let place = probability * last as f64;
        let (lower, upper) = match self {
            Self::Linear | Self::Midpoint => (place.floor(), place.ceil()),
            Self::Lower => (place.floor(), place.floor()),
            Self::Higher => (place.ceil(), place.ceil()),
            Self::Nearest => (place.round_ties_even(), place.round_ties_even()),
        };
        ((lower as usize).min(last), (upper as usize).min(last), place - place.floor())
    }
}

/// Finds quantiles of each row of `row_len` keys. For each of the `probabilities` in turn, `output`
/// gets a result for every row. A row with a NaN gives NaN.
///
/// One or two quantiles are selected without a sort. The call takes no length held on the device.
///
/// ```
/// use prim::Interpolation::Linear;
/// # let queue = offload::Device::best()?.queue()?;
/// let keys = queue.upload(&[4u32, 1, 3, 2, 10, 40, 30, 20])?;
/// let mut medians = queue.alloc(2)?;
/// prim::quantiles(&queue, &keys, 4, &[0.5], &mut medians, Linear)?;
/// assert_eq!(queue.download(&medians)?, [2.5, 25.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn quantiles<'a, K: Element>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    row_len: usize,
    probabilities: &[f64],
    output: impl Into<SliceMut<'a, f64>>,
    interpolation: Interpolation,
) -> Result<()> {
    let (call, mut output, segments) = (call.into(), output.into(), Segments::rows(row_len));
    call.refuse_len("quantiles")?;
    let stage = Stage::new(call);
    let keys = stage.slice(keys)?;
    let rows = segments.count(keys.len())?;
    expect_len("output", output.len(), rows.saturating_mul(probabilities.len()))?;
    if let Some(&probability) = probabilities.iter().find(|p| !(0.0..=1.0).contains(*p)) {
        return Err(Error::Probability { probability });
    }
    if output.is_empty() {
        return Ok(());
    }

    let sorts = probabilities.len() > MOST_SELECTIONS || row_len < SHORTEST_SELECTED_ROW;
    // `found` gets the sorted rows, or else the lower key of each.
    let mut found = stage.spare::<K>(if sorts { keys.len() } else { rows })?;
    let (mut call, ascending) = (stage.call(), Order::ASCENDING);
    if sorts {
        crate::segmented_sort_into(call.step(), keys, segments, &mut found, ascending)?;
    }

    let (order, widen) = (ascending.numbers::<K>()?, Cast::new(K::ENCODING, f64::ENCODING));
    let averages = interpolation == Interpolation::Midpoint;
    for (number, &probability) in probabilities.iter().enumerate() {
        let (lower, upper, weight) = interpolation.ranks(probability, row_len);
        let blend = Blend { ranks: [lower, upper], order, widen, averages, weight };
        let mut results = output.slice_mut(number * rows..(number + 1) * rows)?;
        if sorts {
            of_sorted(call.step(), found.as_slice().cast()?, results, blend)?;
            continue;
        }
        // The positions are not wanted, and the results have room for them until they are written.
        let positions = results.as_slice_mut().cast::<u64>()?;
        crate::segmented_nth(call.step(), keys, segments, lower, &mut found, positions, ascending)?;
        let selected = found.as_slice().cast()?;
        if lower == upper && !matches!(K::ENCODING, Encoding::Float { .. }) {
            // With no upper key or NaN to find, each selected key stands for its row.
            of_sorted(call.step(), selected, results, Blend { ranks: [0; 2], ..blend })?;
        } else {
            of_selected(call.step(), keys.cast()?, selected, results, blend)?;
        }
    }
    Ok(())
}

fn of_sorted<B: HasAfterRank>(
    call: Call<'_>,
    keys: Slice<'_, B>,
    results: SliceMut<'_, f64>,
    blend: Blend<B>,
) -> Result<()> {
    let queue = call.queue;
    match call.route(results.len())? {
        Route::Gpu(call) => {
            gpu::sorted_quantile(call, queue.global(keys)?, queue.global_mut(results)?, blend)
        }
        Route::Cpu(host) => {
            let rows = queue.host(keys)?.chunks(keys.len() / host.len);
            for (result, row) in host.items_mut(results)?.iter_mut().zip(rows) {
                *result = blend.of_sorted(row.len(), |rank| row[rank]);
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}

/// Finds the upper key of each row, given its `lower` one.
fn of_selected<B: HasAfterRank>(
    call: Call<'_>,
    keys: Slice<'_, B>,
    lower: Slice<'_, B>,
    results: SliceMut<'_, f64>,
    blend: Blend<B>,
) -> Result<()> {
    let queue = call.queue;
    match call.route(results.len())? {
        Route::Gpu(call) => {
            let inputs = [queue.global(keys)?, queue.global(lower)?];
            gpu::selected_quantile(call, inputs, queue.global_mut(results)?, blend)
        }
        Route::Cpu(host) => {
            let (keys, lower) = (queue.host(keys)?, queue.host(lower)?);
            let tallies = cpu::tally_rows(keys, keys.len() / host.len, lower, blend.order);
            for (row, result) in host.items_mut(results)?.iter_mut().enumerate() {
                *result = blend.of_selected(lower[row], tallies[row]);
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
