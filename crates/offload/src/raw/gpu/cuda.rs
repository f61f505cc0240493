//! What is particular to NVIDIA's driver.
//!
//! cudarc names the constants and knows the library's other names. Its wrappers panic on a missing symbol and
//! return statuses as Rust enums, so calls go through [`Api`].

use super::api::{Api, Context, Entry, Failure, Status, functions, output};
use super::{Attributes, Vendor, loader_message};
use crate::raw::Function;
use crate::{Backend, Unavailable};
use cudarc::driver::sys::{self, CUdevice_attribute::*, CUfunction_attribute::*};
use libloading::Library;
use std::ffi::{CStr, c_char};

/// CUDA 12.0, as `cuDriverGetVersion` writes it.
const OLDEST_VERSION: i32 = 12_000;

pub(super) type SharedForThreads = Option<unsafe extern "C" fn(i32) -> usize>;

/// Gives an argument's offset and size.
type ArgumentPlace = unsafe extern "C" fn(Function, usize, *mut usize, *mut usize) -> Status;

functions!(Extras for [cuda] {
    error_string = [cuGetErrorString] (status: Status, text: *mut *const c_char);
    retain_context = [cuDevicePrimaryCtxRetain] (context: *mut Context, device: i32);
    current_context = [cuCtxGetCurrent] (context: *mut Context);
    select_context = [cuCtxSetCurrent] (context: Context);
    set_attribute = [cuFuncSetAttribute] (function: Function, which: u32, value: i32);
    best_block_size = [cuOccupancyMaxPotentialBlockSize] (
        blocks: *mut i32, threads: *mut i32, function: Function, shared_for: SharedForThreads,
        shared: usize, limit: i32
    );
});

pub(crate) struct Cuda {
    api: Api,
    extras: Extras,
    /// From CUDA 12.4 on.
    argument_place: Option<Entry<ArgumentPlace>>,
}

/// The driver's own name comes first: cudarc starts with `libcuda.so`, which may be a toolkit's stub.
fn open_library() -> Result<&'static Library, Unavailable> {
    // SAFETY: a library of any of these names is NVIDIA's driver, whose initialisers are sound.
    unsafe {
        match Library::new("libcuda.so.1") {
            Ok(library) => Ok(Box::leak(Box::new(library))),
            Err(_) if sys::is_culib_present() => Ok(sys::culib()),
            Err(error) => Err(Unavailable::NoLibrary(loader_message(&error))),
        }
    }
}

impl Vendor for Cuda {
    const BACKEND: Backend = Backend::Cuda;
    const PCI_ID: u32 = 0x10de;
    const END_OF_OPTIONS: usize = 0;
    const ATTRIBUTES: Attributes = Attributes {
        max_threads: CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK as u32,
        max_block: [
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X as u32,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y as u32,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z as u32,
        ],
        max_grid: [
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X as u32,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y as u32,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z as u32,
        ],
        multiprocessors: CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT as u32,
        clock_khz: CU_DEVICE_ATTRIBUTE_CLOCK_RATE as u32,
        memory_clock_khz: CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE as u32,
        shared_bytes: CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK as u32,
        max_shared_bytes: CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN as u32,
        has_pools: CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED as u32,
    };

    /// The device's primary context, which the CUDA runtime and its users share.
    type Context = Context;

    fn load() -> Result<Self, Unavailable> {
        let library = open_library()?;
        // SAFETY: the library is NVIDIA's driver, and stays loaded.
        let (api, extras) =
            unsafe { (Api::of(Self::BACKEND, library)?, Extras::load(library, 0)?) };
        // SAFETY: as above, and this is the function's type.
        let argument_place = unsafe { Entry::find(library, "cuFuncGetParamInfo") }.ok();
        // SAFETY: the call gets a place for its result, and needs no `cuInit`.
        match output(|version| unsafe { api.driver_version(version) }) {
            Ok(version @ ..OLDEST_VERSION) => Err(Unavailable::DriverTooOld(format!(
                "it is CUDA {}.{}, and 12.0 is needed",
                version / 1000,
                version % 1000 / 10
            ))),
            _ => Ok(Self { api, extras, argument_place }),
        }
    }

    #[inline]
    fn api(&self) -> &Api {
        &self.api
    }

    fn message(&self, status: Status) -> Option<String> {
        // SAFETY: the driver writes null or the address of a constant string.
        unsafe {
            let text = output(|text| self.extras.error_string(status, text)).ok()?;
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into())
        }
    }

    fn target(&self, device: i32) -> Result<String, Failure> {
        // SAFETY: the call gets a place for its result.
        let attribute = |which| output(|value| unsafe { self.api.attribute(value, which, device) });
        let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as u32)?;
        let minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as u32)?;
        Ok(format!("sm_{major}{minor}"))
    }

    fn uid(uuid: [u8; 16]) -> Option<String> {
        let number = u128::from_be_bytes(uuid);
        (number != 0).then(|| format!("CUDA-{number:032x}"))
    }

    fn units_per_multiprocessor(_: &str) -> u32 {
        1
    }

    fn context(&self, device: i32) -> Result<Context, Failure> {
        // SAFETY: the call gets a place for its result. The context is never released.
        output(|context| unsafe { self.extras.retain_context(context, device) })
    }

    #[inline]
    fn current(&self) -> Result<Option<Context>, Failure> {
        // SAFETY: the call gets a place for its result.
        let context = output(|context| unsafe { self.extras.current_context(context) })?;
        Ok((!context.0.is_null()).then_some(context))
    }

    fn select(&self, context: Context) -> Result<(), Failure> {
        // SAFETY: contexts come only from the two methods above.
        unsafe { self.extras.select_context(context) }
    }

    unsafe fn arguments_end(&self, function: Function) -> Option<usize> {
        let (place, mut index, mut end) = (self.argument_place.as_ref()?.call, 0, 0);
        loop {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: the caller's contract, and the call gets places for its results.
            match unsafe { place(function, index, &mut offset, &mut size) } {
                Status::SUCCESS => (index, end) = (index + 1, offset + size),
                Status::INVALID_VALUE => return Some(end),
                _ => return None,
            }
        }
    }

    unsafe fn allow_shared(&self, function: Function, bytes: u32) -> Result<(), Failure> {
        let which = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as u32;
        // SAFETY: the caller's contract.
        unsafe { self.extras.set_attribute(function, which, bytes.cast_signed()) }
    }

    unsafe fn best_block_size(&self, function: Function, shared: usize) -> Result<i32, Failure> {
        // SAFETY: the caller's contract, and the call gets places for its results.
        output(|threads| unsafe {
            self.extras.best_block_size(&mut 0, threads, function, None, shared, 0)
        })
    }
}
