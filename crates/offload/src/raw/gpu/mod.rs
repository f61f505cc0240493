//! GPUs: one implementation, and a [`Vendor`] for the places where CUDA and HIP differ.

mod api;
#[cfg(test)]
mod bindings;
mod cuda;
mod discover;
mod driver;
mod fill;
mod hip;

pub(crate) use cuda::Cuda;
pub(crate) use discover::discover;
pub(crate) use hip::Hip;

use crate::raw::{Address, Function, Launch, Module, Stream};
use crate::{Backend, DriverError, Error, Properties, Result, Unavailable};
use api::{Api, Failure, Pool, Status};
use std::collections::BTreeMap;
use std::ptr;
use std::sync::{Mutex, OnceLock};

/// A loaded driver.
pub(crate) trait Vendor: Sized + Send + Sync + 'static {
    const BACKEND: Backend;
    const PCI_ID: u32;
    const ATTRIBUTES: Attributes;
    /// The file through which the library reaches the kernel's driver.
    const DEVICE_FILE: &str;
    /// The variables with which a user hides GPUs.
    const VISIBILITY: &[&str];
    /// What ends the list of extra launch options.
    const END_OF_OPTIONS: usize;

    /// What a thread selects to reach one device.
    type Context: Copy + PartialEq + Send + Sync;
    /// What owns a loaded module.
    type Code: Copy + Send;

    /// Opens the library, and refuses a version that is too old.
    fn load() -> Result<Self, Unavailable>;
    fn api(&self) -> &Api;
    fn message(&self, status: Status) -> Option<String>;

    /// The device's target name.
    fn target(&self, device: i32) -> Result<String, Failure>;
    /// The UID for the bytes that the driver calls a UUID, unless they only mean "none".
    fn uid(uuid: [u8; 16]) -> Option<String>;
    /// How many compute units make one of the driver's multiprocessors.
    fn units_per_multiprocessor(target: &str) -> u32;

    fn context(&self, device: i32) -> Result<Self::Context, Failure>;
    fn current(&self) -> Result<Option<Self::Context>, Failure>;
    fn select(&self, context: Self::Context) -> Result<(), Failure>;

    /// # Safety
    /// `image` must be sound code that stays until it is unloaded, and a context selected.
    unsafe fn load_module(&self, image: Address) -> Result<(Module, Self::Code), Failure>;
    /// # Safety
    /// `code` must be loaded and not running, and its context selected.
    unsafe fn unload(&self, code: Self::Code) -> Result<(), Failure>;

    /// # Safety
    /// `function` must be alive, and its context selected.
    unsafe fn arguments_end(&self, function: Function) -> Option<usize>;
    /// # Safety
    /// `function` must be alive, and its context selected.
    unsafe fn allow_shared(&self, function: Function, bytes: u32) -> Result<(), Failure>;
    /// # Safety
    /// `function` must be alive, and its context selected.
    unsafe fn best_block_size(&self, function: Function, shared: usize) -> Result<i32, Failure>;

    /// # Safety
    /// As for [`Driver::launch`](crate::raw::Driver::launch), with the context selected.
    #[inline]
    unsafe fn launch(
        &self,
        stream: Stream,
        function: Function,
        launch: &Launch,
    ) -> Result<(), Failure> {
        let Launch { grid: [x, y, z], block: [width, height, depth], shared_bytes: shared, .. } =
            *launch;
        let (api, unpacked) = (self.api(), ptr::null_mut());
        // SAFETY: the caller's contract.
        Self::with_options(launch, |options| unsafe {
            api.launch(function, x, y, z, width, height, depth, shared, stream, unpacked, options)
        })
    }

    /// # Safety
    /// As for [`Driver::launch_early`](crate::raw::Driver::launch_early), with the context selected.
    #[inline]
    unsafe fn launch_early(
        &self,
        stream: Stream,
        function: Function,
        launch: &Launch,
    ) -> Result<(), Failure> {
        // SAFETY: the caller's contract.
        unsafe { self.launch(stream, function, launch) }
    }

    /// Gives `call` the list of options that passes a launch's arguments as one buffer.
    #[inline]
    fn with_options<T>(launch: &Launch, call: impl FnOnce(*mut Address) -> T) -> T {
        const BUFFER: usize = 1;
        const BUFFER_SIZE: usize = 2;
        let tag = |tag| Address(ptr::without_provenance_mut(tag));
        let mut options = [
            tag(BUFFER),
            Address::of(launch.params),
            tag(BUFFER_SIZE),
            Address::of(&launch.params_bytes),
            tag(Self::END_OF_OPTIONS),
        ];
        call(if launch.params_bytes == 0 { ptr::null_mut() } else { options.as_mut_ptr() })
    }

    #[cold]
    fn describe(&self, failure: Failure) -> DriverError {
        failure.described(self.message(failure.status).unwrap_or_else(|| "unknown error".into()))
    }
}

/// A vendor's numbers for device attributes.
pub(crate) struct Attributes {
    max_threads: u32,
    max_block: [u32; 3],
    max_grid: [u32; 3],
    multiprocessors: u32,
    clock_khz: u32,
    memory_clock_khz: u32,
    shared_bytes: u32,
    max_shared_bytes: u32,
    /// `None` if the vendor's stream-ordered pools are not to be used.
    has_pools: Option<u32>,
}

struct Gpu<V: Vendor> {
    vendor: &'static V,
    device: i32,
    target: String,
    multiprocessors: u32,
    has_pools: bool,
    properties: Properties,
    /// Made on first use: a context costs time and memory that listing devices should not.
    context: OnceLock<V::Context>,
    pool: Mutex<Option<Pool>>,
    /// Each loaded module's image, by its handle.
    images: Mutex<BTreeMap<usize, Image<V>>>,
}

struct Image<V: Vendor> {
    code: V::Code,
    /// HIP keeps their address, and makes no copy.
    _words: Vec<u64>,
}

impl<V: Vendor> Gpu<V> {
    /// Makes driver calls with this device selected, then restores the thread's own selection,
    /// which another library may rely on.
    #[inline]
    fn with<T>(&self, calls: impl FnOnce(&Api) -> Result<T, Failure>) -> Result<T> {
        let selected = || {
            let context = match self.context.get() {
                Some(&context) => context,
                None => {
                    let context = self.vendor.context(self.device)?;
                    *self.context.get_or_init(|| context)
                }
            };
            let before = self.vendor.current()?;
            if before != Some(context) {
                self.vendor.select(context)?;
            }
            let result = calls(self.vendor.api());
            if let Some(other) = before.filter(|&before| before != context) {
                // The calls' own result matters more, and may hold a new handle.
                _ = self.vendor.select(other);
            }
            result
        };
        selected().map_err(|failure| self.error(failure))
    }

    #[cold]
    fn error(&self, failure: Failure) -> Error {
        let error = self.vendor.describe(failure);
        if failure.status.is_fatal() {
            Error::DeviceLost(error)
        } else if failure.status.is_bad_image() {
            Error::BadImage { target: self.target.clone(), cause: error.to_string() }
        } else {
            Error::Driver(error)
        }
    }
}

/// The text before the first NUL.
fn text(bytes: &[u8]) -> String {
    let end = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    String::from_utf8_lossy(&bytes[..end]).trim().into()
}

/// The loader's own words, which name the file and the cause.
fn loader_message(error: &dyn std::error::Error) -> String {
    error.source().unwrap_or(error).to_string()
}
