//! Reductions and scans.

use crate::array::{Array, Shape};
use crate::dtype::{DType, with_element};
use crate::error::exception;
use crate::segments::Along;
use prim::{ArgMax, ArgMin, Max, Min, Sum, WideSum};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

fn unknown(operator: &str) -> PyErr {
    PyValueError::new_err(format!("there is no operator {operator:?}"))
}

/// One result for each segment, in an array of `shape`. `dtype` has the width of the
/// operator's results. An empty segment's is `blank`.
#[pyfunction]
pub(crate) fn reduce(
    x: &Array,
    along: Along<'_>,
    operator: &str,
    shape: Shape,
    dtype: DType,
    blank: &Bound<'_, PyAny>,
) -> PyResult<Array> {
    let py = blank.py();
    let (division, packed) = (along.divide(py, x)?, x.packed(py)?);
    let mut output = division.output(py, x, &shape.0, dtype, blank)?;
    if x.size() == 0 && matches!(along, Along::Axis(_)) {
        return Ok(output.finish());
    }
    let segments = (!division.is_whole(x)).then(|| division.segments());
    macro_rules! run {
        ($T:ty, $operator:expr) => {
            x.place.run(py, &mut |call| {
                let (items, results) = (packed.items::<$T>(), output.items_mut());
                match segments {
                    Some(segments) => {
                        prim::segmented_reduce(call, items, segments, results, $operator)
                    }
                    None => prim::reduce_into(call, items, results, $operator),
                }
            })
        };
    }
    with_element!(x.dtype(), T => match operator {
        "sum" => run!(T, Sum),
        "wide_sum" => run!(T, WideSum),
        "min" => run!(T, Min),
        "max" => run!(T, Max),
        "argmin" => run!(T, ArgMin),
        "argmax" => run!(T, ArgMax),
        _ => Err(unknown(operator)),
    })?;
    Ok(output.finish())
}

/// Each segment's running results, which fill the end of an array of `shape`. Zeros come first.
#[pyfunction]
pub(crate) fn scan(
    py: Python<'_>,
    x: &Array,
    along: Along<'_>,
    operator: &str,
    shape: Shape,
    dtype: DType,
) -> PyResult<Array> {
    let (division, packed) = (along.divide(py, x)?, x.packed(py)?);
    let mut output = division.output(py, x, &shape.0, dtype, 0)?;
    if x.size() == 0 {
        return Ok(output.finish());
    }
    let bytes = output.items_mut::<u8>();
    let leading = bytes.len().saturating_sub(x.size() * dtype.size());
    let (zeros, mut results) = bytes.split_at(leading).map_err(exception)?;
    x.place.queue.zero(zeros).map_err(exception)?;

    let segments = (!division.is_whole(x)).then(|| division.segments());
    macro_rules! run {
        ($T:ty, $operator:expr) => {
            x.place.run(py, &mut |call| {
                let (items, results) = (packed.items::<$T>(), results.as_slice_mut().cast()?);
                match segments {
                    Some(segments) => {
                        prim::inclusive_segmented_scan(call, items, segments, results, $operator)
                    }
                    None => prim::inclusive_scan(call, items, results, $operator),
                }
            })
        };
    }
    with_element!(x.dtype(), T => match operator {
        "sum" => run!(T, Sum),
        "wide_sum" => run!(T, WideSum),
        "min" => run!(T, Min),
        "max" => run!(T, Max),
        _ => Err(unknown(operator)),
    })?;
    Ok(output.finish())
}
