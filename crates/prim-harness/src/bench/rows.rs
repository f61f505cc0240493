//! What is timed.

use crate::pattern::Pattern;
use prim_jobs::job::ordering;
use prim_jobs::job::segmented::Lengths::{self, Between};
use prim_jobs::job::segmented::{Cuts, Form, Segmented};
use prim_jobs::job::selection::{Form as Selection, Test};
use prim_jobs::job::{Job, Operator, Order, Payload};
use prim_jobs::scalar::Number;
use prim_jobs::scalar::Scalar::{self, F32, I32, U8, U32, U64};

pub(super) struct Row {
    pub(super) name: &'static str,
    pub(super) job: Job,
    pub(super) scalar: Scalar,
    pub(super) pattern: Pattern,
    /// The function of a peer library that does the same.
    pub(super) peer: &'static str,
}

const SUM: Job = Job::Reduce(Operator::Sum);
const SCAN: Job = Job::Scan(Operator::Sum, None);
const SORT: Job = Job::Sort(Order::ASCENDING);
const SORT_PAIRS: Job = Job::SortPairs(Order::ASCENDING, Payload::U32);
const MERGE_SORT: Job = Job::Ordering(ordering::Form::MergeSort(None), Order::ASCENDING);
const LOWER_HALF: Test = Test(prim::Compare::Less(()), Number::Integer(1 << 31));
const SELECT: Job = Job::Selection(Selection::Select(LOWER_HALF));
const RUN_LENGTHS: Job = Job::Selection(Selection::RunLengths(U32));
const RANDOM: Pattern = Pattern::RANDOM;
const ADD: Form = Form::Reduce(Operator::Sum);
const ORDER: Form = Form::Sort(Order::ASCENDING, None);
const TINY: Cuts = Cuts::Offsets(Lengths::TINY, U32);
const WHOLE: Cuts = Cuts::Offsets(Lengths::WHOLE, U32);
const POWER_LAW: Cuts = Cuts::Offsets(Lengths::PowerLaw, U32);

const fn row(
    name: &'static str,
    job: Job,
    scalar: Scalar,
    pattern: Pattern,
    peer: &'static str,
) -> Row {
    Row { name, job, scalar, pattern, peer }
}

const fn segmented(name: &'static str, form: Form, cuts: Cuts, peer: &'static str) -> Row {
    row(name, Job::Segmented(Segmented { form, cuts }), U32, RANDOM, peer)
}

pub(super) const ROWS: &[Row] = &[
    row("reduce u32", SUM, U32, RANDOM, "reduce_u32"),
    row("scan u32", SCAN, U32, RANDOM, "scan_u32"),
    row("scan f32", SCAN, F32, Pattern::Whole, "scan_f32"),
    row("select u32, half kept", SELECT, U32, RANDOM, "select_u32"),
    row("run-length u32, runs of 16", RUN_LENGTHS, U32, Pattern::Runs(16), "run_length_u32"),
    row("histogram u8 uniform", Job::unit_bins(256), U8, RANDOM, "histogram_u8"),
    row("histogram u8 all equal", Job::unit_bins(256), U8, Pattern::Constant(77), "histogram_u8"),
    row("histogram i32 2048 bins", Job::unit_bins(2048), I32, Pattern::Bits(2047), "histogram_i32"),
    row("sort u32", SORT, U32, RANDOM, "sort_u32"),
    row("sort u64", SORT, U64, RANDOM, "sort_u64"),
    row("sort f32", SORT, F32, Pattern::Fractions, "sort_f32"),
    row("sort pairs u32 u32", SORT_PAIRS, U32, RANDOM, "sort_pairs_u32_u32"),
    row("sort u32 under 65536", SORT, U32, Pattern::Bits(0xffff), "sort_u32"),
    row("merge sort u32", MERGE_SORT, U32, RANDOM, "merge_sort_u32"),
    segmented(
        "reduce by key u32, runs of 16",
        ADD,
        Cuts::Keys(Between(16, 16)),
        "reduce_by_key_u32",
    ),
    segmented("segmented reduce u32, all tiny", ADD, TINY, "segmented_reduce_u32"),
    segmented("segmented reduce u32, one huge", ADD, WHOLE, "segmented_reduce_u32"),
    segmented("segmented reduce u32, power law", ADD, POWER_LAW, "segmented_reduce_u32"),
    segmented("segmented sort u32, all tiny", ORDER, TINY, "segmented_sort_u32"),
    segmented("segmented sort u32, one huge", ORDER, WHOLE, "segmented_sort_u32"),
    segmented("segmented sort u32, power law", ORDER, POWER_LAW, "segmented_sort_u32"),
];
