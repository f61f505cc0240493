//! Checks reductions and scans. Sums of floats must be exact, as those of small whole numbers are.

use super::Workload;
use super::pieces::{Place, reduce};
use crate::check::reference::{combine, extreme_key};
use crate::marks::key;
use anyhow::Result;
use prim_jobs::job::segmented::{Cuts, Segmented};
use prim_jobs::job::{Job, Operator};
use prim_jobs::scalar::Number;
use std::ops::Range;

impl Workload {
    pub(super) fn verify_totals(&self, operator: Operator) -> Result<()> {
        let (source, layout, scalar) = (self.sources[0], &self.layout, self.scalar());
        let (output, both) = (self.job.output_type(scalar), |a, b| combine(operator, a, b));
        let fold = |share: Range<usize>| {
            let numbers = share.map(|at| scalar.decode(source.item(at)));
            numbers.reduce(both).unwrap_or(Number::Integer(0))
        };
        self.expect(0, |segment, found| {
            let total = output.encode(reduce(layout.items(segment), fold, both));
            output.decode(found) == output.decode(total)
        })?;
        if let Job::Segmented(Segmented { cuts: Cuts::Keys(_), .. }) = self.job {
            self.expect(1, |segment, found| found == key(scalar, segment))?;
            self.expect(2, |_, found| found == layout.count() as u64)?;
        }
        Ok(())
    }

    /// The first least of the items times `sign`.
    pub(super) fn verify_extremes(&self, sign: i128) -> Result<()> {
        let (source, layout, scalar) = (self.sources[0], &self.layout, self.scalar());
        let is_local = matches!(&self.job, Job::Segmented(job) if job.cuts.is_local());
        let least = |share: Range<usize>| {
            share.map(|at| (extreme_key(scalar.decode(source.item(at)), sign), at)).min()
        };
        self.expect(0, |segment, found| {
            let items = layout.items(segment);
            let origin = if is_local { items.start } else { 0 };
            reduce(items, least, Ord::min).is_some_and(|(_, at)| found == (at - origin) as u64)
        })
    }

    pub(super) fn verify_scan(&self, operator: Operator, initial: Option<Number>) -> Result<()> {
        let (source, output) = (self.sources[0], self.job.output_type(self.scalar()));
        let item = |at| source.scalar.decode(source.item(at));
        self.judge_places(|Place { index, items: [found, _], before, .. }| {
            let total = match before {
                Some([total, _]) => {
                    let last = item(index - usize::from(initial.is_some()));
                    combine(operator, output.decode(total), last)
                }
                None => initial.unwrap_or_else(|| item(index)),
            };
            (output.decode(found) == output.decode(output.encode(total))).then_some(0)
        })
    }
}
