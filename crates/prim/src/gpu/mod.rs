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
pub(crate) use after_rank::{selected_quantile, sorted_quantile, top_p_flags};
pub(crate) use batched_copy::batched_copy;
pub(crate) use expand::expand;
pub(crate) use find::{bounds, find};
pub(crate) use histogram::{computed_histogram, histogram};
pub use kernel::{best_device, kernels_loaded, load_kernels};
pub(crate) use merge::{Cargo, merge, merge_sort};
pub(crate) use rank::{Ranking, nucleus, radix_select};
pub(crate) use reduce::reduce;
pub(crate) use scan::scan;
pub(crate) use segmented::Segmented;
pub(crate) use select::{FusedSelection, Selection};
pub(crate) use sets::combine_sets;
pub(crate) use sort::{Payload, Shape, Ties, pack_keys, sort};
pub(crate) use store::{store_column, store_results};
pub(crate) use strided::copy_strided;
pub(crate) use transform::{Transform, gather};

use crate::scratch::{Layout, Lease, Part, Supply};
use crate::{Call, Result};
use kernel::Kernel;
use offload::Queue;
use prim_kernels::device::{Board, Indices, Length};

/// AMD's grids have under 2^32 threads.
const MAX_GRID: usize = 1 << 21;

pub(crate) fn length(call: &Call<'_>) -> Result<Length> {
    let held = call.held_len()?.map_or(Ok(Indices::EMPTY), |held| held.global(call.queue))?;
    Ok(Length { held, fault: call.queue.fault_record() })
}

/// The queue for launches that need no scratch, or `None` if the call is only being measured.
fn without_scratch<'a>(call: &Call<'a>) -> Option<&'a Queue> {
    (!matches!(call.scratch, Supply::Measure(_))).then_some(call.queue)
}

/// Where a launch's board comes from. The pool's boards are stamped; the caller's memory could hold
/// anything, and is cleared first.
#[derive(Clone, Copy)]
enum BoardRoom {
    Stamped { words: usize },
    InLease(Part<u64>),
}

impl BoardRoom {
    fn new(call: &Call<'_>, layout: &mut Layout, words: usize) -> Self {
        match call.scratch {
            Supply::Pool => Self::Stamped { words },
            _ => Self::InLease(layout.add(words)),
        }
    }

    fn with(self, lease: &mut Lease<'_>, launch: impl FnOnce(Board) -> Result<()>) -> Result<()> {
        match self {
            Self::Stamped { words } => with_stamped_board(lease.queue, words, launch),
            Self::InLease(part) => {
                lease.zero(part)?;
                launch(Board::new(lease.global(part), 1))
            }
        }
    }
}

fn with_stamped_board(
    queue: &Queue,
    words: usize,
    launch: impl FnOnce(Board) -> Result<()>,
) -> Result<()> {
    // SAFETY: a board holds only words under its own stamp, and a counter that ends at zero.
    let mut scratch = unsafe { queue.stamped_scratch(words * size_of::<u64>()) }?;
    let stamp = scratch.generation();
    launch(Board::new(queue.global_mut(scratch.as_slice_mut())?.cast(), stamp))
}

/// Runs `launch` with a board of `words`, for a call that needs no other scratch.
fn with_board(
    call: Call<'_>,
    words: usize,
    launch: impl FnOnce(Board) -> Result<()>,
) -> Result<()> {
    let mut layout = Layout::default();
    match BoardRoom::new(&call, &mut layout, words) {
        BoardRoom::Stamped { words } => with_stamped_board(call.queue, words, launch),
        room => match layout.lease(call.queue, call.scratch)? {
            Some(mut lease) => room.with(&mut lease, launch),
            None => Ok(()),
        },
    }
}
