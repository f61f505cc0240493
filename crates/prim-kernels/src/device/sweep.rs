//! Reading a whole array at the speed of memory, when it does not matter who gets which item.

use simt::{Global, VECTOR_BYTES};

/// Takes the items that one thread reads.
pub trait Visitor<T> {
    /// Whether an item must go to the same thread and call whatever the array's address. If not, the
    /// sweep shifts its vectors to where they are aligned.
    const FIXED_GROUPING: bool = false;

    /// Takes the items from position `first` on.
    fn visit<const N: usize>(&mut self, items: [T; N], first: usize);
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
    let can_align = !V::FIXED_GROUPING && size_of::<T>() == align_of::<T>();
    let gap = items.as_ptr().addr().wrapping_neg() % VECTOR_BYTES / size_of::<T>();
    let head = if can_align { gap.min(items.len()) } else { 0 };
    let vectors = (items.len() - head) / LANES;
    let body = items.slice(head, vectors * LANES);
    let aligned = can_align || body.is_vector_aligned();

    let read = |vector: usize| -> [T; LANES] {
        if aligned {
            body.stream_array(vector * LANES)
        } else {
            core::array::from_fn(|lane| body.read(vector * LANES + lane))
        }
    };

    // Whole batches have no conditions, under which a compiler might put off a load.
    let mut first = block * threads * VECTORS + thread;
    while first + (VECTORS - 1) * threads < vectors {
        let batch: [_; VECTORS] = core::array::from_fn(|step| read(first + step * threads));
        for step in 0..VECTORS {
            visitor.visit(batch[step], head + (first + step * threads) * LANES);
        }
        first += blocks * threads * VECTORS;
    }

    // One block may have part of a batch. Its loads past the end repeat the last vector.
    if first < vectors {
        let batch: [_; VECTORS] =
            core::array::from_fn(|step| read((first + step * threads).min(vectors - 1)));
        for step in 0..VECTORS - 1 {
            if first + step * threads < vectors {
                visitor.visit(batch[step], head + (first + step * threads) * LANES);
            }
        }
    }

    // Less than a vector is left at each end.
    if block == 0 && thread < items.len() - body.len() {
        let index = if thread < head { thread } else { body.len() + thread };
        visitor.visit([items.read(index)], index);
    }
}
