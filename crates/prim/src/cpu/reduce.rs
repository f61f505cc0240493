//! Reduction as a tree whose shape depends on the length alone, so that float sums repeat.

use super::join;
use super::simd::{vectorised, widely_vectorised};
use bytemuck::Zeroable;
use prim_kernels::operator::Operator;

/// The most bytes that one thread takes at a time.
const LEAF_BYTES: usize = 512 << 10;
/// Running totals of an operator that rounds, which the compiler may not regroup into vectors itself.
const LANES: usize = 32;
/// The items that a lane adds before it starts afresh. A sum's error grows with its longest chain.
const CHAIN: usize = 64;

pub(crate) fn reduce<Op: Operator>(input: &[Op::Item], operator: Op) -> Option<Op::Total> {
    tree(input, 0, operator)
}

/// The total of `items`, the first of which is at `start`, by an operator that commutes.
pub(super) fn tree<Op: Operator>(
    items: &[Op::Item],
    start: usize,
    operator: Op,
) -> Option<Op::Total> {
    if size_of_val(items) <= LEAF_BYTES || items.len() < 2 {
        if Op::WRAPPING_SUM || Op::FLOAT_ZERO.is_some() {
            return widely_vectorised(
                #[inline(always)]
                || leaf(items, start, operator),
            );
        }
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

/// [`tree`] on this thread.
#[inline(always)]
pub(super) fn leaf<Op: Operator>(
    items: &[Op::Item],
    start: usize,
    operator: Op,
) -> Option<Op::Total> {
    let (rows, rest) = items.as_chunks::<LANES>();
    if Op::WRAPPING_SUM && !items.is_empty() {
        // From zero, so that the vectors lie as the items do.
        let add = |total, (at, &item)| operator.combine(total, operator.lift(item, start + at));
        return Some(items.iter().enumerate().fold(Zeroable::zeroed(), add));
    }
    if !Op::ROUNDS || rows.is_empty() {
        return operator.fold(items, start);
    }
    let mut lanes = chains(&rows[..CHAIN.min(rows.len())], start, operator);
    for (index, rows) in rows.chunks(CHAIN).enumerate().skip(1) {
        let later = chains(rows, start + index * CHAIN * LANES, operator);
        for lane in 0..LANES {
            lanes[lane] = operator.combine(lanes[lane], later[lane]);
        }
    }
    let lanes: [_; 16] = halve(&lanes, operator);
    let lanes: [_; 8] = halve(&lanes, operator);
    let lanes: [_; 4] = halve(&lanes, operator);
    let [first, second] = halve(&lanes, operator);
    let rest = operator.fold(rest, start + rows.len() * LANES);
    operator.merge(Some(operator.combine(first, second)), rest)
}

/// The total of each lane of `rows`, of which there is at least one.
#[inline(always)]
fn chains<Op: Operator>(
    rows: &[[Op::Item; LANES]],
    start: usize,
    operator: Op,
) -> [Op::Total; LANES] {
    // Loops, since `array::from_fn` is not always inlined, and would then lose the wide vectors.
    let mut lanes = [Zeroable::zeroed(); LANES];
    for (lane, (total, &item)) in lanes.iter_mut().zip(&rows[0]).enumerate() {
        *total = operator.lift(item, start + lane);
    }
    for (row, items) in rows.iter().enumerate().skip(1) {
        for (lane, (total, &item)) in lanes.iter_mut().zip(items).enumerate() {
            *total = operator.combine(*total, operator.lift(item, start + row * LANES + lane));
        }
    }
    lanes
}

#[inline(always)]
fn halve<Op: Operator, const HALF: usize>(lanes: &[Op::Total], operator: Op) -> [Op::Total; HALF] {
    let mut halved = [Zeroable::zeroed(); HALF];
    for lane in 0..HALF {
        halved[lane] = operator.combine(lanes[lane], lanes[HALF + lane]);
    }
    halved
}
