//! `prim reduce`.

use super::dtype::Dtype;
use super::input::Input;
use super::output::{self, Array};
use super::{axis, execute, sum_of, text_of};
use anyhow::{Context, Result, ensure};
use offload::Queue;
use prim_jobs::job::Operator;
use prim_jobs::job::segmented::Form;
use prim_jobs::scalar::Scalar;
use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The items
    #[arg(value_name = "IN.npy")]
    input: PathBuf,

    /// What to find
    #[arg(long, value_enum)]
    op: Op,

    #[command(flatten)]
    axis: axis::Choice,

    /// Where the results go [default: print one on each line]
    #[arg(short, long, value_name = "OUT.npy")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Op {
    Sum,
    Min,
    Max,
    Argmin,
    Argmax,
}

pub(crate) fn run(queue: &Queue, arguments: Arguments) -> Result<()> {
    let (mut input, path) = (Input::open(&arguments.input)?, arguments.input.display());
    let (axis, outputs) =
        (arguments.axis.of(&input)?, output::prepare(&arguments.output, [&input])?);
    ensure!(
        axis.len() > 0 || arguments.op == Op::Sum,
        "{path} is empty, so it has no least or greatest item"
    );
    let (scalar, positions) = (input.dtype.scalar(), Dtype::Number(Scalar::I64));
    let (form, dtype) = match arguments.op {
        Op::Sum => (Form::Reduce(sum_of(input.dtype)), input.dtype.of_sums()),
        Op::Min => (Form::Reduce(Operator::Min), input.dtype),
        Op::Max => (Form::Reduce(Operator::Max), input.dtype),
        Op::Argmin => (Form::ArgMin, positions),
        Op::Argmax => (Form::ArgMax, positions),
    };
    let width = dtype.scalar().bytes();
    let results = if input.len == 0 {
        queue.alloc(axis.lines().saturating_mul(width)).map_err(Into::into)
    } else {
        let results = execute(queue, &axis.job(form), scalar, vec![input.upload(queue)?]);
        results.map(|mut results| results.remove(0))
    };
    let results = results.with_context(|| format!("cannot reduce {path}"))?;
    if !outputs.is_empty() {
        return output::save(
            &outputs,
            &[Array::on_device(dtype, &results)?.reshape(axis.other_axes())],
        );
    }
    let mut lines = BufWriter::new(stdout());
    for result in queue.download(&results)?.chunks(width) {
        writeln!(lines, "{}", text_of(dtype.scalar(), result))?;
    }
    Ok(lines.flush()?)
}
