//! Reduction as a tree whose shape depends on the length alone, so that float sums repeat.

use super::join;
use super::simd::vectorised;
use prim_kernels::operator::Operator;

/// The most bytes that one thread takes at a time.
const LEAF_BYTES: usize = 512 << 10;
/// Running totals of an operator that rounds, which the compiler may not regroup into vectors itself.
const LANES: usize = 32;

pub(crate) fn reduce<Op: Operator>(input: &[Op::Item], operator: Op) -> Option<Op::Total> {
    tree(input, 0, operator)
}

pub(super) fn tree<Op: Operator>(
    items: &[Op::Item],
    start: usize,
    operator: Op,
) -> Option<Op::Total> {
    if size_of_val(items) <= LEAF_BYTES || items.len() < 2 {
        return vectorised(
            #[inline(always)]
            || leaf(items, start, operator),
        );
    }
    let (front, back) = items.split_at(items.len() / 2);
    let (mut earlier, mut later) = (None, None);
    join(&mut || earlier = tree(front, start, operator), &mut || {
        later = tree(back, start + front.len(), operator);
    });
    operator.merge(earlier, later)
}

#[inline(always)]
fn leaf<Op: Operator>(items: &[Op::Item], start: usize, operator: Op) -> Option<Op::Total> {
    let (rows, rest) = items.as_chunks::<LANES>();
    if !Op::ROUNDS || rows.is_empty() {
        return in_order(items, start, operator);
    }
    let mut lanes: [_; LANES] = std::array::from_fn(|at| operator.lift(rows[0][at], start + at));
    for (row, items) in rows.iter().enumerate().skip(1) {
        for (lane, (total, &item)) in lanes.iter_mut().zip(items).enumerate() {
            *total = operator.combine(*total, operator.lift(item, start + row * LANES + lane));
        }
    }
    let total = lanes.into_iter().reduce(|a, b| operator.combine(a, b));
    operator.merge(total, in_order(rest, start + rows.len() * LANES, operator))
}

/// The total of `items`, the first of which is at `start`, from left to right.
#[inline(always)]
pub(super) fn in_order<Op: Operator>(
    items: &[Op::Item],
    start: usize,
    operator: Op,
) -> Option<Op::Total> {
    let (&first, rest) = items.split_first()?;
    let mut total = operator.lift(first, start);
    for (at, &item) in rest.iter().enumerate() {
        total = operator.combine(total, operator.lift(item, start + 1 + at));
    }
    Some(total)
}
