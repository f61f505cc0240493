//! The one launch that sorts in workgroup memory: equal segments, or ragged ones that share a tile.

use crate::gpu::{self, Kernel};
use crate::{Call, Result};
use offload::{Device, Queue};
use prim_kernels::device::Length;
use prim_kernels::device::segmented::Segments;
use prim_kernels::device::sort::local::{Columns, MAX_TILE_ITEMS, short, single};
use prim_kernels::device::sort::{SpanList, State};
use prim_kernels::instance::HasRows;
use simt::Global;

pub(in crate::gpu) struct Local<'a, B> {
    queue: &'a Queue,
    length: Length,
    segments: Segments,
    kernel: Tiles<B>,
}

enum Tiles<B> {
    OfSeveral(Kernel<short::Params<B>>),
    OfOne(Kernel<single::Params<B>>),
}

/// The least kernel whose tile has room for a span of `len` items.
pub(super) fn span_kernel<B: HasRows>(
    device: &Device,
    len: usize,
) -> Result<Option<Kernel<single::Params<B>>>> {
    if len <= MAX_TILE_ITEMS {
        for instance in B::SPAN_SORTS {
            if let Some(kernel) = Kernel::holding(device, instance, len)? {
                return Ok(Some(kernel));
            }
        }
    }
    Ok(None)
}

impl<'a, B: HasRows> Local<'a, B> {
    /// For `len` items in segments of `size`, unless those are too long.
    pub(in crate::gpu) fn new(call: &Call<'a>, len: usize, size: usize) -> Result<Option<Self>> {
        if size < len
            && size <= MAX_TILE_ITEMS
            && let Some(short) = Kernel::holding(call.queue.device(), B::SHORT_SORT, size)?
        {
            return Self::with(call, len, size, Tiles::OfSeveral(short)).map(Some);
        }
        Self::one_to_a_block(call, len, size)
    }

    /// [`new`](Self::new), for segments that are known to be long.
    pub(super) fn one_to_a_block(call: &Call<'a>, len: usize, size: usize) -> Result<Option<Self>> {
        let kernel = span_kernel(call.queue.device(), size)?;
        kernel.map(|kernel| Self::with(call, len, size, Tiles::OfOne(kernel))).transpose()
    }

    /// For ragged `segments` of `len` items, unless they are too much for one block.
    pub(super) fn ragged(call: &Call<'a>, len: usize, segments: Segments) -> Result<Option<Self>> {
        let (queue, length) = (call.queue, gpu::length(call)?);
        let kernel = Kernel::holding(queue.device(), B::SHORT_SORT, len.max(segments.count()))?;
        Ok(kernel.map(|kernel| Self { queue, length, segments, kernel: Tiles::OfSeveral(kernel) }))
    }

    fn with(call: &Call<'a>, len: usize, size: usize, kernel: Tiles<B>) -> Result<Self> {
        Ok(Self {
            queue: call.queue,
            length: gpu::length(call)?,
            segments: Segments::of_size(size, len),
            kernel,
        })
    }

    pub(in crate::gpu) fn launch(&self, columns: Columns<B>) -> Result<()> {
        let Self { queue, length, segments, .. } = *self;
        let (size, count) = (segments.size(), segments.count());
        match &self.kernel {
            Tiles::OfSeveral(kernel) => {
                // Few segments are spread over all the compute units.
                let spread = count.div_ceil(queue.device().compute_units() as usize);
                let fitting = kernel.tile_items().checked_div(size);
                let block_segments = fitting.map_or(count.max(1), |fitting| fitting.min(spread));
                let (edges, state) = (Global::EMPTY, State::NONE);
                let params =
                    short::Params { columns, length, segments, block_segments, edges, state };
                // SAFETY: a block's segments fit its tile, and the grid covers them all.
                unsafe { kernel.launch(queue, count.div_ceil(block_segments).max(1), &params) }
            }
            Tiles::OfOne(kernel) => {
                let params = single::Params { columns, length, list: SpanList::NONE, size };
                // SAFETY: `span_kernel` chose a tile that a segment fits.
                unsafe { kernel.launch(queue, count.clamp(1, kernel.resident_blocks()), &params) }
            }
        }
    }
}
