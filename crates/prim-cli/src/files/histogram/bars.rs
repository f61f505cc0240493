//! Counts drawn as bars.

use super::bins::Request;
use prim_jobs::scalar::Number;
use std::io::{self, BufWriter, Write, stdout};

const BAR_WIDTH: u64 = 50;

/// Draws the counts of one channel after another, all on one scale.
pub(super) fn draw(counts: &[u64], bins: &Request) -> io::Result<()> {
    let edge = |bin: usize| match bins {
        Request::Even(bins, levels) => even_edge(*levels, *bins, bin),
        Request::Between(edges) => edges[bin].to_string(),
    };
    let most = counts.iter().copied().fold(1, u64::max);
    let edge_width = (0..=bins.count()).map(|bin| edge(bin).len()).fold(0, usize::max);
    let count_width = most.to_string().len();

    let mut out = BufWriter::new(stdout().lock());
    for (channel, own) in counts.chunks(bins.count()).enumerate() {
        if own.len() < counts.len() {
            writeln!(out, "{}channel {channel}", if channel == 0 { "" } else { "\n" })?;
        }
        for (bin, count) in own.iter().enumerate() {
            let (low, high) = (edge(bin), edge(bin + 1));
            let end = if bin + 1 == own.len() { ']' } else { ')' };
            let bar = "█".repeat((count * BAR_WIDTH).div_ceil(most) as usize);
            let line = format!(
                "[{low:>edge_width$}, {high:>edge_width$}{end}  {count:>count_width$}  {bar}"
            );
            writeln!(out, "{}", line.trim_end())?;
        }
    }
    out.flush()
}

fn even_edge([low, high]: [Number; 2], bins: usize, bin: usize) -> String {
    if let (Number::Integer(low), Number::Integer(high)) = (low, high)
        && let Some(width) = high.checked_sub(low).filter(|width| width % bins as i128 == 0)
    {
        return (low + bin as i128 * (width / bins as i128)).to_string();
    }
    let (low, high) = (f64::from(low), f64::from(high));
    let step = (high - low) / bins as f64;
    let decimals = (2.0 - step.log10().floor()).max(0.0) as usize;
    format!("{:.decimals$}", low + bin as f64 * step)
}
