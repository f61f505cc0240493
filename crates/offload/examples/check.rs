//! Runs the tests that hold for every device on a real GPU, and ends by making a kernel trap.
//!
//! ```text
//! cargo xtask kernels --crate crates/simt-build/tests/fixture --arch sm_90
//! IRONSTONE_KERNEL_PATH=target/kernels cargo run -p ironstone-offload --example check -- cuda:0
//! ```

#[path = "../tests/offload/behaviour.rs"]
mod behaviour;

use behaviour::{KERNELS, MEMORY, assert_fails};
use offload::{Device, Error};
use std::process::ExitCode;
use std::time::Instant;
use sysinfo::{Pid, ProcessesToUpdate, System};

const CYCLES: usize = 100_000;

fn main() -> ExitCode {
    let name = std::env::args().nth(1).unwrap_or("auto".into());
    check(&name)
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn check(name: &str) -> offload::Result<()> {
    let device = Device::open(name)?;
    println!("{device}: {}, {}", device.name(), device.uid());
    for (name, check) in [MEMORY, KERNELS].concat() {
        check(&device.queue()?)?;
        println!("ok  {name}");
    }

    cycle_on_eight_threads(&device, CYCLES / 50)?;
    let (start, before) = (Instant::now(), resident_bytes());
    cycle_on_eight_threads(&device, CYCLES)?;
    let (time, growth) = (start.elapsed(), resident_bytes().saturating_sub(before));
    println!("ok  {CYCLES} cycles on eight threads, in {time:.1?}; the process grew by {growth} B");

    let queue = device.queue()?;
    let trapped = behaviour::trap(&queue).inspect_err(|error| println!("ok  {error}"));
    assert_fails!(trapped, Error::DeviceLost(_));
    assert_fails!(queue.synchronize(), Error::DeviceLost(_));
    Ok(())
}

/// Between them, [`CYCLES`] cycles take twice the device's memory, so that a leak runs it out.
fn cycle_on_eight_threads(device: &Device, cycles: usize) -> offload::Result<()> {
    let scratch_bytes = 2 * device.properties().memory_bytes as usize / CYCLES;
    let work = || behaviour::cycle(device, cycles / 8, scratch_bytes);
    std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(work)).into_iter().try_for_each(|one| one.join().unwrap())
    })
}

fn resident_bytes() -> u64 {
    let mut system = System::new().expect("the system is known");
    let own = Pid::from_u32(std::process::id());
    system.refresh_processes(ProcessesToUpdate::Some(&[own]), false);
    system.process(own).expect("this process runs").memory()
}
