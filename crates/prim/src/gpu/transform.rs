//! The launches of elementwise kernels.

use super::Kernel;
use crate::{Call, Result};
use offload::{Backend, Queue};
use prim_kernels::Zip;
use prim_kernels::device::transform::{Params, Partner};
use prim_kernels::device::{Indices, Length, Rows, gather};
use prim_kernels::instance::{GATHER, Instance};
use simt::Global;

/// A function's kernel, which does nothing if the call is only being measured.
pub(crate) struct Transform<'a, F: Zip> {
    queue: Option<&'a Queue>,
    kernel: Kernel<Params<F>>,
    function: F,
}

impl<'a, F: Zip> Transform<'a, F> {
    pub(crate) fn load(
        call: &Call<'a>,
        function: F,
        instance: Instance<Params<F>>,
    ) -> Result<Self> {
        let kernel = Kernel::load(call.queue.device(), instance)?;
        Ok(Self { queue: super::without_scratch(call), kernel, function })
    }

    pub(crate) fn launch(
        &self,
        length: Length,
        left: Global<F::Left>,
        right: Global<F::Right>,
        output: Global<F::Output>,
        partner: Partner,
    ) -> Result<()> {
        let Self { queue: Some(queue), kernel, function } = self else { return Ok(()) };
        let params = Params { left, right, output, length, partner, function: *function };
        // SAFETY: the inputs are as long as `partner` asks, and the grid covers the output.
        unsafe { kernel.launch(queue, kernel.tiles(output.len()), &params) }
    }
}

/// The kernel of gathers and scatters.
pub(crate) struct Gather(Kernel<gather::Params>);

impl Gather {
    pub(crate) fn load(queue: &Queue) -> Result<Self> {
        Kernel::load(queue.device(), GATHER).map(Self)
    }

    /// `source` and `target` are apart, and the one that is not indexed is as long as `indices`.
    pub(crate) fn launch<T: simt::AnyBits, I: simt::AnyBits>(
        &self,
        queue: &Queue,
        length: Length,
        (source, target): (Global<T>, Global<T>),
        indices: Global<I>,
        scatters: bool,
    ) -> Result<()> {
        let limit = if scatters { target.len() } else { source.len() };
        let (rows, indices) = (Rows::new(source, target), Indices::new(indices));
        // No simulated thread writes two items, so that a repeated index is always a race to report.
        let tile_items = match scatters && queue.device().backend() == Backend::Sim {
            true => (self.0.info().threads as usize / rows.pieces().max(1)).max(1),
            false => self.0.tile_items(),
        };
        let params = gather::Params { rows, indices, length, limit, tile_items, scatters };
        // SAFETY: the kernel checks each index against `limit`, and the grid covers the indices.
        unsafe { self.0.launch(queue, indices.len().div_ceil(tile_items).max(1), &params) }
    }
}

/// [`Gather::launch`] as a whole call.
pub(crate) fn gather<T: simt::AnyBits, I: simt::AnyBits>(
    call: Call<'_>,
    ends: (Global<T>, Global<T>),
    indices: Global<I>,
    scatters: bool,
) -> Result<()> {
    let (kernel, length) = (Gather::load(call.queue)?, super::length(&call)?);
    let Some(queue) = super::without_scratch(&call) else { return Ok(()) };
    kernel.launch(queue, length, ends, indices, scatters)
}
