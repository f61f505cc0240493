//! What a block does with a list of edges before it bins by them.

use super::block_share;
use super::rows::{grid_thread, grid_threads};
use crate::binning::{AnyBins, Surveyed};
use crate::block::{Broadcast, Reduce, for_each_index};
use crate::device::Length;
use simt::wave::Fold;
use simt::{Arena, Fault, Global};

/// Reports edges that are out of order. Counting with them stays within the bins all the same.
#[inline(always)]
pub(in crate::device) fn check_edges<B>(bins: &AnyBins<B, Global<u64>>, length: Length) {
    let AnyBins::Between(bins) = bins else { return };
    let mut bin = grid_thread() as usize;
    while bin < bins.count() as usize {
        if !bins.is_in_order(bin as u32) {
            length.report(Fault::UnsortedEdges);
        }
        bin += grid_threads() as usize;
    }
}

/// Checks and surveys edges.
pub(in crate::device) struct Inspection {
    errors: Reduce<u32>,
    greatest: Broadcast<u32>,
}

impl Inspection {
    /// It works at the start of workgroup memory, before the kernel puts anything there.
    #[inline(always)]
    pub(in crate::device) const fn new(threads: usize) -> Self {
        let mut arena = Arena::new();
        Self { errors: Reduce::new(&mut arena, threads), greatest: Broadcast::new(&mut arena) }
    }

    /// The same bins, made ready for a block's share of `samples`. Every thread must call it.
    #[inline(always)]
    pub(in crate::device) fn prepare<B: Copy>(
        self,
        bins: &AnyBins<B, Global<u64>>,
        samples: usize,
        length: Length,
    ) -> Surveyed<'_, B, Global<u64>> {
        check_edges(bins, length);
        bins.surveyed(block_share(samples), |survey| {
            let mut error = 0;
            for_each_index(survey.last_edge() as usize + 1, |edge| {
                error = error.max(survey.error_at(edge as u32));
            });
            let error = self.errors.fold(Fold::Max, error);
            let error = self.greatest.from_first_thread(|| error);
            simt::barrier();
            error
        })
    }
}
