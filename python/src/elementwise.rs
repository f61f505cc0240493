//! Making, converting and moving items.

use crate::array::{Array, Shape};
use crate::dtype::{DType, Scalar, with_bits, with_element, with_one_of};
use crate::error::exception;
use prim::{Arithmetic, Compare};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

/// An array of `value`s, in the place of `like`.
#[pyfunction]
pub(crate) fn full(
    like: &Array,
    shape: Shape,
    value: &Bound<'_, PyAny>,
    dtype: DType,
) -> PyResult<Array> {
    let mut output = like.output(value.py(), &shape.0, dtype)?;
    output.fill(value)?;
    Ok(output.finish())
}

/// The first `len` multiples of `step`, as `int64`s in the place of `like`.
#[pyfunction]
pub(crate) fn arange(py: Python<'_>, like: &Array, len: usize, step: i64) -> PyResult<Array> {
    let mut output = like.output(py, &[len], DType::I64)?;
    like.place.run(py, &mut |call| prim::iota(call, output.items_mut(), 0, step))?;
    Ok(output.finish())
}

/// `x` as another type: itself, if it has that type.
#[pyfunction]
pub(crate) fn cast(py: Python<'_>, x: &Array, dtype: DType) -> PyResult<Array> {
    if dtype == x.dtype() {
        return Ok(x.clone());
    }
    let (packed, mut output) = (x.packed(py)?, x.output(py, x.shape(), dtype)?);
    with_element!(x.dtype(), A => match dtype {
        DType::Bool => x.place.run(py, &mut |call| {
            prim::compare(call, packed.items(), output.items_mut(), Compare::NotEqual(A::default()))
        }),
        _ => with_element!(dtype, B => {
            x.place.run(py, &mut |call| prim::cast::<A, B>(call, packed.items(), output.items_mut()))
        }),
    })?;
    Ok(output.finish())
}

/// Which items are `"=="` or `">="` to `value`.
#[pyfunction]
pub(crate) fn compare(x: &Array, operator: &str, value: &Bound<'_, PyAny>) -> PyResult<Array> {
    let py = value.py();
    let (packed, mut flags) = (x.packed(py)?, x.output(py, x.shape(), DType::Bool)?);
    with_element!(x.dtype(), T => {
        let value = T::from_python(value)?;
        let test = if operator == "==" { Compare::Equal(value) } else { Compare::GreaterOrEqual(value) };
        x.place.run(py, &mut |call| prim::compare(call, packed.items(), flags.items_mut(), test))
    })?;
    Ok(flags.finish())
}

/// Combines the items of two arrays of one type and size. A `right` of one item goes with all.
#[pyfunction]
pub(crate) fn arithmetic(
    py: Python<'_>,
    left: &Array,
    operator: &str,
    right: &Array,
) -> PyResult<Array> {
    let operator = match operator {
        "+" => Arithmetic::Add,
        "-" => Arithmetic::Subtract,
        "*" => Arithmetic::Multiply,
        "/" => Arithmetic::Divide,
        _ => return Err(PyValueError::new_err(format!("there is no operator {operator:?}"))),
    };
    expect_dtype(right, left.dtype())?;
    let (lefts, rights) = (left.packed(py)?, right.packed(py)?);
    let mut output = left.output(py, left.shape(), left.dtype())?;
    with_one_of!(
        left.dtype(),
        T => left.place.run(py, &mut |call| {
            prim::zip(call, lefts.items::<T>(), rights.items::<T>(), output.items_mut(), operator)
        }),
        Bool: u8, I64: i64, F16: prim::f16, F32: f32, F64: f64;
        else Err(PyTypeError::new_err("arithmetic is on booleans, int64 and NumPy's floats"))
    )?;
    Ok(output.finish())
}

/// The items of all `parts`, one after another, in an array of `shape`.
#[pyfunction]
pub(crate) fn concatenate(
    py: Python<'_>,
    parts: Vec<Bound<'_, Array>>,
    shape: Shape,
) -> PyResult<Array> {
    let first = parts.first().ok_or_else(|| PyValueError::new_err("there are no parts"))?.get();
    let mut output = first.output(py, &shape.0, first.dtype())?;
    let mut rest = output.items_mut::<u8>();
    for part in parts.iter().map(Bound::get) {
        expect_dtype(part, first.dtype())?;
        let (target, after) =
            rest.split_at(part.size() * part.dtype().size()).map_err(exception)?;
        part.copy_to(py, target)?;
        rest = after;
    }
    if !rest.is_empty() {
        return Err(PyValueError::new_err("the parts do not fill the shape"));
    }
    Ok(output.finish())
}

/// The items at these positions of flattened `x`, in the shape of `indices`.
#[pyfunction]
pub(crate) fn gather(py: Python<'_>, x: &Array, indices: &Array) -> PyResult<Array> {
    expect_dtype(indices, DType::I64)?;
    let (items, positions) = (x.packed(py)?, indices.packed(py)?);
    let mut output = x.output(py, indices.shape(), x.dtype())?;
    with_bits!(x.dtype(), T => x.place.run(py, &mut |call| {
        prim::gather(call, items.items::<T>(), positions.items::<i64>(), output.items_mut())
    }))?;
    Ok(output.finish())
}

pub(crate) fn expect_dtype(x: &Array, dtype: DType) -> PyResult<()> {
    if x.dtype() == dtype {
        return Ok(());
    }
    Err(PyTypeError::new_err(format!("expected items of type {dtype:?}, not {:?}", x.dtype())))
}
