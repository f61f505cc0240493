//! The launches of a sort.

use super::histogram::counting_blocks;
use super::{Gather, Kernel};
use crate::io::Io;
use crate::scratch::{Layout, Lease, Part};
use crate::{Call, Index, Result};
use bytemuck::Pod;
use offload::{Device, Queue};
use prim_kernels::block::DIGITS;
use prim_kernels::config::SortConfig;
use prim_kernels::device::Length;
use prim_kernels::device::sort::scatter::{NoValue, Value};
use prim_kernels::device::sort::{Buffers, Job, State, count, scatter};
use prim_kernels::instance::{HasScatter, HasSort};
use simt::Global;
use std::ops::Range;

/// A source and its target, which may be the same memory.
type Ends<T> = (Global<T>, Global<T>);

pub(crate) fn sort<O: HasSort, V: Pod>(
    call: Call<'_>,
    keys: Ends<O::Bits>,
    values: Option<Io<'_, V>>,
    order: O,
    bits: Range<u32>,
) -> Result<()> {
    let queue = call.queue;
    let Some(values) = values else {
        return with_values::<O, NoValue>(call, keys, (Global::EMPTY, Global::EMPTY), order, bits);
    };
    match (size_of::<V>(), align_of::<V>()) {
        (4, 4) => with_values::<O, u32>(call, keys, values.global(queue)?, order, bits),
        (8, 8) => with_values::<O, u64>(call, keys, values.global(queue)?, order, bits),
        _ => by_gathering(call, keys, values, order, bits),
    }
}

pub(crate) fn argsort<O: HasSort, I: Index>(
    call: Call<'_>,
    keys: Global<O::Bits>,
    indices: Global<I>,
    order: O,
    bits: Range<u32>,
) -> Result<()> {
    match size_of::<I>() {
        4 => positions::<O, u32>(call, keys, indices.cast(), order, bits),
        _ => positions::<O, u64>(call, keys, indices.cast(), order, bits),
    }
}

fn is_in_place<T>((source, target): Ends<T>) -> bool {
    source.as_ptr() == target.as_ptr()
}

fn job(bits: Range<u32>, in_place: bool) -> Job {
    Job { begin_bit: bits.start, end_bit: bits.end, in_place, fills_target: !in_place }
}

fn with_values<O: HasSort + HasScatter<V>, V: Value>(
    call: Call<'_>,
    keys: Ends<O::Bits>,
    values: Ends<V>,
    order: O,
    bits: Range<u32>,
) -> Result<()> {
    let mut layout = Layout::default();
    let passes =
        Passes::new(&call, &mut layout, keys.0.len(), order, job(bits, is_in_place(keys)))?;
    let Some(mut lease) = layout.lease(call.queue, call.scratch)? else { return Ok(()) };
    passes.launch(&mut lease, keys, values)
}

fn positions<O: HasSort + HasScatter<V>, V: Value>(
    call: Call<'_>,
    keys: Global<O::Bits>,
    indices: Global<V>,
    order: O,
    bits: Range<u32>,
) -> Result<()> {
    let mut layout = Layout::default();
    let passes = Passes::new(&call, &mut layout, keys.len(), order, job(bits, false))?;
    let sorted_keys = layout.add(keys.len());
    let Some(mut lease) = layout.lease(call.queue, call.scratch)? else { return Ok(()) };
    let keys = (keys, lease.global(sorted_keys));
    passes.launch(&mut lease, keys, (Global::EMPTY, indices))
}

/// Sorts the values' positions, and then moves each value once.
fn by_gathering<O: HasSort, V: Pod>(
    call: Call<'_>,
    keys: Ends<O::Bits>,
    values: Io<'_, V>,
    order: O,
    bits: Range<u32>,
) -> Result<()> {
    let (queue, len) = (call.queue, values.len());
    let kernel = Gather::load(queue)?;
    let mut layout = Layout::default();
    let job = Job { fills_target: true, ..job(bits, is_in_place(keys)) };
    let passes = Passes::<O, u64>::new(&call, &mut layout, len, order, job)?;
    let indices = layout.add(len);
    let originals = layout.add::<V>(if matches!(values, Io::InPlace(_)) { len } else { 0 });
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };

    let ends = match values {
        Io::InPlace(values) => {
            queue.copy(values.as_slice().cast::<u8>()?, lease.bytes(originals)?)?;
            (lease.global(originals), queue.global_mut(values)?)
        }
        apart => apart.global::<V, V>(queue)?,
    };
    let indices = lease.global(indices);
    passes.launch(&mut lease, keys, (Global::EMPTY, indices))?;
    kernel.launch(queue, passes.length, ends, indices, false)
}

/// The pass in the shape that suits `len` items.
fn pass_for<O: HasScatter<V>, V: Value>(
    device: &Device,
    len: usize,
) -> Result<Kernel<scatter::Params<O, V>>> {
    let unit_items = len / device.compute_units() as usize;
    if unit_items >= SortConfig::LARGE_ITEMS {
        return Kernel::load(device, O::SCATTER);
    }
    let small = Kernel::load(device, O::SMALL_SCATTER)?;
    if unit_items < scatter::small_items(&small.info()) {
        return Ok(small);
    }
    Kernel::load(device, O::MEDIUM_SCATTER)
}

/// The kernels and scratch of one sort.
struct Passes<'a, O: HasSort, V> {
    queue: &'a Queue,
    length: Length,
    count: Kernel<count::Params<O>>,
    scatter: Kernel<scatter::Params<O, V>>,
    tiles: usize,
    job: Job,
    order: O,
    summary: Part<u64>,
    tile_words: Part<u64>,
    spare_keys: Part<O::Bits>,
    spare_values: Part<V>,
}

impl<'a, O: HasSort + HasScatter<V>, V: Value> Passes<'a, O, V> {
    fn new(call: &Call<'a>, layout: &mut Layout, len: usize, order: O, job: Job) -> Result<Self> {
        let scatter = pass_for::<O, V>(call.queue.device(), len)?;
        let tiles = len.div_ceil(scatter.tile_items());
        let spare = if job.passes() > 1 { len } else { 0 };
        Ok(Self {
            queue: call.queue,
            length: super::length(call)?,
            count: Kernel::load(call.queue.device(), O::COUNT)?,
            scatter,
            tiles,
            job,
            order,
            summary: layout.add(State::summary_words(job.passes())),
            tile_words: layout.add(tiles * DIGITS),
            spare_keys: layout.add(spare),
            spare_values: layout.add(spare),
        })
    }

    fn launch(&self, lease: &mut Lease<'_>, keys: Ends<O::Bits>, values: Ends<V>) -> Result<()> {
        let Self { queue, length, job, order, .. } = *self;
        lease.zero(self.summary)?;
        let state =
            State { summary: lease.global(self.summary), tiles: lease.global(self.tile_words) };

        let params = count::Params { keys: keys.0, length, state, job, order };
        // SAFETY: `new` sized the state for this job.
        unsafe {
            self.count.launch(
                queue,
                counting_blocks(&self.count, keys.0.len(), usize::MAX),
                &params,
            )
        }?;

        let keys = Buffers { source: keys.0, target: keys.1, spare: lease.global(self.spare_keys) };
        let values =
            Buffers { source: values.0, target: values.1, spare: lease.global(self.spare_values) };
        for pass in 0..job.passes() {
            let digit = job.digit(order, pass);
            let params = scatter::Params { keys, values, length, state, job, pass, digit, order };
            // SAFETY: every buffer that a pass uses is as long as
            // the keys, and the grid and the state cover every tile.
            unsafe { self.scatter.launch(queue, self.tiles, &params) }?;
        }
        Ok(())
    }
}
