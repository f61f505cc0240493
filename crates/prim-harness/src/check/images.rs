//! The forms of the general histogram, and its reference.

use super::reference::bin;
use fastrand::Rng;
use prim_jobs::image::{Bins, Image};
use prim_jobs::job::Job;
use prim_jobs::scalar::Number::{self, Float, Integer};
use prim_jobs::scalar::Scalar;

/// Each number of channels, with and without padding, and with bins for each strategy.
pub(super) fn forms(scalar: Scalar, rng: &mut Rng) -> Vec<Job> {
    let shapes = [(1, 1, 3000), (1, 1, 9), (2, 2, 4600), (3, 3, 40), (4, 3, 300), (4, 4, 25_000)];
    let form = |(channels, active, most_bins): (usize, usize, usize)| {
        let columns = if rng.bool() { rng.usize(1..20) } else { rng.usize(20..900) };
        let rows = (rng.u8(..3) != 0).then(|| (columns, columns * channels + rng.usize(..20)));
        let mut channel = || {
            let count = most_bins - rng.usize(..=most_bins / 10);
            if count < 5000 && rng.bool() { edges(scalar, count, rng) } else { even(scalar, count) }
        };
        Job::Image(Image { channels, rows, active: (0..active).map(|_| channel()).collect() })
    };
    shapes.map(form).into()
}

fn even(scalar: Scalar, bins: usize) -> Bins {
    let range = match scalar.is_float() {
        true => Float(-0.9)..Float(2.0 + bins as f64 / 1000.0),
        false => Integer(-7)..Integer(i128::from(scalar.mask().min(50_000)) + bins as i128),
    };
    Bins::Even(bins, range)
}

/// Edges of every magnitude, the type's limits among them. Some repeat.
fn edges(scalar: Scalar, bins: usize, rng: &mut Rng) -> Bins {
    let edge = |_| match rng.u8(..8) {
        0 => scalar.limits()[rng.usize(..2)],
        1..4 if scalar.is_float() => Float(rng.f64() * 2.0 - 1.0),
        1..4 => scalar.decode(rng.u64(..=scalar.mask()) >> rng.u32(..scalar.bits())),
        _ => scalar.decode(rng.u64(..=scalar.mask())),
    };
    let mut edges: Vec<_> = (0..).map(edge).filter(|edge| !edge.is_nan()).take(bins + 1).collect();
    edges.sort_by_key(|edge| edge.rank());
    Bins::Between(edges)
}

/// The counts of `samples`, which are the first of `capacity`.
pub(super) fn counts(
    image: &Image,
    samples: impl Iterator<Item = Number>,
    capacity: usize,
) -> Vec<Number> {
    let [columns, rows, stride] = image.region(capacity);
    let mut counts: Vec<_> = image.active.iter().map(|bins| vec![0; bins.count()]).collect();
    let pixels = (0..).flat_map(|column| (0..image.channels).map(move |channel| (column, channel)));
    for ((column, channel), sample) in pixels.take(stride).cycle().zip(samples).take(rows * stride)
    {
        let bins = image.active.get(channel).filter(|_| column < columns);
        if let Some(bin) = bins.and_then(|bins| bin_of(sample, bins)) {
            counts[channel][bin] += 1;
        }
    }
    counts.concat().into_iter().map(Integer).collect()
}

pub(crate) fn bin_of(sample: Number, bins: &Bins) -> Option<usize> {
    match bins {
        Bins::Even(bins, range) => bin(sample, range, *bins),
        Bins::Between(edges) => {
            let rank = sample.rank();
            let passed = edges.partition_point(|edge| edge.rank() <= rank);
            (1..edges.len()).contains(&passed).then(|| passed - 1)
        }
    }
}
