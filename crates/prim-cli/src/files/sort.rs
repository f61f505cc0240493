//! `prim sort`.

use super::dtype::Dtype;
use super::execute;
use super::input::Input;
use super::output::{Output, save};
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
    let mut inputs = vec![Input::open(&arguments.input)?];
    let mut outputs = vec![Output::new(&arguments.output)?];
    let (scalar, mut dtypes) = (inputs[0].dtype.scalar(), vec![inputs[0].dtype]);

    let job = if let Some((values, values_out)) = arguments.values.zip(arguments.values_out) {
        let (keys, values, output) = (&inputs[0], Input::open(&values)?, Output::new(&values_out)?);
        ensure!(
            keys.len == values.len,
            "the lengths differ: {} has {} keys, and {} has {} values",
            keys.path.display(),
            keys.len,
            values.path.display(),
            values.len
        );
        ensure!(output.target != outputs[0].target, "both outputs are {}", values_out.display());
        let payload = match values.dtype.scalar().bytes() {
            1 => Payload::U8,
            2 => Payload::U16,
            4 => Payload::U32,
            _ => Payload::U64,
        };
        dtypes.push(values.dtype);
        inputs.push(values);
        outputs.push(output);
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
    let files = outputs.iter().zip(dtypes).zip(&sorted);
    save(&Vec::from_iter(files.map(|((output, dtype), items)| (output, dtype, items))))
}
