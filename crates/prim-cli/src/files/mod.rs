//! The commands that work on .npy files.

mod axis;
mod dtype;
pub(crate) mod histogram;
mod input;
mod output;
pub(crate) mod reduce;
pub(crate) mod runs;
pub(crate) mod scan;
pub(crate) mod sort;
pub(crate) mod top_k;

use anyhow::Result;
use dtype::Dtype;
use offload::{Buffer, Queue};
use prim::Call;
use prim_jobs::job::{Job, Operands, Operator};
use prim_jobs::scalar::{Number, Scalar, load};

/// What is read or written at once: small enough to stay in cache on its way through.
const PIECE_BYTES: usize = 4 << 20;

/// The operator whose results are of [`Dtype::of_sums`].
fn sum_of(dtype: Dtype) -> Operator {
    if dtype.scalar().is_float() { Operator::Sum } else { Operator::WideSum }
}

/// An item as the commands print it.
fn text_of(scalar: Scalar, item: &[u8]) -> String {
    match scalar.decode(load(item)) {
        // As an `f64` it would show digits that it does not have.
        Number::Float(value) if scalar != Scalar::F64 => format!("{:?}", value as f32),
        number => number.to_string(),
    }
}

/// Enqueues `job` and returns its outputs, which take the inputs' place where they can.
fn execute(
    queue: &Queue,
    job: &Job,
    scalar: Scalar,
    mut inputs: Vec<Buffer<u8>>,
) -> Result<Vec<Buffer<u8>>> {
    let mut outputs = if job.can_work_in_place() {
        std::mem::take(&mut inputs)
    } else {
        let shapes = job.outputs(scalar, inputs[0].len() / scalar.bytes());
        shapes.iter().map(|shape| queue.alloc(shape.bytes())).collect::<Result<_, _>>()?
    };
    if let Job::Segmented(_) = job {
        // In place of offsets, which equal rows do not need.
        inputs.push(queue.alloc(0)?);
    }
    job.run(Call::on(queue), scalar, Operands::new(&inputs, &mut outputs))?;
    Ok(outputs)
}
