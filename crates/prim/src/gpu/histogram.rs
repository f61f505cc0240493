//! The launch of a histogram.

use super::Kernel;
use crate::{Call, Result};
use offload::SliceMut;
use prim_kernels::device::histogram::{MAX_BLOCK_SAMPLES, Params};
use prim_kernels::instance::HasHistogram;
use simt::Global;

/// The grid of a kernel that counts `len` samples.
pub(super) fn counting_blocks<P: Copy>(kernel: &Kernel<P>, len: usize) -> usize {
    kernel.sweep_blocks(len).max(len.div_ceil(MAX_BLOCK_SAMPLES))
}

/// With no `binning`, no sample is in range.
pub(crate) fn histogram<B: HasHistogram>(
    call: Call<'_>,
    samples: Global<B::Sample>,
    mut counts: SliceMut<'_, u64>,
    binning: Option<B>,
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let kernel = Kernel::load(call.queue.device(), B::HISTOGRAM)?;
    if call.is_measuring() {
        return Ok(());
    }
    queue.zero(&mut counts)?;
    let Some(binning) = binning else { return Ok(()) };
    let params = Params { samples, length, counts: queue.global_mut(counts)?, binning };
    // SAFETY: `binning` was made for as many bins as there
    // are counts.
    unsafe { kernel.launch(queue, counting_blocks(&kernel, samples.len()), &params) }
}
