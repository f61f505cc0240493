//! One call, made among guard bytes and compared with the reference.

use super::{grouping, ordering, reference, segmented};
use crate::marks::marks;
use crate::pattern::{Pattern, Source};
use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use offload::{Buffer, Graph, Queue, SliceMut};
use prim::Call;
use prim_jobs::job::grouping::Form;
use prim_jobs::job::{Job, Operands, Operator, Shape};
use prim_jobs::scalar::{Scalar, load};
use std::mem;
use std::ops::Range;

#[derive(Debug)]
pub(super) struct Case {
    pub(super) job: Job,
    /// Its seed also decides where the data lies, and whose scratch is used.
    pub(super) source: Source,
    pub(super) capacity: usize,
    pub(super) len: Len,
    pub(super) in_place: bool,
}

#[derive(Debug)]
pub(super) enum Len {
    Capacity,
    Held(usize),
    /// Held on the device and past the capacity: an error, after which the queue must still work.
    Excessive,
    /// Held on the device, and changed between the replays of one captured graph.
    Replayed(Vec<usize>),
}

impl Case {
    /// Puts the case on the device.
    pub(super) fn set_up<'a>(&'a self, queue: &'a Queue) -> Result<Trial<'a>> {
        let mut rng = Rng::with_seed(self.source.seed);
        let shapes = self.job.inputs(self.source.scalar, self.capacity);
        let mut inputs = vec![vec![0; shapes[0].bytes()]];
        inputs.extend(shapes[1..].iter().map(|shape| noise(shape.bytes(), &mut rng)));
        self.source.fill(0, &mut inputs[0]);
        if let Job::Image(image) = &self.job {
            inputs[1] = image.edges(self.source.scalar);
        }
        if let Job::Ordering(form, order) = &self.job {
            ordering::prepare(*form, order, self.source, &mut inputs, &mut rng);
        }
        if let Job::Elementwise(form) = self.job {
            let len = if let Len::Held(len) = self.len { len } else { self.capacity };
            super::elementwise::prepare(form, len, &mut inputs, &mut rng);
        }
        if let Job::Grouping(form) = &self.job {
            grouping::second_input(form, self.source).fill(0, &mut inputs[1]);
        }
        if let Job::Segmented(job) = &self.job {
            inputs[shapes.len() - 1] = marks(job, self.source.scalar, self.capacity);
        }

        let stage = Stage::new(self, queue, &inputs, &mut rng)?;
        Ok(Trial { graph: None, stage, inputs, rng })
    }

    fn rounds(&self) -> bool {
        use Operator::{Sum, WideSum};
        matches!(self.job.plain(), Job::Reduce(Sum | WideSum) | Job::Scan(Sum | WideSum, _))
            && matches!(self.source.pattern, Pattern::Fractions)
    }

    /// Whether an item whose bits are not the reference's is right all the same.
    fn tolerates(&self, found: &[u8], expected: &[u8], len: usize) -> bool {
        let output = self.job.output_type(self.source.scalar);
        let computes = matches!(self.job, Job::Elementwise(form) if form.computes());
        if !computes
            && !matches!(
                self.job.plain(),
                Job::Reduce(_) | Job::Scan(..) | Job::Grouping(Form::Scatter(..))
            )
        {
            return false;
        }
        let [found, expected] = [found, expected].map(|item| output.decode(load(item)));
        if !self.rounds() {
            return found.is_nan() && expected.is_nan();
        }
        let (working, stored) = match output {
            Scalar::F64 => (f64::EPSILON, f64::EPSILON),
            Scalar::F16 => (f32::EPSILON.into(), prim::f16::EPSILON.into()),
            Scalar::Bf16 => (f32::EPSILON.into(), prim::bf16::EPSILON.into()),
            _ => (f32::EPSILON.into(), f32::EPSILON.into()),
        };
        // Totals of random signs are near the root of `len`, and as many rounding errors add up so too.
        let (found, expected) = (f64::from(found), f64::from(expected));
        (found - expected).abs() <= 4.0 * working * (len + 8) as f64 + stored * expected.abs()
    }
}

/// A case that is ready to run.
pub(super) struct Trial<'a> {
    graph: Option<Graph>,
    stage: Stage<'a>,
    inputs: Vec<Vec<u8>>,
    rng: Rng,
}

impl Trial<'_> {
    /// Captures the graph, if the case has one.
    pub(super) fn captured(mut self) -> Result<Self> {
        if let Len::Replayed(_) = self.stage.case.len {
            let queue = self.stage.queue;
            // SAFETY: only this thread has the queue, and the graph is dropped before the stage.
            self.graph = Some(unsafe { queue.capture(|| self.stage.enqueue()) }?);
        }
        Ok(self)
    }

    pub(super) fn run(mut self) -> Result<()> {
        let Self { graph, stage, inputs, rng } = &mut self;
        let (case, queue) = (stage.case, stage.queue);
        let len = match &case.len {
            Len::Capacity => case.capacity,
            Len::Held(len) => *len,
            Len::Excessive => {
                stage.prepare(case.capacity + 1)?;
                let outcome = stage.enqueue().and_then(|()| Ok(queue.synchronize()?));
                ensure!(outcome.is_err(), "a length past the capacity was accepted");
                case.capacity
            }
            Len::Replayed(lens) => {
                let graph = graph.as_ref().context("no graph was captured")?;
                return lens.iter().try_for_each(|&len| {
                    stage.prepare(len)?;
                    graph.replay()?;
                    let outcome = stage.results(inputs, len);
                    outcome.map(drop).with_context(|| format!("the replay of {len} items"))
                });
            }
        };

        let first = stage.run(inputs, len)?;
        for _ in 0..if case.rounds() { 2 } else { 0 } {
            let again = Stage::new(case, queue, inputs, rng)?.run(inputs, len)?;
            ensure!(again == first, "another run, at other addresses, gave other bits");
        }
        Ok(())
    }
}

/// A case's memory on the device.
struct Stage<'a> {
    case: &'a Case,
    queue: &'a Queue,
    inputs: Vec<Guarded>,
    outputs: Vec<Guarded>,
    held_len: Buffer<u64>,
    scratch: Option<Guarded>,
    /// Whether the outputs may have changed since they were made.
    is_used: bool,
}

impl<'a> Stage<'a> {
    fn new(case: &'a Case, queue: &'a Queue, inputs: &[Vec<u8>], rng: &mut Rng) -> Result<Self> {
        let (job, scalar) = (&case.job, case.source.scalar);
        // Whole vectors take another path through the kernels, so some cases are left aligned.
        let max_offset = if rng.u8(..3) == 0 { 0 } else { 7 };
        let mut place = |shape: Shape, contents: Option<&Vec<u8>>| {
            let offset = rng.usize(..=max_offset) * shape.item_bytes;
            Guarded::new(queue, offset, shape.bytes(), contents, rng)
        };
        let placed = job.inputs(scalar, case.capacity).into_iter().zip(inputs);
        let mut placed: Vec<_> =
            placed.map(|(shape, input)| place(shape, Some(input))).collect::<Result<_>>()?;
        let shapes = job.outputs(scalar, case.capacity);
        let overwritten = if case.in_place { shapes.len().min(placed.len()) } else { 0 };
        let mut outputs: Vec<_> = placed.drain(..overwritten).collect();
        for &shape in &shapes[overwritten..] {
            outputs.push(place(shape, None)?);
        }

        let held_len = queue.alloc(1)?;
        let mut stage =
            Self { case, queue, inputs: placed, outputs, held_len, scratch: None, is_used: false };
        if matches!(case.len, Len::Replayed(_)) || rng.u8(..3) == 0 {
            let operands = operands(&stage.inputs, &mut stage.outputs)?;
            let bytes = prim::scratch_bytes(queue, |call| job.run(call, scalar, operands))?;
            stage.scratch = Some(Guarded::new(queue, rng.usize(..16), bytes, None, rng)?);
        }
        Ok(stage)
    }

    fn run(&mut self, inputs: &[Vec<u8>], len: usize) -> Result<Vec<Vec<u8>>> {
        self.prepare(len)?;
        self.enqueue()?;
        self.results(inputs, len)
    }

    fn prepare(&mut self, len: usize) -> Result<()> {
        if mem::replace(&mut self.is_used, true) {
            for output in &mut self.outputs {
                self.queue.write(&mut output.buffer, &output.image)?;
            }
        }
        Ok(self.queue.write(&mut self.held_len, &[len as u64])?)
    }

    fn enqueue(&mut self) -> Result<()> {
        let mut call = Call::on(self.queue);
        if !matches!(self.case.len, Len::Capacity) && self.case.job.takes_held_len() {
            call = call.len(&self.held_len);
        }
        if let Some(scratch) = &mut self.scratch {
            call = call.scratch(scratch.slice_mut()?);
        }
        let operands = operands(&self.inputs, &mut self.outputs)?;
        Ok(self.case.job.run(call, self.case.source.scalar, operands)?)
    }

    /// What the call wrote, if that is right and it wrote nothing else.
    fn results(&self, inputs: &[Vec<u8>], len: usize) -> Result<Vec<Vec<u8>>> {
        let Case { job, source: Source { scalar, .. }, .. } = self.case;
        self.queue.synchronize()?;
        for input in &self.inputs {
            input.written(0).context("an input")?;
        }
        if let Some(scratch) = &self.scratch {
            scratch.written(scratch.range.len()).context("the scratch")?;
        }
        if let Some(sorted) = ordering::sorted_instead(job, *scalar, inputs, len)
            && self.outputs[0].written(sorted.len())? == sorted
        {
            return Ok(vec![sorted]);
        }
        let before = Vec::from_iter(self.outputs.iter().map(|it| &it.image[it.range.clone()]));
        let expected = match job {
            Job::Segmented(job) => segmented::outputs(job, *scalar, inputs, len, &before),
            Job::Grouping(form) => grouping::outputs(form, *scalar, inputs, len, before[0]),
            _ => reference::outputs(job, *scalar, inputs, len),
        };
        let outputs = self.outputs.iter().zip(expected).zip(job.outputs(*scalar, len)).enumerate();
        let checked = outputs.map(|(column, ((output, expected), Shape { item_bytes, .. }))| {
            let found = output.written(expected.len()).context(format!("output {column}"))?;
            if found == expected {
                return Ok(found);
            }
            let pairs = found.chunks(item_bytes).zip(expected.chunks(item_bytes));
            for (index, (found, expected)) in pairs.enumerate() {
                ensure!(
                    found == expected || column == 0 && self.case.tolerates(found, expected, len),
                    "item {index} of output {column} has bytes {found:02x?}, not {expected:02x?}"
                );
            }
            Ok(found)
        });
        checked.collect()
    }
}

fn operands<'a>(inputs: &'a [Guarded], outputs: &'a mut [Guarded]) -> Result<Operands<'a>> {
    let inputs = inputs.iter().map(|input| input.buffer.slice(input.range.clone()));
    Ok(Operands {
        inputs: inputs.collect::<Result<_, _>>()?,
        outputs: outputs.iter_mut().map(Guarded::slice_mut).collect::<Result<_, _>>()?,
    })
}

/// A slice with random bytes on both sides, and a copy of it all as it was at first.
struct Guarded {
    buffer: Buffer<u8>,
    image: Vec<u8>,
    range: Range<usize>,
}

impl Guarded {
    const GUARD_BYTES: usize = offload::ALIGNMENT;

    fn new(
        queue: &Queue,
        offset: usize,
        bytes: usize,
        contents: Option<&Vec<u8>>,
        rng: &mut Rng,
    ) -> Result<Self> {
        let range = Self::GUARD_BYTES + offset..Self::GUARD_BYTES + offset + bytes;
        let image = match contents {
            Some(contents) => {
                [&noise(range.start, rng)[..], contents, &noise(Self::GUARD_BYTES, rng)].concat()
            }
            None => noise(range.end + Self::GUARD_BYTES, rng),
        };
        Ok(Self { buffer: queue.upload(&image)?, image, range })
    }

    fn slice_mut(&mut self) -> offload::Result<SliceMut<'_, u8>> {
        self.buffer.slice_mut(self.range.clone())
    }

    /// The slice's first `bytes`, if no other byte has changed.
    fn written(&self, bytes: usize) -> Result<Vec<u8>> {
        let mut now = self.buffer.queue().download(&self.buffer)?;
        let (start, end) = (self.range.start, self.range.start + bytes);
        if now[..start] != self.image[..start] {
            bail!("bytes before it were overwritten");
        }
        ensure!(now[end..] == self.image[end..], "bytes past its first {bytes} were overwritten");
        now.truncate(end);
        now.drain(..start);
        Ok(now)
    }
}

fn noise(bytes: usize, rng: &mut Rng) -> Vec<u8> {
    let mut noise = vec![0; bytes];
    rng.fill(&mut noise);
    noise
}
