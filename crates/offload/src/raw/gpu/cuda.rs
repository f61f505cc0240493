//! What is particular to NVIDIA's driver.

use super::api::{Api, CodeLibrary, Context, Entry, Failure, Status, functions, output};
use super::{Attributes, Vendor, loader_message};
use crate::raw::{Address, Function, Launch, Module, Stream};
use crate::{Backend, Unavailable};
use libloading::Library;
use std::ffi::{CStr, c_char};

/// CUDA 12.0, as `cuDriverGetVersion` writes it.
const OLDEST_VERSION: i32 = 12_000;
/// From CUDA 12.3 on, a launch that may start early can be captured in a graph.
const EARLY_LAUNCH_VERSION: i32 = 12_030;

/// A `CUlaunchConfig`.
#[repr(C)]
pub(super) struct LaunchConfig {
    grid: [u32; 3],
    block: [u32; 3],
    pub(super) shared_bytes: u32,
    pub(super) stream: Stream,
    pub(super) attributes: *const LaunchAttribute,
    pub(super) attribute_count: u32,
}

/// A `CUlaunchAttribute`.
#[repr(C)]
pub(super) struct LaunchAttribute {
    pub(super) id: u32,
    pub(super) value: [u64; 8],
}

/// Programmatic stream serialization: the kernel itself waits for the one before it.
pub(super) const STARTS_EARLY: LaunchAttribute =
    LaunchAttribute { id: 6, value: [1, 0, 0, 0, 0, 0, 0, 0] };

pub(super) type SharedForThreads = Option<unsafe extern "C" fn(i32) -> usize>;

/// Gives an argument's offset and size.
type ArgumentPlace = unsafe extern "C" fn(Function, usize, *mut usize, *mut usize) -> Status;

functions!(Extras for [cuda] {
    error_string = [cuGetErrorString] (status: Status, text: *mut *const c_char);
    retain_context = [cuDevicePrimaryCtxRetain] (context: *mut Context, device: i32);
    current_context = [cuCtxGetCurrent] (context: *mut Context);
    select_context = [cuCtxSetCurrent] (context: Context);
    load_library = [cuLibraryLoadData] (
        library: *mut CodeLibrary, image: Address,
        compiler_options: *mut u32, compiler_values: *mut Address, compiler_count: u32,
        options: *mut u32, values: *mut Address, count: u32
    );
    library_module = [cuLibraryGetModule] (module: *mut Module, library: CodeLibrary);
    unload_library = [cuLibraryUnload] (library: CodeLibrary);
    set_attribute = [cuFuncSetAttribute] (function: Function, which: u32, value: i32);
    launch = [cuLaunchKernelEx]
        (config: *const LaunchConfig, function: Function, arguments: *mut Address, extra: *mut Address);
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
    starts_early: bool,
}

/// The versioned name comes first, since `libcuda.so` may be a toolkit's stub.
const LIBRARY_NAMES: &[&str] =
    if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so.1", "libcuda.so"] };

pub(super) const COMPUTE_CAPABILITY: [u32; 2] = [75, 76];
pub(super) const MAX_DYNAMIC_SHARED_BYTES: u32 = 8;

fn open_library() -> Result<&'static Library, Unavailable> {
    // SAFETY: a library of any of these names is NVIDIA's driver, whose initialisers are sound.
    let open = |name: &&str| unsafe { Library::new(*name) };
    let library = open(&LIBRARY_NAMES[0]).or_else(|error| {
        let other = LIBRARY_NAMES[1..].iter().find_map(|name| open(name).ok());
        other.ok_or_else(|| Unavailable::NoLibrary(loader_message(&error)))
    })?;
    Ok(Box::leak(Box::new(library)))
}

impl Vendor for Cuda {
    const BACKEND: Backend = Backend::Cuda;
    const PCI_ID: u32 = 0x10de;
    const DEVICE_FILE: &str = "/dev/nvidiactl";
    const VISIBILITY: &[&str] = &["CUDA_VISIBLE_DEVICES"];
    const END_OF_OPTIONS: usize = 0;
    const ATTRIBUTES: Attributes = Attributes {
        max_threads: 1,
        max_block: [2, 3, 4],
        max_grid: [5, 6, 7],
        multiprocessors: 16,
        clock_khz: 13,
        memory_clock_khz: 36,
        shared_bytes: 8,
        max_shared_bytes: 97,
        has_pools: Some(115),
    };

    /// The device's primary context, which the CUDA runtime and its users share.
    type Context = Context;
    /// Threads can compile libraries at the same time, where plain modules would take turns.
    type Code = CodeLibrary;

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
            version => {
                let starts_early = version.is_ok_and(|version| version >= EARLY_LAUNCH_VERSION);
                Ok(Self { api, extras, argument_place, starts_early })
            }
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
        let [major, minor] = COMPUTE_CAPABILITY.map(attribute);
        Ok(format!("sm_{}{}", major?, minor?))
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

    unsafe fn load_module(&self, image: Address) -> Result<(Module, CodeLibrary), Failure> {
        let (extras, options, values) = (&self.extras, std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: the caller's contract. Each call gets a place for its result, and no options.
        unsafe {
            let library = output(|library| {
                extras.load_library(library, image, options, values, 0, options, values, 0)
            })?;
            let module = output(|module| extras.library_module(module, library));
            Ok((module.inspect_err(|_| _ = extras.unload_library(library))?, library))
        }
    }

    unsafe fn unload(&self, library: CodeLibrary) -> Result<(), Failure> {
        // SAFETY: the caller's contract.
        unsafe { self.extras.unload_library(library) }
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
        // SAFETY: the caller's contract.
        unsafe {
            self.extras.set_attribute(function, MAX_DYNAMIC_SHARED_BYTES, bytes.cast_signed())
        }
    }

    #[inline]
    unsafe fn launch_early(
        &self,
        stream: Stream,
        function: Function,
        launch: &Launch,
    ) -> Result<(), Failure> {
        let Launch { grid, block, shared_bytes, .. } = *launch;
        let (attributes, attribute_count) = (&STARTS_EARLY, self.starts_early.into());
        let config =
            LaunchConfig { grid, block, shared_bytes, stream, attributes, attribute_count };
        // SAFETY: the caller's contract, and the config outlives the call.
        Self::with_options(launch, |options| unsafe {
            self.extras.launch(&config, function, std::ptr::null_mut(), options)
        })
    }

    unsafe fn best_block_size(&self, function: Function, shared: usize) -> Result<i32, Failure> {
        // SAFETY: the caller's contract, and the call gets places for its results.
        output(|threads| unsafe {
            self.extras.best_block_size(&mut 0, threads, function, None, shared, 0)
        })
    }
}
