//! Runs of equal neighbours.

use crate::error::{expect_index, expect_len};
use crate::input::{Input, as_slices};
use crate::marking::{FIRST, Marking};
use crate::{Call, Equivalence, Index, Result};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::device::select::{Heads, LongRunEnds};
use prim_kernels::instance::HasRuns;

/// An [`Equivalence`] that can find runs.
pub trait RunEquivalence<T>: Equivalence<T, Kernel: HasRuns> {}
impl<T, E: Equivalence<T, Kernel: HasRuns>> RunEquivalence<T> for E {}

/// Copies the first item of each run to `firsts`, and the number of runs to the one item of `count`.
///
/// As in [`select_if`](crate::select_if), outputs need room only for what is written to them.
pub fn unique<'a, T: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    firsts: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
    equality: impl RunEquivalence<T>,
) -> Result<()> {
    as_slices!(call: input);
    heads(call, input, firsts.into(), count.into(), equality)?.finish()
}

/// [`unique`] of `keys`, which also copies the value of each run's first key.
pub fn unique_by_key<'a, K: Pod + Send + Sync, V: Pod + Send + Sync>(
    call: impl Into<Call<'a>>,
    keys: impl Input<K>,
    values: impl Input<V>,
    first_keys: impl Into<SliceMut<'a, K>>,
    first_values: impl Into<SliceMut<'a, V>>,
    count: impl Into<SliceMut<'a, u64>>,
    equality: impl RunEquivalence<K>,
) -> Result<()> {
    as_slices!(call: keys, values);
    let (first_keys, first_values) = (first_keys.into(), first_values.into());
    expect_len("values", values.len(), keys.len())?;
    expect_len("first_values", first_values.len(), first_keys.len())?;
    let mut marking = heads(call, keys, first_keys, count.into(), equality)?;
    marking.rows(FIRST, values, first_values)?;
    marking.finish()
}

/// Run-length encoding: [`unique`], which also writes each run's length.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let items = queue.upload(b"aaabcc")?;
/// let (mut letters, mut lengths) = (queue.alloc(3)?, queue.alloc::<u32>(3)?);
/// let mut count = queue.alloc(1)?;
/// prim::run_lengths(&queue, &items, &mut letters, &mut lengths, &mut count, prim::Equal)?;
/// assert_eq!(queue.download(&letters)?, b"abc");
/// assert_eq!(queue.download(&lengths)?, [3, 1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run_lengths<'a, T: Pod + Send + Sync, I: Index>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    firsts: impl Into<SliceMut<'a, T>>,
    lengths: impl Into<SliceMut<'a, I>>,
    count: impl Into<SliceMut<'a, u64>>,
    equality: impl RunEquivalence<T>,
) -> Result<()> {
    as_slices!(call: input);
    let (firsts, lengths) = (firsts.into(), lengths.into());
    expect_len("lengths", lengths.len(), firsts.len())?;
    expect_index::<I>(input.len(), input.len())?;
    let mut marking = heads(call, input, firsts, count.into(), equality)?;
    marking.lengths(lengths)?;
    marking.finish()
}

/// Writes where each run of two or more items starts, its length, and the number of such runs.
pub fn non_trivial_runs<'a, T: Pod, I: Index, E: RunEquivalence<T>>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    starts: impl Into<SliceMut<'a, I>>,
    lengths: impl Into<SliceMut<'a, I>>,
    count: impl Into<SliceMut<'a, u64>>,
    equality: E,
) -> Result<()> {
    as_slices!(call: input);
    let (starts, lengths, count) = (starts.into(), lengths.into(), count.into());
    expect_len("lengths", lengths.len(), starts.len())?;
    expect_len("count", count.len(), 1)?;
    expect_index::<I>(input.len(), input.len())?;
    let marker = LongRunEnds(equality.kernel(call.access())?);
    Marking::new(call, input.cast()?, count, marker, E::Kernel::LONG_RUNS)?
        .finish_with_spans(starts, lengths)
}

pub(crate) fn heads<'a, T: Pod + Send + Sync, E: RunEquivalence<T>>(
    call: Call<'a>,
    input: Slice<'_, T>,
    firsts: SliceMut<'_, T>,
    count: SliceMut<'a, u64>,
    equality: E,
) -> Result<Marking<'a, Heads<E::Kernel>>> {
    expect_len("count", count.len(), 1)?;
    let marker = Heads(equality.kernel(call.access())?);
    let mut marking = Marking::new(call, input.cast()?, count, marker, E::Kernel::RUNS)?;
    marking.items(FIRST, input, firsts)?;
    Ok(marking)
}
