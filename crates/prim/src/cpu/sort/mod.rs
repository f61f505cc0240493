//! A stable radix sort. Large inputs are [partitioned](partition) into buckets that fit a core's cache,
//! and each bucket is sorted [there](in_cache). Both choose their digits from the range that the keys
//! really span, so leading bits that all keys share cost nothing.

mod buckets;
mod distribute;
mod in_cache;
mod partition;
mod ranks;
mod rows;

use super::{Io, for_each};
use prim_kernels::Plain;
use prim_kernels::bits::Bits;
use prim_kernels::order::KeyOrder;
use ranks::Ranking;
use rows::{Rows, RowsMut};
use std::ops::Range;

/// Of the parts of the scratch.
const ALIGNMENT: usize = 64;
/// Rows that one thread copies or scans at a time.
const SHARE: usize = 1 << 17;

/// The scratch of [`sort_pairs`], or with values of `()`, of [`sort`].
pub(crate) fn sort_scratch<K, V>(len: usize) -> usize {
    digit_bytes(len) + len * (size_of::<K>() + size_of::<V>()) + align_of::<V>()
}

fn digit_bytes(len: usize) -> usize {
    (len.min(in_cache::MAX_ROWS) * size_of::<u16>()).next_multiple_of(ALIGNMENT)
}

pub(crate) fn argsort_scratch<K, I>(len: usize) -> usize {
    (len * size_of::<K>()).next_multiple_of(ALIGNMENT) + sort_scratch::<K, I>(len)
}

pub(crate) fn sort<O: KeyOrder>(
    mut keys: Io<'_, O::Bits>,
    order: O,
    bits: Range<u32>,
    scratch: &mut [u8],
) {
    let (from, mut to) = ([(); usize::MAX], [(); usize::MAX]);
    let len = keys.output().len();
    let values = match keys {
        Io::InPlace(_) => Io::InPlace(&mut to[..len]),
        Io::Apart(..) => Io::Apart(&from[..len], &mut to[..len]),
    };
    sort_pairs(keys, values, order, bits, scratch);
}

/// The keys and the values are either both in place, or both apart.
pub(crate) fn sort_pairs<O: KeyOrder, V: Plain>(
    keys: Io<'_, O::Bits>,
    values: Io<'_, V>,
    order: O,
    bits: Range<u32>,
    scratch: &mut [u8],
) {
    let (source, mut rows) = match (keys, values) {
        (Io::InPlace(keys), Io::InPlace(values)) => (None, RowsMut { keys, values }),
        (Io::Apart(keys, keys_out), Io::Apart(values, values_out)) => {
            (Some(Rows { keys, values }), RowsMut { keys: keys_out, values: values_out })
        }
        _ => unreachable!("no call sorts only its keys, or only its values, in place"),
    };
    let (digits, scratch) = scratch.split_at_mut(digit_bytes(rows.len()));
    let (spare, ranks) = (RowsMut::in_scratch(scratch, rows.len()), Ranking::new(order, bits));
    if rows.len() > in_cache::MAX_ROWS {
        return partition::sort(source, rows, spare, &ranks);
    }
    if let Some(source) = source {
        rows.copy_from(source);
    }
    in_cache::sort(rows, spare, bytemuck::cast_slice_mut(digits), &ranks);
}

pub(crate) fn argsort<O: KeyOrder, I: Bits>(
    keys: &[O::Bits],
    indices: &mut [I],
    order: O,
    bits: Range<u32>,
    scratch: &mut [u8],
) {
    let (copy, scratch) = scratch.split_at_mut(size_of_val(keys).next_multiple_of(ALIGNMENT));
    let copy = &mut bytemuck::cast_slice_mut(copy)[..keys.len()];
    if keys.len() <= SHARE {
        number_rows(keys, 0, copy, indices);
    } else {
        let mut shares = Vec::from_iter(copy.chunks_mut(SHARE).zip(indices.chunks_mut(SHARE)));
        for_each(&mut shares, &|share, (copy, indices)| {
            number_rows(keys, share * SHARE, copy, indices)
        });
    }
    sort_pairs(Io::InPlace(copy), Io::InPlace(indices), order, bits, scratch);
}

fn number_rows<K: Bits, I: Bits>(keys: &[K], start: usize, copy: &mut [K], indices: &mut [I]) {
    copy.copy_from_slice(&keys[start..][..copy.len()]);
    (start..).zip(indices).for_each(|(at, index)| *index = I::truncate(at as u64));
}
