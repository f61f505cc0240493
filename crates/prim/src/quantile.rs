//! Medians and other quantiles.

use crate::element::Kernels;
use crate::error::expect_len;
use crate::input::{Input, Stage};
use crate::route::Route;
use crate::{Call, Element, Error, Max, Order, Result, Segments, gpu};
use offload::{Slice, SliceMut};
use prim_kernels::bits::Encoding;
use prim_kernels::cast::Cast;
use prim_kernels::device::quantile::{Blend, Params};
use prim_kernels::instance::HasAfterRank;

/// With more ranks than this to find, sorting does less work than a selection of each.
const MOST_SELECTIONS: usize = 4;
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
/// A few quantiles are selected without a sort. The call takes no length held on the device.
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

    let pairs = Vec::from_iter(probabilities.iter().map(|&p| interpolation.ranks(p, row_len)));
    let mut ranks = Vec::from_iter(pairs.iter().flat_map(|&(lower, upper, _)| [lower, upper]));
    ranks.sort_unstable();
    ranks.dedup();
    let sorts = ranks.len() > MOST_SELECTIONS || row_len < SHORTEST_SELECTED_ROW;
    let finds_nans = !sorts && matches!(K::ENCODING, Encoding::Float { .. });

    // `found` gets the sorted rows, or else a column for each rank and one of the greatest keys.
    let found_len = if sorts { keys.len() } else { rows * (ranks.len() + usize::from(finds_nans)) };
    let mut found = stage.spare::<K>(found_len)?;
    let (mut call, order) = (stage.call(), Order::ASCENDING);
    if sorts {
        crate::segmented_sort_into(call.step(), keys, segments, &mut found, order)?;
    } else {
        // The positions are not wanted, and the output has room for them until it is written.
        let mut positions = output.slice_mut(..rows)?.cast::<u64>()?;
        for (number, &rank) in ranks.iter().enumerate() {
            let column = found.slice_mut(number * rows..(number + 1) * rows)?;
            crate::segmented_nth(call.step(), keys, segments, rank, column, &mut positions, order)?;
        }
    }
    if finds_nans {
        let column = found.slice_mut(found_len - rows..)?;
        match rows {
            1 => crate::reduce_into(call.step(), keys, column, Max)?,
            _ => crate::segmented_reduce(call.step(), keys, segments, column, Max)?,
        }
    }

    let column =
        |rank| if sorts { rank } else { rows * ranks.partition_point(|&other| other < rank) };
    let (row_stride, greatest) = if sorts { (row_len, row_len - 1) } else { (1, found_len - rows) };
    let (widen, averages) =
        (Cast::new(K::ENCODING, f64::ENCODING), interpolation == Interpolation::Midpoint);
    for (number, &(lower, upper, weight)) in pairs.iter().enumerate() {
        let (keys, columns) =
            (found.as_slice().cast::<K::Bits>()?, [column(lower), column(upper), greatest]);
        let results = output.slice_mut(number * rows..(number + 1) * rows)?;
        blend(call.step(), keys, row_stride, columns, results, Blend { widen, averages, weight })?;
    }
    Ok(())
}

fn blend<B: HasAfterRank>(
    call: Call<'_>,
    keys: Slice<'_, B>,
    row_stride: usize,
    columns: [usize; 3],
    results: SliceMut<'_, f64>,
    blend: Blend<B>,
) -> Result<()> {
    let queue = call.queue;
    match call.route(results.len())? {
        Route::Gpu(call) => {
            let (keys, quantiles) = (queue.global(keys)?, queue.global_mut(results)?);
            gpu::quantile(call, Params { keys, row_stride, columns, quantiles, blend })
        }
        Route::Cpu(host) => {
            let keys = queue.host(keys)?;
            for (row, result) in host.items_mut(results)?.iter_mut().enumerate() {
                let [lower, upper, greatest] =
                    columns.map(|column| keys[row * row_stride + column]);
                *result = blend.of(lower, upper, greatest);
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
