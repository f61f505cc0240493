//! Weighted histograms, scatters that combine, and repetition: their forms, and their reference.

use super::algorithms::{Algorithm, histograms, several_tiles_a_block};
use super::reference::{bin, combine, encode, pick};
use crate::pattern::Pattern::{self, *};
use crate::pattern::{Source, mix};
use prim_jobs::job::grouping::{Counts, Fold, Form, Places};
use prim_jobs::job::{Job, Operator};
use prim_jobs::scalar::Number::{self, Float, Integer};
use prim_jobs::scalar::Scalar::{self, I64, U32};
use prim_jobs::scalar::{load, store};

pub(super) const ACCUMULATE: Algorithm = Algorithm {
    name: "accumulate",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        let mut forms = Vec::new();
        for fold in [Fold::Sum, Fold::Min, Fold::Max, Fold::First] {
            let places =
                Places { len: 1 + (rng.usize(..100_000) >> rng.u32(..17)), is_skewed: rng.bool() };
            forms.push(Form::Scatter(fold, places, [U32, I64][rng.usize(..2)]));
        }
        for job in histograms(scalar, rng) {
            if let Job::Histogram { bins, range } = job {
                forms.push(Form::Weigh(bins, range, Scalar::ALL[rng.usize(..Scalar::ALL.len())]));
            }
        }
        forms.into_iter().map(Job::Grouping).collect()
    },
    patterns: |job, scalar, len| match job {
        Job::Grouping(Form::Weigh(..)) => vec![Pattern::RANDOM, Normal, Zipf(50_000), Constant(2)],
        Job::Grouping(Form::Scatter(Fold::Sum, ..)) if scalar.is_float() => vec![Whole],
        _ => vec![Pattern::RANDOM, Normal, Awkward(len as u64 / 4 + 1)],
    },
    long_lengths: several_tiles_a_block,
    huge: &[],
};

pub(super) const EXPAND: Algorithm = Algorithm {
    name: "expand",
    tiles: super::tiles::usual,
    forms: |_, rng| {
        let counts = [Counts::UpTo(1), Counts::UpTo(rng.usize(..7)), Counts::PowerLaw];
        let mut index = || [U32, I64][rng.usize(..2)];
        let forms =
            counts.map(|counts| [Form::Repeat(counts, index()), Form::Expand(counts, index())]);
        forms.concat().into_iter().map(Job::Grouping).collect()
    },
    patterns: |_, _, _| vec![Pattern::RANDOM],
    // A look-back reads a wave's worth of tiles at a time.
    long_lengths: |tile, _| vec![33 * tile + 1],
    huge: &[],
};

/// The second input that goes with the `first`. Weights are whole, so that their sums are exact.
pub(crate) fn second_input(form: &Form, first: Source) -> Source {
    let pattern = match *form {
        Form::Weigh(..) => Whole,
        Form::Scatter(_, places, _) if places.is_skewed => Zipf(places.len as u64),
        Form::Scatter(_, places, _) => Between(0, places.len as i64),
        Form::Repeat(counts, _) | Form::Expand(counts, _) => match counts {
            Counts::UpTo(most) => Between(0, most as i64 + 1),
            Counts::PowerLaw => PowerLaw,
        },
    };
    Source { scalar: form.second_type(), pattern, seed: mix(first.seed), len: first.len }
}

/// The bytes that each output must start with, given those that the first had `before`.
pub(super) fn outputs(
    form: &Form,
    scalar: Scalar,
    inputs: &[Vec<u8>],
    len: usize,
    before: &[u8],
) -> Vec<Vec<u8>> {
    let second = form.second_type();
    let column = |at: usize, of: Scalar| inputs[at].chunks_exact(of.bytes()).take(len).map(load);
    let pairs = column(0, scalar).zip(column(1, second));
    let whole = |number: usize| Integer(number as i128);
    match form {
        Form::Weigh(bins, range, _) => {
            let mut sums = vec![if second.is_float() { Float(0.0) } else { Integer(0) }; *bins];
            for (sample, weight) in pairs {
                if let Some(bin) = bin(scalar.decode(sample), range, *bins) {
                    sums[bin] = sums[bin] + second.decode(weight);
                }
            }
            vec![encode(second.wide(), sums.into_iter())]
        }
        Form::Scatter(Fold::First, ..) => {
            let mut target = before.to_vec();
            for (item, place) in pairs.rev() {
                store(item, &mut target[place as usize * scalar.bytes()..][..scalar.bytes()]);
            }
            vec![target]
        }
        Form::Scatter(fold, places, _) => {
            let (mut totals, mut target) = (vec![None; places.len], before.to_vec());
            for (item, place) in pairs {
                absorb(&mut totals[place as usize], *fold, scalar.decode(item));
            }
            for (mut total, place) in
                totals.into_iter().zip(target.chunks_exact_mut(scalar.bytes()))
            {
                if total.is_some() {
                    store(
                        scalar.encode(absorb(&mut total, *fold, scalar.decode(load(place)))),
                        place,
                    );
                }
            }
            vec![target]
        }
        Form::Repeat(..) | Form::Expand(..) => {
            let copies = column(1, second).enumerate();
            let copies =
                copies.flat_map(|(item, count)| (0..count as usize).map(move |rank| (item, rank)));
            let (sources, ranks): (Vec<_>, Vec<_>) = copies.unzip();
            let count = (sources.len() as u64).to_ne_bytes().into();
            if let Form::Repeat(..) = form {
                return vec![pick(&inputs[0], scalar.bytes(), &sources), count];
            }
            let [sources, ranks] =
                [sources, ranks].map(|it| encode(second, it.into_iter().map(whole)));
            vec![sources, ranks, count]
        }
    }
}

/// Combines a later `number` into `total`, and returns the result.
pub(crate) fn absorb(total: &mut Option<Number>, fold: Fold, number: Number) -> Number {
    *total.insert(total.map_or(number, |total| match fold {
        Fold::Sum => combine(Operator::Sum, total, number),
        Fold::Min => combine(Operator::Min, total, number),
        Fold::Max => combine(Operator::Max, total, number),
        Fold::First => total,
    }))
}
