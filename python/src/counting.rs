//! Histograms.

use crate::array::Array;
use crate::dtype::{DType, with_element, with_one_of};
use crate::elementwise::expect_dtype;
use prim::{Edges, Totals};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

/// Evaluates `$body` with `$totals` as what a histogram fills: counts, or sums of weights.
macro_rules! with_totals {
    ($weights:expr, $output:expr, $totals:ident => $body:expr) => {
        match $weights {
            None => {
                let $totals = $output.items_mut::<u64>();
                $body
            }
            Some((DType::F32, weights)) => {
                let $totals = Totals::weighted(weights.items::<f32>(), $output.items_mut());
                $body
            }
            Some((DType::I64, weights)) => {
                let $totals = Totals::weighted(weights.items::<i64>(), $output.items_mut());
                $body
            }
            Some((_, weights)) => {
                let $totals = Totals::weighted(weights.items::<f64>(), $output.items_mut());
                $body
            }
        }
    };
}

/// The type of the totals.
fn totals_dtype(weights: Option<&Array>) -> PyResult<DType> {
    match weights.map(Array::dtype) {
        None | Some(DType::I64) => Ok(DType::I64),
        Some(DType::F32 | DType::F64) => Ok(DType::F64),
        Some(_) => Err(PyTypeError::new_err("weights must be int64, float32 or float64")),
    }
}

/// The samples between neighbouring `edges`, which are `float64`s. The last bin is closed.
#[pyfunction]
pub(crate) fn histogram(
    py: Python<'_>,
    x: &Array,
    edges: &Array,
    weights: Option<&Array>,
) -> PyResult<Array> {
    expect_dtype(edges, DType::F64)?;
    let mut output = x.output(py, &[edges.size().saturating_sub(1)], totals_dtype(weights)?)?;
    let (samples, edges) = (x.packed(py)?, edges.packed(py)?);
    let weights =
        weights.map(|weights| PyResult::Ok((weights.dtype(), weights.packed(py)?))).transpose()?;
    with_element!(x.dtype(), T => x.place.run(py, &mut |call| with_totals!(&weights, output, totals => {
        prim::histogram_range(call, samples.items::<T>(), totals, Edges::real(edges.items()).closed())
    })))?;
    Ok(output.finish())
}

/// The samples that equal each integer below `bins`.
#[pyfunction]
pub(crate) fn bincount(
    py: Python<'_>,
    x: &Array,
    bins: usize,
    weights: Option<&Array>,
) -> PyResult<Array> {
    let (samples, mut output) = (x.packed(py)?, x.output(py, &[bins], totals_dtype(weights)?)?);
    let weights =
        weights.map(|weights| PyResult::Ok((weights.dtype(), weights.packed(py)?))).transpose()?;
    with_one_of!(
        x.dtype(),
        T => x.place.run(py, &mut |call| with_totals!(&weights, output, totals => {
            prim::histogram_even(call, samples.items::<T>(), totals, 0..bins as i128)
        })),
        // No sample is negative, so signs do not matter.
        Bool | U8 | I8: u8, U16 | I16: u16, U32 | I32: u32, U64 | I64: u64;
        else Err(PyTypeError::new_err("bincount takes integers"))
    )?;
    Ok(output.finish())
}

/// The edges, in the place of `like`, at which PyTorch's `histc` moves from bin to bin.
///
/// It rounds `(x - low) * bins / (high - low)` in the samples' type, so they are not quite even.
#[pyfunction]
pub(crate) fn histc_edges(
    py: Python<'_>,
    like: &Array,
    low: f64,
    high: f64,
    bins: u32,
) -> PyResult<Array> {
    let single =
        |x: f64| ((x as f32 - low as f32) * bins as f32 / (high as f32 - low as f32)) as u32;
    let double = |x: f64| ((x - low) * f64::from(bins) / (high - low)) as u32;
    let bin_of: &dyn Fn(f64) -> u32 = if like.dtype() == DType::F32 { &single } else { &double };
    let round = |x: f64| if like.dtype() == DType::F32 { f64::from(x as f32) } else { x };
    // The least sample of each bin, by bisection until no number lies between the two bounds.
    let edge = |bin| {
        let (mut below, mut within) = (low, high);
        loop {
            match round(below.midpoint(within)) {
                middle if middle <= below || middle >= within || middle.is_nan() => return within,
                middle if bin_of(middle) < bin => below = middle,
                middle => within = middle,
            }
        }
    };
    let edges = Vec::from_iter([low].into_iter().chain((1..bins).map(edge)).chain([high]));
    let mut output = like.output(py, &[edges.len()], DType::F64)?;
    like.place.detached(py, &mut || Ok(like.place.queue.write(output.items_mut(), &edges)?))?;
    Ok(output.finish())
}
