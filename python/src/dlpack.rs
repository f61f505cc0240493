//! The structs of DLPack 1.3, as `dlpack.h` lays them out.

use std::ffi::{CStr, c_char, c_int, c_void};

pub(crate) const VERSION: Version = Version { major: 1, minor: 3 };
pub(crate) const CAPSULE: &CStr = c"dltensor";
pub(crate) const VERSIONED_CAPSULE: &CStr = c"dltensor_versioned";
pub(crate) const EXCHANGE_CAPSULE: &CStr = c"dlpack_exchange_api";

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Version {
    pub(crate) major: u32,
    pub(crate) minor: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub(crate) struct Device {
    pub(crate) kind: i32,
    pub(crate) index: i32,
}

impl Device {
    pub(crate) const CPU: i32 = 1;
    pub(crate) const CUDA: i32 = 2;
    const CUDA_PINNED: i32 = 3;
    pub(crate) const ROCM: i32 = 10;
    const ROCM_PINNED: i32 = 11;
    const CUDA_MANAGED: i32 = 13;

    /// The device that works on this one's memory.
    pub(crate) fn worker(self) -> Self {
        match self.kind {
            Self::CPU | Self::CUDA_PINNED | Self::ROCM_PINNED => Self { kind: Self::CPU, index: 0 },
            Self::CUDA_MANAGED => Self { kind: Self::CUDA, ..self },
            _ => self,
        }
    }

    pub(crate) fn is_cpu(self) -> bool {
        self.kind == Self::CPU
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct DataType {
    pub(crate) code: u8,
    pub(crate) bits: u8,
    pub(crate) lanes: u16,
}

impl DataType {
    pub(crate) const INT: u8 = 0;
    pub(crate) const UINT: u8 = 1;
    pub(crate) const FLOAT: u8 = 2;
    pub(crate) const BFLOAT: u8 = 4;
    pub(crate) const COMPLEX: u8 = 5;
    pub(crate) const BOOL: u8 = 6;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Tensor {
    pub(crate) data: *mut c_void,
    pub(crate) device: Device,
    pub(crate) ndim: i32,
    pub(crate) dtype: DataType,
    pub(crate) shape: *const i64,
    /// In items. Before version 1.2, null means row-major.
    pub(crate) strides: *const i64,
    pub(crate) byte_offset: u64,
}

#[repr(C)]
pub(crate) struct Managed {
    pub(crate) tensor: Tensor,
    pub(crate) context: *mut c_void,
    pub(crate) deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

#[repr(C)]
pub(crate) struct ManagedVersioned {
    pub(crate) version: Version,
    pub(crate) context: *mut c_void,
    pub(crate) deleter: Option<unsafe extern "C" fn(*mut Self)>,
    pub(crate) flags: u64,
    pub(crate) tensor: Tensor,
}

pub(crate) type SetError = unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char);

/// A library's `__dlpack_c_exchange_api__`. Each function returns 0 on success.
#[repr(C)]
pub(crate) struct ExchangeApi {
    pub(crate) version: Version,
    older: usize,
    pub(crate) allocate: unsafe extern "C" fn(
        *mut Tensor,
        *mut *mut ManagedVersioned,
        *mut c_void,
        SetError,
    ) -> c_int,
    export: usize,
    import: usize,
    pub(crate) view: Option<unsafe extern "C" fn(*mut c_void, *mut Tensor) -> c_int>,
    pub(crate) current_stream: unsafe extern "C" fn(i32, i32, *mut *mut c_void) -> c_int,
}
