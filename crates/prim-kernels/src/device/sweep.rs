//! Reading a whole array at the speed of memory, when it does not matter who gets which item.

use core::ops::Range;
use simt::{Global, VECTOR_BYTES};

/// Takes the items that one thread reads.
pub trait Visitor<T> {
    /// Whether an item must go to the same thread and call whatever the array's address. If not, the
    /// sweep shifts its vectors to where they are aligned.
    const FIXED_GROUPING: bool = false;

    /// Whether nothing will read the items again, so that they should be first to leave the cache.
    const IS_LAST_READER: bool = false;

    /// Takes the items from position `first` on.
    fn visit<const N: usize>(&mut self, items: [T; N], first: usize);

    /// Follows each batch of a [`sweep`]'s visits. Within a batch, positions rise.
    #[inline(always)]
    fn end_batch(&mut self) {}
}

/// A thread's place among the teams, such as blocks, that share a sweep.
#[derive(Clone, Copy)]
pub(crate) struct Sweeper {
    pub(crate) thread: usize,
    pub(crate) threads: usize,
    pub(crate) team: usize,
    pub(crate) teams: usize,
}

/// Gives every item to the visitor of exactly one thread of the first `blocks` blocks.
///
/// Items come `LANES` to a vector, and each thread has `VECTORS` loads in flight.
#[inline(always)]
pub fn sweep<T: Copy, V: Visitor<T>, const LANES: usize, const VECTORS: usize>(
    items: Global<T>,
    blocks: usize,
    visitor: &mut V,
) {
    sweep_share::<T, V, LANES, VECTORS>(items, simt::block_index(), blocks, visitor);
}

/// [`sweep`] by `blocks` blocks, among which this one is number `block`.
#[inline(always)]
pub(crate) fn sweep_share<T: Copy, V: Visitor<T>, const LANES: usize, const VECTORS: usize>(
    items: Global<T>,
    block: usize,
    blocks: usize,
    visitor: &mut V,
) {
    let (thread, threads) = (simt::thread_index(), simt::block_threads());
    let sweeper = Sweeper { thread, threads, team: block, teams: blocks };
    sweep_range::<T, V, LANES, VECTORS>(items, 0..items.len(), sweeper, visitor);
}

/// [`sweep`] of a `range` of the items, by any teams of two vectors' worth of threads or more.
#[inline(always)]
pub(crate) fn sweep_range<T: Copy, V: Visitor<T>, const LANES: usize, const VECTORS: usize>(
    items: Global<T>,
    Range { start, end }: Range<usize>,
    Sweeper { thread, threads, team, teams }: Sweeper,
    visitor: &mut V,
) {
    let can_align = !V::FIXED_GROUPING && size_of::<T>() == align_of::<T>();
    let gap = items.as_ptr().addr().wrapping_neg() % VECTOR_BYTES / size_of::<T>();
    let head = (if can_align { gap } else { 0 }.wrapping_sub(start) % LANES).min(end - start);
    let (vectors, body_start) = ((end - start - head) / LANES, start + head);
    let body = items.skip(body_start);
    let aligned = can_align || body.is_vector_aligned();

    // Whole batches have no conditions, under which a compiler might put off a load.
    let mut first = team * threads * VECTORS + thread;
    while first + (VECTORS - 1) * threads < vectors {
        let batch = read_batch::<T, LANES, VECTORS>(body, aligned, V::IS_LAST_READER, |step| {
            first + step * threads
        });
        for step in 0..VECTORS {
            visitor.visit(batch[step], body_start + (first + step * threads) * LANES);
        }
        visitor.end_batch();
        first += teams * threads * VECTORS;
    }

    // One team may have part of a batch. Its loads past the end repeat the last vector.
    if first < vectors {
        let vector = |step: usize| (first + step * threads).min(vectors - 1);
        let batch = read_batch::<T, LANES, VECTORS>(body, aligned, V::IS_LAST_READER, vector);
        for step in 0..VECTORS - 1 {
            if first + step * threads < vectors {
                visitor.visit(batch[step], body_start + (first + step * threads) * LANES);
            }
        }
        visitor.end_batch();
    }

    // Less than a vector is left at each end.
    if team == 0 && thread < end - start - vectors * LANES {
        let index = start + if thread < head { thread } else { vectors * LANES + thread };
        visitor.visit([items.read(index)], index);
        visitor.end_batch();
    }
}

/// Reads the `vector` of each step, whole if `body` is `aligned`.
#[inline(always)]
fn read_batch<T: Copy, const LANES: usize, const VECTORS: usize>(
    body: Global<T>,
    aligned: bool,
    drains: bool,
    vector: impl Fn(usize) -> usize,
) -> [[T; LANES]; VECTORS] {
    use core::array::from_fn;
    if aligned && drains {
        from_fn(|step| body.drain_array(vector(step) * LANES))
    } else if aligned {
        from_fn(|step| body.stream_array(vector(step) * LANES))
    } else {
        from_fn(|step| from_fn(|lane| body.read(vector(step) * LANES + lane)))
    }
}
