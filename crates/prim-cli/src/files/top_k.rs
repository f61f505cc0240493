//! `prim top-k`.

use super::dtype::Dtype;
use super::input::Input;
use super::{axis, execute, output, text_of};
use anyhow::{Context, Result, ensure};
use offload::Queue;
use prim_jobs::job::Order;
use prim_jobs::job::ranking::{Ranking, Wanted};
use prim_jobs::job::segmented::Form;
use prim_jobs::scalar::{Scalar, load};
use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The items
    #[arg(value_name = "IN.npy")]
    input: PathBuf,

    /// How many to take
    #[arg(short)]
    k: usize,

    /// The least items, least first and NaN last
    #[arg(long)]
    smallest: bool,

    #[command(flatten)]
    axis: axis::Choice,

    /// Where the items go [default: print each after its position, unless --indices is given]
    #[arg(short, long, value_name = "OUT.npy")]
    output: Option<PathBuf>,

    /// Where their positions go, as int64
    #[arg(long, value_name = "I.npy")]
    indices: Option<PathBuf>,
}

pub(crate) fn run(queue: &Queue, arguments: Arguments) -> Result<()> {
    let (mut input, path, k) =
        (Input::open(&arguments.input)?, arguments.input.display(), arguments.k);
    let paths = [&arguments.output, &arguments.indices];
    let outputs = output::prepare(paths.into_iter().flatten(), [&input])?;
    let (axis, scalar) = (arguments.axis.of(&input)?, input.dtype.scalar());
    ensure!(k <= axis.len(), "k is {k}, but {path} has only {} items to choose from", axis.len());

    let order = Order { descending: !arguments.smallest, bits: None };
    let job =
        axis.job_on_rows(Form::Rank(Ranking { wanted: Wanted::Top(k), order, index: Scalar::U64 }));
    let rows = axis.lines_to_rows(scalar, input.upload(queue)?)?;
    let results = execute(queue, &job, scalar, vec![rows]);
    let results = results.with_context(|| format!("cannot rank {path}"))?;
    if !outputs.is_empty() {
        let results = [input.dtype, Dtype::Number(Scalar::I64)].into_iter().zip(results);
        let wanted = results.zip(paths).filter_map(|(result, path)| path.as_ref().map(|_| result));
        return axis.with_len(k).save_rows(&outputs, wanted);
    }

    let (items, positions) = (queue.download(&results[0])?, queue.download(&results[1])?);
    let top = items.chunks(scalar.bytes()).zip(positions.chunks(size_of::<u64>()));
    let mut lines = BufWriter::new(stdout());
    for (rank, (item, position)) in top.enumerate() {
        let gap = if rank > 0 && rank % k == 0 { "\n" } else { "" };
        writeln!(lines, "{gap}{}\t{}", load(position), text_of(scalar, item))?;
    }
    Ok(lines.flush()?)
}
