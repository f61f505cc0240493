//! The cases that every standard run has. Tuning spaces refer to them by name.

use super::case::Work;
use super::jobs::*;
use crate::pattern::Pattern::{self, Between, Bits, Constant, Normal, Uniform, Whole, Zipf};
use prim::Compare;
use prim::Neighbour::Left;
use prim_jobs::job::ordering::Form::{FindIf, LowerBound, MergeSort};
use prim_jobs::job::segmented::{Cuts, Form, Lengths};
use prim_jobs::job::selection::{Form as Selection, Test};
use prim_jobs::job::{Job, Order, Payload, elementwise};
use prim_jobs::scalar::Number;
use prim_jobs::scalar::Scalar::{self, Bf16, F32, F64, I32, I64, U8, U32, U64};

const RANDOM: Pattern = Pattern::RANDOM;
const MOST: &[usize] = &[1 << 28];
const LARGE: &[usize] = &[100_000_000];
const MATRIX: &[usize] = &[1 << 26];
const MEDIUM: &[usize] = &[20_000_000];

/// Each piece of work, and its lengths.
type List = Vec<(Work, &'static [usize])>;

pub(super) fn all() -> List {
    [basics(), sorts(), along_rows(), skewed()].concat()
}

fn work(job: Job, scalar: Scalar, pattern: Pattern) -> Work {
    Work::new(job, scalar, pattern)
}

/// Each algorithm's plainest use.
fn basics() -> List {
    let lower_half = Test(Compare::Less(()), Number::Integer(1 << 31));
    let words = |name: &str, job| work(job, U32, RANDOM).called(name);
    let run_lengths = work(Job::Selection(Selection::RunLengths(U32)), U32, Pattern::Runs(16));
    let bytes = |name, pattern| work(Job::unit_bins(256), U8, pattern).called(name);
    let by_key = segmented(SUM_EACH, Cuts::Keys(Lengths::Between(16, 16)));
    let mut list = vec![
        (words("reduce u32", SUM), MOST),
        (words("scan u32", SCAN), MOST),
        (work(SCAN, F32, Whole), LARGE),
        (words("select u32, half kept", Job::Selection(Selection::Select(lower_half))), LARGE),
        (run_lengths.called("run-length u32, runs of 16"), LARGE),
        (bytes("histogram u8 uniform", RANDOM), MOST),
        (bytes("histogram u8 all equal", Constant(77)), LARGE),
        (work(Job::unit_bins(2048), I32, Bits(2047)).called("histogram i32 2048 bins"), LARGE),
        (words("sort u32", SORT), &[1 << 28, 1000]),
        (work(SORT, U64, RANDOM).called("sort u64"), &[1 << 28, 10_000_000, 1_000_000, 100_000]),
        (work(SORT, F32, Pattern::Fractions).called("sort f32"), &[100_000_000, 1000]),
        (words("sort pairs u32 u32", SORT_PAIRS), &[1 << 28, 10_000_000, 1_000_000, 100_000]),
        (work(SORT, U32, Bits(0xffff)).called("sort u32 under 65536"), LARGE),
        (words("merge sort u32", ordered(MergeSort(None))), MEDIUM),
        (words("reduce by key u32, runs of 16", by_key), MATRIX),
        (words("add u32", Job::Elementwise(elementwise::Form::Zip(prim::Arithmetic::Add))), MATRIX),
        (words("difference u32", Job::Elementwise(elementwise::Form::Difference(Left))), MATRIX),
    ];
    let kinds = [
        ("all tiny", Lengths::TINY),
        ("one huge", Lengths::WHOLE),
        ("power law", Lengths::PowerLaw),
    ];
    for (operation, form) in [("reduce", SUM_EACH), ("sort", SORT_EACH)] {
        list.extend(kinds.map(|(kind, lengths)| {
            let name = format!("segmented {operation} u32, {kind}");
            (words(&name, ragged(form.clone(), lengths)), MEDIUM)
        }));
    }
    list
}

/// Wide keys as real data has them, and keys that a sort could be slow on.
fn sorts() -> List {
    const LENGTHS: &[usize] = &[100_000_000, 10_000_000, 1_000_000, 100_000];
    let splats = Order { descending: false, bits: Some(0..Pattern::SPLAT_BITS) };
    let mut list = vec![
        (work(SORT_PAIRS, U64, Uniform), LENGTHS),
        (work(SORT, F64, Normal), LENGTHS),
        (work(SORT, I64, Pattern::TIMESTAMPS), LENGTHS),
        (work(SORT, I64, Between(-1000, 1001)), LENGTHS),
        (work(ARGSORT, F32, Normal), LENGTHS),
        (
            work(Job::SortPairs(splats, Payload::U32), U64, Pattern::Splats),
            &[20_000_000, 8_000_000, 3_000_000, 300_000],
        ),
        (work(LEXSORT, I64, Uniform), LENGTHS),
        (work(LEXSORT, I64, Zipf(50_000)), MEDIUM),
        (work(SORT, U32, Uniform), MEDIUM),
    ];
    for pattern in Pattern::ADVERSE {
        list.extend([(work(SORT, U64, pattern), MEDIUM), (work(SORT_PAIRS, U32, pattern), MEDIUM)]);
    }
    list
}

/// The shapes of a model's activations and logits.
fn along_rows() -> List {
    vec![
        (work(rows(SUM_EACH, 4096), F32, Whole), MATRIX),
        (work(rows(Form::ArgMax, 4096), F32, Normal), MATRIX),
        (work(rows(Form::ArgMax, 151_936), Bf16, Normal), &[256 * 151_936, 8 * 151_936]),
        (work(rows(SCAN_EACH, 4096), F32, Whole), MATRIX),
        (work(rows(SCAN_EACH, 5120), F32, Whole), &[8192 * 5120]),
        (work(rows(SCAN_EACH, 11_008), F32, Whole), &[4096 * 11_008]),
        (work(segmented(SUM_EACH, Cuts::Axis { len: 1024, stride: 4096 }), F32, Whole), MATRIX),
        (work(segmented(SCAN_EACH, Cuts::Axis { len: 1024, stride: 4096 }), F32, Whole), MATRIX),
        (work(ragged(SUM_EACH, Lengths::Between(1, 8191)), F32, Whole), MATRIX),
        (work(rows(SORT_EACH, 4096), U32, Uniform), MATRIX),
        (work(rows(SORT_WITH_INDICES, 256), F32, Normal), &[1 << 24]),
        (work(rows(SORT_WITH_INDICES, 4096), F32, Normal), MATRIX),
        (work(rows(SORT_WITH_INDICES, 16_384), F32, Normal), &[1 << 24]),
        (work(rows(SORT_WITH_INDICES, 151_936), F32, Normal), &[64 * 151_936]),
        (work(rows(top_of_each(50), 151_936), F32, Normal), &[256 * 151_936, 8 * 151_936]),
        (work(rows(top_of_each(1024), 128_256), Bf16, Normal), &[64 * 128_256]),
        (work(rows(top_of_each(8), 256), F32, Normal), &[4096 * 256]),
        (work(rows(nucleus(0.9), 151_936), F32, Pattern::Softmax), &[256 * 151_936, 8 * 151_936]),
        (work(medians(10_000_000), F32, Normal), &[10_000_000]),
        (work(medians(1001), F32, Normal), &[16_384 * 1001]),
        (work(top(100), F32, Normal), &[100_000_000, 1 << 24, 1_000_000]),
        (work(top(2048), Bf16, Normal), MEDIUM),
    ]
}

/// Histograms, searches and runs away from their easiest cases.
fn skewed() -> List {
    let short_runs = segmented(SUM_EACH, Cuts::Keys(Lengths::Between(1, 3)));
    let mut list = vec![
        (work(normal_bins(100), F32, Normal), LARGE),
        (work(ordered(LowerBound(1000, U64)), I64, Uniform), &[50_000_000]),
        (work(ordered(LowerBound(10_000_000, U64)), I64, Pattern::Sorted), &[50_000_000]),
        (work(Job::ArgMax, F32, Normal), LARGE),
        (work(ordered(FindIf(false)), I32, Pattern::LoneOne(100)), LARGE),
        (work(short_runs, I64, Whole), MEDIUM),
    ];
    for bins in [10_000, 50_000, 1_000_000] {
        let patterns = [Between(0, bins as i64), Zipf(bins as u64)];
        list.extend(patterns.map(|pattern| (work(Job::unit_bins(bins), I32, pattern), LARGE)));
    }
    list
}
