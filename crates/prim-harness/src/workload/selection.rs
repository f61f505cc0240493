//! Checks a selection, or the runs that were found, a piece of the input at a time.

use super::{PIECE, Workload, shares};
use anyhow::{Result, ensure};
use prim_jobs::job::selection::Form;
use prim_jobs::scalar::load;
use rayon::prelude::*;

impl Workload {
    /// `form` is `Select`, `Unique` or `RunLengths`, and runs are of equal bits.
    pub(super) fn verify_selection(&self, form: Form) -> Result<()> {
        let (source, scalar) = (self.source, self.source.scalar);
        let is_kept = |&at: &usize| match form {
            Form::Select(test) => test.passes(scalar, source.item(at)),
            _ => at == 0 || source.item(at - 1) != source.item(at),
        };
        let expect = |column: usize, width: usize, first: usize, expected: Vec<u64>| {
            let bytes =
                self.outputs[column].slice(first * width..(first + expected.len()) * width)?;
            let found = self.queue.download(bytes)?;
            let wrong = found
                .par_chunks_exact(width)
                .zip(expected)
                .position_first(|(found, expected)| load(found) != expected);
            ensure!(
                wrong.is_none(),
                "item {} of output {column} is wrong",
                first + wrong.unwrap_or(0)
            );
            Ok(())
        };

        let (mut count, mut open_run) = (0, None);
        for start in (0..self.len).step_by(PIECE) {
            let end = self.len.min(start + PIECE);
            let kept: Vec<_> =
                shares(start..end).flat_map_iter(|share| share.filter(is_kept)).collect();
            expect(0, scalar.bytes(), count, kept.par_iter().map(|&at| source.item(at)).collect())?;
            if let Form::RunLengths(index) = form {
                let first = count - usize::from(open_run.is_some());
                let edges = open_run.into_iter().chain(kept.iter().copied());
                let edges: Vec<_> = edges.chain((end == self.len).then_some(end)).collect();
                expect(
                    1,
                    index.bytes(),
                    first,
                    edges.windows(2).map(|run| (run[1] - run[0]) as u64).collect(),
                )?;
                open_run = edges.last().copied();
            }
            count += kept.len();
        }
        expect(self.outputs.len() - 1, size_of::<u64>(), 0, vec![count as u64])
    }
}
