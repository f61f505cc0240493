//! Stable sorting by the bits of a key.

use super::{Arrangement, DIGIT_BITS, DIGITS, RadixRank};
use crate::bits::Bits;
use core::ops::Range;
use simt::{Arena, Shared};

/// Sorts a tile of `N` items per thread, each with a value `V` or none, a digit at a time.
///
/// As for [`RadixRank`], the block needs whole waves, and [`DIGITS`] threads or more.
#[derive(Clone, Copy, Debug)]
pub struct RadixSort<K, const N: usize, V = ()> {
    keys: Shared<K>,
    values: Shared<V>,
    rank: RadixRank,
    /// `None` is the order of ranking, which needs no exchange.
    input: Option<Arrangement>,
    output: Arrangement,
}

const RANKED: Arrangement = Arrangement::WAVE_STRIPED;

impl<K: Copy, const N: usize> RadixSort<K, N> {
    /// [`sort_pairs`](Self::sort_pairs) without values.
    #[inline(always)]
    pub fn sort<B: Bits>(
        self,
        keys: &mut [K; N],
        len: usize,
        bits: Range<u32>,
        radix: impl Fn(K) -> B,
    ) {
        self.sort_pairs(keys, &mut [(); N], len, bits, radix);
    }
}

impl<K: Copy, const N: usize, V: Copy> RadixSort<K, N, V> {
    /// Takes storage for blocks of up to `threads` threads. Items come and go
    /// [wave-striped](Arrangement::WAVE_STRIPED), which is fastest.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self {
            keys: arena.take(threads * N),
            values: arena.take(threads * N),
            rank: RadixRank::new(arena, threads),
            input: None,
            output: RANKED,
        }
    }

    /// Takes items in another arrangement, for the price of one exchange.
    #[inline(always)]
    pub const fn with_input(self, input: Arrangement) -> Self {
        Self { input: Some(input), ..self }
    }

    /// Returns items in another arrangement.
    #[inline(always)]
    pub const fn with_output(self, output: Arrangement) -> Self {
        Self { output, ..self }
    }

    /// Sorts the tile's first `len` items, stably, by those `bits` of `radix(key)`. Each thread gets
    /// its share of the result; items past `len` are left unspecified. Has barriers.
    ///
    /// [`KeyOrder::key`](crate::order::KeyOrder::key) is the `radix` of signed numbers and floats,
    /// in either direction. It must give the same answer for a key every time.
    #[inline(always)]
    pub fn sort_pairs<B: Bits>(
        self,
        keys: &mut [K; N],
        values: &mut [V; N],
        len: usize,
        bits: Range<u32>,
        radix: impl Fn(K) -> B,
    ) {
        if let Some(input) = self.input {
            for item in 0..N {
                self.put(input.position::<N>(item), keys[item], values[item]);
            }
            simt::barrier();
            self.fetch(RANKED, len, keys, values);
        }

        // An empty range still makes one pass, which arranges the output.
        let end = bits.end.min(B::BITS);
        let mut shift = bits.start.min(end);
        loop {
            let mask = (1 << (end - shift).min(DIGIT_BITS)) - 1;
            let digit = |key| (radix(key) >> (shift % B::BITS)).into() as u32 & mask;
            self.stage_by_digit(keys, values, len, digit);
            shift += DIGIT_BITS;
            if shift >= end {
                return self.fetch(self.output, len, keys, values);
            }
            self.fetch(RANKED, len, keys, values);
        }
    }

    /// Puts the items into the storage in order of digit. Ends with a barrier.
    #[inline(always)]
    fn stage_by_digit(self, keys: &[K; N], values: &[V; N], len: usize, digit: impl Fn(K) -> u32) {
        let present = RANKED.present::<N>(len) as u32;
        let present_in_wave = simt::wave::shuffle(present, 0);
        self.rank.clear();
        simt::barrier();
        for item in 0..N {
            if (item as u32) < present {
                self.rank.count(digit(keys[item]));
            }
        }
        self.rank.make_buckets(|_| ());
        for item in 0..N {
            if (item as u32) < present_in_wave {
                // Padding comes after every real item, so the ranks that it uses up are not missed.
                let is_real = (item as u32) < present;
                let rank =
                    self.rank.rank(if is_real { digit(keys[item]) } else { DIGITS as u32 - 1 });
                if is_real {
                    self.put(rank, keys[item], values[item]);
                }
            }
        }
        simt::barrier();
    }

    #[inline(always)]
    fn put(self, position: usize, key: K, value: V) {
        self.keys.write(position, key);
        if size_of::<V>() != 0 {
            self.values.write(position, value);
        }
    }

    #[inline(always)]
    fn fetch(self, arrangement: Arrangement, len: usize, keys: &mut [K; N], values: &mut [V; N]) {
        let present = arrangement.present::<N>(len) as u32;
        for item in 0..N {
            if (item as u32) < present {
                keys[item] = self.keys.read(arrangement.position::<N>(item));
                if size_of::<V>() != 0 {
                    values[item] = self.values.read(arrangement.position::<N>(item));
                }
            }
        }
    }
}
