//! Axis arguments. Nearly every call has one, and Python would take as long over it as a launch does.

use crate::array::{Array, Dims, Shape};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

/// The axis, counted from the first.
#[pyfunction]
pub(crate) fn check_axis(axis: &Bound<'_, PyAny>, ndim: usize) -> PyResult<usize> {
    let py = axis.py();
    let place = match axis.extract::<isize>() {
        Ok(place @ 0..) => Some(place.unsigned_abs()).filter(|&place| place < ndim),
        Ok(from_end) => ndim.checked_add_signed(from_end),
        Err(error) if error.is_instance_of::<PyOverflowError>(py) => None,
        Err(error) => return Err(error),
    };
    match place {
        Some(place) => Ok(place),
        None => {
            let error = py.import("ironstone._axes")?.call_method1("axis_error", (axis, ndim))?;
            Err(PyErr::from_value(error))
        }
    }
}

/// The axes of a reduction, in order, from one axis or a tuple or list of them. `None` means all.
#[pyfunction]
pub(crate) fn check_axes(axis: &Bound<'_, PyAny>, ndim: usize) -> PyResult<Vec<usize>> {
    if axis.is_none() {
        return Ok((0..ndim).collect());
    }
    if !axis.is_instance_of::<PyTuple>() && !axis.is_instance_of::<PyList>() {
        return Ok(vec![check_axis(axis, ndim)?]);
    }
    let axes = axis.try_iter()?.map(|axis| check_axis(&axis?, ndim));
    let mut axes = axes.collect::<PyResult<Vec<_>>>()?;
    axes.sort_unstable();
    match axes.is_sorted_by(|a, b| a < b) {
        true => Ok(axes),
        false => Err(PyValueError::new_err("duplicate value in 'axis'")),
    }
}

/// What a reduction over `axes` leaves of the shape of `x`.
#[pyfunction]
pub(crate) fn reduced_shape<'py>(
    x: &Bound<'py, Array>,
    axes: &Bound<'py, PyList>,
    keepdims: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyTuple>> {
    let axes = axes.iter().map(|axis| axis.extract()).collect::<PyResult<Dims<usize>>>()?;
    let kept = keepdims.is_truthy()?.then_some(1);
    let lens = x.get().shape().iter().enumerate();
    let lens = lens.filter_map(|(axis, &len)| if axes.contains(&axis) { kept } else { Some(len) });
    PyTuple::new(x.py(), Dims::from_iter(lens))
}

/// A view of `x` whose last axis is `axis`, and where that was. `None` flattens.
#[pyfunction]
pub(crate) fn to_last<'py>(
    x: Bound<'py, Array>,
    axis: &Bound<'py, PyAny>,
) -> PyResult<(Bound<'py, Array>, usize)> {
    let (py, ndim) = (x.py(), x.get().shape().len());
    if axis.is_none() {
        let flat = || Bound::new(py, x.get().reshape(py, Shape([x.get().size()][..].into()))?);
        return Ok((if ndim == 1 { x.clone() } else { flat()? }, 0));
    }
    let axis = check_axis(axis, ndim)?;
    Ok((moved(x, axis, ndim - 1)?, axis))
}

/// Undoes [`to_last`].
#[pyfunction]
pub(crate) fn from_last(x: Bound<'_, Array>, axis: usize) -> PyResult<Bound<'_, Array>> {
    let last = x.get().shape().len().saturating_sub(1);
    moved(x, last, axis)
}

fn moved(x: Bound<'_, Array>, from: usize, to: usize) -> PyResult<Bound<'_, Array>> {
    if from == to { Ok(x) } else { Bound::new(x.py(), x.get().move_axis(from, to)?) }
}
