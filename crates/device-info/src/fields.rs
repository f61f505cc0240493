//! What is shown of a device: one table for both text and JSON.

use offload::{Backend, Device, DeviceKind, FloatCapabilities};
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};
use std::fmt;

/// A value, as text and as JSON.
struct Value(String, Json);

fn plain(value: impl fmt::Display + Serialize) -> Value {
    Value(value.to_string(), json!(value))
}

fn with_unit(value: impl Into<u64>, unit: &str) -> Value {
    let value = value.into();
    Value(format!("{value} {unit}"), json!(value))
}

fn dimensions([x, y, z]: [u32; 3]) -> Value {
    Value(format!("{{x: {x}, y: {y}, z: {z}}}"), json!([x, y, z]))
}

fn flags(flags: FloatCapabilities) -> Value {
    let names: Vec<_> = flags.iter_names().map(|(name, _)| name).collect();
    let words: String = names.iter().flat_map(|name| [name, " "]).collect();
    Value(format!("{} {{ {words}}}", flags.bits()), json!(names))
}

/// What to give `IRONSTONE_ARCH` or `cargo xtask kernels --arch`.
fn kernel_target(device: &Device) -> Value {
    let (own, is_gpu) = (device.target(), device.properties().kind == DeviceKind::Gpu);
    match manifests::gpu::target_for(own) {
        Some(target) => plain(&target.name),
        None if is_gpu => Value(format!("none ({own} is not supported)"), Json::Null),
        None => Value("none needed".into(), Json::Null),
    }
}

/// A device's title, and its rows of label, JSON key and value.
pub(crate) struct Fields(String, Vec<(&'static str, &'static str, Value)>);

impl Fields {
    /// The labels and their order are `llvm-offload-device-info`'s, down to the last vector width.
    #[rustfmt::skip]
    pub(crate) fn of(device: &Device) -> Self {
        let facts = device.properties();
        let (platform, widths) = (facts.platform, facts.vector_widths);
        let backend = match platform.backend {
            Backend::Cuda | Backend::Hip => platform.name,
            Backend::Cpu => "HOST",
            _ => "UNKNOWN",
        };
        let kind = match facts.kind {
            DeviceKind::Gpu => "GPU",
            DeviceKind::Host => "HOST",
            _ => "CPU",
        };
        Self(facts.product_name.clone(), vec![
            ("Platform Name", "platform_name", plain(platform.name)),
            ("Platform Vendor Name", "platform_vendor_name", plain(platform.vendor)),
            ("Platform Version", "platform_version", plain(platform.version)),
            ("Platform Backend", "backend", Value(backend.into(), json!(platform.backend.to_string()))),
            ("Name", "name", plain(&facts.name)),
            ("Product Name", "product_name", plain(&facts.product_name)),
            ("UID", "uid", plain(&facts.uid)),
            ("Type", "type", plain(kind)),
            ("Driver Version", "driver_version", plain(&facts.driver_version)),
            ("Max Work Group Size", "max_work_group_size", plain(facts.max_work_group_size)),
            ("Max Work Group Size Per Dimension", "max_work_group_size_per_dimension", dimensions(facts.max_work_group_size_per_dimension)),
            ("Max Work Size", "max_work_size", plain(facts.max_work_size)),
            ("Max Work Size Per Dimension", "max_work_size_per_dimension", dimensions(facts.max_work_size_per_dimension)),
            ("Vendor ID", "vendor_id", plain(facts.vendor_id)),
            ("Num Compute Units", "num_compute_units", plain(facts.compute_units)),
            ("Max Clock Frequency", "max_clock_frequency", with_unit(facts.clock_mhz, "MHz")),
            ("Memory Clock Rate", "memory_clock_rate", with_unit(facts.memory_clock_mhz, "MHz")),
            ("Address Bits", "address_bits", plain(facts.address_bits)),
            ("Max Mem Allocation Size", "max_mem_alloc_size", with_unit(facts.max_allocation_bytes, "B")),
            ("Global Mem Size", "global_mem_size", with_unit(facts.memory_bytes, "B")),
            ("Work Group Shared Mem Size", "work_group_local_mem_size", with_unit(facts.shared_bytes, "B")),
            ("Single Precision Floating Point Capability", "single_fp_config", flags(facts.single)),
            ("Double Precision Floating Point Capability", "double_fp_config", flags(facts.double)),
            ("Half Precision Floating Point Capability", "half_fp_config", flags(facts.half)),
            ("Native Vector Width For Char", "native_vector_width_char", plain(widths.char)),
            ("Native Vector Width For Short", "native_vector_width_short", plain(widths.short)),
            ("Native Vector Width For Int", "native_vector_width_int", plain(widths.int)),
            ("Native Vector Width For Long", "native_vector_width_long", plain(widths.long)),
            ("Native Vector Width For Float", "native_vector_width_float", plain(widths.float)),
            ("Native Vector Width For Double", "native_vector_width_double", plain(widths.double)),
            ("Native Vector Width For Half", "native_vector_width_half", plain(widths.half)),
            ("Vendor", "vendor", plain(&facts.vendor)),
            ("Ironstone Device", "device", plain(device.to_string())),
            ("Kernel Target", "kernel_target", kernel_target(device)),
        ])
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "[{}]", self.0)?;
        self.1.iter().try_for_each(|(label, _, Value(text, _))| writeln!(out, "{label}: {text}"))
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.1.iter().map(|(_, key, Value(_, json))| (key, json)))
    }
}
