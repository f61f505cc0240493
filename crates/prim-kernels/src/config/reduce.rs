//! Shapes of reductions.

use super::{Items, config, lanes, tables};
use crate::operator::Operator;
use simt::{Arena, KernelInfo, target};

config! {
    /// The shape of a kernel that [sweeps](crate::device::sweep()) its input.
    SweepConfig {
        /// Threads per block.
        threads,
        /// Vector loads that each thread has in flight.
        vectors,
        /// Blocks that must fit a compute unit.
        min_blocks,
    }
}

impl SweepConfig {
    /// The items that a block reads at a time.
    pub const fn tile_items<T>(self) -> usize {
        self.threads * self.vectors * lanes::<T>()
    }

    /// How many of `available` blocks surely have work in `len` items; at least one.
    #[inline(always)]
    pub fn blocks<T>(self, len: usize, available: usize) -> usize {
        // Shifting to an aligned address can cost one vector.
        let vectors = (len / lanes::<T>()).saturating_sub(1);
        vectors.div_ceil(self.threads * self.vectors).min(available).max(1)
    }

    pub(crate) const fn info<T>(self, arena: Arena) -> KernelInfo {
        KernelInfo::new(self.threads)
            .with_min_blocks(self.min_blocks)
            .with_shared(arena)
            .with_config([self.tile_items::<T>()])
    }
}

/// The shape of a reduction by `Op`. Its variable is `PRIM_REDUCE`.
pub const fn reduce<Op: Operator>() -> SweepConfig {
    let bytes = size_of::<Op::Item>();
    let mut config = match (target::is("sm_90"), bytes) {
        (true, ..=8) => SweepConfig { threads: 512, vectors: 4, min_blocks: 2 },
        (_, 1) => SweepConfig { threads: 256, vectors: 2, min_blocks: 0 },
        _ => SweepConfig { threads: 256, vectors: 4, min_blocks: 0 },
    }
    .or_measured(tables::reduce::TABLE, Items { float: Op::ROUNDS, ..Items::of(bytes) });
    // Several totals of widened items need more registers.
    if Op::ROUNDS && size_of::<Op::Total>() > 4 * bytes {
        config.min_blocks /= 2;
    }
    config.with_overrides(option_env!("PRIM_REDUCE"))
}
