//! How a row's keys lie around a selected one.

use super::for_each;
use super::simd::vectorised;
use prim_kernels::bits::Bits;
use prim_kernels::comparator::NumberOrder;
use prim_kernels::device::quantile::successor::Tally;

/// The fewest keys that are worth a thread.
const SHARE: usize = 1 << 16;

/// The tally of each row of `row_len` items around its `selected` one.
pub(crate) fn tally_rows<B: Bits>(
    items: &[B],
    row_len: usize,
    selected: &[B],
    order: NumberOrder<B>,
) -> Vec<Tally<B>> {
    let (mut tallies, group_rows) = (vec![Tally::NONE; selected.len()], SHARE.div_ceil(row_len));
    for_each(&mut Vec::from_iter(tallies.chunks_mut(group_rows)), &|group, tallies| {
        for (row, tally) in (group * group_rows..).zip(tallies.iter_mut()) {
            *tally = tally_all(&items[row * row_len..][..row_len], order.key(selected[row]), order);
        }
    });
    tallies
}

fn tally_all<B: Bits>(items: &[B], selected: B, order: NumberOrder<B>) -> Tally<B> {
    if items.len() >= 2 * SHARE {
        let (front, back) = items.split_at(items.len() / 2);
        let mut halves = [(front, Tally::NONE), (back, Tally::NONE)];
        for_each(&mut halves, &|_, (items, tally)| *tally = tally_all(items, selected, order));
        return halves[0].1.join(halves[1].1);
    }
    let add = |tally: Tally<B>, &item| tally.join(Tally::of(order.key(item), selected));
    vectorised(
        #[inline(always)]
        || items.iter().fold(Tally::NONE, add),
    )
}
