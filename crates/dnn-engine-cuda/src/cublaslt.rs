//! Matrix products through cuBLASLt.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use cudarc::cublaslt::sys::cublasLtMatmulDescAttributes_t::*;
use cudarc::cublaslt::sys::cublasLtMatmulPreferenceAttributes_t::*;
use cudarc::cublaslt::sys::cublasLtMatrixLayoutAttribute_t::*;
use cudarc::cublaslt::sys::{
    self, cublasComputeType_t as Compute, cublasStatus_t as Status, cudaDataType,
};
use dnn_plugin::abi::Opaque;
use dnn_plugin::{DataType, EngineError};

use crate::device::Pointer;
use crate::{Result, api};

/// How many of the heuristic's algorithms can be chosen.
pub(crate) const ALGORITHMS: usize = 8;

fn check(status: Status) -> Result<()> {
    let message = || format!("cuBLASLt returned {status:?}");
    match status {
        Status::CUBLAS_STATUS_SUCCESS => Ok(()),
        Status::CUBLAS_STATUS_NOT_SUPPORTED => Err(EngineError::Unsupported(message())),
        _ => Err(EngineError::Failed(message())),
    }
}

/// One of cuBLASLt's objects, and the function that destroys it.
struct Owned<T>(Pointer<T>, unsafe fn(*mut T) -> Status);

impl<T> Owned<T> {
    /// `create` is given a place for the object.
    fn new(
        create: impl FnOnce(&mut *mut T) -> Status,
        destroy: unsafe fn(*mut T) -> Status,
    ) -> Result<Self> {
        let mut raw = std::ptr::null_mut();
        check(create(&mut raw)).map(|()| Self(Pointer(raw), destroy))
    }

    fn raw(&self) -> *mut T {
        self.0.0
    }

    /// `set` is cuBLASLt's setter for `T`, which checks that `V` has the attribute's size.
    fn set<N, V>(
        &self,
        set: unsafe fn(*mut T, N, *const c_void, usize) -> Status,
        name: N,
        value: V,
    ) -> Result<()> {
        // SAFETY: the object is live, and the value has the size given.
        check(unsafe { set(self.raw(), name, std::ptr::from_ref(&value).cast(), size_of::<V>()) })
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is the object's last use.
        _ = unsafe { (self.1)(self.raw()) };
    }
}

pub(crate) struct Blas(Owned<sys::cublasLtContext>);

impl Blas {
    pub(crate) fn new() -> Result<Self> {
        api::load_cublaslt()?;
        // SAFETY: `raw` is a place for the handle.
        Owned::new(|raw| unsafe { api::cublasLtCreate(raw) }, api::cublasLtDestroy).map(Self)
    }
}

/// A batch of matrices, each column-major as stored.
pub(crate) struct Matrices {
    pub(crate) data_type: DataType,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    pub(crate) pitch: usize,
    pub(crate) batch_stride: usize,
    /// Whether the product uses the transpose of what is stored.
    pub(crate) is_transposed: bool,
    /// Of every matrix's address, in bytes.
    pub(crate) alignment: usize,
}

impl Matrices {
    fn layout(&self, batch: usize) -> Result<Owned<sys::cublasLtMatrixLayoutOpaque_t>> {
        let data_type = match self.data_type {
            DataType::F16 => cudaDataType::CUDA_R_16F,
            DataType::Bf16 => cudaDataType::CUDA_R_16BF,
            _ => cudaDataType::CUDA_R_32F,
        };
        let (rows, columns, pitch) = (self.rows as u64, self.columns as u64, self.pitch as i64);
        let layout = Owned::new(
            // SAFETY: `raw` is a place for the layout.
            |raw| unsafe { api::cublasLtMatrixLayoutCreate(raw, data_type, rows, columns, pitch) },
            api::cublasLtMatrixLayoutDestroy,
        )?;
        let set = api::cublasLtMatrixLayoutSetAttribute;
        layout.set(set, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch as i32)?;
        layout.set(set, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, self.batch_stride as i64)?;
        Ok(layout)
    }
}

/// `c = a · b` for a batch.
pub(crate) struct Product {
    operation: Owned<sys::cublasLtMatmulDescOpaque_t>,
    layouts: [Owned<sys::cublasLtMatrixLayoutOpaque_t>; 3],
    algorithm: sys::cublasLtMatmulAlgo_t,
    pub(crate) workspace: usize,
    blas: Arc<Blas>,
}

impl Product {
    /// Prepares the algorithm that the heuristic puts at `rank`.
    pub(crate) fn new(
        blas: Arc<Blas>,
        [a, b, c]: &[Matrices; 3],
        batch: usize,
        tf32: bool,
        workspace_limit: usize,
        rank: usize,
    ) -> Result<Self> {
        let compute = if tf32 && a.data_type == DataType::F32 {
            Compute::CUBLAS_COMPUTE_32F_FAST_TF32
        } else {
            Compute::CUBLAS_COMPUTE_32F
        };
        let operation = Owned::new(
            // SAFETY: `raw` is a place for the description.
            |raw| unsafe { api::cublasLtMatmulDescCreate(raw, compute, cudaDataType::CUDA_R_32F) },
            api::cublasLtMatmulDescDestroy,
        )?;
        for (name, operand) in [(CUBLASLT_MATMUL_DESC_TRANSA, a), (CUBLASLT_MATMUL_DESC_TRANSB, b)]
        {
            operation.set(
                api::cublasLtMatmulDescSetAttribute,
                name,
                i32::from(operand.is_transposed),
            )?;
        }

        let preference = Owned::new(
            // SAFETY: `raw` is a place for the preference.
            |raw| unsafe { api::cublasLtMatmulPreferenceCreate(raw) },
            api::cublasLtMatmulPreferenceDestroy,
        )?;
        preference.set(
            api::cublasLtMatmulPreferenceSetAttribute,
            CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
            workspace_limit,
        )?;
        for (name, operand) in [
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, a),
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, b),
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, c),
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, c),
        ] {
            preference.set(
                api::cublasLtMatmulPreferenceSetAttribute,
                name,
                operand.alignment as u32,
            )?;
        }

        let layouts = [a.layout(batch)?, b.layout(batch)?, c.layout(batch)?];
        let [a, b, c] = layouts.each_ref().map(Owned::raw);
        let (mut found, mut count) =
            ([MaybeUninit::<sys::cublasLtMatmulHeuristicResult_t>::uninit(); ALGORITHMS], 0);
        let (first, capacity) = (found.as_mut_ptr().cast(), ALGORITHMS as i32);
        // SAFETY: the objects are live, and `found` has the capacity given.
        let status = unsafe {
            api::cublasLtMatmulAlgoGetHeuristic(
                blas.0.raw(),
                operation.raw(),
                a,
                b,
                c,
                c,
                preference.raw(),
                capacity,
                first,
                &mut count,
            )
        };
        check(status)?;
        let too_few =
            || EngineError::Unsupported(format!("cuBLASLt offers only {count} algorithms"));
        // SAFETY: it has filled in `count` results.
        let chosen =
            unsafe { found[..count as usize].get(rank).ok_or_else(too_few)?.assume_init() };
        Ok(Self {
            operation,
            layouts,
            algorithm: chosen.algo,
            workspace: chosen.workspaceSize,
            blas,
        })
    }

    /// # Safety
    /// The addresses hold the matrices described, and `workspace` holds this product's bytes.
    pub(crate) unsafe fn launch(
        &self,
        [a, b, c]: [Opaque; 3],
        workspace: Opaque,
        stream: Opaque,
    ) -> Result<()> {
        let [one, zero] =
            [&1.0f32, &0.0f32].map(|factor| std::ptr::from_ref(factor).cast::<c_void>());
        let [a_layout, b_layout, c_layout] = self.layouts.each_ref().map(Owned::raw);
        #[rustfmt::skip]
        // SAFETY: the caller's promise.
        let status = unsafe {
            api::cublasLtMatmul(
                self.blas.0.raw(), self.operation.raw(),
                one, a, a_layout, b, b_layout,
                zero, c, c_layout, c, c_layout,
                &self.algorithm, workspace, self.workspace, stream.cast(),
            )
        };
        check(status)
    }
}
