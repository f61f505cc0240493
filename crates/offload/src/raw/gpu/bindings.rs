//! Checks our declarations against the vendors' bindings, as this crate's tests compile.
//!
//! Nothing here is called, so nothing links to a driver.

use super::api::{self, Callback, CodeLibrary, Context, Pool, PoolProperties, Recording, Status};
use super::cuda::{
    COMPUTE_CAPABILITY, LaunchAttribute, LaunchConfig, MAX_DYNAMIC_SHARED_BYTES, STARTS_EARLY,
    SharedForThreads,
};
use super::{Cuda, Hip, Vendor};
use crate::raw::{Address, Event, Function, Graph, Module, Stream};
pub(super) use hip_runtime_sys as hip;
use std::ffi::{c_char, c_void};
use std::mem::offset_of;

pub(super) mod cuda {
    pub(crate) use cudarc::driver::sys::*;
    // CUDA 13's headers keep only the suffixed name, which takes the same arguments.
    pub(crate) use cudarc::driver::sys::cuEventElapsedTime_v2 as cuEventElapsedTime;
}

/// A vendor's type that is passed exactly as our `T` is.
pub(super) trait Mirrors<T> {}

impl<Theirs: Mirrors<Ours>, Ours> Mirrors<*mut Ours> for *mut Theirs {}
impl<Theirs: Mirrors<Ours>, Ours> Mirrors<*const Ours> for *const Theirs {}

macro_rules! mirrors {
    ($($ours:ty = $($theirs:ty),+;)*) => {$($(
        impl Mirrors<$ours> for $theirs {}
        const _: () = assert!(size_of::<$ours>() == size_of::<$theirs>());
    )+)*};
}

mirrors! {
    u8 = u8;
    u16 = u16;
    u64 = u64;
    usize = usize;
    i32 = i32;
    f32 = f32;
    c_char = c_char;
    u32 = u32, i32,
        cuda::CUdevice_attribute, cuda::CUfunction_attribute, cuda::CUmemPool_attribute,
        cuda::CUstreamCaptureMode, cuda::CUstreamCaptureStatus,
        cuda::CUjit_option, cuda::CUlibraryOption,
        hip::hipDeviceAttribute_t, hip::hipMemPoolAttr,
        hip::hipStreamCaptureMode, hip::hipStreamCaptureStatus;
    [u8; 16] = cuda::CUuuid, hip::hipUUID;
    Status = cuda::CUresult, hip::hipError_t;
    Address = *mut c_void, *const c_void, cuda::CUdeviceptr;
    Stream = cuda::CUstream, hip::hipStream_t;
    Event = cuda::CUevent, hip::hipEvent_t;
    Module = cuda::CUmodule, hip::hipModule_t;
    Function = cuda::CUfunction, hip::hipFunction_t;
    Graph = cuda::CUgraphExec, hip::hipGraphExec_t;
    Recording = cuda::CUgraph, hip::hipGraph_t;
    Pool = cuda::CUmemoryPool, hip::hipMemPool_t;
    Context = cuda::CUcontext;
    CodeLibrary = cuda::CUlibrary;
    PoolProperties = cuda::CUmemPoolProps, hip::hipMemPoolProps;
    LaunchConfig = cuda::CUlaunchConfig;
    LaunchAttribute = cuda::CUlaunchAttribute;
    Callback = Callback;
    SharedForThreads = SharedForThreads;
}

/// A vendor's function whose arguments and result mirror `Arguments` and [`Status`].
pub(super) trait Takes<Arguments> {}

macro_rules! takes {
    ($($theirs:ident $ours:ident)*) => {
        impl<R: Mirrors<Status>, $($theirs: Mirrors<$ours>, $ours),*> Takes<($($ours,)*)>
            for unsafe fn($($theirs),*) -> R {}
        impl<R: Mirrors<Status>, $($theirs: Mirrors<$ours>, $ours),*> Takes<($($ours,)*)>
            for unsafe extern "C" fn($($theirs),*) -> R {}
        takes!(@fewer $($theirs $ours)*);
    };
    (@fewer) => {};
    (@fewer $theirs:ident $ours:ident $($rest:ident)*) => { takes!($($rest)*); };
}

takes!(A1 B1 A2 B2 A3 B3 A4 B4 A5 B5 A6 B6 A7 B7 A8 B8 A9 B9 A10 B10 A11 B11);

pub(super) const fn check<Arguments>(_: impl Takes<Arguments> + Copy) {}

macro_rules! check_signature {
    (cuda::$symbol:ident $types:tt) => {
        $crate::raw::gpu::bindings::check_signature!(@ [] cuda::$symbol $types);
    };
    (hip::$symbol:ident $types:tt) => {
        $crate::raw::gpu::bindings::check_signature!(@ [extern "C"] hip::$symbol $types);
    };
    (@ [$($abi:tt)*] $vendor:ident::$symbol:ident ($($type:ty),*)) => {
        const _: () = {
            use $crate::raw::gpu::bindings::{check, $vendor};
            let function: unsafe $($abi)* fn($($crate::raw::gpu::bindings::check_signature!(@any $type)),*) -> _ = $vendor::$symbol;
            check::<($($type,)*)>(function)
        };
    };
    (@any $type:ty) => { _ };
}
pub(super) use check_signature;

const _: unsafe extern "C" fn(hip::hipError_t) -> *const c_char = hip::hipGetErrorString;
// The bindings predate the suffixed name, whose struct is another but whose arguments are these.
const _: unsafe extern "C" fn(*mut hip::hipDeviceProp_t, i32) -> hip::hipError_t =
    hip::hipGetDeviceProperties;

macro_rules! same {
    ($($ours:expr => $($theirs:expr),+;)*) => {
        const _: () = { $($(assert!($ours as u64 == $theirs as u64);)+)* };
    };
}

use {
    cuda::CUdevice_attribute::*, cuda::CUresult::*, hip::hipDeviceAttribute_t::*,
    hip::hipError_t::*,
};

const POOL: PoolProperties = PoolProperties::on_device(0);

same! {
    Status::SUCCESS.0 => CUDA_SUCCESS, hipSuccess;
    Status::INVALID_VALUE.0 => CUDA_ERROR_INVALID_VALUE, hipErrorInvalidValue;
    Status::OUT_OF_MEMORY.0 => CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory;
    Status::INSUFFICIENT_DRIVER.0 => hipErrorInsufficientDriver;
    Status::NO_DEVICE.0 => CUDA_ERROR_NO_DEVICE, hipErrorNoDevice;
    Status::INVALID_DEVICE.0 => CUDA_ERROR_INVALID_DEVICE, hipErrorInvalidDevice;
    Status::NOT_FOUND.0 => CUDA_ERROR_NOT_FOUND, hipErrorNotFound;
    Status::NOT_READY.0 => CUDA_ERROR_NOT_READY, hipErrorNotReady;

    api::STREAM_NON_BLOCKING => cuda::CUstream_flags::CU_STREAM_NON_BLOCKING, hip::hipStreamNonBlocking;
    api::EVENT_DISABLE_TIMING => cuda::CUevent_flags::CU_EVENT_DISABLE_TIMING, hip::hipEventDisableTiming;
    api::PORTABLE_AND_MAPPED =>
        cuda::CU_MEMHOSTALLOC_PORTABLE | cuda::CU_MEMHOSTALLOC_DEVICEMAP,
        cuda::CU_MEMHOSTREGISTER_PORTABLE | cuda::CU_MEMHOSTREGISTER_DEVICEMAP,
        hip::hipHostMallocPortable | hip::hipHostMallocMapped,
        hip::hipHostRegisterPortable | hip::hipHostRegisterMapped;
    api::ATTACH_GLOBAL => cuda::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL, hip::hipMemAttachGlobal;
    api::CAPTURE_RELAXED =>
        cuda::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED,
        hip::hipStreamCaptureMode::hipStreamCaptureModeRelaxed;
    api::POOL_RELEASE_THRESHOLD =>
        cuda::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
        hip::hipMemPoolAttr::hipMemPoolAttrReleaseThreshold;

    POOL.allocation_type =>
        cuda::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
        hip::hipMemAllocationType::hipMemAllocationTypePinned;
    POOL.location_type =>
        cuda::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
        hip::hipMemLocationType::hipMemLocationTypeDevice;
    offset_of!(PoolProperties, location_type) =>
        offset_of!(cuda::CUmemPoolProps, location), offset_of!(hip::hipMemPoolProps, location);

    Hip::ATTRIBUTES.max_threads => hipDeviceAttributeMaxThreadsPerBlock;
    Hip::ATTRIBUTES.max_block[0] => hipDeviceAttributeMaxBlockDimX;
    Hip::ATTRIBUTES.max_block[1] => hipDeviceAttributeMaxBlockDimY;
    Hip::ATTRIBUTES.max_block[2] => hipDeviceAttributeMaxBlockDimZ;
    Hip::ATTRIBUTES.max_grid[0] => hipDeviceAttributeMaxGridDimX;
    Hip::ATTRIBUTES.max_grid[1] => hipDeviceAttributeMaxGridDimY;
    Hip::ATTRIBUTES.max_grid[2] => hipDeviceAttributeMaxGridDimZ;
    Hip::ATTRIBUTES.multiprocessors => hipDeviceAttributeMultiprocessorCount;
    Hip::ATTRIBUTES.clock_khz => hipDeviceAttributeClockRate;
    Hip::ATTRIBUTES.memory_clock_khz => hipDeviceAttributeMemoryClockRate;
    Hip::ATTRIBUTES.shared_bytes => hipDeviceAttributeMaxSharedMemoryPerBlock;
    Hip::ATTRIBUTES.max_shared_bytes => hipDeviceAttributeMaxSharedMemoryPerBlock;

    Cuda::ATTRIBUTES.max_threads => CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
    Cuda::ATTRIBUTES.max_block[0] => CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X;
    Cuda::ATTRIBUTES.max_block[1] => CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y;
    Cuda::ATTRIBUTES.max_block[2] => CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z;
    Cuda::ATTRIBUTES.max_grid[0] => CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X;
    Cuda::ATTRIBUTES.max_grid[1] => CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y;
    Cuda::ATTRIBUTES.max_grid[2] => CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z;
    Cuda::ATTRIBUTES.multiprocessors => CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
    Cuda::ATTRIBUTES.clock_khz => CU_DEVICE_ATTRIBUTE_CLOCK_RATE;
    Cuda::ATTRIBUTES.memory_clock_khz => CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE;
    Cuda::ATTRIBUTES.shared_bytes => CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK;
    Cuda::ATTRIBUTES.max_shared_bytes => CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    Cuda::ATTRIBUTES.has_pools.unwrap() => CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED;
    COMPUTE_CAPABILITY[0] => CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    COMPUTE_CAPABILITY[1] => CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
    STARTS_EARLY.id => cuda::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    offset_of!(LaunchAttribute, value) => offset_of!(cuda::CUlaunchAttribute, value);
    offset_of!(LaunchConfig, shared_bytes) => offset_of!(cuda::CUlaunchConfig, sharedMemBytes);
    offset_of!(LaunchConfig, stream) => offset_of!(cuda::CUlaunchConfig, hStream);
    offset_of!(LaunchConfig, attributes) => offset_of!(cuda::CUlaunchConfig, attrs);
    offset_of!(LaunchConfig, attribute_count) => offset_of!(cuda::CUlaunchConfig, numAttrs);
    MAX_DYNAMIC_SHARED_BYTES => cuda::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
}
