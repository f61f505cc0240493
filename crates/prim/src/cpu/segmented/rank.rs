//! Ranks in segments. Threads take groups of short ones, and share each long one.

use super::{Bounds, take};
use crate::cpu::select::bits;
use crate::cpu::simd::vectorised;
use crate::cpu::{for_each, nth};
use prim_kernels::bits::Bits;
use prim_kernels::comparator::NumberOrder;
use prim_kernels::device::rank::nucleus::{Weights, allowance};

/// Keys that are tested against a bound at once.
const CHUNK: usize = 32;
/// The fewest keys of one segment that are worth another thread.
const PART: usize = 1 << 18;
/// Segments of at least this many keys are sampled first.
const SAMPLED: usize = 1 << 10;

/// Consecutive ranks, and where those of each segment go, as a kernel's
/// [`Outputs`](prim_kernels::device::rank::window::Outputs).
pub(crate) struct Ranks<'a, B, I> {
    pub(crate) first: usize,
    pub(crate) len: usize,
    pub(crate) keys: &'a mut [B],
    pub(crate) indices: &'a mut [I],
    pub(crate) pads: bool,
}

/// A key, and the position that breaks its ties.
type Entry<B> = (B, usize);

pub(crate) fn find_ranks<B: Bits, I: Bits>(
    items: &[B],
    rows: Bounds<'_>,
    Ranks { first, len, mut keys, mut indices, pads }: Ranks<'_, B, I>,
    order: NumberOrder<B>,
) {
    let mut groups = Vec::from_iter(rows.groups().into_iter().map(|group| {
        (take(&mut keys, group.len() * len), take(&mut indices, group.len() * len), group)
    }));
    for_each(&mut groups, &|_, (keys, indices, group)| {
        let (mut entries, mut spare) = (Vec::new(), Vec::new());
        for row in group.clone() {
            let items = &items[rows.items(row..row + 1)];
            entries.clear();
            match items.len().checked_sub(1) {
                Some(last) if first != 0 => {
                    entries.push(entry_of_rank(items, first.min(last), order, &mut spare))
                }
                Some(_) if len != 0 => first_entries(items, 0, len, order, &mut entries),
                _ => (),
            }
            let (keys, indices) = (take(keys, len), take(indices, len));
            for (column, key) in
                keys.iter_mut().enumerate().take(if pads { len } else { entries.len() })
            {
                let position = entries.get(column).map_or(usize::MAX, |entry| entry.1);
                *key = items.get(position).copied().unwrap_or(B::ZERO);
                if let Some(index) = indices.get_mut(column) {
                    *index = I::truncate(position as u64);
                }
            }
        }
    });
}

/// Fills `entries` with the first `wanted` of `items`, in order. Positions count from `origin`.
fn first_entries<B: Bits>(
    items: &[B],
    origin: usize,
    wanted: usize,
    order: NumberOrder<B>,
    entries: &mut Vec<Entry<B>>,
) {
    let part_len =
        items.len().div_ceil(rayon::current_num_threads()).max(PART).max(wanted.saturating_mul(4));
    if items.len() > part_len {
        let mut parts = Vec::from_iter(items.chunks(part_len).map(|part| (part, Vec::new())));
        for_each(&mut parts, &|at, (part, entries)| {
            keep_first(part, origin + at * part_len, wanted, order, entries);
        });
        entries.extend(parts.into_iter().flat_map(|part| part.1));
        truncate_to_first(entries, wanted);
    } else {
        keep_first(items, origin, wanted, order, entries);
    }
    entries.sort_unstable();
}

/// Leaves only the first `wanted` entries, in no order, and returns the last one's key if any went.
fn truncate_to_first<B: Bits>(entries: &mut Vec<Entry<B>>, wanted: usize) -> Option<B> {
    let last = (entries.len() > wanted).then(|| entries.select_nth_unstable(wanted - 1).1.0);
    entries.truncate(wanted);
    last
}

/// [`first_entries`] on one thread, in no order. Keys past a bound, which only falls, are skipped.
fn keep_first<B: Bits>(
    items: &[B],
    origin: usize,
    wanted: usize,
    order: NumberOrder<B>,
    entries: &mut Vec<Entry<B>>,
) {
    // Without a sample, keys that arrive in reverse order would all pass.
    let mut bound = B::MAX;
    if items.len() >= SAMPLED && wanted <= items.len() / 16 {
        let step = (items.len() / wanted).isqrt() | 1;
        entries.extend(items.iter().step_by(step).map(|&item| (order.key(item), 0)));
        bound = truncate_to_first(entries, wanted).unwrap_or(bound);
        entries.clear();
    }
    vectorised(
        #[inline(always)]
        || {
            let mut keys = [B::MAX; CHUNK];
            for (chunk, items) in items.chunks(CHUNK).enumerate() {
                let mut passing = 0u32;
                if let Some(items) = items.first_chunk::<CHUNK>() {
                    for at in 0..CHUNK {
                        keys[at] = order.key(items[at]);
                        passing |= u32::from(keys[at] <= bound) << at;
                    }
                } else {
                    keys.iter_mut().zip(items).for_each(|(key, &item)| *key = order.key(item));
                    passing = (1 << items.len()) - 1;
                }
                for at in bits(passing.into()) {
                    entries.push((keys[at], origin + chunk * CHUNK + at));
                }
                if entries.len() / 2 >= wanted.max(CHUNK / 2) {
                    // Later keys lose their ties, so they must be less than the last that is kept.
                    match truncate_to_first(entries, wanted) {
                        Some(last) if last != B::ZERO => {
                            bound = last.wrapping_sub(B::truncate(1)).min(bound)
                        }
                        _ => return,
                    }
                }
            }
        },
    );
    truncate_to_first(entries, wanted);
}

/// The entry of `rank`, which `items` has.
fn entry_of_rank<B: Bits>(
    items: &[B],
    rank: usize,
    order: NumberOrder<B>,
    keys: &mut Vec<B>,
) -> Entry<B> {
    let nth::Pivot { key, less } = nth::pivot(items, rank, order, keys);
    let mut skipped = rank - less;
    let position = vectorised(
        #[inline(always)]
        || {
            let is_equal = |&item: &B| order.key(item) == key;
            for (chunk, items) in items.chunks(8 * CHUNK).enumerate() {
                let equal =
                    items.iter().map(|item| u32::from(is_equal(item))).sum::<u32>() as usize;
                if skipped < equal {
                    return (chunk * 8 * CHUNK..)
                        .zip(items)
                        .filter(|it| is_equal(it.1))
                        .nth(skipped);
                }
                skipped -= equal;
            }
            None
        },
    );
    (key, position.expect("the key of a rank is among the items").0)
}

/// For each row, how many weights top-p keeps, and the position of the last.
pub(crate) fn nuclei<B: Bits>(
    items: &[B],
    rows: Bounds<'_>,
    weights: Weights<B>,
    share: f64,
) -> Vec<(usize, usize)> {
    let mut cuts = vec![(0, usize::MAX); rows.count];
    let mut rest = &mut cuts[..];
    let mut groups = Vec::from_iter(
        rows.groups().into_iter().map(|group| (take(&mut rest, group.len()), group)),
    );
    for_each(&mut groups, &|_, (cuts, group)| {
        let mut entries = Vec::new();
        for (cut, row) in cuts.iter_mut().zip(group.clone()) {
            let items = &items[rows.items(row..row + 1)];
            if !items.is_empty() {
                *cut = nucleus(items, weights, share, &mut entries);
            }
        }
    });
    cuts
}

/// Works up from the least weights as the [kernel](prim_kernels::device::rank::nucleus) does.
fn nucleus<B: Bits>(
    items: &[B],
    weights: Weights<B>,
    share: f64,
    entries: &mut Vec<Entry<B>>,
) -> (usize, usize) {
    let weight = |item: B| weights.weight(weights.key(item));
    let allowed = allowance(items.iter().map(|&item| weight(item)).sum(), share);

    // All the weights below this cannot use up the allowance.
    let (negligible, mut dropped) = (allowed / 2.0 / items.len() as f64, 0.0);
    entries.clear();
    for (position, &item) in items.iter().enumerate() {
        if weight(item) <= negligible {
            dropped += weight(item);
        } else {
            entries.push((weights.key(item), !position));
        }
    }

    // Halve the range that has the cut. The entries after that range are kept.
    let (mut rest, mut kept) = (&mut entries[..], 1);
    while rest.len() > 1 {
        let half = rest.len() / 2;
        rest.select_nth_unstable(half);
        let (lesser, greater) = rest.split_at_mut(half);
        let with_lesser = dropped + lesser.iter().map(|entry| weights.weight(entry.0)).sum::<f64>();
        if with_lesser > allowed {
            (kept, rest) = (kept + greater.len(), lesser);
        } else {
            (dropped, rest) = (with_lesser, greater);
        }
    }
    (kept, rest.first().map_or(0, |entry| !entry.1))
}
