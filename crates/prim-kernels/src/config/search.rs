//! Shapes of searches. None is measured.

use super::config;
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
    SearchConfig::with_registers(8, bytes).with_overrides(option_env!("PRIM_FIND"))
}

/// The shape of binary searches for items of `bytes`. Its variable is `PRIM_BOUNDS`.
pub const fn bounds(bytes: usize) -> SearchConfig {
    SearchConfig::with_registers(2, bytes).with_overrides(option_env!("PRIM_BOUNDS"))
}

/// The shape of the pass that splits keys of `bytes` around the nth. Its variable is `PRIM_NTH`.
pub const fn nth(bytes: usize) -> SearchConfig {
    let registers = if simt::target::is("sm_90") { 16 } else { 8 };
    SearchConfig::with_registers(registers, bytes).with_overrides(option_env!("PRIM_NTH"))
}
