//! Sorts of segments. Threads take groups of short ones, and then share the sort of each long one.

use super::{Bounds, SHARE, take};
use crate::cpu::sort::{LANES, LONGEST, Network, ONE_THREAD, key_bytes, no_values, sort_batch};
use crate::cpu::{self, Io, for_each};
use prim_kernels::Plain;
use prim_kernels::bits::Bits;
use prim_kernels::device::segmented::partition_point;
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
    if bounds.count == 1 {
        return rest.take(bounds.items(0..1).len()).sort(order, bits, scratch);
    }
    // A segment is left to one thread if there is enough else to keep the others busy.
    let threads = rayon::current_num_threads();
    let longest = ONE_THREAD.max(bounds.items(0..bounds.count).len() / (4 * threads));
    let (mut groups, mut long) = (Vec::new(), Vec::new());
    // A group has the segments for a network's batch, if they are short enough for one.
    let mean = bounds.items(0..bounds.count).len() / bounds.count.max(1);
    let share = if mean <= LONGEST { SHARE.max(LANES * mean) } else { SHARE };
    for mut segments in bounds.groups_of(share) {
        // Only a group's last segment can be long.
        let last = bounds.items(segments.end - 1..segments.end).len();
        segments.end -= usize::from(last > longest);
        groups.push((rest.take(bounds.items(segments.clone()).len()), segments));
        if last > longest {
            long.push(rest.take(last));
        }
    }

    for_each(&mut groups, &|_, (rest, segments)| {
        let (mut room, mut network) = (Vec::<u64>::new(), Network::default());
        for first in segments.clone().step_by(LANES) {
            let lengths: [_; LANES] = std::array::from_fn(|lane| {
                let end = |ahead| segments.end.min(first + lane + ahead);
                bounds.items(end(0)..end(1)).len()
            });
            if network.suits(&lengths) {
                let (len, order) = (lengths.iter().sum(), (order, bits.clone()));
                let Rows { mut keys, values } = rest.take(len);
                let scratch = scratch_for::<O::Bits, V>(&mut room, len);
                match values {
                    Some(values) => {
                        sort_batch((keys, values), &lengths, order, &mut network, scratch)
                    }
                    None => {
                        let values = no_values(&mut keys);
                        sort_batch((keys, values), &lengths, order, &mut network, scratch);
                    }
                }
                continue;
            }
            for len in lengths.into_iter().filter(|&len| len != 0) {
                rest.take(len).sort(order, bits.clone(), scratch_for::<O::Bits, V>(&mut room, len));
            }
        }
    });
    for rows in long {
        rows.sort(order, bits.clone(), scratch);
    }
}

/// Grows `room` to the scratch of a sort of `len` items.
fn scratch_for<K, V>(room: &mut Vec<u64>, len: usize) -> &mut [u8] {
    let words = cpu::sort_scratch::<K, V>(len).div_ceil(size_of::<u64>());
    room.resize(words.max(room.len()), 0);
    bytemuck::cast_slice_mut(room)
}

/// Sorts copies of the keys, in `sorted` or in the [scratch](cpu::argsort_scratch), with their
/// positions.
pub(crate) fn argsort<O: KeyOrder, I: Bits>(
    keys: &[O::Bits],
    sorted: Option<&mut [O::Bits]>,
    indices: &mut [I],
    bounds: Bounds<'_>,
    order: O,
    bits: Range<u32>,
    mut scratch: &mut [u8],
) {
    let copy = sorted.unwrap_or_else(|| {
        &mut bytemuck::cast_slice_mut(take(&mut scratch, key_bytes::<O::Bits>(keys.len())))
            [..keys.len()]
    });
    let number = |start: usize, copy: &mut [O::Bits], mut indices: &mut [I]| {
        copy.copy_from_slice(&keys[start..][..copy.len()]);
        let mut segment = partition_point(0..bounds.count, |at| bounds.offset(at + 1) <= start);
        while !indices.is_empty() {
            let items = bounds.items(segment..segment + 1);
            let positions = start.saturating_sub(items.start)..items.len();
            let own = take(&mut indices, positions.len());
            own.iter_mut().zip(positions).for_each(|(index, at)| *index = I::truncate(at as u64));
            segment += 1;
        }
    };
    let span = bounds.items(0..bounds.count);
    let (start, own_copy, own_indices) = (span.start, &mut copy[span.clone()], &mut indices[span]);
    if own_copy.len() <= ONE_THREAD {
        number(start, own_copy, own_indices);
    } else {
        let mut shares =
            Vec::from_iter(own_copy.chunks_mut(SHARE).zip(own_indices.chunks_mut(SHARE)));
        for_each(&mut shares, &|share, (copy, indices)| {
            number(start + share * SHARE, copy, indices)
        });
    }
    sort(Io::InPlace(copy), Some(Io::InPlace(indices)), bounds, order, bits, scratch);
}

struct Rows<'a, K, V> {
    keys: Io<'a, K>,
    values: Option<Io<'a, V>>,
}

impl<K: Bits, V: Plain> Rows<'_, K, V> {
    fn sort<O: KeyOrder<Bits = K>>(self, order: O, bits: Range<u32>, scratch: &mut [u8]) {
        match self.values {
            None => cpu::sort(self.keys, order, bits, scratch),
            Some(values) => cpu::sort_pairs(self.keys, values, order, bits, scratch),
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
