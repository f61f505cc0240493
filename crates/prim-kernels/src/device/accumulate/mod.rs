//! Combining values by bin: weighted histograms, and scatters whose indices repeat.
//!
//! Everything is done by two atomics on integers, maximum and sum, whose results do not depend on
//! their order. A float sum takes two passes: the first finds each bin's greatest exponent, and the
//! second adds in fixed point below it. A [`survey`] may spare it the first. [`finish`] then updates
//! the target. For few values, [`single`] does all that in one launch.

pub mod finish;
mod fixed_point;
pub mod single;
mod staging;
pub mod survey;

use super::histogram::{Inspection, block_share};
use super::{Length, Rows};
use crate::binning::{AnyBins, Binning};
use crate::bits::Bits;
use crate::config::AccumulateConfig;
use crate::number::{Format, Numbers};
use simt::{Arena, Fault, Global, KernelInfo};
use staging::Staging;
use survey::Exponents;

/// The most values in one call, so that the halves of a sum cannot overflow.
pub const MAX_VALUES: usize = u32::MAX as usize;

/// What is kept of each bin's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Fold {
    /// Their sum. For floats, [`Exponent`](Self::Exponent) must have run first.
    Sum,
    /// The [rank](Self::rank) of the least.
    Min,
    /// The rank of the greatest.
    Max,
    /// The complement of the first one's position.
    First,
    /// The greatest exponent.
    Exponent,
}

impl Fold {
    /// A number that is greater for the value that `Min` or `Max` prefers, and greatest for NaN.
    #[inline(always)]
    pub fn rank(self, format: Format, value: u64) -> u64 {
        let ascending = match format {
            Format::Unsigned => value,
            Format::Signed => value ^ u64::SIGN,
            _ if f64::from_bits(value).is_nan() => return u64::MAX,
            _ => value ^ (value.spread_sign() | u64::SIGN),
        };
        if self == Self::Min { !ascending } else { ascending }
    }

    /// The value that has this rank.
    #[inline(always)]
    fn unrank(self, format: Format, rank: u64) -> u64 {
        let ascending = if self == Self::Min { !rank } else { rank };
        match format {
            Format::Unsigned => ascending,
            Format::Signed => ascending ^ u64::SIGN,
            _ if rank == u64::MAX => f64::NAN.to_bits(),
            _ => ascending ^ (!ascending.spread_sign() | u64::SIGN),
        }
    }
}

/// The bins' results so far, each in a *slot*. All start at zero.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Slots {
    /// Empty if each bin is its own slot. Otherwise a hash table with a word for each slot, which
    /// holds one more than its bin. There are then more slots than values.
    pub owners: Global<u32>,
    /// A maximum for each slot, unless integers are summed.
    pub maxima: Global<u64>,
    /// For sums, two words for each slot: the sum of the low halves, and that of the high ones.
    pub sums: Global<u64>,
    /// For sums of floats. If it has a common exponent, the maxima stay zero.
    pub exponents: Exponents,
    /// How many there are.
    pub count: usize,
}

impl Slots {
    /// The slot of `bin`, which claims one if it has none.
    #[inline(always)]
    fn of(self, bin: u32) -> usize {
        if self.owners.is_empty() {
            return bin as usize;
        }
        let mut slot = spread(bin, 0, self.count);
        loop {
            // Loads of a popular word need not wait for each other, as claims would.
            let owner = match self.owners.load(slot) {
                0 => self.owners.claim(slot, bin + 1),
                owner => owner,
            };
            if owner == 0 || owner == bin + 1 {
                return slot;
            }
            slot = if slot + 1 == self.count { 0 } else { slot + 1 };
        }
    }

    #[inline(always)]
    fn raise(self, slot: usize, value: u64) {
        self.maxima.fetch_max(slot, value);
    }

    /// Adds `high * 2^32 + low`.
    #[inline(always)]
    fn add(self, slot: usize, low: u32, high: u64) {
        if low != 0 {
            self.sums.fetch_add(2 * slot, low.into());
        }
        if high != 0 {
            self.sums.fetch_add(2 * slot + 1, high);
        }
    }
}

/// A hash of `key` below `len`, which is under 2^32. Each `salt` gives another.
#[inline(always)]
fn spread(key: u32, salt: u32, len: usize) -> usize {
    let mixed = key.wrapping_add(salt).wrapping_mul(0x9e37_79b9);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
    simt::mul_high(mixed, len as u32) as usize
}

/// Where results go.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Target {
    /// One for each bin, which is combined with the bin's result; but not for [`Fold::First`].
    pub numbers: Numbers,
    /// For that, the values and an item for each bin.
    pub rows: Rows,
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// What chooses each value's bin.
    pub samples: Global<B>,
    /// How many of them count.
    pub length: Length,
    /// Which bin a sample falls in.
    pub bins: AnyBins<B, Global<u64>>,
    /// How many bins there are.
    pub bin_count: u32,
    /// Whether a sample in no bin is an index out of range.
    pub are_indices: bool,
    /// One for each sample, unless the fold is [`Fold::First`].
    pub values: Numbers,
    /// What to keep.
    pub fold: Fold,
    /// Where to keep it.
    pub slots: Slots,
}

/// This kernel's shape. Any grid works.
pub const fn info<B>(config: AccumulateConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Staging::take(&mut arena, config.entries);
    KernelInfo::new(config.threads).with_shared(arena).with_config([config.threads * config.items])
}

/// Folds every value into its slot.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: AccumulateConfig) {
    fold_values::<B, ITEMS>(params, params.fold, config);
}

/// [`run`], by any `fold`.
#[inline(always)]
fn fold_values<B: Bits, const ITEMS: usize>(
    params: &Params<B>,
    fold: Fold,
    config: AccumulateConfig,
) {
    let Params { values, slots, length, .. } = *params;
    let (samples, common) = (length.of(params.samples), slots.exponents.common());
    if fold == Fold::Exponent && common.is_some() {
        return;
    }
    let binning = Inspection::new(config.threads).prepare(&params.bins, samples.len(), length);
    let words = Staging::take(&mut Arena::new(), config.entries);
    let mut staging = Staging::new(words, slots, fold == Fold::Sum, block_share(samples.len()));
    let is_fixed_point = fold == Fold::Sum && values.format.is_float();
    if is_fixed_point && common.is_none() {
        staging.keep_exponents();
    }

    let tile_items = config.threads * ITEMS;
    let mut start = simt::block_index() * tile_items;
    while start < samples.len() {
        let ahead = start + simt::grid_blocks() * tile_items;
        if simt::thread_index() == 0 && ahead + tile_items <= samples.len() {
            samples.slice(ahead, tile_items).prefetch();
            if fold != Fold::First {
                values.prefetch(ahead, tile_items);
            }
        }
        let last = (samples.len() - start).min(tile_items) as u32 - 1;
        let place = |item: usize| (item * config.threads + simt::thread_index()) as u32;
        let places: [_; ITEMS] =
            core::array::from_fn(|item| start + place(item).min(last) as usize);
        let own = core::array::from_fn::<_, ITEMS, _>(|item| samples.read(places[item]));
        let mut words = match fold {
            Fold::First => core::array::from_fn(|item| !(places[item] as u64)),
            _ => values.read(places),
        };
        let bins = binning.bins(own);

        const NONE: u32 = u32::MAX;
        let mut targets = [NONE; ITEMS];
        for item in 0..ITEMS {
            if place(item) <= last && bins[item] < params.bin_count {
                targets[item] = slots.of(bins[item]) as u32;
            } else if bins[item] >= params.bin_count && params.are_indices {
                length.report(Fault::IndexOutOfRange);
            }
        }
        if is_fixed_point {
            let slot = |item: usize| targets[item].min(slots.count as u32 - 1) as usize;
            let exponents = match common {
                Some(exponent) => [exponent; ITEMS],
                None => staging.exponents(core::array::from_fn(slot)),
            };
            for item in 0..ITEMS {
                words[item] = fixed_point::encode(words[item], exponents[item]);
            }
        } else if !matches!(fold, Fold::Sum | Fold::First) {
            for item in 0..ITEMS {
                words[item] = match fold {
                    Fold::Exponent => fixed_point::exponent(words[item]).into(),
                    _ => fold.rank(values.format, words[item]),
                };
            }
        }
        for item in 0..ITEMS {
            if targets[item] != NONE {
                staging.fold(targets[item], words[item]);
            }
        }
        staging.age(tile_items);
        start += simt::grid_blocks() * tile_items;
    }
    staging.flush();
}
