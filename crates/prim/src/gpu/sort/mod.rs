//! The launches of a sort, of a whole array or of its segments.

mod buckets;
mod columns;
mod local;
mod passes;
mod segments;
mod tiles;

pub(crate) use columns::{Ties, pack_keys};
pub(super) use local::Local;

use crate::scratch::{Layout, Lease};
use crate::{Call, Result};
use buckets::Buckets;
use passes::{Passes, Room};
use prim_kernels::device::segmented::Segments;
use prim_kernels::device::sort::local::Columns;
use prim_kernels::instance::HasSort;
use segments::Triage;
use std::alloc;
use std::ops::Range;
use tiles::JoinedTiles;

/// What moves with the keys.
#[derive(Clone, Copy)]
pub(crate) enum Payload {
    None,
    /// Their positions, which are written as `u64` if `is_wide`.
    Positions {
        is_wide: bool,
    },
    Values(alloc::Layout),
}

/// All that decides a sort's kernels and scratch.
pub(crate) struct Shape<O> {
    pub(crate) len: usize,
    /// With none, all the keys are sorted together.
    pub(crate) segments: Option<Segments>,
    pub(crate) in_place: bool,
    pub(crate) writes_keys: bool,
    pub(crate) payload: Payload,
    pub(crate) order: O,
    pub(crate) bits: Range<u32>,
}

impl<O> Shape<O> {
    /// The length of each segment, if they are equal.
    fn size(&self) -> Option<usize> {
        self.segments.map_or(Some(self.len.max(1)), |it| Some(it.size()).filter(|&size| size != 0))
    }
}

pub(crate) fn sort<O: HasSort>(
    call: Call<'_>,
    shape: Shape<O>,
    columns: Columns<O::Bits>,
) -> Result<()> {
    let mut layout = Layout::default();
    let sort = Sort::new(&call, &mut layout, shape)?;
    let Some(mut lease) = layout.lease(call.queue, call.scratch)? else { return Ok(()) };
    sort.launch(&mut lease, columns)
}

/// A sort's kernels, and its parts of the scratch.
pub(super) enum Sort<'a, O: HasSort> {
    /// Every segment fits workgroup memory.
    Local(Local<'a, O::Bits>),
    Tiles(JoinedTiles<'a, O::Bits>),
    Buckets(Buckets<'a, O>),
    Whole(Passes<'a, O>),
    Segments(Triage<'a, O>),
}

impl<'a, O: HasSort> Sort<'a, O> {
    pub(super) fn new(call: &Call<'a>, layout: &mut Layout, shape: Shape<O>) -> Result<Self> {
        if let Some(size) = shape.size()
            && let Some(local) = Local::new(call, shape.len, size)?
        {
            return Ok(Self::Local(local));
        }
        if let Some(segments) = shape.segments.filter(|it| it.size() == 0)
            && let Some(local) = Local::ragged(call, shape.len, segments)?
        {
            return Ok(Self::Local(local));
        }
        if let Some(segments) = shape.segments.filter(|it| it.size() < shape.len || it.size() == 0)
        {
            return Triage::new(call, layout, &shape, segments).map(Self::Segments);
        }
        if let Some(tiles) = JoinedTiles::new(call, layout, &shape)? {
            return Ok(Self::Tiles(tiles));
        }
        match Buckets::new(call, layout, &shape)? {
            Some(buckets) => Ok(Self::Buckets(buckets)),
            None => Passes::new(call, layout, &shape, Room::default()).map(Self::Whole),
        }
    }

    /// `columns` must have the shape that the sort was made for.
    pub(super) fn launch(&self, lease: &mut Lease<'_>, columns: Columns<O::Bits>) -> Result<()> {
        match self {
            Self::Local(local) => local.launch(columns),
            Self::Whole(passes) => {
                let (state, _) = passes.start(lease)?;
                passes.launch(lease, state, columns)?;
                passes.permute(lease, state, columns)
            }
            Self::Tiles(tiles) => tiles.launch(lease, columns),
            Self::Buckets(buckets) => buckets.launch(lease, columns),
            Self::Segments(triage) => triage.launch(lease, columns),
        }
    }
}
