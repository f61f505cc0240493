//! Starts blocks, interleaves the resident ones, and notices when all of them are stuck.

use super::block::{Slot, Turn};
use super::memory::GlobalMemory;
use super::stacks::Lease;
use super::{BlockOrder, Kind, Options, Report};
use crate::HostKernel;
use core::cell::{Cell, RefCell};
use fastrand::Rng;
use std::collections::HashMap;
use std::vec::Vec;

/// A turn that ends in a pause is this much more surely a spin than one that ends at an atomic.
const PAUSE_WEIGHT: u64 = 16;

/// What all blocks of a launch share.
pub(super) struct Grid {
    pub(super) kernel: HostKernel,
    pub(super) blocks: u32,
    pub(super) lanes: u32,
    pub(super) global: RefCell<GlobalMemory>,
    /// Set by whatever might end a wait, or shows that a loop is getting somewhere.
    pub(super) progressed: Cell<bool>,
}

impl Grid {
    pub(super) fn new(kernel: HostKernel, blocks: u32, lanes: u32) -> Self {
        Self { kernel, blocks, lanes, global: RefCell::default(), progressed: Cell::new(false) }
    }

    /// Runs the launch, with as many resident blocks as there are stacks for.
    ///
    /// # Safety
    /// As for [`launch`](super::launch).
    pub(super) unsafe fn run(
        &self,
        params: *const u8,
        options: &Options,
        stacks: &mut Lease,
    ) -> Result<(), Report> {
        let mut rng = Rng::with_seed(options.seed);
        let mut unstarted = Unstarted::new(self.blocks, options.order, rng.fork());
        let mut slots = Vec::new();
        for (stacks, block) in
            stacks.0.chunks_mut(self.kernel.info.threads as usize).zip(&mut unstarted)
        {
            // SAFETY: the caller's contract.
            slots.push_mut(unsafe { Slot::new(self, params, stacks) }).start(block);
        }

        // How long each resident block has spun since the last progress.
        let mut spins = std::vec![0; slots.len()];
        let spin_limit = u64::from(options.spin_limit) * PAUSE_WEIGHT;
        let mut pages = 0;
        let mut chosen = rng.usize(..slots.len().max(1));
        while let Some(slot) = slots.get_mut(chosen) {
            let turn = slot.turn(&mut rng)?;
            let new_pages = self.global.borrow().pages();
            if self.progressed.take() || new_pages != pages || matches!(turn, Turn::Finished) {
                spins.fill(0);
                pages = new_pages;
            }

            // Bursts let one block get well ahead of another.
            let mut stay = rng.u8(..4) != 0;
            match turn {
                Turn::PassedBarrier => {}
                Turn::GaveWay(at) => {
                    stay &= !at.paused;
                    spins[chosen] += if at.paused { PAUSE_WEIGHT } else { 1 };
                    if spins.iter().all(|&spun| spun > spin_limit) {
                        let kind = Kind::EndlessWait {
                            resident_blocks: spins.len() as u32,
                            unstarted_blocks: unstarted.left,
                        };
                        return Err(slot.block.report(at.thread, at.site.into(), kind));
                    }
                }
                Turn::Finished => {
                    stay = false;
                    if let Some(block) = unstarted.next() {
                        slot.start(block);
                    } else {
                        slots.swap_remove(chosen);
                        spins.pop();
                    }
                }
            }
            if !stay {
                chosen = rng.usize(..slots.len().max(1));
            }
        }
        Ok(())
    }
}

/// The blocks that have yet to start, in the order in which they will.
struct Unstarted {
    blocks: u32,
    left: u32,
    order: BlockOrder,
    rng: Rng,
    /// The places of a Fisher-Yates shuffle that no longer hold their own index.
    moved: HashMap<u32, u32>,
}

impl Unstarted {
    fn new(blocks: u32, order: BlockOrder, rng: Rng) -> Self {
        Self { blocks, left: blocks, order, rng, moved: HashMap::new() }
    }
}

impl Iterator for Unstarted {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.left = self.left.checked_sub(1)?;
        Some(match self.order {
            BlockOrder::InOrder => self.blocks - 1 - self.left,
            BlockOrder::Reversed => self.left,
            BlockOrder::Shuffled => {
                let last = self.moved.remove(&self.left).unwrap_or(self.left);
                match self.rng.u32(..=self.left) {
                    place if place == self.left => last,
                    place => self.moved.insert(place, last).unwrap_or(place),
                }
            }
        })
    }
}
