//! The two launches that sort an array too long for one block, but with no more than a tile for each
//! compute unit. There, every pass of a radix sort would take as long as either.

use super::{Payload, Shape};
use crate::gpu::{self, Kernel};
use crate::scratch::{Layout, Lease, Part};
use crate::{Call, Result};
use offload::Queue;
use prim_kernels::block::DIGIT_BITS;
use prim_kernels::device::sort::local::Columns;
use prim_kernels::device::sort::local::join::{self, Plan};
use prim_kernels::device::{Indices, Length};
use prim_kernels::instance::{HasRows, HasSort};
use simt::Global;

/// The most items for each compute unit.
const UNIT_ITEMS: usize = 1 << 12;
/// A smaller share would not end a block's work sooner.
const LEAST_SHARE: usize = 1 << 10;

pub(in crate::gpu) struct JoinedTiles<'a, B> {
    queue: &'a Queue,
    length: Length,
    kernel: Kernel<join::Params<B>>,
    plan: Plan,
    /// The sorted tiles.
    keys: Part<B>,
    positions: Part<u32>,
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
        let is_promising = share <= UNIT_ITEMS && shape.bits.len() > 2 * DIGIT_BITS as usize;
        let Some(instance) = B::JOIN.filter(|_| is_promising) else { return Ok(None) };
        let info = Kernel::shape(device, &instance)?;
        let Some(plan) = Plan::new(&info, len, share.max(LEAST_SHARE)) else { return Ok(None) };
        let (positions, value_bytes) = match shape.payload {
            Payload::None => (0, 0),
            Payload::Positions { .. } => (len, 0),
            Payload::Values(value) => (0, len * value.size()),
        };
        Ok(Some(Self {
            queue: call.queue,
            length: gpu::length(call)?,
            kernel: Kernel::load(device, instance)?,
            plan,
            keys: layout.add(len),
            positions: layout.add(positions),
            values: layout.add(value_bytes),
        }))
    }

    pub(super) fn launch(&self, lease: &Lease<'_>, columns: Columns<B>) -> Result<()> {
        let Self { queue, length, plan, .. } = *self;
        let (keys, positions) = (lease.global(self.keys), lease.global(self.positions));
        let [there, back] = columns.values.by_way_of(lease.global(self.values));
        let into_tiles =
            Columns { sorted: keys, values: there, indices: Indices::new(positions), ..columns };
        let steps = [
            (into_tiles, Global::EMPTY, false),
            (Columns { keys, values: back, ..columns }, positions, true),
        ];
        for ((columns, positions, joins), blocks) in steps.into_iter().zip(plan.blocks(keys.len()))
        {
            let params = join::Params { columns, positions, length, plan, joins };
            // SAFETY: the plan was made for this kernel and these keys, and the tiles are sorted first.
            unsafe { self.kernel.launch(queue, blocks, &params) }?;
        }
        Ok(())
    }
}
