//! A counting sort: the one loop that moves rows.

use super::rows::{Rows, RowsMut};
use crate::cpu::simd::prefetch;
use prim_kernels::Plain;

pub(super) const MAX_DIGIT_BITS: u32 = 12;
const MAX_DIGITS: usize = 1 << MAX_DIGIT_BITS;
const UNROLLED: usize = 8;

/// Moves `from` to `to`, stably, in the order of the rows' `digits`, which are below `radix`. Tells
/// `report` where each digit's rows end.
///
/// It is not inlined, which keeps its table off the stack of the recursions.
#[inline(never)]
pub(super) fn distribute<K: Plain, V: Plain>(
    from: Rows<'_, K, V>,
    to: RowsMut<'_, K, V>,
    digits: &[u16],
    radix: usize,
    report: &mut dyn FnMut(&[u32]),
) {
    let len = digits.len();
    assert!([from.keys.len(), from.values.len(), to.keys.len(), to.values.len()] == [len; 4]);
    let slot = |digit: u16| usize::from(digit) % MAX_DIGITS;
    let (groups, rest) = digits.as_chunks::<UNROLLED>();

    let mut places = [0u32; MAX_DIGITS];
    for (group, digits) in groups.iter().enumerate() {
        // The writes below are too scattered for the hardware to fetch ahead of.
        prefetch(to.keys.as_ptr().wrapping_add(group * UNROLLED));
        if size_of::<V>() != 0 {
            prefetch(to.values.as_ptr().wrapping_add(group * UNROLLED));
        }
        digits.iter().for_each(|&digit| places[slot(digit)] += 1);
    }
    rest.iter().for_each(|&digit| places[slot(digit)] += 1);
    let mut end = 0;
    for place in &mut places[..radix] {
        (*place, end) = (end, end + *place);
    }
    assert!(end as usize == len && len <= u32::MAX as usize);

    let mut next_place = |digit: u16| {
        let place = &mut places[slot(digit)];
        *place += 1;
        *place as usize - 1
    };
    let (keys, values) = (from.keys.chunks_exact(UNROLLED), from.values.chunks_exact(UNROLLED));
    for ((digits, keys), values) in groups.iter().zip(keys).zip(values) {
        let places = digits.map(&mut next_place);
        // SAFETY: every digit was counted, and the counts add up to `len`, so places are below it.
        unsafe {
            places.iter().zip(keys).for_each(|(&at, &key)| *to.keys.get_unchecked_mut(at) = key);
            let values = places.iter().zip(values);
            values.for_each(|(&at, &value)| *to.values.get_unchecked_mut(at) = value);
        }
    }
    for (row, &digit) in (len - rest.len()..).zip(rest) {
        let at = next_place(digit);
        (to.keys[at], to.values[at]) = (from.keys[row], from.values[row]);
    }
    report(&places[..radix]);
}
