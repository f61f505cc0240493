//! Writing a lazy input to memory: a closure's results, or one column.

use super::Length;
use crate::Plain;
use crate::closure::Closure;
use crate::config::SweepConfig;
use crate::instance::Fused;
use crate::source::{BATCH, Column, Mapped, Source, Strayed, batch_distances};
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
            input.visit_batch(
                first,
                #[inline(always)]
                |item, position| write_in_words(self.output, position, item),
            );
        }
    }
}

/// A packed tuple claims no alignment, and would otherwise go byte by byte.
#[inline(always)]
fn write_in_words<T: Plain>(output: Global<T>, position: usize, item: T) {
    let words = size_of::<T>() / size_of::<u32>();
    let is_in_words = (output.as_ptr().addr() | size_of::<T>()).is_multiple_of(size_of::<u32>());
    if align_of::<T>() >= size_of::<u32>() || !is_in_words {
        return output.write(position, item);
    }
    for word in 0..words {
        // SAFETY: the word lies within the item, which has no padding.
        let bits = unsafe { (&raw const item).cast::<u32>().add(word).read_unaligned() };
        output.cast::<u32>().write(position * words + word, bits);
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
    let ((distances, left), strayed) = (batch_distances(first, len), Strayed::new(false));
    for piece in 0..params.pieces {
        let column = params.column.field(piece * size_of::<U>());
        // SAFETY: the launch vouches for the column, and the distances stay below `len`.
        let items: [U; BATCH] = unsafe { column.read(first, distances, &strayed) };
        for row in 0..BATCH {
            let distance = row * config.threads;
            if (distance as u32) < left {
                params.output.write((first + distance) * params.stride + piece, items[row]);
            }
        }
    }
    if strayed.get() {
        params.length.report(Fault::IndexOutOfRange);
    }
}
