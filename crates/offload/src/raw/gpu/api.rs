//! The driver functions in use. HIP mirrors CUDA's driver API, so one table serves both.
//!
//! Statuses and enums are plain integers: a newer driver may return values that no Rust enum has.

use crate::raw::{Address, Event, Function, Graph, Module, Stream, handles};
use crate::{Backend, DriverError, Unavailable};
use libloading::Library;
use std::ffi::{c_char, c_void};

handles! {
    /// A `CUmemoryPool` or `hipMemPool_t`.
    pub(crate) Pool;
    /// A `CUgraph` or `hipGraph_t`: captured, and not yet ready to run.
    pub(crate) Recording;
    /// A `CUcontext`.
    pub(crate) Context;
    /// A `CUlibrary`: code that has a module in each context.
    pub(crate) CodeLibrary;
}

/// A `CUresult` or `hipError_t`. The codes named here are the same in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Status(pub(crate) u32);

impl Status {
    pub(crate) const SUCCESS: Self = Self(0);
    pub(crate) const INVALID_VALUE: Self = Self(1);
    pub(crate) const OUT_OF_MEMORY: Self = Self(2);
    pub(crate) const INSUFFICIENT_DRIVER: Self = Self(35);
    pub(crate) const NO_DEVICE: Self = Self(100);
    pub(crate) const INVALID_DEVICE: Self = Self(101);
    pub(crate) const NOT_FOUND: Self = Self(500);
    pub(crate) const NOT_READY: Self = Self(600);

    /// Whether a kernel has died, which neither driver recovers from.
    pub(crate) fn is_fatal(self) -> bool {
        matches!(self.0, 700 | 702 | 710 | 714..=719)
    }

    /// Whether code was refused: damaged, for another GPU, or too new for the driver.
    pub(crate) fn is_bad_image(self) -> bool {
        matches!(self.0, 200 | 209 | 218 | 222 | 300 | 303)
    }
}

// Also the same in both.
pub(crate) const STREAM_NON_BLOCKING: u32 = 1;
pub(crate) const EVENT_DISABLE_TIMING: u32 = 2;
pub(crate) const PORTABLE_AND_MAPPED: u32 = 1 | 2;
pub(crate) const ATTACH_GLOBAL: u32 = 1;
pub(crate) const CAPTURE_RELAXED: u32 = 2;
pub(crate) const POOL_RELEASE_THRESHOLD: u32 = 4;

/// A `CUmemPoolProps` or `hipMemPoolProps`.
#[repr(C)]
pub(crate) struct PoolProperties {
    pub(crate) allocation_type: u32,
    pub(crate) handle_types: u32,
    pub(crate) location_type: u32,
    pub(crate) device: i32,
    pub(crate) reserved: [u64; 9],
}

impl PoolProperties {
    pub(crate) const fn on_device(device: i32) -> Self {
        Self { allocation_type: 1, handle_types: 0, location_type: 1, device, reserved: [0; 9] }
    }
}

pub(crate) type Callback = Option<unsafe extern "C" fn(*mut c_void)>;

/// A driver function, and its name for errors.
pub(crate) struct Entry<F> {
    pub(crate) call: F,
    pub(crate) name: &'static str,
}

impl<F: Copy> Entry<F> {
    /// # Safety
    /// `F` must be the function's type, and the library must stay loaded.
    pub(crate) unsafe fn find(library: &Library, name: &'static str) -> Result<Self, Unavailable> {
        // SAFETY: the caller's contract.
        match unsafe { library.get::<F>(name) } {
            Ok(symbol) => Ok(Self { call: *symbol, name }),
            Err(_) => Err(Unavailable::DriverTooOld(format!("it lacks {name}"))),
        }
    }
}

/// A failed call, before it is put into words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failure {
    pub(crate) call: &'static str,
    pub(crate) status: Status,
}

impl Failure {
    pub(crate) fn described(self, message: String) -> DriverError {
        DriverError { call: self.call, code: self.status.0, message }
    }
}

/// Declares a table of driver functions, each a method that checks its status.
///
/// A row gives one symbol for each back end in the table's list. Tests check every signature
/// against the vendors' bindings.
macro_rules! functions {
    ($table:ident for $backends:tt { $($field:ident = $symbols:tt ($($name:ident: $type:ty),*);)* }) => {
        pub(crate) struct $table {
            $($field: $crate::raw::gpu::api::Entry<
                unsafe extern "C" fn($($type),*) -> $crate::raw::gpu::api::Status,
            >,)*
        }

        #[allow(clippy::too_many_arguments, reason = "the driver's signatures")]
        impl $table {
            /// # Safety
            /// `library` must be the driver that `column` stands for, and stay loaded.
            unsafe fn load(
                library: &libloading::Library,
                column: usize,
            ) -> Result<Self, $crate::Unavailable> {
                use $crate::raw::gpu::api::Entry;
                // SAFETY: the caller's contract, and the table's types are checked.
                unsafe {
                    Ok(Self { $($field: Entry::find(library, functions!(@names $symbols)[column])?,)* })
                }
            }

            $(#[inline]
            pub(crate) unsafe fn $field(
                &self,
                $($name: $type),*
            ) -> Result<(), $crate::raw::gpu::api::Failure> {
                use $crate::raw::gpu::api::{Failure, Status};
                // SAFETY: the caller keeps the driver's rules for this function.
                match unsafe { (self.$field.call)($($name),*) } {
                    Status::SUCCESS => Ok(()),
                    status => Err(Failure { call: self.$field.name, status }),
                }
            })*
        }

        $(functions!(@check $backends $symbols ($($type),*));)*
    };
    (@names [$($symbol:ident),*]) => { [$(stringify!($symbol)),*] };
    (@check [$($backend:ident),*] [$($symbol:ident),*] $types:tt) => {
        $(#[cfg(test)]
        $crate::raw::gpu::bindings::check_signature!($backend::$symbol $types);)*
    };
}
pub(crate) use functions;

functions!(Api for [cuda, hip] {
    init = [cuInit, hipInit] (flags: u32);
    driver_version = [cuDriverGetVersion, hipDriverGetVersion] (version: *mut i32);
    device_count = [cuDeviceGetCount, hipGetDeviceCount] (count: *mut i32);
    device = [cuDeviceGet, hipDeviceGet] (device: *mut i32, index: i32);
    device_name = [cuDeviceGetName, hipDeviceGetName] (name: *mut c_char, len: i32, device: i32);
    device_uuid = [cuDeviceGetUuid_v2, hipDeviceGetUuid] (uuid: *mut [u8; 16], device: i32);
    device_memory = [cuDeviceTotalMem_v2, hipDeviceTotalMem] (bytes: *mut usize, device: i32);
    attribute = [cuDeviceGetAttribute, hipDeviceGetAttribute] (value: *mut i32, which: u32, device: i32);
    synchronize = [cuCtxSynchronize, hipDeviceSynchronize] ();

    allocate = [cuMemAlloc_v2, hipMalloc] (address: *mut Address, bytes: usize);
    allocate_pinned = [cuMemHostAlloc, hipHostMalloc] (address: *mut Address, bytes: usize, flags: u32);
    allocate_managed = [cuMemAllocManaged, hipMallocManaged] (address: *mut Address, bytes: usize, flags: u32);
    free = [cuMemFree_v2, hipFree] (address: Address);
    free_pinned = [cuMemFreeHost, hipHostFree] (address: Address);
    register = [cuMemHostRegister_v2, hipHostRegister] (address: Address, bytes: usize, flags: u32);
    unregister = [cuMemHostUnregister, hipHostUnregister] (address: Address);
    mapped_address = [cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer]
        (mapped: *mut Address, address: Address, flags: u32);
    create_pool = [cuMemPoolCreate, hipMemPoolCreate] (pool: *mut Pool, properties: *const PoolProperties);
    set_pool_attribute = [cuMemPoolSetAttribute, hipMemPoolSetAttribute] (pool: Pool, which: u32, value: Address);
    trim_pool = [cuMemPoolTrimTo, hipMemPoolTrimTo] (pool: Pool, keep: usize);
    allocate_on = [cuMemAllocFromPoolAsync, hipMallocFromPoolAsync]
        (address: *mut Address, bytes: usize, pool: Pool, stream: Stream);
    free_on = [cuMemFreeAsync, hipFreeAsync] (address: Address, stream: Stream);

    copy_to_device = [cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync] (to: Address, from: Address, bytes: usize, stream: Stream);
    copy_to_host = [cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync] (to: Address, from: Address, bytes: usize, stream: Stream);
    copy_on_device = [cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync] (to: Address, from: Address, bytes: usize, stream: Stream);
    set_8 = [cuMemsetD8Async, hipMemsetD8Async] (to: Address, value: u8, count: usize, stream: Stream);
    set_16 = [cuMemsetD16Async, hipMemsetD16Async] (to: Address, value: u16, count: usize, stream: Stream);
    set_32 = [cuMemsetD32Async, hipMemsetD32Async] (to: Address, value: u32, count: usize, stream: Stream);

    create_stream = [cuStreamCreate, hipStreamCreateWithFlags] (stream: *mut Stream, flags: u32);
    destroy_stream = [cuStreamDestroy_v2, hipStreamDestroy] (stream: Stream);
    synchronize_stream = [cuStreamSynchronize, hipStreamSynchronize] (stream: Stream);
    query_stream = [cuStreamQuery, hipStreamQuery] (stream: Stream);
    wait = [cuStreamWaitEvent, hipStreamWaitEvent] (stream: Stream, event: Event, flags: u32);
    call_host = [cuLaunchHostFunc, hipLaunchHostFunc] (stream: Stream, callback: Callback, data: Address);

    create_event = [cuEventCreate, hipEventCreateWithFlags] (event: *mut Event, flags: u32);
    destroy_event = [cuEventDestroy_v2, hipEventDestroy] (event: Event);
    record = [cuEventRecord, hipEventRecord] (event: Event, stream: Stream);
    synchronize_event = [cuEventSynchronize, hipEventSynchronize] (event: Event);
    query_event = [cuEventQuery, hipEventQuery] (event: Event);
    elapsed = [cuEventElapsedTime, hipEventElapsedTime] (milliseconds: *mut f32, start: Event, end: Event);

    begin_capture = [cuStreamBeginCapture_v2, hipStreamBeginCapture] (stream: Stream, mode: u32);
    capture_status = [cuStreamIsCapturing, hipStreamIsCapturing] (stream: Stream, status: *mut u32);
    end_capture = [cuStreamEndCapture, hipStreamEndCapture] (stream: Stream, recording: *mut Recording);
    destroy_recording = [cuGraphDestroy, hipGraphDestroy] (recording: Recording);
    instantiate = [cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags]
        (graph: *mut Graph, recording: Recording, flags: u64);
    replay = [cuGraphLaunch, hipGraphLaunch] (graph: Graph, stream: Stream);
    destroy_graph = [cuGraphExecDestroy, hipGraphExecDestroy] (graph: Graph);

    function = [cuModuleGetFunction, hipModuleGetFunction] (function: *mut Function, module: Module, name: *const c_char);
    variable = [cuModuleGetGlobal_v2, hipModuleGetGlobal]
        (address: *mut Address, bytes: *mut usize, module: Module, name: *const c_char);
    occupancy = [cuOccupancyMaxActiveBlocksPerMultiprocessor, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor]
        (blocks: *mut i32, function: Function, threads: i32, shared: usize);
    launch = [cuLaunchKernel, hipModuleLaunchKernel] (
        function: Function, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared: u32, stream: Stream, arguments: *mut Address, extra: *mut Address
    );
});

impl Api {
    /// # Safety
    /// `library` must be `backend`'s driver, and stay loaded.
    pub(crate) unsafe fn of(backend: Backend, library: &Library) -> Result<Self, Unavailable> {
        // SAFETY: the caller's contract.
        unsafe { Self::load(library, usize::from(backend == Backend::Hip)) }
    }
}

/// The value that a call writes through its pointer.
#[inline]
pub(crate) fn output<T: Default>(
    call: impl FnOnce(*mut T) -> Result<(), Failure>,
) -> Result<T, Failure> {
    let mut value = T::default();
    call(&raw mut value).map(|()| value)
}

/// `None` for a failure with this status.
pub(crate) fn unless<T>(status: Status, result: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match result {
        Err(failure) if failure.status == status => Ok(None),
        other => other.map(Some),
    }
}
