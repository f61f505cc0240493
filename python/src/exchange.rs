//! Arrays to and from other libraries.

use crate::array::{Array, Dims, Memory, packed_strides};
use crate::dlpack::{self, Device, ExchangeApi, Managed, ManagedVersioned, Tensor};
use crate::dtype::DType;
use crate::error::exception;
use crate::place::{self, Place};
use pyo3::exceptions::{PyBufferError, PyMemoryError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};
use pyo3::{ffi, intern};
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::Arc;

/// An array library, as `ironstone._libraries` describes it.
pub(crate) struct Library {
    pub(crate) adapter: Py<PyAny>,
    /// Whether the adapter has `empty` and `stream`. If not, work uses offload's pool and stream.
    pub(crate) allocates: bool,
    /// The fast way to do what the adapter's `capsule` and `stream` do.
    api: Option<&'static ExchangeApi>,
    /// Gives the address of what `empty` returns, where that is sure to be as asked, sooner than DLPack.
    address_of: Option<Py<PyAny>>,
}

/// Borrows one library's arrays.
#[pyclass(frozen, module = "ironstone._native")]
pub(crate) struct Importer(Arc<Library>);

#[pymethods]
impl Importer {
    #[new]
    fn new(
        adapter: Py<PyAny>,
        allocates: bool,
        api: Option<Bound<'_, PyCapsule>>,
        address_of: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let api = api.map(|api| api.pointer_checked(Some(dlpack::EXCHANGE_CAPSULE))).transpose()?;
        // SAFETY: a capsule of this name holds a table that lasts as long as the process, and that
        // begins with its version. Under our major version, the rest is as declared.
        let api = api
            .filter(|api| unsafe { api.cast::<dlpack::Version>().read() }.major == dlpack::VERSION.major)
            .map(|api| unsafe { api.cast::<ExchangeApi>().as_ref() });
        Ok(Self(Arc::new(Library { adapter, allocates, api, address_of })))
    }

    fn borrow(&self, object: &Bound<'_, PyAny>) -> PyResult<Array> {
        let (py, library) = (object.py(), &self.0);
        let (tensor, keeper) = library.describe(object)?;
        let device = tensor.device.worker();
        let queue = place::queue(device, library.stream(py, device)?)?;
        let place = Place { library: library.clone(), device, queue };
        // SAFETY: the tensor was just described, and its keeper holds the memory.
        let view = unsafe { View::of(&tensor) }?;
        Array::borrowed(py, place, Memory::Borrowed { _keeper: keeper }, view)
    }
}

/// Where a tensor's items are.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) address: usize,
    pub(crate) dtype: DType,
    pub(crate) shape: Dims<usize>,
    pub(crate) strides: Dims<isize>,
}

impl View {
    /// # Safety
    /// The tensor's shape and strides must still be there.
    unsafe fn of(tensor: &Tensor) -> PyResult<Self> {
        let dtype = DType::from_dlpack(tensor.dtype)?;
        let axes = 0..usize::try_from(tensor.ndim)?;
        // SAFETY: each array has a number for every axis.
        let read =
            |numbers: *const i64| axes.clone().map(move |axis| unsafe { *numbers.add(axis) });
        let shape = read(tensor.shape).map(usize::try_from).collect::<Result<Dims<_>, _>>()?;
        let strides = match tensor.strides.is_null() {
            true => packed_strides(&shape),
            false => read(tensor.strides).map(|stride| stride as isize).collect(),
        };
        let reach = |(&len, &stride): (&usize, &isize)| {
            len.saturating_sub(1).saturating_mul(stride.unsigned_abs())
        };
        let span = shape.iter().zip(&strides).map(reach).fold(0, usize::saturating_add);
        if span > isize::MAX as usize / dtype.size() {
            return Err(PyBufferError::new_err(format!("no memory has the strides {strides:?}")));
        }
        if tensor.data.is_null() && !shape.contains(&0) {
            return Err(PyBufferError::new_err("the array has no memory behind it"));
        }
        let address = tensor.data as usize + tensor.byte_offset as usize;
        Ok(Self { address, dtype, shape, strides })
    }
}

impl Library {
    /// The object's tensor, and what keeps it valid. A capsule that is never marked as used frees
    /// its tensor when it is dropped.
    fn describe(&self, object: &Bound<'_, PyAny>) -> PyResult<(Tensor, Py<PyAny>)> {
        let py = object.py();
        if let Some(view) = self.api.and_then(|api| api.view) {
            let mut tensor = MaybeUninit::uninit();
            // SAFETY: the adapter passes only objects of the table's type. Success fills `tensor`.
            return match unsafe { view(object.as_ptr().cast(), tensor.as_mut_ptr()) } {
                // SAFETY: as above.
                0 => Ok((unsafe { tensor.assume_init() }, object.clone().unbind())),
                _ => Err(PyErr::fetch(py)),
            };
        }
        let capsule = self.adapter.bind(py).call_method1(intern!(py, "capsule"), (object,))?;
        let capsule = capsule.cast_into::<PyCapsule>()?;
        let tensor = if capsule.is_valid_checked(Some(dlpack::VERSIONED_CAPSULE)) {
            let managed = capsule.pointer_checked(Some(dlpack::VERSIONED_CAPSULE))?;
            // SAFETY: a capsule of this name holds a struct that begins with its version.
            let major = unsafe { managed.cast::<dlpack::Version>().read() }.major;
            if major != dlpack::VERSION.major {
                return Err(PyBufferError::new_err(format!("DLPack {major} is not supported")));
            }
            // SAFETY: under our major version, the rest is as declared.
            unsafe { managed.cast::<ManagedVersioned>().as_ref() }.tensor
        } else {
            let managed = capsule.pointer_checked(Some(dlpack::CAPSULE))?;
            // SAFETY: a capsule of this name holds this struct.
            unsafe { managed.cast::<Managed>().as_ref() }.tensor
        };
        Ok((tensor, capsule.into_any().unbind()))
    }

    /// The library's current stream, if it has one.
    fn stream(&self, py: Python<'_>, device: Device) -> PyResult<Option<usize>> {
        if !self.allocates || ![Device::CUDA, Device::ROCM].contains(&device.kind) {
            return Ok(None);
        }
        let Some(api) = self.api else {
            return self
                .adapter
                .bind(py)
                .call_method1(intern!(py, "stream"), (device.index,))?
                .extract();
        };
        let mut stream = ptr::null_mut();
        // SAFETY: the call gets a place for its result.
        match unsafe { (api.current_stream)(device.kind, device.index, &raw mut stream) } {
            0 => Ok(Some(stream as usize)),
            _ => Err(PyErr::fetch(py)),
        }
    }

    /// New memory for a row-major array, and its address.
    pub(crate) fn allocate(
        &self,
        py: Python<'_>,
        place: &Place,
        shape: &[usize],
        dtype: DType,
    ) -> PyResult<(Memory, usize)> {
        let bytes = shape.iter().try_fold(dtype.size(), |bytes, &len| bytes.checked_mul(len));
        let bytes = bytes.ok_or_else(|| {
            PyMemoryError::new_err(format!("an array of shape {shape:?} is too big"))
        })?;
        if !self.allocates {
            let buffer = place.queue.alloc_uncleared::<u8>(bytes).map_err(exception)?;
            let address = buffer.as_slice().as_ptr() as usize;
            return Ok((Memory::Own { _buffer: buffer }, address));
        }
        let index = (!place.device.is_cpu()).then_some(place.device.index);
        let arguments = (PyTuple::new(py, shape)?, dtype.name(py), index);
        let object = self.adapter.bind(py).call_method1(intern!(py, "empty"), arguments)?;
        if let Some(address_of) = &self.address_of {
            let address = address_of.bind(py).call1((&object,))?.extract()?;
            let memory = Memory::Allocated { object: object.unbind(), shape: shape.into(), dtype };
            return Ok((memory, address));
        }
        let (tensor, _keeper) = self.describe(&object)?;
        // SAFETY: the tensor was just described, and its keeper is alive.
        let view = unsafe { View::of(&tensor) }?;
        let is_elsewhere = bytes != 0 && tensor.device.worker() != place.device;
        if is_elsewhere || *view.shape != *shape || view.dtype.size() != dtype.size() {
            return Err(PyBufferError::new_err(
                "the library allocated another array than was asked",
            ));
        }
        let memory = Memory::Allocated { object: object.unbind(), shape: view.shape, dtype };
        Ok((memory, view.address))
    }

    /// Temporary memory for one call.
    pub(crate) fn scratch(&self, py: Python<'_>, place: &Place, bytes: usize) -> PyResult<Scratch> {
        unsafe extern "C" fn ignore(_: *mut c_void, _: *const c_char, _: *const c_char) {}

        if bytes == 0 {
            return Ok(Scratch::None);
        }
        if let Some(api) = self.api {
            let (len, mut managed) = (bytes as i64, ptr::null_mut());
            let mut prototype = Tensor {
                data: ptr::null_mut(),
                device: place.device,
                ndim: 1,
                dtype: DType::U8.dlpack(),
                shape: &raw const len,
                strides: ptr::null(),
                byte_offset: 0,
            };
            // SAFETY: the prototype and the place for the result outlive the call.
            let status = unsafe {
                (api.allocate)(&raw mut prototype, &raw mut managed, ptr::null_mut(), ignore)
            };
            // On failure the slower way raises the library's own exception.
            if let (0, Some(managed)) = (status, NonNull::new(managed)) {
                return Ok(Scratch::Managed(managed));
            }
        }
        let (memory, address) = self.allocate(py, place, &[bytes], DType::U8)?;
        Ok(Scratch::Array { _memory: memory, address })
    }
}

pub(crate) enum Scratch {
    None,
    Managed(NonNull<ManagedVersioned>),
    Array { _memory: Memory, address: usize },
}

impl Scratch {
    pub(crate) fn start(&self) -> *mut u8 {
        match self {
            Self::None => ptr::dangling_mut(),
            Self::Managed(managed) => {
                // SAFETY: the tensor is ours until the drop.
                let tensor = unsafe { managed.as_ref() }.tensor;
                tensor.data.cast::<u8>().wrapping_add(tensor.byte_offset as usize)
            }
            Self::Array { address, .. } => *address as *mut u8,
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: the tensor is ours, and this is its last use.
        unsafe {
            if let Self::Managed(managed) = *self
                && let Some(delete) = managed.as_ref().deleter
            {
                delete(managed.as_ptr());
            }
        }
    }
}

/// What an exported tensor points to. `managed` is first, so a pointer to it is one to all this.
#[repr(C)]
struct Exported<M> {
    managed: M,
    _numbers: Vec<i64>,
    _memory: Arc<Memory>,
}

unsafe extern "C" fn delete<M>(managed: *mut M) {
    // SAFETY: `export` made the box, and a consumer calls the deleter once.
    drop(unsafe { Box::from_raw(managed.cast::<Exported<M>>()) });
}

/// Frees a capsule's tensor, unless a consumer has taken it and so renamed the capsule.
unsafe fn delete_unused<M>(capsule: *mut ffi::PyObject, name: &CStr) {
    // SAFETY: the capsule is alive, and while it has this name it owns an `Exported<M>`.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, name.as_ptr()) == 1 {
            delete::<M>(ffi::PyCapsule_GetPointer(capsule, name.as_ptr()).cast());
        }
    }
}

/// A capsule that shares `memory` with its consumer.
pub(crate) fn export<'py>(
    py: Python<'py>,
    memory: Arc<Memory>,
    view: &View,
    device: Device,
    is_versioned: bool,
) -> PyResult<Bound<'py, PyCapsule>> {
    unsafe extern "C" fn destroy(capsule: *mut ffi::PyObject) {
        // SAFETY: Python passes a live capsule, and each name goes with its struct.
        unsafe {
            delete_unused::<Managed>(capsule, dlpack::CAPSULE);
            delete_unused::<ManagedVersioned>(capsule, dlpack::VERSIONED_CAPSULE);
        }
    }
    fn boxed<M>(managed: M, numbers: Vec<i64>, memory: Arc<Memory>) -> NonNull<c_void> {
        NonNull::from(Box::leak(Box::new(Exported { managed, _numbers: numbers, _memory: memory })))
            .cast()
    }

    let lens = view.shape.iter().map(|&len| len as i64);
    let numbers = Vec::from_iter(lens.chain(view.strides.iter().map(|&stride| stride as i64)));
    let tensor = Tensor {
        data: view.address as *mut c_void,
        device,
        ndim: view.shape.len() as i32,
        dtype: view.dtype.dlpack(),
        shape: numbers.as_ptr(),
        strides: numbers[view.shape.len()..].as_ptr(),
        byte_offset: 0,
    };
    let (context, version) = (ptr::null_mut(), dlpack::VERSION);
    let (pointer, name) = if is_versioned {
        let managed =
            ManagedVersioned { version, context, deleter: Some(delete), flags: 0, tensor };
        (boxed(managed, numbers, memory), dlpack::VERSIONED_CAPSULE)
    } else {
        (
            boxed(Managed { tensor, context, deleter: Some(delete) }, numbers, memory),
            dlpack::CAPSULE,
        )
    };
    // SAFETY: the struct lives until its consumer or `destroy` deletes it.
    unsafe { PyCapsule::new_with_pointer_and_destructor(py, pointer, name, Some(destroy)) }
}
