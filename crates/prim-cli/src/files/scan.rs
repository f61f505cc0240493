//! `prim scan`.

use super::input::Input;
use super::output::{self, Array};
use super::{axis, execute, sum_of};
use anyhow::{Context, Result};
use offload::Queue;
use prim_jobs::job::Operator;
use prim_jobs::job::segmented::Form;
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

    #[command(flatten)]
    axis: axis::Choice,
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
    let dtype = if operator == Operator::WideSum { input.dtype.of_sums() } else { input.dtype };
    let axis = arguments.axis.of(&input)?;
    let job = axis.job(Form::Scan(operator, arguments.exclusive.then_some(identity)));
    let totals = execute(queue, &job, scalar, vec![input.upload(queue)?]);
    let totals = totals.with_context(|| format!("cannot scan {}", input.path.display()))?;
    output::save(&outputs, &[Array::on_device(dtype, &totals[0])?.reshape(axis.shape)])
}
