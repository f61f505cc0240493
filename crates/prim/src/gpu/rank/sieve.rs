//! The launch that shortens long rows to little more than their first ranks.

use crate::gpu::{self, BoardRoom, Kernel};
use crate::scratch::{Layout, Lease, Part};
use crate::{Call, Result};
use offload::Queue;
use prim_kernels::comparator::NumberOrder;
use prim_kernels::device::Length;
use prim_kernels::device::rank::Parts;
use prim_kernels::device::rank::sieve::{self, SAMPLERS, Sampling};
use prim_kernels::device::segmented::Segments;
use prim_kernels::instance::HasRows;
use simt::Global;

/// A shorter part would not end its block's work sooner.
const LEAST_PART_BYTES: usize = 1 << 15;
/// Several blocks share the sample of each of so few rows, if those have at least so many items.
const FEW_ROWS: usize = 4;
const SPREAD_LEN: usize = 1 << 19;

pub(super) struct Sieve<'a, B> {
    queue: &'a Queue,
    length: Length,
    kernel: Kernel<sieve::Params<B>>,
    rows: Segments,
    wanted: usize,
    /// Without their memory.
    parts: Parts<B>,
    room: usize,
    keys: Part<B>,
    positions: Part<u32>,
    ends: Part<u64>,
    board: BoardRoom,
}

impl<'a, B: HasRows> Sieve<'a, B> {
    /// For the rows of `len` keys that have over `longest_whole`. `None` if there can be none, or
    /// if they are enough to fill the device with a block each.
    pub(super) fn new(
        call: &Call<'a>,
        layout: &mut Layout,
        (rows, len): (Segments, usize),
        wanted: usize,
        longest_whole: usize,
    ) -> Result<Option<Self>> {
        let shortest = sieve::least_len(wanted).max(longest_whole + 1);
        let is_idle = rows.count() == 0 || wanted == 0;
        if is_idle || !(shortest..=u32::MAX as usize).contains(&rows.longest()) {
            return Ok(None);
        }
        let kernel = Kernel::load(call.queue.device(), B::SIEVE)?;
        let (resident, info) = (kernel.resident_blocks(), kernel.info());
        let room_for =
            |len: usize, is_spread| Sampling::new(&info, len as u32, wanted, is_spread).room();
        let (mut parts, size) = (Parts::NONE, rows.size());
        let (count, room) = if size == 0 {
            parts.spacing = longest_whole.min(kernel.tile_items()) / 2;
            // Short rows need the most room for their length.
            let shortest = sieve::least_len(wanted).max(2 * parts.spacing);
            (len.div_ceil(parts.spacing), len.div_ceil(shortest) * room_for(shortest, false))
        } else if rows.count() <= resident.div_ceil(2) {
            let filling = (rows.count() * kernel.tiles(size)).next_multiple_of(resident);
            let most = (size * size_of::<B>()).div_ceil(LEAST_PART_BYTES);
            // One compute unit has only so many scattered loads under way.
            let is_spread = rows.count() <= FEW_ROWS && size >= SPREAD_LEN;
            parts.samplers = if is_spread { SAMPLERS } else { 0 };
            // Only the first row's samplers make way for other blocks, before any part is read.
            let readers =
                filling.saturating_sub((rows.count() - 1) * parts.samplers) / rows.count();
            parts.per_row = parts.samplers + readers.min(most).max(kernel.tiles(size));
            (rows.count() * parts.per_row, rows.count() * room_for(size, is_spread))
        } else {
            return Ok(None);
        };
        Ok(Some(Self {
            queue: call.queue,
            length: gpu::length(call)?,
            kernel,
            rows,
            wanted,
            parts,
            room,
            keys: layout.add(room),
            positions: layout.add(room),
            ends: layout.add(count),
            board: BoardRoom::new(call, layout, sieve::board_words(&info, count)),
        }))
    }

    /// How many keys it can keep. For equal rows, that is at least as many as are wanted.
    pub(super) fn room(&self) -> usize {
        self.room
    }

    /// Returns what is kept. `verdict` is as in the [parameters](sieve::Params).
    pub(super) fn launch(
        &self,
        lease: &mut Lease<'_>,
        keys: Global<B>,
        order: NumberOrder<B>,
        verdict: Global<u64>,
    ) -> Result<Parts<B>> {
        let Self { queue, length, rows, wanted, .. } = *self;
        let parts = Parts {
            keys: lease.global(self.keys),
            positions: lease.global(self.positions),
            ends: lease.global(self.ends),
            ..self.parts
        };
        self.board.with(lease, |board| {
            let params = sieve::Params { keys, length, rows, wanted, parts, board, verdict, order };
            // SAFETY: rows have under 2^32 items and parts at most a tile, and the grid, the ends and
            // the board cover every part.
            unsafe { self.kernel.launch(queue, parts.ends.len(), &params) }
        })?;
        Ok(parts)
    }
}
