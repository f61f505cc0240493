//! What is particular to AMD's HIP runtime, ROCm 6 and 7.

use super::api::{Api, Entry, Failure, Status, functions, output};
use super::{Attributes, Vendor, loader_message, text};
use crate::raw::{Address, Function, Module};
use crate::{Backend, Unavailable};
use libloading::Library;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};

const LIBRARY_NAMES: [&str; 3] = ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"];

/// `hipDeviceProp_tR0600`, of which only the architecture has no attribute to ask for.
#[repr(C, align(8))]
struct DeviceProperties {
    before: [u8; 1160],
    architecture: [u8; 256],
    after: [u8; 56],
}

const _: () = assert!(size_of::<DeviceProperties>() == 1472);

functions!(Extras for [hip] {
    current_device = [hipGetDevice] (device: *mut i32);
    select_device = [hipSetDevice] (device: i32);
    load_module = [hipModuleLoadData] (module: *mut Module, image: Address);
    unload_module = [hipModuleUnload] (module: Module);
    best_block_size = [hipModuleOccupancyMaxPotentialBlockSize]
        (blocks: *mut i32, threads: *mut i32, function: Function, shared: usize, limit: i32);
});

pub(crate) struct Hip {
    api: Api,
    extras: Extras,
    error_string: Entry<unsafe extern "C" fn(Status) -> *const c_char>,
    properties: Entry<unsafe extern "C" fn(*mut DeviceProperties, i32) -> Status>,
}

/// Opens the runtime on the loader's path, or else in ROCm's folder, which often is not on it.
fn open_library() -> Result<&'static Library, Unavailable> {
    let rocm = std::env::var_os("ROCM_PATH").filter(|path| !path.is_empty());
    let folder = rocm.map_or("/opt/rocm".into(), PathBuf::from).join("lib");
    let mut cause = format!(
        "neither libamdhip64.so.7 nor .so.6 is on the library path or in {}",
        folder.display()
    );
    for folder in [Path::new(""), &folder] {
        for name in LIBRARY_NAMES {
            let path = folder.join(name);
            // SAFETY: a library of this name is AMD's runtime, whose initialisers are sound.
            match unsafe { Library::new(&path) } {
                Ok(library) => return Ok(Box::leak(Box::new(library))),
                Err(error) => {
                    // The loader names what it missed: the runtime, or something that it needs.
                    let detail = loader_message(&error);
                    if path.is_absolute() && path.exists() || !detail.contains(name) {
                        cause = format!("{name} could not be opened: {detail}");
                    }
                }
            }
        }
    }
    Err(Unavailable::NoLibrary(cause))
}

impl Vendor for Hip {
    const BACKEND: Backend = Backend::Hip;
    const PCI_ID: u32 = 0x1022;
    const DEVICE_FILE: &str = "/dev/kfd";
    const VISIBILITY: &[&str] =
        &["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];
    const END_OF_OPTIONS: usize = 3;
    const ATTRIBUTES: Attributes = Attributes {
        max_threads: 56,
        max_block: [26, 27, 28],
        max_grid: [29, 30, 31],
        multiprocessors: 63,
        clock_khz: 5,
        memory_clock_khz: 60,
        shared_bytes: 74,
        max_shared_bytes: 74,
        // Owners report that HIP's pools lose stores, zero live memory and fail where `hipMalloc`
        // works: ROCm/rocm-systems#11693, #10943, #11642 and #11690.
        has_pools: None,
    };

    /// The device's index.
    type Context = i32;
    type Code = Module;

    fn load() -> Result<Self, Unavailable> {
        let library = open_library()?;
        // SAFETY: the library is HIP and stays loaded, and these are its functions' types.
        unsafe {
            Ok(Self {
                // The name without the suffix writes an older layout. ROCm 5 has only that one.
                properties: Entry::find(library, "hipGetDevicePropertiesR0600").map_err(|_| {
                    Unavailable::DriverTooOld("it is older than ROCm 6, which is needed".into())
                })?,
                error_string: Entry::find(library, "hipGetErrorString")?,
                api: Api::of(Self::BACKEND, library)?,
                extras: Extras::load(library, 0)?,
            })
        }
    }

    #[inline]
    fn api(&self) -> &Api {
        &self.api
    }

    fn message(&self, status: Status) -> Option<String> {
        // SAFETY: the runtime returns null or the address of a constant string.
        unsafe {
            let text = (self.error_string.call)(status);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into())
        }
    }

    fn target(&self, device: i32) -> Result<String, Failure> {
        let mut out = DeviceProperties { before: [0; _], architecture: [0; _], after: [0; _] };
        // SAFETY: `out` has the size that this version of the function writes.
        match unsafe { (self.properties.call)(&mut out, device) } {
            // Features follow the name, as in `gfx90a:sramecc+:xnack-`.
            Status::SUCCESS => Ok(text(&out.architecture).split(':').take(1).collect()),
            status => Err(Failure { call: self.properties.name, status }),
        }
    }

    /// HIP's UUID is already text: sixteen hexadecimal digits, or `XX` or nothing without one.
    fn uid(uuid: [u8; 16]) -> Option<String> {
        let is_real = uuid.iter().all(u8::is_ascii_hexdigit) && uuid != [b'0'; 16];
        is_real.then(|| format!("AMDGPU-GPU-{}", text(&uuid)))
    }

    /// From gfx10 on, HIP counts workgroup processors, each a pair of compute units.
    fn units_per_multiprocessor(target: &str) -> u32 {
        let is_paired = target.len() >= "gfx1000".len()
            && std::env::var_os("GPU_ENABLE_WGP_MODE").is_none_or(|mode| mode != "0");
        1 + u32::from(is_paired)
    }

    fn context(&self, device: i32) -> Result<i32, Failure> {
        Ok(device)
    }

    #[inline]
    fn current(&self) -> Result<Option<i32>, Failure> {
        // SAFETY: the call gets a place for its result.
        output(|device| unsafe { self.extras.current_device(device) }).map(Some)
    }

    fn select(&self, device: i32) -> Result<(), Failure> {
        // SAFETY: the runtime checks the index.
        unsafe { self.extras.select_device(device) }
    }

    unsafe fn load_module(&self, image: Address) -> Result<(Module, Module), Failure> {
        // SAFETY: the caller's contract, and the call gets a place for its result.
        output(|module| unsafe { self.extras.load_module(module, image) }).map(|it| (it, it))
    }

    unsafe fn unload(&self, module: Module) -> Result<(), Failure> {
        // SAFETY: the caller's contract.
        unsafe { self.extras.unload_module(module) }
    }

    /// HIP takes what the kernel needs, and ignores the rest.
    unsafe fn arguments_end(&self, _: Function) -> Option<usize> {
        None
    }

    /// A kernel may have all of an AMD GPU's workgroup memory without asking.
    unsafe fn allow_shared(&self, _: Function, _: u32) -> Result<(), Failure> {
        Ok(())
    }

    unsafe fn best_block_size(&self, function: Function, shared: usize) -> Result<i32, Failure> {
        // SAFETY: the caller's contract, and the call gets places for its results.
        output(|threads| unsafe {
            self.extras.best_block_size(&mut 0, threads, function, shared, 0)
        })
    }
}
