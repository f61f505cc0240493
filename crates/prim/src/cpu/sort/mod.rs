//! A stable radix sort. Large inputs are [partitioned](partition) into buckets that fit a core's cache,
//! and each bucket is sorted [there](in_cache). Both choose their digits from the range that the keys
//! really span, so leading bits that all keys share cost nothing. Keys that are in order
//! already are only read, and those of a narrow span are only [counted](tally).

mod buckets;
mod distribute;
mod in_cache;
mod network;
mod partition;
mod ranks;
mod rows;
mod tally;

use super::Io;
pub(super) use network::{LANES, LONGEST, Network};
use prim_kernels::Plain;
use prim_kernels::order::KeyOrder;
use ranks::Ranking;
pub(crate) use rows::copy;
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

/// The scratch of an argsort. Unless it `writes_keys`, they are sorted at the scratch's start.
pub(crate) fn argsort_scratch<K, I>(len: usize, writes_keys: bool) -> usize {
    key_bytes::<K>(if writes_keys { 0 } else { len }) + sort_scratch::<K, I>(len)
}

pub(super) fn key_bytes<K>(len: usize) -> usize {
    (len * size_of::<K>()).next_multiple_of(ALIGNMENT)
}

/// The most keys that a sort leaves to one thread.
pub(super) const ONE_THREAD: usize = in_cache::MAX_ROWS;

pub(crate) fn sort<O: KeyOrder>(
    mut keys: Io<'_, O::Bits>,
    order: O,
    bits: Range<u32>,
    scratch: &mut [u8],
) {
    let values = no_values(&mut keys);
    sort_pairs(keys, values, order, bits, scratch);
}

/// Values of no size, to go with `keys`.
pub(super) fn no_values<K: Plain>(keys: &mut Io<'_, K>) -> Io<'static, ()> {
    let len = keys.output().len();
    let nothing = || vec![(); len].leak();
    match keys {
        Io::InPlace(_) => Io::InPlace(nothing()),
        Io::Apart(..) => Io::Apart(nothing(), nothing()),
    }
}

/// The source, unless the sort is in place, and the target.
fn ends<'a, K, V>(
    keys: Io<'a, K>,
    values: Io<'a, V>,
) -> (Option<Rows<'a, K, V>>, RowsMut<'a, K, V>) {
    match (keys, values) {
        (Io::InPlace(keys), Io::InPlace(values)) => (None, RowsMut { keys, values }),
        (Io::Apart(keys, keys_out), Io::Apart(values, values_out)) => {
            (Some(Rows { keys, values }), RowsMut { keys: keys_out, values: values_out })
        }
        _ => unreachable!("no call sorts only its keys, or only its values, in place"),
    }
}

/// [`sort_pairs`] of each of the consecutive segments of `lengths`, which [suit](Network::suits) a network.
pub(super) fn sort_batch<O: KeyOrder, V: Plain>(
    (keys, values): (Io<'_, O::Bits>, Io<'_, V>),
    lengths: &[usize],
    (order, bits): (O, Range<u32>),
    network: &mut Network,
    scratch: &mut [u8],
) {
    network.sort(ends(keys, values), lengths, &Ranking::new(order, bits), scratch);
}

/// The keys and the values are either both in place, or both apart.
pub(crate) fn sort_pairs<O: KeyOrder, V: Plain>(
    keys: Io<'_, O::Bits>,
    values: Io<'_, V>,
    order: O,
    bits: Range<u32>,
    scratch: &mut [u8],
) {
    let (source, mut rows) = ends(keys, values);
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
