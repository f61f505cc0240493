//! Picking items of any size by index.

use super::Length;
use crate::bits::Bits;
use crate::config::SweepConfig;
use simt::{Global, KernelInfo};

/// The parameters of [`run`]. An item is `units` consecutive values of type `U`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<U> {
    /// The items to pick from.
    pub source: Global<U>,
    /// For each item of the target, the position of an item of the source.
    pub indices: Global<u64>,
    /// How many of the indices count.
    pub length: Length,
    /// Where the items go.
    pub target: Global<U>,
    /// The size of an item.
    pub units: usize,
}

/// This kernel's shape. Any grid works.
pub const fn info<U>(config: SweepConfig) -> KernelInfo {
    KernelInfo::new(config.threads).with_config([config.threads])
}

/// The kernel.
#[inline(always)]
pub fn run<U: Bits>(params: &Params<U>, config: SweepConfig) {
    let indices = params.length.of(params.indices);
    let mut unit = simt::block_index() * config.threads + simt::thread_index();
    while unit < indices.len() * params.units {
        let item = indices.read(unit / params.units) as usize;
        params.target.write(unit, params.source.read(item * params.units + unit % params.units));
        unit += simt::grid_blocks() * config.threads;
    }
}
