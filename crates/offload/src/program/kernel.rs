//! Loaded code.

use crate::raw::{self, Launch};
use crate::{Backend, Device, Error, Result};
use simt::pack::AWAIT_EARLIER;
use simt::{HostKernel, KernelInfo};
use std::ffi::CString;
use std::sync::Arc;

/// PTX, a cubin or an AMD code object, loaded on a GPU. Most code uses a
/// [`Program`](crate::Program) instead.
///
/// Dropping the last of a module and its kernels waits for the device.
#[derive(Clone, Debug)]
pub struct Module(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    device: Device,
    handle: raw::Module,
}

impl Module {
    /// Loads `image`, if its headers show that it is whole and is for this device.
    ///
    /// # Safety
    /// The driver trusts the rest, so the image must be a compiler's undamaged output.
    pub unsafe fn load(device: &Device, image: &[u8]) -> Result<Self> {
        // SAFETY: the caller's contract.
        let handle = unsafe { device.driver().load(image) }?;
        Ok(Self(Arc::new(Loaded { device: device.clone(), handle })))
    }

    /// Its handle in the [unchecked layer](raw).
    #[doc(hidden)]
    pub fn handle(&self) -> raw::Module {
        self.0.handle
    }

    /// The kernel `name`, to be launched in the shape that `info` gives. Its arguments are passed
    /// as the fields of one `#[repr(C)]` struct.
    pub fn kernel(&self, name: &str, info: KernelInfo) -> Result<Kernel> {
        let mut kernel = self.find(name, info)?;
        // SAFETY: the kernel keeps its module loaded.
        let end = unsafe { kernel.device.driver().arguments_end(kernel.function) }?;
        kernel.passed_bytes = raw::unpadded(kernel.passed_bytes, end);
        Ok(Kernel(kernel.into()))
    }

    /// A pack's kernel, whose one argument is the whole struct. The module was loaded from `code`.
    pub(super) fn packed_kernel(
        &self,
        name: &str,
        info: KernelInfo,
        code: &[u8],
    ) -> Result<Kernel> {
        let awaits_earlier = str::from_utf8(code).is_ok_and(|ptx| ptx.contains(AWAIT_EARLIER));
        Ok(Kernel(Inner { awaits_earlier, ..self.find(name, info)? }.into()))
    }

    fn find(&self, name: &str, info: KernelInfo) -> Result<Inner> {
        let Loaded { device, handle } = &*self.0;
        let missing = || Error::NoSymbol { place: "the module".into(), name: name.into() };
        let symbol = CString::new(name).map_err(|_| missing())?;
        // SAFETY: the module is loaded, and the kernel keeps it so.
        unsafe {
            let function = device.driver().function(*handle, &symbol)?.ok_or_else(missing)?;
            if info.shared_bytes != 0 {
                device.driver().allow_shared(function, info.shared_bytes)?;
            }
            Inner::new(device, name, info, function, Some(self.clone()))
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        let driver = self.device.driver();
        if driver.synchronize().is_ok() {
            // SAFETY: no kernel of the module is left, or running.
            _ = unsafe { driver.unload(self.handle) };
        }
    }
}

/// A kernel that is ready to [launch](crate::Queue::launch) on one device.
#[derive(Clone, Debug)]
pub struct Kernel(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    device: Device,
    name: String,
    info: KernelInfo,
    function: raw::Function,
    passed_bytes: usize,
    max_blocks: u32,
    resident_blocks: u32,
    awaits_earlier: bool,
    _module: Option<Module>,
}

impl Inner {
    /// # Safety
    /// `function` must be the device's, and live as long as `module`, or for ever.
    unsafe fn new(
        device: &Device,
        name: &str,
        info: KernelInfo,
        function: raw::Function,
        module: Option<Module>,
    ) -> Result<Self> {
        let max_blocks = match device.backend() {
            // HIP counts a grid in threads, in 32 bits.
            Backend::Hip => u32::MAX / info.threads.max(2),
            _ => i32::MAX as u32,
        };
        // SAFETY: the caller's contract.
        let resident =
            unsafe { device.driver().resident_blocks(function, info.threads, info.shared_bytes) }?;
        Ok(Self {
            device: device.clone(),
            name: name.into(),
            info,
            function,
            passed_bytes: info.params_bytes as usize,
            max_blocks,
            resident_blocks: resident.max(1),
            awaits_earlier: false,
            _module: module,
        })
    }
}

impl Kernel {
    /// A kernel's host build, ready to launch on a simulator.
    #[doc(hidden)]
    pub fn simulated(device: &Device, kernel: &'static HostKernel) -> Result<Self> {
        let backend = device.backend();
        if backend != Backend::Sim {
            return Err(Error::Unsupported { backend, operation: "run a kernel's host build" });
        }
        let function = raw::Function(raw::Address::of(kernel).0);
        // SAFETY: a simulator's functions are the addresses of host kernels.
        Ok(Self(unsafe { Inner::new(device, kernel.name, kernel.info, function, None) }?.into()))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The device that it is loaded on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The shape that it was compiled with.
    #[inline]
    pub fn info(&self) -> KernelInfo {
        self.0.info
    }

    /// How many of its blocks the whole device holds at once.
    #[inline]
    pub fn resident_blocks(&self) -> u32 {
        self.0.resident_blocks
    }

    /// The most blocks in one launch.
    #[inline]
    pub fn max_blocks(&self) -> u32 {
        self.0.max_blocks
    }

    /// Its handle in the [unchecked layer](raw).
    #[doc(hidden)]
    #[inline]
    pub fn function(&self) -> raw::Function {
        self.0.function
    }

    /// Whether it waits for earlier launches itself, and so may start before they end.
    #[inline]
    pub(crate) fn awaits_earlier(&self) -> bool {
        self.0.awaits_earlier
    }

    #[inline]
    pub(crate) fn shape(&self, blocks: usize, params: *const u8, bytes: usize) -> Result<Launch> {
        let Inner { name, info, max_blocks: limit, .. } = &*self.0;
        if bytes != info.params_bytes as usize {
            let expected = info.params_bytes;
            return Err(Error::ParamsSize { kernel: name.clone(), expected, given: bytes });
        }
        if blocks > *limit as usize {
            return Err(Error::TooManyBlocks { kernel: name.clone(), blocks, limit: *limit });
        }
        Ok(Launch {
            grid: [blocks as u32, 1, 1],
            block: [info.threads, 1, 1],
            shared_bytes: info.shared_bytes,
            params,
            params_bytes: self.0.passed_bytes,
        })
    }
}
