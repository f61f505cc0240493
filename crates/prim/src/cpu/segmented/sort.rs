//! Sorts of segments. Threads take groups of short ones, and then share the sort of each long one.

use super::{Bounds, SHARE};
use crate::cpu::{self, Io, for_each};
use prim_kernels::Plain;
use prim_kernels::bits::Bits;
use prim_kernels::order::KeyOrder;
use std::ops::Range;

/// `scratch` is enough for a plain sort of all the items.
pub(crate) fn sort<O: KeyOrder, V: Plain>(
    keys: Io<'_, O::Bits>,
    values: Option<Io<'_, V>>,
    bounds: Bounds<'_>,
    order: O,
    bits: Range<u32>,
    scratch: &mut [u8],
) {
    let mut rest = Rows { keys, values };
    rest.take(bounds.offset(0));
    let (mut groups, mut long) = (Vec::new(), Vec::new());
    for mut segments in bounds.groups() {
        // Only a group's last segment can be long.
        let last = bounds.items(segments.end - 1..segments.end).len();
        segments.end -= usize::from(last > SHARE);
        groups.push((rest.take(bounds.items(segments.clone()).len()), segments));
        if last > SHARE {
            long.push(rest.take(last));
        }
    }

    let counted = O::Bits::truncate(((1u128 << bits.end) - (1 << bits.start)) as u64);
    for_each(&mut groups, &|_, (rest, segments)| {
        let mut pairs = Vec::new();
        for segment in segments.clone() {
            let rows = rest.take(bounds.items(segment..segment + 1).len());
            rows.sort_by_key(&mut pairs, |key| order.key(key) & counted);
        }
    });
    for Rows { keys, values } in long {
        match values {
            None => cpu::sort(keys, order, bits.clone(), scratch),
            Some(values) => cpu::sort_pairs(keys, values, order, bits.clone(), scratch),
        }
    }
}

struct Rows<'a, K, V> {
    keys: Io<'a, K>,
    values: Option<Io<'a, V>>,
}

impl<K: Bits, V: Plain> Rows<'_, K, V> {
    /// A stable sort on this thread, with `pairs` as its working room.
    fn sort_by_key(mut self, pairs: &mut Vec<(K, V)>, rank: impl Fn(K) -> K) {
        let Some(mut values) = self.values else {
            if let Io::Apart(keys, sorted) = &mut self.keys {
                sorted.copy_from_slice(keys);
            }
            return self.keys.output().sort_by_key(|&key| rank(key));
        };
        pairs.extend(self.keys.input().iter().copied().zip(values.input().iter().copied()));
        pairs.sort_by_key(|&(key, _)| rank(key));
        for (row, pair) in self.keys.output().iter_mut().zip(values.output()).zip(pairs.drain(..)) {
            (*row.0, *row.1) = pair;
        }
    }

    /// Takes off the first `len`.
    fn take(&mut self, len: usize) -> Self {
        fn front<'a, T: Plain>(rest: &mut Io<'a, T>, len: usize) -> Io<'a, T> {
            let front;
            (front, *rest) = std::mem::replace(rest, Io::InPlace(&mut [])).split_at(len);
            front
        }
        let values = self.values.as_mut().map(|values| front(values, len));
        Self { keys: front(&mut self.keys, len), values }
    }
}
