//! Dividing a merge, so that each thread or block can make its part alone.

use core::ops::{Add, Range, Shr, Sub};

/// How many of the first `taken` items of a stable merge come from the first of two sorted runs.
///
/// `second_is_less(i, j)` says whether item `j` of the second run is less than item `i` of the
/// first. Whatever it answers, it is asked only about items that exist, and the result takes no
/// more from either run than it has. `taken` must be at most the sum of the lengths.
///
/// Any thread may call it alone. `I` is `usize`, or `u32` where that is enough and so faster.
///
/// ```
/// let (first, second) = ([1, 3, 3, 7], [2, 3, 9]);
/// assert_eq!(prim_kernels::block::merge_path(4, 4, 3, |i: usize, j| second[j] < first[i]), 3);
/// ```
#[inline(always)]
pub fn merge_path<I>(
    taken: I,
    first_len: I,
    second_len: I,
    second_is_less: impl Fn(I, I) -> bool,
) -> I
where
    I: Copy + Ord + From<u8> + Add<Output = I> + Sub<Output = I> + Shr<Output = I>,
{
    let one = I::from(1);
    let (mut low, mut high) = (taken - taken.min(second_len), taken.min(first_len));
    while low < high {
        let middle = (low + high) >> one;
        if second_is_less(middle, taken - one - middle) {
            high = middle;
        } else {
            low = middle + one;
        }
    }
    low
}

/// Merges `N` keys from the starts of two runs of places, and gives `emit` each one's number, the key
/// and its place.
///
/// Each step has one read and no branch. So once a run is spent, `key` is asked about up to `N + 1`
/// places past its end, and must answer with some real key.
#[inline(always)]
pub(crate) fn merge_steps<K: Copy, const N: usize>(
    Range { start: mut first, end: first_end }: Range<u32>,
    Range { start: mut second, end: second_end }: Range<u32>,
    key: impl Fn(u32) -> K,
    less: impl Fn(K, K) -> bool,
    mut emit: impl FnMut(usize, K, u32),
) {
    let (mut first_key, mut second_key) = (key(first), key(second));
    for item in 0..N {
        let takes_second =
            (second < second_end) & ((first >= first_end) | less(second_key, first_key));
        let place = if takes_second { second } else { first };
        emit(item, if takes_second { second_key } else { first_key }, place);
        let (next, next_key) = (place + 1, key(place + 1));
        (first, first_key) = if takes_second { (first, first_key) } else { (next, next_key) };
        (second, second_key) = if takes_second { (next, next_key) } else { (second, second_key) };
    }
}
