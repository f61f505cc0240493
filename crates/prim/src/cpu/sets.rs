//! Set operations. Both arrays are cut before the same keys, and each thread takes a piece of both.

use super::for_each;
use prim_kernels::Comparator;
use prim_kernels::device::sets::Kept;
use std::hint::select_unpredictable;

/// The items of the longer array that one thread takes at a time.
const SHARE: usize = 1 << 16;

/// Writes as many of the kept items as there is room for, and gives the number of all.
pub(crate) fn combine_sets<C: Comparator>(
    [mut left, mut right]: [&[C::Item]; 2],
    mut output: &mut [C::Item],
    kept: Kept,
    comparator: C,
) -> usize {
    let longer = if left.len() < right.len() { right } else { left };
    if longer.len() <= SHARE {
        return walk([left, right], output, kept, comparator);
    }
    let mut pieces = Vec::new();
    for &key in longer.iter().step_by(SHARE).skip(1) {
        let before = |side: &[C::Item]| side.partition_point(|&item| comparator.less(item, key));
        let (lefts, rights) = (left.split_at(before(left)), right.split_at(before(right)));
        pieces.push([lefts.0, rights.0]);
        (left, right) = (lefts.1, rights.1);
    }
    pieces.push([left, right]);

    let mut counts = vec![0; pieces.len()];
    for_each(&mut counts, &|piece, count| *count = walk(pieces[piece], &mut [], kept, comparator));
    let parts = counts.iter().filter_map(|&count| output.split_off_mut(..count.min(output.len())));
    for_each(&mut Vec::from_iter(parts), &|piece, part| {
        walk(pieces[piece], part, kept, comparator);
    });
    counts.iter().sum()
}

/// [`combine_sets`] on one thread.
fn walk<C: Comparator>(
    [left, right]: [&[C::Item]; 2],
    output: &mut [C::Item],
    kept: Kept,
    comparator: C,
) -> usize {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while let (Some(&a), Some(&b)) = (left.get(i), right.get(j)) {
        // No branch depends on the order, which no processor could foresee.
        let is_lone_left = comparator.less(a, b);
        let is_lone_right = !is_lone_left & comparator.less(b, a);
        let keeps = is_lone_left & kept.lone_left
            | is_lone_right & kept.lone_right
            | !(is_lone_left | is_lone_right) & kept.paired;
        let mut dropped = a;
        if let Some(slot) = output.get_mut(count) {
            *select_unpredictable(keeps, slot, &mut dropped) =
                select_unpredictable(is_lone_right, b, a);
        }
        count += usize::from(keeps);
        (i, j) = (i + usize::from(!is_lone_right), j + usize::from(!is_lone_left));
    }
    for (rest, keeps) in [(&left[i..], kept.lone_left), (&right[j..], kept.lone_right)] {
        if keeps {
            output.iter_mut().skip(count).zip(rest).for_each(|(slot, &item)| *slot = item);
            count += rest.len();
        }
    }
    count
}
