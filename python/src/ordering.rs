//! Sorts, selections by rank, and searches. Their segments are rows or ragged, never strided.

use crate::array::{Array, Output, Shape};
use crate::dtype::{DType, with_element, with_one_of};
use crate::elementwise::expect_dtype;
use crate::segments::{Along, Division};
use prim::{Interpolation, Order, Tables};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

fn order(descending: bool) -> Order {
    if descending { Order::DESCENDING } else { Order::ASCENDING }
}

/// Each segment, sorted. Items that are in none stay where they are.
#[pyfunction]
pub(crate) fn sort(
    py: Python<'_>,
    x: &Array,
    along: Along<'_>,
    descending: bool,
) -> PyResult<Array> {
    let (division, order) = (along.divide(py, x)?, order(descending));
    let mut sorted = x.output(py, x.shape(), x.dtype())?;
    if x.size() == 0 {
        return Ok(sorted.finish());
    }
    let (is_whole, segments) = (division.is_whole(x), division.segments());
    let packed = match division {
        Division::Equal { .. } => x.as_packed(),
        _ => None,
    };
    if packed.is_none() {
        x.copy_to(py, sorted.items_mut())?;
    }
    with_element!(x.dtype(), T => x.place.run(py, &mut |call| {
        let sorted = sorted.items_mut::<T>();
        match (&packed, is_whole) {
            (Some(keys), true) => prim::sort_into(call, keys.items(), sorted, order),
            (Some(keys), false) => prim::segmented_sort_into(call, keys.items(), segments, sorted, order),
            (None, true) => prim::sort_with(call, sorted, order),
            (None, false) => prim::segmented_sort(call, sorted, segments, order),
        }
    }))?;
    Ok(sorted.finish())
}

/// The positions that sort each segment.
#[pyfunction]
pub(crate) fn argsort(
    py: Python<'_>,
    x: &Array,
    along: Along<'_>,
    descending: bool,
) -> PyResult<Array> {
    run_argsort(py, x, &along.divide(py, x)?, descending, None)
}

/// [`sort`] and [`argsort`] at once.
#[pyfunction]
pub(crate) fn sort_with_indices(
    py: Python<'_>,
    x: &Array,
    along: Along<'_>,
    descending: bool,
) -> PyResult<(Array, Array)> {
    let division = along.divide(py, x)?;
    let mut sorted = division.output(py, x, x.shape(), x.dtype(), 0)?;
    let indices = run_argsort(py, x, &division, descending, Some(&mut sorted))?;
    Ok((sorted.finish(), indices))
}

fn run_argsort(
    py: Python<'_>,
    x: &Array,
    division: &Division<'_>,
    descending: bool,
    mut sorted: Option<&mut Output>,
) -> PyResult<Array> {
    let keys = x.packed(py)?;
    let mut indices = division.output(py, x, x.shape(), DType::I64, -1)?;
    if x.size() != 0 {
        with_element!(x.dtype(), T => x.place.run(py, &mut |call| {
            let (sorted, indices) = (sorted.as_mut().map(|sorted| sorted.items_mut::<T>()), indices.items_mut::<i64>());
            prim::segmented_argsort(call, keys.items::<T>(), division.segments(), sorted, indices, order(descending))
        }))?;
    }
    Ok(indices.finish())
}

/// The first items of each segment's order and their positions. The last axis of `shape` is `k`.
#[pyfunction]
pub(crate) fn top_k(
    py: Python<'_>,
    x: &Array,
    along: Along<'_>,
    descending: bool,
    shape: Shape,
) -> PyResult<(Array, Array)> {
    let (division, keys, k) =
        (along.divide(py, x)?, x.packed(py)?, shape.0.last().copied().unwrap_or(1));
    let (mut top, mut indices) =
        (x.output(py, &shape.0, x.dtype())?, x.output(py, &shape.0, DType::I64)?);
    if !shape.0.contains(&0) {
        with_element!(x.dtype(), T => x.place.run(py, &mut |call| {
            let (top, indices) = (top.items_mut::<T>(), indices.items_mut::<i64>());
            prim::segmented_top_k(call, keys.items::<T>(), division.segments(), k, top, indices, order(descending))
        }))?;
    }
    Ok((top.finish(), indices.finish()))
}

/// The item of this rank in each segment, and its position, in arrays of `shape`.
#[pyfunction]
pub(crate) fn nth(
    py: Python<'_>,
    x: &Array,
    along: Along<'_>,
    rank: usize,
    shape: Shape,
) -> PyResult<(Array, Array)> {
    let (division, keys) = (along.divide(py, x)?, x.packed(py)?);
    let (mut values, mut indices) =
        (x.output(py, &shape.0, x.dtype())?, x.output(py, &shape.0, DType::I64)?);
    if !shape.0.contains(&0) {
        with_element!(x.dtype(), T => x.place.run(py, &mut |call| {
            let (values, indices) = (values.items_mut::<T>(), indices.items_mut::<i64>());
            prim::segmented_nth(call, keys.items::<T>(), division.segments(), rank, values, indices, Order::ASCENDING)
        }))?;
    }
    Ok((values.finish(), indices.finish()))
}

/// Flattened `x`, with the item of this rank in its place, none greater before it and none less after.
#[pyfunction]
pub(crate) fn partition(py: Python<'_>, x: &Array, rank: usize) -> PyResult<Array> {
    let mut output = x.output(py, x.shape(), x.dtype())?;
    x.copy_to(py, output.items_mut())?;
    with_element!(x.dtype(), T => x.place.run(py, &mut |call| {
        prim::nth_element(call, output.items_mut::<T>(), rank, Order::ASCENDING)
    }))?;
    Ok(output.finish())
}

/// Which items of each row of the last axis are the fewest greatest that hold `p` of its sum.
#[pyfunction]
pub(crate) fn top_p(py: Python<'_>, x: &Array, p: f64) -> PyResult<Array> {
    let (weights, mut kept) = (x.packed(py)?, x.output(py, x.shape(), DType::Bool)?);
    let row_len = x.shape().last().copied().unwrap_or(1).max(1);
    with_one_of!(
        x.dtype(),
        T => x.place.run(py, &mut |call| prim::top_p_flags(call, weights.items::<T>(), row_len, p, kept.items_mut())),
        F16: prim::f16, Bf16: prim::bf16, F32: f32, F64: f64;
        else Err(PyTypeError::new_err("top_p takes probabilities, which are floats"))
    )?;
    Ok(kept.finish())
}

fn interpolation(method: &str) -> PyResult<Interpolation> {
    match method {
        "linear" => Ok(Interpolation::Linear),
        "lower" => Ok(Interpolation::Lower),
        "higher" => Ok(Interpolation::Higher),
        "nearest" => Ok(Interpolation::Nearest),
        "midpoint" => Ok(Interpolation::Midpoint),
        _ => Err(PyValueError::new_err(format!(
            "{method:?} is not a valid method; use linear, lower, higher, nearest or midpoint"
        ))),
    }
}

/// For each probability, the quantile of each row of `row_len` items, as `float64`s.
#[pyfunction]
pub(crate) fn quantiles(
    py: Python<'_>,
    x: &Array,
    row_len: usize,
    probabilities: Vec<f64>,
    method: &str,
    shape: Shape,
) -> PyResult<Array> {
    let (method, keys) = (interpolation(method)?, x.packed(py)?);
    let mut output = x.output(py, &shape.0, DType::F64)?;
    with_element!(x.dtype(), T => x.place.run(py, &mut |call| {
        prim::quantiles(call, keys.items::<T>(), row_len, &probabilities, output.items_mut(), method)
    }))?;
    Ok(output.finish())
}

/// The rank of the item that a quantile is, under a method that does not interpolate.
#[pyfunction]
pub(crate) fn quantile_rank(probability: f64, len: usize, method: &str) -> PyResult<usize> {
    Ok(interpolation(method)?.ranks(probability, len).0)
}

/// Where each needle belongs in `sorted`, at its `"left"` or `"right"`; or whether it is `"found"`.
/// If `sorted` has several rows, the needles have as many, and each is searched for in its own.
#[pyfunction]
pub(crate) fn search(
    py: Python<'_>,
    sorted: &Array,
    needles: &Array,
    question: &str,
    descending: bool,
) -> PyResult<Array> {
    expect_dtype(needles, sorted.dtype())?;
    let rows = sorted.shape().iter().rev().skip(1).product();
    let dtype = if question == "found" { DType::Bool } else { DType::I64 };
    let mut answers = sorted.output(py, needles.shape(), dtype)?;
    let (table, packed, order) = (sorted.packed(py)?, needles.packed(py)?, order(descending));
    with_element!(sorted.dtype(), T => sorted.place.run(py, &mut |call| {
        let (table, needles) = (Tables::rows(table.items::<T>(), rows), packed.items::<T>());
        match question {
            "found" => prim::binary_search(call, table, needles, answers.items_mut(), order),
            "right" => prim::upper_bound(call, table, needles, answers.items_mut::<i64>(), order),
            _ => prim::lower_bound(call, table, needles, answers.items_mut::<i64>(), order),
        }
    }))?;
    Ok(answers.finish())
}
