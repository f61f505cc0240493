//! The last step of a quantile: a value between two keys of each row.

pub mod successor;

use crate::Map;
use crate::bits::Bits;
use crate::cast::Cast;
use crate::comparator::NumberOrder;
use crate::config::SearchConfig;
use simt::{Global, KernelInfo};
use successor::Tally;

/// Which two neighbouring keys of a row make a quantile, and how.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Blend<B> {
    /// The lower key's rank, and the upper's, which is the same or the next.
    pub ranks: [usize; 2],
    /// The keys' ascending order.
    pub order: NumberOrder<B>,
    /// From a key to the bits of an `f64`.
    pub widen: Cast<B, u64>,
    /// Whether the keys are averaged, whatever the weight.
    pub averages: bool,
    /// The share of the upper key, from 0 to 1.
    pub weight: f64,
}

impl<B: Bits> Blend<B> {
    /// The quantile of a sorted row of `len` keys.
    #[inline(always)]
    pub fn of_sorted(self, len: usize, key: impl Fn(usize) -> B) -> f64 {
        self.of(key(self.ranks[0]), key(self.ranks[1]), key(len - 1))
    }

    /// The quantile of a row with this `tally` around its `lower` key.
    #[inline(always)]
    pub fn of_selected(self, lower: B, tally: Tally<B>) -> f64 {
        let [upper, greatest] = tally.items(lower, self.ranks[1], self.order);
        self.of(lower, upper, greatest)
    }

    /// The `greatest` key is NaN if any is.
    #[inline(always)]
    fn of(self, lower: B, upper: B, greatest: B) -> f64 {
        let widen = |key| f64::from_bits(self.widen.map(key, 0));
        let (lower, upper, greatest) = (widen(lower), widen(upper), widen(greatest));
        let (gap, weight) = (upper - lower, if self.averages { 0.5 } else { self.weight });
        if greatest.is_nan() {
            greatest
        } else if lower == upper {
            lower
        } else if self.averages || !gap.is_finite() {
            lower * (1.0 - weight) + upper * weight
        } else if weight < 0.5 {
            lower + gap * weight
        } else {
            // Working from the nearer key keeps the result between the two.
            upper - gap * (1.0 - weight)
        }
    }
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// Sorted rows; or with `tallies`, the lower key of each.
    pub keys: Global<B>,
    /// How many of those keys each row has.
    pub row_len: usize,
    /// Nothing, or what [`successor`] found.
    pub tallies: Global<u64>,
    /// One for each row.
    pub quantiles: Global<f64>,
    /// How they are made.
    pub blend: Blend<B>,
}

/// This kernel's shape. The grid needs a thread for each row.
pub const fn info<B>(config: SearchConfig) -> KernelInfo {
    KernelInfo::new(config.threads).with_config([config.threads])
}

/// Writes this thread's row's quantile.
#[inline(always)]
pub fn run<B: Bits>(params: &Params<B>, config: SearchConfig) {
    let Params { keys, row_len, tallies, quantiles, blend } = *params;
    let row = simt::block_index() * config.threads + simt::thread_index();
    if row < quantiles.len() {
        let quantile = match tallies.is_empty() {
            true => blend.of_sorted(row_len, |rank| keys.read(row * row_len + rank)),
            false => blend.of_selected(keys.read(row), Tally::read(tallies, row)),
        };
        quantiles.write(row, quantile);
    }
}
