//! Short names for the jobs that are timed.

use crate::pattern::Pattern;
use prim::Compare;
use prim_jobs::job::lexsort::Lexsort;
use prim_jobs::job::ordering::{self, Portion};
use prim_jobs::job::ranking::{Ranking, Wanted};
use prim_jobs::job::segmented::{Cuts, Form, Lengths, Segmented};
use prim_jobs::job::selection::Test;
use prim_jobs::job::{Job, Operator, Order, Payload};
use prim_jobs::scalar::{Number, Scalar};

pub(super) const ASCENDING: Order = Order::ASCENDING;
pub(super) const DESCENDING: Order = Order { descending: true, bits: None };

pub(super) const SUM: Job = Job::Reduce(Operator::Sum);
pub(super) const SCAN: Job = Job::Scan(Operator::Sum, None);
pub(super) const SORT: Job = Job::Sort(ASCENDING);
pub(super) const SORT_PAIRS: Job = Job::SortPairs(ASCENDING, Payload::U32);
pub(super) const ARGSORT: Job = Job::Argsort(ASCENDING, Scalar::U64);
pub(super) const LEXSORT: Job = Job::Lexsort(Lexsort([(ASCENDING, None), (ASCENDING, None)]));

pub(super) const SUM_EACH: Form = Form::Reduce(Operator::Sum);
pub(super) const SCAN_EACH: Form = Form::Scan(Operator::Sum, None);
pub(super) const SORT_EACH: Form = Form::Sort(ASCENDING, None);

pub(super) const SORT_WITH_INDICES: Form = ranks(Wanted::Sorted, ASCENDING, Scalar::U64);

const fn ranks(wanted: Wanted, order: Order, index: Scalar) -> Form {
    Form::Rank(Ranking { wanted, order, index })
}

pub(super) const fn top_of_each(k: usize) -> Form {
    ranks(Wanted::Top(k), DESCENDING, Scalar::U32)
}

pub(super) const fn nucleus(share: f64) -> Form {
    ranks(Wanted::Nucleus(share), DESCENDING, Scalar::U32)
}

pub(super) const fn medians(row_len: usize) -> Job {
    rows(ranks(Wanted::Nth(row_len / 2), ASCENDING, Scalar::U32), row_len)
}

/// Data of which [`keeping`] keeps that percentage.
pub(super) const PERCENTAGES: Pattern = Pattern::Between(0, 100);

pub(super) const fn keeping(percent: usize) -> Test {
    Test(Compare::Less(()), Number::Integer(percent as i128))
}

pub(super) const fn segmented(form: Form, cuts: Cuts) -> Job {
    Job::Segmented(Segmented { form, cuts })
}

pub(super) const fn rows(form: Form, len: usize) -> Job {
    segmented(form, Cuts::Rows(len))
}

pub(super) const fn ragged(form: Form, lengths: Lengths) -> Job {
    segmented(form, Cuts::Offsets(lengths, Scalar::U32))
}

pub(super) const fn ordered(form: ordering::Form) -> Job {
    Job::Ordering(form, ASCENDING)
}

pub(super) const fn top(k: usize) -> Job {
    Job::Ordering(ordering::Form::TopK(Portion::UpTo(k), Some(Scalar::U32)), DESCENDING)
}

/// Bins that cover nearly all of a normal distribution.
pub(super) const fn normal_bins(bins: usize) -> Job {
    Job::Histogram { bins, range: Number::Float(-4.0)..Number::Float(4.0) }
}
