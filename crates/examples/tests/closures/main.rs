//! Lazy inputs and `op!` closures, as a user's crate has them.

mod inputs;
mod math;
mod operators;
mod selections;

use offload::{Device, Queue};

/// Longer than two tiles of any kernel, and no multiple of one.
const LEN: usize = 13_001;

/// Runs `test` on the CPU, a simulator, and any GPU that `IRONSTONE_TEST_DEVICE` names.
fn on_each_device(test: impl Fn(&Queue) -> anyhow::Result<()>) {
    let gpu = std::env::var("IRONSTONE_TEST_DEVICE").ok();
    let devices = gpu.as_deref().map_or(vec!["cpu", "sim32"], |gpu| vec![gpu]);
    for device in devices {
        let queue = Device::open(device).unwrap().queue().unwrap();
        test(&queue).unwrap_or_else(|error| panic!("on {device}: {error:?}"));
    }
}

/// `len` seeded numbers below `bound`.
fn numbers(len: usize, bound: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(u64::from(bound));
    (0..len).map(|_| random.u32(..bound)).collect()
}

/// The error of a call or, failing that, of the queue.
fn error_of<T>(queue: &Queue, result: prim::Result<T>) -> String {
    let outcome = result.and_then(|_| Ok(queue.synchronize()?));
    outcome.expect_err("the call should fail").to_string()
}
