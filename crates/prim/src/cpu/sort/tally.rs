//! Sorts many keys of few possible values by counting each value, and writing it out that often.

use super::SHARE;
use super::ranks::{self, Digit, Ranks};
use crate::cpu::for_each;
use prim_kernels::bits::Bits;

/// How many keys' digits are worked out at once.
const BATCH: usize = 1 << 11;
/// A thread's counts must cost less to clear and merge than to fill.
const KEYS_PER_COUNT: usize = 4;

/// The values of some keys in order, each with the position after its last copy.
pub(super) struct Tally<K>(Vec<(K, usize)>);

impl<K: Bits> Tally<K> {
    /// `None` if the keys span too many ranks, or if a rank does not tell a key's bits.
    pub(super) fn of(keys: &[K], ranks: &dyn Ranks<K>) -> Option<Self> {
        ranks.key_of(K::ZERO)?;
        let is_narrow = |bounds: &_| ranks::width(bounds) <= u16::BITS;
        // Wide keys nearly always show it at their ends, without a pass over them all.
        let ends = [&keys[..BATCH.min(keys.len())], &keys[keys.len().saturating_sub(BATCH)..]];
        Some(ranks.bounds(&ends.concat())).filter(is_narrow)?;
        let (base, top) = Some(ranks::bounds_of_all(keys, ranks)).filter(is_narrow)?.into_inner();
        let span = top.wrapping_sub(base).into() as usize + 1;

        let share_len = keys.len().div_ceil(rayon::current_num_threads());
        let share_len = share_len.max(SHARE).max(KEYS_PER_COUNT * span);
        let mut shares = Vec::from_iter(keys.chunks(share_len).map(|keys| (keys, Vec::new())));
        let digit = Digit { base, top, shift: 0, mask: u16::MAX };
        for_each(&mut shares, &|_, (keys, counts)| *counts = count(keys, ranks, digit, span));

        let mut end = 0;
        let value = |distance: usize| {
            end += shares.iter().map(|(_, counts)| counts[distance]).sum::<usize>();
            Some((ranks.key_of(base.wrapping_add(K::truncate(distance as u64)))?, end))
        };
        (0..span).map(value).collect::<Option<_>>().map(Self)
    }

    /// `sorted` is as long as the keys were.
    pub(super) fn write(&self, sorted: &mut [K]) {
        for_each(&mut Vec::from_iter(sorted.chunks_mut(SHARE)), &|share, sorted| {
            let (start, mut filled) = (share * SHARE, 0);
            for &(key, end) in &self.0[self.0.partition_point(|&(_, end)| end <= start)..] {
                let end = sorted.len().min(end - start);
                sorted[filled..end].fill(key);
                filled = end;
                if filled == sorted.len() {
                    break;
                }
            }
        });
    }
}

fn count<K: Bits>(keys: &[K], ranks: &dyn Ranks<K>, digit: Digit<K>, span: usize) -> Vec<usize> {
    let (mut counts, mut digits) = (vec![0; span], [0; BATCH]);
    for keys in keys.chunks(BATCH) {
        let digits = &mut digits[..keys.len()];
        ranks.digits(keys, digit, digits);
        digits.iter().for_each(|&digit| counts[usize::from(digit)] += 1);
    }
    counts
}
