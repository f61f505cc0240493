//! A workload as a peer is told of it. These types mirror `peer/peer.h` of the `prim` command.

use crate::pattern::Pattern;
use crate::workload::Workload;
use offload::Buffer;
use prim::{Arithmetic, Compare, Neighbour};
use prim_jobs::image::{Bins, Image};
use prim_jobs::job::grouping::{Fold, Form as Grouping};
use prim_jobs::job::ranking::{Ranking, Wanted};
use prim_jobs::job::segmented::{Cuts, Form, Segmented};
use prim_jobs::job::selection::Test;
use prim_jobs::job::{Job, Operator, Order, Shape, elementwise, ordering, selection};
use prim_jobs::scalar::Scalar;
use std::ffi::{CStr, CString, c_char, c_longlong, c_void};
use std::ptr::null_mut;

const MOST_COLUMNS: usize = 4;

#[derive(Clone, Copy)]
#[repr(C)]
struct Column {
    data: *mut u8,
    len: usize,
    item_bytes: usize,
}

#[repr(C)]
pub(super) struct Task {
    operation: *const c_char,
    item_type: *const c_char,
    segments: *const c_char,
    inputs: [Column; MOST_COLUMNS],
    outputs: [Column; MOST_COLUMNS],
    row_len: usize,
    stride: usize,
    count: usize,
    key_bits: usize,
    is_sorted: usize,
    low: f64,
    high: f64,
    stream: *mut c_void,
    device: c_longlong,
    /// What `item_type` points to. A peer reads nothing past `device`.
    type_name: CString,
}

impl Task {
    /// `None` if peers have no name for the workload's job. It points into the workload's buffers.
    pub(super) fn of(workload: &mut Workload) -> Option<Self> {
        let (source, device) = (workload.sources[0], workload.queue.device());
        let type_name = CString::new(source.scalar.to_string()).ok()?;
        let stream = workload.queue.raw_stream();
        let number = device.backend().devices().iter().position(|other| other == device);
        let mut task = Self {
            operation: c"".as_ptr(),
            item_type: type_name.as_ptr(),
            segments: c"whole".as_ptr(),
            inputs: columns(&mut workload.inputs, &workload.input_shapes),
            outputs: columns(&mut workload.outputs, &workload.output_shapes),
            row_len: 0,
            stride: 0,
            count: 0,
            key_bits: source.scalar.bits() as usize,
            is_sorted: matches!(source.pattern, Pattern::Sorted).into(),
            low: 0.0,
            high: 0.0,
            stream: stream.unwrap_or(null_mut()),
            device: stream.and(number).map_or(-1, |number| number as c_longlong),
            type_name,
        };
        task.operation = task.describe(&workload.job, source.len)?.as_ptr();
        Some(task)
    }

    /// The name of the operation, whose numbers are set on the way. Its columns are the job's.
    fn describe(&mut self, job: &Job, len: usize) -> Option<&'static CStr> {
        Some(match job {
            Job::Reduce(Operator::Sum) => c"sum",
            Job::Reduce(Operator::Max) => c"max",
            Job::ArgMax => c"argmax",
            Job::Scan(Operator::Sum, None) => c"scan",
            Job::Histogram { range, .. } => {
                (self.low, self.high) = (range.start.into(), range.end.into());
                c"histogram"
            }
            Job::Image(Image { channels: 1, active, .. }) if let Bins::Between(_) = active[0] => {
                c"histogram_edges"
            }
            // Each of a byte's values has a bin.
            Job::Image(image) => {
                self.count = image.channels;
                c"histogram_channels"
            }
            Job::Sort(order) => self.ascending(order, c"sort")?,
            Job::SortPairs(order, _) => self.ascending(order, c"sort_pairs")?,
            Job::Argsort(order, _) => self.ascending(order, c"argsort")?,
            // Ascending, with no nulls.
            Job::Lexsort(_) => c"sort_columns",
            Job::Ordering(form, order) => self.describe_ordering(*form, order, len)?,
            Job::Selection(form) => self.describe_selection(*form)?,
            Job::Elementwise(form) => match form {
                elementwise::Form::Zip(Arithmetic::Add) => c"add",
                elementwise::Form::Difference(Neighbour::Left) => c"difference",
                elementwise::Form::Cast(Scalar::Bf16) => c"cast_to_bf16",
                elementwise::Form::Compare(test) => self.below(*test, c"compare")?,
                elementwise::Form::Fill(value) => {
                    self.low = (*value).into();
                    c"fill"
                }
                elementwise::Form::Iota(start, step) => {
                    (self.low, self.high) = ((*start).into(), (*step).into());
                    c"iota"
                }
                elementwise::Form::Gather(_) => c"gather",
                elementwise::Form::Scatter(_) => c"scatter",
                _ => return None,
            },
            Job::Grouping(form) => match form {
                // Bins of width one from zero, and `f32` weights.
                Grouping::Weigh(.., Scalar::F32) => c"weighted_histogram",
                Grouping::Scatter(Fold::Sum, ..) => c"scatter_sum",
                Grouping::Scatter(Fold::Max, ..) => c"scatter_max",
                Grouping::Repeat(..) => c"repeat",
                _ => return None,
            },
            Job::Segmented(job) => self.describe_segmented(job, len)?,
            _ => return None,
        })
    }

    fn describe_segmented(&mut self, job: &Segmented, len: usize) -> Option<&'static CStr> {
        if let Form::ReverseRanges = job.form {
            return Some(c"batched_copy");
        }
        let segments = match job.cuts {
            Cuts::Rows(row_len) => {
                self.row_len = row_len;
                c"rows"
            }
            Cuts::Axis { len, stride } => {
                (self.row_len, self.stride) = (len, stride);
                c"axis"
            }
            Cuts::Offsets(_, Scalar::U32) => c"offsets",
            Cuts::Flags(_) => c"flags",
            Cuts::Keys(_) => c"keys",
            _ => return None,
        };
        self.segments = segments.as_ptr();
        let Form::Rank(Ranking { wanted, order, .. }) = &job.form else {
            return self.describe(&job.plain(), len);
        };
        match *wanted {
            Wanted::Positions => self.ascending(order, c"argsort"),
            Wanted::Sorted => self.ascending(order, c"sort_with_indices"),
            Wanted::Top(k) => {
                self.count = k;
                order.descending.then_some(c"top_k")
            }
            Wanted::Nth(nth) => {
                self.count = nth;
                self.ascending(order, c"nth")
            }
            Wanted::Nucleus(share) => {
                self.low = share;
                Some(c"top_p")
            }
        }
    }

    fn describe_ordering(
        &mut self,
        form: ordering::Form,
        order: &Order,
        len: usize,
    ) -> Option<&'static CStr> {
        use ordering::Form::*;
        let name = match form {
            TopK(portion, Some(_)) => {
                self.count = portion.of(len);
                return order.descending.then_some(c"top_k");
            }
            NthElement(portion) => {
                self.count = portion.position(len);
                c"nth_element"
            }
            Merge(_, None) => c"merge",
            MergeSort(None) => c"merge_sort",
            LowerBound(..) => c"lower_bound",
            RowBounds { rows, .. } => {
                (self.segments, self.row_len) = (c"rows".as_ptr(), len / rows);
                c"lower_bound"
            }
            UpperBound(..) => c"upper_bound",
            // The first item that is 1.
            FindIf(false) => c"find",
            _ => return None,
        };
        self.ascending(order, name)
    }

    fn describe_selection(&mut self, form: selection::Form) -> Option<&'static CStr> {
        use selection::Form::*;
        match form {
            Select(test) => self.below(test, c"select"),
            Positions(test, _) => self.below(test, c"positions"),
            Partition(test) => self.below(test, c"partition"),
            ThreeWay(first, Test(Compare::Less(()), limit)) => {
                self.high = limit.into();
                self.below(first, c"partition_three_way")
            }
            Unique => Some(c"unique"),
            RunLengths(_) => Some(c"run_lengths"),
            NonTrivialRuns(_) => Some(c"non_trivial_runs"),
            _ => None,
        }
    }

    fn ascending(&mut self, order: &Order, name: &'static CStr) -> Option<&'static CStr> {
        let bits = order.bits.clone().unwrap_or(0..self.key_bits as u32);
        self.key_bits = bits.end as usize;
        (!order.descending && bits.start == 0).then_some(name)
    }

    fn below(&mut self, Test(compare, limit): Test, name: &'static CStr) -> Option<&'static CStr> {
        self.low = limit.into();
        matches!(compare, Compare::Less(())).then_some(name)
    }
}

fn columns(buffers: &mut [Buffer<u8>], shapes: &[Shape]) -> [Column; MOST_COLUMNS] {
    let mut columns = [Column { data: null_mut(), len: 0, item_bytes: 0 }; MOST_COLUMNS];
    for ((column, buffer), &Shape { item_bytes, len }) in
        columns.iter_mut().zip(buffers).zip(shapes)
    {
        *column = Column { data: buffer.as_slice_mut().as_mut_ptr(), len, item_bytes };
    }
    columns
}
