//! The launches of a radix select.

use super::Kernel;
use super::histogram::counting_blocks;
use crate::io::Io;
use crate::scratch::Layout;
use crate::{Call, Element, Index, Result};
use offload::SliceMut;
use prim_kernels::comparator::NumberOrder;
use prim_kernels::device::nth::{self, DIGITS, Pivot, Sieve, count, split};
use prim_kernels::device::{Board, Indices};
use prim_kernels::instance::HasNth;

/// Splits the keys around the last of the first `wanted`, and hands those to `sort`.
pub(crate) fn radix_select<K: Element, I: Index>(
    call: Call<'_>,
    keys: Io<'_, K>,
    mut indices: Option<SliceMut<'_, I>>,
    wanted: usize,
    order: NumberOrder<K::Bits>,
    sort: impl Fn(Call<'_>, SliceMut<'_, K>, Option<SliceMut<'_, I>>) -> Result<()>,
) -> Result<()> {
    let (queue, length) = (call.queue, super::length(&call)?);
    let counter = Kernel::load(queue.device(), K::Bits::NTH_COUNT)?;
    let splitter = Kernel::load(queue.device(), K::Bits::NTH_SPLIT)?;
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

    // What must start at zero lies together, so that it is cleared at once.
    let (passes, tiles) = (nth::passes::<K::Bits>(), splitter.tiles(len));
    let pivot_words = (passes + 1) * size_of::<Pivot>() / size_of::<u64>();
    let board_words = split::board_words(tiles);
    let mut layout = Layout::default();
    let zeros = layout.add::<u64>(passes * DIGITS + board_words + pivot_words + 1);
    let sort_scratch = layout.add::<u8>(sort_bytes);
    let originals = layout.add::<K>(if source.is_none() { len } else { 0 });
    let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
    lease.zero(zeros)?;
    if source.is_none() {
        queue.copy(output.as_slice().cast::<u8>()?, lease.bytes(originals)?)?;
    }
    let keys = source.unwrap_or(lease.global(originals)).cast();
    let (counts, rest) = (lease.global(zeros), lease.global(zeros).skip(passes * DIGITS));
    let board = Board::new(rest.slice(0, board_words), 1);
    let pivots = rest.slice(board_words, pivot_words).cast::<Pivot>();
    let taken = rest.skip(board_words + pivot_words);

    for pass in 0..passes {
        let (pivots, counts) = (pivots.slice(pass, 2), counts.slice(pass * DIGITS, DIGITS));
        let (rank, sieve) = (wanted.saturating_sub(1), Sieve::new(order, pass));
        let params = count::Params { keys, length, rank, pivots, counts, board, sieve };
        // SAFETY: the counts and the first pivot are zero, and each pass writes the next pivot.
        unsafe { counter.launch(queue, counting_blocks(&counter, len, usize::MAX), &params) }?;
    }
    let pivot = pivots.skip(passes);
    let params =
        split::Params { keys, length, pivot, target, origins, taken, wanted, board, order };
    // SAFETY: the keys are apart from the target, which is as long as the origins. The grid and the
    // board cover every tile, and the passes posted nothing.
    unsafe { splitter.launch(queue, tiles, &params) }?;

    // SAFETY: this word of the lease is apart from the sort's scratch, and lasts as long.
    let taken = unsafe { offload::Slice::from_raw_parts(queue, taken.as_ptr(), 1) };
    sort_front(Call::on(queue).len(taken).scratch(lease.bytes(sort_scratch)?), &mut output)
}
