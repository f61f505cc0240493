//! Dispatch to GPUs and simulators: which kernels to launch, on what grid, with what scratch.
//!
//! Tile shapes are read from the loaded kernels and never assumed, so a retuned pack just works.
//! Arguments arrive checked, as memory of the call's queue.

mod batched_copy;
mod find;
mod histogram;
mod kernel;
mod merge;
mod nth;
mod reduce;
mod scan;
pub(crate) mod segmented;
mod select;
mod sort;
mod transform;

pub(crate) use batched_copy::batched_copy;
pub(crate) use find::{bounds, find};
pub(crate) use histogram::histogram;
pub use kernel::with_kernels;
pub(crate) use merge::{Cargo, merge, merge_sort};
pub(crate) use nth::radix_select;
pub(crate) use reduce::reduce;
pub(crate) use scan::scan;
pub(crate) use segmented::Segmented;
pub(crate) use select::Selection;
pub(crate) use sort::{argsort, sort};
pub(crate) use transform::{Gather, Transform, gather};

use crate::scratch::{Layout, Supply};
use crate::{Call, Result};
use kernel::Kernel;
use offload::{Backend, Device, Queue};
use prim_kernels::device::{Board, Length};
use simt::Global;

pub(crate) fn length(call: &Call<'_>) -> Result<Length> {
    let held = call.held_len()?.map_or(Ok(Global::EMPTY), |held| call.queue.global(held))?;
    Ok(Length { held, fault: call.queue.fault_word() })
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

/// The distinct tile sizes, in items, of the kernels that `algorithm` (as `prim check` names it)
/// uses for items of type `T` on a GPU or simulator. `prim check` tests around them.
pub fn tile_sizes<T: crate::Element>(device: &Device, algorithm: &str) -> Result<Vec<usize>> {
    use prim_kernels::device::segmented::Tiling;
    use prim_kernels::device::sort::scatter::NoValue;
    use prim_kernels::instance::{
        BATCHED_COPY, HasSegmentedReduce, HasSegmentedScan, HasSegmentedSort,
    };
    use prim_kernels::instance::{
        HasComparator, HasFind, HasHistogram, HasMarking, HasNth, HasOrder, HasReduce, HasScan,
        HasScatter, HasSort, HasTransform,
    };

    type Comparator<O> = <O as HasComparator>::Comparator;

    macro_rules! of {
        ($($instance:expr),*) => { vec![$(Kernel::load(device, $instance)?.tile_items()),*] };
    }
    macro_rules! segmented {
        ($($instance:expr),*) => {
            [$(Tiling::new(&Kernel::load(device, $instance)?.info(), 1).tile_items),*].concat()
        };
    }
    let mut sizes = match algorithm {
        _ if device.backend() == Backend::Cpu => Vec::new(),
        "reduce" => of![T::Sum::REDUCE, T::WideSum::REDUCE, T::Extreme::REDUCE, T::Arg::REDUCE],
        "scan" => of![T::Sum::SCAN, T::WideSum::SCAN, T::Extreme::SCAN],
        "histogram" => of![T::Binning::HISTOGRAM],
        "select" => of![T::Bits::SELECT.small, T::Bits::SELECT.large, T::Bits::THREE_WAY.large],
        "runs" => of![T::Bits::RUNS.small, T::Bits::RUNS.large, T::Bits::LONG_RUNS.large],
        "transform" => of![T::Arithmetic::TRANSFORM],
        "gather" => of![prim_kernels::instance::GATHER],
        "sort" => of![
            T::Order::COUNT,
            <T::Order as HasScatter<NoValue>>::MEDIUM_SCATTER,
            <T::Order as HasScatter<u32>>::MEDIUM_SCATTER,
            <T::Order as HasScatter<NoValue>>::SMALL_SCATTER,
            <T::Order as HasScatter<NoValue>>::SCATTER,
            <T::Order as HasScatter<u32>>::SCATTER,
            <T::Order as HasScatter<u64>>::SCATTER
        ],
        "merge" | "merge sort" => {
            of![<Comparator<T::Order>>::KEYS.join, <Comparator<T::Order>>::PAIRS.join]
        }
        "bounds" => of![<Comparator<T::Order>>::BOUNDS],
        "top-k" => of![T::Bits::NTH_COUNT, T::Bits::NTH_SPLIT],
        "find" => of![T::Bits::FIND_IN_RANGE],
        "segmented reduce" | "reduce by key" => {
            segmented![
                T::Sum::SEGMENTED_REDUCE,
                T::WideSum::SEGMENTED_REDUCE,
                T::Arg::SEGMENTED_REDUCE
            ]
        }
        "segmented scan" => segmented![T::Sum::SEGMENTED_SCAN, T::WideSum::SEGMENTED_SCAN],
        "segmented sort" if size_of::<T>() == 8 => of![u128::TILES],
        "segmented sort" => of![u64::TILES],
        "batched copy" => {
            let range_bytes = prim_kernels::device::batched_copy::RANGE_COST + size_of::<T>();
            vec![Kernel::load(device, BATCHED_COPY)?.tile_items() / range_bytes]
        }
        _ => Vec::new(),
    };
    sizes.sort_unstable();
    sizes.dedup();
    Ok(sizes)
}
