//! Checks weighted histograms, scatters that combine, and repetition.

use super::Workload;
use super::pieces::{PIECE, shares};
use crate::check::grouping::absorb;
use crate::check::reference::bin;
use anyhow::Result;
use prim_jobs::job::grouping::{Fold, Form};
use prim_jobs::scalar::{Number, load};
use rayon::prelude::*;

impl Workload {
    /// A scatter's output was all zeros.
    pub(super) fn verify_grouping(&self, form: &Form) -> Result<()> {
        let (first, second) = (self.sources[0], self.sources[1]);
        let item = |at| first.scalar.decode(first.item(at));
        match form {
            Form::Weigh(bins, range, _) => self.verify_folds(Fold::Sum, &|at| {
                Some((bin(item(at), range, *bins)?, second.scalar.decode(second.item(at))))
            }),
            Form::Scatter(fold, ..) => {
                self.verify_folds(*fold, &|at| Some((second.item(at) as usize, item(at))))
            }
            Form::Repeat(..) => {
                self.verify_copies(&|at| second.item(at), &[&|source, _| first.item(source)])
            }
            Form::Expand(..) => self.verify_copies(
                &|at| second.item(at),
                &[&|source, _| source as u64, &|_, rank| rank],
            ),
        }
    }

    /// `term` gives each position's place in the output, and its number.
    fn verify_folds(
        &self,
        fold: Fold,
        term: &(dyn Fn(usize) -> Option<(usize, Number)> + Sync),
    ) -> Result<()> {
        let (len, places) = (self.len(), self.output_shapes[0].len);
        let share = len.div_ceil(rayon::current_num_threads()).max(4 * places);
        let fold_share = |start: usize| {
            let mut totals = vec![None; places];
            for (place, number) in (start..len.min(start + share)).filter_map(term) {
                absorb(&mut totals[place], fold, number);
            }
            totals
        };
        let parts: Vec<_> = (0..len).into_par_iter().step_by(share).map(fold_share).collect();
        let output = self.job.output_type(self.scalar());
        self.expect(0, |place, found| {
            let (mut total, numbers) = (None, parts.iter().filter_map(|part| part[place]));
            numbers.for_each(|number| _ = absorb(&mut total, fold, number));
            let total = absorb(&mut total, fold, output.decode(0));
            output.decode(found) == output.decode(output.encode(total))
        })
    }

    /// Each position of the input has `count` results. Each of `columns` gives an output's item from
    /// that position, and from how many of its results came before.
    pub(super) fn verify_copies(
        &self,
        count: &(dyn Fn(usize) -> u64 + Sync),
        columns: &[&(dyn Fn(usize, u64) -> u64 + Sync)],
    ) -> Result<()> {
        let (len, mut total) = (self.len(), 0);
        for start in (0..len).step_by(PIECE / 16) {
            let copies_of = move |source| (0..count(source)).map(move |rank| (source, rank));
            let piece = shares(start..len.min(start + PIECE / 16));
            let copies: Vec<_> = piece.flat_map_iter(|share| share.flat_map(copies_of)).collect();
            for (column, expected) in columns.iter().enumerate() {
                self.expect_bytes(column, total..total + copies.len(), &|at, found| {
                    let (source, rank) = copies[at - total];
                    load(found) == expected(source, rank)
                })?;
            }
            total += copies.len();
        }
        self.expect(columns.len(), |_, found| found == total as u64)
    }
}
