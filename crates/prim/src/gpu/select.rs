//! The launch of a selection, a partition or a search for runs.

use super::{Kernel, Transform};
use crate::marking::{FIRST, SECOND};
use crate::{Call, Index, Result};
use prim_kernels::device::select::{Marker, Outputs, Params, board_words};
use prim_kernels::device::transform::Partner;
use prim_kernels::device::{Indices, Length};
use prim_kernels::function::Operation;
use prim_kernels::instance::{HasTransform, Shapes};
use simt::Global;

pub(crate) struct Selection<'a, M: Marker> {
    call: Call<'a>,
    input: Global<M::Item>,
    outputs: [Outputs<M::Item>; 3],
    marker: M,
    shapes: Shapes<M>,
}

impl<'a, M: Marker> Selection<'a, M> {
    pub(crate) fn new(
        call: Call<'a>,
        input: Global<M::Item>,
        marker: M,
        shapes: Shapes<M>,
    ) -> Self {
        Self { call, input, outputs: [Outputs::UNWANTED; 3], marker, shapes }
    }

    /// The outputs of a class, about to get one of `room` items.
    pub(crate) fn outputs(&mut self, class: usize, room: usize) -> &mut Outputs<M::Item> {
        let outputs = &mut self.outputs[class];
        outputs.room = outputs.room.min(room).min(self.input.len());
        outputs
    }

    pub(crate) fn launch(self, counts: Global<u64>) -> Result<()> {
        let Self { call, input, outputs, marker, shapes } = self;
        let (queue, length) = (call.queue, super::length(&call)?);
        let is_large = input.len() / queue.device().compute_units() as usize >= shapes.large_items;
        let instance = if is_large { shapes.large } else { shapes.small };
        let kernel = Kernel::load(queue.device(), instance)?;
        let tiles = kernel.tiles(input.len());
        super::with_board(call, board_words::<M>(tiles), |board| {
            let params = Params { input, length, outputs, counts, board, marker };
            // SAFETY: no class has more room than its outputs, the sources of rows are as long as
            // the input, and the grid and the board cover every tile.
            unsafe { kernel.launch(queue, tiles, &params) }
        })
    }

    /// Writes where spans start and end, and then takes the one from the other.
    pub(crate) fn launch_for_spans<I: Index>(
        mut self,
        count: Global<u64>,
        starts: Global<I>,
        lengths: Global<I>,
    ) -> Result<()> {
        self.outputs(FIRST, starts.len()).numbers = Indices::new(starts);
        self.outputs(SECOND, lengths.len()).numbers = Indices::new(lengths);
        let length = Length { held: count, ..super::length(&self.call)? };
        let subtract = I::Arithmetic::from(Operation::Subtract);
        let subtraction = Transform::load(&self.call, subtract, I::Arithmetic::TRANSFORM)?;
        self.launch(count)?;
        subtraction.launch(length, lengths.cast(), starts.cast(), lengths.cast(), Partner::Same)
    }
}
