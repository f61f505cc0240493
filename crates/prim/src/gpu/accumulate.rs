//! The launches of a fold by bin.

use super::Kernel;
use crate::scratch::Layout;
use crate::{Call, Result};
use prim_kernels::binning::AnyBins;
use prim_kernels::device::accumulate::survey::{self, Exponents};
use prim_kernels::device::accumulate::{Fold, Params, Slots, Target, finish, single};
use prim_kernels::instance::{FINISH_ACCUMULATING, HasChannels, SURVEY_EXPONENTS};
use prim_kernels::number::Numbers;
use simt::Global;

/// As in [`Params`]. The target has an item for each bin.
pub(crate) struct Accumulation<B> {
    pub(crate) samples: Global<B>,
    pub(crate) bins: AnyBins<B, Global<u64>>,
    pub(crate) bin_count: u32,
    pub(crate) are_indices: bool,
    pub(crate) values: Numbers,
    pub(crate) fold: Fold,
    pub(crate) target: Target,
}

enum Kernels<B> {
    Single(Kernel<single::Params<B>>),
    Steps(Kernel<Params<B>>, Kernel<finish::Params>),
}

impl<B: HasChannels> Accumulation<B> {
    /// `prepare` enqueues whatever the target needs first, once nothing can refuse the call.
    pub(crate) fn launch(
        self,
        call: Call<'_>,
        prepare: impl FnOnce() -> offload::Result<()>,
    ) -> Result<()> {
        let Self { samples, bins, bin_count, are_indices, values, fold, target } = self;
        let (queue, length) = (call.queue, super::length(&call)?);
        let kernels = match Kernel::holding(queue.device(), B::ACCUMULATE_SINGLE, samples.len())? {
            Some(kernel) => Kernels::Single(kernel),
            None => Kernels::Steps(
                Kernel::load(queue.device(), B::ACCUMULATE)?,
                Kernel::load(queue.device(), FINISH_ACCUMULATING)?,
            ),
        };

        // Few values in many bins get a hash table, so that time and scratch follow the values.
        let count = (bin_count as usize).min(2 * samples.len()).max(1);
        let (is_sum, is_float) = (fold == Fold::Sum, values.format.is_float());
        let owners = if count < bin_count as usize { count.next_multiple_of(2) } else { 0 };
        let maxima = if is_sum && !is_float { 0 } else { count };
        let sums = if is_sum { 2 * count } else { 0 };
        // A survey repays its launch once every block has a tile.
        let is_long = matches!(&kernels, Kernels::Steps(kernel, _)
            if kernel.tiles(samples.len()) >= kernel.resident_blocks());
        let surveys = is_sum && is_float && values.item_bytes() <= size_of::<f32>() && is_long;
        let survey = surveys.then(|| Kernel::load(queue.device(), SURVEY_EXPONENTS)).transpose()?;
        let (range, mut layout) = (if surveys { Exponents::WORDS } else { 0 }, Layout::default());
        let part = layout.add::<u64>(sums + maxima + range + owners / 2);
        let Some(mut lease) = layout.lease(queue, call.scratch)? else { return Ok(()) };
        prepare()?;

        let words = lease.global(part);
        let slots = Slots {
            sums: words.slice(0, sums),
            maxima: words.slice(sums, maxima),
            exponents: Exponents(words.slice(sums + maxima, range)),
            owners: words.skip(sums + maxima + range).cast(),
            count,
        };
        let input = Params { samples, length, bins, bin_count, are_indices, values, fold, slots };
        let (kernel, finish) = match kernels {
            Kernels::Steps(kernel, finish) => (kernel, finish),
            // SAFETY: there is a value for each sample, all fit a tile, and the slots are the words.
            Kernels::Single(kernel) => unsafe {
                return kernel.launch(queue, 1, &single::Params { input, words, target });
            },
        };
        lease.zero(part)?;
        let pass = |fold| {
            let params = Params { fold, ..input };
            // SAFETY: there is a value for each sample, and the slots are zeroed and as `fold` needs.
            unsafe { kernel.launch(queue, kernel.sweep_blocks(samples.len()), &params) }
        };
        if let Some(survey) = survey {
            let (capacity, exponents) = (samples.len(), slots.exponents);
            let params = survey::Params { values, capacity, length, exponents };
            // SAFETY: there is a value for each sample, and the range's words are zeroed.
            unsafe { survey.launch(queue, survey.sweep_blocks(capacity), &params) }?;
        }
        if is_sum && is_float {
            pass(Fold::Exponent)?;
        }
        pass(fold)?;
        // SAFETY: the target has an item for each bin, and the grid covers the slots.
        unsafe {
            finish.launch(queue, finish.tiles(count), &finish::Params { fold, slots, target })
        }
    }
}
