//! Jobs on segments, and the ways of cutting items into them.

use super::ranking::Ranking;
use super::{Job, Operands, Operator, Order, Payload, Shape, typed};
use crate::scalar::{Number, Scalar};
use fastrand::Rng;
use offload::Slice;
use prim::{Call, Element, Result, SegmentedReduction, SegmentedScanOperator, Segments};
use std::iter::repeat_n;

/// Its inputs are those of the [`plain`](Self::plain) job, and then the offsets, flags or keys.
#[derive(Clone, Debug)]
pub struct Segmented {
    pub form: Form,
    pub cuts: Cuts,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// By keys, the outputs are the totals, the keys and their count.
    Reduce(Operator),
    ArgMin,
    ArgMax,
    Scan(Operator, Option<Number>),
    Sort(Order, Option<Payload>),
    Rank(Ranking),
    /// A batched copy that reverses the order of the segments. There is a range for each item, which
    /// is empty unless a segment starts there.
    Reverse,
    /// The same, with a range for each segment.
    ReverseRanges,
}

/// How a call learns of the segments.
#[derive(Clone, Copy, Debug)]
pub enum Cuts {
    Size(usize),
    /// Whole rows of this length, with positions counted from the start of each.
    Rows(usize),
    /// The middle axis of an array of shape `[.., len, stride]`, for reductions and scans.
    Axis {
        len: usize,
        stride: usize,
    },
    /// They are `U32`, `U64` or `I64`.
    Offsets(Lengths, Scalar),
    /// `U32` offsets that leave out some items at each end.
    InnerOffsets(Lengths),
    /// `I32` offsets, with positions counted from the start of each segment.
    LocalOffsets(Lengths),
    Flags(Lengths),
    /// Keys of the items' type.
    Keys(Lengths),
}

#[derive(Clone, Copy, Debug)]
pub enum Lengths {
    /// Uniform, with both ends included.
    Between(usize, usize),
    /// One segment in `n` has at least `n` items, and none more than an eighth of all.
    PowerLaw,
    /// A few long ones, among thousands of empty ones.
    Sparse,
}

impl Lengths {
    pub const TINY: Self = Self::Between(1, 16);
    pub const WHOLE: Self = Self::Between(usize::MAX, usize::MAX);
}

impl Cuts {
    /// Where each segment of `len` items starts, and the last one ends. The segments along an axis
    /// are taken as if their items were consecutive.
    #[inline]
    pub fn offsets(self, len: usize) -> Vec<usize> {
        let mut rng = Rng::with_seed(len as u64);
        let (lengths, mut start, end) = match self {
            Self::Size(size) | Self::Rows(size) | Self::Axis { len: size, .. } => {
                (Lengths::Between(size, size), 0, len)
            }
            Self::InnerOffsets(lengths) => (lengths, len.min(5), len - len.saturating_sub(5) / 9),
            Self::Offsets(lengths, _)
            | Self::LocalOffsets(lengths)
            | Self::Flags(lengths)
            | Self::Keys(lengths) => (lengths, 0, len),
        };
        let mut empties = Rng::with_seed(0);
        let mut copies = || if let Lengths::Sparse = lengths { empties.usize(1..3000) } else { 1 };
        let mut offsets = vec![start; copies()];
        while start < end {
            start += (end - start).min(match lengths {
                Lengths::Between(least, most) => rng.usize(least..=most),
                Lengths::PowerLaw => (rng.f64().recip() as usize).min(len.div_ceil(8)),
                Lengths::Sparse => rng.usize(1..=len),
            });
            offsets.extend(repeat_n(start, copies()));
        }
        offsets
    }

    /// How many segments `len` items have.
    #[inline]
    pub fn count(self, len: usize) -> usize {
        match self {
            Self::Size(size) | Self::Rows(size) | Self::Axis { len: size, .. } => {
                len.div_ceil(size)
            }
            _ => self.offsets(len).len() - 1,
        }
    }

    pub fn is_local(self) -> bool {
        matches!(self, Self::Rows(_) | Self::Axis { .. } | Self::LocalOffsets(_))
    }

    fn index(self) -> Scalar {
        if let Self::Offsets(_, index) = self { index } else { Scalar::U32 }
    }
}

impl Segmented {
    /// What is done to each segment. A copy moves items like a sort by no bits.
    pub fn plain(&self) -> Job {
        match self.form.clone() {
            Form::Reduce(operator) => Job::Reduce(operator),
            Form::ArgMin => Job::ArgMin,
            Form::ArgMax => Job::ArgMax,
            Form::Scan(operator, initial) => Job::Scan(operator, initial),
            Form::Sort(order, None) | Form::Rank(Ranking { order, .. }) => Job::Sort(order),
            Form::Sort(order, Some(payload)) => Job::SortPairs(order, payload),
            Form::Reverse | Form::ReverseRanges => {
                Job::Sort(Order { descending: false, bits: Some(0..0) })
            }
        }
    }

    pub fn reduces(&self) -> bool {
        matches!(self.form, Form::Reduce(_) | Form::ArgMin | Form::ArgMax)
    }

    #[inline]
    pub fn inputs(&self, scalar: Scalar, len: usize) -> Vec<Shape> {
        let shape = |scalar: Scalar, len| Shape { item_bytes: scalar.bytes(), len };
        let marks = match self.cuts {
            cuts if matches!(self.form, Form::Reverse) => shape(cuts.index(), 3 * len),
            cuts if matches!(self.form, Form::ReverseRanges) => {
                shape(cuts.index(), 3 * cuts.count(len))
            }
            Cuts::Size(_) | Cuts::Rows(_) | Cuts::Axis { .. } => shape(Scalar::U8, 0),
            Cuts::Flags(_) => shape(Scalar::U8, len),
            Cuts::Keys(_) => shape(scalar, len),
            cuts => shape(cuts.index(), cuts.count(len) + 1),
        };
        [self.plain().inputs(scalar, len), vec![marks]].concat()
    }

    #[inline]
    pub(super) fn outputs(&self, scalar: Scalar, len: usize) -> Vec<Shape> {
        if let Form::Rank(ranking) = &self.form {
            return ranking.outputs(scalar, len, self.cuts.count(len));
        }
        let mut shapes = self.plain().outputs(scalar, len);
        if self.reduces() {
            let len = self.cuts.count(len);
            shapes[0].len = len;
            if let Cuts::Keys(_) = self.cuts {
                shapes.push(Shape { item_bytes: scalar.bytes(), len });
                shapes.push(Shape { item_bytes: size_of::<u64>(), len: 1 });
            }
        }
        shapes
    }

    pub(super) fn run<'a, T: Element>(
        &self,
        call: Call<'a>,
        scalar: Scalar,
        mut data: Operands<'a>,
    ) -> Result<()> {
        let marks = data.inputs.pop().expect("every job has an input");
        let segments = match self.cuts {
            Cuts::Size(size) => Segments::of_size(size),
            Cuts::Rows(len) => Segments::rows(len),
            Cuts::Axis { len, stride } => Segments::axis(len, stride),
            Cuts::LocalOffsets(_) => Segments::offsets(marks.cast::<i32>()?).local(),
            Cuts::Offsets(_, Scalar::I64) => Segments::offsets(marks.cast::<i64>()?),
            Cuts::Offsets(_, Scalar::U64) => Segments::offsets(marks.cast::<u64>()?),
            Cuts::Offsets(..) | Cuts::InnerOffsets(_) => Segments::offsets(marks.cast::<u32>()?),
            Cuts::Flags(_) | Cuts::Keys(_) => Segments::of_size(0),
        };
        let Some(input) = data.input::<T>()? else {
            let keys = data.output::<T>()?;
            return match &self.form {
                Form::Sort(order, None) => prim::segmented_sort(call, keys, segments, order.into()),
                Form::Sort(order, Some(payload)) => with_payload!(payload, V => {
                    prim::segmented_sort_pairs(call, keys, data.output::<V>()?, segments, order.into())
                }),
                _ => unreachable!("{self:?} cannot work in place"),
            };
        };
        let mut work = Work { call, input, cuts: self.cuts, marks, segments, data };
        match &self.form {
            Form::Reduce(operator) => with_operator!(operator, operator => work.reduce(operator)),
            Form::ArgMin => work.reduce(prim::ArgMin),
            Form::ArgMax => work.reduce(prim::ArgMax),
            Form::Scan(operator, initial) => {
                let initial = initial.map(|first| self.plain().output_type(scalar).encode(first));
                with_operator!(operator, operator => work.scan(initial.map(typed), operator))
            }
            Form::Sort(order, None) => {
                let sorted = work.data.output()?;
                prim::segmented_sort_into(work.call, input, segments, sorted, order.into())
            }
            Form::Sort(order, Some(payload)) => with_payload!(payload, V => {
                let values = work.data.inputs.remove(0).cast::<V>()?;
                let (keys_out, values_out) = (work.data.output()?, work.data.output()?);
                prim::segmented_sort_pairs_into(
                    work.call, input, values, segments, keys_out, values_out, order.into(),
                )
            }),
            Form::Rank(ranking @ Ranking { index: Scalar::U32, .. }) => {
                ranking.run::<T, u32>(work.call, input, segments, work.data)
            }
            Form::Rank(ranking) => ranking.run::<T, u64>(work.call, input, segments, work.data),
            Form::Reverse | Form::ReverseRanges if self.cuts.index() == Scalar::U64 => {
                work.copy::<u64>()
            }
            Form::Reverse | Form::ReverseRanges => work.copy::<u32>(),
        }
    }
}

/// A job's arguments, of which `segments` counts only where the cuts are neither flags nor keys.
struct Work<'a, T> {
    call: Call<'a>,
    input: Slice<'a, T>,
    cuts: Cuts,
    marks: Slice<'a, u8>,
    segments: Segments<'a>,
    data: Operands<'a>,
}

impl<T: Element> Work<'_, T> {
    fn reduce(self, operator: impl SegmentedReduction<T>) -> Result<()> {
        let Self { call, input, cuts, marks, segments, mut data } = self;
        let totals = data.output()?;
        let Cuts::Keys(_) = cuts else {
            return prim::segmented_reduce(call, input, segments, totals, operator);
        };
        let (keys, unique, count) = (marks.cast::<T>()?, data.output()?, data.output()?);
        prim::reduce_by_key(call, keys, input, unique, totals, count, operator)
    }

    fn scan<Op: SegmentedScanOperator<T>>(self, first: Option<Op::Initial>, op: Op) -> Result<()> {
        let Self { call, input, cuts, marks, segments, mut data } = self;
        let output = data.output()?;
        match (cuts, first) {
            (Cuts::Flags(_), None) => prim::inclusive_scan_by_flags(call, marks, input, output, op),
            (Cuts::Flags(_), Some(first)) => {
                prim::exclusive_scan_by_flags(call, marks, input, output, first, op)
            }
            (Cuts::Keys(_), None) => {
                prim::inclusive_scan_by_key(call, marks.cast::<T>()?, input, output, op)
            }
            (Cuts::Keys(_), Some(first)) => {
                prim::exclusive_scan_by_key(call, marks.cast::<T>()?, input, output, first, op)
            }
            (_, None) => prim::inclusive_segmented_scan(call, input, segments, output, op),
            (_, Some(first)) => {
                prim::exclusive_segmented_scan(call, input, segments, output, first, op)
            }
        }
    }

    fn copy<I: prim::Index>(mut self) -> Result<()> {
        let marks = self.marks.cast::<I>()?;
        let (from, rest) = marks.split_at(marks.len() / 3)?;
        let (to, lengths) = rest.split_at(from.len())?;
        prim::batched_copy(self.call, self.input, from, self.data.output()?, to, lengths)
    }
}
