//! `prim reduce`.

use super::input::Input;
use super::{execute, output, sum_of};
use anyhow::{Context, Result, ensure};
use offload::Queue;
use prim_jobs::job::{Job, Operator};
use prim_jobs::scalar::{Number, Scalar, load};
use std::io::{Write, stdout};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The items
    #[arg(value_name = "IN.npy")]
    input: PathBuf,

    /// What to find
    #[arg(long, value_enum)]
    op: Op,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Op {
    Sum,
    Min,
    Max,
    Argmin,
    Argmax,
}

pub(crate) fn run(queue: &Queue, Arguments { input: path, op }: Arguments) -> Result<()> {
    let mut input = Input::open(&path)?;
    output::prepare(None::<PathBuf>, [&input])?;
    ensure!(
        input.len > 0 || op == Op::Sum,
        "{} is empty, so it has no least or greatest item",
        path.display()
    );
    let job = match op {
        Op::Sum => Job::Reduce(sum_of(input.dtype)),
        Op::Min => Job::Reduce(Operator::Min),
        Op::Max => Job::Reduce(Operator::Max),
        Op::Argmin => Job::ArgMin,
        Op::Argmax => Job::ArgMax,
    };
    let scalar = input.dtype.scalar();
    let result = execute(queue, &job, scalar, vec![input.upload(queue)?]);
    let result = result.with_context(|| format!("cannot reduce {}", path.display()))?;
    let output = job.output_type(scalar);
    Ok(match output.decode(load(&queue.download(&result[0])?)) {
        // As an `f64` it would show digits that it does not have.
        Number::Float(value) if output != Scalar::F64 => writeln!(stdout(), "{:?}", value as f32),
        number => writeln!(stdout(), "{number}"),
    }?)
}
