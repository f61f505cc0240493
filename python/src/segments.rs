//! How an operation divides its array.

use crate::array::{Array, Output, Packed};
use crate::dtype::DType;
use prim::Segments;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

/// From Python: the number of an axis, or an array of offsets.
pub(crate) enum Along<'a> {
    Axis(usize),
    Offsets(&'a Array),
}

impl<'a, 'py> FromPyObject<'a, 'py> for Along<'a> {
    type Error = PyErr;

    fn extract(along: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        match along.cast::<Array>() {
            Ok(offsets) => Ok(Self::Offsets(offsets.get())),
            Err(_) => along.extract().map(Self::Axis),
        }
    }
}

/// The segments of one array.
pub(crate) enum Division<'a> {
    /// Each has `len` items, `stride` apart.
    Equal {
        len: usize,
        stride: usize,
    },
    Narrow(Packed<'a>),
    Wide(Packed<'a>),
}

impl<'a> Along<'a> {
    /// Axis `x.ndim` stands for all of `x`, flattened.
    pub(crate) fn divide(&self, py: Python<'_>, x: &Array) -> PyResult<Division<'a>> {
        match *self {
            Self::Axis(axis) => Ok(match x.shape().get(axis..) {
                Some([len, inner @ ..]) => {
                    Division::Equal { len: *len, stride: inner.iter().product() }
                }
                _ => Division::Equal { len: x.size(), stride: 1 },
            }),
            Self::Offsets(offsets) => match offsets.dtype() {
                DType::I32 => Ok(Division::Narrow(offsets.packed(py)?)),
                DType::I64 => Ok(Division::Wide(offsets.packed(py)?)),
                _ => Err(PyTypeError::new_err("offsets must be int32 or int64")),
            },
        }
    }
}

impl Division<'_> {
    pub(crate) fn segments(&self) -> Segments<'_> {
        match self {
            Self::Equal { len, stride: 1 } => Segments::rows(*len),
            Self::Equal { len, stride } => Segments::axis(*len, *stride),
            Self::Narrow(offsets) => Segments::offsets(offsets.items::<i32>()).local(),
            Self::Wide(offsets) => Segments::offsets(offsets.items::<i64>()).local(),
        }
    }

    /// Whether one segment is all of `x`.
    pub(crate) fn is_whole(&self, x: &Array) -> bool {
        matches!(*self, Self::Equal { len, .. } if len == x.size())
    }

    /// Room for a result. Offsets can leave parts of it unwritten, which then hold `blank`.
    pub(crate) fn output<'py>(
        &self,
        py: Python<'py>,
        x: &Array,
        shape: &[usize],
        dtype: DType,
        blank: impl IntoPyObject<'py>,
    ) -> PyResult<Output> {
        let mut output = x.output(py, shape, dtype)?;
        let has_gaps = !matches!(self, Self::Equal { .. }) || x.size() == 0;
        if has_gaps && !shape.contains(&0) {
            output.fill(&blank.into_bound_py_any(py)?)?;
        }
        Ok(output)
    }
}
