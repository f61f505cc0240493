//! What the safe API adds to a launch on an NVIDIA GPU: compare `offload` with `cuLaunchKernel`.
//!
//! Only the host's time to enqueue is counted, in batches too short to fill the driver's queue.

use criterion::Criterion;
use cudarc::driver::sys::{self, CUresult};
use offload::{Device, Module, Queue, Result};
use simt::KernelInfo;
use std::ptr;
use std::time::{Duration, Instant};

const BATCH: u64 = 200;
const EMPTY_KERNEL: &str = ".version 8.0\n.target sm_75\n.address_size 64\n\
    .visible .entry empty(.param .align 8 .b8 params[40]) { ret; }";

fn time_batches(queue: &Queue, launches: u64, mut launch: impl FnMut()) -> Duration {
    let batch = |first: u64| {
        let start = Instant::now();
        (first..launches.min(first + BATCH)).for_each(|_| launch());
        let elapsed = start.elapsed();
        queue.synchronize().expect("the kernel is empty");
        elapsed
    };
    (0..launches).step_by(BATCH as usize).map(batch).sum()
}

fn main() -> Result<()> {
    let device = Device::open("cuda:0")?;
    let (queue, mut params) = (device.queue()?, [0u64; 5]);
    let info = KernelInfo::new(32).with_params::<[u64; 5]>();
    // SAFETY: the text is valid PTX.
    let kernel =
        unsafe { Module::load(&device, EMPTY_KERNEL.as_bytes()) }?.kernel("empty", info)?;
    let (function, stream) =
        (kernel.function().0.cast(), queue.raw_stream().unwrap_or_default().cast());

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("launch");
    // Twice each, in turn, so that a drift in the machine's speed shows.
    for round in 1..=2 {
        let mut measure = |name: &str, launch: &mut dyn FnMut()| {
            group.bench_function(format!("{name}/{round}"), |bencher| {
                bencher.iter_custom(|launches| time_batches(&queue, launches, &mut *launch));
            });
        };
        let mut arguments = [params.as_mut_ptr().cast()];
        measure("cuLaunchKernel", &mut || {
            let (arguments, extra) = (arguments.as_mut_ptr(), ptr::null_mut());
            // SAFETY: the handles are alive, their context is current, and the kernel does nothing.
            let status = unsafe {
                sys::cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, extra)
            };
            assert_eq!(status, CUresult::CUDA_SUCCESS);
        });
        measure("offload", &mut || {
            // SAFETY: the kernel does nothing.
            unsafe { queue.launch(&kernel, 1, &params) }.expect("it launches")
        });
    }
    group.finish();
    Ok(())
}
