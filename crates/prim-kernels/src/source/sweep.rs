//! [`sweep`](crate::device::sweep) for any source.

use super::{BATCH, Source};
use crate::device::Visitor;

/// Gives every item to the visitor of exactly one thread of the first `blocks` blocks.
///
/// Stored items come `LANES` to a vector, with `VECTORS` loads in flight; computed ones come singly.
#[inline(always)]
pub(crate) fn sweep<S: Source, V: Visitor<S::Item>, const LANES: usize, const VECTORS: usize>(
    items: S,
    blocks: usize,
    visitor: &mut V,
) {
    if const { !S::IS_COMPUTED } {
        return crate::device::sweep::<_, V, LANES, VECTORS>(items.stored(), blocks, visitor);
    }
    let tile_items = simt::block_threads() * BATCH;
    let mut first = simt::block_index() * tile_items + simt::thread_index();
    while first < items.len() {
        items.visit_batch(
            first,
            #[inline(always)]
            |item, position| visitor.visit([item], position),
        );
        visitor.end_batch();
        first += blocks * tile_items;
    }
}
