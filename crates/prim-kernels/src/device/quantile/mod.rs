//! The last step of a quantile: a value between two keys of each row.

use crate::Map;
use crate::bits::Bits;
use crate::cast::Cast;
use crate::config::SweepConfig;
use simt::{Global, KernelInfo};

/// How two neighbouring keys of the order make a quantile.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Blend<B> {
    /// From a key to the bits of an `f64`.
    pub widen: Cast<B, u64>,
    /// Whether the keys are averaged, whatever the weight.
    pub averages: bool,
    /// The share of the upper key, from 0 to 1.
    pub weight: f64,
}

impl<B: Bits> Blend<B> {
    /// The quantile of a row with these two keys and this greatest one, which is NaN if any is.
    #[inline(always)]
    pub fn of(self, lower: B, upper: B, greatest: B) -> f64 {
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
    /// Row `i` has its keys at `i * row_stride` past each of the `columns`.
    pub keys: Global<B>,
    /// See `keys`.
    pub row_stride: usize,
    /// Where the first row's lower, upper and greatest keys are.
    pub columns: [usize; 3],
    /// One for each row.
    pub quantiles: Global<f64>,
    /// How they are made.
    pub blend: Blend<B>,
}

/// This kernel's shape. The grid needs a thread for each row.
pub const fn info<B>(config: SweepConfig) -> KernelInfo {
    KernelInfo::new(config.threads).with_config([config.threads])
}

/// Writes this thread's row's quantile.
#[inline(always)]
pub fn run<B: Bits>(params: &Params<B>, config: SweepConfig) {
    let Params { keys, row_stride, columns, quantiles, blend } = *params;
    let row = simt::block_index() * config.threads + simt::thread_index();
    if row < quantiles.len() {
        let key = |column: usize| keys.read(row * row_stride + column);
        quantiles.write(row, blend.of(key(columns[0]), key(columns[1]), key(columns[2])));
    }
}
