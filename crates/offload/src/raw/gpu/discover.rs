//! Listing a driver's devices.

use super::api::{Failure, Status, output};
use super::{Gpu, Vendor, text};
use crate::device::Discovery;
use crate::{
    Backend, Device, DeviceKind, FloatCapabilities, Properties, Unavailable, VectorWidths,
};
use std::env;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

/// What a CUDA toolkit's stand-in for the driver returns.
const STUB_LIBRARY: Status = Status(34);
/// CUDA's codes for a library that does not match the kernel module.
const VERSION_MISMATCH: [Status; 2] = [Status(803), Status(804)];

pub(crate) fn discover<V: Vendor>() -> Discovery {
    let mut found = Discovery { devices: Vec::new(), problem: None, misses_a_gpu: false };
    match start::<V>() {
        Ok((vendor, count)) => {
            for index in 0..count {
                match describe(vendor, index) {
                    Ok(device) => found.devices.push(device),
                    Err(failure) => {
                        found.problem = Some(Unavailable::Failed(vendor.describe(failure)))
                    }
                }
            }
        }
        Err(reason) => found.problem = Some(reason),
    }
    if let Some(problem) = &mut found.problem {
        let is_hidden = V::VISIBILITY.iter().any(|name| env::var_os(name).is_some());
        found.misses_a_gpu = diagnose(problem, Path::new(V::DEVICE_FILE), is_hidden);
    }
    found
}

/// Whether `problem` keeps a GPU that is there from being used. A library finds no device when it
/// cannot open the kernel driver's `file`, so that is then named as the cause.
fn diagnose(problem: &mut Unavailable, file: &Path, is_hidden: bool) -> bool {
    match problem {
        Unavailable::NoDevice => match File::options().read(true).write(true).open(file) {
            Ok(_) => !is_hidden,
            Err(error) if error.kind() == ErrorKind::NotFound => false,
            Err(error) => {
                *problem = Unavailable::NoAccess(format!("{}: {error}", file.display()));
                true
            }
        },
        Unavailable::NoLibrary(_) => file.exists(),
        Unavailable::Failed(error) if error.code == STUB_LIBRARY.0 => file.exists(),
        _ => true,
    }
}

fn start<V: Vendor>() -> Result<(&'static V, i32), Unavailable> {
    // A driver is never unloaded: it has threads and exit handlers of its own.
    let vendor = &*Box::leak(Box::new(V::load()?));
    let api = vendor.api();
    // SAFETY: both calls take only flags and a place for the result.
    match unsafe { api.init(0).and_then(|()| output(|count| api.device_count(count))) } {
        Ok(count @ 1..) => Ok((vendor, count)),
        Ok(_) | Err(Failure { status: Status::NO_DEVICE | Status::INVALID_DEVICE, .. }) => {
            Err(Unavailable::NoDevice)
        }
        Err(failure @ Failure { status, .. })
            if status == Status::INSUFFICIENT_DRIVER || VERSION_MISMATCH.contains(&status) =>
        {
            Err(Unavailable::DriverTooOld(vendor.describe(failure).to_string()))
        }
        Err(failure) => Err(Unavailable::Failed(vendor.describe(failure))),
    }
}

fn describe<V: Vendor>(vendor: &'static V, index: i32) -> Result<Device, Failure> {
    let (api, numbers, platform) = (vendor.api(), V::ATTRIBUTES, V::BACKEND.platform());
    let mut name = [0u8; 256];
    // SAFETY: each call gets a place of the right size for its result.
    let (device, version, memory, uuid) = unsafe {
        let device = output(|device| api.device(device, index))?;
        api.device_name(name.as_mut_ptr().cast(), name.len() as i32, device)?;
        (
            device,
            output(|version| api.driver_version(version))?,
            output(|bytes| api.device_memory(bytes, device))? as u64,
            output(|uuid| api.device_uuid(uuid, device)).ok(),
        )
    };
    let attribute = |which| {
        // SAFETY: the call gets a place for its result.
        output(|value| unsafe { api.attribute(value, which, device) }).map(i32::cast_unsigned)
    };
    let dimensions = |[x, y, z]: [u32; 3]| Ok([attribute(x)?, attribute(y)?, attribute(z)?]);
    // Virtual and integrated GPUs may refuse these, and are no less usable.
    let optional = |which| attribute(which).unwrap_or(0);

    let target = vendor.target(device)?;
    let product_name = Some(text(&name)).filter(|name| !name.is_empty());
    let product_name = product_name.unwrap_or_else(|| target.clone());
    let multiprocessors = attribute(numbers.multiprocessors)?;
    let compute_units = multiprocessors.saturating_mul(V::units_per_multiprocessor(&target));
    let shared_bytes = attribute(numbers.shared_bytes)?;
    let properties = Properties {
        kind: DeviceKind::Gpu,
        platform,
        name: if V::BACKEND == Backend::Hip { target.clone() } else { product_name.clone() },
        product_name,
        uid: uuid.and_then(V::uid).unwrap_or_else(|| format!("{}-{index}", platform.name)),
        vendor: platform.vendor.into(),
        driver_version: version.to_string(),
        max_work_group_size: attribute(numbers.max_threads)?,
        max_work_group_size_per_dimension: dimensions(numbers.max_block)?,
        max_work_size: u32::MAX,
        max_work_size_per_dimension: dimensions(numbers.max_grid)?,
        vendor_id: V::PCI_ID,
        compute_units,
        clock_mhz: optional(numbers.clock_khz) / 1000,
        memory_clock_mhz: optional(numbers.memory_clock_khz) / 1000,
        address_bits: 64,
        max_allocation_bytes: memory,
        memory_bytes: memory,
        shared_bytes: shared_bytes.into(),
        max_shared_bytes: optional(numbers.max_shared_bytes).max(shared_bytes).into(),
        single: FloatCapabilities::IEEE,
        double: FloatCapabilities::IEEE,
        half: FloatCapabilities::empty(),
        vector_widths: VectorWidths::SCALAR,
    };
    let gpu = Gpu {
        vendor,
        device,
        target: target.clone(),
        multiprocessors,
        has_pools: numbers.has_pools.is_some_and(|which| optional(which) != 0),
        properties,
        context: Default::default(),
        pool: Default::default(),
        images: Default::default(),
    };
    Ok(Device::new(V::BACKEND, format!("{}:{index}", V::BACKEND), target, compute_units, gpu))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_file_tells_a_missing_gpu_from_one_out_of_reach() {
        let folder = tempfile::tempdir().unwrap();
        let [open, absent] = ["open", "absent"].map(|name| folder.path().join(name));
        File::create(&open).unwrap();
        let no_library = || Unavailable::NoLibrary(String::new());
        assert!(diagnose(&mut no_library(), &open, false));
        assert!(!diagnose(&mut no_library(), &absent, false));
        assert!(!diagnose(&mut Unavailable::NoDevice, &absent, false));
        assert!(!diagnose(&mut Unavailable::NoDevice, &open, true));

        // Not even root can open a folder for writing.
        let mut problem = Unavailable::NoDevice;
        assert!(diagnose(&mut problem, folder.path(), false));
        assert!(problem.to_string().contains("--group-add"), "{problem}");
    }
}
