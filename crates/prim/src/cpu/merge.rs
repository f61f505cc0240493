//! Merges and sorts by a comparator. Whatever it answers, they lose no item and do not panic.

use super::Io;
use bytemuck::Pod;
use prim_kernels::Comparator;
use prim_kernels::block::merge_path;
use rayon::prelude::*;
use std::borrow::Cow;
use std::cmp::Ordering;

/// The most items that are merged without looking for another thread.
const SHARE: usize = 1 << 14;

/// The keys of a merge, or the values.
pub(crate) struct Sides<'a, T> {
    pub(crate) left: &'a [T],
    pub(crate) right: &'a [T],
    pub(crate) merged: &'a mut [T],
}

impl<T: Copy> Sides<'_, T> {
    fn split_at(self, left: usize, right: usize) -> (Self, Self) {
        let merged = self.merged.split_at_mut(left + right);
        let (left, right) = (self.left.split_at(left), self.right.split_at(right));
        (
            Self { left: left.0, right: right.0, merged: merged.0 },
            Self { left: left.1, right: right.1, merged: merged.1 },
        )
    }

    #[inline(always)]
    fn take(&mut self, left: usize, right: usize, takes_right: bool) {
        let item =
            std::hint::select_unpredictable(takes_right, &self.right[right], &self.left[left]);
        self.merged[left + right] = *item;
    }

    /// Copies the rest, once one side is used up.
    fn finish(self, left: usize, right: usize) {
        let rest = if left < self.left.len() { &self.left[left..] } else { &self.right[right..] };
        self.merged[left + right..].copy_from_slice(rest);
    }
}

pub(crate) fn merge<C: Comparator, V: Copy + Send + Sync>(
    mut keys: Sides<'_, C::Item>,
    mut values: Option<Sides<'_, V>>,
    comparator: C,
) {
    let Sides { left, right, .. } = keys;
    let right_is_less = |a: usize, b: usize| comparator.less(right[b], left[a]);
    if keys.merged.len() > SHARE {
        let half = keys.merged.len() / 2;
        let a = merge_path(half, left.len(), right.len(), right_is_less);
        let keys = keys.split_at(a, half - a);
        let values = values.map(|values| values.split_at(a, half - a)).unzip();
        let mut halves = [Some((keys.0, values.0)), Some((keys.1, values.1))];
        super::for_each(&mut halves, &|_, half| {
            if let Some((keys, values)) = half.take() {
                merge(keys, values, comparator);
            }
        });
        return;
    }

    let (mut a, mut b) = (0, 0);
    while a < left.len() && b < right.len() {
        let takes_right = right_is_less(a, b);
        keys.take(a, b, takes_right);
        if let Some(values) = &mut values {
            values.take(a, b, takes_right);
        }
        (a, b) = (a + usize::from(!takes_right), b + usize::from(takes_right));
    }
    keys.finish(a, b);
    if let Some(values) = values {
        values.finish(a, b);
    }
}

/// Unlike the standard library's, rayon's stable sort does not panic at contradictions.
fn sort_by_key<C: Comparator, T: Send>(
    items: &mut [T],
    comparator: C,
    key: impl Fn(&T) -> C::Item + Sync,
) {
    items.par_sort_by(|a, b| match (key(a), key(b)) {
        (a, b) if comparator.less(a, b) => Ordering::Less,
        (a, b) if comparator.less(b, a) => Ordering::Greater,
        _ => Ordering::Equal,
    });
}

pub(crate) fn merge_sort<C: Comparator>(keys: Io<'_, C::Item>, comparator: C) {
    sort_by_key(in_place(keys), comparator, |&key| key);
}

/// The output, holding the input.
fn in_place<T: Copy>(items: Io<'_, T>) -> &mut [T] {
    match items {
        Io::InPlace(items) => items,
        Io::Apart(input, output) => {
            output.copy_from_slice(input);
            output
        }
    }
}

pub(crate) fn merge_sort_pairs<C: Comparator, V: Pod + Send + Sync>(
    keys: Io<'_, C::Item>,
    values: Io<'_, V>,
    comparator: C,
) {
    let keys = in_place(keys);
    let ranked = sorted(keys.iter().copied().zip(0..).collect(), usize::MAX, comparator);
    keys.iter_mut().zip(&ranked).for_each(|(key, ranked)| *key = ranked.0);
    let (source, target) = match values {
        Io::InPlace(values) => (Cow::Owned(values.to_vec()), values),
        Io::Apart(source, target) => (Cow::Borrowed(source), target),
    };
    target
        .par_iter_mut()
        .zip(&ranked)
        .with_min_len(SHARE)
        .for_each(|(value, ranked)| *value = source[ranked.1]);
}

/// A key, and its position in the input.
type Ranked<C> = (<C as Comparator>::Item, usize);

/// The first `count` of a stable sort.
fn sorted<C: Comparator>(mut keys: Vec<Ranked<C>>, count: usize, comparator: C) -> Vec<Ranked<C>> {
    sort_by_key(&mut keys, comparator, |ranked| ranked.0);
    keys.truncate(count);
    keys
}

/// The first `count` keys of a stable sort. Each thread keeps only the keys that beat the last of
/// its best so far, so a few out of many cost about one comparison a key.
pub(crate) fn top<C: Comparator>(keys: &[C::Item], count: usize, comparator: C) -> Vec<Ranked<C>> {
    let share_len = keys.len().div_ceil(rayon::current_num_threads()).max(SHARE);
    let mut shares: Vec<_> = keys.chunks(share_len).map(|keys| (keys, Vec::new())).collect();
    super::for_each(&mut shares, &|share, (keys, best)| {
        let mut to_beat = None;
        for (&key, position) in keys.iter().zip(share * share_len..) {
            if to_beat.is_none_or(|last| comparator.less(key, last)) {
                best.push((key, position));
                if best.len() > 2 * count + 64 {
                    *best = sorted(std::mem::take(best), count, comparator);
                    to_beat = best.last().map(|last| last.0);
                }
            }
        }
    });
    sorted(shares.into_iter().flat_map(|(_, best)| best).collect(), count, comparator)
}
