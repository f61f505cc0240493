//! A job too large for a plain reference. Its input is made, and its result checked, in linear time
//! on every core, a piece at a time.

mod segmented;
mod selection;

use crate::marks::marks;
use crate::pattern::{Pattern, Source, mix};
use anyhow::{Result, bail, ensure};
use offload::{Buffer, Queue};
use prim::Call;
use prim_jobs::job::elementwise::Form::{Difference, Zip};
use prim_jobs::job::ordering::Form::MergeSort;
use prim_jobs::job::{Job, Operands, Operator, Payload, Shape};
use prim_jobs::scalar::{Scalar, load};
use rayon::prelude::*;
use std::ops::Range;

/// Items that cross between host and device at once, and that one thread takes at once.
const PIECE: usize = 1 << 23;
const SHARE: usize = 1 << 15;

pub(crate) struct Workload {
    pub(crate) queue: Queue,
    pub(crate) job: Job,
    pub(crate) len: usize,
    pub(crate) inputs: Vec<Buffer<u8>>,
    pub(crate) outputs: Vec<Buffer<u8>>,
    source: Source,
}

impl Workload {
    /// The values of pairs are their positions.
    pub(crate) fn new(
        queue: &Queue,
        job: Job,
        scalar: Scalar,
        pattern: Pattern,
        len: usize,
    ) -> Result<Self> {
        let allocate = |shapes: Vec<Shape>| -> offload::Result<Vec<_>> {
            shapes.iter().map(|shape| queue.alloc::<u8>(shape.bytes())).collect()
        };
        let mut inputs = allocate(job.inputs(scalar, len))?;
        let outputs = allocate(job.outputs(scalar, len))?;
        let source = Source { scalar, pattern, seed: 0 };
        let positions = Source { scalar: Scalar::U32, pattern: Pattern::Ramp, seed: 0 };
        let mut generated = &mut inputs[..];
        if let Job::Segmented(job) = &job {
            let last = generated.split_off_last_mut().expect("every job has an input");
            queue.write(last, &marks(job, scalar, len))?;
        }
        for (input, source) in generated.iter_mut().zip([source, positions]) {
            generate(queue, source, input)?;
        }
        Ok(Self { queue: queue.clone(), job, len, inputs, outputs, source })
    }

    /// Enqueues the job, with scratch from the pool.
    pub(crate) fn run(&mut self) -> Result<()> {
        let Self { queue, job, inputs, outputs, source, .. } = self;
        Ok(job.run(Call::on(queue), source.scalar, Operands::new(inputs, outputs))?)
    }

    pub(crate) fn scratch_bytes(&mut self) -> Result<usize> {
        let Self { queue, job, inputs, outputs, source, .. } = self;
        let operands = Operands::new(inputs, outputs);
        Ok(prim::scratch_bytes(queue, |call| job.run(call, source.scalar, operands))?)
    }

    /// The bytes of the inputs, and of what the last run wrote to the outputs.
    pub(crate) fn bytes(&self) -> Result<usize> {
        let results = match self.outputs.last() {
            Some(count) if self.job.counts_results() => load(&self.queue.download(count)?) as usize,
            _ => self.len,
        };
        let outputs = self.job.outputs(self.source.scalar, results).into_iter().map(Shape::bytes);
        Ok(self.inputs.iter().map(Buffer::len).chain(outputs).sum())
    }

    /// Wipes the outputs, so that an earlier run's result cannot pass for the next one's.
    pub(crate) fn clear(&mut self) -> Result<()> {
        Ok(self.outputs.iter_mut().try_for_each(|output| self.queue.zero(output))?)
    }

    /// Checks the outputs. A histogram's counts have `counter_bytes` each.
    pub(crate) fn verify(&self, counter_bytes: usize) -> Result<()> {
        let (source, scalar) = (self.source, self.source.scalar);
        let rank = |item| scalar.decode(item).rank();
        let add = |a: u64, b: u64| match scalar.is_float() {
            true => scalar.encode(scalar.decode(a) + scalar.decode(b)),
            false => a.wrapping_add(b) & scalar.mask(),
        };
        let disagreement = match &self.job {
            Job::Reduce(Operator::Sum | Operator::WideSum) if scalar.wide() == Scalar::U64 => {
                let items = (0..self.len).into_par_iter().map(|index| source.item(index));
                let sum =
                    items.reduce(|| 0, u64::wrapping_add) & self.job.output_type(scalar).mask();
                let result = load(&self.queue.download(&self.outputs[0])?);
                ensure!(result == sum, "the sum is {result}, but should be {sum}");
                0
            }
            Job::Scan(Operator::Sum, None) => {
                self.sum_over_outputs(|index, before, [total, _]| {
                    (total == add(before.map_or(0, |[total, _]| total), source.item(index)))
                        .then_some(0)
                })?
            }
            Job::Histogram { bins, .. } => return self.verify_unit_bins(*bins, counter_bytes),
            Job::Sort(_) | Job::Ordering(MergeSort(None), _) => {
                self.sum_over_outputs(|index, before, [key, _]| {
                    let in_order = before.is_none_or(|[before, _]| rank(before) <= rank(key));
                    in_order.then(|| mix(key).wrapping_sub(mix(source.item(index))))
                })?
            }
            // Pairs that all come from the input and strictly increase are its stable sort.
            Job::SortPairs(_, Payload::U32) => {
                self.sum_over_outputs(|_, before, [key, from]| {
                    let in_order = before.is_none_or(|[k, f]| (rank(k), f) < (rank(key), from));
                    (in_order && from < self.len as u64 && source.item(from as usize) == key)
                        .then_some(0)
                })?
            }
            Job::Selection(form) => return self.verify_selection(*form),
            // The second input is `u32` positions, whatever the type.
            Job::Elementwise(Zip(prim::Arithmetic::Add)) if scalar.bytes() >= 4 => self
                .sum_over_outputs(|index, _, [sum, _]| {
                    let first = (index * scalar.bytes() / 4) as u64;
                    let partner = (first | (first + 1) << 32) & scalar.mask();
                    (sum == add(source.item(index), partner)).then_some(0)
                })?,
            Job::Elementwise(Difference(prim::Neighbour::Left)) => {
                self.sum_over_outputs(|index, _, [difference, _]| {
                    let before = index.checked_sub(1).map_or(0, |before| source.item(before));
                    (add(before, difference) == source.item(index)).then_some(0)
                })?
            }
            Job::Segmented(job) => return self.verify_segments(job),
            job => bail!("{job:?} has no check in linear time"),
        };
        ensure!(disagreement == 0, "the output does not hold the input's items");
        Ok(())
    }

    fn verify_unit_bins(&self, bins: usize, counter_bytes: usize) -> Result<()> {
        let count = |share: Range<usize>| {
            let mut counts = vec![0; bins];
            share.for_each(|index| counts[self.source.item(index) as usize] += 1);
            counts
        };
        let merge = |a: Vec<u64>, b: Vec<u64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        let expected = shares(0..self.len).map(count).reduce(|| vec![0; bins], merge);
        let counts = self.queue.download(&self.outputs[0])?;
        let counts = counts.chunks_exact(counter_bytes).map(load);
        for (bin, (count, expected)) in counts.zip(expected).enumerate() {
            ensure!(count == expected, "bin {bin} counts {count}, but should count {expected}");
        }
        Ok(())
    }

    /// The wrapping sum of `judge` over every position, its predecessor's output items and its own.
    /// `judge` gives `None` for a wrong item.
    fn sum_over_outputs(
        &self,
        judge: impl Fn(usize, Option<[u64; 2]>, [u64; 2]) -> Option<u64> + Sync,
    ) -> Result<u64> {
        let mut columns = [Vec::new(), Vec::new()];
        let shapes = self.job.outputs(self.source.scalar, self.len);
        let widths = [0, 1].map(|column| shapes.get(column).map_or(0, |shape| shape.item_bytes));
        let mut sum = 0u64;
        for start in (0..self.len).step_by(PIECE) {
            let (first, end) = (start.saturating_sub(1), self.len.min(start + PIECE));
            for ((output, column), width) in self.outputs.iter().zip(&mut columns).zip(widths) {
                column.resize((end - first) * width, 0);
                self.queue.read(output.slice(first * width..end * width)?, column)?;
            }
            let row = |index: usize| {
                [0, 1].map(|column| match widths[column] {
                    0 => 0,
                    width => load(&columns[column][(index - first) * width..][..width]),
                })
            };
            let judged = shares(start..end).map(|mut share| {
                let mut before = share.start.checked_sub(1).map(row);
                share.try_fold(0u64, |sum, index| {
                    let items = row(index);
                    let term = judge(index, before.replace(items), items).ok_or(index)?;
                    Ok(sum.wrapping_add(term))
                })
            });
            for term in judged.collect::<Vec<Result<u64, usize>>>() {
                match term {
                    Ok(term) => sum = sum.wrapping_add(term),
                    Err(index) => bail!("output item {index} is wrong"),
                }
            }
        }
        Ok(sum)
    }
}

fn shares(Range { start, end }: Range<usize>) -> impl ParallelIterator<Item = Range<usize>> {
    (start..end).into_par_iter().step_by(SHARE).map(move |start| start..end.min(start + SHARE))
}

fn generate(queue: &Queue, source: Source, buffer: &mut Buffer<u8>) -> Result<()> {
    let (width, mut piece) = (source.scalar.bytes(), Vec::new());
    for start in (0..buffer.len()).step_by(PIECE * width) {
        piece.resize((buffer.len() - start).min(PIECE * width), 0);
        let shares = piece.par_chunks_mut(SHARE * width).enumerate();
        shares.for_each(|(share, bytes)| source.fill(start / width + share * SHARE, bytes));
        queue.write(buffer.slice_mut(start..start + piece.len())?, &piece)?;
    }
    Ok(())
}
