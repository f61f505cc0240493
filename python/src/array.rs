//! An array on some device, and views of it.

use crate::dlpack::Device;
use crate::dtype::{DType, Scalar, with_bits, with_element};
use crate::error::exception;
use crate::exchange::{self, View};
use crate::place::{self, Place};
use bytemuck::Pod;
use offload::{Buffer, Slice, SliceMut};
use prim::Strided;
use pyo3::exceptions::{PyBufferError, PyIndexError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyString, PyTuple};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::Arc;

/// One number for each axis.
pub(crate) type Dims<T> = SmallVec<[T; 4]>;

pub(crate) fn packed_strides(shape: &[usize]) -> Dims<isize> {
    let mut strides = Dims::from_elem(1isize, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].wrapping_mul(shape[axis] as isize);
    }
    strides
}

/// A shape, as an argument.
pub(crate) struct Shape(pub(crate) Dims<usize>);

impl<'a, 'py> FromPyObject<'a, 'py> for Shape {
    type Error = PyErr;

    fn extract(shape: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let shape = shape.cast::<PyTuple>()?;
        shape.iter_borrowed().map(|len| len.extract()).collect::<PyResult<_>>().map(Self)
    }
}

/// What keeps an array's items alive.
pub(crate) enum Memory {
    /// The caller's array, which no result may share.
    Borrowed { _keeper: Py<PyAny> },
    /// An array that the caller's library made for a result.
    Allocated { object: Py<PyAny>, shape: Dims<usize>, dtype: DType },
    /// For a library that lends no memory.
    Own { _buffer: Buffer<u8> },
}

/// Items of one type, with any strides. They are aligned, and nothing here writes them.
#[derive(Clone)]
#[pyclass(frozen, module = "ironstone._native")]
pub(crate) struct Array {
    pub(crate) place: Place,
    memory: Arc<Memory>,
    view: View,
}

impl Array {
    /// Another library's items, or a copy of them if they are not aligned.
    pub(crate) fn borrowed(
        py: Python<'_>,
        place: Place,
        memory: Memory,
        view: View,
    ) -> PyResult<Self> {
        let mut array = Self { place, memory: memory.into(), view };
        let (size, dtype) = (array.view.dtype.size(), array.view.dtype);
        if array.view.address.is_multiple_of(size) {
            return Ok(array);
        }
        let mut aligned = array.output(py, &array.view.shape, dtype)?;
        let View { shape, strides, .. } = &mut array.view;
        strides.iter_mut().for_each(|stride| *stride *= size as isize);
        shape.push(size);
        strides.push(1);
        array.view.dtype = DType::U8;
        array.copy_to(py, aligned.items_mut())?;
        Ok(aligned.finish())
    }

    pub(crate) fn dtype(&self) -> DType {
        self.view.dtype
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.view.shape
    }

    /// Room for a result, in this array's place.
    pub(crate) fn output(&self, py: Python<'_>, shape: &[usize], dtype: DType) -> PyResult<Output> {
        let (memory, address) = self.place.library.allocate(py, &self.place, shape, dtype)?;
        let view = View { address, dtype, shape: shape.into(), strides: packed_strides(shape) };
        Ok(Output(Self { place: self.place.clone(), memory: memory.into(), view }))
    }

    fn lies_packed(&self) -> bool {
        let View { shape, strides, .. } = &self.view;
        let mut axes = shape.iter().zip(strides).zip(packed_strides(shape));
        shape.contains(&0) || axes.all(|((&len, &stride), packed)| len == 1 || stride == packed)
    }

    /// The items in row-major order: these, if they lie so, and otherwise a copy.
    pub(crate) fn packed(&self, py: Python<'_>) -> PyResult<Packed<'_>> {
        self.as_packed().map_or_else(|| Ok(Packed(Cow::Owned(self.copy(py)?))), Ok)
    }

    /// The items, if they lie in row-major order.
    pub(crate) fn as_packed(&self) -> Option<Packed<'_>> {
        self.lies_packed().then_some(Packed(Cow::Borrowed(self)))
    }

    /// Writes the items in row-major order.
    pub(crate) fn copy_to(&self, py: Python<'_>, target: SliceMut<'_, u8>) -> PyResult<()> {
        if self.size() == 0 {
            return Ok(());
        }
        let View { address, dtype, shape, strides } = &self.view;
        let reach = shape.iter().zip(strides).map(|(&len, &stride)| (len as isize - 1) * stride);
        let before = reach.clone().map(|reach| reach.min(0).unsigned_abs()).sum::<usize>();
        let len = reach.map(isize::unsigned_abs).sum::<usize>() + 1;
        with_bits!(dtype, T => {
            let first = (*address as *const T).wrapping_sub(before);
            // SAFETY: the lowest and the highest item are in one allocation, which `memory` holds.
            let source = unsafe { Slice::from_raw_parts(&self.place.queue, first, len) };
            let mut target = target.cast::<T>().map_err(exception)?;
            let layout = Strided::new(before, shape, strides);
            self.place.run(py, &mut |call| prim::copy_strided(call, source, layout, &mut target))
        })
    }

    /// The address of packed items as `T`s, and their number.
    fn raw_parts<T>(&self) -> (*mut T, usize) {
        assert!(
            size_of::<T>() <= self.dtype().size(),
            "the items may not be aligned for this type"
        );
        match self.size() * self.dtype().size() / size_of::<T>() {
            0 => (std::ptr::dangling_mut(), 0),
            len => (self.view.address as *mut T, len),
        }
    }

    fn with_view(&self, change: impl FnOnce(&mut View)) -> Self {
        let mut array = self.clone();
        change(&mut array.view);
        array
    }

    fn check_axis(&self, axis: usize) -> PyResult<()> {
        let fault = || PyIndexError::new_err(format!("there is no axis {axis}"));
        self.shape().get(axis).map(drop).ok_or_else(fault)
    }
}

#[pymethods]
impl Array {
    #[getter(dtype)]
    fn dtype_name<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        self.dtype().name(py).clone()
    }

    #[getter(shape)]
    fn shape_tuple<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.shape())
    }

    #[getter]
    fn ndim(&self) -> usize {
        self.shape().len()
    }

    #[getter]
    pub(crate) fn size(&self) -> usize {
        self.shape().iter().product()
    }

    #[getter]
    fn library(&self, py: Python<'_>) -> Py<PyAny> {
        self.place.library.adapter.clone_ref(py)
    }

    #[getter]
    fn on_cpu(&self) -> bool {
        self.place.device.is_cpu()
    }

    /// Whether the items lie in column-major order, and not in row-major.
    #[getter]
    fn is_column_major(&self) -> bool {
        !self.lies_packed() && self.transpose().lies_packed()
    }

    /// The axes in reverse order.
    fn transpose(&self) -> Self {
        self.with_view(|view| {
            view.shape.reverse();
            view.strides.reverse();
        })
    }

    pub(crate) fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        let mut copy = self.output(py, self.shape(), self.dtype())?;
        self.copy_to(py, copy.items_mut())?;
        Ok(copy.finish())
    }

    pub(crate) fn reshape(&self, py: Python<'_>, shape: Shape) -> PyResult<Self> {
        let Shape(shape) = shape;
        if shape.iter().try_fold(1usize, |size, &len| size.checked_mul(len)) != Some(self.size()) {
            let size = self.size();
            return Err(PyValueError::new_err(format!(
                "cannot give {size} items the shape {shape:?}"
            )));
        }
        Ok(self
            .packed(py)?
            .0
            .with_view(|view| (view.strides, view.shape) = (packed_strides(&shape), shape)))
    }

    pub(crate) fn move_axis(&self, from: usize, to: usize) -> PyResult<Self> {
        self.check_axis(from.max(to))?;
        Ok(self.with_view(|View { shape, strides, .. }| {
            let (len, stride) = (shape.remove(from), strides.remove(from));
            shape.insert(to, len);
            strides.insert(to, stride);
        }))
    }

    /// The `len` places from `start` on, along one axis.
    pub(crate) fn narrow(&self, axis: usize, start: usize, len: usize) -> PyResult<Self> {
        self.check_axis(axis)?;
        if start.saturating_add(len) > self.shape()[axis] {
            return Err(PyIndexError::new_err(format!("{len} items from {start} on pass the end")));
        }
        Ok(self.with_view(|view| {
            let skipped = start as isize * view.strides[axis] * view.dtype.size() as isize;
            (view.address, view.shape[axis]) = (view.address.wrapping_add_signed(skipped), len);
        }))
    }

    /// Repeats the axes of length 1, without a copy.
    fn broadcast(&self, shape: Shape) -> PyResult<Self> {
        let (from, Shape(to)) = (self.shape(), shape);
        let bytes = to.iter().try_fold(self.dtype().size(), |bytes, &len| bytes.checked_mul(len));
        let fits = from.len() == to.len()
            && from.iter().zip(&to).all(|(from, to)| from == to || *from == 1);
        if !fits || bytes.is_none() {
            return Err(PyValueError::new_err(format!(
                "cannot broadcast the shape {from:?} to {to:?}"
            )));
        }
        Ok(self.with_view(|view| {
            view.strides
                .iter_mut()
                .zip(from)
                .for_each(|(stride, &len)| *stride *= isize::from(len != 1));
            view.shape = to;
        }))
    }

    /// The same bits as another type of their width.
    fn view(&self, dtype: DType) -> PyResult<Self> {
        if dtype.size() != self.dtype().size() {
            return Err(PyTypeError::new_err("a view keeps the width of the items"));
        }
        Ok(self.with_view(|view| view.dtype = dtype))
    }

    /// These items for use with `other`. Items on the host are sent to its GPU, which waits.
    fn beside(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        if self.place.queue == other.place.queue {
            return Ok(Self { place: other.place.clone(), ..self.clone() });
        }
        if !self.on_cpu() {
            return Err(PyValueError::new_err(
                "arrays on a GPU must be of one library, and on the device of the first",
            ));
        }
        let (packed, mut sent) = (self.packed(py)?, other.output(py, self.shape(), self.dtype())?);
        let bytes = self.place.queue.host(packed.items::<u8>()).map_err(exception)?;
        other
            .place
            .detached(py, &mut || Ok(other.place.queue.write(sent.items_mut(), bytes)?))?;
        Ok(sent.finish())
    }

    /// The items as a flat list. It waits for them.
    fn tolist(&self, py: Python<'_>) -> PyResult<Vec<Py<PyAny>>> {
        let packed = self.packed(py)?;
        with_element!(self.dtype(), T => {
            packed.download::<T>(py)?.into_iter().map(|item| item.to_python(py)).collect()
        })
    }

    /// Waits for the work on its stream, and raises any fault that a kernel found.
    fn synchronize(&self, py: Python<'_>) -> PyResult<()> {
        self.place.detached(py, &mut || Ok(self.place.queue.synchronize()?))
    }

    /// A row-major array that shares nothing with an input: the library's, if it lends memory.
    fn result(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        match &*self.memory {
            Memory::Allocated { object, shape, dtype }
                if self.lies_packed() && *dtype == self.dtype() =>
            {
                if *shape == self.view.shape {
                    return Ok(object.clone_ref(py));
                }
                if shape.iter().product::<usize>() == self.size() {
                    return object.call_method1(
                        py,
                        intern!(py, "reshape"),
                        (self.shape_tuple(py)?,),
                    );
                }
            }
            Memory::Own { _buffer: buffer }
                if self.lies_packed() && buffer.len() == self.size() * self.dtype().size() =>
            {
                let packed = self.with_view(|view| view.strides = packed_strides(&view.shape));
                return Ok(Py::new(py, packed)?.into_any());
            }
            _ => {}
        }
        self.copy(py)?.result(py)
    }

    /// The whole of the library's array that was allocated for this one.
    fn allocation(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        match &*self.memory {
            Memory::Allocated { object, .. } => Ok(object.clone_ref(py)),
            _ => Err(PyBufferError::new_err("the array's library did not allocate it")),
        }
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        (self.place.device.kind, self.place.device.index)
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        const NO_WAIT: isize = -1;
        let device: Device = self.place.device;
        if dl_device.is_some_and(|wanted| wanted != self.__dlpack_device__()) {
            return Err(PyBufferError::new_err("ironstone does not move results between devices"));
        }
        let is_own = matches!(*self.memory, Memory::Own { .. });
        let array = if copy == Some(true) || !is_own { &self.copy(py)? } else { self };
        if !device.is_cpu() && stream != Some(NO_WAIT) {
            let consumer = place::queue(device, Some(stream.unwrap_or(0) as usize))?;
            self.place.queue.record().and_then(|done| consumer.wait(&done)).map_err(exception)?;
        }
        let is_versioned = max_version.is_some_and(|(major, _)| major >= 1);
        exchange::export(py, array.memory.clone(), &array.view, device, is_versioned)
    }
}

/// An array whose items lie in row-major order with no gaps.
pub(crate) struct Packed<'a>(Cow<'a, Array>);

impl Packed<'_> {
    pub(crate) fn items<T: Pod>(&self) -> Slice<'_, T> {
        let (start, len) = self.0.raw_parts();
        // SAFETY: the items are aligned and packed. `memory` holds them during the call, and then
        // their library keeps them for the work on this stream. Callers must not write meanwhile.
        unsafe { Slice::from_raw_parts(&self.0.place.queue, start, len) }
    }

    /// Waits for the items.
    pub(crate) fn download<T: Pod + Send + Sync>(&self, py: Python<'_>) -> PyResult<Vec<T>> {
        let (place, items) = (&self.0.place, self.items::<T>());
        let mut host = vec![T::zeroed(); items.len()];
        place.detached(py, &mut || Ok(place.queue.read(items, &mut host)?))?;
        Ok(host)
    }
}

/// A new array that is still to be written, and that nothing else can see.
pub(crate) struct Output(Array);

impl Output {
    pub(crate) fn items_mut<T: Pod>(&mut self) -> SliceMut<'_, T> {
        let (start, len) = self.0.raw_parts();
        // SAFETY: the memory was allocated for these items, and only `self` knows of it.
        unsafe { SliceMut::from_raw_parts(&self.0.place.queue, start, len) }
    }

    pub(crate) fn fill(&mut self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, place) = (value.py(), self.0.place.clone());
        let mut bits = [0; 8];
        with_element!(self.0.dtype(), T => {
            bits[..size_of::<T>()].copy_from_slice(&T::from_python(value)?.to_le_bytes());
        });
        with_bits!(self.0.dtype(), T => {
            let value = u64::from_le_bytes(bits) as T;
            place.detached(py, &mut || match value {
                0 => Ok(place.queue.zero(self.items_mut::<T>())?),
                _ => prim::fill(&place.queue, self.items_mut(), value),
            })
        })
    }

    pub(crate) fn finish(self) -> Array {
        self.0
    }
}
