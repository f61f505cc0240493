//! The second launch of a pass: each block merges its parts of the runs, in pairs and then the
//! pairs, in workgroup memory.

use super::parts::{Parts, lanes};
use super::workspace::Workspace;
use super::{Pass, WAYS};
use crate::config::MergeConfig;
use crate::device::Rows;
use crate::{Comparator, Plain};
use simt::{Arena, Global, KernelInfo, Shared};

/// The parameters of [`run`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Params<C: Comparator> {
    /// The runs, as [`cut`](super::cut) left them.
    pub pass: Pass<C>,
    /// Where the keys go. It may not overlap a source.
    pub target: Global<C::Item>,
    /// The values of each source.
    pub values: [Rows; 2],
}

struct Storage<T> {
    workspace: Workspace<T>,
    cuts: Shared<usize>,
}

impl<T: Plain> Storage<T> {
    #[inline(always)]
    const fn new(arena: &mut Arena, config: MergeConfig) -> Self {
        // Each part may have a gap at both ends.
        let len = config.threads * config.items + 2 * WAYS * lanes::<T>();
        Self { workspace: Workspace::new(arena, len, config), cuts: arena.take(Parts::CUTS) }
    }
}

/// This kernel's shape. The grid needs a block for each tile.
pub const fn info<C: Comparator>(config: MergeConfig) -> KernelInfo {
    assert!(config.threads.is_multiple_of(64), "a merge takes whole waves");
    let mut arena = Arena::new();
    Storage::<C::Item>::new(&mut arena, config);
    KernelInfo::new(config.threads)
        .with_min_blocks(config.min_blocks)
        .with_shared(arena)
        .with_config([config.tile_items()])
}

/// Merges one tile of the output.
#[inline(always)]
pub fn run<C: Comparator, const ITEMS: usize>(params: &Params<C>, config: MergeConfig) {
    let Params { pass, target, values } = params;
    let Storage { workspace, cuts } = Storage::new(&mut Arena::new(), config);
    let parts = Parts::of_block(pass, cuts);
    let (first_len, second_len) = (parts.lens[0] + parts.lens[1], parts.lens[2] + parts.lens[3]);
    let len = (first_len + second_len) as usize;
    if len == 0 {
        return;
    }
    parts.stage(pass.sources, workspace.keys);
    workspace.pad(parts.end as usize);

    // The second pair's merge starts at a thread of its own.
    let second = first_len.next_multiple_of(ITEMS as u32);
    let rank = (simt::thread_index() * ITEMS) as u32;
    let (left, right, start) = match rank < second {
        true => (parts.places(0), parts.places(1), 0),
        false => (parts.places(2), parts.places(3), second),
    };
    workspace.replace(workspace.merge::<ITEMS>(pass.comparator, left, right, rank - start));
    if first_len != 0 && second_len != 0 {
        let (left, right) = (0..first_len, second..second + second_len);
        let held = workspace.merge::<ITEMS>(pass.comparator, left, right, rank);
        workspace.replace(workspace.trace(held));
    }

    let start = simt::block_index() * pass.tile_items;
    workspace.store(target.slice(start, len));
    if workspace.has_values() {
        // Borrowing `parts` would leave it on the stack of an AMD GPU.
        values[0].copy_with(values[1], len, move |rank| {
            let (run, index) = parts.origin(workspace.origins.read(rank).into());
            Some((run % 2 == 1, index, start + rank))
        });
    }
}
