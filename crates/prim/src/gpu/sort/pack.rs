//! The launch that packs the keys of several columns into words.

use crate::gpu::{self, Kernel};
use crate::lexsort::Source;
use crate::{Call, Index, Result};
use offload::{Slice, SliceMut};
use prim_kernels::device::Indices;
use prim_kernels::device::sort::pack::{self, Field, MAX_FIELDS};
use prim_kernels::instance::PACK_KEYS;
use simt::Global;

/// The fields' columns have an item for each word, and `rows` is a permutation of those.
pub(crate) fn pack_keys<W: Index, I: Index>(
    call: Call<'_>,
    fields: &[Source<'_>],
    rows: Option<Slice<'_, I>>,
    words: SliceMut<'_, W>,
) -> Result<()> {
    let Some(queue) = gpu::without_scratch(&call) else { return Ok(()) };
    let unused = pack::Source {
        field: Field::of_nulls(true),
        items: Global::EMPTY,
        validity: Global::EMPTY,
    };
    let mut sources = [unused; MAX_FIELDS];
    for (source, &Source { field, items, validity }) in sources.iter_mut().zip(fields) {
        let validity = validity.map_or(Ok(Global::EMPTY), |bitmap| queue.global(bitmap))?;
        *source = pack::Source { field, items: queue.global(items)?, validity };
    }
    let rows =
        rows.map(|rows| queue.global(rows)).transpose()?.map_or(Indices::EMPTY, Indices::new);
    let (kernel, words) =
        (Kernel::load(queue.device(), PACK_KEYS)?, Indices::new(queue.global_mut(words)?));
    let params =
        pack::Params { sources, fields: fields.len(), rows, words, length: gpu::length(&call)? };
    // SAFETY: every row has its items and bits, as the caller checked, and the grid covers the words.
    unsafe { kernel.launch(queue, kernel.tiles(words.len()), &params) }
}
