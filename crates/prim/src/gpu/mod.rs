//! Dispatch to GPUs and simulators: which kernels to launch, on what grid, with what scratch.
//!
//! Tile shapes are read from the loaded kernels and never assumed, so a retuned pack just works.
//! Arguments arrive checked, as memory of the call's queue.

mod accumulate;
mod after_rank;
pub(crate) mod axis;
mod batched_copy;
mod expand;
mod find;
mod histogram;
mod kernel;
mod merge;
mod nth;
mod rank;
mod reduce;
mod scan;
pub(crate) mod segmented;
mod select;
mod sets;
mod sort;
mod store;
mod strided;
mod transform;

pub(crate) use accumulate::Accumulation;
pub(crate) use after_rank::{quantile, top_p_flags};
pub(crate) use batched_copy::batched_copy;
pub(crate) use expand::expand;
pub(crate) use find::{bounds, find};
pub(crate) use histogram::{computed_histogram, histogram};
pub use kernel::best_device;
pub use kernel::{kernels_loaded, with_kernels};
pub(crate) use merge::{Cargo, merge, merge_sort};
pub(crate) use nth::radix_select;
pub(crate) use rank::{Ranking, can_search, nucleus};
pub(crate) use reduce::reduce;
pub(crate) use scan::scan;
pub(crate) use segmented::Segmented;
pub(crate) use select::{FusedSelection, Selection};
pub(crate) use sets::combine_sets;
pub(crate) use sort::{Payload, Shape, pack_keys, sort};
pub(crate) use store::{store_column, store_results};
pub(crate) use strided::copy_strided;
pub(crate) use transform::{Transform, gather};

use crate::scratch::{Layout, Supply};
use crate::{Call, Result};
use kernel::Kernel;
use offload::Queue;
use prim_kernels::device::{Board, Indices, Length};

pub(crate) fn length(call: &Call<'_>) -> Result<Length> {
    let held = call.held_len()?.map_or(Ok(Indices::EMPTY), |held| held.global(call.queue))?;
    Ok(Length { held, fault: call.queue.fault_record() })
}

/// The queue for launches that need no scratch, or `None` if the call is only being measured.
fn without_scratch<'a>(call: &Call<'a>) -> Option<&'a Queue> {
    (!matches!(call.scratch, Supply::Measure(_))).then_some(call.queue)
}

/// Runs `launch` with a board of `words`. The pool's boards are stamped; the caller's memory could
/// hold anything, and is cleared first.
fn with_board(
    call: Call<'_>,
    words: usize,
    launch: impl FnOnce(Board) -> Result<()>,
) -> Result<()> {
    let mut layout = Layout::default();
    let part = layout.add::<u64>(words);
    if matches!(call.scratch, Supply::Pool) {
        // SAFETY: a board holds only words under its own stamp, and a counter that ends at zero.
        let mut scratch = unsafe { call.queue.stamped_scratch(layout.bytes()) }?;
        let stamp = scratch.generation();
        return launch(Board::new(call.queue.global_mut(scratch.as_slice_mut())?.cast(), stamp));
    }
    let Some(mut lease) = layout.lease(call.queue, call.scratch)? else { return Ok(()) };
    lease.zero(part)?;
    launch(Board::new(lease.global(part), 1))
}
