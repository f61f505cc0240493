//! The launches of the sort in three passes, which end with those of its ways back.

use super::Shape;
use super::local::span_kernel;
use super::passes::{Passes, Room, value_bytes};
use crate::gpu::histogram::counting_blocks;
use crate::gpu::{self, Kernel};
use crate::scratch::{Layout, Lease, Part};
use crate::{Call, Result};
use offload::Queue;
use prim_kernels::block::{DIGIT_BITS, DIGITS};
use prim_kernels::device::sort::buckets::{
    self, BUCKETS, Context, QUICK_PASSES, count, fit, list, partition,
};
use prim_kernels::device::sort::local::{Columns, single};
use prim_kernels::device::sort::scatter::{self, NoValue, Value};
use prim_kernels::device::sort::{Span, State};
use prim_kernels::device::{Indices, Length, Rows, tile_items};
use prim_kernels::instance::{HasBuckets, HasRows, HasSort};

/// With so many times the items that make them pay, they also pay for a few crowded buckets' way back.
const TOLERANCE: usize = 5;
/// Below this many items for each compute unit, no tuning makes them pay.
const LEAST_UNIT_ITEMS: usize = 1 << 12;
/// There is room to list one bucket that no tile holds for every so many items.
const LONG_SPAN_ITEMS: usize = 1 << 16;

/// A pass's kernel, by what it moves with each key.
enum Partition<B> {
    Keys(Kernel<partition::Params<B, NoValue>>),
    With32(Kernel<partition::Params<B, u32>>),
    With64(Kernel<partition::Params<B, u64>>),
}

/// A kernel for the third pass, and the room for its list.
type Finish<B> = (Kernel<single::Params<B>>, Part<Span>);

pub(in crate::gpu) struct Buckets<'a, O: HasSort> {
    queue: &'a Queue,
    length: Length,
    fit: Kernel<fit::Params<O::Bits>>,
    count: Kernel<count::Params<O::Bits>>,
    partition: Partition<O::Bits>,
    list: Kernel<list::Params<O::Bits>>,
    /// For the spans of an ordinary tile, and for buckets that need the largest.
    finishes: [Finish<O::Bits>; 2],
    passes: Passes<'a, O>,
    is_tolerant: bool,
}

impl<'a, O: HasSort> Buckets<'a, O> {
    /// `None` if the passes over bytes are surely quicker.
    pub(super) fn new(
        call: &Call<'a>,
        layout: &mut Layout,
        shape: &Shape<O>,
    ) -> Result<Option<Self>> {
        let (device, len) = (call.queue.device(), shape.len);
        let unit_items = len / device.compute_units() as usize;
        let is_promising = unit_items >= LEAST_UNIT_ITEMS
            && shape.bits.len() > (QUICK_PASSES * DIGIT_BITS) as usize;
        let Some(kernels) = O::Bits::BUCKETS.filter(|_| is_promising) else { return Ok(None) };
        let partition = match value_bytes(shape) {
            0 => Partition::Keys(Kernel::load(device, kernels.keys)?),
            4 => Partition::With32(Kernel::load(device, kernels.with_32)?),
            _ => Partition::With64(Kernel::load(device, kernels.with_64)?),
        };
        let info = match &partition {
            Partition::Keys(kernel) => kernel.info(),
            Partition::With32(kernel) => kernel.info(),
            Partition::With64(kernel) => kernel.info(),
        };
        if unit_items < scatter::small_items(&info) {
            return Ok(None);
        }
        // Buckets are a tenth fuller than the mean often enough.
        let Some(ordinary) = span_kernel(device, len / BUCKETS * 11 / 10)? else { return Ok(None) };
        let [.., largest] = O::Bits::SPAN_SORTS;
        let large = Kernel::load(device, largest)?;

        let room = Room {
            long_spans: len / LONG_SPAN_ITEMS + 2,
            partition_tiles: len.div_ceil(tile_items(&info)),
            zeros: buckets::WORDS,
        };
        let passes = Passes::new(call, layout, shape, room)?;
        let ordinary_spans = layout.add(list::most_spans(len, ordinary.tile_items()).min(BUCKETS));
        let large_spans = layout.add((len / ordinary.tile_items()).min(BUCKETS));
        Ok(Some(Self {
            queue: call.queue,
            length: gpu::length(call)?,
            fit: Kernel::load(device, kernels.fit)?,
            count: Kernel::load(device, kernels.count)?,
            partition,
            list: Kernel::load(device, kernels.list)?,
            finishes: [(ordinary, ordinary_spans), (large, large_spans)],
            passes,
            is_tolerant: unit_items >= TOLERANCE * scatter::small_items(&info),
        }))
    }

    pub(super) fn launch(&self, lease: &mut Lease<'_>, columns: Columns<O::Bits>) -> Result<()> {
        let (queue, len, (state, words)) =
            (self.queue, columns.keys.len(), self.passes.start(lease)?);
        let context =
            Context { keys: columns.keys, length: self.length, state, words, order: columns.order };
        let tile_items = self.finishes[0].0.tile_items();
        let (bucket_items, crowded_permille) =
            if self.is_tolerant { (4 * tile_items, 120) } else { (2 * tile_items, 3) };
        // SAFETY: the words were just cleared, and the state has room for the partition's look-back.
        unsafe {
            self.fit.launch(
                queue,
                self.fit.sweep_blocks(len),
                &fit::Params { context, bucket_items, crowded_permille },
            )?;
            self.count.launch(queue, counting_blocks(&self.count, len, usize::MAX), &context)?;
        }
        match &self.partition {
            Partition::Keys(kernel) => self.partition_and_finish(kernel, lease, context, columns),
            Partition::With32(kernel) => self.partition_and_finish(kernel, lease, context, columns),
            Partition::With64(kernel) => self.partition_and_finish(kernel, lease, context, columns),
        }?;
        self.passes.launch(lease, state, columns)?;
        // Every value has a position by now, in the lists or not.
        self.passes.permute(lease, State { long_spans: simt::Global::EMPTY, ..state }, columns)
    }

    fn partition_and_finish<V: Value>(
        &self,
        kernel: &Kernel<partition::Params<O::Bits, V>>,
        lease: &Lease<'_>,
        context: Context<O::Bits>,
        columns: Columns<O::Bits>,
    ) -> Result<()> {
        let (queue, length, (keys, values, widened)) =
            (self.queue, self.length, self.passes.buffers(lease, columns));
        for pass in 0..2 {
            let params = partition::Params { context, keys, values, widened, pass };
            // SAFETY: every buffer is as long as the keys, and the spares are apart from the rest.
            unsafe { kernel.launch(queue, kernel.sweep_blocks(keys.source.len()), &params) }?;
        }

        let lists = [0, 1].map(|at| {
            let (kernel, spans) = &self.finishes[at];
            context.state.span_list(at, lease.global(*spans), kernel.tile_items())
        });
        let params =
            list::Params { context, keys: keys.target, ordinary: lists[0], large: lists[1] };
        // SAFETY: the lists have room for every span, and the grid has a block for each high digit.
        unsafe { self.list.launch(queue, DIGITS, &params) }?;

        let columns = Columns {
            keys: keys.target,
            sorted: columns.sorted,
            values: if size_of::<V>() == 0 {
                Rows::NONE
            } else {
                Rows::new(values.target, values.target)
            },
            indices: if widened.is_empty() { Indices::EMPTY } else { Indices::new(widened) },
            ..columns
        };
        for ((kernel, _), list) in self.finishes.iter().zip(lists) {
            let params = single::Params { columns, length, list, size: 0 };
            // SAFETY: the list has only spans of the items that fit this kernel's tile.
            unsafe { kernel.launch(queue, kernel.resident_blocks(), &params) }?;
        }
        Ok(())
    }
}
