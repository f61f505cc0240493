//! `own_kernel [DEVICE]` launches a kernel that is built on block discontinuity. The `cpu` device
//! runs no kernels: without a GPU, name `sim32` or `sim64`.

use anyhow::{Result, ensure};
use offload::{Device, Program};
use own_code::sessions::{KERNELS, LIBRARY, Sessions, TILE};

static PROGRAM: Program = Program::new(LIBRARY.name, LIBRARY.packs, KERNELS);

const TIMEOUT: u32 = 90;

fn run(device: &str, len: usize) -> Result<()> {
    let (mut random, mut now) = (fastrand::Rng::with_seed(4), 0);
    let next = || {
        now += random.u32(..100);
        now
    };
    let times: Vec<_> = std::iter::repeat_with(next).take(len).collect();

    let queue = Device::open(device)?.queue()?;
    let kernel = PROGRAM.kernel(queue.device(), "sessions")?;
    let (input, mut starts, mut count) =
        (queue.upload(&times)?, queue.alloc(len)?, queue.upload(&[0])?);
    let params = Sessions {
        times: queue.global(&input)?,
        starts: queue.global_mut(&mut starts)?,
        count: queue.global_mut(&mut count)?,
        timeout: TIMEOUT,
    };
    // SAFETY: these are the kernel's parameters, with a flag for each time and a block for each tile.
    unsafe { queue.launch(&kernel, len.div_ceil(TILE), &params) }?;
    let (starts, count) = (queue.download(&starts)?, queue.download(&count)?[0]);

    let later = times.windows(2).map(|pair| u8::from(pair[1] - pair[0] > TIMEOUT));
    ensure!(starts.iter().copied().eq([1].into_iter().chain(later)), "a loop finds other starts");
    ensure!(count == starts.into_iter().map(u64::from).sum::<u64>(), "{count} is not their number");
    println!("found {count} sessions in {len} events on {}", queue.device());
    Ok(())
}

fn main() -> Result<()> {
    run(&std::env::args().nth(1).unwrap_or("auto".into()), 1_000_000)
}

#[test]
fn agrees_with_a_loop() -> Result<()> {
    ["sim32", "sim64"].into_iter().try_for_each(|device| run(device, 5 * TILE + 7))
}
