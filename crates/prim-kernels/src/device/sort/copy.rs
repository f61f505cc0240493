//! All that a sort has to do for input that is in order.

use super::Buffers;
use super::scatter::Value;
use simt::Global;

/// Copies this thread's share of the first `len` keys and values from their sources to their targets.
/// Positions go to `widened`, unless that is empty.
#[inline(always)]
pub(super) fn copy<K: Copy, V: Value>(
    keys: Buffers<K>,
    values: Buffers<V>,
    widened: Global<u64>,
    len: usize,
) {
    /// Loads that a thread has in flight.
    const BATCH: usize = 8;
    #[inline(always)]
    fn fill<T: Copy>(target: Global<T>, len: usize, item: impl Fn(usize) -> T) {
        let (threads, thread) = (simt::block_threads(), simt::opaque(simt::thread_index() as u32));
        let mut first = simt::block_index() * threads * BATCH + thread as usize;
        while first < len {
            let batch: [T; BATCH] =
                core::array::from_fn(|step| item((first + step * threads).min(len - 1)));
            for step in 0..BATCH {
                if first + step * threads < len {
                    target.write(first + step * threads, batch[step]);
                }
            }
            first += simt::grid_blocks() * threads * BATCH;
        }
    }
    if keys.source.as_ptr() != keys.target.as_ptr() {
        fill(keys.target, len, |at| keys.source.read(at));
    }
    if size_of::<V>() == 0 {
        return;
    }
    if !widened.is_empty() {
        fill(widened, len, |at| at as u64);
    } else if values.source.as_ptr() != values.target.as_ptr() {
        fill(values.target, len, |at| {
            if values.source.is_empty() { V::position(at) } else { values.source.read(at) }
        });
    }
}
