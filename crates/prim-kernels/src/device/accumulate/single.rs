//! Every step in one block, for a tile of values, whose launches would take longer than their work.

use super::{Fold, Target, finish};
use crate::bits::Bits;
use crate::block::for_each_index;
use crate::config::AccumulateConfig;
use simt::Global;

pub use super::info;

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<B> {
    /// At most a tile of values, with no survey. The slots need not be zero.
    pub input: super::Params<B>,
    /// All the slots' memory.
    pub words: Global<u64>,
    /// Where the results go.
    pub target: Target,
}

/// Folds the values, and updates the target. The grid has one block.
#[inline(always)]
pub fn run<B: Bits, const ITEMS: usize>(params: &Params<B>, config: AccumulateConfig) {
    let Params { ref input, words, target } = *params;
    for_each_index(words.len(), |at| words.write(at, 0));
    let mut passes_left = u32::from(input.fold == Fold::Sum && input.values.format.is_float());
    loop {
        simt::barrier();
        let fold = if passes_left == 0 { input.fold } else { Fold::Exponent };
        super::fold_values::<B, ITEMS>(input, fold, config);
        if passes_left == 0 {
            break;
        }
        passes_left = simt::opaque(passes_left - 1);
    }
    simt::barrier();
    let (fold, slots) = (input.fold, input.slots);
    finish::update(&finish::Params { fold, slots, target }, 0, slots.count);
}
