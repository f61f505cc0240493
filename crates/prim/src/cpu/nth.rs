//! Radix select, with the same result as on a GPU.

use prim_kernels::bits::Bits;
use prim_kernels::comparator::NumberOrder;
use prim_kernels::device::nth::{DIGITS, Pivot, Sieve, passes};

/// The fewest keys that are worth a thread.
const MIN_SHARE: usize = 1 << 14;

/// One thread's keys. Its three outputs are for the lesser, the equal and the greater ones.
struct Share<'a, B, I> {
    keys: &'a [B],
    start: usize,
    counts: Vec<usize>,
    /// How many of the keys are less than the pivot, and equal to it, in the digits so far.
    less: usize,
    equal: usize,
    targets: [&'a mut [B]; 3],
    origins: [&'a mut [I]; 3],
}

/// Partitions `keys` stably around the one of `rank`, or the last, as far as `target` reaches.
pub(crate) fn radix_select<B: Bits, I: Bits>(
    keys: &[B],
    mut target: &mut [B],
    origins: Option<&mut [I]>,
    rank: usize,
    order: NumberOrder<B>,
) {
    let Some(last) = keys.len().checked_sub(1) else { return };
    let (mut shares, pivot) = find_pivot::<B, I>(keys, rank.min(last), order);

    let mut origins = origins.unwrap_or_default();
    for kind in 0..3 {
        for share in &mut shares {
            let len = [share.less, share.equal, share.keys.len() - share.less - share.equal][kind];
            share.targets[kind] = take_up_to(&mut target, len);
            share.origins[kind] = take_up_to(&mut origins, len);
        }
    }
    let pivot = B::truncate(pivot.key);
    super::for_each(&mut shares, &|_, share| {
        let mut written = [0; 3];
        for (position, &item) in (share.start..).zip(share.keys) {
            let key = order.key(item);
            let kind = usize::from(key >= pivot) + usize::from(key > pivot);
            if let Some(place) = share.targets[kind].get_mut(written[kind]) {
                *place = item;
                if let Some(origin) = share.origins[kind].get_mut(written[kind]) {
                    *origin = I::truncate(position as u64);
                }
                written[kind] += 1;
            }
        }
    });
}

/// The key of `rank`, which `keys` has.
pub(super) fn pivot<B: Bits>(keys: &[B], rank: usize, order: NumberOrder<B>) -> Pivot {
    find_pivot::<B, u32>(keys, rank, order).1
}

/// [`pivot`], and the threads' shares with their counts.
fn find_pivot<B: Bits, I: Bits>(
    keys: &[B],
    rank: usize,
    order: NumberOrder<B>,
) -> (Vec<Share<'_, B, I>>, Pivot) {
    let share_len = keys.len().div_ceil(rayon::current_num_threads()).max(MIN_SHARE);
    let mut shares = Vec::from_iter(keys.chunks(share_len).enumerate().map(|(index, keys)| {
        let (start, counts) = (index * share_len, vec![0; DIGITS]);
        let (targets, origins) = Default::default();
        Share { keys, start, counts, less: 0, equal: 0, targets, origins }
    }));
    let mut pivot = Pivot::default();
    for pass in 0..passes::<B>() {
        pivot = narrow(&mut shares, Sieve::new(order, pass), pivot, rank);
    }
    (shares, pivot)
}

/// The pivot with one more digit.
fn narrow<B: Bits, I: Bits>(
    shares: &mut [Share<'_, B, I>],
    sieve: Sieve<B>,
    pivot: Pivot,
    rank: usize,
) -> Pivot {
    super::for_each(shares, &|_, Share { keys, counts, .. }| {
        counts.fill(0);
        for digit in keys.iter().filter_map(|&key| sieve.digit(pivot, key)) {
            counts[digit as usize] += 1;
        }
    });
    let (mut digit, mut less) = (0, pivot.less as usize);
    loop {
        shares.iter_mut().for_each(|share| share.equal = share.counts[digit]);
        let equal: usize = shares.iter().map(|share| share.equal).sum();
        if rank < less + equal {
            return sieve.narrow(pivot, digit, less as u64, equal as u64);
        }
        shares.iter_mut().for_each(|share| share.less += share.equal);
        (digit, less) = (digit + 1, less + equal);
    }
}

fn take_up_to<'a, T>(items: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    items.split_off_mut(..len.min(items.len())).unwrap_or_default()
}
