//! Facts about devices and back ends: all that LLVM's offload API reports.

use crate::Backend;

/// A back end, as LLVM's offload API describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Platform {
    /// `CUDA`, `AMDGPU`, `Host` or `Simulator`.
    pub name: &'static str,
    /// Who makes its driver.
    pub vendor: &'static str,
    /// The version of the offload API that it serves.
    pub version: &'static str,
    /// Which back end this is.
    pub backend: Backend,
}

/// What sort of hardware a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU.
    Gpu,
    /// A device with memory of its own whose kernels run on the CPU: a simulator.
    Cpu,
    /// The host itself.
    Host,
}

bitflags::bitflags! {
    /// What a device can do with one floating-point type. Empty if it cannot use the type.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FloatCapabilities: u32 {
        /// Division and square roots are correctly rounded.
        const CORRECTLY_ROUNDED_DIVIDE_SQRT = 1;
        /// Rounds to nearest.
        const ROUND_TO_NEAREST = 1 << 1;
        /// Rounds toward zero.
        const ROUND_TO_ZERO = 1 << 2;
        /// Rounds toward either infinity.
        const ROUND_TO_INF = 1 << 3;
        /// Has infinities and NaNs.
        const INF_NAN = 1 << 4;
        /// Has subnormal numbers.
        const DENORM = 1 << 5;
        /// Has a fused multiply-add.
        const FMA = 1 << 6;
        /// Arithmetic is done in software.
        const SOFT_FLOAT = 1 << 7;
    }
}

impl FloatCapabilities {
    /// All of IEEE 754, in hardware.
    pub(crate) const IEEE: Self = Self::all().difference(Self::SOFT_FLOAT);
}

/// How many items of each C type one instruction of one thread handles; 0 if it has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is named after its type")]
pub struct VectorWidths {
    pub char: u32,
    pub short: u32,
    pub int: u32,
    pub long: u32,
    pub float: u32,
    pub double: u32,
    pub half: u32,
}

impl VectorWidths {
    pub(crate) const SCALAR: Self =
        Self { char: 1, short: 1, int: 1, long: 1, float: 1, double: 1, half: 0 };

    pub(crate) const fn of_register(bytes: u32) -> Self {
        let (short, int, long) = (bytes / 2, bytes / 4, bytes / 8);
        Self { char: bytes, short, int, long, float: int, double: long, half: 0 }
    }
}

/// Facts about a device, from its driver or the operating system. A number that neither gives is 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// Its back end.
    pub platform: Platform,
    /// The architecture on AMD, such as `gfx942`; elsewhere the product's name.
    pub name: String,
    /// The name that it is sold under.
    pub product_name: String,
    /// The back end's name joined to the vendor's UUID, or to the device's index if there is none.
    pub uid: String,
    /// Who makes it.
    pub vendor: String,
    /// The driver's version, as the driver gives it; the kernel's release for the host.
    pub driver_version: String,
    /// The most threads in one block.
    pub max_work_group_size: u32,
    /// The most threads along each dimension of a block.
    pub max_work_group_size_per_dimension: [u32; 3],
    /// The most threads in one launch, saturated.
    pub max_work_size: u32,
    /// The grid's limit along each dimension, as the driver gives it.
    pub max_work_size_per_dimension: [u32; 3],
    /// The vendor's PCI identifier.
    pub vendor_id: u32,
    /// Multiprocessors, compute units, or hardware threads that this process may use.
    pub compute_units: u32,
    /// The clock rate, in MHz: a GPU's highest, a CPU's present.
    pub clock_mhz: u32,
    /// The memory's clock rate, in MHz.
    pub memory_clock_mhz: u32,
    /// The width of an address.
    pub address_bits: u32,
    /// The largest allocation, in bytes.
    pub max_allocation_bytes: u64,
    /// All of its memory, in bytes.
    pub memory_bytes: u64,
    /// The workgroup memory that a block has without asking for more, in bytes.
    pub shared_bytes: u64,
    /// The most workgroup memory that a block can ask for, in bytes.
    pub max_shared_bytes: u64,
    /// What it can do with `f32`.
    pub single: FloatCapabilities,
    /// What it can do with `f64`.
    pub double: FloatCapabilities,
    /// What it can do with `f16`; empty everywhere, as in LLVM.
    pub half: FloatCapabilities,
    /// Its native vector widths.
    pub vector_widths: VectorWidths,
}
