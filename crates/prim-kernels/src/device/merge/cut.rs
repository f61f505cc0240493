//! The first launch of a pass, which finds where each tile ends in every run.

use super::search::{self, TEAM, TEAM_LANES};
use super::{Cut, Pass, Share, Span, WAYS};
use crate::config::MergeConfig;
use crate::{Comparator, wave};
use simt::KernelInfo;

/// The parameters of [`run`].
pub type Params<C> = Pass<C>;

/// Small blocks spread these scattered reads over all compute units.
const THREADS: usize = 64;

/// The cuts that a block finds with a team of lanes for each. That is soonest, but reads the most.
pub const TEAMS: usize = THREADS / TEAM_LANES;

/// Whether the kernel has teams for these keys. With keys of two or eight bytes they were slower.
pub const fn has_teams<C: Comparator>() -> bool {
    size_of::<C::Item>() == 4
}

/// This kernel's shape. The grid needs a thread for each cut, and uses [`TEAMS`] if it has enough.
pub const fn info<C>(_: MergeConfig) -> KernelInfo {
    KernelInfo::new(THREADS).with_config([THREADS])
}

/// Finds this block's share of the cuts.
#[inline(always)]
pub fn run<C: Comparator>(pass: &Params<C>, _: MergeConfig) {
    if has_teams::<C>() && simt::grid_blocks() * TEAMS >= pass.cuts.len() {
        let tile = simt::block_index() * TEAMS + TEAM.index();
        let share = pass.share(tile);
        let (runs, rank) = share.map_or(([Span::EMPTY; WAYS], 0), |it| (it.runs, it.ranks.end()));
        let cut = search::by_team(pass, runs, rank);
        if share.is_some() && TEAM.lane() == 0 {
            pass.cuts.write(tile, cut);
        }
        return;
    }
    let tile = simt::block_index() * THREADS + simt::thread_index();
    if let Some(Share { runs, ranks }) = pass.share(tile) {
        let cut = match pass.run_tiles {
            0 => search::by_thread::<C, 2>(pass, runs, ranks.end()),
            _ => search::by_thread::<C, WAYS>(pass, runs, ranks.end()),
        };
        pass.cuts.write(tile, cut);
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
