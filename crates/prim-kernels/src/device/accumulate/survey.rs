//! A first read of floats of up to 32 bits, for the range of their exponents.
//!
//! If that is narrow, as it mostly is, one unit keeps every value exact, and no bin needs an exponent of
//! its own. That halves the atomics of a sum.

use super::fixed_point::{self, EXACT_SPAN, SPECIAL};
use crate::block::words::Extremes;
use crate::config::SweepConfig;
use crate::device::Length;
use crate::number::Numbers;
use core::array::from_fn;
use simt::{Arena, Global, KernelInfo};

/// Loads that a thread has in flight.
const BATCH: usize = 8;

/// What the survey has found: two words that start as zero, or none if there is no survey. They are the
/// greatest exponent, and how far the least is below that of infinity, zeros aside.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Exponents(pub Global<u64>);

impl Exponents {
    /// The words of a survey.
    pub const WORDS: usize = 2;

    /// The exponent that serves every bin, if one does.
    #[inline(always)]
    pub(super) fn common(self) -> Option<u32> {
        if self.0.is_empty() {
            return None;
        }
        let (greatest, least) = (self.0.read(0) as u32, SPECIAL - self.0.read(1) as u32);
        (greatest != SPECIAL && greatest <= least + EXACT_SPAN).then_some(greatest)
    }
}

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// The floats.
    pub values: Numbers,
    /// How many there are.
    pub capacity: usize,
    /// How many of them count.
    pub length: Length,
    /// Gets their range.
    pub exponents: Exponents,
}

/// This kernel's shape. Any grid works.
pub const fn info(config: SweepConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Extremes::<u32>::new(&mut arena, config.threads);
    KernelInfo::new(config.threads).with_shared(arena).with_config([config.threads * BATCH])
}

/// Adds this block's share of the values to the range.
#[inline(always)]
pub fn run(params: &Params, config: SweepConfig) {
    let (len, tile_items) = (params.length.resolve(params.capacity), config.threads * BATCH);
    let (mut least, mut greatest) = (SPECIAL, 1);
    let mut first = simt::block_index() * tile_items + simt::thread_index();
    while first < len {
        let places = from_fn(|step| (first + step * config.threads).min(len - 1));
        let values: [_; BATCH] = params.values.read(places);
        for step in 0..BATCH {
            let own = fixed_point::exponent(values[step]);
            let is_zero = values[step] << 1 == 0;
            (least, greatest) = (if is_zero { least } else { least.min(own) }, greatest.max(own));
        }
        first += simt::grid_blocks() * tile_items;
    }
    let (least, greatest) = Extremes::new(&mut Arena::new(), config.threads).of(least, greatest);
    if simt::thread_index() == 0 {
        params.exponents.0.fetch_max(0, greatest.into());
        params.exponents.0.fetch_max(1, (SPECIAL - least).into());
    }
}
