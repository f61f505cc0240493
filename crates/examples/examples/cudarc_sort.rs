//! `cudarc_sort` sorts a buffer that cudarc owns, in place and on each kind of cudarc's streams. It
//! needs an NVIDIA GPU.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use cudarc::driver::CudaContext;
use offload::{Device, Queue};

fn main() -> Result<()> {
    // First, because cudarc panics where there is no driver.
    let device = Device::open("cuda:0")?;
    let mut random = fastrand::Rng::with_seed(5);
    let keys: Vec<_> = (0..1_000_000).map(|_| random.f32()).collect();
    let mut expected = keys.clone();
    expected.sort_by(f32::total_cmp);

    let context = CudaContext::new(0)?;
    for stream in [context.default_stream(), context.per_thread_stream(), context.new_stream()?] {
        let mut buffer = stream.clone_htod(&keys)?;

        let queue = Queue::from_cudarc(&stream)?;
        queue.with_cudarc(|scope| prim::sort(&queue, scope.slice_mut(&mut buffer)?))?;

        // Nothing was copied, and the stream alone puts this after the sort.
        ensure!(stream.clone_dtoh(&buffer)? == expected, "the standard library's sort disagrees");
        queue.synchronize()?;
    }
    println!("sorted {} keys of a cudarc buffer on {device}", keys.len());
    Ok(())
}
