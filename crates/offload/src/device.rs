//! Finding and naming devices.

use crate::queue::Family;
use crate::raw::{self, Driver};
use crate::{Error, Platform, Properties, Queue, Result, Unavailable};
use std::fmt;
use std::sync::{Arc, LazyLock};

/// What drives a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// NVIDIA's driver.
    Cuda,
    /// AMD's HIP runtime.
    Hip,
    /// The host, which runs work on the caller's thread.
    Cpu,
    /// simt's simulator, which runs GPU kernels on the host and checks them.
    Sim,
}

impl Backend {
    /// This back end's devices. The first call opens its driver.
    pub fn devices(self) -> &'static [Device] {
        &self.discover().devices
    }

    /// Why this back end has no devices, or lacks one that its driver counts.
    pub fn problem(self) -> Option<&'static Unavailable> {
        self.discover().problem.as_ref()
    }

    /// Its description in the terms of LLVM's offload API.
    pub const fn platform(self) -> Platform {
        let (name, vendor) = match self {
            Self::Cuda => ("CUDA", "NVIDIA"),
            Self::Hip => ("AMDGPU", "AMD"),
            Self::Cpu => ("Host", "Ironstone"),
            Self::Sim => ("Simulator", "Ironstone"),
        };
        Platform { name, vendor, version: "v0.0.1", backend: self }
    }

    pub(crate) fn discover(self) -> &'static Discovery {
        static CUDA: LazyLock<Discovery> = LazyLock::new(raw::gpu::discover::<raw::gpu::Cuda>);
        static HIP: LazyLock<Discovery> = LazyLock::new(raw::gpu::discover::<raw::gpu::Hip>);
        static CPU: LazyLock<Discovery> = LazyLock::new(raw::host::discover_cpu);
        static SIM: LazyLock<Discovery> = LazyLock::new(raw::host::discover_simulators);
        match self {
            Self::Cuda => &CUDA,
            Self::Hip => &HIP,
            Self::Cpu => &CPU,
            Self::Sim => &SIM,
        }
    }

    /// The one back end that could have a device of this name or UID.
    fn owning(name: &str) -> Option<Self> {
        let prefixes = [
            ("cuda", Self::Cuda),
            ("hip", Self::Hip),
            ("amdgpu", Self::Hip),
            ("cpu", Self::Cpu),
            ("host", Self::Cpu),
            ("sim", Self::Sim),
        ];
        let name = name.to_ascii_lowercase();
        prefixes
            .into_iter()
            .find_map(|(prefix, backend)| name.starts_with(prefix).then_some(backend))
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Cpu => "cpu",
            Self::Sim => "sim",
        })
    }
}

/// What a back end found.
pub(crate) struct Discovery {
    pub(crate) devices: Vec<Device>,
    pub(crate) problem: Option<Unavailable>,
    /// Whether the problem keeps a GPU that is there from being used.
    pub(crate) misses_a_gpu: bool,
}

/// A GPU, the CPU or a simulator. It displays as the name that opens it, such as `cuda:0`.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    backend: Backend,
    label: String,
    target: String,
    compute_units: u32,
    driver: Box<dyn Driver>,
    family: Family,
}

impl Device {
    pub(crate) fn new(
        backend: Backend,
        label: String,
        target: String,
        compute_units: u32,
        driver: impl Driver + 'static,
    ) -> Self {
        let (driver, family) = (Box::new(driver), Family::default());
        Self(Arc::new(Inner { backend, label, target, compute_units, driver, family }))
    }

    /// AMD GPUs, NVIDIA GPUs, then the CPU. [`Backend::devices`] lists the simulators.
    pub fn all() -> Vec<Self> {
        [Backend::Hip, Backend::Cuda, Backend::Cpu].map(Backend::devices).concat()
    }

    /// The device named `auto`, `cpu`, `sim32`, `sim64`, `cuda:N` or `hip:N`, or the one with this
    /// [UID](Self::uid), in either case. Only the driver that the name calls for is opened.
    pub fn open(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("auto") {
            return Self::best();
        }
        if let Some(backend) = Backend::owning(name) {
            let devices = backend.devices();
            let find = |key: fn(&Self) -> &str| {
                devices.iter().find(|device| key(device).eq_ignore_ascii_case(name))
            };
            if let Some(device) = find(|device| &device.0.label).or_else(|| find(Self::uid)) {
                return Ok(device.clone());
            }
            if let Some(reason) = backend.problem() {
                return Err(Error::Unavailable { backend, reason: reason.clone() });
            }
        }
        let devices = Self::all().into_iter().chain(Backend::Sim.devices().iter().cloned());
        let choices = ["auto".into()].into_iter().chain(devices.map(|device| device.to_string()));
        Err(Error::NoSuchDevice { name: name.into(), choices: choices.collect() })
    }

    /// A new simulator, with its own wave width and schedule.
    #[cfg(feature = "sim")]
    pub fn simulator(options: simt::sim::Options) -> Self {
        raw::host::simulator(options)
    }

    /// A new queue.
    pub fn queue(&self) -> Result<Queue> {
        Queue::new(self)
    }

    /// What drives it.
    #[inline]
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// The name that it is sold under.
    #[allow(clippy::misnamed_getters, reason = "LLVM's `name` is the architecture on AMD")]
    pub fn name(&self) -> &str {
        &self.properties().product_name
    }

    /// A name that stays with the hardware when devices are renumbered.
    pub fn uid(&self) -> &str {
        &self.properties().uid
    }

    /// The target to build its kernels for, such as `sm_90` or `gfx942`; else `cpu` or `sim`.
    pub fn target(&self) -> &str {
        &self.0.target
    }

    /// Multiprocessors, compute units, or hardware threads that this process may use.
    #[inline]
    pub fn compute_units(&self) -> u32 {
        self.0.compute_units
    }

    /// All that is known about it.
    pub fn properties(&self) -> &Properties {
        self.driver().properties()
    }

    /// The unchecked calls beneath this crate's types.
    #[doc(hidden)]
    #[inline]
    pub fn driver(&self) -> &dyn Driver {
        &*self.0.driver
    }

    pub(crate) fn family(&self) -> &Family {
        &self.0.family
    }

    /// Checks that `what`, which was made on `owner`, may be used here.
    #[inline]
    pub(crate) fn check_owns(&self, what: &'static str, owner: &Self) -> Result<()> {
        if self == owner {
            return Ok(());
        }
        Err(Error::ForeignDevice { what, owner: owner.to_string(), device: self.to_string() })
    }

    pub(crate) fn out_of_memory(&self, bytes: u128) -> Error {
        let capacity = self.properties().memory_bytes;
        Error::OutOfMemory { device: self.to_string(), bytes, capacity }
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0.label)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Device({self})")
    }
}
