//! All that the sort needs to know of the keys' order, a batch of keys at a time.
//!
//! Batches vectorise, and let one copy of the sort serve every order of a width.

use super::SHARE;
use crate::cpu::for_each;
use crate::cpu::simd::{vectorised, widely_vectorised};
use prim_kernels::bits::Bits;
use prim_kernels::order::KeyOrder;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A field of a rank's distance above `base`.
#[derive(Clone, Copy)]
pub(super) struct Digit<K> {
    pub(super) base: K,
    pub(super) shift: u32,
    pub(super) mask: u16,
    /// A rank outside `base..=top` counts as the nearer of the two.
    pub(super) top: K,
}

/// Numbers keys so that ascending ranks are the order wanted.
pub(super) trait Ranks<K>: Sync {
    fn rank(&self, key: K) -> K;
    /// The only key of this rank, if it is known to be the only one.
    fn key_of(&self, rank: K) -> Option<K>;
    /// The least and the greatest rank.
    fn bounds(&self, keys: &[K]) -> RangeInclusive<K>;
    /// The position of the first key that belongs before its predecessor.
    fn first_descent(&self, keys: &[K]) -> Option<usize>;
    /// Sets each of `digits` to that of its key.
    fn digits(&self, keys: &[K], digit: Digit<K>, digits: &mut [u16]);
    /// Sets each of `words` to its key's distance above `base`, without so many `ignored` low bits.
    fn leading_bits(&self, keys: &[K], base: K, ignored: u32, words: &mut [u32]);
    /// Whether [`keys_of`](Self::keys_of) gives each of these keys back.
    fn say_all_about(&self, keys: &[K]) -> bool;
    /// Sets each of `keys` to one whose distance above `base` is its word.
    fn keys_of(&self, words: &[u32], base: K, keys: &mut [K]);
}

#[derive(Clone, Copy)]
pub(super) struct Ranking<O: KeyOrder> {
    order: O,
    /// The bits that count.
    mask: O::Bits,
}

impl<O: KeyOrder> Ranking<O> {
    pub(super) fn new(order: O, bits: Range<u32>) -> Self {
        Self { order, mask: O::Bits::truncate(((1u128 << bits.end) - (1 << bits.start)) as u64) }
    }
}

impl<K: Bits, O: KeyOrder<Bits = K>> Ranks<K> for Ranking<O> {
    #[inline(always)]
    fn rank(&self, key: K) -> K {
        self.order.key(key) & self.mask
    }

    fn key_of(&self, rank: K) -> Option<K> {
        // The orders of integers only flip some bits.
        let key = rank ^ self.order.key(K::ZERO);
        (O::ONE_TO_ONE && self.mask == K::MAX && self.rank(key) == rank).then_some(key)
    }

    fn bounds(&self, keys: &[K]) -> RangeInclusive<K> {
        widely_vectorised(
            #[inline(always)]
            || {
                let (mut least, mut greatest) = (K::MAX, K::ZERO);
                for &key in keys {
                    (least, greatest) = (least.min(self.rank(key)), greatest.max(self.rank(key)));
                }
                least..=greatest
            },
        )
    }

    fn first_descent(&self, keys: &[K]) -> Option<usize> {
        const STRIDE: usize = 32;
        let this = *self;
        vectorised(
            #[inline(always)]
            move || {
                let mut at = 0;
                while let Some(window) = keys[at..].first_chunk::<{ STRIDE + 1 }>() {
                    let mut descends = false;
                    for at in 0..STRIDE {
                        descends |= this.rank(window[at + 1]) < this.rank(window[at]);
                    }
                    if descends {
                        break;
                    }
                    at += STRIDE;
                }
                (at + 1..keys.len()).find(|&at| this.rank(keys[at]) < this.rank(keys[at - 1]))
            },
        )
    }

    fn digits(&self, keys: &[K], digit: Digit<K>, digits: &mut [u16]) {
        let (this, Digit { base, shift, mask, top }) = (*self, digit);
        vectorised(
            #[inline(always)]
            move || {
                for (digit, &key) in digits.iter_mut().zip(keys) {
                    let distance = this.rank(key).max(base).min(top).wrapping_sub(base);
                    *digit = (distance >> shift).into() as u16 & mask;
                }
            },
        );
    }

    fn leading_bits(&self, keys: &[K], base: K, ignored: u32, words: &mut [u32]) {
        let this = *self;
        widely_vectorised(
            #[inline(always)]
            move || {
                for (word, &key) in words.iter_mut().zip(keys) {
                    *word = (this.rank(key).wrapping_sub(base) >> ignored).into() as u32;
                }
            },
        );
    }

    fn say_all_about(&self, keys: &[K]) -> bool {
        let this = *self;
        let lost = |lost, &key| lost | (this.order.item(this.rank(key)) ^ key);
        self.key_of(K::ZERO).is_some()
            || widely_vectorised(
                #[inline(always)]
                move || keys.iter().fold(K::ZERO, lost) == K::ZERO,
            )
    }

    fn keys_of(&self, words: &[u32], base: K, keys: &mut [K]) {
        let order = self.order;
        widely_vectorised(
            #[inline(always)]
            move || {
                for (key, &word) in keys.iter_mut().zip(words) {
                    *key = order.item(base.wrapping_add(K::truncate(word.into())));
                }
            },
        );
    }
}

/// The bits that it takes to tell apart the ranks within `bounds`.
pub(super) fn width<K: Bits>(bounds: &RangeInclusive<K>) -> u32 {
    u64::BITS - bounds.end().wrapping_sub(*bounds.start()).into().leading_zeros()
}

/// [`Ranks::bounds`], on every thread.
pub(super) fn bounds_of_all<K: Bits>(keys: &[K], ranks: &dyn Ranks<K>) -> RangeInclusive<K> {
    let mut shares = Vec::from_iter(keys.chunks(SHARE).map(|keys| (keys, K::MAX, K::ZERO)));
    for_each(&mut shares, &|_, (keys, low, high)| (*low, *high) = ranks.bounds(keys).into_inner());
    shares
        .iter()
        .fold(K::MAX..=K::ZERO, |all, &(_, low, high)| low.min(*all.start())..=high.max(*all.end()))
}

/// Whether no key belongs before its predecessor. Every thread stops soon after one finds such a key.
pub(super) fn are_in_order<K: Bits>(keys: &[K], ranks: &dyn Ranks<K>) -> bool {
    let descends = AtomicBool::new(false);
    for_each(&mut vec![(); keys.len().div_ceil(SHARE)], &|share, ()| {
        let with_next = &keys[share * SHARE..keys.len().min((share + 1) * SHARE + 1)];
        if !descends.load(Relaxed) && ranks.first_descent(with_next).is_some() {
            descends.store(true, Relaxed);
        }
    });
    !descends.into_inner()
}
