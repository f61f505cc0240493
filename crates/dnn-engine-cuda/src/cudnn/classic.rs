//! cuDNN's classic calls. Unlike the graph API's engines, they take any strides and need no compiling.

use std::ffi::c_void;

use cudarc::cudnn::sys::{
    self, cudnnDataType_t::CUDNN_DATA_FLOAT, cudnnNanPropagation_t::CUDNN_PROPAGATE_NAN,
    cudnnStatus_t,
};
use dnn_plugin::abi::Opaque;
use dnn_plugin::{EngineError, PoolingMode, ReductionMode, Window};

use super::{Cudnn, check, data_type};
use crate::device::Pointer;
use crate::view::View;
use crate::{Result, api};

/// A classic descriptor, and the function that destroys it.
struct Owned<T>(Pointer<T>, unsafe fn(*mut T) -> cudnnStatus_t);

impl<T> Owned<T> {
    /// `create` and `destroy` are cuDNN's pair for `T`, and `fill` is given the new descriptor.
    fn new(
        create: unsafe fn(*mut *mut T) -> cudnnStatus_t,
        destroy: unsafe fn(*mut T) -> cudnnStatus_t,
        fill: impl FnOnce(*mut T) -> cudnnStatus_t,
    ) -> Result<Self> {
        let mut raw = std::ptr::null_mut();
        // SAFETY: `raw` has room for the descriptor.
        check("create a descriptor", unsafe { create(&mut raw) })?;
        let owned = Self(Pointer(raw), destroy);
        check("fill in a descriptor", fill(raw)).map(|()| owned)
    }

    fn raw(&self) -> *mut T {
        self.0.0
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is the descriptor's last use.
        unsafe { (self.1)(self.raw()) };
    }
}

fn ints(sizes: &[usize]) -> Vec<i32> {
    sizes.iter().map(|&size| size as i32).collect()
}

fn tensor(view: &View) -> Result<Owned<sys::cudnnTensorStruct>> {
    let mut view = view.raised(0, 4);
    // Strides along dimensions of 1 mean nothing, but must be positive and fit in 32 bits.
    for axis in (0..view.dims.len()).rev().filter(|&axis| view.dims[axis] == 1) {
        let inner = view.dims.get(axis + 1).map_or(1, |dim| dim * view.strides[axis + 1]);
        view.strides[axis] = if inner > crate::view::MOST_ELEMENTS { 1 } else { inner };
    }
    let (dims, strides) = (ints(&view.dims), ints(&view.strides));
    // SAFETY: both lists have the length given.
    Owned::new(api::cudnnCreateTensorDescriptor, api::cudnnDestroyTensorDescriptor, |raw| unsafe {
        api::cudnnSetTensorNdDescriptor(
            raw,
            data_type(view.data_type),
            dims.len() as i32,
            dims.as_ptr(),
            strides.as_ptr(),
        )
    })
}

enum Call {
    Copy,
    Multiply(Owned<sys::cudnnOpTensorStruct>),
    Reduce(Owned<sys::cudnnReduceTensorStruct>),
    Pool(Owned<sys::cudnnPoolingStruct>),
}

/// A call that reads one tensor and writes another.
pub(crate) struct Classic {
    call: Call,
    from: Owned<sys::cudnnTensorStruct>,
    to: Owned<sys::cudnnTensorStruct>,
    /// Multiplies the result.
    gain: f32,
    pub(crate) workspace: usize,
}

impl Classic {
    fn new(call: Call, from: &View, to: &View) -> Result<Self> {
        Ok(Self { call, from: tensor(from)?, to: tensor(to)?, gain: 1.0, workspace: 0 })
    }

    /// The call, with its result multiplied by `gain`.
    pub(crate) fn times(self, gain: f32) -> Self {
        Self { gain, ..self }
    }

    /// Changes layout and type.
    pub(crate) fn copy(from: &View, to: &View) -> Result<Self> {
        Self::new(Call::Copy, from, to)
    }

    /// Multiplies `to`, in place, by `from` broadcast to it.
    pub(crate) fn multiply(from: &View, to: &View) -> Result<Self> {
        // SAFETY: the descriptor is live.
        let call = Owned::new(
            api::cudnnCreateOpTensorDescriptor,
            api::cudnnDestroyOpTensorDescriptor,
            |raw| unsafe {
                api::cudnnSetOpTensorDescriptor(
                    raw,
                    sys::cudnnOpTensorOp_t::CUDNN_OP_TENSOR_MUL,
                    CUDNN_DATA_FLOAT,
                    CUDNN_PROPAGATE_NAN,
                )
            },
        )?;
        Self::new(Call::Multiply(call), from, to)
    }

    pub(crate) fn reduce(
        cudnn: &Cudnn,
        mode: ReductionMode,
        from: &View,
        to: &View,
    ) -> Result<Self> {
        use sys::cudnnReduceTensorOp_t::*;
        let mode = match mode {
            ReductionMode::Sum => CUDNN_REDUCE_TENSOR_ADD,
            ReductionMode::Product => CUDNN_REDUCE_TENSOR_MUL,
            ReductionMode::Min => CUDNN_REDUCE_TENSOR_MIN,
            ReductionMode::Max => CUDNN_REDUCE_TENSOR_MAX,
            ReductionMode::AbsMax => CUDNN_REDUCE_TENSOR_AMAX,
            ReductionMode::Mean => CUDNN_REDUCE_TENSOR_AVG,
            ReductionMode::Norm1 => CUDNN_REDUCE_TENSOR_NORM1,
            ReductionMode::Norm2 => CUDNN_REDUCE_TENSOR_NORM2,
            ReductionMode::NonzeroProduct => CUDNN_REDUCE_TENSOR_MUL_NO_ZEROS,
            _ => return Err(EngineError::Unsupported(format!("{mode} is not supported"))),
        };
        let (indices, width) = (
            sys::cudnnReduceTensorIndices_t::CUDNN_REDUCE_TENSOR_NO_INDICES,
            sys::cudnnIndicesType_t::CUDNN_32BIT_INDICES,
        );
        // SAFETY: the descriptor is live.
        let call = Owned::new(
            api::cudnnCreateReduceTensorDescriptor,
            api::cudnnDestroyReduceTensorDescriptor,
            |raw| unsafe {
                api::cudnnSetReduceTensorDescriptor(
                    raw,
                    mode,
                    CUDNN_DATA_FLOAT,
                    CUDNN_PROPAGATE_NAN,
                    indices,
                    width,
                )
            },
        )?;
        let (raw, mut this) = (call.raw(), Self::new(Call::Reduce(call), from, to)?);
        // SAFETY: the handle and descriptors are live.
        let status = unsafe {
            api::cudnnGetReductionWorkspaceSize(
                cudnn.handle.0,
                raw,
                this.from.raw(),
                this.to.raw(),
                &mut this.workspace,
            )
        };
        check("size a reduction", status).map(|()| this)
    }

    /// Pools in two or three dimensions, with the window's leading padding on both sides.
    pub(crate) fn pool(
        mode: PoolingMode,
        size: &[usize],
        window: &Window,
        from: &View,
        to: &View,
    ) -> Result<Self> {
        let mode = match mode {
            PoolingMode::Mean => {
                sys::cudnnPoolingMode_t::CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING
            }
            PoolingMode::PaddedMean => {
                sys::cudnnPoolingMode_t::CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
            }
            _ => sys::cudnnPoolingMode_t::CUDNN_POOLING_MAX,
        };
        let [size, padding, stride] = [size, &window.pre_padding, &window.stride].map(ints);
        // SAFETY: the three lists have the length given, as the graph's validation ensures.
        let call = Owned::new(
            api::cudnnCreatePoolingDescriptor,
            api::cudnnDestroyPoolingDescriptor,
            |raw| unsafe {
                api::cudnnSetPoolingNdDescriptor(
                    raw,
                    mode,
                    CUDNN_PROPAGATE_NAN,
                    size.len() as i32,
                    size.as_ptr(),
                    padding.as_ptr(),
                    stride.as_ptr(),
                )
            },
        )?;
        Self::new(Call::Pool(call), from, to)
    }

    /// # Safety
    /// `x` and `y` hold the tensors that the call was made for, and `workspace` holds its bytes.
    pub(crate) unsafe fn launch(
        &self,
        cudnn: &Cudnn,
        x: Opaque,
        y: Opaque,
        workspace: Opaque,
    ) -> Result<()> {
        let (handle, from, to) = (cudnn.handle.0, self.from.raw(), self.to.raw());
        let [gain, one, zero] = [&self.gain, &1.0f32, &0.0f32]
            .map(|factor| std::ptr::from_ref(factor).cast::<c_void>());
        // SAFETY: the caller's promise.
        let (action, status) = unsafe {
            match &self.call {
                Call::Copy => {
                    ("copy", api::cudnnTransformTensor(handle, gain, from, x, zero, to, y))
                }
                Call::Multiply(op) => (
                    "broadcast",
                    api::cudnnOpTensor(handle, op.raw(), gain, to, y, one, from, x, zero, to, y),
                ),
                Call::Pool(op) => {
                    ("pool", api::cudnnPoolingForward(handle, op.raw(), gain, from, x, zero, to, y))
                }
                Call::Reduce(op) => {
                    let (no_indices, bytes) = (std::ptr::null_mut(), self.workspace);
                    (
                        "reduce",
                        api::cudnnReduceTensor(
                            handle,
                            op.raw(),
                            no_indices,
                            0,
                            workspace,
                            bytes,
                            gain,
                            from,
                            x,
                            zero,
                            to,
                            y,
                        ),
                    )
                }
            }
        };
        check(action, status)
    }
}
