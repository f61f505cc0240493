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

    let start = Instant::now();
    std::thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(|| behaviour::cycle(&device, CYCLES / 8)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    println!("ok  {CYCLES} cycles on eight threads, in {:.1?}", start.elapsed());

    let queue = device.queue()?;
    let trapped = behaviour::trap(&queue).inspect_err(|error| println!("ok  {error}"));
    assert_fails!(trapped, Error::DeviceLost(_));
    assert_fails!(queue.synchronize(), Error::DeviceLost(_));
    Ok(())
}
