//! The commands that work on .npy files.

mod dtype;
pub(crate) mod histogram;
mod input;
mod output;
pub(crate) mod reduce;
pub(crate) mod runs;
pub(crate) mod scan;
pub(crate) mod sort;

use anyhow::Result;
use dtype::Dtype;
use offload::{Buffer, Queue};
use prim::Call;
use prim_jobs::job::{Job, Operands, Operator};
use prim_jobs::scalar::Scalar;

/// What is read or written at once: small enough to stay in cache on its way through.
const PIECE_BYTES: usize = 4 << 20;

/// Floats are summed in their own type and the rest in 64 bits, as NumPy does.
fn sum_of(dtype: Dtype) -> Operator {
    if dtype.scalar().is_float() { Operator::Sum } else { Operator::WideSum }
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
    job.run(Call::on(queue), scalar, Operands::new(&inputs, &mut outputs))?;
    Ok(outputs)
}
