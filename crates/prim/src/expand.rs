//! Repeating items by counts.

use crate::error::{expect_index, expect_len, expect_room};
use crate::input::{Input, as_slices};
use crate::route::Route;
use crate::{Call, Index, Result, cpu, gpu};
use bytemuck::Pod;
use offload::SliceMut;
use prim_kernels::device::{Indices, Rows};

/// Writes each `input[i]` to `output` `counts[i]` times, in order, and the number of copies to the
/// one item of `total`.
///
/// Work is shared out by copies, so counts can be zero, huge or any mixture. A negative one is an
/// error. So is too little room: see [`Error::OutputTooShort`](crate::Error::OutputTooShort).
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (letters, counts) = (queue.upload(b"abc")?, queue.upload(&[2u32, 0, 3])?);
/// let (mut text, mut total) = (queue.alloc(5)?, queue.alloc(1)?);
/// prim::repeat(&queue, &letters, &counts, &mut text, &mut total)?;
/// assert_eq!(queue.download(&text)?, b"aaccc");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn repeat<'a, T: Pod + Send + Sync, C: Index>(
    call: impl Into<Call<'a>>,
    input: impl Input<T>,
    counts: impl Input<C>,
    output: impl Into<SliceMut<'a, T>>,
    total: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    as_slices!(call: input, counts);
    let (queue, output, total) = (call.queue, output.into(), total.into());
    let room = output.len();
    expect_len("counts", counts.len(), input.len())?;
    expect_len("total", total.len(), 1)?;
    match call.route(counts.len())? {
        Route::Gpu(call) => {
            let rows = Rows::new(queue.global(input)?, queue.global_mut(output)?);
            let outputs = (rows, [Indices::EMPTY; 2]);
            gpu::expand(call, queue.global(counts)?, outputs, room, queue.global_mut(total)?)
        }
        Route::Cpu(host) => {
            let (input, total) = (queue.host(input)?, queue.host_mut(total)?);
            let expansion = cpu::Expansion::new(host.items(counts)?)?;
            expansion.write(queue.host_mut(output)?, |item, _| input[item]);
            finish(expansion.total(), room, total)
        }
        Route::Measured => Ok(()),
    }
}

/// [`repeat`], writing for each copy the position of its item to `sources`, and how many copies of
/// that item came before to `ranks`. It turns a vertex's degree into its edges, or a key's matches
/// into the rows of a join.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let degrees = queue.upload(&[2u32, 0, 3])?;
/// let (mut vertices, mut ranks) = (queue.alloc::<u32>(5)?, queue.alloc(5)?);
/// prim::expand(&queue, &degrees, &mut vertices, &mut ranks, &mut queue.alloc(1)?)?;
/// assert_eq!(queue.download(&vertices)?, [0, 0, 2, 2, 2]);
/// assert_eq!(queue.download(&ranks)?, [0, 1, 0, 1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn expand<'a, C: Index, I: Index>(
    call: impl Into<Call<'a>>,
    counts: impl Input<C>,
    sources: impl Into<SliceMut<'a, I>>,
    ranks: impl Into<SliceMut<'a, I>>,
    total: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    as_slices!(call: counts);
    let total = total.into();
    let (queue, sources, ranks) = (call.queue, sources.into(), ranks.into());
    let room = sources.len();
    expect_len("ranks", ranks.len(), room)?;
    expect_len("total", total.len(), 1)?;
    let longest = counts.len().max(room.min(C::GREATEST as usize));
    expect_index::<I>(longest, longest.saturating_sub(1))?;
    match call.route(counts.len())? {
        Route::Gpu(call) => {
            let numbers = [queue.global_mut(sources)?, queue.global_mut(ranks)?].map(Indices::new);
            let outputs = (Rows::NONE, numbers);
            gpu::expand(call, queue.global(counts)?, outputs, room, queue.global_mut(total)?)
        }
        Route::Cpu(host) => {
            let (sources, ranks) = (queue.host_mut(sources)?, queue.host_mut(ranks)?);
            let (expansion, total) =
                (cpu::Expansion::new(host.items(counts)?)?, queue.host_mut(total)?);
            expansion.write(sources, |item, _| I::truncate(item as u64));
            expansion.write(ranks, |_, rank| I::truncate(rank as u64));
            finish(expansion.total(), room, total)
        }
        Route::Measured => Ok(()),
    }
}

fn finish(copies: usize, room: usize, total: &mut [u64]) -> Result<()> {
    total[0] = copies.min(room) as u64;
    expect_room(copies, room)
}
