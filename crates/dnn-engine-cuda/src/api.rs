//! The functions that the engine calls in NVIDIA's libraries, with cudarc's types.
//!
//! Each library is opened by its versioned name first. The bare name belongs to development
//! packages, and may lead to an older release or to a toolkit's stub.
#![allow(non_snake_case, clippy::too_many_arguments, reason = "NVIDIA's signatures")]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use cudarc::{cublaslt::sys as lt, cudnn::sys as dnn, driver::sys as cu};
use dnn_plugin::EngineError;
use libloading::Library;

use crate::Result;

/// The first of `files` that opens, and its name. It stays loaded.
fn open(title: &str, files: &[&'static str]) -> Result<(&'static Library, &'static str), String> {
    // SAFETY: NVIDIA's libraries are sound to load.
    let opened = files.iter().find_map(|&file| Some((unsafe { Library::new(file) }.ok()?, file)));
    let (library, file) = opened.ok_or_else(|| {
        format!("{title} ({}) was not found; add its folder to LD_LIBRARY_PATH", files[0])
    })?;
    Ok((Box::leak(Box::new(library)), file))
}

/// Defines `$load`, and functions that may be called once it has succeeded.
macro_rules! library {
    ($load:ident, $table:ident, $title:literal, $files:expr;
        $(fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*
    ) => {
        struct $table {
            $($name: unsafe extern "C" fn($($type),*) $(-> $output)?,)*
        }

        impl $table {
            fn get() -> &'static Result<Self, String> {
                static TABLE: OnceLock<Result<$table, String>> = OnceLock::new();
                TABLE.get_or_init(|| {
                    let (library, file) = open($title, &$files)?;
                    Ok(Self {$(
                        // SAFETY: the field's type is the function's in NVIDIA's header.
                        $name: *unsafe { library.get(stringify!($name)) }.map_err(|_| {
                            format!("{file} is not {}: it lacks {}", $title, stringify!($name))
                        })?,
                    )*})
                })
            }
        }

        pub(crate) fn $load() -> Result<()> {
            $table::get().as_ref().map(drop).map_err(|why| EngineError::Unsupported(why.clone()))
        }

        $(pub(crate) unsafe fn $name($($argument: $type),*) $(-> $output)? {
            let table = $table::get().as_ref().expect("the library has been loaded");
            // SAFETY: the caller keeps the function's own contract.
            unsafe { (table.$name)($($argument),*) }
        })*
    };
}

library! {
    load_driver, Driver, "the NVIDIA driver", ["libcuda.so.1", "libcuda.so"];

    fn cuInit(flags: c_uint) -> cu::CUresult;
    fn cuDeviceGet(device: *mut cu::CUdevice, ordinal: c_int) -> cu::CUresult;
    fn cuDevicePrimaryCtxRetain(context: *mut cu::CUcontext, device: cu::CUdevice) -> cu::CUresult;
    fn cuCtxGetCurrent(context: *mut cu::CUcontext) -> cu::CUresult;
    fn cuCtxSetCurrent(context: cu::CUcontext) -> cu::CUresult;
    fn cuStreamGetCtx(stream: cu::CUstream, context: *mut cu::CUcontext) -> cu::CUresult;
    fn cuMemcpyHtoDAsync_v2(
        to: cu::CUdeviceptr, from: *const c_void, bytes: usize, stream: cu::CUstream
    ) -> cu::CUresult;
    fn cuMemsetD32Async(
        to: cu::CUdeviceptr, word: c_uint, words: usize, stream: cu::CUstream
    ) -> cu::CUresult;
}

type Status = dnn::cudnnStatus_t;
type Handle = dnn::cudnnHandle_t;
type Backend = dnn::cudnnBackendDescriptor_t;
type Tensor = dnn::cudnnTensorDescriptor_t;
type Factor = *const c_void;

library! {
    load_cudnn, Cudnn, "cuDNN 9", ["libcudnn.so.9", "libcudnn.so"];

    fn cudnnGetVersion() -> usize;
    fn cudnnGetLastErrorString(message: *mut c_char, capacity: usize);
    fn cudnnCreate(handle: *mut Handle) -> Status;
    fn cudnnDestroy(handle: Handle) -> Status;
    fn cudnnSetStream(handle: Handle, stream: dnn::cudaStream_t) -> Status;

    fn cudnnBackendCreateDescriptor(
        kind: dnn::cudnnBackendDescriptorType_t, descriptor: *mut Backend
    ) -> Status;
    fn cudnnBackendDestroyDescriptor(descriptor: Backend) -> Status;
    fn cudnnBackendFinalize(descriptor: Backend) -> Status;
    fn cudnnBackendSetAttribute(
        descriptor: Backend, name: dnn::cudnnBackendAttributeName_t,
        kind: dnn::cudnnBackendAttributeType_t, count: i64, values: *const c_void
    ) -> Status;
    fn cudnnBackendGetAttribute(
        descriptor: Backend, name: dnn::cudnnBackendAttributeName_t,
        kind: dnn::cudnnBackendAttributeType_t, capacity: i64, count: *mut i64, values: *mut c_void
    ) -> Status;
    fn cudnnBackendExecute(handle: Handle, plan: Backend, arguments: Backend) -> Status;

    fn cudnnCreateTensorDescriptor(tensor: *mut Tensor) -> Status;
    fn cudnnDestroyTensorDescriptor(tensor: Tensor) -> Status;
    fn cudnnSetTensorNdDescriptor(
        tensor: Tensor, data_type: dnn::cudnnDataType_t, rank: c_int, dims: *const c_int,
        strides: *const c_int
    ) -> Status;
    fn cudnnTransformTensor(
        handle: Handle, alpha: Factor, from: Tensor, x: *const c_void, beta: Factor, to: Tensor,
        y: *mut c_void
    ) -> Status;

    fn cudnnCreateOpTensorDescriptor(op: *mut dnn::cudnnOpTensorDescriptor_t) -> Status;
    fn cudnnDestroyOpTensorDescriptor(op: dnn::cudnnOpTensorDescriptor_t) -> Status;
    fn cudnnSetOpTensorDescriptor(
        op: dnn::cudnnOpTensorDescriptor_t, mode: dnn::cudnnOpTensorOp_t,
        compute: dnn::cudnnDataType_t, nans: dnn::cudnnNanPropagation_t
    ) -> Status;
    fn cudnnOpTensor(
        handle: Handle, op: dnn::cudnnOpTensorDescriptor_t,
        alpha1: Factor, first: Tensor, a: *const c_void,
        alpha2: Factor, second: Tensor, b: *const c_void,
        beta: Factor, to: Tensor, c: *mut c_void
    ) -> Status;

    fn cudnnCreateReduceTensorDescriptor(op: *mut dnn::cudnnReduceTensorDescriptor_t) -> Status;
    fn cudnnDestroyReduceTensorDescriptor(op: dnn::cudnnReduceTensorDescriptor_t) -> Status;
    fn cudnnSetReduceTensorDescriptor(
        op: dnn::cudnnReduceTensorDescriptor_t, mode: dnn::cudnnReduceTensorOp_t,
        compute: dnn::cudnnDataType_t, nans: dnn::cudnnNanPropagation_t,
        indices: dnn::cudnnReduceTensorIndices_t, index_type: dnn::cudnnIndicesType_t
    ) -> Status;
    fn cudnnGetReductionWorkspaceSize(
        handle: Handle, op: dnn::cudnnReduceTensorDescriptor_t, from: Tensor, to: Tensor,
        bytes: *mut usize
    ) -> Status;
    fn cudnnReduceTensor(
        handle: Handle, op: dnn::cudnnReduceTensorDescriptor_t,
        indices: *mut c_void, index_bytes: usize, workspace: *mut c_void, workspace_bytes: usize,
        alpha: Factor, from: Tensor, x: *const c_void, beta: Factor, to: Tensor, y: *mut c_void
    ) -> Status;

    fn cudnnCreatePoolingDescriptor(op: *mut dnn::cudnnPoolingDescriptor_t) -> Status;
    fn cudnnDestroyPoolingDescriptor(op: dnn::cudnnPoolingDescriptor_t) -> Status;
    fn cudnnSetPoolingNdDescriptor(
        op: dnn::cudnnPoolingDescriptor_t, mode: dnn::cudnnPoolingMode_t,
        nans: dnn::cudnnNanPropagation_t, rank: c_int, window: *const c_int,
        padding: *const c_int, stride: *const c_int
    ) -> Status;
    fn cudnnPoolingForward(
        handle: Handle, op: dnn::cudnnPoolingDescriptor_t,
        alpha: Factor, from: Tensor, x: *const c_void, beta: Factor, to: Tensor, y: *mut c_void
    ) -> Status;
}

type BlasStatus = lt::cublasStatus_t;
type Layout = lt::cublasLtMatrixLayout_t;
type Product = lt::cublasLtMatmulDesc_t;
type Preference = lt::cublasLtMatmulPreference_t;

library! {
    load_cublaslt, CublasLt, "cuBLASLt", ["libcublasLt.so.13", "libcublasLt.so.12", "libcublasLt.so"];

    fn cublasLtCreate(handle: *mut lt::cublasLtHandle_t) -> BlasStatus;
    fn cublasLtDestroy(handle: lt::cublasLtHandle_t) -> BlasStatus;

    fn cublasLtMatrixLayoutCreate(
        layout: *mut Layout, data_type: lt::cudaDataType, rows: u64, columns: u64, pitch: i64
    ) -> BlasStatus;
    fn cublasLtMatrixLayoutDestroy(layout: Layout) -> BlasStatus;
    fn cublasLtMatrixLayoutSetAttribute(
        layout: Layout, name: lt::cublasLtMatrixLayoutAttribute_t, value: *const c_void,
        bytes: usize
    ) -> BlasStatus;

    fn cublasLtMatmulDescCreate(
        product: *mut Product, compute: lt::cublasComputeType_t, scale: lt::cudaDataType
    ) -> BlasStatus;
    fn cublasLtMatmulDescDestroy(product: Product) -> BlasStatus;
    fn cublasLtMatmulDescSetAttribute(
        product: Product, name: lt::cublasLtMatmulDescAttributes_t, value: *const c_void,
        bytes: usize
    ) -> BlasStatus;

    fn cublasLtMatmulPreferenceCreate(preference: *mut Preference) -> BlasStatus;
    fn cublasLtMatmulPreferenceDestroy(preference: Preference) -> BlasStatus;
    fn cublasLtMatmulPreferenceSetAttribute(
        preference: Preference, name: lt::cublasLtMatmulPreferenceAttributes_t,
        value: *const c_void, bytes: usize
    ) -> BlasStatus;

    fn cublasLtMatmulAlgoGetHeuristic(
        handle: lt::cublasLtHandle_t, product: Product, a: Layout, b: Layout, c: Layout, d: Layout,
        preference: Preference, capacity: c_int, found: *mut lt::cublasLtMatmulHeuristicResult_t,
        count: *mut c_int
    ) -> BlasStatus;
    fn cublasLtMatmul(
        handle: lt::cublasLtHandle_t, product: Product,
        alpha: Factor, a: *const c_void, a_layout: Layout, b: *const c_void, b_layout: Layout,
        beta: Factor, c: *const c_void, c_layout: Layout, d: *mut c_void, d_layout: Layout,
        algorithm: *const lt::cublasLtMatmulAlgo_t, workspace: *mut c_void, bytes: usize,
        stream: lt::cudaStream_t
    ) -> BlasStatus;
}
