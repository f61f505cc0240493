//! `prim scan`.

use super::dtype::Dtype;
use super::input::Input;
use super::output::{self, Array};
use super::{execute, sum_of};
use anyhow::{Context, Result};
use offload::Queue;
use prim_jobs::job::{Job, Operator};
use prim_jobs::scalar::Number;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The items
    #[arg(value_name = "IN.npy")]
    input: PathBuf,

    /// Where the running results go
    #[arg(short, long, value_name = "OUT.npy")]
    output: PathBuf,

    /// How items combine
    #[arg(long, value_enum, default_value_t = Op::Sum)]
    op: Op,

    /// Leave each item out of its own result; the first result is then the operator's identity
    #[arg(long)]
    exclusive: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Op {
    Sum,
    Min,
    Max,
}

pub(crate) fn run(queue: &Queue, arguments: Arguments) -> Result<()> {
    let mut input = Input::open(&arguments.input)?;
    let outputs = output::prepare([&arguments.output], [&input])?;
    let (scalar, [least, greatest]) = (input.dtype.scalar(), input.dtype.limits());
    let (operator, identity) = match arguments.op {
        Op::Sum => (sum_of(input.dtype), Number::Integer(0)),
        Op::Min => (Operator::Min, greatest),
        Op::Max => (Operator::Max, least),
    };
    let dtype =
        if operator == Operator::WideSum { Dtype::Number(scalar.wide()) } else { input.dtype };
    let job = Job::Scan(operator, arguments.exclusive.then_some(identity));
    let totals = execute(queue, &job, scalar, vec![input.upload(queue)?]);
    let totals = totals.with_context(|| format!("cannot scan {}", input.path.display()))?;
    output::save(&outputs, &[Array::on_device(dtype, &totals[0])?])
}
