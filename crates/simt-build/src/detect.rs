//! The GPUs of this machine, as their drivers report them.

use std::ffi::{c_int, c_uint};
use std::{env, fs};

/// Makes AMD's runtime take every GPU for another, or with `_N` after it, the GPU of that node.
const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// The target of each of this machine's GPUs that has one.
pub fn local_targets() -> Vec<&'static crate::Target> {
    gpus().iter().filter_map(|gpu| manifests::gpu::target_for(gpu)).collect()
}

/// The target name of each GPU. A driver that is missing or broken has none.
pub(crate) fn gpus() -> Vec<String> {
    let amd = nodes().filter_map(|node| {
        let own = amd_name(&fs::read_to_string(node.path().join("properties")).ok()?)?;
        let for_node = format!("{OVERRIDE}_{}", node.file_name().display());
        let version = env::var(for_node).or_else(|_| env::var(OVERRIDE));
        Some(version.ok().and_then(|version| overriding_name(&version)).unwrap_or(own))
    });
    amd.chain(nvidia_names().unwrap_or_default()).collect()
}

/// The variables that change what [`gpus`] finds.
pub(crate) fn variables() -> impl Iterator<Item = String> {
    let for_nodes = nodes().map(|node| format!("{OVERRIDE}_{}", node.file_name().display()));
    for_nodes.chain([OVERRIDE.into()])
}

fn nodes() -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir("/sys/class/kfd/kfd/topology/nodes").into_iter().flatten().flatten()
}

/// The variable writes gfx90a as `9.0.10`.
fn overriding_name(version: &str) -> Option<String> {
    let numbers: Result<Vec<u8>, _> = version.split('.').map(str::parse).collect();
    let [major, minor, stepping] = numbers.ok()?[..] else { return None };
    Some(format!("gfx{major}{minor:x}{stepping:x}"))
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
    fn overrides_become_names() {
        for (version, expected) in [("10.3.0", "gfx1030"), ("9.0.10", "gfx90a")] {
            assert_eq!(overriding_name(version).unwrap(), expected);
        }
        for malformed in ["", "11.0", "11.0.0.0", "gfx1100"] {
            assert_eq!(overriding_name(malformed), None);
        }
    }

    #[test]
    fn only_nvidia_falls_back_to_an_older_target() {
        let found = ["sm_90", "sm_121", "sm_70", "gfx1104"]
            .map(|n| manifests::gpu::target_for(n).map(|t| &*t.name));
        assert_eq!(found, [Some("sm_90"), Some("sm_120"), None, None]);
    }
}
