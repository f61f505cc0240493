//! Linear-time checks of jobs on segments of unsigned integers.

use super::Workload;
use crate::marks::key;
use crate::pattern::mix;
use anyhow::{Result, bail, ensure};
use prim_jobs::job::Operator;
use prim_jobs::job::segmented::{Cuts, Form, Segmented};
use prim_jobs::scalar::load;
use rayon::prelude::*;

impl Workload {
    /// The segments must cover all items, and none may be empty.
    pub(super) fn verify_segments(&self, job: &Segmented) -> Result<()> {
        let (source, scalar, offsets) =
            (self.source, self.source.scalar, job.cuts.offsets(self.len));
        let start_of = |index| offsets[offsets.partition_point(|&start| start <= index) - 1];
        let disagreement = match job.form {
            Form::Reduce(Operator::Sum | Operator::WideSum) => {
                return self.verify_sums(job, &offsets);
            }
            Form::Scan(Operator::Sum, None) => {
                self.sum_over_outputs(|index, before, [total, _]| {
                    let before =
                        before.filter(|_| start_of(index) != index).map_or(0, |[total, _]| total);
                    (total == before.wrapping_add(source.item(index)) & scalar.mask()).then_some(0)
                })?
            }
            Form::Sort(_, None) => self.sum_over_outputs(|index, before, [key, _]| {
                let start = start_of(index);
                let hash = |key| mix(key ^ mix(start as u64));
                let in_order = before.is_none_or(|[before, _]| start == index || before <= key);
                in_order.then(|| hash(key).wrapping_sub(hash(source.item(index))))
            })?,
            _ => bail!("{job:?} has no check in linear time"),
        };
        ensure!(disagreement == 0, "a segment of the output does not hold the input's items");
        Ok(())
    }

    fn verify_sums(&self, job: &Segmented, offsets: &[usize]) -> Result<()> {
        let (scalar, count) = (self.source.scalar, offsets.len() - 1);
        let compare = |output: usize, width: usize, expected: &(dyn Fn(usize) -> u64 + Sync)| {
            let found = self.queue.download(&self.outputs[output])?;
            let items = found.par_chunks_exact(width).map(load).enumerate();
            match items.find_first(|&(index, item)| item != expected(index)) {
                Some((index, _)) => bail!("item {index} of output {output} is wrong"),
                None => Ok(()),
            }
        };
        let total = self.job.output_type(scalar);
        compare(0, total.bytes(), &|segment| {
            let items = (offsets[segment]..offsets[segment + 1]).map(|at| self.source.item(at));
            items.fold(0, u64::wrapping_add) & total.mask()
        })?;
        if let Cuts::Keys(_) = job.cuts {
            compare(1, scalar.bytes(), &|segment| key(scalar, segment))?;
            compare(2, size_of::<u64>(), &|_| count as u64)?;
        }
        Ok(())
    }
}
