//! The items of some ranks in each segment, without sorting it.

use super::Segments;
use crate::error::{expect_index, expect_len};
use crate::input::{Input, as_slices};
use crate::route::Route;
use crate::{Call, Element, Error, Index, Order, Result, cpu, gpu};
use bytemuck::{cast_slice, cast_slice_mut};
use offload::{Slice, SliceMut};
use prim_kernels::bits::{Bits, Encoding};
use prim_kernels::device::Indices;
use prim_kernels::device::rank::nucleus::{self, Weights};
use prim_kernels::device::rank::window::Outputs;
use prim_kernels::instance::HasRows;

/// Writes the first `k` keys of a stable sort of each segment to `top`, in order, and their
/// positions in the segment to `indices`. Both have `k` places for each segment.
///
/// [`Order::DESCENDING`] gives the greatest. Where a segment has fewer keys, its other places get
/// the key 0 and an index with every bit set, which is -1 in a signed type.
///
/// ```
/// use prim::{Order, Segments};
/// # let queue = offload::Device::best()?.queue()?;
/// let logits = queue.upload(&[0.1f32, 0.7, 0.2, 0.9, 0.0, 0.9])?;
/// let (mut top, mut tokens) = (queue.alloc::<f32>(4)?, queue.alloc::<i64>(4)?);
/// let rows = Segments::rows(3);
/// prim::segmented_top_k(&queue, &logits, rows, 2, &mut top, &mut tokens, Order::DESCENDING)?;
/// assert_eq!(queue.download(&top)?, [0.7, 0.2, 0.9, 0.9]);
/// assert_eq!(queue.download(&tokens)?, [1, 2, 0, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn segmented_top_k<'a, K: Element, I: Index>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    segments: Segments<'a>,
    k: usize,
    top: impl Into<SliceMut<'a, K>>,
    indices: impl Into<SliceMut<'a, I>>,
    order: Order,
) -> Result<()> {
    as_slices!(call: keys);
    let (top, indices) = (top.into(), indices.into());
    expect_places("top", top.len(), &indices, segments, keys.len(), k)?;
    let wanted = Wanted { first: 0, len: k, keys: top, indices: Some(indices), pads: true };
    find_ranks(call, keys, segments, wanted, order)
}

/// Writes the key that a stable sort would put at position `nth` of each segment to `values`, and its
/// position in the segment to `indices`.
///
/// Past the end of a segment, `nth` means its last key. An empty segment gets the key 0 and an index
/// with every bit set.
///
/// ```
/// use prim::{Order, Segments};
/// # let queue = offload::Device::best()?.queue()?;
/// let readings = queue.upload(&[5u16, 1, 3, 7, 9, 8])?;
/// let (mut medians, mut places) = (queue.alloc::<u16>(2)?, queue.alloc::<u32>(2)?);
/// let rows = Segments::rows(3);
/// prim::segmented_nth(&queue, &readings, rows, 1, &mut medians, &mut places, Order::ASCENDING)?;
/// assert_eq!(queue.download(&medians)?, [3, 8]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn segmented_nth<'a, K: Element, I: Index>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    segments: Segments<'a>,
    nth: usize,
    values: impl Into<SliceMut<'a, K>>,
    indices: impl Into<SliceMut<'a, I>>,
    order: Order,
) -> Result<()> {
    as_slices!(call: keys);
    let (values, indices) = (values.into(), indices.into());
    expect_places("values", values.len(), &indices, segments, keys.len(), 1)?;
    let wanted = Wanted { first: nth, len: 1, keys: values, indices: Some(indices), pads: true };
    find_ranks(call, keys, segments, wanted, order)
}

/// Finds in each segment the fewest greatest `weights` that add up to at least the share `p` of its
/// sum, and at least one: the nucleus that top-p sampling draws from.
///
/// `counts` gets how many they are, `cutoffs` the last of them, and `indices` its position in the
/// segment. Ties go to the earlier item, so item `i` with weight `w` is in the nucleus if
/// `w > cutoff || w == cutoff && i <= index`. An empty segment gets 0, 0 and an index with every bit
/// set.
///
/// The weights are floats, and need not add up to 1. Negative ones and NaN count as 0. Sums have at
/// least the precision of `f64` for the narrower types, and 32 bits for `f64`. A segment has under
/// 2^32 items.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let probabilities = queue.upload(&[0.125f32, 0.5, 0.125, 0.25])?;
/// let (mut kept, mut last) = (queue.alloc::<u32>(1)?, queue.alloc::<u32>(1)?);
/// let (mut cutoff, row) = (queue.alloc::<f32>(1)?, prim::Segments::rows(4));
/// prim::segmented_top_p(&queue, &probabilities, row, 0.8, &mut kept, &mut cutoff, &mut last)?;
/// assert_eq!(queue.download(&kept)?, [3]);
/// assert_eq!((queue.download(&cutoff)?[0], queue.download(&last)?[0]), (0.125, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn segmented_top_p<'a, K: Element, I: Index>(
    call: impl Into<Call<'a>>,
    weights: impl Input<K>,
    segments: Segments<'a>,
    p: f64,
    counts: impl Into<SliceMut<'a, I>>,
    cutoffs: impl Into<SliceMut<'a, K>>,
    indices: impl Into<SliceMut<'a, I>>,
) -> Result<()> {
    as_slices!(call: weights);
    let items = weights;
    let (counts, cutoffs, indices) = (counts.into(), cutoffs.into(), indices.into());
    let (queue, capacity, longest) = (call.queue, items.len(), segments.longest(items.len()));
    expect_places("cutoffs", cutoffs.len(), &indices, segments, capacity, 1)?;
    expect_len("counts", counts.len(), cutoffs.len())?;
    expect_index::<I>(longest, longest)?;
    expect_index::<u32>(longest, longest)?;
    if !(0.0..=1.0).contains(&p) {
        return Err(Error::Share { share: p });
    }
    let (Encoding::Float { infinity }, Some(kernels)) = (K::ENCODING, K::Bits::NUCLEUS) else {
        return Err(Error::IntegerWeights { weight_type: K::NAME });
    };
    let weights = Weights::new(K::Bits::truncate(infinity));

    match call.route(capacity)? {
        Route::Gpu(call) => {
            let params = nucleus::Params {
                items: queue.global(items)?.cast(),
                length: gpu::length(&call)?,
                rows: segments.global(&call, capacity)?,
                first_block: 0,
                team: nucleus::Team::ALONE,
                share: p,
                counts: Indices::new(queue.global_mut(counts)?),
                cutoffs: queue.global_mut(cutoffs)?.cast(),
                positions: Indices::new(queue.global_mut(indices)?),
                weights,
            };
            gpu::nucleus(call, kernels, params)
        }
        Route::Cpu(host) => {
            let (rows, items) = (segments.host(&host, capacity)?, queue.host(items)?);
            let outputs = queue.host_mut(counts)?.iter_mut().zip(queue.host_mut(cutoffs)?);
            let outputs = outputs.zip(queue.host_mut(indices)?).enumerate();
            let cuts = cpu::segmented::nuclei(cast_slice(items), rows, weights, p);
            for ((row, ((count, cutoff), index)), (kept, last)) in outputs.zip(cuts) {
                (*count, *index) = (I::truncate(kept as u64), I::truncate(last as u64));
                *cutoff = if kept == 0 { K::zeroed() } else { items[rows.offset(row) + last] };
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}

/// Refuses outputs that do not have `each` places for every segment of `capacity` items.
fn expect_places<I: Index>(
    name: &'static str,
    len: usize,
    indices: &SliceMut<'_, I>,
    segments: Segments<'_>,
    capacity: usize,
    each: usize,
) -> Result<()> {
    let longest = segments.longest(capacity);
    expect_len(name, len, segments.count(capacity)?.saturating_mul(each))?;
    expect_len("indices", indices.len(), len)?;
    expect_index::<I>(longest, longest.saturating_sub(1))
}

/// The host's form of [`Outputs`].
pub(crate) struct Wanted<'a, K, I> {
    pub(crate) first: usize,
    pub(crate) len: usize,
    pub(crate) keys: SliceMut<'a, K>,
    pub(crate) indices: Option<SliceMut<'a, I>>,
    pub(crate) pads: bool,
}

pub(crate) fn find_ranks<K: Element, I: Index>(
    call: Call<'_>,
    keys: Slice<'_, K>,
    segments: Segments<'_>,
    Wanted { first, len, keys: top, indices, pads }: Wanted<'_, K, I>,
    order: Order,
) -> Result<()> {
    let (queue, capacity, numbers) = (call.queue, keys.len(), order.numbers::<K>()?);
    match call.route(capacity)? {
        Route::Gpu(call) => {
            let indices = indices.map(|indices| queue.global_mut(indices)).transpose()?;
            let indices = indices.map_or(Indices::EMPTY, Indices::new);
            let outputs =
                Outputs { first, len, keys: queue.global_mut(top)?.cast(), indices, pads };
            let (keys, rows) = (queue.global(keys)?.cast(), segments.global(&call, capacity)?);
            gpu::Ranking { keys, rows, outputs, numbers, order: order.of::<K>()? }.launch(call)
        }
        Route::Cpu(host) => {
            let indices = indices.map(|indices| queue.host_mut(indices)).transpose()?;
            let indices = cast_slice_mut::<I, I::Unsigned>(indices.unwrap_or_default());
            let keys = cast_slice(queue.host(keys)?);
            let top = cast_slice_mut(queue.host_mut(top)?);
            let outputs = cpu::segmented::Ranks { first, len, keys: top, indices, pads };
            cpu::segmented::find_ranks(keys, segments.host(&host, capacity)?, outputs, numbers);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
