//! Test data. An item is a function of its position, so nothing has to be kept to check a result.

use prim_jobs::scalar::{Number, Scalar, store};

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
}

/// A sequence of items.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub(crate) scalar: Scalar,
    pub(crate) pattern: Pattern,
    pub(crate) seed: u64,
}

impl Pattern {
    pub(crate) const RANDOM: Self = Self::Bits(u64::MAX);
}

impl Source {
    pub(crate) fn item(self, index: usize) -> u64 {
        let (scalar, random) = (self.scalar, mix(self.seed.wrapping_add(index as u64)));
        scalar.encode(match self.pattern {
            Pattern::Bits(mask) => return random & mask & scalar.mask(),
            Pattern::Constant(value) => Number::Integer(value.into()),
            Pattern::Ramp => Number::Integer(index as i128),
            Pattern::Runs(len) => Number::Integer((index / len) as i128),
            Pattern::Awkward(rarity) if random.is_multiple_of(rarity) => match mix(random) % 6 {
                end @ (0 | 1) => scalar.limits()[end as usize],
                other => Number::Float([0.0, -0.0, f64::NAN, -f64::NAN][other as usize - 2]),
            },
            Pattern::Whole | Pattern::Awkward(_) if scalar.is_float() => {
                Number::Float(f64::from((random % 15) as i32 - 7))
            }
            Pattern::Whole | Pattern::Awkward(_) => Number::Integer(i128::from(random % 15) - 7),
            Pattern::Zeros => Number::Float([0.0, -0.0][random as usize % 2]),
            Pattern::Fractions => Number::Float(random as i64 as f64 / i64::MAX as f64),
        })
    }

    /// Fills `bytes` with the items from position `start` on.
    pub(crate) fn fill(self, start: usize, bytes: &mut [u8]) {
        for (index, item) in (start..).zip(bytes.chunks_exact_mut(self.scalar.bytes())) {
            store(self.item(index), item);
        }
    }
}

/// A one-to-one hash, whose values for consecutive numbers pass as random: SplitMix64.
pub(crate) fn mix(number: u64) -> u64 {
    let z = number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
