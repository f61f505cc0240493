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
        self.expect(0, |result, found| {
            let (first, len) = layout.covered_by(result);
            let fold = |steps: Range<usize>| {
                let numbers =
                    steps.map(|step| scalar.decode(source.item(first + step * layout.stride())));
                numbers.reduce(both).unwrap_or(Number::Integer(0))
            };
            output.decode(found) == output.decode(output.encode(reduce(0..len, fold, both)))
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
        self.expect(0, |result, found| {
            let (first, len) = layout.covered_by(result);
            let item = |step| scalar.decode(source.item(first + step * layout.stride()));
            let least =
                |steps: Range<usize>| steps.map(|it| (extreme_key(item(it), sign), it)).min();
            let origin = if is_local { 0 } else { first };
            reduce(0..len, least, Ord::min).is_some_and(|(_, step)| found == (origin + step) as u64)
        })
    }

    pub(super) fn verify_scan(&self, operator: Operator, initial: Option<Number>) -> Result<()> {
        let (source, output) = (self.sources[0], self.job.output_type(self.scalar()));
        let item = |at| source.scalar.decode(source.item(at));
        let stride = self.layout.stride();
        self.judge_places(|Place { index, items: [found, _], before, .. }| {
            let total = match before {
                Some([total, _]) => {
                    let last = item(index - initial.map_or(0, |_| stride));
                    combine(operator, output.decode(total), last)
                }
                None => initial.unwrap_or_else(|| item(index)),
            };
            (output.decode(found) == output.decode(output.encode(total))).then_some(0)
        })
    }
}
