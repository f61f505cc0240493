//! The two launches that sort an array too long for one block, but with no more than a tile for each
//! compute unit. There, every pass of a radix sort would take as long as either.

use super::{Local, Payload, Shape};
use crate::gpu::{self, Kernel};
use crate::scratch::{Layout, Lease, Part};
use crate::{Call, Result};
use offload::Queue;
use prim_kernels::block::DIGIT_BITS;
use prim_kernels::device::sort::buckets::QUICK_PASSES;
use prim_kernels::device::sort::local::Columns;
use prim_kernels::device::sort::local::join::{self, Plan};
use prim_kernels::device::tile_items;
use prim_kernels::device::{Indices, Length};
use prim_kernels::instance::{HasRows, HasSort};

/// The most items for each compute unit.
const UNIT_ITEMS: usize = 1 << 12;
/// A smaller share would not end a block's work sooner.
const LEAST_SHARE: usize = 1 << 10;

pub(in crate::gpu) struct JoinedTiles<'a, B> {
    queue: &'a Queue,
    length: Length,
    tiles: Local<'a, B>,
    join: Kernel<join::Params<B>>,
    plan: Plan,
    /// The sorted tiles.
    keys: Part<B>,
    places: Part<u32>,
    values: Part<u8>,
}

impl<'a, B: HasRows> JoinedTiles<'a, B> {
    /// `None` if the passes are quicker.
    pub(super) fn new<O: HasSort<Bits = B>>(
        call: &Call<'a>,
        layout: &mut Layout,
        shape: &Shape<O>,
    ) -> Result<Option<Self>> {
        let (device, len) = (call.queue.device(), shape.len);
        let share = len.div_ceil(device.compute_units() as usize);
        let is_promising =
            share <= UNIT_ITEMS && shape.bits.len() > (QUICK_PASSES * DIGIT_BITS) as usize;
        let Some(instance) = B::JOIN.filter(|_| is_promising) else { return Ok(None) };
        let join = Kernel::load(device, instance)?;
        for sort in B::SPAN_SORTS {
            let room = tile_items(&Kernel::shape(device, &sort)?);
            let Some(plan) = Plan::new(&join.info(), len, room, share.max(LEAST_SHARE)) else {
                continue;
            };
            let Some(tiles) = Local::one_to_a_block(call, len, plan.tile_items())? else {
                continue;
            };
            let (places, value_bytes) = match shape.payload {
                Payload::None => (0, 0),
                Payload::Positions { .. } => (len, 0),
                Payload::Values(value) => (0, len * value.size()),
            };
            let (keys, places, values) =
                (layout.add(len), layout.add(places), layout.add(value_bytes));
            return Ok(Some(Self {
                queue: call.queue,
                length: gpu::length(call)?,
                tiles,
                join,
                plan,
                keys,
                places,
                values,
            }));
        }
        Ok(None)
    }

    pub(super) fn launch(&self, lease: &Lease<'_>, columns: Columns<B>) -> Result<()> {
        let (keys, places) = (lease.global(self.keys), lease.global(self.places));
        let [there, back] = columns.values.by_way_of(lease.global(self.values));
        self.tiles.launch(Columns {
            sorted: keys,
            values: there,
            indices: Indices::new(places),
            ..columns
        })?;
        let columns = Columns { keys, values: back, ..columns };
        let params = join::Params { columns, places, length: self.length, plan: self.plan };
        // SAFETY: the tiles were just sorted as the plan has them, which was made for this kernel.
        unsafe { self.join.launch(self.queue, self.plan.blocks(keys.len()), &params) }
    }
}
