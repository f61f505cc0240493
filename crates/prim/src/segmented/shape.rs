//! How items are divided into segments.

use crate::cpu::segmented::{Bounds, Offsets};
use crate::route::Host;
use crate::{Call, Error, Index, Result};
use offload::{Queue, Slice};
use prim_kernels::device::axis::Axis;
use prim_kernels::device::{Indices, segmented as kernels};
use prim_kernels::source::Column;
use simt::Global;

/// How items are divided into segments.
///
/// Work is shared out by items, so segments can be tiny, huge or any mixture. A length given with
/// [`Call::len`] counts items, and cuts the segments off there: later ones are empty.
#[derive(Clone, Copy, Debug)]
pub struct Segments<'a> {
    kind: Kind<'a>,
    is_local: bool,
}

#[derive(Clone, Copy, Debug)]
enum Kind<'a> {
    /// With the most items that they can divide. Past that, a negative offset would look valid.
    Narrow(Slice<'a, u32>, u64),
    Wide(Slice<'a, u64>),
    Size(usize),
    Rows(usize),
    Axis {
        len: usize,
        stride: usize,
    },
}

const NOT_CONSECUTIVE: Error =
    Error::Segments { reason: "only reductions and scans work along a strided axis" };

impl<'a> Segments<'a> {
    /// Segment `i` is the items `offsets[i]..offsets[i + 1]`, so there is one more offset than there
    /// are segments. Equal offsets make an empty segment.
    ///
    /// Items before the first offset and from the last on are in no segment: their places in an
    /// output are left as they are.
    ///
    /// Offsets that are negative, decrease or pass the end are an error, which a GPU reports at the
    /// next synchronisation. A sort then moves nothing; other outputs may hold anything.
    pub fn offsets<I: Index>(offsets: impl Into<Slice<'a, I>>) -> Self {
        let offsets = offsets.into();
        let most_items = if I::GREATEST == u32::MAX.into() { u64::MAX } else { I::GREATEST };
        let kind = match size_of::<I>() {
            4 => offsets.cast().map(|offsets| Kind::Narrow(offsets, most_items)),
            _ => offsets.cast().map(Kind::Wide),
        };
        Self { kind: kind.expect("an index has 4 or 8 bytes"), is_local: false }
    }

    /// Segments of `size` items each, which must not be 0. The last may be shorter.
    pub fn of_size(size: usize) -> Self {
        Self { kind: Kind::Size(size), is_local: false }
    }

    /// The rows of a row-major matrix, of `len` items each. The items must be whole rows, and
    /// positions in results are [local](Self::local).
    ///
    /// A row's float sums have the same bits wherever the row is, and however many rows there are.
    ///
    /// ```
    /// use prim::{ArgMax, Segments};
    /// # let queue = offload::Device::best()?.queue()?;
    /// let logits = queue.upload(&[0.1f32, 0.7, 0.2, 0.9, 0.0, 0.1])?;
    /// let mut classes = queue.alloc(2)?;
    /// prim::segmented_reduce(&queue, &logits, Segments::rows(3), &mut classes, ArgMax)?;
    /// assert_eq!(queue.download(&classes)?, [1, 0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn rows(len: usize) -> Self {
        Self { kind: Kind::Rows(len), is_local: true }
    }

    /// An axis of a row-major array of shape `[.., len, stride]`, where `stride` is the product of the
    /// later axes. A segment is `len` items that lie `stride` apart, and a reduction's results have the
    /// array's shape without this axis. Positions are counted along the axis.
    ///
    /// With a `stride` of 1 these are [`rows`](Self::rows). With any other they serve only reductions
    /// and scans, and those without [`Call::len`].
    ///
    /// ```
    /// use prim::{Segments, Sum};
    /// # let queue = offload::Device::best()?.queue()?;
    /// let points = queue.upload(&[1, 2, 3, 10, 20, 30])?; // two rows of three
    /// let mut column_sums = queue.alloc(3)?;
    /// prim::segmented_reduce(&queue, &points, Segments::axis(2, 3), &mut column_sums, Sum)?;
    /// assert_eq!(queue.download(&column_sums)?, [11, 22, 33]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn axis(len: usize, stride: usize) -> Self {
        let kind = if stride == 1 { Kind::Rows(len) } else { Kind::Axis { len, stride } };
        Self { kind, is_local: true }
    }

    /// The same segments, with positions in results counted from the start of each segment and not
    /// from that of the input.
    #[must_use]
    pub fn local(self) -> Self {
        Self { is_local: true, ..self }
    }

    /// How many segments `len` items have.
    pub(crate) fn count(self, len: usize) -> Result<usize> {
        let no_offsets = Error::Segments { reason: "there must be at least one offset" };
        match self.kind {
            Kind::Narrow(_, max) if len as u64 > max => Err(Error::IndexTooNarrow { len, max }),
            Kind::Narrow(offsets, _) => offsets.len().checked_sub(1).ok_or(no_offsets),
            Kind::Wide(offsets) => offsets.len().checked_sub(1).ok_or(no_offsets),
            Kind::Size(0)
            | Kind::Rows(0)
            | Kind::Axis { len: 0, .. }
            | Kind::Axis { stride: 0, .. } => {
                Err(Error::Segments { reason: "their size must not be 0" })
            }
            Kind::Rows(row_len) if !len.is_multiple_of(row_len) => {
                Err(Error::PartialRow { len, row_len })
            }
            Kind::Size(size) | Kind::Rows(size) => Ok(len.div_ceil(size)),
            Kind::Axis { len: axis_len, stride } => {
                Ok(Self::rows(axis_len.saturating_mul(stride)).count(len)? * stride)
            }
        }
    }

    /// No segment of `len` items is longer than this.
    pub(crate) fn longest(self, len: usize) -> usize {
        match self.kind {
            Kind::Size(size) | Kind::Rows(size) => size.min(len),
            _ => len,
        }
    }

    /// The shape of `capacity` items, if these segments lie along a strided axis.
    pub(crate) fn strided(self, call: &Call<'_>, capacity: usize) -> Result<Option<Axis>> {
        let Kind::Axis { len, stride } = self.kind else { return Ok(None) };
        if call.len.is_some() {
            return Err(Error::Segments {
                reason: "a length on the device cannot cut a strided axis",
            });
        }
        Ok(Some(Axis { slabs: self.count(capacity)? / stride, len, stride }))
    }

    /// The segments of `capacity` items, for a kernel.
    pub(crate) fn global(self, call: &Call<'_>, capacity: usize) -> Result<kernels::Segments> {
        self.count(capacity)?;
        let between = |offsets| kernels::Segments::between(offsets, capacity);
        let segments = match self.kind {
            Kind::Narrow(offsets, _) => between(Indices::new(call.queue.global(offsets)?)),
            Kind::Wide(offsets) => between(Indices::new(call.queue.global(offsets)?)),
            Kind::Size(size) | Kind::Rows(size) => kernels::Segments::of_size(size, capacity),
            Kind::Axis { .. } => return Err(NOT_CONSECUTIVE),
        };
        Ok(segments.with_local_positions(self.is_local))
    }

    /// The column that repeats each of `values` throughout its segment. They are as many.
    pub(crate) fn column<T>(self, queue: &Queue, values: Global<T>) -> Result<Column> {
        Ok(match self.kind {
            Kind::Narrow(offsets, _) => {
                Column::per_segment(values, queue.global(offsets)?.as_ptr().cast(), false)
            }
            Kind::Wide(offsets) => {
                Column::per_segment(values, queue.global(offsets)?.as_ptr().cast(), true)
            }
            Kind::Size(size) | Kind::Rows(size) => Column::per_line(values, size, 1),
            Kind::Axis { len, stride } => Column::per_line(values, len, stride),
        })
    }

    /// The segments of `capacity` items on the `cpu` device.
    pub(crate) fn host(self, host: &Host<'_>, capacity: usize) -> Result<Bounds<'a>> {
        let count = self.count(capacity)?;
        let offsets = match self.kind {
            Kind::Narrow(offsets, _) => Offsets::Narrow(host.queue.host(offsets)?),
            Kind::Wide(offsets) => Offsets::Wide(host.queue.host(offsets)?),
            Kind::Size(size) | Kind::Rows(size) => Offsets::Every(size),
            Kind::Axis { .. } => return Err(NOT_CONSECUTIVE),
        };
        offsets.check(capacity)?;
        Ok(Bounds { offsets, count, len: host.len, is_local: self.is_local })
    }
}
