//! Divides ranks into ranges with about as many keys each, judging by a sample.
//!
//! A wide digit spans the sample's ranks, and neighbouring digits are joined until they fill a bucket,
//! so skewed keys, as floats are, divide evenly too. A digit too common for that is a bucket alone,
//! whose keys then differ in far fewer bits. The sample is random, so no input is always slow; the
//! sorted result does not depend on it.

use super::ranks::{self, Digit, Ranks};
use prim_kernels::bits::Bits;
use std::ops::RangeInclusive;

const DIGIT_BITS: u32 = 14;
const DIGITS: usize = 1 << DIGIT_BITS;
/// The keys that a bucket should have, unless that makes more than `MAX_BUCKETS`.
const BUCKET_KEYS: usize = 1 << 14;
/// Common digits can make up to twice as many.
const MAX_BUCKETS: usize = 1 << 9;
/// Up to this many ranks get a bucket each, which then needs no sorting, if they have the keys for it.
const MAX_SINGLE_RANKS: usize = 1 << 11;
const KEYS_PER_SINGLE_RANK: usize = 1 << 14;
const SAMPLES_PER_BUCKET: usize = 16;

pub(super) struct Buckets<K> {
    digit: Digit<K>,
    of_digit: Vec<u16>,
}

impl<K: Bits> Buckets<K> {
    /// The keys' ranks must not all be equal.
    pub(super) fn choose(keys: &[K], ranks: &dyn Ranks<K>) -> Self {
        let samples = (keys.len() / BUCKET_KEYS).clamp(2, MAX_BUCKETS) * SAMPLES_PER_BUCKET;
        let mut random = fastrand::Rng::new();
        let sample = Vec::from_iter((0..samples).map(|_| keys[random.usize(..keys.len())]));
        let is_wide = |bounds: &RangeInclusive<K>| bounds.start() < bounds.end();
        let bounds = Some(ranks.bounds(&sample)).filter(is_wide);
        let bounds = bounds.unwrap_or_else(|| ranks::bounds_of_all(keys, ranks));
        let shift = ranks::width(&bounds).saturating_sub(DIGIT_BITS);
        let digit = Digit { base: *bounds.start(), top: *bounds.end(), shift, mask: u16::MAX };
        let span = bounds.end().wrapping_sub(*bounds.start()).into();
        if span < MAX_SINGLE_RANKS.min(keys.len() / KEYS_PER_SINGLE_RANK) as u64 {
            let of_digit = (0..DIGITS as u16).map(|digit| digit.min(span as u16));
            return Self { digit, of_digit: of_digit.collect() };
        }

        let (mut digits, mut counts) = (vec![0; samples], vec![0; DIGITS]);
        ranks.digits(&sample, digit, &mut digits);
        digits.into_iter().for_each(|digit| counts[usize::from(digit)] += 1);
        let (mut bucket, mut filled) = (0, 0);
        let of_digit = counts.into_iter().map(|count| {
            if filled + count > SAMPLES_PER_BUCKET {
                (bucket, filled) = (bucket + 1, 0);
            }
            filled += count;
            bucket
        });
        Self { digit, of_digit: of_digit.collect() }
    }

    pub(super) fn len(&self) -> usize {
        usize::from(self.of_digit[DIGITS - 1]) + 1
    }

    /// Each key's bucket.
    pub(super) fn of(&self, keys: &[K], ranks: &dyn Ranks<K>) -> Vec<u16> {
        let (mut buckets, of_digit) = (vec![0; keys.len()], &self.of_digit[..DIGITS]);
        ranks.digits(keys, self.digit, &mut buckets);
        buckets.iter_mut().for_each(|digit| *digit = of_digit[usize::from(*digit) % DIGITS]);
        buckets
    }
}
