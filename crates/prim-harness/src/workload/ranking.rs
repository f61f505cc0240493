//! Checks top-k, nth and top-p, by counting what comes before each segment's results.

use super::pieces::reduce;
use super::{Author, Workload};
use crate::check::reference::rank;
use anyhow::{Result, ensure};
use prim_jobs::job::Order;
use prim_jobs::job::ranking::{Ranking, Wanted};
use prim_jobs::scalar::load;
use rayon::prelude::*;
use std::ops::Range;

impl Workload {
    pub(super) fn verify_ranking(&self, ranking: &Ranking, author: Author) -> Result<()> {
        match ranking.wanted {
            Wanted::Positions => self.verify_sorted_positions(&ranking.order, 0, author),
            Wanted::Sorted => self.verify_sorted_positions(&ranking.order, 1, author),
            Wanted::Top(_) => self.verify_ranks(&ranking.order, 0, author),
            Wanted::Nth(nth) => self.verify_ranks(&ranking.order, nth, author),
            Wanted::Nucleus(share) => self.verify_nuclei(share, author),
        }
    }

    /// Each segment's results are its keys of the ranks from `first` on, which it must have. Only a
    /// single result can have others before it.
    pub(super) fn verify_ranks(&self, order: &Order, first: usize, author: Author) -> Result<()> {
        let (source, keys, indices) = (self.sources[0], self.column(0)?, self.column(1)?);
        let k = keys.len() / self.layout.count();
        self.expect_segments(&|segment, items| {
            let results = segment * k..segment * k + k.min(items.len());
            let place = |at: usize| {
                let tie = if author == Author::Prim { at } else { 0 };
                (rank(source.item(at), source.scalar, order), tie)
            };
            let from = |result: usize| items.start.wrapping_add(indices[result] as usize);
            let is_input = |it| items.contains(&from(it)) && source.item(from(it)) == keys[it];
            let places = Vec::from_iter(results.clone().map(from).map(place));
            let Some(&last) = places.iter().max() else { return true };
            let count = |share: Range<usize>| {
                let before_and_level = |at| [place(at) < last, place(at) == last].map(usize::from);
                share.map(before_and_level).fold([0; 2], add)
            };
            let [before, level] = reduce(items.clone(), count, add);
            let found_before = places.iter().filter(|&&place| place < last).count();
            results.into_iter().all(is_input)
                && (author == Author::Peer || places.is_sorted_by(|a, b| a < b))
                && (before..before + level).contains(&(first + found_before))
        })
    }

    /// What is kept has the share of the mass, and would not without its last. No weight is negative.
    fn verify_nuclei(&self, share: f64, author: Author) -> Result<()> {
        let (counts, cutoffs, indices) = (self.column(0)?, self.column(1)?, self.column(2)?);
        let (source, slack) = (self.sources[0], if author == Author::Prim { 1e-8 } else { 1e-3 });
        let weight = |item: u64| f64::from(source.scalar.decode(item));
        self.expect_segments(&|segment, items| {
            let (cutoff, last) =
                (weight(cutoffs[segment]), items.start.wrapping_add(indices[segment] as usize));
            let terms = |at: usize| {
                let weight = weight(source.item(at));
                let kept = f64::from(weight > cutoff || weight == cutoff && at <= last);
                [kept, kept * weight, weight]
            };
            let sums = |share: Range<usize>| share.map(terms).fold([0.0; 3], add);
            let [count, mass, total] = reduce(items.clone(), sums, add);
            items.contains(&last)
                && source.item(last) == cutoffs[segment]
                && count == counts[segment] as f64
                && mass >= (share - slack) * total
                && mass - cutoff <= (share + slack) * total
        })
    }

    pub(super) fn column(&self, at: usize) -> Result<Vec<u64>> {
        let bytes = self.queue.download(&self.outputs[at])?;
        Ok(bytes.par_chunks_exact(self.output_shapes[at].item_bytes).map(load).collect())
    }

    /// Whether `is_right` accepts the number and the items of every segment.
    fn expect_segments(
        &self,
        is_right: &(dyn Fn(usize, Range<usize>) -> bool + Sync),
    ) -> Result<()> {
        let (layout, segments) = (&self.layout, (0..self.layout.count()).into_par_iter());
        let wrong = segments.find_first(|&segment| !is_right(segment, layout.items(segment)));
        ensure!(wrong.is_none(), "the results of segment {} are wrong", wrong.unwrap_or(0));
        Ok(())
    }
}

fn add<T: Copy + std::ops::Add<Output = T>, const N: usize>(a: [T; N], b: [T; N]) -> [T; N] {
    std::array::from_fn(|at| a[at] + b[at])
}
