//! The numbers that bound bins: a range, or a list of edges.

use crate::files::PIECE_BYTES;
use crate::files::input::Input;
use anyhow::{Context, Result, anyhow, ensure};
use prim_jobs::scalar::{Number, Scalar, load};
use std::ops::Range;
use std::path::Path;

/// Their counts take 1 GiB.
pub(super) const MAX_BINS: usize = 1 << 27;

/// A whole number is kept exact however it is written.
fn parse_number(text: &str) -> Option<Number> {
    match (text.parse(), text.parse::<f64>().ok()?) {
        (Ok(whole), _) => Some(Number::Integer(whole)),
        (_, level) if level.fract() == 0.0 && level.abs() < 1e27 => {
            Some(Number::Integer(level as i128))
        }
        (_, level) => Some(Number::Float(level)),
    }
}

pub(super) fn parse_level(text: &str) -> Result<Number, &'static str> {
    let level = parse_number(text).filter(|&level| f64::from(level).is_finite());
    level.ok_or("a level is a finite number")
}

/// The edges in a .npy file, or in a list with commas.
pub(super) fn read_edges(source: &str) -> Result<Vec<Number>> {
    let edges = if source.ends_with(".npy") {
        read_file(Path::new(source))?
    } else {
        let parse = |text: &str| {
            parse_number(text.trim()).ok_or_else(|| anyhow!("the edge `{text}` is not a number"))
        };
        source.split(',').map(parse).collect::<Result<_>>()?
    };
    ensure!(edges.len() >= 2, "a bin needs 2 edges, and `{source}` has {}", edges.len());
    for (&low, &high) in edges.iter().zip(&edges[1..]) {
        let is_in_order = match (low, high) {
            (Number::Integer(low), Number::Integer(high)) => low <= high,
            _ => f64::from(low) <= f64::from(high),
        };
        ensure!(is_in_order, "edges must be in order and not NaN, but {high} follows {low}");
    }
    Ok(edges)
}

fn read_file(path: &Path) -> Result<Vec<Number>> {
    let mut input = Input::open(path)?;
    let (scalar, len, mut edges) = (input.dtype.scalar(), input.len, Vec::new());
    ensure!(len <= MAX_BINS + 1, "{} has {len} edges, for over {MAX_BINS} bins", path.display());
    edges.try_reserve_exact(len).with_context(|| format!("cannot load {}", path.display()))?;
    input.for_each_piece(PIECE_BYTES, |_, piece| {
        edges.extend(piece.chunks_exact(scalar.bytes()).map(|edge| scalar.decode(load(edge))));
        Ok(())
    })?;
    Ok(edges)
}

/// The edge of the samples' wide type that parts them as `edge` does, or the nearest to that.
pub(super) fn edge_for(scalar: Scalar, edge: Number) -> Number {
    if scalar.is_float() {
        return edge;
    }
    let [least, greatest] = scalar.wide().limits().map(i128::from);
    Number::Integer(ceiling(edge).clamp(least, greatest))
}

fn ceiling(edge: Number) -> i128 {
    match edge {
        Number::Integer(edge) => edge,
        Number::Float(edge) => edge.ceil() as i128,
    }
}

/// No 64-bit edge lies above the greatest 64-bit integer. If that belongs in a bin between `edges`,
/// this gives its bits and that bin.
pub(super) fn unreachable_sample(scalar: Scalar, edges: &[Number]) -> Option<(u64, usize)> {
    let greatest = scalar.limits()[1];
    let passed = edges.partition_point(|&edge| ceiling(edge) <= greatest.into());
    let is_lost = matches!(scalar, Scalar::U64 | Scalar::I64) && (1..edges.len()).contains(&passed);
    is_lost.then(|| (scalar.encode(greatest), passed - 1))
}

/// Integer samples, for a range whose levels are not integers.
pub(super) fn as_floats(scalar: Scalar, samples: &[u8], range: &Range<Number>) -> Result<Vec<f64>> {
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
