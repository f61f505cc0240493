//! The properties of the CPU and the simulators.

use crate::{Backend, DeviceKind, FloatCapabilities, Properties, VectorWidths};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

pub(super) fn hardware_threads() -> u32 {
    std::thread::available_parallelism().map_or(1, |threads| threads.get() as u32)
}

fn vector_bytes() -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        return 64;
    } else if is_x86_feature_detected!("avx2") {
        return 32;
    }
    16
}

pub(super) fn cpu() -> Properties {
    let system = System::new_with_specifics(
        RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing().with_frequency())
            .with_memory(MemoryRefreshKind::nothing().with_ram()),
    )
    .ok();
    let cpus = system.as_ref().map_or(&[][..], System::cpus);
    let cpu = cpus.first();
    let text = |text: Option<&str>, otherwise: &str| {
        text.map(str::trim).filter(|text| !text.is_empty()).unwrap_or(otherwise).to_owned()
    };
    let name = text(cpu.map(|cpu| cpu.brand()), std::env::consts::ARCH);
    let vendor = text(cpu.map(|cpu| cpu.vendor_id()), "unknown");
    let memory = system.as_ref().map_or(0, |system| {
        system.cgroup_limits().map_or(system.total_memory(), |limit| limit.total_memory)
    });
    Properties {
        kind: DeviceKind::Host,
        platform: Backend::Cpu.platform(),
        product_name: name.clone(),
        name,
        uid: "HOST".into(),
        vendor_id: match vendor.as_str() {
            "GenuineIntel" => 0x8086,
            "AuthenticAMD" => 0x1022,
            "ARM" => 0x13b5,
            _ => 0,
        },
        vendor,
        driver_version: text(System::kernel_version().ok().as_deref(), "unknown"),
        max_work_group_size: 1,
        max_work_group_size_per_dimension: [1; 3],
        max_work_size: u32::MAX,
        max_work_size_per_dimension: [u32::MAX; 3],
        compute_units: hardware_threads(),
        clock_mhz: cpus.iter().map(|cpu| cpu.frequency() as u32).max().unwrap_or(0),
        memory_clock_mhz: 0,
        address_bits: usize::BITS,
        max_allocation_bytes: memory,
        memory_bytes: memory,
        shared_bytes: 0,
        max_shared_bytes: 0,
        single: FloatCapabilities::IEEE,
        double: FloatCapabilities::IEEE,
        half: FloatCapabilities::empty(),
        vector_widths: VectorWidths::of_register(vector_bytes()),
    }
}

#[cfg(feature = "sim")]
pub(super) fn simulator(lanes: u32) -> Properties {
    let (platform, name) = (Backend::Sim.platform(), format!("simt simulator, waves of {lanes}"));
    Properties {
        kind: DeviceKind::Cpu,
        platform,
        product_name: name.clone(),
        name,
        uid: format!("SIM-{lanes}"),
        vendor: platform.vendor.into(),
        vendor_id: 0,
        driver_version: env!("CARGO_PKG_VERSION").into(),
        max_work_group_size: 1024,
        max_work_group_size_per_dimension: [1024, 1, 1],
        max_work_size_per_dimension: [i32::MAX as u32, 1, 1],
        compute_units: super::SIMULATED_UNITS,
        shared_bytes: simt::target::SHARED_BYTES as u64,
        max_shared_bytes: simt::target::SHARED_BYTES as u64,
        vector_widths: VectorWidths::SCALAR,
        ..Backend::Cpu.devices()[0].properties().clone()
    }
}
