//! The GPUs of this machine, as their drivers report them.

use std::ffi::{c_int, c_uint};
use std::fs;

/// The target of each of this machine's GPUs that has one.
pub fn local_targets() -> Vec<&'static crate::Target> {
    gpus().iter().filter_map(|gpu| manifests::gpu::target_for(gpu)).collect()
}

/// The target name of each GPU. A driver that is missing or broken has none.
pub(crate) fn gpus() -> Vec<String> {
    let nodes = fs::read_dir("/sys/class/kfd/kfd/topology/nodes").into_iter().flatten().flatten();
    let properties =
        nodes.filter_map(|node| fs::read_to_string(node.path().join("properties")).ok());
    properties
        .filter_map(|text| amd_name(&text))
        .chain(nvidia_names().unwrap_or_default())
        .collect()
}

/// The kernel driver writes gfx90a as 90010, and gives CPUs the version 0.
fn amd_name(properties: &str) -> Option<String> {
    let version = properties.lines().find_map(|line| line.strip_prefix("gfx_target_version "))?;
    let version = version.trim().parse::<u32>().ok().filter(|&version| version != 0)?;
    Some(format!("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100))
}

fn nvidia_names() -> Result<Vec<String>, libloading::Error> {
    const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];
    type Init = unsafe extern "C" fn(c_uint) -> c_int;
    type Get = unsafe extern "C" fn(&mut c_int, c_int) -> c_int;
    type Attribute = unsafe extern "C" fn(&mut c_int, c_int, c_int) -> c_int;

    // SAFETY: these are the signatures of `cuda.h`. The library is never unloaded, since the driver
    // starts threads.
    unsafe {
        let cuda = Box::leak(Box::new(libloading::Library::new("libcuda.so.1")?));
        let (get, attribute) =
            (cuda.get::<Get>("cuDeviceGet")?, cuda.get::<Attribute>("cuDeviceGetAttribute")?);
        let mut names = Vec::new();
        let mut device = 0;
        if cuda.get::<Init>("cuInit")?(0) == 0 {
            while get(&mut device, names.len() as c_int) == 0 {
                let [major, minor] = COMPUTE_CAPABILITY.map(|which| {
                    let mut value = 0;
                    attribute(&mut value, which, device);
                    value
                });
                names.push(format!("sm_{major}{minor}"));
            }
        }
        Ok(names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amd_versions_become_names() {
        let name = |version| amd_name(&format!("simd_count 8\ngfx_target_version {version}\n"));
        for (version, expected) in [(90010, "gfx90a"), (90402, "gfx942"), (110501, "gfx1151")] {
            assert_eq!(name(version).unwrap(), expected);
        }
        assert_eq!(name(0), None);
    }

    #[test]
    fn only_nvidia_falls_back_to_an_older_target() {
        let found = ["sm_90", "sm_121", "sm_70", "gfx1104"]
            .map(|n| manifests::gpu::target_for(n).map(|t| &*t.name));
        assert_eq!(found, [Some("sm_90"), Some("sm_120"), None, None]);
    }
}
