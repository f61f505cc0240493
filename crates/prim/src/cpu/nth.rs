//! Finds the key of one rank in about one read, and splits the items around it as a GPU does.
//!
//! A sample gives two keys that very likely have it between them, as in Floyd and Rivest's selection.
//! The read then counts the keys outside those, and collects the few inside.

use super::select::{WORD, bits, pack, split_in_three};
use super::simd::{prefetch_next_page, vectorised};
use prim_kernels::Comparator;
use prim_kernels::bits::Bits;
use prim_kernels::comparator::NumberOrder;

/// The fewest keys that are worth a thread.
const MIN_SHARE: usize = 1 << 16;
/// Of fewer keys, a sample leaves too many to pay.
const SAMPLED: usize = 1 << 10;
/// The golden ratio's fraction, whose multiples line up with no period of the data.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The key of a rank.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pivot<B> {
    pub(super) key: B,
    /// How many keys are less.
    pub(super) less: usize,
}

/// Partitions `items` stably around the one of `rank`, or the last, as far as `target` and `origins` reach.
pub(crate) fn split_at_rank<B: Bits, I: Bits>(
    items: &[B],
    target: &mut [B],
    origins: &mut [I],
    rank: usize,
    order: NumberOrder<B>,
) {
    let Some(last) = items.len().checked_sub(1) else { return };
    let Pivot { key, .. } = pivot(items, rank.min(last), order, &mut Vec::new());
    split_in_three(
        items,
        #[inline(always)]
        |at| {
            let (keys, present) = keys_of(&items[at], order);
            let less = pack(keys.iter().map(|&other| other < key));
            [less & present, pack(keys.iter().map(|&other| other == key)) & present]
        },
        target,
        origins,
    );
}

/// The keys of one to [`WORD`] items, and a bit for each of those.
#[inline(always)]
fn keys_of<B: Bits>(items: &[B], order: NumberOrder<B>) -> ([B; WORD], u64) {
    let mut keys = items
        .first_chunk()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|at| items.get(at).copied().unwrap_or(B::ZERO)));
    order.encode_all(&mut keys);
    (keys, u64::MAX >> (WORD - items.len()))
}

/// The key of `rank`, which `items` has. `keys` is memory that calls can share.
pub(super) fn pivot<B: Bits>(
    items: &[B],
    rank: usize,
    order: NumberOrder<B>,
    keys: &mut Vec<B>,
) -> Pivot<B> {
    if items.len() < SAMPLED {
        keys.resize(items.len(), B::ZERO);
        vectorised(
            #[inline(always)]
            || keys.iter_mut().zip(items).for_each(|(key, &item)| *key = order.key(item)),
        );
        return select(keys, rank);
    }
    let bracket = likely_bracket(items, rank, order, keys);
    pivot_from(bracket, items, rank, order, keys)
}

/// A bracket that misses the rank costs a second read, which collects all the keys on that side.
fn pivot_from<B: Bits>(
    [mut low, mut high]: [B; 2],
    items: &[B],
    rank: usize,
    order: NumberOrder<B>,
    keys: &mut Vec<B>,
) -> Pivot<B> {
    loop {
        let [under_low, to_low, to_high] = sift_all(items, [low, high], order, keys);
        let under_high = to_low + keys.len();
        (low, high) = match rank {
            _ if rank < under_low => (B::ZERO, low),
            _ if rank < to_low => return Pivot { key: low, less: under_low },
            _ if rank < under_high => {
                let Pivot { key, less } = select(keys, rank - to_low);
                return Pivot { key, less: to_low + less };
            }
            _ if rank < to_high => return Pivot { key: high, less: under_high },
            _ => (high, B::MAX),
        };
    }
}

fn select<B: Bits>(keys: &mut [B], rank: usize) -> Pivot<B> {
    let (before, &mut key, _) = keys.select_nth_unstable(rank);
    Pivot { key, less: before.iter().filter(|&&other| other < key).count() }
}

/// Two keys, each at least four standard deviations from where the rank falls in a sample.
fn likely_bracket<B: Bits>(
    items: &[B],
    rank: usize,
    order: NumberOrder<B>,
    sample: &mut Vec<B>,
) -> [B; 2] {
    // A sample of this size costs about as much as the keys that it leaves.
    let stratum_len = 2 << (items.len().ilog2() / 3);
    sample.clear();
    sample.extend(items.chunks(stratum_len).zip(1u64..).map(|(stratum, number)| {
        order.key(stratum[(number.wrapping_mul(GOLDEN) >> 32) as usize % stratum.len()])
    }));
    let (place, margin) = (rank / stratum_len, 2 * sample.len().isqrt());
    let (rest, high) = match place + margin < sample.len() {
        true => {
            let (before, &mut high, _) = sample.select_nth_unstable(place + margin);
            (before, high)
        }
        false => (&mut sample[..], B::MAX),
    };
    [place.checked_sub(margin).map_or(B::ZERO, |low| *rest.select_nth_unstable(low).1), high]
}

/// [`sift`], on every thread that is worth it.
fn sift_all<B: Bits>(
    items: &[B],
    bracket: [B; 2],
    order: NumberOrder<B>,
    inside: &mut Vec<B>,
) -> [usize; 3] {
    inside.clear();
    if items.len() < 2 * MIN_SHARE {
        return sift(items, bracket, order, inside);
    }
    let share_len = items.len().div_ceil(rayon::current_num_threads()).max(MIN_SHARE);
    let mut shares =
        Vec::from_iter(items.chunks(share_len).map(|items| (items, Vec::new(), [0; 3])));
    super::for_each(&mut shares, &|_, (items, inside, counts)| {
        *counts = sift(items, bracket, order, inside);
    });
    shares.iter().for_each(|share| inside.extend(&share.1));
    std::array::from_fn(|kind| shares.iter().map(|share| share.2[kind]).sum())
}

/// Adds the keys strictly between `low` and `high` to `inside`. Returns how many are under `low`, at
/// most `low`, and at most `high`: so ties with either cost no memory.
fn sift<B: Bits>(
    items: &[B],
    [low, high]: [B; 2],
    order: NumberOrder<B>,
    inside: &mut Vec<B>,
) -> [usize; 3] {
    vectorised(
        #[inline(always)]
        || {
            let mut totals = [0; 3];
            for items in items.chunks(WORD) {
                prefetch_next_page(items);
                // Counters as wide as the keys stay in the same lanes.
                let ((keys, present), mut counts) = (keys_of(items, order), [B::ZERO; 3]);
                for &key in &keys[..items.len()] {
                    for (count, passes) in
                        counts.iter_mut().zip([key < low, key <= low, key <= high])
                    {
                        *count = count.wrapping_add(B::truncate(passes.into()));
                    }
                }
                totals
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(total, count)| *total += count.into() as usize);
                if counts[1] != counts[2] {
                    let marks = pack(keys.iter().map(|&key| (low < key) & (key < high)));
                    inside.extend(bits(marks & present).map(|at| keys[at]));
                }
            }
            totals
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use prim_kernels::bits::Encoding;

    #[test]
    fn any_bracket_finds_the_pivot() {
        let (mut rng, order) =
            (fastrand::Rng::with_seed(1), NumberOrder::new(Encoding::Unsigned, false, 0..8));
        for len in [1, 70, 1500, 2 * MIN_SHARE + 77] {
            let items = Vec::from_iter((0..len).map(|_| rng.u8(..) | rng.u8(..) & rng.u8(..)));
            let mut sorted = items.clone();
            sorted.sort_unstable();
            for rank in [0, len / 9, len / 2, len - 1] {
                let key = sorted[rank];
                let expected = Pivot { key, less: sorted.partition_point(|&other| other < key) };
                assert_eq!(pivot(&items, rank, order, &mut Vec::new()), expected);
                for bracket in
                    [[0, 0], [3, 9], [0, key], [key, key], [key, 255], [250, 254], [255, 255]]
                {
                    let found = pivot_from(bracket, &items, rank, order, &mut Vec::new());
                    assert_eq!(found, expected, "rank {rank} of {len}, from {bracket:?}");
                }
            }
        }
    }
}
