//! `cudarc_sort` sorts a buffer that cudarc owns, in place and on cudarc's stream. It needs an NVIDIA
//! GPU.

use anyhow::{Result, ensure};
use cudarc::driver::{CudaContext, DevicePtrMut};
use offload::{Device, Queue, SliceMut};

fn main() -> Result<()> {
    // First, because cudarc panics where there is no driver.
    let device = Device::open("cuda:0")?;
    let mut random = fastrand::Rng::with_seed(5);
    let mut keys: Vec<_> = (0..1_000_000).map(|_| random.f32()).collect();

    let stream = CudaContext::new(0)?.new_stream()?;
    let mut buffer = stream.clone_htod(&keys)?;

    // SAFETY: the stream is in the primary context of GPU 0, and is dropped after the queue.
    let queue = unsafe { Queue::from_raw_stream(&device, stream.cu_stream().cast()) }?;
    {
        // Dropping the guard tells cudarc that the work enqueued so far writes the buffer.
        let (address, _guard) = buffer.device_ptr_mut(&stream);
        // SAFETY: the guard borrows all the items, and cudarc's later uses wait for the sort.
        let items = unsafe { SliceMut::from_raw_parts(&queue, address as *mut f32, keys.len()) };
        prim::sort(&queue, items)?;
    }
    // Nothing was copied, and the stream alone puts this after the sort.
    let sorted = stream.clone_dtoh(&buffer)?;
    queue.synchronize()?;

    keys.sort_by(f32::total_cmp);
    ensure!(sorted == keys, "the standard library's sort disagrees");
    println!("sorted {} keys of a cudarc buffer on {device}", keys.len());
    Ok(())
}
