//! Keys that are hard on sorts and selections, and the plain reference for their order.

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use fastrand::Rng;
use prim::Order;
use std::cmp::Ordering;

/// How many distributions [`keys`] has.
pub(crate) const DISTRIBUTIONS: usize = 12;

/// `len` keys, made from the low bytes of words of one distribution.
pub(crate) fn keys<K: Pod>(distribution: usize, len: usize, rng: &mut Rng) -> Vec<K> {
    let (bits, few) = (8 * size_of::<K>() as u32, [rng.u64(..), rng.u64(..), rng.u64(..), 0, 1]);
    let word = |at: usize| match distribution % DISTRIBUTIONS {
        0 => rng.u64(..),
        1 => few[0],
        2 => few[rng.usize(..few.len())],
        3 => at as u64,
        4 => (len - at) as u64,
        5 => rng.i64(-40..40) as u64,
        6 => 1 << rng.u32(..bits),
        7 => few[rng.usize(..2)].wrapping_add(rng.u64(..500)),
        8 if at == len / 2 => few[0],
        8 => rng.u64(..3000),
        9 => rng.u64(..) & rng.u64(..) & rng.u64(..),
        // As floats: both zeros, and NaNs of both signs.
        10 => [0, !0, !1, 1, rng.u64(..)][rng.usize(..5)] ^ rng.u64(..2) << (bits - 1),
        _ => match (rng.f64() + rng.f64() + rng.f64() - 1.5, bits) {
            (bell, 64) => bell.to_bits(),
            (bell, _) => ((bell as f32).to_bits() >> (32 - bits)).into(),
        },
    };
    (0..len).map(word).map(|word| pod_read_unaligned(&bytes_of(&word)[..size_of::<K>()])).collect()
}

/// The positions of `keys` in a stable sort.
pub(crate) fn ranking<K: PartialOrd>(keys: &[K], order: Order) -> Vec<usize> {
    let is_nan = |key: &K| key.partial_cmp(key).is_none();
    let ascending = |a: &K, b: &K| a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)));
    let direction = if order == Order::DESCENDING { Ordering::reverse } else { |it| it };
    let mut positions = Vec::from_iter(0..keys.len());
    positions.sort_by(|&a, &b| direction(ascending(&keys[a], &keys[b])));
    positions
}

/// Offsets for segments of these lengths, from `start` on.
pub(crate) fn offsets(start: usize, lengths: &[usize]) -> Vec<u32> {
    let ends =
        lengths.iter().scan(start, |end, len| Some(std::mem::replace(end, *end + len) + len));
    std::iter::once(start).chain(ends).map(|offset| offset as u32).collect()
}

/// Compares bits, and names only the first place that differs.
#[track_caller]
pub(crate) fn assert_same<T: Pod>(got: &[T], expected: &[T], case: &str) {
    assert_eq!(got.len(), expected.len(), "{case}");
    if let Some(at) = (0..got.len()).find(|&at| bytes_of(&got[at]) != bytes_of(&expected[at])) {
        let (got, expected) = (bytes_of(&got[at]), bytes_of(&expected[at]));
        panic!("{case}: place {at} has the bytes {got:x?}, not {expected:x?}");
    }
}
