//! The last launch, which combines each slot's result with its bin's item of the target.

use super::{Fold, Slots, Target, fixed_point};
use crate::block::for_each_index;
use crate::config::SweepConfig;
use simt::KernelInfo;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params {
    /// What was kept.
    pub fold: Fold,
    /// Where it was kept.
    pub slots: Slots,
    /// Where it goes.
    pub target: Target,
}

/// This kernel's shape. The grid needs a block for each tile of slots.
pub const fn info(config: SweepConfig) -> KernelInfo {
    KernelInfo::new(config.threads).with_config([config.threads * config.vectors])
}

/// Updates the items of one tile of slots.
#[inline(always)]
pub fn run(params: &Params, config: SweepConfig) {
    let tile_items = config.threads * config.vectors;
    let start = simt::block_index() * tile_items;
    update(params, start, (params.slots.count - start).min(tile_items));
}

/// Updates the items of `count` slots from `start` on. Those that got no value stay as they are.
#[inline(always)]
pub(super) fn update(params: &Params, start: usize, count: usize) {
    let Params { fold, slots, target: Target { numbers, rows } } = *params;
    let bin = |slot: usize| match slots.owners.is_empty() {
        true => slot,
        false => slots.owners.read(slot) as usize - 1,
    };
    if fold == Fold::First {
        return rows.copy(count, |at| match slots.maxima.read(start + at) {
            0 => None,
            complement => Some((!complement as usize, bin(start + at))),
        });
    }

    let (format, common) = (numbers.format, slots.exponents.common());
    for_each_index(count, |at| {
        let slot = start + at;
        let halves = || (slots.sums.read(2 * slot), slots.sums.read(2 * slot + 1));
        let kept = match common {
            Some(_) if halves() == (0, 0) => 0,
            Some(exponent) => exponent.into(),
            None if slots.maxima.is_empty() => halves().0.wrapping_add(halves().1 << 32),
            None => slots.maxima.read(slot),
        };
        if kept == 0 {
            return;
        }
        let [old] = numbers.read([bin(slot)]);
        let new = match fold {
            Fold::Sum if format.is_float() => {
                format.add(old, fixed_point::decode(halves().0, halves().1, kept as u32).to_bits())
            }
            Fold::Sum => format.add(old, kept),
            _ if kept > fold.rank(format, old) => fold.unrank(format, kept),
            _ => return,
        };
        numbers.write(bin(slot), new);
    });
}
