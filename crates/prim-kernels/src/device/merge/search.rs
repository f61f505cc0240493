//! Two ways to find how many of the first items of a merge come from each run.

use super::{Cut, Pass, Span, WAYS, source_of};
use crate::Comparator;
use crate::plain::zeroed;
use crate::wave::Group;
use simt::wave::{self, Fold};

pub(super) const TEAM_LANES: usize = 32;
pub(super) const TEAM: Group = Group::of(TEAM_LANES);

/// The cut before `rank`, by a binary search in the first `RUNS` runs at once. The rest are empty.
///
/// If fewer than `rank` items lie before the runs' middles, the least middle item is before the cut;
/// otherwise the greatest is not. Either way one run's range halves, for one read. The lower ends
/// never add up to more than `rank`, nor the upper ends to less, so the cut has exactly that many.
/// Neighbouring tiles start with the same reads, which the cache then serves.
#[inline(always)]
pub(super) fn by_thread<C: Comparator, const RUNS: usize>(
    pass: &Pass<C>,
    runs: [Span; WAYS],
    rank: usize,
) -> Cut {
    let mut low = [0; WAYS];
    let mut high: Cut = core::array::from_fn(|run| runs[run].len);
    let mut items = [zeroed::<C::Item>(); WAYS];
    let mut halved = None;
    loop {
        let middle: Cut = core::array::from_fn(|run| (low[run] + high[run]) / 2);
        let mut before = 0;
        for run in 0..RUNS {
            before += middle[run];
            if low[run] < high[run] && halved.is_none_or(|halved| halved == run as u32) {
                items[run] = source_of(pass.sources, run).read(runs[run].start + middle[run]);
            }
        }

        // Of equal items, that of the earlier run is the lesser.
        let (wants_least, mut best) = (before < rank, items[0]);
        halved = None;
        for run in 0..RUNS {
            if low[run] < high[run]
                && (halved.is_none() || pass.comparator.less(items[run], best) == wants_least)
            {
                (halved, best) = (Some(run as u32), items[run]);
            }
        }
        let Some(chosen) = halved else { return low };
        for run in 0..RUNS {
            let is_chosen = chosen == run as u32;
            low[run] = if is_chosen && wants_least { middle[run] + 1 } else { low[run] };
            high[run] = if is_chosen && !wants_least { middle[run] } else { high[run] };
        }
    }
}

/// The same cut for all lanes of a [`TEAM`], which waits for an eighth as many reads, one after another.
///
/// Each round divides the ranges into strides, and sorts the strides' last items. The `n`th of those
/// has `n` strides up to it, and less than one more in each other run. That settles all but three, so
/// under seven strides remain, and a quarter of the stride still leaves a lane for each.
///
/// The ends add up as in [`by_thread`], since only the number of strides on each side decides that.
#[inline(always)]
pub(super) fn by_team<C: Comparator>(pass: &Pass<C>, runs: [Span; WAYS], rank: usize) -> Cut {
    let mut low = [0; WAYS];
    let mut high: Cut = core::array::from_fn(|run| runs[run].len);
    // The teams of one wave must take the same number of rounds.
    let longest = (total(high) / TEAM_LANES * 2 + 1).ilog2();
    let mut log_stride = wave::fold(Fold::Max, longest);
    loop {
        let stride = 1 << log_stride;
        let (mut strides, mut own_run, mut own_end) = (0, 0, 0);
        let mut unsorted = [0u32; WAYS];
        for run in 0..WAYS {
            if let Some(before) = (TEAM.lane() as u32).checked_sub(strides) {
                let end = low[run] + ((before as usize + 1) << log_stride);
                (own_run, own_end) = (run as u32, runs[run].start + end);
            }
            let in_run = ((high[run] - low[run]) >> log_stride) as u32;
            unsorted[run] = (((1u64 << in_run) - 1) << strides) as u32;
            strides += in_run;
        }
        let mut last = [(zeroed::<C::Item>(), own_run)];
        if (TEAM.lane() as u32) < strides {
            last[0].0 = source_of(pass.sources, own_run as usize).read(own_end - 1);
        }
        TEAM.sort(&mut last, strides as usize, |(a, a_run), (b, b_run)| {
            let (earlier, later) = if a_run < b_run { (a, b) } else { (b, a) };
            pass.comparator.less(later, earlier) != (a_run < b_run)
        });

        // If the comparator answers two lanes differently, the sort loses a stride and doubles
        // another. Any order of the true strides keeps the cut within the runs.
        let (mut sorted, mut is_whole) = ([0; WAYS], true);
        for run in 0..WAYS {
            sorted[run] =
                TEAM.ballot(last[0].1 == run as u32 && (TEAM.lane() as u32) < strides) as u32;
            is_whole &= sorted[run].count_ones() == unsorted[run].count_ones();
        }

        let wanted = rank - total(low);
        let first = |items: usize| (1u64 << strides.min((items >> log_stride) as u32)) - 1;
        let (surely, maybe) =
            (first(wanted.saturating_sub((WAYS - 1) * (stride - 1))), first(wanted));
        for run in 0..WAYS {
            let lanes = if is_whole { sorted[run] } else { unsorted[run] };
            let items = |among: u64| ((lanes & among as u32).count_ones() as usize) << log_stride;
            high[run] = high[run].min(low[run] + items(maybe) + stride - 1);
            low[run] += items(surely);
        }
        if log_stride == 0 {
            return low;
        }
        log_stride = log_stride.saturating_sub(2);
    }
}

#[inline(always)]
fn total(cut: Cut) -> usize {
    let mut total = 0;
    for run in 0..WAYS {
        total += cut[run];
    }
    total
}
