//! `prim histogram`. It counts a piece at a time, so the file need not fit in memory.

mod bars;
mod levels;

use super::dtype::Dtype;
use super::input::Input;
use super::output::{self, Array};
use super::{PIECE_BYTES, execute};
use anyhow::{Context, Result, anyhow, bail, ensure};
use levels::MAX_BINS;
use offload::Queue;
use prim_jobs::image::{Bins, Image};
use prim_jobs::job::Job;
use prim_jobs::scalar::{Number, Scalar, load};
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

    /// Count the samples from LO up to, but not including, HI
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
    let bins = match (&arguments.edges, arguments.bins, &arguments.range[..]) {
        (Some(edges), ..) => Bins::Between(levels::read_edges(edges)?),
        (_, Some(bins), &[low, high]) => Bins::Even(bins as usize, low..high),
        _ => bail!("give --bins and --range, or --edges"),
    };
    let channels = arguments.channels.map_or(1, usize::from);
    let active = arguments.active.map_or(channels, usize::from);
    let total = active * bins.count();
    ensure!(total <= MAX_BINS, "the channels have {total} bins in all, and may have {MAX_BINS}");

    let mut input = Input::open(&arguments.input)?;
    let outputs = output::prepare(&arguments.output, [&input])?;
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
    bins: &Bins,
    channels: usize,
    active: usize,
) -> Result<Vec<u64>> {
    let (scalar, len) = (input.dtype.scalar(), input.len);
    ensure!(len % channels == 0, "{len} samples are not whole pixels of {channels} channels");
    let (exact_bins, unreachable) = match bins {
        Bins::Even(..) => (bins.clone(), None),
        Bins::Between(edges) => (
            Bins::Between(edges.iter().map(|&edge| levels::edge_for(scalar, edge)).collect()),
            levels::unreachable_sample(scalar, edges),
        ),
    };
    let image = Image { channels, rows: None, active: vec![exact_bins; active] };
    let (edges, job) = (image.edges(scalar), Job::Image(image));

    let total = active * bins.count();
    let mut counts: Vec<u64> = bytemuck::try_zeroed_vec(total)
        .map_err(|()| anyhow!("there is no memory for the counts of {total} bins"))?;
    let mut add = |samples: &[u8]| {
        let (scalar, uploaded) = match bins {
            Bins::Even(_, range) if !scalar.is_float() && !are_whole([range.start, range.end]) => {
                let samples = levels::as_floats(scalar, samples, range)?;
                (Scalar::F64, queue.upload(bytemuck::cast_slice(&samples))?)
            }
            _ => (scalar, queue.upload(samples)?),
        };
        let found = execute(queue, &job, scalar, vec![uploaded, queue.upload(&edges)?])?;
        let found = found[0].as_slice().cast::<u64>()?;
        for (start, counts) in (0..).step_by(COUNTS_AT_ONCE).zip(counts.chunks_mut(COUNTS_AT_ONCE))
        {
            let found = queue.download(found.slice(start..start + counts.len())?)?;
            counts.iter_mut().zip(found).for_each(|(count, found)| *count += found);
        }
        if let Some((greatest, bin)) = unreachable {
            for (sample, channel) in samples.chunks(scalar.bytes()).zip((0..channels).cycle()) {
                if channel < active && load(sample) == greatest {
                    counts[channel * bins.count() + bin] += 1;
                }
            }
        }
        anyhow::Ok(())
    };
    // Even a file with no samples has its levels checked.
    add(&[])?;
    let piece_bytes = PIECE_BYTES.max(active * bins.count() * size_of::<u64>());
    let piece_bytes = piece_bytes.next_multiple_of(channels * scalar.bytes());
    if channels == 1 {
        input.for_each_piece(piece_bytes, |_, samples| add(samples))?;
    } else {
        input.for_each_piece_in_order(piece_bytes, |_, samples| add(samples))?;
    }
    Ok(counts)
}

fn are_whole(levels: [Number; 2]) -> bool {
    matches!(levels, [Number::Integer(_), Number::Integer(_)])
}
