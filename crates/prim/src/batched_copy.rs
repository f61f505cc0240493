//! Many copies in one call.

use crate::error::{expect_len, expect_negatives_outside};
use crate::route::Route;
use crate::{Call, Index, Result, cpu, gpu};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use offload::{Slice, SliceMut};

/// For each `i`, copies the `lengths[i]` items at `source_starts[i]` to `target_starts[i]`.
///
/// Work is shared out by items, so ranges can be tiny, huge or any mixture. A length given with
/// [`Call::len`] counts ranges.
///
/// Ranges may overlap in the source. Where they overlap in the target, each byte comes from any one
/// of them, and a simulator may report the race. It is an error, which a GPU reports at the next
/// synchronisation, if a range is out of bounds or if all together have more items than the target.
/// Other ranges may then have been copied or not.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let text = queue.upload(b"stone, iron")?;
/// let mut word = queue.alloc::<u8>(9)?;
/// let (from, to) = (queue.upload(&[7u32, 0])?, queue.upload(&[0u32, 4])?);
/// prim::batched_copy(&queue, &text, &from, &mut word, &to, &queue.upload(&[4u32, 5])?)?;
/// assert_eq!(queue.download(&word)?, b"ironstone");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn batched_copy<'a, T: Pod, I: Index>(
    call: impl Into<Call<'a>>,
    source: impl Into<Slice<'a, T>>,
    source_starts: impl Into<Slice<'a, I>>,
    target: impl Into<SliceMut<'a, T>>,
    target_starts: impl Into<Slice<'a, I>>,
    lengths: impl Into<Slice<'a, I>>,
) -> Result<()> {
    let (call, source, target) = (call.into(), source.into(), target.into());
    let (from, to) = (source_starts.into().cast()?, target_starts.into().cast()?);
    let lengths = lengths.into().cast::<I::Unsigned>()?;
    expect_negatives_outside::<I>(source.len().max(target.len()))?;
    let queue = call.queue;
    expect_len("source_starts", from.len(), lengths.len())?;
    expect_len("target_starts", to.len(), lengths.len())?;
    match call.route(lengths.len())? {
        Route::Gpu(call) => {
            let ranges = [queue.global(from)?, queue.global(to)?, queue.global(lengths)?];
            gpu::batched_copy(call, queue.global(source)?, queue.global_mut(target)?, ranges)
        }
        Route::Cpu(host) => {
            let ranges = [host.items(from)?, host.items(to)?, host.items(lengths)?];
            let (source, target) = (queue.host(source)?, queue.host_mut(target)?);
            let copies = cpu::check_copies(ranges, source.len(), target.len(), size_of::<T>())?;
            if size_of::<T>() != 0 {
                cpu::batched_copy(cast_slice(source), cast_slice_mut(target), copies);
            }
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
