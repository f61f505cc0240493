//! The launches of the radix sort, over the whole input or over a list of long spans.

use super::{Payload, Shape};
use crate::gpu::histogram::counting_blocks;
use crate::gpu::{self, Kernel, MAX_GRID};
use crate::scratch::{Layout, Lease, Part};
use crate::{Call, Result};
use offload::{Device, Queue};
use prim_kernels::block::DIGITS;
use prim_kernels::config::SortConfig;
use prim_kernels::device::sort::local::Columns;
use prim_kernels::device::sort::scatter::{NoValue, Value};
use prim_kernels::device::sort::{
    Buffers, Job, LongSpan, State, TileSpan, count, distinct, permute, scatter,
};
use prim_kernels::device::{Indices, Length, Rows};
use prim_kernels::instance::{HasScatter, HasSort, PERMUTE};
use simt::Global;

/// With so many bytes of keys for each compute unit, a look for few values adds about a hundredth.
const DISTINCT_UNIT_BYTES: usize = 1 << 17;

/// A pass's kernel, by what it moves with each key.
enum Scatter<O: HasSort> {
    Keys(Kernel<scatter::Params<O, NoValue>>),
    With32(Kernel<scatter::Params<O, u32>>),
    With64(Kernel<scatter::Params<O, u64>>),
}

/// The pass in the shape that suits `len` items, in spans of `span_len`.
fn pass_for<O: HasScatter<V>, V: Value>(
    device: &Device,
    len: usize,
    span_len: usize,
) -> Result<Kernel<scatter::Params<O, V>>> {
    let unit_items = len / device.compute_units() as usize;
    // Each span ends in a part of a tile.
    if unit_items.min(span_len) >= SortConfig::LARGE_ITEMS {
        return Kernel::load(device, O::SCATTER);
    }
    let is_small = unit_items < scatter::small_items(&Kernel::shape(device, &O::SMALL_SCATTER)?);
    Kernel::load(device, if is_small { O::SMALL_SCATTER } else { O::MEDIUM_SCATTER })
}

/// How the payload gets through the passes.
#[derive(Clone, Copy, PartialEq)]
enum Transport {
    /// As it is: nothing, or four or eight bytes.
    Direct,
    /// Positions, as narrow as they can be. The last pass widens them.
    Widened,
    /// Positions stand in for the values, each of which then moves once.
    Permuted,
}

/// A sort's transport, the size of what moves with each key, and that of a permuted value.
fn transport<O>(shape: &Shape<O>) -> (Transport, usize, usize) {
    let position_bytes =
        if shape.size().unwrap_or(shape.len) as u64 <= 1 << u32::BITS { 4 } else { 8 };
    match shape.payload {
        Payload::None => (Transport::Direct, 0, 0),
        Payload::Positions { is_wide: true } if position_bytes == 4 => (Transport::Widened, 4, 0),
        Payload::Positions { .. } => (Transport::Direct, position_bytes, 0),
        Payload::Values(value) => match (value.size(), value.align()) {
            (bytes @ (4 | 8), align) if align == bytes => (Transport::Direct, bytes, 0),
            (bytes, _) => (Transport::Permuted, position_bytes, bytes),
        },
    }
}

/// The size of what moves with each key in a pass: 0, 4 or 8.
pub(super) fn value_bytes<O>(shape: &Shape<O>) -> usize {
    transport(shape).1
}

/// The scratch that earlier launches share with the passes. With none, those sort the whole input.
#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    pub(super) long_spans: usize,
    /// The tiles of the passes by bucket, if there are any.
    pub(super) partition_tiles: usize,
    /// Words to clear along with the state.
    pub(super) zeros: usize,
}

/// The kernels and scratch of one radix sort.
pub(in crate::gpu) struct Passes<'a, O: HasSort> {
    queue: &'a Queue,
    length: Length,
    distinct: Option<Kernel<distinct::Params<O>>>,
    count: Kernel<count::Params<O>>,
    scatter: Scatter<O>,
    permute: Option<Kernel<permute::Params>>,
    transport: Transport,
    job: Job,
    order: O,
    tile_items: usize,
    tiles: usize,
    summary: Part<u64>,
    look_back: Part<u64>,
    long_spans: Part<LongSpan>,
    histograms: Part<u64>,
    tile_spans: Part<TileSpan>,
    /// The target of keys that the caller does not want.
    own_keys: Part<O::Bits>,
    spare_keys: Part<O::Bits>,
    /// The target of positions that are not yet the result.
    own_values: Part<u8>,
    spare_values: Part<u8>,
    /// Where values that are permuted in place wait.
    permuted: Part<u8>,
}

impl<'a, O: HasSort> Passes<'a, O> {
    pub(super) fn new(
        call: &Call<'a>,
        layout: &mut Layout,
        shape: &Shape<O>,
        Room { long_spans, partition_tiles, zeros }: Room,
    ) -> Result<Self> {
        let (device, len, in_place) = (call.queue.device(), shape.len, shape.in_place);
        let span_len = shape.size().unwrap_or(len);
        let (transport, bytes, permuted_bytes) = transport(shape);
        let scatter = match bytes {
            0 => Scatter::Keys(pass_for(device, len, span_len)?),
            4 => Scatter::With32(pass_for(device, len, span_len)?),
            _ => Scatter::With64(pass_for(device, len, span_len)?),
        };
        let tile_items = match &scatter {
            Scatter::Keys(kernel) => kernel.tile_items(),
            Scatter::With32(kernel) => kernel.tile_items(),
            Scatter::With64(kernel) => kernel.tile_items(),
        };

        let (is_direct, is_permuted) =
            (transport == Transport::Direct, transport == Transport::Permuted);
        let (begin_bit, end_bit) = (shape.bits.start, shape.bits.end);
        let job = Job {
            begin_bit,
            end_bit,
            in_place,
            fills_target: !in_place || !is_direct,
            follows_buckets: partition_tiles != 0,
        };
        let tiles = len.div_ceil(tile_items) + long_spans;
        let if_needed = |is_needed: bool| if is_needed { len } else { 0 };
        let spare = if_needed(job.passes() > 1);
        let may_be_whole = long_spans == 0 || job.follows_buckets;
        let unit_bytes = len / device.compute_units() as usize * size_of::<O::Bits>();
        let distinct = O::DISTINCT
            .filter(|_| may_be_whole && job.passes() > 2 && unit_bytes >= DISTINCT_UNIT_BYTES);
        let set_words = if distinct.is_some() { distinct::WORDS } else { 0 };
        Ok(Self {
            queue: call.queue,
            length: gpu::length(call)?,
            distinct: distinct.map(|instance| Kernel::load(device, instance)).transpose()?,
            count: Kernel::load(device, O::COUNT)?,
            scatter,
            permute: is_permuted.then(|| Kernel::load(device, PERMUTE)).transpose()?,
            transport,
            job,
            order: shape.order,
            tile_items,
            tiles,
            summary: layout.add(State::summary_words(job.passes()) + zeros + set_words),
            look_back: layout.add(tiles.max(partition_tiles) * DIGITS),
            long_spans: layout.add(long_spans),
            histograms: layout.add(long_spans * job.passes() as usize * DIGITS),
            tile_spans: layout.add(if long_spans == 0 { 0 } else { tiles }),
            own_keys: layout.add(if_needed(!shape.writes_keys)),
            spare_keys: layout.add(spare),
            own_values: layout.add(if_needed(!is_direct) * bytes),
            spare_values: layout.add(spare * bytes),
            permuted: layout.add(if_needed(in_place) * permuted_bytes),
        })
    }

    /// The cleared state, in which other kernels may list long spans before [`launch`](Self::launch),
    /// and the words after it, which begin with the room's `zeros`.
    pub(super) fn start(&self, lease: &mut Lease<'_>) -> Result<(State, Global<u64>)> {
        lease.zero(self.summary)?;
        let (words, len) = (lease.global(self.summary), State::summary_words(self.job.passes()));
        let state = State {
            summary: words.slice(0, len),
            look_back: lease.global(self.look_back),
            long_spans: lease.global(self.long_spans),
            histograms: lease.global(self.histograms),
            tile_spans: lease.global(self.tile_spans),
            tile_items: self.tile_items as u32,
            passes: self.job.passes(),
        };
        Ok((state, words.skip(len)))
    }

    pub(super) fn launch(
        &self,
        lease: &Lease<'_>,
        state: State,
        columns: Columns<O::Bits>,
    ) -> Result<()> {
        let Self { queue, length, job, order, .. } = *self;
        if let Some(kernel) = &self.distinct {
            let (keys, words) = (columns.keys, lease.global(self.summary));
            let set = words.skip(words.len() - distinct::WORDS);
            let params = distinct::Params { keys, length, state, set, job, order };
            // SAFETY: the set was cleared with the state, and no earlier launch uses its words.
            unsafe { kernel.launch(queue, kernel.sweep_blocks(keys.len()), &params) }?;
        }
        let partitioned = self.buffers::<NoValue>(lease, columns).0.target;
        let params = count::Params { keys: columns.keys, partitioned, length, state, job, order };
        let blocks = counting_blocks(&self.count, columns.keys.len(), usize::MAX);
        // SAFETY: `new` sized the state for this job.
        unsafe { self.count.launch(queue, blocks, &params) }?;
        match &self.scatter {
            Scatter::Keys(kernel) => self.launch_passes(kernel, lease, state, columns),
            Scatter::With32(kernel) => self.launch_passes(kernel, lease, state, columns),
            Scatter::With64(kernel) => self.launch_passes(kernel, lease, state, columns),
        }
    }

    /// Where the keys and the values pass through, and where positions are widened to.
    pub(super) fn buffers<V: Value>(
        &self,
        lease: &Lease<'_>,
        columns: Columns<O::Bits>,
    ) -> (Buffers<O::Bits>, Buffers<V>, Global<u64>) {
        let target =
            if columns.sorted.is_empty() { lease.global(self.own_keys) } else { columns.sorted };
        let keys = Buffers { source: columns.keys, target, spare: lease.global(self.spare_keys) };
        let (source, target) = match self.transport {
            Transport::Direct if columns.indices.is_empty() => columns.values.ends(),
            Transport::Direct => (Global::EMPTY, columns.indices.typed()),
            _ => (Global::EMPTY, lease.global(self.own_values).cast()),
        };
        let values = Buffers { source, target, spare: lease.global(self.spare_values).cast() };
        (
            keys,
            values,
            if self.transport == Transport::Widened {
                columns.indices.typed()
            } else {
                Global::EMPTY
            },
        )
    }

    fn launch_passes<V: Value>(
        &self,
        kernel: &Kernel<scatter::Params<O, V>>,
        lease: &Lease<'_>,
        state: State,
        columns: Columns<O::Bits>,
    ) -> Result<()> {
        let Self { queue, length, job, order, .. } = *self;
        let (keys, values, widened) = self.buffers(lease, columns);
        // Tiles that track their keys' origins go up to a tenth faster with a block each. Few blocks
        // are quicker for the others, and for a pass that may well have nothing to do.
        let has_origins = size_of::<V>() != 0 || !O::ONE_TO_ONE;
        let may_idle = job.follows_buckets || !state.long_spans.is_empty();
        let most = if has_origins && !may_idle { MAX_GRID } else { kernel.resident_blocks() };
        let blocks = self.tiles.clamp(1, most);
        (0..job.passes()).try_for_each(|pass| {
            let digit = job.digit(order, pass);
            let params =
                scatter::Params { keys, values, widened, length, state, job, pass, digit, order };
            // SAFETY: every buffer that a pass uses is as long as the keys, and the state has room
            // for every tile.
            unsafe { kernel.launch(queue, blocks, &params) }
        })
    }

    /// Moves values of an unusual size, within what `state` says was sorted.
    pub(super) fn permute(
        &self,
        lease: &Lease<'_>,
        state: State,
        columns: Columns<O::Bits>,
    ) -> Result<()> {
        let Some(kernel) = &self.permute else { return Ok(()) };
        let (length, capacity, words) =
            (self.length, columns.keys.len(), lease.global(self.own_values));
        let positions = match self.scatter {
            Scatter::With64(_) => Indices::new(words.cast::<u64>()),
            _ => Indices::new(words.cast::<u32>()),
        };
        let permute = |values: Rows, positions: Indices| {
            let params = permute::Params { values, positions, capacity, length, state };
            // SAFETY: the passes sorted these positions, and the values' two ends are apart.
            unsafe {
                kernel.launch(self.queue, self.tiles.clamp(1, kernel.resident_blocks()), &params)
            }
        };
        if !self.job.in_place {
            return permute(columns.values, positions);
        }
        let [there, back] = columns.values.by_way_of(lease.global(self.permuted));
        permute(there, positions)?;
        permute(back, Indices::EMPTY)
    }
}
