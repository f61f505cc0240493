//! Cases that a seed draws: types, lengths, shapes and distributions for each family of jobs.

use super::case::Work;
use super::jobs::*;
use crate::pattern::Pattern::{self, *};
use crate::pattern::mix;
use fastrand::Rng;
use prim::{Arithmetic, Neighbour};
use prim_jobs::image::{Bins, Image};
use prim_jobs::job::grouping::{Counts, Fold, Form as Grouping, Places};
use prim_jobs::job::ordering::{Form as Ordering, Portion, Right, SetOperation};
use prim_jobs::job::segmented::{Cuts, Form, Lengths};
use prim_jobs::job::selection::Form as Selection;
use prim_jobs::job::{Job, Operator, Payload, elementwise};
use prim_jobs::scalar::Number::{Float, Integer};
use prim_jobs::scalar::Scalar::{self, *};
use std::ops::RangeInclusive;

/// A family's cases take their lengths from these in turn.
const BANDS: [RangeInclusive<usize>; 3] =
    [10_000_000..=1 << 28, 100_000..=10_000_000, 100..=100_000];
/// No drawn case's first input is larger.
const MOST_BYTES: usize = 1 << 29;

/// How many cases to draw, and how.
type Family = (usize, fn(&mut Draw) -> Work);

const FAMILIES: &[Family] = &[
    (6, |d| d.work(SUM, &[U32, I64, F32, F64, F16, Bf16], &[Whole])),
    (1, |d| d.work(Job::Reduce(Operator::WideSum), &[U8, I32], &[Whole])),
    (2, |d| d.work(Job::Reduce(Operator::Max), &[F32], USUAL)),
    (4, |d| d.work(Job::ArgMax, &[F32, I64, Bf16], USUAL)),
    (6, |d| d.work(SCAN, &[U32, I64, F32, F64], &[Whole])),
    (1, |d| d.work(Job::Scan(Operator::Sum, Some(Integer(0))), &[U32, I64], &[Whole])),
    (9, |d| d.rows(SUM_EACH, &[F32, F32, Bf16, I64], &[Whole])),
    (6, |d| d.rows(Form::ArgMax, &[F32, F32, F16, Bf16], USUAL)),
    (6, |d| d.rows(SCAN_EACH, &[F32, F32, I64], &[Whole])),
    (5, |d| d.ragged(SUM_EACH, &[U32, F32], &[Whole])),
    (3, |d| d.ragged(SCAN_EACH, &[U32, F32], &[Whole])),
    (6, |d| d.in_runs(SUM_EACH, Cuts::Keys, &[U32, I64])),
    (3, |d| d.in_runs(SCAN_EACH, Cuts::Keys, &[U32])),
    (1, |d| d.in_runs(SCAN_EACH, Cuts::Flags, &[U32, F32])),
    (12, |d| d.work(SORT, &[U32, U64, I64, F32, F64, Bf16], KEYS)),
    (3, |d| d.work(SORT, &[U32, U64], &Pattern::ADVERSE)),
    (6, |d| d.work(SORT_PAIRS, &[U32, U64], KEYS)),
    (5, |d| d.work(ARGSORT, &[F32, F32, I64, F16], KEYS)),
    (6, |d| d.rows(SORT_EACH, &[U32, U32, F32, I64], KEYS)),
    (5, |d| d.ragged(SORT_EACH, &[U32], KEYS)),
    (9, top_k),
    (3, |d| d.work(ordered(Ordering::NthElement(Portion::Percent(50))), &[F32, I64], KEYS)),
    (1, |d| d.work(ordered(Ordering::PartialSort(Portion::Percent(1))), &[F32, I64], KEYS)),
    (3, |d| d.work(ordered(Ordering::MergeSort(None)), &[U32], KEYS)),
    (1, |d| d.work(ordered(Ordering::MergeSort(Some(Payload::U32))), &[F32], KEYS)),
    (3, merge),
    (9, bounds),
    (3, |d| d.work(ordered(Ordering::FindIf(false)), &[U8, I32], FOUND)),
    (5, search),
    (9, integer_histogram),
    (4, float_histogram),
    (2, uneven_histogram),
    (2, colours),
    (6, select),
    (6, other_selections),
    (4, |d| d.runs(Selection::RunLengths(U32), &[U32, I64])),
    (3, other_runs),
    (7, transform),
    (4, gather_or_scatter),
    (3, |d| d.ragged(Form::ReverseRanges, &[U32], &[Ramp])),
    (9, |d| d.rows(SORT_WITH_INDICES, &[F32, F32, F32, Bf16, I64], KEYS)),
    (12, top_k_of_rows),
    (2, |d| d.ragged(top_of_each(3), &[F32, Bf16], KEYS)),
    (5, top_p),
    (4, row_medians),
    (6, |d| d.columns(SUM_EACH, &[F32, F32, Bf16], &[Whole])),
    (3, |d| d.columns(Form::ArgMax, &[F32], USUAL)),
    (3, |d| d.columns(SCAN_EACH, &[F32, I64], &[Whole])),
    (4, weighted_histogram),
    (6, combining_scatter),
    (5, repeat),
    (3, row_bounds),
    (4, sets),
];

const USUAL: &[Pattern] = &[Uniform, Normal, Normal, Sorted, Constant(3)];
const KEYS: &[Pattern] =
    &[Uniform, Uniform, Normal, Normal, Normal, Zipf(50_000), Few(20), Sorted, Constant(3)];
const FOUND: &[Pattern] = &[LoneOne(1), LoneOne(50), LoneOne(100)];

/// Each piece of work, and its length.
pub(super) fn all(seed: u64) -> Vec<(Work, usize)> {
    let mut all = Vec::new();
    for (family, &(count, draw)) in (0..).zip(FAMILIES) {
        let mut state = Draw { rng: Rng::with_seed(mix(mix(seed) ^ family)), len: 0, turn: 0 };
        for turn in 0..count {
            (state.len, state.turn) = (state.spread(BANDS[turn % BANDS.len()].clone()), turn);
            let work = draw(&mut state);
            let len = state.len.min(MOST_BYTES / work.scalar.bytes());
            all.push((work, len));
        }
    }
    all
}

struct Draw {
    rng: Rng,
    /// The length of the case that is being drawn, and its number in its family.
    len: usize,
    turn: usize,
}

impl Draw {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    /// Each option in turn.
    fn next<T: Clone>(&self, options: &[T]) -> T {
        options[self.turn % options.len()].clone()
    }

    /// A number whose logarithm is uniform. One in four is a power of two, if the range has one.
    fn spread(&mut self, range: RangeInclusive<usize>) -> usize {
        let (least, most) = (*range.start() as f64, *range.end().max(range.start()) as f64);
        let number = (least * (most / least).powf(self.rng.f64())).round() as usize;
        let power = 1 << number.ilog2();
        if self.rng.u8(..4) == 0 && range.contains(&power) { power } else { number }
    }

    fn work(&mut self, job: Job, scalars: &[Scalar], patterns: &[Pattern]) -> Work {
        Work::new(job, self.pick(scalars), self.pick(patterns))
    }

    /// The length of at least two rows.
    fn row_len(&mut self, least: usize) -> usize {
        self.len = self.len.max(2 * least);
        self.spread(least..=(self.len / 2).min(1 << 21))
    }

    fn rows(&mut self, form: Form, scalars: &[Scalar], patterns: &[Pattern]) -> Work {
        let job = rows(form, self.row_len(3));
        self.work(job, scalars, patterns)
    }

    fn columns(&mut self, form: Form, scalars: &[Scalar], patterns: &[Pattern]) -> Work {
        self.len = self.len.min(1 << 26);
        let len = self.spread(2..=(self.len / 2).min(100_000));
        let job = segmented(form, Cuts::Axis { len, stride: self.spread(2..=self.len / len) });
        self.work(job, scalars, patterns)
    }

    fn lengths(&mut self, longest: usize) -> Lengths {
        // The offsets are made by one thread.
        self.len = self.len.min(1 << 26);
        let most = self.spread(3..=self.len.min(longest));
        self.pick(&[Lengths::PowerLaw, Lengths::Between(1, most), Lengths::Between(most / 2, most)])
    }

    fn ragged(&mut self, form: Form, scalars: &[Scalar], patterns: &[Pattern]) -> Work {
        let job = ragged(form, self.lengths(1 << 20));
        self.work(job, scalars, patterns)
    }

    fn in_runs(&mut self, form: Form, cuts: fn(Lengths) -> Cuts, scalars: &[Scalar]) -> Work {
        let job = segmented(form, cuts(self.lengths(3000)));
        self.work(job, scalars, &[Whole])
    }

    fn runs(&mut self, form: Selection, scalars: &[Scalar]) -> Work {
        let patterns = [Runs(self.spread(2..=3000)), Few(2)];
        self.work(Job::Selection(form), scalars, &patterns)
    }
}

fn top_k(draw: &mut Draw) -> Work {
    let job = top(draw.spread(1..=(draw.len / 4).min(100_000)));
    draw.work(job, &[F32, F32, Bf16, I64], KEYS)
}

fn top_k_of_rows(draw: &mut Draw) -> Work {
    let row_len = draw.row_len(16);
    let k = draw.spread(1..=(row_len / 4).min(4096));
    draw.work(rows(top_of_each(k), row_len), &[F32, F32, F16, Bf16], KEYS)
}

fn top_p(draw: &mut Draw) -> Work {
    let row_len = draw.spread(1000..=262_144);
    let job = rows(nucleus(draw.pick(&[0.5, 0.9, 0.95])), row_len);
    draw.len = draw.len.clamp(row_len, 1 << 26);
    draw.work(job, &[F32, F32, Bf16], &[Softmax])
}

fn row_medians(draw: &mut Draw) -> Work {
    let job = medians(draw.row_len(5));
    draw.work(job, &[F32, F32, I64], KEYS)
}

fn merge(draw: &mut Draw) -> Work {
    let right = Right::PercentOfLeft(draw.pick(&[1, 30, 100]));
    draw.work(ordered(Ordering::Merge(right, None)), &[U32], &[Sorted])
}

fn bounds(draw: &mut Draw) -> Work {
    let (len, (scalar, index)) =
        (draw.spread(10..=20_000_000), draw.pick(&[(I64, U64), (F32, U32)]));
    let form = match draw.turn {
        7 => Ordering::UpperBound(len, index),
        8 => Ordering::BinarySearch(len),
        _ => Ordering::LowerBound(len, index),
    };
    draw.len = draw.len.min(1 << 26);
    draw.work(ordered(form), &[scalar], &[Uniform, Uniform, Sorted, Few(20)])
}

fn row_bounds(draw: &mut Draw) -> Work {
    draw.len = draw.len.min(1 << 26);
    let rows = draw.spread(2..=draw.len.min(100_000));
    let len = draw.spread(10..=((1 << 26) / rows).min(100_000));
    draw.work(ordered(Ordering::RowBounds { rows, len }), &[F32, I64], &[Uniform])
}

fn sets(draw: &mut Draw) -> Work {
    use SetOperation::*;
    draw.len = draw.len.min(1 << 24);
    let operation = draw.next(&[Intersection, Union, Difference, SymmetricDifference]);
    draw.work(
        ordered(Ordering::Set(operation, Right::PercentOfLeft(100))),
        &[U32, I64],
        &[Spaced(2)],
    )
}

fn search(draw: &mut Draw) -> Work {
    use Ordering::{AdjacentFind, FindEnd, FindFirstOf, Search, SearchN};
    let len = draw.spread(4..=20);
    let form =
        draw.next(&[Search(len), FindEnd(len), SearchN(len), AdjacentFind, FindFirstOf(len)]);
    let pattern = if let AdjacentFind = form { Ramp } else { LoneOne(100) };
    draw.work(ordered(form), &[I32], &[pattern])
}

fn integer_histogram(draw: &mut Draw) -> Work {
    let scalar = draw.pick(&[I32, I32, I32, U8]);
    let bins = if scalar == U8 { 256 } else { draw.spread(10..=1_000_000) };
    let (uniform, zipf) = (Between(0, bins as i64), Zipf(bins as u64));
    let runs = Runs(draw.len.div_ceil(bins));
    draw.work(Job::unit_bins(bins), &[scalar], &[uniform, uniform, zipf, zipf, runs, Constant(3)])
}

fn float_histogram(draw: &mut Draw) -> Work {
    let job = normal_bins(draw.spread(10..=10_000));
    draw.work(job, &[F32], &[Normal])
}

/// Bins that narrow towards zero.
fn uneven_histogram(draw: &mut Draw) -> Work {
    let bins = draw.spread(10..=1000);
    let edge = |at: usize| Float((4.0 * (2.0 * at as f32 / bins as f32 - 1.0).powi(3)).into());
    let active = vec![Bins::Between((0..=bins).map(edge).collect())];
    draw.work(Job::Image(Image { channels: 1, rows: None, active }), &[F32], &[Normal])
}

fn colours(draw: &mut Draw) -> Work {
    let active = vec![Bins::Even(256, Integer(0)..Integer(256)); 3];
    draw.work(Job::Image(Image { channels: 4, rows: None, active }), &[U8], USUAL)
}

fn weighted_histogram(draw: &mut Draw) -> Work {
    let bins = draw.spread(10..=1_000_000);
    let job = Job::Grouping(Grouping::Weigh(bins, Integer(0)..Integer(bins as i128), F32));
    draw.len = draw.len.min(1 << 26);
    draw.work(job, &[I32], &[Between(0, bins as i64), Zipf(bins as u64)])
}

fn combining_scatter(draw: &mut Draw) -> Work {
    let fold = draw.next(&[Fold::Sum, Fold::Sum, Fold::Sum, Fold::Max, Fold::Max, Fold::First]);
    let places =
        Places { len: draw.spread(10..=draw.len.min(1_000_000)), is_skewed: draw.rng.bool() };
    draw.len = draw.len.min(1 << 26);
    draw.work(Job::Grouping(Grouping::Scatter(fold, places, I64)), &[F32, F32, I32], &[Whole])
}

fn repeat(draw: &mut Draw) -> Work {
    let counts = [Counts::UpTo(draw.spread(2..=30)), Counts::PowerLaw];
    let (counts, form) =
        (draw.pick(&counts), if draw.turn < 4 { Grouping::Repeat } else { Grouping::Expand });
    draw.len = (draw.len / 30).clamp(100, 1 << 22);
    draw.work(Job::Grouping(form(counts, I64)), &[F32, I64], &[Whole])
}

fn select(draw: &mut Draw) -> Work {
    let form = Selection::Select(keeping(draw.pick(&[1, 10, 50, 90])));
    draw.work(Job::Selection(form), &[U8, U32, U32, F64], &[PERCENTAGES])
}

fn other_selections(draw: &mut Draw) -> Work {
    use Selection::{Partition, PartitionByKey, Positions, SelectByKey, ThreeWay};
    let (test, three_way) = (keeping(draw.pick(&[10, 50, 90])), ThreeWay(keeping(30), keeping(60)));
    let positions = Positions(test, U32);
    let forms =
        [Partition(test), three_way, positions, positions, SelectByKey(test), PartitionByKey(test)];
    let form = draw.next(&forms);
    draw.work(Job::Selection(form), &[U32], &[PERCENTAGES])
}

fn other_runs(draw: &mut Draw) -> Work {
    let form =
        draw.next(&[Selection::Unique, Selection::NonTrivialRuns(U32), Selection::UniqueByKey]);
    draw.runs(form, &[U32])
}

fn transform(draw: &mut Draw) -> Work {
    use elementwise::Form::{Cast, Compare, Difference, Fill, Iota, Zip};
    let (form, scalar) = draw.next(&[
        (Cast(Bf16), F32),
        (Zip(Arithmetic::Add), F32),
        (Zip(Arithmetic::Add), F32),
        (Difference(Neighbour::Left), U32),
        (Iota(Integer(0), Integer(1)), I64),
        (Fill(Integer(1)), F32),
        (Compare(keeping(1)), F32),
    ]);
    Work::new(Job::Elementwise(form), scalar, Whole)
}

fn gather_or_scatter(draw: &mut Draw) -> Work {
    use elementwise::Form::{Gather, Scatter};
    draw.len = draw.len.min(1 << 26);
    let form = draw.next(&[Gather(U32), Scatter(U64), Gather(U64), Scatter(U64)]);
    Work::new(Job::Elementwise(form), F32, Whole)
}
