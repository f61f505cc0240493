//! A job too large for a plain reference. Its input is made, and its result checked, in linear time
//! on every core, a piece at a time.

mod elementwise;
mod grouping;
mod histogram;
mod layout;
mod ordering;
mod pieces;
mod ranking;
mod search;
mod selection;
mod sums;

use crate::marks::marks;
use crate::pattern::{Pattern, Source, mix};
use anyhow::Result;
use layout::Layout;
use offload::{Buffer, Queue};
use prim::Call;
use prim_jobs::job::elementwise::Form::{Gather, Scatter};
use prim_jobs::job::grouping::Form as Grouping;
use prim_jobs::job::ordering::Form::{
    BinarySearch, FindIf, LowerBound, Merge, RowBounds, Set, UpperBound,
};
use prim_jobs::job::{Job, Operands, Shape};
use prim_jobs::scalar::{Scalar, load};

pub(crate) struct Workload {
    pub(crate) queue: Queue,
    pub(crate) job: Job,
    pub(crate) inputs: Vec<Buffer<u8>>,
    pub(crate) outputs: Vec<Buffer<u8>>,
    pub(crate) input_shapes: Vec<Shape>,
    pub(crate) output_shapes: Vec<Shape>,
    /// What each input was made from, but for edges and the marks of segments.
    pub(crate) sources: Vec<Source>,
    layout: Layout,
}

/// Whose result is checked. A peer may break ties any way, leave a top-k unsorted, and round the
/// edges of bins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    Prim,
    Peer,
}

impl Workload {
    /// `source` is the first input. The others are made to suit the job.
    pub(crate) fn new(queue: &Queue, job: Job, source: Source) -> Result<Self> {
        let Source { scalar, len, .. } = source;
        let allocate = |shapes: &[Shape]| -> offload::Result<Vec<_>> {
            shapes.iter().map(|shape| queue.alloc::<u8>(shape.bytes())).collect()
        };
        let (input_shapes, output_shapes) = (job.inputs(scalar, len), job.outputs(scalar, len));
        let (mut inputs, outputs) = (allocate(&input_shapes)?, allocate(&output_shapes)?);
        let last = match &job {
            Job::Segmented(job) => Some(marks(job, scalar, len)),
            Job::Image(image) => Some(image.edges(scalar)),
            _ => None,
        };
        let generated = inputs.len() - usize::from(last.is_some());
        last.map(|bytes| queue.write(&mut inputs[generated], &bytes)).transpose()?;
        let others = (1..generated).map(|at| companion(&job, source, input_shapes[at]));
        let sources = Vec::from_iter([source].into_iter().chain(others));
        for (input, &source) in inputs.iter_mut().zip(&sources) {
            pieces::generate(queue, source, input)?;
        }
        let (queue, layout) = (queue.clone(), Layout::of(&job, len));
        Ok(Self { queue, job, inputs, outputs, input_shapes, output_shapes, sources, layout })
    }

    /// Enqueues the job, with scratch from the pool. One that only works in place first copies its
    /// input.
    pub(crate) fn run(&mut self) -> Result<()> {
        if self.job.must_work_in_place() {
            self.queue.copy(&self.inputs[0], &mut self.outputs[0])?;
        }
        let queue = self.queue.clone();
        Ok(self.call(Call::on(&queue))?)
    }

    pub(crate) fn scratch_bytes(&mut self) -> Result<usize> {
        let queue = self.queue.clone();
        Ok(prim::scratch_bytes(&queue, |call| self.call(call))?)
    }

    fn call<'a>(&'a mut self, call: Call<'a>) -> prim::Result<()> {
        let inputs = if self.job.must_work_in_place() { &[] } else { &self.inputs[..] };
        self.job.run(call, self.sources[0].scalar, Operands::new(inputs, &mut self.outputs))
    }

    /// The bytes that the last run had to read, and those that it wrote.
    pub(crate) fn bytes(&self) -> Result<usize> {
        let read: usize = match &self.job {
            Job::Elementwise(form) if !form.reads_input() => 0,
            Job::Grouping(Grouping::Expand(..)) => self.inputs[1].len(),
            Job::Ordering(FindIf(_), _) => self.output_item(0, 0)? as usize * self.scalar().bytes(),
            // Few needles meet little of a table.
            Job::Ordering(
                LowerBound(..) | UpperBound(..) | BinarySearch(_) | RowBounds { .. },
                _,
            ) => self.inputs[0].len() + self.inputs[0].len().min(self.inputs[1].len()),
            _ => self.inputs.iter().map(Buffer::len).sum(),
        };
        let written: usize = match (&self.job, self.outputs.last()) {
            (Job::Selection(form), _) if form.is_partition() => read,
            (
                Job::Selection(_)
                | Job::Ordering(Set(..), _)
                | Job::Grouping(Grouping::Repeat(..) | Grouping::Expand(..)),
                Some(count),
            ) => {
                let count = load(&self.queue.download(count)?) as usize;
                self.output_shapes.iter().map(|shape| shape.item_bytes * count.min(shape.len)).sum()
            }
            _ => self.outputs.iter().map(Buffer::len).sum(),
        };
        Ok(read + written)
    }

    /// Fills the outputs with ones, so that an earlier run's result cannot pass for the next one's.
    /// One that the job adds to gets zeros.
    pub(crate) fn clear(&mut self) -> Result<()> {
        let byte = if let Job::Grouping(Grouping::Scatter(..)) = self.job { 0 } else { u8::MAX };
        Ok(self.outputs.iter_mut().try_for_each(|output| self.queue.fill(output, byte))?)
    }

    /// Checks every item of the outputs.
    pub(crate) fn verify(&self, author: Author) -> Result<()> {
        use prim_jobs::job::segmented::{Form, Segmented};
        if let Job::Segmented(Segmented { form, .. }) = &self.job {
            match form {
                Form::ReverseRanges => return self.verify_reversed_segments(),
                Form::Rank(ranking) => return self.verify_ranking(ranking, author),
                _ => {}
            }
        }
        match self.job.plain() {
            Job::Reduce(operator) => self.verify_totals(operator),
            Job::ArgMin => self.verify_extremes(1),
            Job::ArgMax => self.verify_extremes(-1),
            Job::Scan(operator, initial) => self.verify_scan(operator, initial),
            Job::Histogram { bins, range } => self.verify_even_bins(bins, range, author),
            Job::Image(image) => self.verify_image(&image, author),
            Job::Sort(order) => self.verify_sorted_keys(&order),
            Job::SortPairs(order, _) => self.verify_sorted_positions(&order, 1, author),
            Job::Argsort(order, _) => self.verify_sorted_positions(&order, 0, author),
            Job::Ordering(form, order) => self.verify_ordering(form, &order, author),
            Job::Selection(form) => self.verify_selection(form),
            Job::Elementwise(form) => self.verify_elementwise(form),
            Job::Lexsort(_) => self.verify_sorted_columns(author),
            Job::Grouping(form) => self.verify_grouping(&form),
            Job::Segmented(_) => unreachable!("a plain job has no segments"),
        }
    }

    fn scalar(&self) -> Scalar {
        self.sources[0].scalar
    }

    fn len(&self) -> usize {
        self.sources[0].len
    }
}

/// An input after the first. Values that move with keys are their positions.
fn companion(job: &Job, first: Source, Shape { item_bytes, len }: Shape) -> Source {
    use prim_jobs::job::elementwise::Form::{Zip, ZipWithOne};
    use prim_jobs::job::ordering::Form::{FindEnd, FindFirstOf, Search};
    let unsigned = |bytes| Scalar::ALL.into_iter().find(|scalar| scalar.bytes() == bytes);
    let (scalar, pattern) = match job {
        Job::Ordering(Merge(..) | LowerBound(..) | UpperBound(..) | BinarySearch(_), _) => {
            (first.scalar, Pattern::Sorted)
        }
        &Job::Ordering(RowBounds { len, .. }, _) => {
            return Source { pattern: Pattern::Sorted, seed: mix(first.seed), len, ..first };
        }
        Job::Ordering(FindFirstOf(_), _) => (first.scalar, Pattern::Between(102, 127)),
        Job::Ordering(Search(_) | FindEnd(_) | Set(..), _)
        | Job::Elementwise(Zip(_) | ZipWithOne(_)) => (first.scalar, first.pattern),
        Job::Grouping(form) => return crate::check::grouping::second_input(form, first),
        Job::Lexsort(_) => (first.scalar, Pattern::Uniform),
        Job::Elementwise(Gather(index)) => (*index, Pattern::Between(0, len as i64)),
        Job::Elementwise(Scatter(index)) => (*index, Pattern::Shuffled),
        _ => match unsigned(item_bytes) {
            Some(scalar) => (scalar, Pattern::Ramp),
            None => return Source { scalar: Scalar::U8, len: len * item_bytes, ..first },
        },
    };
    Source { scalar, pattern, seed: mix(first.seed), len }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::cases;

    /// Each standard case is right, and is found wrong once one item of any output is spoiled.
    #[test]
    fn a_wrong_item_is_noticed() -> Result<()> {
        let queue = offload::Device::open("cpu")?.queue()?;
        let mut unnoticed = Vec::new();
        for case in cases(None, &[4099], usize::MAX) {
            let Some(mut workload) = case.workload(&queue)? else { continue };
            for column in 0..workload.outputs.len() {
                workload.clear()?;
                workload.run()?;
                workload.verify(Author::Prim).map_err(|error| error.context(case.name.clone()))?;
                let item_bytes = workload.output_shapes[column].item_bytes;
                let mut first = workload.outputs[column].slice_mut(..item_bytes)?;
                let spoiled = queue.download(first.as_slice())?.into_iter().map(|byte| !byte);
                queue.write(&mut first, &Vec::from_iter(spoiled))?;
                if workload.verify(Author::Prim).is_ok() {
                    unnoticed.push(format!("output {column} of {}", case.name));
                }
            }
        }
        assert!(unnoticed.is_empty(), "{unnoticed:#?}");
        Ok(())
    }
}
