//! A library's kernels, on whichever device asks for them.

mod kernel;
mod search;
mod substitute;

pub use kernel::{Kernel, Module};
pub use search::add_kernel_folder;
pub use substitute::{substitute, with_kernels};

use crate::{Backend, Device, Error, Result, lock};
use search::Found;
use simt::HostKernel;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

/// A set of kernels: packs of them for GPUs, and their host builds for the simulators.
///
/// A GPU's pack is the first that suits it in:
///
/// 1. the folders in `IRONSTONE_KERNEL_PATH`, then those given to [`add_kernel_folder`];
/// 2. `../lib/ironstone`, seen from the executable, then the executable's own folder;
/// 3. the embedded packs.
///
/// An AMD GPU needs its exact target. An NVIDIA GPU takes the highest `sm_` that is not above its
/// own and whose kernels fit its workgroup memory.
///
/// Packs are code, and are trusted as shared libraries are. Their checksums catch only damage.
///
/// ```
/// static PROGRAM: offload::Program = offload::Program::new("demo", &[], &[]).with_abi(2);
/// ```
#[derive(Debug)]
pub struct Program {
    name: &'static str,
    abi: Option<u32>,
    packs: &'static [&'static [u8]],
    host_kernels: &'static [HostKernel],
    devices: RwLock<Vec<Arc<OnDevice>>>,
}

#[derive(Debug)]
struct OnDevice {
    device: Device,
    found: Found,
    /// In step with the pack's kernels.
    kernels: Box<[Slot]>,
}

#[derive(Debug, Default)]
struct Slot {
    kernel: OnceLock<Kernel>,
    /// Only one thread loads: dropping a spare module would wait for the device, and so spoil any
    /// capture under way.
    loading: Mutex<()>,
}

impl Program {
    /// A program whose pack files are called `<name>-<target>.pack`.
    pub const fn new(
        name: &'static str,
        packs: &'static [&'static [u8]],
        host_kernels: &'static [HostKernel],
    ) -> Self {
        Self { name, abi: None, packs, host_kernels, devices: RwLock::new(Vec::new()) }
    }

    /// Refuses packs that were built with any other ABI number.
    #[must_use]
    pub const fn with_abi(mut self, abi: u32) -> Self {
        self.abi = Some(abi);
        self
    }

    /// The kernel `name`. Its first use on a GPU loads its module, and no other.
    pub fn kernel(&self, device: &Device, name: &str) -> Result<Kernel> {
        let missing = |place| Error::NoSymbol { place, name: name.into() };
        match device.backend() {
            Backend::Cpu => {
                Err(Error::Unsupported { backend: Backend::Cpu, operation: "run kernels" })
            }
            Backend::Sim => {
                let kernel = self.host_kernels.iter().find(|kernel| kernel.name == name);
                Kernel::simulated(
                    device,
                    kernel.ok_or_else(|| missing(format!("`{}`", self.name)))?,
                )
            }
            Backend::Cuda | Backend::Hip => {
                let OnDevice { found, kernels, .. } = &*self.on(device)?;
                let entries = found.pack.kernels();
                let place = entries.binary_search_by(|entry| entry.name.as_str().cmp(name));
                let place = place.map_err(|_| missing(found.origin.clone()))?;
                let Slot { kernel: loaded, loading } = &kernels[place];
                let _turn = loaded.get().is_none().then(|| lock(loading));
                if let Some(kernel) = loaded.get() {
                    return Ok(kernel.clone());
                }
                let code = found.pack.code(name);
                let code = code.map_err(|cause| search::bad_pack(&found.origin, device, cause))?;
                // SAFETY: the code passed the checksum that its compiler gave it.
                let module = unsafe { Module::load(device, &code) }?;
                let kernel = module.packed_kernel(name, entries[place].info, &code)?;
                Ok(loaded.get_or_init(|| kernel).clone())
            }
        }
    }

    /// The shape of the kernel `name`. A GPU has that from its pack, and compiles nothing.
    pub fn info(&self, device: &Device, name: &str) -> Result<simt::KernelInfo> {
        if matches!(device.backend(), Backend::Cuda | Backend::Hip)
            && let Some(entry) = self.on(device)?.found.pack.kernel(name)
        {
            return Ok(entry.info);
        }
        self.kernel(device, name).map(|kernel| kernel.info())
    }

    /// The names of the kernels in the pack for `device`. The CPU and the simulators have none to load.
    pub fn packed_kernels(&self, device: &Device) -> Result<Vec<String>> {
        match device.backend() {
            Backend::Cuda | Backend::Hip => {
                Ok(self.on(device)?.found.pack.kernels().iter().map(|it| it.name.clone()).collect())
            }
            Backend::Cpu | Backend::Sim => Ok(Vec::new()),
        }
    }

    /// Checks that `device`, if it is a GPU, has a pack. It loads no kernel.
    pub fn check(&self, device: &Device) -> Result<()> {
        match device.backend() {
            Backend::Cuda | Backend::Hip => self.on(device).map(drop),
            Backend::Cpu | Backend::Sim => Ok(()),
        }
    }

    fn on(&self, device: &Device) -> Result<Arc<OnDevice>> {
        let find = |known: &[Arc<OnDevice>]| known.iter().find(|on| on.device == *device).cloned();
        if let Some(known) = find(&self.devices.read().unwrap_or_else(PoisonError::into_inner)) {
            return Ok(known);
        }
        let mut devices = self.devices.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = find(&devices) {
            return Ok(known);
        }
        let found = search::find(self, device)?;
        let kernels = found.pack.kernels().iter().map(|_| Slot::default()).collect();
        Ok(devices.push_mut(Arc::new(OnDevice { device: device.clone(), found, kernels })).clone())
    }
}
