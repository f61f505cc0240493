//! A kernel's parameters, into which each execution puts its addresses and scalars.

use dnn_kernels::attention::Attention;
use dnn_kernels::chain::{Chain, Pointwise};
use dnn_kernels::data::{Data, Kind};
use dnn_kernels::lookup::{Gather, Index, Rope};
use dnn_kernels::pooling::Pooling;
use dnn_kernels::product::{Matrix, Patches, Product};
use dnn_kernels::rows::{Norm, Reduction, Softmax};
use dnn_plugin::{Execution, Uid};
use offload::{Kernel, Queue};
use simt::Global;

use crate::{Result, failed};

pub(crate) struct Launch {
    pub(crate) kernel: String,
    blocks: usize,
    params: Box<dyn Params>,
}

impl Launch {
    /// A launch of at least so many threads.
    pub(crate) fn new(kernel: &str, threads: usize, params: impl Params + 'static) -> Self {
        Self::of_blocks(kernel, threads.div_ceil(dnn_kernels::THREADS), params)
    }

    pub(crate) fn of_blocks(kernel: &str, blocks: usize, params: impl Params + 'static) -> Self {
        Self { kernel: kernel.into(), blocks, params: Box::new(params) }
    }

    pub(crate) fn run(
        &mut self,
        queue: &Queue,
        kernel: &Kernel,
        execution: &Execution,
    ) -> Result<()> {
        self.params.bind(execution)?;
        // SAFETY: the lowering made these parameters for this kernel, from the dims and strides of
        // the tensors that have just been bound. The host has checked each buffer's queue and extent.
        unsafe { self.params.launch(queue, kernel, self.blocks) }.map_err(failed)
    }
}

pub(crate) trait Bind {
    fn bind(&mut self, execution: &Execution) -> Result<()>;
}

pub(crate) trait Params: Bind {
    /// # Safety
    /// As for [`Queue::launch`].
    unsafe fn launch(&self, queue: &Queue, kernel: &Kernel, blocks: usize) -> offload::Result<()>;
}

impl<P: Bind + Copy> Params for P {
    unsafe fn launch(&self, queue: &Queue, kernel: &Kernel, blocks: usize) -> offload::Result<()> {
        // SAFETY: the caller's promise.
        unsafe { queue.launch(kernel, blocks, self) }
    }
}

impl Bind for Data {
    fn bind(&mut self, execution: &Execution) -> Result<()> {
        let uid = Uid(self.uid);
        match self.kind {
            Kind::Literal | Kind::Missing => {}
            Kind::Scalar => self.value = execution.value(uid)? as f32,
            _ => {
                let (address, len) = (execution.address(uid)?.cast(), self.bytes.len());
                // SAFETY: the host lends the tensor's extent, aligned for its elements.
                self.bytes = unsafe { Global::from_raw_parts(address, len) };
            }
        }
        Ok(())
    }
}

impl Bind for Chain {
    fn bind(&mut self, execution: &Execution) -> Result<()> {
        let mut operands = self.operands.iter_mut().chain([&mut self.out]);
        operands.try_for_each(|operand| operand.data.bind(execution))
    }
}

macro_rules! bind_fields {
    ($($params:ty: $($($field:ident $([$index:literal])?).+),*;)*) => {$(
        impl Bind for $params {
            fn bind(&mut self, execution: &Execution) -> Result<()> {
                $(self$(.$field $([$index])?)+.bind(execution)?;)*
                Ok(())
            }
        }
    )*};
}

bind_fields! {
    Pointwise: chain;
    Product<Matrix>: a.data, b.data, chain;
    Product<Patches>: a.data, b.data, chain;
    Index: out.data;
    Gather: x.data, indices.data, out.data;
    Rope: x.data, angles.data, out.data;
    Norm: x.data, scale.data, bias.data, epsilon.data, out.data, mean.data, inv_deviation.data;
    Softmax: x.data, out.data, stats.data;
    Reduction: x.data, out.data;
    Pooling: x, out.data, indices.data;
    Attention: q.data, k.heads.data, k.table.data, v.heads.data, v.table.data, mask.data, out.data,
        scale.data, lengths[0].data, lengths[1].data,
        statistics[0].data, statistics[1].data, statistics[2].data;
}
