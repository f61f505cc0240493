//! The sort's first launch: one read of the keys that prepares every pass.

use super::{Job, State};
use crate::bits::Bits;
use crate::block::{self, BinTable, DIGIT_BITS, DIGITS};
use crate::config::DigitCountConfig;
use crate::device::histogram::{Each, worthwhile_copies};
use crate::device::{Length, sweep};
use crate::order::KeyOrder;
use simt::{Arena, Global, KernelInfo};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<O: KeyOrder> {
    /// The keys.
    pub keys: Global<O::Bits>,
    /// How many of them count.
    pub length: Length,
    /// What the passes will need.
    pub state: State,
    /// The bits to order by.
    pub job: Job,
    /// The keys' order.
    pub order: O,
}

/// This kernel's shape. Its grid is that of a [histogram](crate::device::histogram::info).
pub const fn info<O: KeyOrder>(config: DigitCountConfig) -> KernelInfo {
    let mut arena = Arena::new();
    Storage::new(&mut arena, config);
    config.sweep().info::<O::Bits>(arena)
}

struct Storage {
    table: BinTable,
    varying: block::Reduce<u64>,
}

impl Storage {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: DigitCountConfig) -> Self {
        Self {
            table: BinTable::new(arena, config.counters),
            varying: block::Reduce::new(arena, config.threads),
        }
    }
}

/// The kernel.
#[inline(always)]
pub fn run<O: KeyOrder, const LANES: usize, const VECTORS: usize>(
    params: &Params<O>,
    config: DigitCountConfig,
) {
    let Params { state, job, order, .. } = *params;
    let storage = Storage::new(&mut Arena::new(), config);
    let keys = params.length.of(params.keys);
    if keys.is_empty() {
        return;
    }
    clear(state.tiles);

    let digits = O::Bits::BITS / DIGIT_BITS;
    let bins = digits as usize * DIGITS;
    let table = storage.table.with_bins(bins, worthwhile_copies(keys.len(), bins));
    table.clear();

    let reference = order.key(keys.read(0));
    let counted = O::Bits::truncate(job.counted_bits(u64::MAX));
    let mut varying = O::Bits::ZERO;
    let mut count = Each(|item| {
        let key = order.key(item);
        varying = varying | (key ^ reference);
        let key = key >> (job.begin_bit % O::Bits::BITS) & counted;
        for pass in 0..digits {
            let digit = (key >> (pass * DIGIT_BITS)).into() as u8;
            table.count(pass * DIGITS as u32 + u32::from(digit));
        }
    });
    sweep::<_, _, LANES, VECTORS>(keys, simt::grid_blocks(), &mut count);

    let histograms = state.histograms();
    table.for_each_count(|bin, count| {
        if bin < histograms.len() {
            histograms.fetch_add(bin, count.into());
        }
    });
    let varying = storage.varying.reduce(varying.into(), |a, b| a | b);
    if simt::thread_index() == 0 {
        state.summary.fetch_or(State::VARYING, varying);
    }
}

/// Zeroes whole vectors of words, with every thread of the grid.
#[inline(always)]
fn clear(words: Global<u64>) {
    let mut at = 2 * (simt::block_index() * simt::block_threads() + simt::thread_index());
    while at < words.len() {
        words.write_array(at, [0; 2]);
        at += 2 * simt::grid_blocks() * simt::block_threads();
    }
}
