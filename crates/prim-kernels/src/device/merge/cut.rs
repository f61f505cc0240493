//! The first launch of a pass: one thread for each tile finds where the tile ends in every run.

use super::{Cut, Share, Span, WAYS, source_of};
use crate::config::MergeConfig;
use crate::plain::zeroed;
use crate::{Comparator, wave};
use simt::KernelInfo;

/// The parameters of [`run`].
pub type Params<C> = super::Pass<C>;

/// Small blocks spread these scattered reads over all compute units.
const THREADS: usize = 64;

/// This kernel's shape. The grid needs a thread for each cut.
pub const fn info<C>(_: MergeConfig) -> KernelInfo {
    KernelInfo::new(THREADS).with_config([THREADS])
}

/// The kernel.
#[inline(always)]
pub fn run<C: Comparator>(pass: &Params<C>, _: MergeConfig) {
    let tile = simt::block_index() * THREADS + simt::thread_index();
    if let Some(share) = pass.share(tile) {
        pass.cuts.write(tile, search(pass, share.runs, share.ranks.start + share.ranks.len));
    }
}

/// Where in the sources `tile` starts (`end` is 0) or ends (1), for a whole wave. Without this
/// kernel's results there are two runs, and the wave searches them.
#[inline(always)]
pub(super) fn locate<C: Comparator>(pass: &Params<C>, tile: usize, end: usize) -> Cut {
    let Some(Share { runs, ranks }) = pass.share(tile) else { return [0; WAYS] };
    let rank = ranks.start + end * ranks.len;
    let cut = if rank == 0 {
        [0; WAYS]
    } else if pass.cuts.is_empty() {
        let key = |run: usize, index| pass.sources[run].read(runs[run].start + index);
        let from_first = wave::merge_path(rank, runs[0].len, runs[1].len, |first, second| {
            pass.comparator.less(key(1, second), key(0, first))
        });
        [from_first, rank - from_first, 0, 0]
    } else {
        pass.cuts.read(tile + end - 1)
    };
    core::array::from_fn(|run| runs[run].start + cut[run])
}

/// The cut before `rank`, by a binary search in every run at once.
///
/// If fewer than `rank` items lie before the runs' middles, the least middle item is before the cut;
/// otherwise the greatest is not. Either way one run's range halves, for one read. The lower ends
/// never add up to more than `rank`, nor the upper ends to less, so the cut has exactly that many.
/// Neighbouring tiles start with the same reads, which the cache then serves.
#[inline(always)]
fn search<C: Comparator>(pass: &Params<C>, runs: [Span; WAYS], rank: usize) -> Cut {
    let mut low = [0; WAYS];
    let mut high: Cut = core::array::from_fn(|run| runs[run].len);
    let mut items = [zeroed::<C::Item>(); WAYS];
    let mut halved = None;
    loop {
        let middle: Cut = core::array::from_fn(|run| (low[run] + high[run]) / 2);
        let mut before = 0;
        for run in 0..WAYS {
            before += middle[run];
            if low[run] < high[run] && halved.is_none_or(|halved| halved == run as u32) {
                items[run] = source_of(pass.sources, run).read(runs[run].start + middle[run]);
            }
        }

        // Of equal items, that of the earlier run is the lesser.
        let (wants_least, mut best) = (before < rank, items[0]);
        halved = None;
        for run in 0..WAYS {
            if low[run] < high[run]
                && (halved.is_none() || pass.comparator.less(items[run], best) == wants_least)
            {
                (halved, best) = (Some(run as u32), items[run]);
            }
        }
        let Some(chosen) = halved else { return low };
        for run in 0..WAYS {
            let is_chosen = chosen == run as u32;
            low[run] = if is_chosen && wants_least { middle[run] + 1 } else { low[run] };
            high[run] = if is_chosen && !wants_least { middle[run] } else { high[run] };
        }
    }
}
