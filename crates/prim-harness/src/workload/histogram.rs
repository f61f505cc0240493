//! Checks histograms.

use super::{Author, Workload};
use crate::check::images::bin_of;
use anyhow::{Result, ensure};
use prim_jobs::image::{Bins, Image};
use prim_jobs::scalar::{Number, load};
use rayon::prelude::*;
use std::ops::Range;

/// A peer may put one float sample in this many on the wrong side of an edge.
const MISPLACED: u64 = 500;

impl Workload {
    pub(super) fn verify_even_bins(
        &self,
        bins: usize,
        range: Range<Number>,
        author: Author,
    ) -> Result<()> {
        let active = vec![Bins::Even(bins, range)];
        self.verify_image(&Image { channels: 1, rows: None, active }, author)
    }

    /// The image has one row.
    pub(super) fn verify_image(&self, image: &Image, author: Author) -> Result<()> {
        let (source, all_bins) = (self.sources[0], image.bins());
        let pixels = source.len / image.channels;
        let count = |share: Range<usize>| {
            let (mut counts, mut first) = (vec![0u64; all_bins], 0);
            for (channel, bins) in image.active.iter().enumerate() {
                let sample = |pixel| source.item(pixel * image.channels + channel);
                let samples = share.clone().map(|pixel| source.scalar.decode(sample(pixel)));
                samples.filter_map(|it| bin_of(it, bins)).for_each(|bin| counts[first + bin] += 1);
                first += bins.count();
            }
            counts
        };
        let share = pixels.div_ceil(rayon::current_num_threads()).max(all_bins);
        let shares =
            (0..pixels).into_par_iter().step_by(share).map(|at| at..pixels.min(at + share));
        let merge = |a: Vec<u64>, b: Vec<u64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        let expected = shares.map(count).reduce_with(merge).unwrap_or_else(|| vec![0; all_bins]);
        if author == Author::Prim || !source.scalar.is_float() {
            return self.expect(0, |bin, found| found == expected[bin]);
        }
        let found = self.queue.download(&self.outputs[0])?;
        let errors =
            found.chunks_exact(8).zip(expected).map(|(found, it)| load(found).abs_diff(it));
        let error = errors.fold(0, u64::saturating_add);
        ensure!(error <= 2 + 2 * pixels as u64 / MISPLACED, "the counts are off by {error} in all");
        Ok(())
    }
}
