//! cuDNN: its handle and errors, its graph API, and its classic calls for moving data.

mod classic;
mod descriptor;
mod graph;

use std::ffi::CStr;

use cudarc::cudnn::sys::{self, cudnnDataType_t, cudnnStatus_t};
use dnn_plugin::abi::Opaque;
use dnn_plugin::{DataType, EngineError};

pub(crate) use classic::Classic;
pub(crate) use graph::{Algorithm, Compiled, Direction, OperationGraph, TensorDescriptor};

use crate::device::Pointer;
use crate::{Result, api};

const OLDEST_VERSION: usize = 90_000;

pub(crate) struct Cudnn {
    handle: Pointer<sys::cudnnContext>,
    stream: Pointer<std::ffi::c_void>,
}

impl Cudnn {
    pub(crate) fn new() -> Result<Self> {
        api::load_cudnn()?;
        // SAFETY: it takes nothing.
        let version = unsafe { api::cudnnGetVersion() };
        if version < OLDEST_VERSION {
            return Err(EngineError::Unsupported(format!("cuDNN {version} is older than cuDNN 9")));
        }
        let mut handle = std::ptr::null_mut();
        // SAFETY: there is a place for the handle.
        check("start", unsafe { api::cudnnCreate(&mut handle) })?;
        Ok(Self { handle: Pointer(handle), stream: Pointer(std::ptr::null_mut()) })
    }

    pub(crate) fn set_stream(&mut self, stream: Opaque) -> Result<()> {
        if self.stream.0 != stream {
            // SAFETY: the handle is live, and so is the host's stream.
            check("take a stream", unsafe { api::cudnnSetStream(self.handle.0, stream.cast()) })?;
            self.stream = Pointer(stream);
        }
        Ok(())
    }
}

impl Drop for Cudnn {
    fn drop(&mut self) {
        // SAFETY: this is the handle's last use.
        unsafe { api::cudnnDestroy(self.handle.0) };
    }
}

fn check(action: impl std::fmt::Display, status: cudnnStatus_t) -> Result<()> {
    if status == cudnnStatus_t::CUDNN_STATUS_SUCCESS {
        return Ok(());
    }
    let mut detail = [0u8; 512];
    // SAFETY: the buffer has the size given.
    unsafe { api::cudnnGetLastErrorString(detail.as_mut_ptr().cast(), detail.len() - 1) };
    let detail = CStr::from_bytes_until_nul(&detail).unwrap_or_default().to_string_lossy();
    let message = format!("cuDNN could not {action}: {status:?} {detail}");
    let is_refusal =
        status as u32 / 1000 == cudnnStatus_t::CUDNN_STATUS_NOT_SUPPORTED as u32 / 1000;
    Err(if is_refusal { EngineError::Unsupported(message) } else { EngineError::Failed(message) })
}

fn data_type(data_type: DataType) -> cudnnDataType_t {
    match data_type {
        DataType::F16 => cudnnDataType_t::CUDNN_DATA_HALF,
        DataType::Bf16 => cudnnDataType_t::CUDNN_DATA_BFLOAT16,
        // cuDNN's own booleans are packed into bits.
        DataType::Bool => cudnnDataType_t::CUDNN_DATA_INT8,
        DataType::I32 => cudnnDataType_t::CUDNN_DATA_INT32,
        _ => cudnnDataType_t::CUDNN_DATA_FLOAT,
    }
}
