//! The launches around the sorts of a sort by several columns.

use crate::gpu::{self, Kernel};
use crate::lexsort::Source;
use crate::{Call, Index, Result};
use offload::{Queue, Slice, SliceMut};
use prim_kernels::device::Indices;
use prim_kernels::device::sort::pack::{self, Field, MAX_FIELDS};
use prim_kernels::device::sort::ties;
use prim_kernels::instance::{MEND_TIES, PACK_KEYS, SAMPLE_TIES};
use simt::Global;

/// The fields' columns have an item for each word, and `rows` is a permutation of those.
pub(crate) fn pack_keys<W: Index, I: Index>(
    call: Call<'_>,
    fields: &[Source<'_>],
    rows: Option<Slice<'_, I>>,
    words: SliceMut<'_, W>,
) -> Result<()> {
    let kernel = Kernel::load(call.queue.device(), PACK_KEYS)?;
    let Some(queue) = gpu::without_scratch(&call) else { return Ok(()) };
    let rows =
        rows.map(|rows| queue.global(rows)).transpose()?.map_or(Indices::EMPTY, Indices::new);
    let (sources, words) = (sources(queue, fields)?, Indices::new(queue.global_mut(words)?));
    let params =
        pack::Params { sources, fields: fields.len(), rows, words, length: gpu::length(&call)? };
    // SAFETY: every row has its items and bits, as the caller checked, and the grid covers the words.
    unsafe { kernel.launch(queue, kernel.tiles(words.len()), &params) }
}

/// As in [`ties::Params`]. The fields' columns have an item for each word, as `rows` has.
pub(crate) struct Ties<'a, I> {
    pub(crate) fields: &'a [Source<'a>],
    pub(crate) leading: usize,
    pub(crate) words: SliceMut<'a, u64>,
    pub(crate) rows: SliceMut<'a, I>,
    pub(crate) lengths: SliceMut<'a, u64>,
}

impl<I: Index> Ties<'_, I> {
    pub(crate) fn sample(&mut self, call: Call<'_>) -> Result<()> {
        let kernel = Kernel::load(call.queue.device(), SAMPLE_TIES)?;
        let Some(queue) = gpu::without_scratch(&call) else { return Ok(()) };
        // SAFETY: every row has its items and bits, and there are two lengths.
        unsafe { kernel.launch(queue, 1, &self.params(&call)?) }
    }

    /// As many rows as the first length says must be a permutation, sorted by their words.
    pub(crate) fn mend(&mut self, call: Call<'_>) -> Result<()> {
        let kernel = Kernel::load(call.queue.device(), MEND_TIES)?;
        let Some(queue) = gpu::without_scratch(&call) else { return Ok(()) };
        // SAFETY: as for the sample, which wrote a length within the words. The grid covers those.
        unsafe { kernel.launch(queue, kernel.tiles(self.words.len()), &self.params(&call)?) }
    }

    fn params(&mut self, call: &Call<'_>) -> Result<ties::Params> {
        let queue = call.queue;
        Ok(ties::Params {
            sources: sources(queue, self.fields)?,
            fields: self.fields.len(),
            leading: self.leading,
            words: queue.global(self.words.as_slice())?,
            rows: Indices::new(queue.global_mut(self.rows.as_slice_mut())?),
            length: gpu::length(call)?,
            lengths: queue.global_mut(self.lengths.as_slice_mut())?,
        })
    }
}

fn sources(queue: &Queue, fields: &[Source<'_>]) -> Result<[pack::Source; MAX_FIELDS]> {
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
    Ok(sources)
}
