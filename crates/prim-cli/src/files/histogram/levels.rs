//! The numbers that bound bins: a range, or a list of edges.

use crate::files::PIECE_BYTES;
use crate::files::input::Input;
use anyhow::{Context, Result, anyhow, ensure};
use prim_jobs::scalar::{Number, load};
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

/// The file that `--edges` names, unless it gives a list.
pub(super) fn open_edges(source: &str) -> Result<Option<Input>> {
    source.ends_with(".npy").then(|| Input::open(Path::new(source))).transpose()
}

/// The edges in the `file` that `source` names, or in its list with commas.
pub(super) fn read_edges(source: &str, file: Option<&mut Input>) -> Result<Vec<Number>> {
    let edges = if let Some(file) = file {
        read_file(file)?
    } else {
        let parse = |text: &str| {
            parse_number(text.trim()).ok_or_else(|| anyhow!("the edge `{text}` is not a number"))
        };
        source.split(',').map(parse).collect::<Result<_>>()?
    };
    ensure!(edges.len() >= 2, "a bin needs 2 edges, and `{source}` has {}", edges.len());
    for (&low, &high) in edges.iter().zip(&edges[1..]) {
        ensure!(
            are_in_order(low, high),
            "edges must be in order and not NaN, but {high} follows {low}"
        );
    }
    Ok(edges)
}

pub(super) fn are_in_order(low: Number, high: Number) -> bool {
    match (low, high) {
        (Number::Integer(low), Number::Integer(high)) => low <= high,
        _ => f64::from(low) <= f64::from(high),
    }
}

fn read_file(input: &mut Input) -> Result<Vec<Number>> {
    let path = &input.path;
    let (scalar, len, mut edges) = (input.dtype.scalar(), input.len, Vec::new());
    ensure!(len <= MAX_BINS + 1, "{} has {len} edges, for over {MAX_BINS} bins", path.display());
    edges.try_reserve_exact(len).with_context(|| format!("cannot load {}", path.display()))?;
    input.for_each_piece(PIECE_BYTES, |_, piece| {
        edges.extend(piece.chunks_exact(scalar.bytes()).map(|edge| scalar.decode(load(edge))));
        Ok(())
    })?;
    Ok(edges)
}
