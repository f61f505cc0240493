//! Writing a lazy input to memory: a closure's results, or one column.

use super::Length;
use crate::Plain;
use crate::closure::Closure;
use crate::config::SweepConfig;
use crate::instance::Fused;
use crate::source::{BATCH, Batch, Column, Mapped, Source, Strayed, write_to_array};
use simt::{Fault, Global, KernelInfo};

const THREADS: usize = 256;

/// The parameters of the kernel that writes a closure's results. It needs a block for each tile.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Results<F: Closure> {
    /// The items.
    pub input: Mapped<F>,
    /// How many of them count.
    pub length: Length,
    /// As long as the input. It may be the closure's one column.
    pub output: Global<F::Output>,
}

impl<F: Closure> Fused for Results<F> {
    const ALGORITHM: &str = "store";
    const INFO: KernelInfo = KernelInfo::new(THREADS).with_config([THREADS * BATCH]);

    #[inline(always)]
    fn run(&self) {
        let input = self.length.of(self.input);
        let first = simt::block_index() * THREADS * BATCH + simt::thread_index();
        if first < input.len() {
            let batch = Batch::<BATCH>::new(first, input.len(), THREADS);
            batch.visit(
                input.read_each(first, batch.own_distances()),
                #[inline(always)]
                |item, position| write_to_array(self.output, position, item),
            );
        }
    }
}

/// The parameters of [`run`], which copies a column's items as pieces of type `U`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<U> {
    /// Aligned for `U`.
    pub column: Column,
    /// How many items it has.
    pub len: usize,
    /// How many of them count.
    pub length: Length,
    /// From the first piece of the first item on.
    pub output: Global<U>,
    /// The pieces in an item.
    pub pieces: usize,
    /// The pieces from one item of the output to the next.
    pub stride: usize,
}

/// The shape of [`run`]. The grid needs a block for each tile.
pub const fn info<U>(config: SweepConfig) -> KernelInfo {
    KernelInfo::new(config.threads).with_config([config.threads * BATCH])
}

/// Copies one batch of items for each thread.
#[inline(always)]
pub fn run<U: Plain>(params: &Params<U>, config: SweepConfig) {
    let len = params.length.resolve(params.len);
    let first = simt::block_index() * config.threads * BATCH + simt::thread_index();
    if first >= len {
        return;
    }
    let (batch, strayed) = (Batch::<BATCH>::new(first, len, config.threads), Strayed::new(false));
    for piece in 0..params.pieces {
        let column = params.column.field(piece * size_of::<U>());
        // SAFETY: the launch vouches for the column, and the distances stay below `len`.
        let items: [U; BATCH] = unsafe { column.read(first, batch.own_distances(), &strayed) };
        batch.visit(items, |item, position| {
            params.output.write(position * params.stride + piece, item)
        });
    }
    if strayed.get() {
        params.length.report(Fault::IndexOutOfRange);
    }
}
