//! Integers with no values, where every segment is tiny: each lane sorts a whole segment in its
//! registers. Equal keys cannot be told apart, so a network of minima and maxima will do.

use super::Columns;
use crate::bits::Bits;
use crate::device::segmented::Segments;
use simt::{Arena, Shared, wave};

/// The most items in a tiny segment.
pub(crate) const TINY: usize = 16;

/// The pairs of places that Batcher's odd-even merge sort compares.
const NETWORK: [(usize, usize); 63] = {
    let (mut pairs, mut count) = ([(0, 0); 63], 0);
    let mut run = 1;
    while run < TINY {
        let mut gap = run;
        while gap > 0 {
            let mut low = gap % run;
            while low + gap < TINY {
                if (low - gap % run) & gap == 0 && low / (2 * run) == (low + gap) / (2 * run) {
                    pairs[count] = (low, low + gap);
                    count += 1;
                }
                low += 1;
            }
            gap /= 2;
        }
        run *= 2;
    }
    pairs
};

#[inline(always)]
fn sort_by_network<K: Bits>(keys: &mut [K; TINY]) {
    for step in 0..NETWORK.len() {
        let (low, high) = NETWORK[step];
        (keys[low], keys[high]) = (keys[low].min(keys[high]), keys[low].max(keys[high]));
    }
}

/// Whether these keys can be sorted this way, if their segments are tiny.
#[inline(always)]
pub(super) fn suits<B: Bits>(columns: &Columns<B>) -> bool {
    let has_only_keys = columns.values.is_none() && columns.indices.is_empty();
    has_only_keys && columns.window.len == 0 && columns.order.is_one_to_one()
}

#[inline(always)]
pub(super) const fn room<B>(arena: &mut Arena, threads: usize) -> Shared<B> {
    arena.take(threads * TINY)
}

/// Sorts this block's share of `segments`, in its [`room`]. Waves work alone.
#[inline(always)]
pub(super) fn sort<B: Bits>(columns: &Columns<B>, segments: Segments, room: Shared<B>) {
    let (threads, lanes, count) = (simt::block_threads(), wave::lanes(), segments.count());
    let room = room.slice(wave::index() * lanes * TINY, lanes * TINY);
    let (source, target) = (columns.keys, columns.sorted);
    // An integer's key is a mask away, in either direction.
    let flip = columns.order.key(B::ZERO);
    let place = |item: usize| item * lanes + wave::lane();

    let mut first = simt::block_index() * threads + wave::index() * lanes;
    while first < count {
        let offset = |segment: usize| segments.offset(count.min(segment + wave::lane()));
        let (start, end) = (offset(first), offset(first + 1));
        let base = wave::shuffle(start, 0);
        let (at, len) = ((start - base) as u32, (end - start) as u32);
        let total = wave::shuffle(at + len, lanes - 1);
        let is_present = |item| (place(item) as u32) < total;
        let (source, target) = (source.skip(base), target.skip(base));

        // The wave's segments are neighbours, and pass through workgroup memory together.
        let mut keys: [_; TINY] = core::array::from_fn(|item| match is_present(item) {
            true => source.read(place(item)),
            false => B::ZERO,
        });
        for item in 0..TINY {
            room.write(place(item), keys[item] ^ flip);
        }
        wave::sync();
        for item in 0..TINY {
            let is_own = (item as u32) < len;
            keys[item] = if is_own { room.read(at as usize + item) } else { B::MAX };
        }
        sort_by_network(&mut keys);
        for item in 0..TINY {
            if (item as u32) < len {
                room.write(at as usize + item, keys[item]);
            }
        }
        wave::sync();
        for item in 0..TINY {
            let item_of_key = room.read(place(item)) ^ flip;
            if is_present(item) {
                target.write(place(item), item_of_key);
            }
        }
        first += simt::grid_blocks() * threads;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A network that sorts all zeros and ones sorts everything.
    #[test]
    fn the_network_sorts() {
        for bits in 0..=u16::MAX {
            let mut keys = core::array::from_fn(|place| bits >> place & 1);
            sort_by_network(&mut keys);
            assert!(keys.is_sorted(), "{bits:016b}");
        }
    }
}
