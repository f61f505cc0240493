//! Moving items of any type by index.

use crate::error::{expect_len, expect_negatives_outside};
use crate::input::{Input, as_slices};
use crate::route::Route;
use crate::{Call, Index, Result, cpu, gpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};

/// Sets `output[i]` to `source[indices[i]]`. A length held on the device is that of the indices.
///
/// An index past the end is [`Error::IndexOutOfRange`](crate::Error::IndexOutOfRange).
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (source, indices) = (queue.upload(b"abc")?, queue.upload(&[2u32, 0, 1, 1])?);
/// let mut output = queue.alloc(4)?;
/// prim::gather(&queue, &source, &indices, &mut output)?;
/// assert_eq!(queue.download(&output)?, b"cabb");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn gather<'a, T: Pod + Send + Sync, I: Index>(
    call: impl Into<Call<'a>>,
    source: impl Into<Slice<'a, T>>,
    indices: impl Input<I>,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    as_slices!(call: indices);
    let output = output.into();
    expect_len("output", output.len(), indices.len())?;
    run(call, source.into(), indices, output, false)
}

/// Sets `target[indices[i]]` to `input[i]`, as the reverse of [`gather`].
///
/// Indices should differ. Where they do not, each byte there comes from any one of their items; a
/// simulator reports the race.
pub fn scatter<'a, T: Pod + Send + Sync, I: Index>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    indices: impl Input<I>,
    target: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    as_slices!(call: input, indices);
    expect_len("indices", indices.len(), input.len())?;
    run(call, input, indices, target.into(), true)
}

fn run<T: Pod + Send + Sync, I: Index>(
    call: Call<'_>,
    source: Slice<'_, T>,
    indices: Slice<'_, I>,
    target: SliceMut<'_, T>,
    scatters: bool,
) -> Result<()> {
    let queue = call.queue;
    expect_negatives_outside::<I>(if scatters { target.len() } else { source.len() })?;
    match call.route(indices.len())? {
        Route::Gpu(call) => {
            let ends = (queue.global(source)?, queue.global_mut(target)?);
            gpu::gather(call, ends, queue.global(indices)?, scatters)
        }
        Route::Cpu(host) => {
            let run = if scatters { cpu::scatter } else { cpu::gather };
            run(queue.host(source)?, host.items(indices)?, queue.host_mut(target)?)
        }
        Route::Measured => Ok(()),
    }
}
