//! `prim runs`.

use super::dtype::Dtype;
use super::execute;
use super::input::Input;
use super::output::{Output, save};
use anyhow::{Context, Result, ensure};
use offload::{Buffer, Queue};
use prim_jobs::job::Job;
use prim_jobs::job::selection::Form;
use prim_jobs::scalar::{Scalar, load};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The items
    #[arg(value_name = "IN.npy")]
    input: PathBuf,

    /// Where the first item of each run goes
    #[arg(short, long, value_name = "VALUES.npy")]
    output: PathBuf,

    /// Where the runs' lengths go, as int64
    #[arg(long, value_name = "COUNTS.npy")]
    counts: PathBuf,
}

pub(crate) fn run(queue: &Queue, arguments: Arguments) -> Result<()> {
    let mut input = Input::open(&arguments.input)?;
    let (values, counts) = (Output::new(&arguments.output)?, Output::new(&arguments.counts)?);
    ensure!(values.target != counts.target, "both outputs are {}", arguments.counts.display());

    let (scalar, items) = (input.dtype.scalar(), vec![input.upload(queue)?]);
    let results = execute(queue, &Job::Selection(Form::RunLengths(Scalar::U64)), scalar, items);
    let results =
        results.with_context(|| format!("cannot find runs in {}", input.path.display()))?;
    let runs = load(&queue.download(&results[2])?) as usize;
    let written = |result: &Buffer<u8>, width: usize| {
        let mut copy = queue.alloc(runs * width)?;
        queue.copy(result.slice(..copy.len())?, &mut copy).map(|()| copy)
    };
    let (firsts, lengths) =
        (written(&results[0], scalar.bytes())?, written(&results[1], size_of::<u64>())?);
    save(&[(&values, input.dtype, &firsts), (&counts, Dtype::Number(Scalar::I64), &lengths)])
}
