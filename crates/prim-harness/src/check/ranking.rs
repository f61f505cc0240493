//! Argsort, top-k, nth and top-p of each segment: their forms, and their reference.

use super::algorithms::{Algorithm, random_order};
use super::reference::{encode, pick, sorted_positions};
use super::segmented::{job, numbered};
use crate::pattern::Pattern::{self, *};
use fastrand::Rng;
use prim_jobs::job::ranking::{Ranking, Wanted};
use prim_jobs::job::segmented::{Cuts, Form, Lengths, Segmented};
use prim_jobs::job::{Job, Order};
use prim_jobs::scalar::{Number, Scalar, load};

pub(super) const RANKS: Algorithm = Algorithm {
    name: "segmented ranks",
    tiles: super::tiles::usual,
    forms: |scalar, rng| {
        let mut rank = |bits: u32| rng.usize(..1 << bits) >> rng.u32(..bits);
        let mut wanted = vec![Wanted::Top(1 + rank(6)), Wanted::Positions, Wanted::Sorted];
        wanted.extend([Wanted::Top(rank(9)), Wanted::Top(rank(14)), Wanted::Nth(rank(14))]);
        if scalar.is_float() {
            // Shares whose products with a sum are exact.
            let shares = [rng.u8(..=64), [0, 57, 64][rng.usize(..3)]];
            wanted.extend(shares.map(|share| Wanted::Nucleus(f64::from(share) / 64.0)));
        }
        wanted.into_iter().map(|wanted| form(wanted, scalar, rng)).collect()
    },
    patterns: |job, scalar, _| match job {
        Job::Segmented(Segmented {
            form: Form::Rank(Ranking { wanted: Wanted::Nucleus(_), .. }),
            ..
        }) => {
            // Sums of `f64` weights are not exact.
            let spread = if scalar == Scalar::F64 { Between(0, 1000) } else { Softmax };
            vec![spread, spread, Whole, Between(0, 200), Constant(2), Zeros]
        }
        _ => {
            let plain = [Pattern::RANDOM, Normal, Normal, Awkward(2), Awkward(50), Constant(-3)];
            [&plain[..], &plain, &Pattern::ADVERSE].concat()
        }
    },
    long_lengths: |tile, compute_units| vec![(compute_units + 9) * tile - 1],
    huge: &[],
};

fn form(wanted: Wanted, scalar: Scalar, rng: &mut Rng) -> Job {
    let cuts = match wanted {
        // Every segment has `k` places, so there must not be too many.
        Wanted::Top(k @ 17..) => {
            let (least, most) = (k / 2, k << rng.u32(1..5));
            let ragged = Cuts::Offsets(Lengths::Between(0, most), Scalar::U32);
            [Cuts::Rows(rng.usize(least..most)), ragged][rng.usize(..2)]
        }
        _ => numbered(rng),
    };
    let (order, index) = (random_order(scalar, rng), [Scalar::U32, Scalar::U64][rng.usize(..2)]);
    job(Form::Rank(Ranking { wanted, order, index }), cuts)
}

/// One segment's part of each output.
pub(super) fn outputs(ranking: &Ranking, scalar: Scalar, keys: &[u8]) -> Vec<Vec<u8>> {
    let Ranking { wanted, order, index } = ranking;
    let items = keys.chunks_exact(scalar.bytes()).map(load);
    let numbers =
        |numbers: &[usize]| encode(*index, numbers.iter().map(|&it| Number::Integer(it as i128)));
    let keys_and_positions = |positions: &[usize], places: usize| {
        let (mut keys, mut positions) = (pick(keys, scalar.bytes(), positions), numbers(positions));
        keys.resize(places * scalar.bytes(), 0);
        positions.resize(places * index.bytes(), u8::MAX);
        vec![keys, positions]
    };
    if let Wanted::Nucleus(share) = wanted {
        let kept = nucleus(items.map(|item| scalar.decode(item).into()), *share);
        let last = keys_and_positions(&kept[kept.len().saturating_sub(1)..], 1);
        return [vec![numbers(&[kept.len()])], last].concat();
    }
    let sorted = sorted_positions(items, scalar, order);
    match *wanted {
        Wanted::Positions => vec![numbers(&sorted)],
        Wanted::Top(k) => keys_and_positions(&sorted[..k.min(sorted.len())], k),
        Wanted::Nth(nth) => keys_and_positions(
            Vec::from_iter(sorted.get(nth).or(sorted.last()).copied()).as_slice(),
            1,
        ),
        _ => keys_and_positions(&sorted, sorted.len()),
    }
}

/// The positions of the fewest greatest weights that have `share` of the sum, the greatest first.
fn nucleus(weights: impl Iterator<Item = f64>, share: f64) -> Vec<usize> {
    let weights = Vec::from_iter(weights.map(|weight| weight.max(0.0)));
    let descending = Order { descending: true, bits: None };
    let mut kept =
        sorted_positions(weights.iter().map(|it| it.to_bits()), Scalar::F64, &descending);
    let mut spare = weights.iter().sum::<f64>() * (1.0 - share);
    while let [_, .., least] = kept[..]
        && weights[least] <= spare
    {
        spare -= weights[least];
        kept.pop();
    }
    kept
}
