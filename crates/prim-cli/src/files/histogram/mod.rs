//! `prim histogram`. It counts a piece at a time, so the file need not fit in memory.

mod bars;
mod bins;
mod levels;

use super::PIECE_BYTES;
use super::dtype::Dtype;
use super::input::Input;
use super::output::{self, Array};
use anyhow::{Context, Result, anyhow, bail, ensure};
use bins::{Bins, Request};
use levels::MAX_BINS;
use offload::{Queue, Slice, SliceMut};
use prim::{Channel, Edges, Element, Pixels};
use prim_jobs::scalar::{Number, Scalar, with_type};
use std::path::PathBuf;

const COUNTS_AT_ONCE: usize = PIECE_BYTES / size_of::<u64>();

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The samples
    #[arg(value_name = "IN.npy")]
    input: PathBuf,

    /// How many bins of equal width
    #[arg(long, value_name = "N", required_unless_present = "edges")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_BINS as i64))]
    bins: Option<u32>,

    /// Count the samples from LO to HI. The last bin includes HI
    #[arg(long, required_unless_present = "edges", num_args = 2, value_names = ["LO", "HI"])]
    #[arg(action = clap::ArgAction::Set, allow_hyphen_values = true)]
    #[arg(value_parser = levels::parse_level)]
    range: Vec<Number>,

    /// Use the bins between these edges: a list such as 0,1,10,inf, or a .npy file
    #[arg(long, value_name = "EDGES", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["bins", "range"])]
    edges: Option<String>,

    /// Take the samples as pixels of C channels, and give each channel a row of counts
    #[arg(long, value_name = "C", value_parser = clap::value_parser!(u8).range(1..=4))]
    channels: Option<u8>,

    /// Count only the first A channels [default: all]
    #[arg(long, value_name = "A", requires = "channels")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=4))]
    active: Option<u8>,

    /// Where the counts go, as int64 [default: draw bars]
    #[arg(short, long, value_name = "OUT.npy")]
    output: Option<PathBuf>,
}

pub(crate) fn run(queue: &Queue, arguments: Arguments) -> Result<()> {
    let mut edges_file = arguments.edges.as_deref().map_or(Ok(None), levels::open_edges)?;
    let bins = match (&arguments.edges, arguments.bins, &arguments.range[..]) {
        (Some(edges), ..) => Request::Between(levels::read_edges(edges, edges_file.as_mut())?),
        (_, Some(bins), &[low, high]) => Request::even(bins as usize, [low, high])?,
        _ => bail!("give --bins and --range, or --edges"),
    };
    let channels = arguments.channels.map_or(1, usize::from);
    let active = arguments.active.map_or(channels, usize::from);
    let total = active * bins.count();
    ensure!(total <= MAX_BINS, "the channels have {total} bins in all, and may have {MAX_BINS}");

    let mut input = Input::open(&arguments.input)?;
    let outputs = output::prepare(&arguments.output, edges_file.iter().chain([&input]))?;
    let counts = count(queue, &mut input, &bins, channels, active)
        .with_context(|| format!("cannot count {}", arguments.input.display()))?;
    if outputs.is_empty() {
        return Ok(bars::draw(&counts, &bins)?);
    }
    let shape = arguments.channels.map_or(vec![total], |_| vec![active, bins.count()]);
    let counts = Array::on_host(Dtype::Number(Scalar::I64), bytemuck::cast_slice(&counts));
    output::save(&outputs, &[counts.reshape(shape)])
}

fn count(
    queue: &Queue,
    input: &mut Input,
    request: &Request,
    channels: usize,
    active: usize,
) -> Result<Vec<u64>> {
    let (scalar, len) = (input.dtype.scalar(), input.len);
    ensure!(len % channels == 0, "{len} samples are not whole pixels of {channels} channels");
    let (bins, total) = (request.bins(scalar)?, active * request.count());
    let mut counts: Vec<u64> = bytemuck::try_zeroed_vec(total)
        .map_err(|()| anyhow!("there is no memory for the counts of {total} bins"))?;
    let edges = queue.upload(match &bins {
        Bins::Real(edges) | Bins::Whole(edges) => &edges[..],
        Bins::Exact(_) => &[],
    })?;
    let mut found = queue.alloc::<u64>(total)?;
    let mut add = |samples: &[u8]| {
        let (samples, shape) = (queue.upload(samples)?, (channels, request.count()));
        with_type!(scalar, T => {
            let samples = samples.as_slice().cast::<T>()?;
            count_piece(queue, samples, shape, (&bins, edges.as_slice()), found.as_slice_mut())
        })?;
        for (start, counts) in (0..).step_by(COUNTS_AT_ONCE).zip(counts.chunks_mut(COUNTS_AT_ONCE))
        {
            let found = queue.download(found.slice(start..start + counts.len())?)?;
            counts.iter_mut().zip(found).for_each(|(count, found)| *count += found);
        }
        anyhow::Ok(())
    };
    // Even a file with no samples has its levels checked.
    add(&[])?;
    let piece_bytes = PIECE_BYTES.max(total * size_of::<u64>());
    let piece_bytes = piece_bytes.next_multiple_of(channels * scalar.bytes());
    if channels == 1 {
        input.for_each_piece(piece_bytes, |_, samples| add(samples))?;
    } else {
        input.for_each_piece_in_order(piece_bytes, |_, samples| add(samples))?;
    }
    Ok(counts)
}

/// `counts` has `bin_count` for each channel that is counted, and `edges` are those of the `bins`.
fn count_piece<T: Element<Level: From<Number>>>(
    queue: &Queue,
    samples: Slice<'_, T>,
    (channels, bin_count): (usize, usize),
    (bins, edges): (&Bins, Slice<'_, u64>),
    mut counts: SliceMut<'_, u64>,
) -> prim::Result<()> {
    let mut active = Vec::new();
    while !counts.is_empty() {
        let own;
        (own, counts) = counts.split_at(bin_count)?;
        active.push(match *bins {
            Bins::Real(_) => Channel::range(own, Edges::real(edges.cast()?).closed()),
            Bins::Whole(_) => Channel::range(own, Edges::new(edges.cast()?).closed()),
            Bins::Exact([low, high]) => Channel::even(own, low.into()..=high.into()),
        });
    }
    prim::histogram_channels(queue, samples, Pixels::new(channels), active)
}
