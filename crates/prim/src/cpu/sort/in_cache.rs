//! Sorts rows that fit a core's cache, on one thread.
//!
//! Counting passes, least significant first, order the rows by enough leading bits that few still
//! tie. Those few are then found by being out of order, so wide keys cost little more than narrow.

use super::distribute::{MAX_DIGIT_BITS, distribute};
use super::ranks::{self, Digit, Ranks};
use super::rows::RowsMut;
use prim_kernels::Plain;
use prim_kernels::bits::Bits;

pub(super) const MAX_ROWS: usize = 1 << 17;
/// The most rows to sort by insertion.
const FEW: usize = 24;
/// Leading bits to order by, beyond those that it takes to number the rows.
const SPARE_BITS: u32 = 5;

/// `spare` and `digits` are at least as long as `rows`.
pub(super) fn sort<K: Bits, V: Plain>(
    mut rows: RowsMut<'_, K, V>,
    mut spare: RowsMut<'_, K, V>,
    digits: &mut [u16],
    ranks: &dyn Ranks<K>,
) {
    if rows.len() <= FEW {
        return insertion_sort(rows, ranks);
    }
    if ranks.first_descent(rows.keys).is_none() {
        return;
    }
    let bounds = ranks.bounds(rows.keys);
    let (width, (base, top)) = (ranks::width(&bounds), bounds.into_inner());
    let row_bits = rows.len().ilog2();
    let max_digit_bits = (row_bits + 1).min(MAX_DIGIT_BITS);
    let passes = width.min(row_bits + SPARE_BITS).div_ceil(max_digit_bits);
    let digit_bits = width.min(row_bits + 2 * SPARE_BITS).div_ceil(passes).min(max_digit_bits);
    let ignored = width.saturating_sub(passes * digit_bits);

    let (mut spare, digits) = (spare.slice(0..rows.len()), &mut digits[..rows.len()]);
    if passes % 2 == 1 {
        spare.copy_from(rows.as_rows());
    }
    for pass in 0..passes {
        let (shift, mask) = (ignored + pass * digit_bits, (1 << digit_bits) - 1);
        let (from, to) = match (passes - pass) % 2 {
            1 => (spare.as_rows(), rows.reborrow()),
            _ => (rows.as_rows(), spare.reborrow()),
        };
        ranks.digits(from.keys, Digit { base, top, shift, mask }, digits);
        distribute(from, to, digits, 1 << digit_bits, &mut |_| ());
    }

    if ignored != 0 {
        sort_ties(rows, spare, digits, ranks, base, ignored);
    }
}

/// Finishes rows that are in the order of their ranks above `base`, but for so many `ignored` low bits.
pub(super) fn sort_ties<K: Bits, V: Plain>(
    mut rows: RowsMut<'_, K, V>,
    mut spare: RowsMut<'_, K, V>,
    digits: &mut [u16],
    ranks: &dyn Ranks<K>,
    base: K,
    ignored: u32,
) {
    let (leading, mut sorted) = (|key| ranks.rank(key).wrapping_sub(base) >> ignored, 0);
    while let Some(descent) = ranks.first_descent(&rows.keys[sorted..]) {
        let (before, after) = rows.keys.split_at(sorted + descent);
        let shared = leading(after[0]);
        let is_tied = |&&key: &&K| leading(key) == shared;
        let start = before.len() - before.iter().rev().take_while(is_tied).count();
        sorted = before.len() + after.iter().take_while(is_tied).count();
        sort(rows.slice(start..sorted), spare.reborrow(), digits, ranks);
    }
}

fn insertion_sort<K: Bits, V: Plain>(rows: RowsMut<'_, K, V>, ranks: &dyn Ranks<K>) {
    let RowsMut { keys, values } = rows;
    let mut sorted = [K::ZERO; FEW];
    for next in 0..keys.len() {
        let (row, mut at) = ((ranks.rank(keys[next]), keys[next], values[next]), next);
        while at > 0 && row.0 < sorted[at - 1] {
            (sorted[at], keys[at], values[at]) = (sorted[at - 1], keys[at - 1], values[at - 1]);
            at -= 1;
        }
        (sorted[at], keys[at], values[at]) = row;
    }
}
