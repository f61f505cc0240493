//! Where a workload's segments are. A job without segments has one.

use prim_jobs::job::Job;
use prim_jobs::job::ordering::Form::Merge;
use prim_jobs::job::segmented::{Cuts, Segmented};
use std::ops::Range;

/// The segments cover all items, and none is empty.
pub(super) enum Layout {
    Equal {
        size: usize,
        len: usize,
    },
    Offsets(Vec<usize>),
    /// Matrices of `size` items, down whose columns the work goes. Each counts as one segment.
    Columns {
        size: usize,
        len: usize,
        stride: usize,
    },
}

impl Layout {
    pub(super) fn of(job: &Job, len: usize) -> Self {
        match job {
            Job::Segmented(Segmented { cuts: Cuts::Size(size) | Cuts::Rows(size), .. }) => {
                Self::Equal { size: *size, len }
            }
            Job::Segmented(Segmented { cuts: Cuts::Axis { stride, .. }, .. }) => {
                Self::Columns { size: job.row_len(), len, stride: *stride }
            }
            Job::Segmented(job) => Self::Offsets(job.cuts.offsets(len)),
            Job::Ordering(Merge(right, _), _) => Self::Offsets(vec![0, len + right.len(len)]),
            _ => Self::Equal { size: len, len },
        }
    }

    pub(super) fn count(&self) -> usize {
        match self {
            Self::Equal { size, len } | Self::Columns { size, len, .. } => len.div_ceil(*size),
            Self::Offsets(offsets) => offsets.len() - 1,
        }
    }

    pub(super) fn items(&self, segment: usize) -> Range<usize> {
        match self {
            Self::Equal { size, len } | Self::Columns { size, len, .. } => {
                segment * size..(*len).min((segment + 1) * size)
            }
            Self::Offsets(offsets) => offsets[segment]..offsets[segment + 1],
        }
    }

    /// The distance between items that are combined.
    pub(super) fn stride(&self) -> usize {
        if let Self::Columns { stride, .. } = self { *stride } else { 1 }
    }

    /// The position of the first item that a reduction's `result` covers, and how many it covers.
    pub(super) fn covered_by(&self, result: usize) -> (usize, usize) {
        let (stride, items) = (self.stride(), self.items(result / self.stride()));
        (items.start + result % stride, items.len() / stride)
    }

    /// For each position from `first` on, the items of its segment.
    pub(super) fn segments_from(&self, first: usize) -> impl Iterator<Item = Range<usize>> {
        let segment = match self {
            Self::Equal { size, .. } | Self::Columns { size, .. } => first / size,
            Self::Offsets(offsets) => offsets.partition_point(|&start| start <= first) - 1,
        };
        (segment..self.count()).flat_map(move |segment| {
            let items = self.items(segment);
            std::iter::repeat_n(items.clone(), items.end.saturating_sub(items.start.max(first)))
        })
    }
}
