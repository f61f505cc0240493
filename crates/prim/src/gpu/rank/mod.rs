//! The launches that find ranks in rows: top-k, nth and top-p.

mod blocks;
mod nucleus;
mod select;
mod sieve;

pub(crate) use nucleus::nucleus;
pub(crate) use select::radix_select;

use super::Kernel;
use super::sort::{Local, Payload, Shape, Sort, sort};
use crate::scratch::{Layout, Supply};
use crate::{Call, Result};
use blocks::{block_size, can_search, launch_rows, top_kernel};
use prim_kernels::comparator::NumberOrder;
use prim_kernels::device::rank::window::{self, Outputs};
use prim_kernels::device::rank::{Parts, few, top};
use prim_kernels::device::segmented::Segments;
use prim_kernels::device::sort::local::{Columns, Window};
use prim_kernels::device::{Indices, Length, Rows};
use prim_kernels::instance::{HasRows, HasSort};
use select::Select;
use sieve::Sieve;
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
/// Likewise for taking up a row, when the device is full.
const WAVE_ROW_COST: usize = 20;
/// Rows of up to this many items are quicker to sort, many to a block, than to search.
const SHORT_ROW: usize = 512;
/// One block reads so many bytes in about the time that a second launch takes.
const LAUNCH_BYTES: usize = 1 << 20;
/// The same, where a key counts as a word at least, and the other compute units are idle.
const LONE_LAUNCH_BYTES: usize = 3 << 17;
/// Each so many rows make that as much longer, since they share the sieve's bandwidth.
const SHARING_ROWS: usize = 16;
/// With so many keys for each compute unit, a sort is as quick as one block that orders many ranks.
const SORTED_UNIT_ITEMS: usize = 1 << 11;
/// With so many bytes, it is as quick as a radix select and the sort of what that finds.
const SORTED_UNIT_BYTES: usize = 1 << 15;
/// One block narrows down so many keys in the time of the shortest such sort.
const NARROWED_ITEMS: usize = 1 << 16;
/// A sort takes about as long as one block for each of so many rows would take to narrow them.
const FEW_ROWS: usize = 6;
/// With more ranks than this, one block's sample is often too loose to spare it further reads.
const MANY_RANKS: usize = 1 << 11;
/// A radix select reads so many bytes in about the time that its idle launches take.
const SELECTED_BYTES: usize = 1 << 23;
/// A sieve saves reads, but leaves more to sort: that pays with this many keys for each rank.
const SIEVED_KEYS_PER_RANK: usize = 64;

/// The ranks to find in each row of `keys`.
pub(crate) struct Ranking<O: HasSort> {
    pub(crate) keys: Global<O::Bits>,
    pub(crate) rows: Segments,
    pub(crate) outputs: Outputs<O::Bits>,
    pub(crate) numbers: NumberOrder<O::Bits>,
    /// The same order, as a radix sort takes it.
    pub(crate) order: (O, Range<u32>),
}

impl<O: HasSort> Ranking<O> {
    pub(crate) fn launch(self, call: Call<'_>) -> Result<()> {
        let (len, size, Outputs { first, len: wanted, .. }) =
            (self.keys.len(), self.rows.size(), self.outputs);
        let (device, rows) = (call.queue.device(), self.rows.count());
        let are_many = rows >= WAVES_TO_FILL * device.compute_units() as usize;
        if first == 0 && (1..=few::MOST_RANKS).contains(&wanted) && size != 0 {
            let reads = size.saturating_mul(RANKS_PER_READ + wanted) / RANKS_PER_READ;
            let (most_reads, row_cost) =
                if are_many { (BUSY_WAVE_READS, WAVE_ROW_COST) } else { (WAVE_READS, 0) };
            if row_cost + WAVE_RANK_COST * wanted <= size && reads <= most_reads {
                return self.take_few(call);
            }
        }
        if (1..=size).contains(&wanted)
            && len.is_multiple_of(size)
            && (size <= SHORT_ROW || 4 * wanted > size)
            && call.held_len()?.is_none()
            && let Some(local) = Local::new(&call, len, size)?
        {
            let Outputs { keys: sorted, indices, .. } = self.outputs;
            let window = Window { first: first.min(size - 1) as u32, len: wanted as u32 };
            let columns = Columns { window, ..self.columns(sorted, indices) };
            // Scratch that is measured with no length must also do for a call that has one.
            if !matches!(call.scratch, Supply::Measure(_)) {
                return local.launch(columns);
            }
        }

        let are_few = 2 * rows <= device.compute_units() as usize
            && len * size_of::<O::Bits>() > rows * LAUNCH_BYTES;
        let fits = can_search::<O::Bits>(device, self.rows.longest(), wanted)?;
        if rows == 1 && size != 0 && self.is_quicker_sorted(device.compute_units() as usize, fits) {
            return self.sort_and_copy(call);
        }
        if size != 0 && rows != 0 && (first != 0 && are_few || !fits && 2 * wanted <= size) {
            return self.select(call);
        }
        let are_short_and_ragged = size == 0 && are_many && len <= rows * SHORT_ROW;
        if fits && !are_short_and_ragged && !(first != 0 && are_few && rows <= FEW_ROWS) {
            self.search(call)
        } else {
            self.sort_and_copy(call)
        }
    }

    /// Whether a sort of a lone row beats a search, by a block if the ranks `fit` one.
    fn is_quicker_sorted(&self, units: usize, fit: bool) -> bool {
        let unit_items = self.keys.len() / units;
        // Narrow keys take half the passes, each of half the bytes.
        let most_items =
            if size_of::<O::Bits>() <= 2 { 4 * SORTED_UNIT_ITEMS } else { SORTED_UNIT_ITEMS };
        match self.outputs {
            _ if !fit => unit_items * size_of::<O::Bits>() <= SORTED_UNIT_BYTES,
            Outputs { first: 0, len, .. } => len > MANY_RANKS && unit_items <= most_items,
            _ => self.keys.len() > NARROWED_ITEMS && unit_items <= SORTED_UNIT_ITEMS,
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

    /// A radix select by many blocks in each equal row, and then a sort of what it has found.
    fn select(self, call: Call<'_>) -> Result<()> {
        let (queue, length, size) = (call.queue, super::length(&call)?, self.rows.size());
        let outputs = Outputs { first: self.outputs.first.min(size - 1), ..self.outputs };
        let mut layout = Layout::default();
        let select = Select::new(&call, &mut layout, self.rows.count(), size)?;
        if self.rows.count() == 1
            && outputs.first == 0
            && outputs.len <= size / SIEVED_KEYS_PER_RANK
            && let Some(sieve) = self.sieve(&call, &mut layout, SELECTED_BYTES)?
        {
            return self.sieve_or_select(call, layout, &sieve, &select);
        }

        let sort = |call: Call<'_>| match outputs.len {
            ..=1 => Ok(()),
            row_len => self.sort_in_place(call, outputs.keys, outputs.indices, row_len),
        };
        let sort_scratch = layout.add(crate::scratch_bytes(queue, sort)?);
        let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
        let (verdict, wanted) = (select.clear(&mut lease)?, outputs.first + outputs.len);
        select.launch(&lease, (self.keys, length), wanted, outputs, self.numbers)?;
        sort(verdict.call(&mut lease, sort_scratch)?)
    }

    /// A sort of what a sieve keeps of a lone row. The select reads nothing, unless the sieve fails.
    fn sieve_or_select(
        &self,
        call: Call<'_>,
        mut layout: Layout,
        sieve: &Sieve<'_, O::Bits>,
        select: &Select<'_, O::Bits>,
    ) -> Result<()> {
        let (queue, length, room) = (call.queue, super::length(&call)?, sieve.room());
        let window = Kernel::load(queue.device(), O::Bits::WINDOW)?;
        let payload = Payload::Values(alloc::Layout::new::<u32>());
        let sort_bytes = crate::scratch_bytes(queue, |call| {
            sort(
                call,
                self.shape_in_place(room, room, payload),
                self.columns(Global::EMPTY, Indices::EMPTY),
            )
        })?;
        let sort_scratch = layout.add(sort_bytes);
        let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };

        let verdict = select.clear(&mut lease)?;
        let held = |word| Length { held: Indices::new(word), ..length };
        let kept = sieve.launch(&mut lease, self.keys, self.numbers, verdict.0)?;
        let (sorted, positions) = (kept.keys, Indices::new(kept.positions));
        let instead = Outputs { keys: sorted, indices: positions, pads: false, ..self.outputs };
        let unsieved = (self.keys, held(verdict.unsieved()));
        select.launch(&lease, unsieved, instead.len, instead, self.numbers)?;
        self.sort_in_place(verdict.call(&mut lease, sort_scratch)?, sorted, positions, room)?;

        let (length, rows) = (held(verdict.taken()), Segments::of_size(room, room));
        let params = window::Params { sorted, positions, length, rows, outputs: self.outputs };
        // SAFETY: each kept key has a position, and the outputs were checked.
        unsafe { window.launch(queue, window.sweep_blocks(instead.len), &params) }
    }

    /// A sieve for the rows of over `most_bytes`.
    fn sieve<'a>(
        &self,
        call: &Call<'a>,
        layout: &mut Layout,
        most_bytes: usize,
    ) -> Result<Option<Sieve<'a, O::Bits>>> {
        let (rows, wanted) = ((self.rows, self.keys.len()), self.outputs.len);
        Sieve::new(call, layout, rows, wanted, most_bytes / size_of::<O::Bits>())
    }

    /// Sorts each `row_len` of `keys`, with their `indices` if there are any.
    fn sort_in_place(
        &self,
        call: Call<'_>,
        keys: Global<O::Bits>,
        indices: Indices,
        row_len: usize,
    ) -> Result<()> {
        fn moving<I: simt::AnyBits>(indices: Global<I>) -> (Rows, Payload) {
            (Rows::new(indices, indices), Payload::Values(alloc::Layout::new::<I>()))
        }
        let (values, payload) = match indices.is_wide() {
            _ if indices.is_empty() => (Rows::NONE, Payload::None),
            true => moving::<u64>(indices.typed()),
            false => moving::<u32>(indices.typed()),
        };
        let columns = Columns { keys, values, ..self.columns(keys, Indices::EMPTY) };
        sort(call, self.shape_in_place(keys.len(), row_len, payload), columns)
    }

    fn shape_in_place(&self, len: usize, row_len: usize, payload: Payload) -> Shape<O> {
        let ((order, bits), segments) = (self.order.clone(), Some(Segments::of_size(row_len, len)));
        Shape { len, segments, in_place: true, writes_keys: true, payload, order, bits }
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

    /// A block for each row, after a sieve of the long ones.
    fn search(self, call: Call<'_>) -> Result<()> {
        let Self { keys, rows, outputs, numbers: order, .. } = self;
        let (queue, device, length) = (call.queue, call.queue.device(), super::length(&call)?);
        let size_for = |len: usize| {
            block_size(device, rows.count(), len / rows.count().max(1) * size_of::<O::Bits>())
        };
        let is_slow = size_for(keys.len()) == 0 || outputs.len > MANY_RANKS;
        let (key_bytes, mut layout) = (size_of::<O::Bits>(), Layout::default());
        let sharing =
            (SHARING_ROWS + rows.count()).saturating_mul(LONE_LAUNCH_BYTES / SHARING_ROWS);
        let most_bytes = match sharing / key_bytes.max(4) * key_bytes {
            bytes if is_slow => (bytes / 2).min(LAUNCH_BYTES / 4),
            bytes => bytes.min(LAUNCH_BYTES),
        };
        let sieve = match outputs.first {
            0 => self.sieve(&call, &mut layout, most_bytes)?,
            _ => None,
        };
        // A sieve fills about a quarter of its room.
        let left = sieve.as_ref().filter(|_| rows.size() != 0).map(|sieve| sieve.room() / 4);
        let kernel = top_kernel(device, size_for(left.unwrap_or(keys.len())), outputs.len.max(1))?;

        let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
        let sift = |sieve: Sieve<'_, _>| sieve.launch(&mut lease, keys, order, Global::EMPTY);
        let parts = sieve.map_or(Ok(Parts::NONE), sift)?;
        let params =
            |first_block| top::Params { keys, length, rows, first_block, outputs, parts, order };
        // SAFETY: rows have under 2^32 items, and the kernel has room for the ranks.
        unsafe { launch_rows(queue, &kernel, rows.count(), params) }
    }

    /// For most of the ranks of long rows, and for ragged rows that do not suit a block each.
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
