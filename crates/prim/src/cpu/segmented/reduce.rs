//! Reductions of segments and of runs. Threads take groups of short ones, and share each long one.

use super::{Bounds, Keys, Runs, SHARE, take};
use crate::cpu::reduce::{leaf, tree};
use crate::cpu::simd::vectorised;
use crate::cpu::{for_each, join};
use prim_kernels::operator::Operator;
use std::ops::Range;

/// The total of `items`, the first of which is at `first`, by an operator that need not commute.
#[inline(always)]
fn total<Op: Operator>(items: &[Op::Item], first: usize, operator: Op) -> Option<Op::Total> {
    match (items.len() <= SHARE, Op::FLOAT_ZERO) {
        (true, Some(_)) => leaf(items, first, operator),
        (true, None) => operator.fold(items, first),
        (false, Some(_)) => tree(items, first, operator),
        (false, None) => total_by_halves(items, first, operator),
    }
}

fn total_by_halves<Op: Operator>(
    items: &[Op::Item],
    first: usize,
    operator: Op,
) -> Option<Op::Total> {
    let part = |items, first| {
        vectorised(
            #[inline(always)]
            || total(items, first, operator),
        )
    };
    let ((front, back), mut earlier, mut later) = (items.split_at(items.len() / 2), None, None);
    join(&mut || earlier = part(front, first), &mut || later = part(back, first + front.len()));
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
        vectorised(
            #[inline(always)]
            || {
                for (output, segment) in output.iter_mut().zip(segments.clone()) {
                    let (items, first) =
                        (bounds.items(segment..segment + 1), bounds.first_position(segment));
                    let origin = if bounds.is_local { first } else { 0 };
                    let finish = |total| operator.count_from(operator.finish(total), origin);
                    let total = total(&input[items], first, operator);
                    *output = total.map(finish).or(empty).unwrap_or(*output);
                }
            },
        );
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
    let shares = Runs::all(values.len(), &|items| keys.heads(items));
    let tasks = shares.iter().map(|runs| {
        (runs, take(&mut unique_keys, runs.count() * keys.width), take(&mut totals, runs.count()))
    });
    for_each(&mut tasks.collect::<Vec<_>>(), &|_, (runs, unique_keys, totals)| {
        vectorised(
            #[inline(always)]
            || {
                for (run, key) in unique_keys.chunks_exact_mut(keys.width).enumerate() {
                    let Range { start, end } = runs.items(run..run + 1);
                    key.copy_from_slice(&keys.bytes[start * keys.width..][..keys.width]);
                    let total = total(&values[start..end], start, operator);
                    totals[run] = total.map_or(totals[run], |total| operator.finish(total));
                }
            },
        );
    });
    shares.iter().map(Runs::count).sum()
}
