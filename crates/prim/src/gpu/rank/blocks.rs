//! Launches with a block for each row, and the choice of its size.

use crate::Result;
use crate::gpu::{Kernel, MAX_GRID};
use offload::{Device, Queue};
use prim_kernels::device::rank::top;
use prim_kernels::instance::HasRows;

/// Rows of up to this many bytes keep a small block busy no longer than its barriers do.
const SMALL_BLOCK_BYTES: usize = 1 << 16;

/// Whether blocks can find `wanted` ranks in rows of up to `longest` items.
pub(super) fn can_search<B: HasRows>(
    device: &Device,
    longest: usize,
    wanted: usize,
) -> Result<bool> {
    Ok(u32::try_from(longest).is_ok()
        && wanted <= top::most_ranks(&top_kernel::<B>(device, 0, wanted)?.info()))
}

/// The first kernel from number `least` on with ample room for `wanted` ranks, or else the largest.
pub(super) fn top_kernel<B: HasRows>(
    device: &Device,
    least: usize,
    wanted: usize,
) -> Result<Kernel<top::Params<B>>> {
    let [smaller @ .., largest] = B::TOP;
    for instance in smaller.into_iter().skip(least) {
        let kernel = Kernel::load(device, instance)?;
        if 4 * wanted <= kernel.tile_items() {
            return Ok(kernel);
        }
    }
    Kernel::load(device, largest)
}

/// Which of three sizes of block suits `rows` rows of `bytes`.
pub(super) fn block_size(device: &Device, rows: usize, bytes: usize) -> usize {
    let units = device.compute_units() as usize;
    match bytes {
        ..=SMALL_BLOCK_BYTES if rows > 2 * units => 0,
        _ if bytes <= SMALL_BLOCK_BYTES || rows > units => 1,
        _ => 2,
    }
}

/// Launches a block for each of `count` rows.
///
/// # Safety
/// As for [`Kernel::launch`], with the parameters for each first block.
pub(super) unsafe fn launch_rows<P: Copy>(
    queue: &Queue,
    kernel: &Kernel<P>,
    count: usize,
    params: impl Fn(usize) -> P,
) -> Result<()> {
    (0..count).step_by(MAX_GRID).try_for_each(|first| {
        // SAFETY: the caller's contract.
        unsafe { kernel.launch(queue, MAX_GRID.min(count - first), &params(first)) }
    })
}
