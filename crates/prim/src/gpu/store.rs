//! The launches that write lazy inputs to memory.

use super::Kernel;
use crate::input::ColumnCopy;
use crate::{Call, Result};
use prim_kernels::closure::Closure;
use prim_kernels::device::store::{Params, Results};
use prim_kernels::instance::{HasStore, Instance};
use prim_kernels::source::{Mapped, Source};
use simt::Global;

pub(crate) fn store_results<F: Closure>(
    call: Call<'_>,
    input: Mapped<F>,
    output: Global<F::Output>,
) -> Result<()> {
    // SAFETY: every closure's pack has this kernel, under this name.
    let instance = unsafe { Instance::<Results<F>>::fused("op_store", F::BUILD.library) };
    let (kernel, length) = (Kernel::load(call.queue.device(), instance)?, super::length(&call)?);
    let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
    // SAFETY: the output is as long as the input, and the grid covers it.
    unsafe { kernel.launch(queue, kernel.tiles(input.len()), &Results { input, length, output }) }
}

pub(crate) fn store_column(call: Call<'_>, copy: ColumnCopy) -> Result<()> {
    match copy.piece_bytes() {
        8 => in_pieces::<u64>(call, copy),
        4 => in_pieces::<u32>(call, copy),
        2 => in_pieces::<u16>(call, copy),
        _ => in_pieces::<u8>(call, copy),
    }
}

fn in_pieces<U: HasStore>(call: Call<'_>, copy: ColumnCopy) -> Result<()> {
    let (kernel, length) = (Kernel::load(call.queue.device(), U::STORE)?, super::length(&call)?);
    let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
    let ColumnCopy { column, len, output, bytes, stride } = copy;
    let [pieces, stride] = [bytes, stride].map(|bytes| bytes / size_of::<U>());
    let params = Params { column, len, length, output: output.cast(), pieces, stride };
    // SAFETY: both sides have `len` items that are aligned for `U`, and the grid covers them.
    unsafe { kernel.launch(queue, kernel.tiles(len), &params) }
}
