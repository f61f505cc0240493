//! Shapes of scans.

use super::{Items, config, tables};
use simt::{Arena, KernelInfo, target};

config! {
    /// The shape of a scan.
    ScanConfig {
        /// Threads per block.
        threads,
        /// Vectors of input per thread. Odd numbers avoid bank conflicts.
        vectors,
        /// Blocks that must fit a compute unit.
        min_blocks,
        /// Nanoseconds to wait before each poll of the look-back.
        pause,
        /// How many tiles ahead to prefetch; 0 for no prefetching.
        prefetch_tiles,
    }
}

impl ScanConfig {
    /// A shape that suits every target.
    pub(super) const ANYWHERE: Self =
        Self { threads: 256, vectors: 5, min_blocks: 0, pause: 0, prefetch_tiles: 0 };

    pub(crate) const fn info(self, arena: Arena, tile_items: usize) -> KernelInfo {
        KernelInfo::new(self.threads)
            .with_min_blocks(self.min_blocks)
            .with_shared(arena)
            .with_config([tile_items])
    }

    pub(super) const fn at_most_vectors(self, most: usize) -> Self {
        Self { vectors: if most < self.vectors { most } else { self.vectors }, ..self }
    }

    /// [`fitted_to`](Self::fitted_to) items of type `I`, whose results need room of their own if an `O`
    /// has another size.
    pub(super) const fn fitted_to_scan<I, O>(mut self) -> Self {
        let (input_bytes, output_bytes) = (size_of::<I>(), size_of::<O>());
        if output_bytes != input_bytes {
            // Any number stops ptxas from spilling to fit one more.
            self.min_blocks = if self.min_blocks == 0 { 0 } else { 2 };
            self.vectors = (self.vectors * input_bytes / (input_bytes + output_bytes)) | 1;
        }
        self.fitted_to::<I>()
    }

    /// Shrinks the tile to about its usual bytes, where whole items of type `T` fill only several
    /// vectors at a time.
    pub(super) const fn fitted_to<T>(mut self) -> Self {
        let span = (size_of::<T>() * super::lanes::<T>()).div_ceil(simt::VECTOR_BYTES);
        let budget = self.threads * self.vectors;
        self.vectors = self.vectors.div_ceil(span);
        while self.threads > 64 && self.threads * self.vectors * span > budget * 3 / 2 {
            self.threads /= 2;
        }
        self
    }
}

const SM_90: ScanConfig =
    ScanConfig { threads: 128, vectors: 17, min_blocks: 6, pause: 200, prefetch_tiles: 0 };

/// The shape for items of type `I` and results of type `O`, whose operator `rounds` or not.
/// Its variable is `PRIM_SCAN`.
pub const fn scan<I, O>(rounds: bool) -> ScanConfig {
    let input_bytes = size_of::<I>();
    match (target::is("sm_90"), input_bytes) {
        (true, ..=1) => ScanConfig { threads: 256, vectors: 5, min_blocks: 2, ..SM_90 },
        (true, 2) => ScanConfig { threads: 256, vectors: 9, min_blocks: 4, ..SM_90 },
        (true, ..=8) => SM_90,
        _ => ScanConfig::ANYWHERE,
    }
    .or_measured(tables::scan::TABLE, Items { float: rounds, ..Items::of(input_bytes) })
    .with_overrides(option_env!("PRIM_SCAN"))
    .fitted_to_scan::<I, O>()
}
