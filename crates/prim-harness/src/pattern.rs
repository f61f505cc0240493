//! Test data. An item is a function of its position, so nothing has to be kept to check a result.

use prim_jobs::scalar::{Number, Scalar, store};
use prim_kernels::device::sort::buckets::fit::sampled;
use std::fmt;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Pattern {
    /// Random bits under this mask, and zero elsewhere.
    Bits(u64),
    /// This value throughout.
    Constant(i32),
    /// Each item's position.
    Ramp,
    /// Runs of this length, whose items are their numbers.
    Runs(usize),
    /// Whole numbers from -7 to 7, whose sums are exact in any order.
    Whole,
    /// `Whole`, but one item in this many is a limit of the type, a signed zero or a NaN.
    Awkward(u64),
    /// Zeros of both signs.
    Zeros,
    /// Uniform fractions between -1 and 1, whose sums round.
    Fractions,

    /// Any integer, or `Fractions` of a float.
    Uniform,
    /// The standard normal distribution. Integers take an eighth of their range as its unit.
    Normal,
    /// Uniform integers from the first, and below the second.
    Between(i64, i64),
    /// Zipf's law with exponent 1.2, modulo this number: 13% are 0.
    Zipf(u64),
    /// This many of `Uniform`'s values.
    Few(u64),
    /// One of each so many consecutive whole numbers.
    Spaced(u64),
    /// `Uniform`, in order. Past the length, it starts again.
    Sorted,
    Reversed,
    /// `Sorted`, but one item in a hundred is anywhere.
    NearlySorted,
    /// A hundred random centres, about which the low third of the bits vary.
    Clusters,
    /// The low half of the bits vary, and one item is the greatest.
    Outlier,
    /// The high half of the bits take three values.
    Prefixes,
    /// The AND of three random words.
    SparseBits,
    /// Random bits, shifted right by a random distance: clusters within clusters.
    Magnitudes,
    /// What the sort samples is random, and the rest differ only in their low bits.
    Decoy,
    /// A screen tile's number above the bits of an `f32` depth, as in Gaussian splatting.
    Splats,
    /// The exponentials of normal logits, as in a language model's softmax.
    Softmax,
    /// One item in `n` is at least `n`, and none is over the length.
    PowerLaw,
    /// Each position once, in a random order.
    Shuffled,
    /// Integers from 2 to 101, but for a 1 at this percentage of the way.
    LoneOne(usize),
}

/// A sequence of items.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub(crate) scalar: Scalar,
    pub(crate) pattern: Pattern,
    pub(crate) seed: u64,
    /// How many items the patterns that span a whole input are fitted to.
    pub(crate) len: usize,
}

impl Pattern {
    pub(crate) const RANDOM: Self = Self::Bits(u64::MAX);
    /// Nanoseconds since 1970, in the year 2025.
    pub(crate) const TIMESTAMPS: Self =
        Self::Between(1_735_689_600_000_000_000, 1_767_225_600_000_000_000);
    /// Keys that a sort which fits itself to the data could be slow on, or get wrong.
    pub(crate) const ADVERSE: [Self; 11] = [
        Self::Zipf(u64::MAX),
        Self::Few(20),
        Self::Clusters,
        Self::Outlier,
        Self::Prefixes,
        Self::SparseBits,
        Self::Magnitudes,
        Self::Decoy,
        Self::Sorted,
        Self::Reversed,
        Self::NearlySorted,
    ];
    /// The bits of [`Splats`](Self::Splats) that vary.
    pub(crate) const SPLAT_BITS: u32 = 45;
}

impl Source {
    pub(crate) fn item(&self, index: usize) -> u64 {
        let (scalar, random) = (self.scalar, mix(self.seed.wrapping_add(index as u64)));
        let (bits, whole) = (scalar.bits(), |number: u64| Number::Integer(number.into()));
        // One of `count` random words, which the seed fixes.
        let one_of = |count: u64| mix(!self.seed ^ below(count, mix(random)));
        let low = |count: u32| random & ((1 << count) - 1);
        let masked = |word: u64| word & scalar.mask();
        scalar.encode(match self.pattern {
            Pattern::Bits(mask) => return masked(random & mask),
            Pattern::Constant(value) => Number::Integer(value.into()),
            Pattern::Ramp => whole(index as u64),
            Pattern::Runs(len) => whole((index / len) as u64),
            Pattern::Awkward(rarity) if random.is_multiple_of(rarity) => match mix(random) % 6 {
                end @ (0 | 1) => scalar.limits()[end as usize],
                other => Number::Float([0.0, -0.0, f64::NAN, -f64::NAN][other as usize - 2]),
            },
            Pattern::Whole | Pattern::Awkward(_) => Number::Integer(i128::from(random % 15) - 7),
            Pattern::Zeros => Number::Float([0.0, -0.0][random as usize % 2]),
            Pattern::Fractions => Number::Float(random as i64 as f64 / i64::MAX as f64),

            Pattern::Uniform => return self.quantile(random),
            Pattern::Normal if scalar.is_float() => Number::Float(normal(random)),
            Pattern::Normal => {
                return self.quantile(((normal(random) / 8.0 + 0.5) * WORDS) as u64 ^ low(12));
            }
            Pattern::Between(least, end) => {
                let above = below(end.abs_diff(least), random);
                Number::Integer(least.wrapping_add_unsigned(above).into())
            }
            Pattern::Zipf(modulus) => whole((fraction(random).powi(-5) as u64 - 1) % modulus),
            Pattern::Spaced(step) => whole(index as u64 * step + below(step, random)),
            Pattern::Few(count) => return self.quantile(one_of(count)),
            Pattern::NearlySorted if mix(random).is_multiple_of(100) => {
                return self.quantile(random);
            }
            Pattern::Sorted | Pattern::NearlySorted => {
                return self.quantile(self.ramp(index, random));
            }
            Pattern::Reversed => return self.quantile(!self.ramp(index, random)),
            Pattern::Clusters => return self.quantile(one_of(100)) ^ low(bits / 3),
            Pattern::Outlier if index == self.len / 3 => return self.quantile(u64::MAX),
            Pattern::Outlier => return low(bits / 2),
            Pattern::Prefixes => return self.quantile(one_of(3)) ^ low(bits / 2),
            Pattern::SparseBits => return masked(random & mix(random) & mix(!random)),
            Pattern::Magnitudes => return masked(random) >> below(bits.into(), mix(random)),
            Pattern::Decoy if self.is_sampled(index) => return self.quantile(random),
            Pattern::Decoy => return self.quantile(one_of(1)) ^ low(bits * 3 / 8),
            Pattern::Splats => {
                // A screen of 120 by 68 tiles, whose middle is the busiest.
                let tile = ((normal(mix(random)) * 2000.0 + 4080.0) as i64).rem_euclid(120 * 68);
                let depth = (0.2 + 40.0 * fraction(random).powi(2)) as f32;
                return masked((tile as u64) << 32 | u64::from(depth.to_bits()));
            }
            Pattern::Softmax => Number::Float((2.5 * normal(random) - 5.0).exp()),
            Pattern::PowerLaw => whole((fraction(random).recip() as u64).min(self.len as u64)),
            Pattern::Shuffled => whole(self.shuffled(index)),
            Pattern::LoneOne(percent) if index == self.len * percent / 100 => whole(1),
            Pattern::LoneOne(_) => whole(2 + below(100, random)),
        })
    }

    /// Fills `bytes` with the items from position `start` on.
    pub(crate) fn fill(&self, start: usize, bytes: &mut [u8]) {
        for (index, item) in (start..).zip(bytes.chunks_exact_mut(self.scalar.bytes())) {
            store(self.item(index), item);
        }
    }

    /// The uniform item that has `word` 2^64ths of the others below it.
    fn quantile(&self, word: u64) -> u64 {
        let (scalar, centred) = (self.scalar, word ^ 1 << 63);
        match scalar.is_float() {
            true => scalar.encode(Number::Float(centred as i64 as f64 * (2.0 / WORDS))),
            false if scalar.is_signed_integer() => centred >> (64 - scalar.bits()),
            false => word >> (64 - scalar.bits()),
        }
    }

    /// Random words that increase with `index`.
    fn ramp(&self, index: usize, random: u64) -> u64 {
        let len = self.len.max(1) as u64;
        index as u64 % len * (u64::MAX / len) + below(u64::MAX / len, random)
    }

    /// Whether the sort's samples have this position: its small one, at its usual sizes, or its large.
    fn is_sampled(&self, index: usize) -> bool {
        let shares = [256, 1024, 2048, 4096].map(|count| self.len / count);
        let mut shares = shares.into_iter().chain([(self.len >> 22).max(32)]);
        shares.any(|share| share > 0 && sampled(index / share, share) == index)
    }

    /// Repeats a one-to-one hash of the next power of two until it lands below the length.
    fn shuffled(&self, index: usize) -> u64 {
        let mask = self.len.next_power_of_two() as u64 - 1;
        let (shift, mut place) = (mask.count_ones() / 2 + 1, index as u64);
        loop {
            for round in 0..3 {
                place = place.wrapping_mul(mix(round) | 1).wrapping_add(self.seed) & mask;
                place ^= place >> shift;
            }
            if place < self.len as u64 {
                return place;
            }
        }
    }
}

/// How many `u64`s there are.
const WORDS: f64 = (1u128 << 64) as f64;

/// A one-to-one hash, whose values for consecutive numbers pass as random: SplitMix64.
pub(crate) fn mix(number: u64) -> u64 {
    let z = number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

fn below(end: u64, random: u64) -> u64 {
    ((u128::from(random) * u128::from(end)) >> 64) as u64
}

/// Above 0, and at most 1.
fn fraction(random: u64) -> f64 {
    ((random >> 11) + 1) as i64 as f64 * (2048.0 / WORDS)
}

/// Hastings's approximation of the normal distribution's quantiles, which is within 0.0005.
fn normal(random: u64) -> f64 {
    let t = (-2.0 * (fraction(random) / 2.0).ln()).sqrt();
    let above = 2.515_517 + t * (0.802_853 + t * 0.010_328);
    let below = 1.0 + t * (1.432_788 + t * (0.189_269 + t * 0.001_308));
    f64::from_bits((t - above / below).to_bits() ^ random << 63)
}

/// As it stands in a benchmark's name.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Bits(mask) => return write!(f, "{} random bits", mask.count_ones()),
            Self::Runs(len) => return write!(f, "in runs of {len}"),
            Self::Between(least, _) if least > 1 << 60 => "timestamps",
            Self::Between(0, _) => "uniform",
            Self::Between(least, _) => return write!(f, "within ±{}", least.abs()),
            Self::Spaced(step) => return write!(f, "one in {step}"),
            Self::Few(count) => return write!(f, "{count} values"),
            Self::LoneOne(100..) => "absent",
            Self::LoneOne(percent) => return write!(f, "at {percent}%"),
            Self::Constant(_) => "all equal",
            Self::Zipf(_) => "Zipf",
            Self::NearlySorted => "nearly sorted",
            Self::Outlier => "one outlier",
            Self::SparseBits => "sparse bits",
            other => return f.write_str(&format!("{other:?}").to_lowercase()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEN: usize = 20_011;

    fn numbers(scalar: Scalar, pattern: Pattern) -> Vec<f64> {
        let source = Source { scalar, pattern, seed: 7, len: LEN };
        (0..LEN).map(|index| scalar.decode(source.item(index)).into()).collect()
    }

    fn share(numbers: &[f64], is_counted: fn(f64) -> bool) -> f64 {
        numbers.iter().filter(|&&number| is_counted(number)).count() as f64 / LEN as f64
    }

    #[test]
    fn distributions_have_their_shapes() {
        let normal = numbers(Scalar::F64, Pattern::Normal);
        assert!((share(&normal, |number| number < 0.0) - 0.5).abs() < 0.01);
        assert!((share(&normal, |number| number.abs() < 1.0) - 0.683).abs() < 0.01);
        assert!((share(&normal, |number| number.abs() < 2.0) - 0.954).abs() < 0.005);
        let zipf = numbers(Scalar::I32, Pattern::Zipf(50_000));
        assert!((share(&zipf, |number| number == 0.0) - 0.13).abs() < 0.01);
    }

    #[test]
    fn sorted_items_of_every_type_are_in_order() {
        for scalar in Scalar::ALL {
            let sorted = numbers(scalar, Pattern::Sorted);
            assert!(sorted.is_sorted() && sorted[0] < sorted[LEN - 1], "{scalar}");
            assert!(numbers(scalar, Pattern::Reversed).iter().rev().is_sorted(), "{scalar}");
        }
    }

    #[test]
    fn a_shuffle_has_each_position_once() {
        let mut places = numbers(Scalar::U32, Pattern::Shuffled);
        assert!(!places.is_sorted());
        places.sort_by(f64::total_cmp);
        assert_eq!(places, numbers(Scalar::U32, Pattern::Ramp));
    }
}
