//! `prim runs`. It reads a piece at a time, so only the runs need fit in memory.

use super::dtype::Dtype;
use super::execute;
use super::input::Input;
use super::output::{self, Array};
use anyhow::{Context, Result};
use offload::Queue;
use prim_jobs::job::Job;
use prim_jobs::job::selection::Form;
use prim_jobs::scalar::{Scalar, load};
use std::path::PathBuf;

/// Each of a piece's items may be a run, and needs room for a length.
const PIECE_ITEMS: usize = 1 << 19;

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
    let outputs = output::prepare([&arguments.output, &arguments.counts], [&input])?;
    let (scalar, mut runs) = (input.dtype.scalar(), Runs::default());
    input.for_each_piece_in_order(PIECE_ITEMS * scalar.bytes(), |_, piece| {
        let appended = runs.append(queue, scalar, piece);
        appended.with_context(|| format!("cannot find runs in {}", arguments.input.display()))
    })?;
    let lengths = Array::on_host(Dtype::Number(Scalar::I64), bytemuck::cast_slice(&runs.lengths));
    output::save(&outputs, &[Array::on_host(input.dtype, &runs.firsts), lengths])
}

#[derive(Default)]
struct Runs {
    /// The bytes of each run's first item.
    firsts: Vec<u8>,
    lengths: Vec<u64>,
}

impl Runs {
    /// Takes in the next items, of which there is at least one.
    fn append(&mut self, queue: &Queue, scalar: Scalar, items: &[u8]) -> Result<()> {
        let job = Job::Selection(Form::RunLengths(Scalar::U64));
        let found = execute(queue, &job, scalar, vec![queue.upload(items)?])?;
        let (count, width) = (load(&queue.download(&found[2])?) as usize, scalar.bytes());
        let firsts = queue.download(found[0].slice(..count * width)?)?;
        let lengths = queue.download(found[1].slice(..count * size_of::<u64>())?.cast::<u64>()?)?;

        let rank = |item: &[u8]| scalar.decode(load(item)).rank();
        let continues = self.firsts.rchunks(width).next().map(rank) == Some(rank(&firsts[..width]));
        if continues && let Some(last) = self.lengths.last_mut() {
            *last += lengths[0];
        }
        let skipped = usize::from(continues);
        let reserved = self.firsts.try_reserve(firsts.len()).and(self.lengths.try_reserve(count));
        let total = self.lengths.len() + count - skipped;
        reserved.with_context(|| format!("there is no memory for {total} runs"))?;
        self.firsts.extend_from_slice(&firsts[skipped * width..]);
        self.lengths.extend_from_slice(&lengths[skipped..]);
        Ok(())
    }
}
