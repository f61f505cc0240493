//! cudarc's streams and slices, with no `unsafe` for the caller.

use super::Queue;
use crate::{Backend, Device, Error, Result, Slice, SliceMut};
use bytemuck::Pod;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop,
};
use std::cell::RefCell;
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::Arc;

/// A `CudaSlice`, `CudaView` or `CudaViewMut`.
pub trait CudarcItems<T>: DevicePtr<T> + Sealed<T> {}
impl<T, S: DevicePtr<T> + Sealed<T>> CudarcItems<T> for S {}

/// A `CudaSlice` or `CudaViewMut`.
pub trait CudarcItemsMut<T>: DevicePtrMut<T> + Sealed<T> {}
impl<T, S: DevicePtrMut<T> + Sealed<T>> CudarcItemsMut<T> for S {}

#[expect(unnameable_types, reason = "safe code can implement cudarc's traits with any address")]
pub trait Sealed<T> {}
impl<T> Sealed<T> for CudaSlice<T> {}
impl<T> Sealed<T> for CudaView<'_, T> {}
impl<T> Sealed<T> for CudaViewMut<'_, T> {}

/// Lends cudarc's memory to a queue, within [`Queue::with_cudarc`].
#[derive(Debug)]
pub struct CudarcScope<'env> {
    queue: &'env Queue,
    stream: &'env CudaStream,
    /// Each tells cudarc, as it drops, that the work enqueued so far uses one slice.
    uses: RefCell<Vec<SyncOnDrop<'env>>>,
}

impl Queue {
    /// A queue on cudarc's stream, which it keeps alive. That may be a default stream, but must be
    /// of a primary context, as those of `CudaContext::new` are.
    ///
    /// Keep the queue for as long as the stream is in use, since it holds the scratch pool.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        if !stream.context().is_primary() {
            let operation = "use a stream of a context that is not its GPU's primary one";
            return Err(Error::Unsupported { backend: Backend::Cuda, operation });
        }
        let device = Device::open(&format!("cuda:{}", stream.context().ordinal()))?;
        // SAFETY: the stream is of the device's primary context, and the queue keeps it from here on.
        let queue = unsafe { Self::from_raw_stream(&device, stream.cu_stream().cast()) }?;
        queue.0.cudarc.get_or_init(|| stream.clone());
        Ok(queue)
    }

    /// Runs `calls`, which may use cudarc's slices on this queue without a copy. Their work comes
    /// after cudarc's earlier uses of each slice, and before its later ones, on any stream.
    ///
    /// ```no_run
    /// let stream = cudarc::driver::CudaContext::new(0)?.new_stream()?;
    /// let (input, mut output) = (stream.clone_htod(&[1u32, 2])?, stream.alloc_zeros(2)?);
    ///
    /// let queue = offload::Queue::from_cudarc(&stream)?;
    /// queue.with_cudarc(|scope| queue.copy(scope.slice(&input)?, scope.slice_mut(&mut output)?))?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_cudarc<'env, T, E: From<Error>>(
        &'env self,
        calls: impl FnOnce(&CudarcScope<'env>) -> Result<T, E>,
    ) -> Result<T, E> {
        let stream = self.0.cudarc.get().ok_or(Error::Unsupported {
            backend: self.device().backend(),
            operation: "use cudarc's memory on a queue that `Queue::from_cudarc` did not make",
        })?;
        calls(&CudarcScope { queue: self, stream, uses: RefCell::default() })
    }
}

impl<'env> CudarcScope<'env> {
    /// The items, to read.
    pub fn slice<T: Pod>(&self, items: &'env impl CudarcItems<T>) -> Result<Slice<'_, T>> {
        let len = self.len_of(items)?;
        let (address, guard) = items.device_ptr(self.stream);
        let start = self.admit(address, len, guard)?;
        // SAFETY: the items are in the queue's context and borrowed for the whole scope, and cudarc
        // orders its own uses and their release around the queue's work.
        Ok(unsafe { Slice::from_raw_parts(self.queue, start, len) })
    }

    /// The items, to write.
    pub fn slice_mut<T: Pod>(
        &self,
        items: &'env mut impl CudarcItemsMut<T>,
    ) -> Result<SliceMut<'_, T>> {
        let len = self.len_of(items)?;
        let (address, guard) = items.device_ptr_mut(self.stream);
        let start = self.admit(address, len, guard)?;
        // SAFETY: as in `slice`, and the borrow is exclusive.
        Ok(unsafe { SliceMut::from_raw_parts(self.queue, start, len) })
    }

    fn len_of<T>(&self, items: &impl DeviceSlice<T>) -> Result<usize> {
        let context = items.stream().context();
        if context != self.stream.context() {
            return Err(Error::ForeignDevice {
                what: "slice",
                owner: format!("another context, on cuda:{}", context.ordinal()),
                device: self.queue.device().to_string(),
            });
        }
        Ok(items.len())
    }

    fn admit<T>(&self, address: u64, len: usize, guard: SyncOnDrop<'env>) -> Result<*mut T> {
        self.uses.borrow_mut().push(guard);
        let (address, size, alignment) = (address as usize, size_of::<T>(), align_of::<T>());
        if !address.is_multiple_of(alignment) {
            let item = std::any::type_name::<T>();
            return Err(Error::BadCast { item, address, bytes: len * size, size, alignment });
        }
        Ok(pointer(address))
    }
}

impl Drop for CudarcScope<'_> {
    fn drop(&mut self) {
        // The guards record on this thread's stream, so other threads' work must be over. If this
        // fails the device is lost, and runs nothing.
        _ = self.queue.0.stream.with(|_, _| Ok(()));
    }
}
