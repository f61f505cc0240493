//! `prim sort`.

use super::dtype::Dtype;
use super::execute;
use super::input::Input;
use super::output::{self, Array};
use anyhow::{Context, Result, ensure};
use offload::Queue;
use prim_jobs::job::{Job, Order, Payload};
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

    let job = if let [keys, values] = &inputs[..] {
        ensure!(
            keys.len == values.len,
            "the lengths differ: {} has {} keys, and {} has {} values",
            keys.path.display(),
            keys.len,
            values.path.display(),
            values.len
        );
        let payload = match values.dtype.scalar().bytes() {
            1 => Payload::U8,
            2 => Payload::U16,
            4 => Payload::U32,
            _ => Payload::U64,
        };
        Job::SortPairs(order, payload)
    } else if arguments.argsort {
        dtypes[0] = Dtype::Number(Scalar::I64);
        Job::Argsort(order, Scalar::U64)
    } else {
        Job::Sort(order)
    };

    let cannot_sort = || format!("cannot sort {}", arguments.input.display());
    // A trial on nothing refuses a bad bit range before a large file is read.
    let nothing = inputs.iter().map(|_| queue.alloc(0)).collect::<Result<_, _>>()?;
    execute(queue, &job, scalar, nothing).with_context(cannot_sort)?;

    let buffers = inputs.iter_mut().map(|input| input.upload(queue)).collect::<Result<_>>()?;
    let sorted = execute(queue, &job, scalar, buffers).with_context(cannot_sort)?;
    let arrays =
        dtypes.into_iter().zip(&sorted).map(|(dtype, items)| Array::on_device(dtype, items));
    output::save(&outputs, &arrays.collect::<Result<Vec<_>>>()?)
}
