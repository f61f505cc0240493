//! `prim sort`.

use super::dtype::Dtype;
use super::input::Input;
use super::{axis, execute, output};
use anyhow::{Context, Result, ensure};
use offload::Queue;
use prim_jobs::job::ranking::{Ranking, Wanted};
use prim_jobs::job::segmented::Form;
use prim_jobs::job::{Order, Payload};
use prim_jobs::scalar::Scalar;
use std::ops::Range;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The keys
    #[arg(value_name = "IN.npy")]
    input: PathBuf,

    /// Where the sorted keys go
    #[arg(short, long, value_name = "OUT.npy")]
    output: PathBuf,

    /// NaN first, then greatest first
    #[arg(long)]
    descending: bool,

    /// Order integers by bits LO to HI-1 alone
    #[arg(long, value_name = "LO..HI", value_parser = parse_bits)]
    bits: Option<Range<u32>>,

    /// Values that move with their keys
    #[arg(long, value_name = "V.npy", requires = "values_out")]
    values: Option<PathBuf>,

    /// Where those values go
    #[arg(long, value_name = "W.npy", requires = "values")]
    values_out: Option<PathBuf>,

    /// Write the keys' positions in sorted order, as int64, instead of the keys
    #[arg(long, conflicts_with_all = ["values", "values_out"])]
    argsort: bool,

    #[command(flatten)]
    axis: axis::Choice,
}

fn parse_bits(text: &str) -> Result<Range<u32>, &'static str> {
    let parse = || {
        text.split_once("..").and_then(|(low, high)| Some(low.parse().ok()?..high.parse().ok()?))
    };
    parse().ok_or("a bit range is two numbers, as in 8..24")
}

pub(crate) fn run(queue: &Queue, arguments: Arguments) -> Result<()> {
    let order = Order { descending: arguments.descending, bits: arguments.bits };
    let paths = [&arguments.input].into_iter().chain(&arguments.values);
    let mut inputs: Vec<_> = paths.map(|path| Input::open(path)).collect::<Result<_>>()?;
    let paths = [&arguments.output].into_iter().chain(&arguments.values_out);
    let outputs = output::prepare(paths, &inputs)?;
    let scalar = inputs[0].dtype.scalar();
    let mut dtypes = Vec::from_iter(inputs.iter().map(|input| input.dtype));

    let axis = arguments.axis.of(&inputs[0])?;
    let form = if let [keys, values] = &inputs[..] {
        let (keys_path, values_path) = (keys.path.display(), values.path.display());
        ensure!(
            keys.len == values.len,
            "the lengths differ: {keys_path} has {} keys, and {values_path} has {} values",
            keys.len,
            values.len
        );
        ensure!(
            arguments.axis.of(values)? == axis,
            "the shapes differ: {keys_path} has {:?}, and {values_path} has {:?}",
            keys.shape,
            values.shape
        );
        let payload = match values.dtype.scalar().bytes() {
            1 => Payload::U8,
            2 => Payload::U16,
            4 => Payload::U32,
            _ => Payload::U64,
        };
        Form::Sort(order, Some(payload))
    } else if arguments.argsort {
        dtypes[0] = Dtype::Number(Scalar::I64);
        Form::Rank(Ranking { wanted: Wanted::Positions, order, index: Scalar::U64 })
    } else {
        Form::Sort(order, None)
    };

    let job = axis.job_on_rows(form);
    let cannot_sort = || format!("cannot sort {}", arguments.input.display());
    // A trial on nothing refuses a bad bit range before a large file is read.
    let nothing = inputs.iter().map(|_| queue.alloc(0)).collect::<Result<_, _>>()?;
    execute(queue, &job.plain(), scalar, nothing).with_context(cannot_sort)?;

    let rows = |input: &mut Input| axis.lines_to_rows(input.dtype.scalar(), input.upload(queue)?);
    let rows = inputs.iter_mut().map(rows).collect::<Result<_>>()?;
    let sorted = execute(queue, &job, scalar, rows).with_context(cannot_sort)?;
    axis.save_rows(&outputs, dtypes.into_iter().zip(sorted))
}
