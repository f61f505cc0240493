//! The CUDA context, the libraries' handles on it, and what has been compiled for it.

use std::collections::HashMap;
use std::sync::Arc;

use cudarc::driver::{DriverError, sys};
use dnn_plugin::EngineError;
use dnn_plugin::abi::Opaque;

use crate::cublaslt::Blas;
use crate::cudnn::{Algorithm, Compiled, Cudnn};
use crate::{Result, api};

/// How many entries a cache holds before it starts afresh.
const CACHE_ENTRIES: usize = 1024;

/// A library's pointer, which the host's lock keeps to one thread at a time.
#[derive(Clone, Copy)]
pub(crate) struct Pointer<T>(pub(crate) *mut T);

// SAFETY: cuDNN, cuBLASLt and the driver let any thread use their objects, one at a time.
unsafe impl<T> Send for Pointer<T> {}
// SAFETY: an object is shared only among one engine's plans, which never run at once.
unsafe impl<T> Sync for Pointer<T> {}

pub(crate) struct Device {
    /// Heuristics take milliseconds and compiling takes tenths of a second, so both are kept.
    pub(crate) algorithms: Cache<Vec<Algorithm>>,
    pub(crate) kernels: Cache<Compiled>,
    pub(crate) cudnn: Cudnn,
    blas: Option<Arc<Blas>>,
    context: Pointer<sys::CUctx_st>,
}

pub(crate) struct Cache<T>(HashMap<String, Arc<T>>);

impl<T> Cache<T> {
    pub(crate) fn get_or_make(
        &mut self,
        key: String,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        if let Some(kept) = self.0.get(&key) {
            return Ok(kept.clone());
        }
        if self.0.len() == CACHE_ENTRIES {
            self.0.clear();
        }
        Ok(self.0.entry(key).or_insert(Arc::new(make()?)).clone())
    }
}

pub(crate) fn driver_error(error: DriverError) -> EngineError {
    EngineError::Failed(format!("the CUDA driver returned {:?}", error.0))
}

impl Device {
    pub(crate) fn new(stream: Opaque) -> Result<Self> {
        api::load_driver()?;
        let context = Pointer(context_of(stream).map_err(driver_error)?);
        // SAFETY: the context is live.
        unsafe { api::cuCtxSetCurrent(context.0) }.result().map_err(driver_error)?;
        let (algorithms, kernels) = (Cache(HashMap::new()), Cache(HashMap::new()));
        Ok(Self { algorithms, kernels, cudnn: Cudnn::new()?, blas: None, context })
    }

    /// Makes the context current on this thread.
    pub(crate) fn enter(&self) -> Result<()> {
        // SAFETY: the context outlives the stream that the host lends the engine.
        unsafe { api::cuCtxSetCurrent(self.context.0) }.result().map_err(driver_error)
    }

    /// cuBLASLt, which is large, and so is loaded at the first matrix product.
    pub(crate) fn blas(&mut self) -> Result<Arc<Blas>> {
        match &mut self.blas {
            Some(blas) => Ok(blas.clone()),
            empty => Ok(empty.insert(Arc::new(Blas::new()?)).clone()),
        }
    }
}

/// The stream's context. The default stream's is the current one, or else the first GPU's.
fn context_of(stream: Opaque) -> std::result::Result<sys::CUcontext, DriverError> {
    let (mut context, mut device) = (std::ptr::null_mut(), 0);
    // SAFETY: the host's stream is live, the driver names the device, and each result has a place.
    unsafe {
        api::cuInit(0).result()?;
        api::cuCtxGetCurrent(&mut context).result()?;
        if stream.is_null() && context.is_null() {
            api::cuDeviceGet(&mut device, 0).result()?;
            api::cuDevicePrimaryCtxRetain(&mut context, device).result()?;
        } else {
            api::cuStreamGetCtx(stream.cast(), &mut context).result()?;
        }
    }
    Ok(context)
}
