//! The launches that sort ragged segments, or long ones: each goes the way that suits its length.

use super::Shape;
use super::passes::{Passes, Room};
use crate::gpu::{self, Kernel};
use crate::scratch::{Layout, Lease, Part};
use crate::{Call, Result};
use offload::Queue;
use prim_kernels::device::Length;
use prim_kernels::device::segmented::Segments;
use prim_kernels::device::sort::local::short::{self, Edge};
use prim_kernels::device::sort::local::{Columns, single};
use prim_kernels::device::sort::{Span, classify};
use prim_kernels::instance::{CLASSIFY, HasRows, HasSort};

pub(in crate::gpu) struct Triage<'a, O: HasSort> {
    queue: &'a Queue,
    length: Length,
    segments: Segments,
    classify: Kernel<classify::Params>,
    short: Kernel<short::Params<O::Bits>>,
    large: Kernel<single::Params<O::Bits>>,
    passes: Passes<'a, O>,
    edges: Part<Edge>,
    large_spans: Part<Span>,
}

/// Leaves room in a tile for the end of its last segment, so that most blocks have one tile to sort.
fn edge_spacing(tile_items: usize) -> usize {
    tile_items - tile_items / 16
}

impl<'a, O: HasSort> Triage<'a, O> {
    pub(super) fn new(
        call: &Call<'a>,
        layout: &mut Layout,
        shape: &Shape<O>,
        segments: Segments,
    ) -> Result<Self> {
        let (queue, device, len) = (call.queue, call.queue.device(), shape.len);
        let [.., largest] = O::Bits::SPAN_SORTS;
        let (short, large) =
            (Kernel::load(device, O::Bits::SHORT_SORT)?, Kernel::load(device, largest)?);
        let longer_than = |items: usize| segments.count().min(len / (items + 1));
        let is_ragged = segments.size() == 0;
        let edges = if is_ragged { len.div_ceil(edge_spacing(short.tile_items())) + 1 } else { 0 };
        Ok(Self {
            queue,
            length: gpu::length(call)?,
            segments,
            classify: Kernel::load(device, CLASSIFY)?,
            passes: Passes::new(
                call,
                layout,
                shape,
                Room { long_spans: longer_than(large.tile_items()).max(1), ..Room::default() },
            )?,
            edges: layout.add(edges),
            large_spans: layout.add(if is_ragged { longer_than(short.tile_items()) } else { 1 }),
            short,
            large,
        })
    }

    pub(super) fn launch(&self, lease: &mut Lease<'_>, columns: Columns<O::Bits>) -> Result<()> {
        let Self { queue, length, segments, .. } = *self;
        let (state, edges, capacity) =
            (self.passes.start(lease)?.0, lease.global(self.edges), columns.keys.len());
        let large_spans = lease.global(self.large_spans);
        let large = state.span_list(0, large_spans, self.large.tile_items());
        // Of long equal segments, only the last, or one that is cut off, can be short.
        let short_items = if edges.is_empty() { 0 } else { self.short.tile_items() };
        let edge_spacing = edge_spacing(short_items);

        let params = classify::Params {
            segments,
            capacity,
            length,
            state,
            large,
            short_items,
            edges,
            edge_spacing,
        };
        // A thread clears each long segment's histograms, which many would queue for on one compute unit.
        let spread = state.long_spans.len().min(self.classify.resident_blocks());
        let blocks = self.classify.sweep_blocks(edges.len().max(segments.count())).max(spread);
        // SAFETY: the state was just cleared, and the lists check their own room.
        unsafe { self.classify.launch(queue, blocks, &params) }?;
        if edges.len() > 1 {
            let params =
                short::Params { columns, length, segments, block_segments: 0, edges, state };
            // SAFETY: the edges are at most a tile apart, and the last is at the end of the items.
            unsafe { self.short.launch(queue, edges.len() - 1, &params) }?;
        }
        if !large_spans.is_empty() {
            let params = single::Params { columns, length, list: large, size: 0 };
            // SAFETY: the list has only spans of the items that fit this kernel's tile.
            unsafe {
                self.large.launch(
                    queue,
                    large_spans.len().min(self.large.resident_blocks()),
                    &params,
                )
            }?;
        }
        if capacity > self.large.tile_items() {
            self.passes.launch(lease, state, columns)?;
            self.passes.permute(lease, state, columns)?;
        }
        Ok(())
    }
}
