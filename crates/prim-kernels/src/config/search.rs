//! Shapes of searches.

use super::{Items, config, tables};
use simt::KernelInfo;

config! {
    /// The shape of a kernel in which each thread looks at a few items at a time.
    SearchConfig {
        /// Threads per block: whole waves.
        threads,
        /// Items per thread, up to 32.
        items,
    }
}

config! {
    /// The shape of binary searches that begin in workgroup memory.
    StagedSearchConfig {
        /// Threads per block: whole waves, and at least 128.
        threads,
        /// Needles per thread.
        items,
        /// Blocks that must fit a compute unit.
        min_blocks,
        /// Room in the search tree: a power of two.
        nodes,
    }
}

impl SearchConfig {
    /// The shape of a small kernel whose threads take an item at a time.
    pub const ELEMENTWISE: Self = Self { threads: 256, items: 1 };

    pub(crate) const fn info(self) -> KernelInfo {
        KernelInfo::new(self.threads).with_config([self.threads * self.items])
    }

    const fn with_registers(registers: usize, bytes: usize) -> Self {
        Self { threads: 256, items: registers.div_ceil(bytes.div_ceil(4)) }
    }
}

/// The shape of a linear search of items of `bytes`. Its variable is `PRIM_FIND`.
pub const fn find(bytes: usize) -> SearchConfig {
    // Whole vectors of numbers, and 64 bytes of them if a word has a bit for each.
    let items = if bytes == 1 { 32 } else { 64usize.div_ceil(bytes) };
    SearchConfig { threads: 256, items }
        .or_measured(tables::find::TABLE, Items::of(bytes))
        .with_overrides(option_env!("PRIM_FIND"))
}

/// The shape of binary searches for items of `bytes`. Its variable is `PRIM_BOUNDS`.
pub const fn bounds(bytes: usize) -> SearchConfig {
    SearchConfig::with_registers(2, bytes).with_overrides(option_env!("PRIM_BOUNDS"))
}

/// The same for many needles to a table. Its variable is `PRIM_STAGED_BOUNDS`.
pub const fn staged_bounds(bytes: usize) -> StagedSearchConfig {
    let items = if bytes <= 8 { 8 } else { 32usize.div_ceil(bytes) };
    let fitting = (32 << 10) / bytes;
    let nodes = if fitting < 4096 { 1 << (fitting | 2).ilog2() } else { 4096 };
    let min_blocks = if bytes <= 8 && simt::target::is("sm_90") { 4 } else { 0 };
    StagedSearchConfig { threads: 256, items, min_blocks, nodes }
        .or_measured(tables::bounds::TABLE, Items::of(bytes))
        .with_overrides(option_env!("PRIM_STAGED_BOUNDS"))
}

/// The same with the largest tree that a block can have, for needles that are likely to be all over a
/// table. Its variable is `PRIM_DEEP_BOUNDS`.
pub const fn deep_bounds(bytes: usize) -> StagedSearchConfig {
    let usual = staged_bounds(bytes);
    match simt::target::is("sm_90") && bytes <= 8 {
        true => StagedSearchConfig {
            threads: 1024,
            items: 8,
            min_blocks: 1,
            nodes: 1 << ((128usize << 10) / bytes).ilog2(),
        },
        // The simulator's differs, so that tests reach it.
        false if simt::target::is("sim") => StagedSearchConfig { nodes: 2 * usual.nodes, ..usual },
        false => usual,
    }
    .with_overrides(option_env!("PRIM_DEEP_BOUNDS"))
}

/// The shape of set operations on items of `bytes`. Its variable is `PRIM_SETS`.
pub const fn sets(bytes: usize) -> SearchConfig {
    // An odd number of items for each thread avoids bank conflicts.
    let (threads, items) = (if bytes <= 128 { 256 } else { 64 }, (14 / bytes.div_ceil(4)) | 1);
    SearchConfig { threads, items }.with_overrides(option_env!("PRIM_SETS"))
}

/// The shape of the pass that splits keys of `bytes` around the nth. Its variable is `PRIM_NTH`.
pub const fn nth(bytes: usize) -> SearchConfig {
    let registers = if simt::target::is("sm_90") { 32 } else { 8 };
    SearchConfig::with_registers(registers, bytes).with_overrides(option_env!("PRIM_NTH"))
}

/// The shape of an expansion, whose tile of counts is a power of two. Its variable is `PRIM_EXPAND`.
pub const fn expand() -> SearchConfig {
    SearchConfig { threads: 256, items: 4 }.with_overrides(option_env!("PRIM_EXPAND"))
}
