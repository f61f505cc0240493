//! What cases are called.

use prim_jobs::job::grouping::{Counts, Form as Grouping};
use prim_jobs::job::ranking::{Ranking, Wanted};
use prim_jobs::job::segmented::{Cuts, Form, Lengths, Segmented};
use prim_jobs::job::{Job, Operator, elementwise, ordering, selection};

/// What a job is scored under.
pub(super) fn algorithm(job: &Job) -> &'static str {
    use ordering::Form::*;
    match job {
        Job::Reduce(_) | Job::ArgMin | Job::ArgMax => "reduce",
        Job::Scan(..) => "scan",
        Job::Histogram { .. } | Job::Image(_) => "histogram",
        Job::Sort(_) => "sort",
        Job::SortPairs(..) | Job::Argsort(..) | Job::Lexsort(_) => "sort with values",
        Job::Ordering(Merge(..) | MergeSort(_), _) => "merge, merge sort",
        Job::Ordering(LowerBound(..) | UpperBound(..) | BinarySearch(_) | RowBounds { .. }, _) => {
            "bounds"
        }
        Job::Ordering(Set(..), _) => "sets",
        Job::Ordering(TopK(..), _) => "top-k",
        Job::Ordering(PartialSort(_) | NthElement(_), _) => "nth element",
        Job::Ordering(..) => "find",
        Job::Selection(form) if form.finds_runs() => "runs",
        Job::Selection(_) => "select, partition",
        Job::Elementwise(elementwise::Form::Gather(_) | elementwise::Form::Scatter(_)) => {
            "gather, scatter, copy"
        }
        Job::Elementwise(_) => "transform",
        Job::Grouping(Grouping::Weigh(..) | Grouping::Scatter(..)) => "weights, combining scatter",
        Job::Grouping(_) => "repeat, expand",
        Job::Segmented(Segmented { form, cuts }) => match (form, cuts) {
            (Form::Reverse | Form::ReverseRanges, _) => "gather, scatter, copy",
            (_, Cuts::Keys(_) | Cuts::Flags(_)) => "reduce, scan by key",
            (Form::Rank(Ranking { wanted, .. }), _) => match wanted {
                Wanted::Positions | Wanted::Sorted => "sort of rows with indices",
                Wanted::Top(_) => "top-k of rows",
                Wanted::Nth(_) => "nth element",
                Wanted::Nucleus(_) => "top-p",
            },
            (_, Cuts::Axis { .. }) => "reduce, scan along an axis",
            (Form::Sort(..), Cuts::Rows(_)) => "sort of rows",
            (Form::Sort(..), _) => "sort of segments",
            (Form::Scan(..), Cuts::Rows(_)) => "scan of rows",
            (_, Cuts::Rows(_)) => "reduce of rows",
            _ => "reduce, scan of segments",
        },
    }
}

/// The words before a name's type, and those that end it.
pub(super) fn describe(job: &Job) -> (String, String) {
    let plain = |operation: &str| (operation.to_owned(), String::new());
    match job {
        Job::Reduce(Operator::Sum) => plain("sum"),
        Job::Reduce(Operator::WideSum) => plain("wide sum"),
        Job::Reduce(Operator::Min) => plain("min"),
        Job::Reduce(Operator::Max) => plain("max"),
        Job::ArgMin => plain("argmin"),
        Job::ArgMax => plain("argmax"),
        Job::Scan(_, None) => plain("scan"),
        Job::Scan(_, Some(_)) => plain("exclusive scan"),
        Job::Histogram { bins, .. } => ("histogram".into(), format!(", {bins} bins")),
        Job::Image(image) if image.channels == 1 => {
            ("histogram".into(), format!(", {} uneven bins", image.bins()))
        }
        Job::Image(image) => {
            ("histogram".into(), format!(", {} of {} channels", image.active.len(), image.channels))
        }
        Job::Sort(_) => plain("sort"),
        Job::SortPairs(_, values) => {
            ("sort pairs".into(), format!(", {}-byte values", values.bytes()))
        }
        Job::Lexsort(_) => ("lexsort".into(), ", then uniform".into()),
        Job::Argsort(_, index) => ("argsort".into(), format!(", to {index}")),
        Job::Ordering(form, _) => describe_ordering(*form),
        Job::Grouping(form) => describe_grouping(form),
        Job::Selection(form) => describe_selection(*form),
        Job::Elementwise(form) => match form {
            elementwise::Form::Zip(operation) | elementwise::Form::ZipWithOne(operation) => {
                plain(&format!("{operation:?}").to_lowercase())
            }
            elementwise::Form::Difference(_) => plain("difference"),
            elementwise::Form::Cast(to) => ("cast".into(), format!(", to {to}")),
            elementwise::Form::Compare(_) => plain("compare"),
            elementwise::Form::Fill(_) => plain("fill"),
            elementwise::Form::Iota(..) => plain("iota"),
            elementwise::Form::Gather(index) => ("gather".into(), format!(", by {index}")),
            elementwise::Form::Scatter(index) => ("scatter".into(), format!(", by {index}")),
        },
        Job::Segmented(job) => {
            let (operation, detail) = match job.form {
                Form::Reverse | Form::ReverseRanges => plain("batched copy"),
                Form::Rank(Ranking { wanted, .. }) => match wanted {
                    Wanted::Positions => plain("argsort"),
                    Wanted::Sorted => plain("sort with indices"),
                    Wanted::Top(k) => plain(&format!("top-{k}")),
                    Wanted::Nth(nth) => ("nth".into(), format!(", at {nth}")),
                    Wanted::Nucleus(share) => ("top-p".into(), format!(", at {share}")),
                },
                _ => describe(&job.plain()),
            };
            (operation, format!("{detail}, {}", describe_cuts(job.cuts)))
        }
    }
}

fn describe_ordering(form: ordering::Form) -> (String, String) {
    use ordering::Form::*;
    use ordering::{Portion, Right};
    let portion = |portion| match portion {
        Portion::UpTo(count) => count.to_string(),
        Portion::Percent(percent) => format!("{percent}%"),
    };
    let (operation, detail) = match form {
        Merge(Right::Items(len), _) => ("merge", format!(", with {len}")),
        Merge(Right::PercentOfLeft(percent), _) => ("merge", format!(", with {percent}% as many")),
        MergeSort(None) => ("merge sort", String::new()),
        MergeSort(Some(values)) => ("merge sort", format!(", {}-byte values", values.bytes())),
        LowerBound(len, _) => ("lower bound", format!(", in {len}")),
        UpperBound(len, _) => ("upper bound", format!(", in {len}")),
        BinarySearch(len) => ("binary search", format!(", in {len}")),
        RowBounds { rows, len } => ("lower bound", format!(", in {rows} rows of {len}")),
        Set(ordering::SetOperation::SymmetricDifference, _) => {
            ("set symmetric difference", String::new())
        }
        Set(operation, _) => return (format!("set {operation:?}").to_lowercase(), String::new()),
        TopK(count, _) => return (format!("top-{}", portion(count)), String::new()),
        PartialSort(count) => ("partial sort", format!(", of {}", portion(count))),
        NthElement(nth) => ("nth element", format!(", at {}", portion(nth))),
        FindIf(_) => ("find", String::new()),
        AdjacentFind => ("adjacent find", String::new()),
        FindFirstOf(len) => ("find first of", format!(", {len} wanted")),
        Search(len) => ("search", format!(", for {len}")),
        FindEnd(len) => ("find end", format!(", for {len}")),
        SearchN(len) => ("search n", format!(", for {len}")),
    };
    (operation.into(), detail)
}

fn describe_selection(form: selection::Form) -> (String, String) {
    use selection::Form::*;
    let (operation, test) = match form {
        Select(test) => ("select", Some(test)),
        SelectByKey(test) => ("select by key", Some(test)),
        Positions(test, _) => ("positions", Some(test)),
        Partition(test) => ("partition", Some(test)),
        PartitionByKey(test) => ("partition by key", Some(test)),
        ThreeWay(..) => ("three-way partition", None),
        Unique => ("unique", None),
        UniqueByKey => ("unique by key", None),
        RunLengths(_) => ("run-length", None),
        NonTrivialRuns(_) => ("non-trivial runs", None),
    };
    let kept = test.map(|test| format!(", {}% kept", i128::from(test.1)));
    (operation.into(), kept.unwrap_or_default())
}

fn describe_grouping(form: &Grouping) -> (String, String) {
    let (operation, counts) = match form {
        Grouping::Weigh(bins, ..) => {
            return ("weighted histogram".into(), format!(", {bins} bins"));
        }
        Grouping::Scatter(fold, places, _) => {
            let spread = if places.is_skewed { "Zipf" } else { "uniform" };
            let detail = format!(" {spread}, to {} places", places.len);
            return (format!("scatter {fold:?}").to_lowercase(), detail);
        }
        Grouping::Repeat(counts, _) => ("repeat", counts),
        Grouping::Expand(counts, _) => ("expand", counts),
    };
    match counts {
        Counts::UpTo(most) => (operation.into(), format!(", up to {most} times")),
        Counts::PowerLaw => (operation.into(), ", by a power law".into()),
    }
}

fn describe_cuts(cuts: Cuts) -> String {
    let (kind, lengths) = match cuts {
        Cuts::Size(len) | Cuts::Rows(len) => return format!("rows of {len}"),
        Cuts::Offsets(lengths, _) | Cuts::InnerOffsets(lengths) | Cuts::LocalOffsets(lengths) => {
            ("segments", lengths)
        }
        Cuts::Axis { len, stride } => return format!("down {len} × {stride}"),
        Cuts::Flags(lengths) => ("flagged runs", lengths),
        Cuts::Keys(lengths) => ("by key, runs", lengths),
    };
    match lengths {
        Lengths::Between(usize::MAX, _) => "one segment".into(),
        Lengths::Between(least, most) if least == most => format!("{kind} of {least}"),
        Lengths::Between(least, most) => format!("{kind} of {least} to {most}"),
        Lengths::PowerLaw => format!("{kind} by a power law"),
        Lengths::Sparse => format!("sparse {kind}"),
    }
}
