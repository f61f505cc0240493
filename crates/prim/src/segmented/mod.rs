//! Algorithms over segments: consecutive runs of items, each treated on its own.

mod by_key;
mod reduce;
mod scan;
mod sort;

pub use by_key::{exclusive_scan_by_key, inclusive_scan_by_key, reduce_by_key};
pub use reduce::{SegmentedReduction, segmented_reduce};
pub use scan::{
    SegmentedScanOperator, exclusive_scan_by_flags, exclusive_segmented_scan,
    inclusive_scan_by_flags, inclusive_segmented_scan,
};
pub use sort::{
    segmented_sort, segmented_sort_into, segmented_sort_pairs, segmented_sort_pairs_into,
};

use crate::cpu::segmented::{Bounds, Offsets};
use crate::route::Host;
use crate::{Call, Error, Index, Result};
use offload::Slice;
use prim_kernels::device::{Indices, segmented as kernels};

/// How items are divided into segments.
///
/// Work is shared out by items, so segments can be tiny, huge or any mixture. A length given with
/// [`Call::len`] counts items, and cuts the segments off there: later ones are empty.
#[derive(Clone, Copy, Debug)]
pub struct Segments<'a>(Kind<'a>);

#[derive(Clone, Copy, Debug)]
enum Kind<'a> {
    Narrow(Slice<'a, u32>),
    Wide(Slice<'a, u64>),
    Size(usize),
}

impl<'a> Segments<'a> {
    /// Segment `i` is the items `offsets[i]..offsets[i + 1]`, so there is one more offset than there
    /// are segments. Equal offsets make an empty segment.
    ///
    /// Items before the first offset and from the last on are in no segment: their places in an
    /// output are left as they are.
    ///
    /// Offsets that decrease or pass the end are an error, which a GPU reports at the next
    /// synchronisation. A sort then moves nothing; other outputs may hold anything.
    pub fn offsets<I: Index>(offsets: impl Into<Slice<'a, I>>) -> Self {
        let offsets = offsets.into();
        let kind = match size_of::<I>() {
            4 => offsets.cast().map(Kind::Narrow),
            _ => offsets.cast().map(Kind::Wide),
        };
        Self(kind.expect("an index is a `u32` or a `u64`"))
    }

    /// Segments of `size` items each, which must not be 0. The last may be shorter.
    pub fn of_size(size: usize) -> Self {
        Self(Kind::Size(size))
    }

    /// How many segments `len` items have.
    fn count(self, len: usize) -> Result<usize> {
        let no_offsets = Error::Segments { reason: "there must be at least one offset" };
        match self.0 {
            Kind::Narrow(offsets) => offsets.len().checked_sub(1).ok_or(no_offsets),
            Kind::Wide(offsets) => offsets.len().checked_sub(1).ok_or(no_offsets),
            Kind::Size(0) => Err(Error::Segments { reason: "their size must not be 0" }),
            Kind::Size(size) => Ok(len.div_ceil(size)),
        }
    }

    /// The segments of `capacity` items, for a kernel.
    fn global(self, call: &Call<'_>, capacity: usize) -> Result<kernels::Segments> {
        let offsets = match self.0 {
            Kind::Narrow(offsets) => Indices::new(call.queue.global(offsets)?),
            Kind::Wide(offsets) => Indices::new(call.queue.global(offsets)?),
            Kind::Size(size) => return Ok(kernels::Segments::of_size(size, capacity)),
        };
        Ok(kernels::Segments::between(offsets, capacity))
    }

    /// The segments of `capacity` items on the `cpu` device.
    fn host(self, host: &Host<'_>, capacity: usize) -> Result<Bounds<'a>> {
        let count = self.count(capacity)?;
        let offsets = match self.0 {
            Kind::Narrow(offsets) => Offsets::Narrow(host.queue.host(offsets)?),
            Kind::Wide(offsets) => Offsets::Wide(host.queue.host(offsets)?),
            Kind::Size(size) => Offsets::Every(size),
        };
        offsets.check(capacity)?;
        Ok(Bounds { offsets, count, len: host.len })
    }
}
