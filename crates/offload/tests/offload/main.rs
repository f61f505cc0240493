//! offload on the CPU, the simulators and mock drivers.

mod behaviour;
#[cfg(feature = "cudarc")]
mod cudarc;
mod discovery;
mod emulator;
mod gpu;
mod host;
mod packs;

use mock_driver::image;
use offload::{Device, Result};
use simt::pack::{self, Module, Usage};
use simt::{HostKernel, KernelInfo};

fn run_checks(device: &Device, checks: &[behaviour::Check]) -> Result<()> {
    checks.iter().try_for_each(|(name, check)| {
        eprintln!("{name} on {device}");
        check(&device.queue()?)
    })
}

/// A pack of the fixture's kernels, as the mock knows them, with each shape changed by `tune`.
fn mock_pack(target: &str, abi: u32, tune: impl Fn(&mut KernelInfo)) -> Vec<u8> {
    let module = |&HostKernel { name, mut info, .. }| {
        tune(&mut info);
        Module::new(name, info, Usage::default(), &image::for_target(target, name)).unwrap()
    };
    let modules: Vec<_> = fixture::KERNELS.iter().map(module).collect();
    pack::write("custom", target, abi, &modules).unwrap()
}
