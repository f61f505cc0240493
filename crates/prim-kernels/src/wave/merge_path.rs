//! A merge-path search by a whole wave.

use core::ops::Range;
use simt::wave;

/// [`block::merge_path`](crate::block::merge_path) with a probe on every lane, for runs in global
/// memory: it waits for a fifth as many reads, one after another.
///
/// All lanes give the same arguments, and all get the result.
#[inline(always)]
pub fn merge_path(
    taken: usize,
    first_len: usize,
    second_len: usize,
    second_is_less: impl Fn(usize, usize) -> bool,
) -> usize {
    let range = taken.saturating_sub(second_len)..taken.min(first_len);
    partition_point(range, |first| !second_is_less(first, taken - 1 - first))
}

/// The first of `range` that is not `before`, or its end. It is called like [`merge_path`].
#[inline(always)]
pub(crate) fn partition_point(range: Range<usize>, before: impl Fn(usize) -> bool) -> usize {
    let Range { start: mut low, end: mut high } = range;
    while low < high {
        let step = (high - low).div_ceil(super::present_lanes());
        let probe = low + (wave::lane() + 1) * step - 1;
        let passed = wave::ballot(probe < high && before(probe));
        low += passed.trailing_ones() as usize * step;
        high = high.min(low + step - 1);
    }
    low
}
