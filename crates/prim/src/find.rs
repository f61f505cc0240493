//! Linear searches, which stop soon after a match.

use crate::error::expect_len;
use crate::input::{Input, as_slices};
use crate::route::Route;
use crate::{Call, Condition, Equivalence, Result, cpu, gpu};
use bytemuck::{Pod, Zeroable, cast_slice};
use offload::{Slice, SliceMut};
use prim_kernels::device::find::{Params, Passing, Pattern, Probe, Shape};
use prim_kernels::instance::{HasFindIf, HasSearch, Instance};
use simt::Global;

/// Finds the first item that meets `condition`.
///
/// Like every linear search, it writes one number to `position`: where the match starts or, if there
/// is none, the number of items. So the result can be [another call's length](Call::len).
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (items, mut position) = (queue.upload(&[4, 2, -7, -1])?, queue.alloc::<u64>(1)?);
/// prim::find_if(&queue, &items, &mut position, prim::Compare::Less(0))?;
/// assert_eq!(queue.download(&position)?, [2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn find_if<'a, T: Pod, C: Condition<T, Kernel: HasFindIf>>(
    call: impl Into<Call<'a>>,
    items: impl Input<T>,
    position: impl Into<SliceMut<'a, u64>>,
    condition: C,
) -> Result<()> {
    as_slices!(call: items);
    let probe = Passing(condition.kernel(call.access())?);
    run(call, items, None, position.into(), probe, C::Kernel::FIND_IF)
}

/// [Finds](find_if) the first item that equals the next.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (items, mut position) = (queue.upload(b"balloon")?, queue.alloc::<u64>(1)?);
/// prim::adjacent_find(&queue, &items, &mut position, prim::Equal)?;
/// assert_eq!(queue.download(&position)?, [2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn adjacent_find<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    items: impl Input<T>,
    position: impl Into<SliceMut<'a, u64>>,
    equality: impl Equivalence<T, Kernel: HasSearch>,
) -> Result<()> {
    as_slices!(call: items);
    let pattern = pattern(Shape::Neighbours, equality.kernel(call.access())?);
    run_pattern(call, items, None, position.into(), pattern)
}

/// [Finds](find_if) the first item that equals any of `wanted`. It compares each with each.
pub fn find_first_of<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    items: impl Input<T>,
    wanted: impl Into<Slice<'a, T>>,
    position: impl Into<SliceMut<'a, u64>>,
    equality: impl Equivalence<T, Kernel: HasSearch>,
) -> Result<()> {
    as_slices!(call: items);
    let pattern = pattern(Shape::AnyWanted, equality.kernel(call.access())?);
    run_pattern(call, items, Some(wanted.into()), position.into(), pattern)
}

/// [Finds](find_if) the first occurrence of the sequence `wanted`. An empty one is at 0.
///
/// At worst, it compares the whole sequence at every position.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (text, word) = (queue.upload(b"bananas")?, queue.upload(b"ana")?);
/// let mut position = queue.alloc::<u64>(1)?;
/// prim::search(&queue, &text, &word, &mut position, prim::Equal)?;
/// assert_eq!(queue.download(&position)?, [1]);
/// prim::find_end(&queue, &text, &word, &mut position, prim::Equal)?;
/// assert_eq!(queue.download(&position)?, [3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn search<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    items: impl Input<T>,
    wanted: impl Into<Slice<'a, T>>,
    position: impl Into<SliceMut<'a, u64>>,
    equality: impl Equivalence<T, Kernel: HasSearch>,
) -> Result<()> {
    as_slices!(call: items);
    let pattern = pattern(Shape::AllWanted, equality.kernel(call.access())?);
    run_pattern(call, items, Some(wanted.into()), position.into(), pattern)
}

/// Like [`search`], but the last occurrence. An empty one is at the end.
pub fn find_end<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    items: impl Input<T>,
    wanted: impl Into<Slice<'a, T>>,
    position: impl Into<SliceMut<'a, u64>>,
    equality: impl Equivalence<T, Kernel: HasSearch>,
) -> Result<()> {
    as_slices!(call: items);
    let pattern = pattern(Shape::LastAllWanted, equality.kernel(call.access())?);
    run_pattern(call, items, Some(wanted.into()), position.into(), pattern)
}

/// [Finds](find_if) the first `count` items in a row that equal `value`. None are at 0.
///
/// Each run of such items is walked once, by one wave or CPU thread.
pub fn search_n<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    items: impl Input<T>,
    count: usize,
    value: T,
    position: impl Into<SliceMut<'a, u64>>,
    equality: impl Equivalence<T, Kernel: HasSearch>,
) -> Result<()> {
    as_slices!(call: items);
    let value = bytemuck::cast(value);
    let pattern =
        Pattern { shape: Shape::Repeats, count, value, equality: equality.kernel(call.access())? };
    run_pattern(call, items, None, position.into(), pattern)
}

fn pattern<E: HasSearch>(shape: Shape, equality: E) -> Pattern<E> {
    Pattern { shape, count: 0, value: Zeroable::zeroed(), equality }
}

fn run_pattern<T: Pod, E: HasSearch>(
    call: Call<'_>,
    items: Slice<'_, T>,
    wanted: Option<Slice<'_, T>>,
    position: SliceMut<'_, u64>,
    pattern: Pattern<E>,
) -> Result<()> {
    run(call, items, wanted, position, pattern, E::SEARCH)
}

fn run<T: Pod, P: Probe>(
    call: Call<'_>,
    items: Slice<'_, T>,
    wanted: Option<Slice<'_, T>>,
    position: SliceMut<'_, u64>,
    probe: P,
    instance: Instance<Params<P>>,
) -> Result<()> {
    let queue = call.queue;
    expect_len("position", position.len(), 1)?;
    match call.route(items.len())? {
        Route::Gpu(call) => {
            let wanted = wanted.map_or(Ok(Global::EMPTY), |wanted| queue.global(wanted))?;
            let (items, position) = (queue.global(items)?, queue.global_mut(position)?);
            gpu::find(call, items.cast(), wanted.cast(), position, probe, instance)
        }
        Route::Cpu(host) => {
            let wanted = wanted.map_or(Ok(&[][..]), |wanted| queue.host(wanted))?;
            let (items, position) = (host.items(items)?, queue.host_mut(position)?);
            position[0] = cpu::find(cast_slice(items), cast_slice(wanted), probe) as u64;
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
