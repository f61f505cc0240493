//! `prim histogram`. It counts a piece at a time, so the file need not fit in memory.

use super::dtype::Dtype;
use super::input::Input;
use super::output::{Output, save};
use super::{PIECE_BYTES, execute};
use crate::job::Job;
use crate::scalar::{Number, Scalar, load};
use anyhow::{Context, Result, ensure};
use offload::Queue;
use std::io::{BufWriter, Write, stdout};
use std::ops::Range;
use std::path::PathBuf;

/// Their counts take 1 GiB.
const MAX_BINS: i64 = 1 << 27;
const BAR_WIDTH: u64 = 50;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The samples
    #[arg(value_name = "IN.npy")]
    input: PathBuf,

    /// How many bins of equal width
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_BINS))]
    bins: u32,

    /// Count the samples from LO up to, but not including, HI
    #[arg(long, required = true, num_args = 2, value_names = ["LO", "HI"])]
    #[arg(action = clap::ArgAction::Set, allow_hyphen_values = true, value_parser = parse_level)]
    range: Vec<Number>,

    /// Where the counts go, as int64 [default: draw bars]
    #[arg(short, long, value_name = "OUT.npy")]
    output: Option<PathBuf>,
}

/// A whole number is kept exact however it is written.
fn parse_level(text: &str) -> Result<Number, &'static str> {
    match (text.parse(), text.parse::<f64>()) {
        (Ok(whole), _) => Ok(Number::Integer(whole)),
        (_, Ok(level)) if level.fract() == 0.0 && level.abs() < 1e27 => {
            Ok(Number::Integer(level as i128))
        }
        (_, Ok(level)) if level.is_finite() => Ok(Number::Float(level)),
        _ => Err("a level is a finite number"),
    }
}

pub(crate) fn run(queue: &Queue, arguments: Arguments) -> Result<()> {
    let (bins, range) = (arguments.bins as usize, arguments.range[0]..arguments.range[1]);
    let mut input = Input::open(&arguments.input)?;
    let output = arguments.output.as_deref().map(Output::new).transpose()?;
    let counts = count(queue, &mut input, bins, &range)?;
    match output {
        Some(output) => save(&[(
            &output,
            Dtype::Number(Scalar::I64),
            &queue.upload(bytemuck::cast_slice(&counts))?,
        )]),
        None => draw(&counts, &range),
    }
}

fn count(queue: &Queue, input: &mut Input, bins: usize, range: &Range<Number>) -> Result<Vec<u64>> {
    let (scalar, job) = (input.dtype.scalar(), Job::Histogram { bins, range: range.clone() });
    let are_whole = matches!((range.start, range.end), (Number::Integer(_), Number::Integer(_)));
    let cannot_count = format!("cannot count {}", input.path.display());
    let mut counts = vec![0; bins];
    let mut add = |samples: &[u8]| {
        let found = if are_whole || scalar.is_float() {
            execute(queue, &job, scalar, vec![queue.upload(samples)?])
        } else {
            let samples = as_floats(scalar, samples, range)?;
            execute(queue, &job, Scalar::F64, vec![queue.upload(bytemuck::cast_slice(&samples))?])
        };
        let found = queue.download(found?[0].as_slice().cast::<u64>()?)?;
        counts.iter_mut().zip(found).for_each(|(count, found)| *count += found);
        anyhow::Ok(())
    };
    // Even a file with no samples has its levels checked.
    add(&[]).context(cannot_count.clone())?;
    let piece_bytes = PIECE_BYTES.max(bins * size_of::<u64>());
    input.for_each_piece(piece_bytes, |_, samples| add(samples).context(cannot_count.clone()))?;
    Ok(counts)
}

/// Integer samples, for levels that are not integers.
fn as_floats(scalar: Scalar, samples: &[u8], range: &Range<Number>) -> Result<Vec<f64>> {
    let range = f64::from(range.start)..=f64::from(range.end);
    let convert = |sample| {
        let sample = scalar.decode(load(sample));
        let rounded = f64::from(sample);
        ensure!(
            rounded.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64
                || rounded as i128 == i128::from(sample)
                || !range.contains(&rounded),
            "sample {sample} is too large to bin exactly between fractional levels; use whole ones"
        );
        Ok(rounded)
    };
    samples.chunks_exact(scalar.bytes()).map(convert).collect()
}

fn draw(counts: &[u64], range: &Range<Number>) -> Result<()> {
    let (low, high) = (f64::from(range.start), f64::from(range.end));
    let step = (high - low) / counts.len() as f64;
    let whole_step = match (range.start, range.end) {
        (Number::Integer(low), Number::Integer(high)) => high
            .checked_sub(low)
            .filter(|width| width % counts.len() as i128 == 0)
            .map(|width| width / counts.len() as i128),
        _ => None,
    };
    let decimals = (2.0 - step.log10().floor()).max(0.0) as usize;
    let edge = |bin: usize| match whole_step {
        Some(step) => (i128::from(range.start) + bin as i128 * step).to_string(),
        None => format!("{:.decimals$}", low + bin as f64 * step),
    };
    let most = counts.iter().copied().fold(1, u64::max);
    let (edge_width, count_width) =
        (edge(0).len().max(edge(counts.len()).len()), most.to_string().len());

    let mut out = BufWriter::new(stdout().lock());
    for (bin, count) in counts.iter().enumerate() {
        let (low, high) = (edge(bin), edge(bin + 1));
        let bar = "█".repeat((count * BAR_WIDTH).div_ceil(most) as usize);
        let line =
            format!("[{low:>edge_width$}, {high:>edge_width$})  {count:>count_width$}  {bar}");
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(out.flush()?)
}
