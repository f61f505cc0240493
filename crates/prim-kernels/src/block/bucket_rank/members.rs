//! A tile's entries, bucket after bucket, and the count that ranks each within its bucket.

use super::Run;
use crate::bits::Bits;
use simt::{Arena, Shared};

/// Where a key and its tie-breaker fit one word, a comparison takes one read.
#[derive(Clone, Copy)]
pub(super) struct Members<K, T> {
    words: Shared<u32>,
    keys: Shared<K>,
    ties: Shared<T>,
}

impl<K: Bits, T: Bits> Members<K, T> {
    /// The size of the word that an entry fits, if it is at most 64.
    const BITS: u32 = (K::BITS + T::BITS).next_multiple_of(32);

    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, len: usize) -> Self {
        let (words, apart) =
            if Self::BITS <= 64 { (len * Self::BITS as usize / 32, 0) } else { (0, len) };
        Self { words: arena.take(words), keys: arena.take(apart), ties: arena.take(apart) }
    }

    #[inline(always)]
    fn pack<W: Bits>(key: K, tie: u32) -> W {
        W::truncate(key.into() << (W::BITS / 2) | u64::from(tie))
    }

    #[inline(always)]
    pub(super) fn write(self, at: usize, key: K, tie: u32) {
        match Self::BITS {
            32 => self.words.write(at, Self::pack(key, tie)),
            64 => self.words.cast::<u64>().write(at, Self::pack(key, tie)),
            _ => {
                self.keys.write(at, key);
                self.ties.write(at, T::truncate(tie.into()));
            }
        }
    }

    /// The rank of an entry that is in `bucket`.
    #[inline(always)]
    pub(super) fn rank(self, bucket: Run, key: K, tie: impl FnOnce() -> u32) -> u32 {
        let lesser = match Self::BITS {
            32 => count_lesser(self.words, bucket, Self::pack(key, tie())),
            64 => count_lesser(self.words.cast::<u64>(), bucket, Self::pack(key, tie())),
            _ => {
                // Equal keys are counted above lesser ones, and are rare enough for a second loop.
                let counts = sum(bucket, |at| {
                    let other = self.keys.read(at);
                    if other == key { 1 << 16 } else { (other < key).into() }
                });
                let mut lesser = counts & 0xffff;
                if counts >> 16 > 1 {
                    let tie = T::truncate(tie().into());
                    lesser += sum(bucket, |at| {
                        ((self.keys.read(at) == key) & (self.ties.read(at) < tie)).into()
                    });
                }
                lesser
            }
        };
        bucket.start() + lesser
    }
}

#[inline(always)]
fn count_lesser<W: Bits>(words: Shared<W>, bucket: Run, own: W) -> u32 {
    sum(bucket, |at| (words.read(at) < own).into())
}

/// Adds up a term for each place of a bucket, two at a time: most have no more.
#[inline(always)]
fn sum(bucket: Run, term: impl Fn(usize) -> u32) -> u32 {
    let (mut sum, mut at, last) = (0, bucket.start(), bucket.start() + bucket.len() - 1);
    loop {
        at = simt::rolled(at);
        sum += term(at as usize);
        if at < last {
            sum += term(at as usize + 1);
        }
        at += 2;
        if at > last {
            return sum;
        }
    }
}
