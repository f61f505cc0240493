//! The launches that find ranks in rows: top-k, nth and top-p.

use super::Kernel;
use super::nth::Select;
use super::sort::{Local, Payload, Shape, Sort};
use crate::scratch::Layout;
use crate::{Call, Result};
use offload::{Device, Queue};
use prim_kernels::comparator::NumberOrder;
use prim_kernels::device::rank::window::{self, Outputs};
use prim_kernels::device::rank::{Parts, few, nucleus, top};
use prim_kernels::device::segmented::Segments;
use prim_kernels::device::sort::local::{Columns, Window};
use prim_kernels::device::{Indices, Rows};
use prim_kernels::instance::{HasRows, HasSort, Instance};
use simt::Global;
use std::alloc;
use std::ops::Range;

/// A wave reads so many items in about the time that a block takes to search a short row.
const WAVE_READS: usize = 2400;
/// The same for throughput, once every compute unit has [`WAVES_TO_FILL`] rows.
const BUSY_WAVE_READS: usize = 6000;
/// A wave reads its row once more for about every so many ranks.
const RANKS_PER_READ: usize = 8;
const WAVES_TO_FILL: usize = 16;
/// A wave finds one rank in about the time that a block sorts this many items.
const WAVE_RANK_COST: usize = 4;
/// Rows of up to this many items are quicker to sort, many to a block, than to search.
const SHORT_ROW: usize = 512;
/// Rows of up to this many bytes keep a small block busy no longer than its barriers do.
const SMALL_BLOCK_BYTES: usize = 1 << 16;
/// One block reads so many bytes in about the time that a second launch takes.
const LAUNCH_BYTES: usize = 1 << 20;
/// A sort takes about as long as one block for each of so many rows would take to narrow them.
const FEW_ROWS: usize = 6;
/// With more ranks than this, one block's sample is often too loose to spare it further reads.
const MANY_RANKS: usize = 1 << 11;
/// Rows that one block reads slowly, but the whole device in little more than a launch.
const CACHED_BYTES: Range<usize> = 1 << 19..1 << 23;
/// AMD's grids have under 2^32 threads.
const MAX_GRID: usize = 1 << 21;

/// The ranks to find in each row of `keys`.
pub(crate) struct Ranking<O: HasSort> {
    pub(crate) keys: Global<O::Bits>,
    pub(crate) rows: Segments,
    pub(crate) outputs: Outputs<O::Bits>,
    pub(crate) numbers: NumberOrder<O::Bits>,
    /// The same order, as a radix sort takes it.
    pub(crate) order: (O, Range<u32>),
}

/// Whether blocks can find `wanted` ranks in rows of up to `longest` items.
pub(crate) fn can_search<B: HasRows>(
    device: &Device,
    longest: usize,
    wanted: usize,
) -> Result<bool> {
    Ok(u32::try_from(longest).is_ok()
        && wanted <= top::most_ranks(&top_kernel::<B>(device, 0, wanted)?.info()))
}

/// The first kernel from number `least` on with ample room for `wanted` ranks, or else the largest.
fn top_kernel<B: HasRows>(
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
fn block_size(device: &Device, rows: usize, bytes: usize) -> usize {
    let units = device.compute_units() as usize;
    match bytes {
        ..=SMALL_BLOCK_BYTES if rows > 2 * units => 0,
        _ if bytes <= SMALL_BLOCK_BYTES || rows > units => 1,
        _ => 2,
    }
}

/// Launches a block for each of `count` rows or parts.
///
/// # Safety
/// As for [`Kernel::launch`], with the parameters for each first block.
unsafe fn launch_rows<P: Copy>(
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

impl<O: HasSort> Ranking<O> {
    pub(crate) fn launch(self, call: Call<'_>) -> Result<()> {
        let (len, size, Outputs { first, len: wanted, .. }) =
            (self.keys.len(), self.rows.size(), self.outputs);
        let are_whole = size != 0 && len.is_multiple_of(size) && call.held_len()?.is_none();
        let (device, rows) = (call.queue.device(), self.rows.count());
        let are_many = rows >= WAVES_TO_FILL * device.compute_units() as usize;
        if first == 0 && (1..=few::MOST_RANKS).contains(&wanted) && size != 0 {
            let reads = size.saturating_mul(RANKS_PER_READ + wanted) / RANKS_PER_READ;
            let most_reads = if are_many { BUSY_WAVE_READS } else { WAVE_READS };
            if WAVE_RANK_COST * wanted <= size && reads <= most_reads {
                return self.take_few(call);
            }
        }
        if are_whole
            && (1..=size).contains(&wanted)
            && (size <= SHORT_ROW || 4 * wanted > size)
            && let Some(local) = Local::new(&call, len, size)?
        {
            let Outputs { keys: sorted, indices, .. } = self.outputs;
            let window = Window { first: first.min(size - 1) as u32, len: wanted as u32 };
            let columns = Columns { window, ..self.columns(sorted, indices) };
            return super::without_scratch(&call).map_or(Ok(()), |_| local.launch(columns));
        }

        let are_few = 2 * rows <= device.compute_units() as usize
            && len * size_of::<O::Bits>() > rows * LAUNCH_BYTES;
        let fits = can_search::<O::Bits>(device, self.rows.longest(), wanted)?;
        let is_lone_and_dense = rows == 1
            && wanted > MANY_RANKS
            && CACHED_BYTES.contains(&(len * size_of::<O::Bits>()));
        let has_many_ranks = (!fits || is_lone_and_dense) && 2 * wanted <= size;
        if are_whole && rows != 0 && (first != 0 && are_few || has_many_ranks) {
            return self.select(call);
        }
        if fits && !(first != 0 && are_few && rows <= FEW_ROWS) {
            self.search(call)
        } else {
            self.sort_and_copy(call)
        }
    }

    /// A wave for each row.
    fn take_few(self, call: Call<'_>) -> Result<()> {
        let Self { keys, rows, outputs, numbers: order, .. } = self;
        let (kernel, length) =
            (Kernel::load(call.queue.device(), O::Bits::FEW)?, super::length(&call)?);
        let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
        let params = few::Params { keys, length, row_len: rows.size() as u32, outputs, order };
        // SAFETY: the outputs have a place for each rank of each row, and a wave has a lane for each.
        unsafe { kernel.launch(queue, kernel.sweep_blocks(rows.count()), &params) }
    }

    /// A radix select by many blocks in each whole row, and then a sort of what it has found.
    fn select(self, call: Call<'_>) -> Result<()> {
        let (size, Outputs { len: wanted, keys: top, indices, .. }) =
            (self.rows.size(), self.outputs);
        let (values, payload) = match indices.is_wide() {
            _ if indices.is_empty() => (Rows::NONE, Payload::None),
            true => (
                Rows::new::<u64>(indices.typed(), indices.typed()),
                Payload::Values(alloc::Layout::new::<u64>()),
            ),
            false => (
                Rows::new::<u32>(indices.typed(), indices.typed()),
                Payload::Values(alloc::Layout::new::<u32>()),
            ),
        };
        let ((order, bits), segments) =
            (self.order.clone(), Some(Segments::of_size(wanted, top.len())));
        let shape = Shape {
            len: top.len(),
            segments,
            in_place: true,
            writes_keys: true,
            payload,
            order,
            bits,
        };

        let mut layout = Layout::default();
        let select = Select::new(&call, &mut layout, self.rows.count(), size)?;
        let sort = (wanted > 1).then(|| Sort::new(&call, &mut layout, shape)).transpose()?;
        let Some(mut lease) = layout.lease(call.queue, call.scratch)? else { return Ok(()) };
        let outputs = Outputs { first: self.outputs.first.min(size - 1), ..self.outputs };
        select.launch(&mut lease, self.keys, outputs.first + wanted, outputs, self.numbers)?;
        let columns = Columns { keys: top, values, ..self.columns(top, Indices::EMPTY) };
        sort.map_or(Ok(()), |sort| sort.launch(&mut lease, columns))
    }

    fn columns(&self, sorted: Global<O::Bits>, indices: Indices) -> Columns<O::Bits> {
        Columns {
            keys: self.keys,
            sorted,
            values: Rows::NONE,
            indices,
            order: self.numbers,
            window: Window::ALL,
        }
    }

    /// A block for each row, after one for each part of the long rows.
    fn search(self, call: Call<'_>) -> Result<()> {
        let Self { keys, rows, outputs, numbers: order, .. } = self;
        let (queue, device, length) = (call.queue, call.queue.device(), super::length(&call)?);
        let (key_bytes, wanted) = (size_of::<O::Bits>(), outputs.len.max(1));
        let mean_len = keys.len() / rows.count().max(1);
        let size = block_size(device, rows.count(), mean_len * key_bytes);

        // The two launches' blocks have about as much to read, where the first's fill the device.
        let (mut parts, mut count, mut first_kernel) = (Parts::NONE, 0, None);
        let longest_whole = if size == 0 { LAUNCH_BYTES / 4 } else { LAUNCH_BYTES } / key_bytes;
        if outputs.first == 0 && rows.longest() > longest_whole {
            let kernel = top_kernel(device, 1, wanted)?;
            let balanced = rows.longest().saturating_mul(wanted).isqrt().max(2 * wanted);
            if rows.size() == 0 {
                parts.spacing = balanced.max(longest_whole / 2);
                count = if rows.count() == 0 { 0 } else { keys.len().div_ceil(parts.spacing) };
            } else {
                let most = rows.size() / balanced.max(SMALL_BLOCK_BYTES / key_bytes);
                parts.per_row = Some(most.min(kernel.resident_blocks() / rows.count()))
                    .filter(|&it| it > 1)
                    .unwrap_or(0);
                count = parts.per_row * rows.count();
            }
            first_kernel = Some(kernel);
        }
        // The first launch's kernel is in the instruction caches, which matters more than its size.
        let kernel = top_kernel(device, if parts.per_row == 0 { size } else { 1 }, wanted)?;

        let mut layout = Layout::default();
        let (part_keys, positions) = (layout.add(count * wanted), layout.add(count * wanted));
        let Some(lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
        let parts =
            Parts { keys: lease.global(part_keys), positions: lease.global(positions), ..parts };
        let of_parts = Outputs {
            keys: parts.keys,
            indices: Indices::new(parts.positions),
            pads: false,
            ..outputs
        };
        let params = |fills_parts| {
            let outputs = if fills_parts { of_parts } else { outputs };
            move |first_block| top::Params {
                keys,
                length,
                rows,
                first_block,
                outputs,
                parts,
                fills_parts,
                order,
            }
        };
        // SAFETY: rows have under 2^32 items, both kernels have room for the ranks, and the scratch
        // has room for those of every part.
        unsafe {
            first_kernel
                .map_or(Ok(()), |kernel| launch_rows(queue, &kernel, count, params(true)))?;
            launch_rows(queue, &kernel, rows.count(), params(false))
        }
    }

    /// For most of the ranks of long rows, and for ragged rows that blocks cannot search.
    fn sort_and_copy(self, call: Call<'_>) -> Result<()> {
        let (queue, length, len) = (call.queue, super::length(&call)?, self.keys.len());
        let kernel = Kernel::load(queue.device(), O::Bits::WINDOW)?;
        let (is_wide, (order, bits)) =
            (u32::try_from(self.rows.longest()).is_err(), self.order.clone());
        let (segments, payload) = (Some(self.rows), Payload::Positions { is_wide });
        let shape =
            Shape { len, segments, in_place: false, writes_keys: true, payload, order, bits };

        let mut layout = Layout::default();
        let sort = Sort::new(&call, &mut layout, shape)?;
        let (sorted, words) = (layout.add(len), layout.add::<u32>(len << u32::from(is_wide)));
        let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
        let (sorted, words) = (lease.global(sorted), lease.global(words));
        let positions =
            if is_wide { Indices::new(words.cast::<u64>()) } else { Indices::new(words) };
        sort.launch(&mut lease, self.columns(sorted, positions))?;
        let params =
            window::Params { sorted, positions, length, rows: self.rows, outputs: self.outputs };
        // SAFETY: the sorted keys and positions are as long as the keys, and the outputs were checked.
        unsafe { kernel.launch(queue, kernel.sweep_blocks(self.outputs.keys.len()), &params) }
    }
}

/// Top-p of rows of under 2^32 items, whose outputs were checked.
pub(crate) fn nucleus<B: HasRows>(
    call: Call<'_>,
    [small, large]: [Instance<nucleus::Params<B>>; 2],
    params: nucleus::Params<B>,
) -> Result<()> {
    let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
    let rows = params.rows.count();
    let size = block_size(queue.device(), rows, params.items.len() / rows.max(1) * size_of::<B>());
    let kernel = Kernel::load(queue.device(), if size == 0 { small } else { large })?;
    // SAFETY: the outputs have a place for each row.
    unsafe {
        launch_rows(queue, &kernel, rows, |first_block| nucleus::Params { first_block, ..params })
    }
}
