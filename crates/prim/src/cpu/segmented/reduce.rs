//! Reductions of segments and of runs.

use super::{Bounds, Heads, Keys, SHARE, Share, take};
use crate::cpu::reduce::in_order;
use crate::cpu::{for_each, join};
use prim_kernels::operator::Operator;
use std::ops::Range;

/// The total of `input[items]`, by an operator that need not commute.
#[inline]
pub(super) fn total<Op: Operator>(
    input: &[Op::Item],
    items: Range<usize>,
    operator: Op,
) -> Option<Op::Total> {
    if items.len() <= SHARE {
        return in_order(&input[items.clone()], items.start, operator);
    }
    let (middle, mut earlier, mut later) = (items.start + items.len() / 2, None, None);
    join(&mut || earlier = total(input, items.start..middle, operator), &mut || {
        later = total(input, middle..items.end, operator);
    });
    operator.merge(earlier, later)
}

pub(crate) fn reduce<Op: Operator>(
    input: &[Op::Item],
    bounds: Bounds<'_>,
    mut output: &mut [Op::Output],
    empty: Option<Op::Output>,
    operator: Op,
) {
    let with_output = |segments: Range<usize>| (take(&mut output, segments.len()), segments);
    let mut tasks: Vec<_> = bounds.groups().into_iter().map(with_output).collect();
    for_each(&mut tasks, &|_, (output, segments)| {
        for (output, segment) in output.iter_mut().zip(segments.clone()) {
            let total = total(input, bounds.items(segment..segment + 1), operator);
            let finish =
                |total| operator.count_from(operator.finish(total), bounds.origin(segment));
            *output = total.map(finish).or(empty).unwrap_or(*output);
        }
    });
}

/// Keeps as many runs as there are `totals`, and returns the number of all runs.
pub(crate) fn reduce_runs<Op: Operator>(
    keys: Keys<'_>,
    values: &[Op::Item],
    mut unique_keys: &mut [u8],
    mut totals: &mut [Op::Output],
    operator: Op,
) -> usize {
    struct Task<'a, Op: Operator> {
        share: &'a Share,
        keys: &'a mut [u8],
        totals: &'a mut [Op::Output],
        /// The totals of the items before the first head, and of those from the last on.
        ends: [Option<Op::Total>; 2],
    }
    let shares = Share::all(0..values.len(), Heads::Keys(keys));
    let tasks = shares.iter().map(|share| Task::<Op> {
        share,
        keys: take(&mut unique_keys, share.heads.len() * keys.width),
        totals: take(&mut totals, share.heads.len()),
        ends: [None; 2],
    });
    let mut tasks: Vec<_> = tasks.collect();
    for_each(&mut tasks, &|_, Task { share, keys: unique_keys, totals, ends: [leading, last] }| {
        *leading = total(values, share.leading(), operator);
        for (run, key) in unique_keys.chunks_exact_mut(keys.width).enumerate() {
            key.copy_from_slice(&keys.bytes[share.heads[run] * keys.width..][..keys.width]);
            *last = total(values, share.run(run), operator);
            totals[run] = last.map_or(totals[run], |total| operator.finish(total));
        }
    });

    // A share's last run may go on in later ones.
    let mut open: Option<(&mut Op::Output, Op::Total)> = None;
    for Task { share, totals, ends: [leading, last], .. } in tasks {
        if let (Some((output, total)), Some(leading)) = (&mut open, leading) {
            *total = operator.combine(*total, leading);
            **output = operator.finish(*total);
        }
        if let Some(run) = share.heads.len().checked_sub(1) {
            open = totals.get_mut(run).zip(last);
        }
    }
    shares.iter().map(|share| share.heads.len()).sum()
}
