//! The launches of a radix select.

use crate::gpu::histogram::counting_blocks;
use crate::gpu::{self, Kernel};
use crate::io::Io;
use crate::scratch::{Layout, Lease, Part};
use crate::{Call, Element, Index, Result};
use offload::{Queue, SliceMut};
use prim_kernels::comparator::NumberOrder;
use prim_kernels::device::nth::{self, Batch, DIGITS, Pivot, Sieve, count, split};
use prim_kernels::device::rank::window::Outputs;
use prim_kernels::device::{Board, Indices, Length};
use prim_kernels::instance::HasNth;
use simt::Global;

/// The kernels and scratch of a radix select in each of some equal rows.
pub(super) struct Select<'a, B> {
    queue: &'a Queue,
    counter: Kernel<count::Params<B>>,
    splitter: Kernel<split::Params<B>>,
    rows: usize,
    row_len: usize,
    /// Each row's counts, pivots and board, and then a [`Verdict`]. They are cleared at once.
    zeros: Part<u64>,
}

const PIVOT_WORDS: usize = size_of::<Pivot>() / size_of::<u64>();

impl<'a, B: HasNth> Select<'a, B> {
    pub(super) fn new(
        call: &Call<'a>,
        layout: &mut Layout,
        rows: usize,
        row_len: usize,
    ) -> Result<Self> {
        let queue = call.queue;
        let counter = Kernel::load(queue.device(), B::NTH_COUNT)?;
        let splitter = Kernel::load(queue.device(), B::NTH_SPLIT)?;
        let zeros = layout.add(
            rows * (Self::board_start() + split::board_words(splitter.tiles(row_len)))
                + Verdict::WORDS,
        );
        Ok(Self { queue, counter, splitter, rows, row_len, zeros })
    }

    fn board_start() -> usize {
        (nth::passes::<B>() * (DIGITS + PIVOT_WORDS) + PIVOT_WORDS).next_multiple_of(32)
    }

    /// The first step.
    pub(super) fn clear(&self, lease: &mut Lease<'_>) -> Result<Verdict> {
        lease.zero(self.zeros)?;
        let words = lease.global(self.zeros);
        Ok(Verdict(words.skip(words.len() - Verdict::WORDS)))
    }

    /// Splits each row around the last of its first `wanted` keys, and writes the part of the result
    /// that `outputs` names.
    pub(super) fn launch(
        &self,
        lease: &Lease<'_>,
        (keys, length): (Global<B>, Length),
        wanted: usize,
        outputs: Outputs<B>,
        order: NumberOrder<B>,
    ) -> Result<()> {
        let Self { queue, rows, row_len, .. } = *self;
        let (words, passes) = (lease.global(self.zeros), nth::passes::<B>());
        let all_rows = words.len() - Verdict::WORDS;
        let (taken, row_words) = (Verdict(words.skip(all_rows)).taken(), all_rows / rows);
        let batch =
            |blocks: usize| Batch { keys, length, row_len, row_blocks: blocks as u32, row_words };
        let pivots = |pass: usize| words.skip(passes * DIGITS + pass * PIVOT_WORDS);
        let board = Board::new(words.skip(Self::board_start()), 1);

        let blocks =
            counting_blocks(&self.counter, row_len, (self.counter.resident_blocks() / rows).max(1));
        for pass in 0..passes {
            let (batch, pivots, counts) = (batch(blocks), pivots(pass), words.skip(pass * DIGITS));
            let (rank, sieve) = (wanted.saturating_sub(1), Sieve::new(order, pass));
            let params = count::Params { batch, rank, pivots, counts, board, sieve };
            // SAFETY: the counts and the first pivot are zero, and each pass writes the next pivot.
            unsafe { self.counter.launch(queue, rows * blocks, &params) }?;
        }
        let blocks =
            self.splitter.tiles(row_len).min(self.splitter.resident_blocks().div_ceil(rows));
        let (batch, pivot) = (batch(blocks), pivots(passes));
        let params = split::Params { batch, pivot, outputs, taken, wanted, board, order };
        // SAFETY: the keys are apart from the outputs, which have a window for each row. The boards
        // cover every tile, and the passes posted nothing.
        unsafe { self.splitter.launch(queue, rows * blocks, &params) }
    }
}

/// Two lengths on the device, which start as zero.
#[derive(Clone, Copy)]
pub(super) struct Verdict(pub(super) Global<u64>);

impl Verdict {
    const WORDS: usize = 2;

    /// How many keys were written, to be sorted next.
    pub(super) fn taken(self) -> Global<u64> {
        self.0.slice(0, 1)
    }

    /// How many keys a sieve has left for the select to read.
    pub(super) fn unsieved(self) -> Global<u64> {
        self.0.skip(1)
    }

    /// The call that covers the keys that were taken, with scratch from the verdict's own `lease`.
    pub(super) fn call<'a>(self, lease: &'a mut Lease<'_>, scratch: Part<u8>) -> Result<Call<'a>> {
        let queue = lease.queue;
        // SAFETY: this word of the lease is apart from the scratch, and lasts as long.
        let taken = unsafe { offload::Slice::from_raw_parts(queue, self.taken().as_ptr(), 1) };
        Ok(Call::on(queue).len(taken).scratch(lease.bytes(scratch)?))
    }
}

/// Splits the keys around the last of the first `wanted`, and hands those to `sort`.
pub(crate) fn radix_select<K: Element, I: Index>(
    call: Call<'_>,
    keys: Io<'_, K>,
    mut indices: Option<SliceMut<'_, I>>,
    wanted: usize,
    order: NumberOrder<K::Bits>,
    sort: impl Fn(Call<'_>, SliceMut<'_, K>, Option<SliceMut<'_, I>>) -> Result<()>,
) -> Result<()> {
    let (queue, length) = (call.queue, gpu::length(&call)?);
    let (source, mut output) = match keys {
        Io::Apart(source, output) => (Some(queue.global(source)?), output),
        Io::InPlace(keys) => (None, keys),
    };
    let len = source.map_or(output.len(), |source| source.len());
    let target = queue.global_mut(&mut output)?.cast();
    let origins = indices.as_mut().map(|indices| queue.global_mut(indices)).transpose()?;
    let origins = origins.map_or(Indices::EMPTY, Indices::new);
    let mut sort_front = |call: Call<'_>, output: &mut SliceMut<'_, K>| {
        let front = output.slice_mut(..wanted.min(len))?;
        sort(call, front, indices.as_mut().map(SliceMut::as_slice_mut))
    };
    let sort_bytes = crate::scratch_bytes(queue, |call| sort_front(call, &mut output))?;

    let mut layout = Layout::default();
    let select = Select::new(&call, &mut layout, 1, len)?;
    let sort_scratch = layout.add::<u8>(sort_bytes);
    let originals = layout.add::<K>(if source.is_none() { len } else { 0 });
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    if source.is_none() {
        queue.copy(output.as_slice().cast::<u8>()?, lease.bytes(originals)?)?;
    }
    let keys = source.unwrap_or(lease.global(originals)).cast();
    let outputs =
        Outputs { first: 0, len: target.len(), keys: target, indices: origins, pads: false };
    let verdict = select.clear(&mut lease)?;
    select.launch(&lease, (keys, length), wanted, outputs, order)?;
    sort_front(verdict.call(&mut lease, sort_scratch)?, &mut output)
}
