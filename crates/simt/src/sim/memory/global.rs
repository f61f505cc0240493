//! The shadow of global memory, checked for races between the threads of one launch.

use super::clock::Clock;
use super::order::{Order, Ordering, Stamp};
use super::page::{self, PAGE_BYTES, Page};
use crate::arch::Atomic;
use crate::sim::report::{Checked, boxed};
use crate::sim::{AccessKind, Kind};
use std::boxed::Box;
use std::collections::HashMap;
use std::vec::Vec;

const RECENT_PAGES: usize = 2048;

/// A page's place in the cache. Hashed, since scatters often stride by a power of two.
#[inline(always)]
fn cache_line(page: usize) -> usize {
    ((page as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - RECENT_PAGES.ilog2()))
        as usize
}

/// The latest access of one kind, the latest by any other block than that one's, and the latest by
/// another thread of the same block.
type Witnesses = [Stamp; 3];

/// One page for each [`AccessKind`], so that memory which is only read or only written pays once.
type Planes = [Page<Witnesses>; 4];

pub(in crate::sim) struct GlobalMemory {
    pages: Vec<Planes>,
    /// From page numbers to places in `pages`, and a direct-mapped cache of that.
    places: HashMap<usize, usize>,
    recent: Box<[(usize, usize); RECENT_PAGES]>,
    /// What the current value of each atomic word was released with, if anything.
    carried: HashMap<usize, Clock>,
    /// Block indices, in the order of starting.
    started: Vec<u32>,
}

impl Default for GlobalMemory {
    fn default() -> Self {
        Self {
            pages: Vec::new(),
            places: HashMap::new(),
            recent: Box::new([(usize::MAX, 0); RECENT_PAGES]),
            carried: HashMap::new(),
            started: Vec::new(),
        }
    }
}

impl GlobalMemory {
    /// Gives a starting block its serial number.
    pub(in crate::sim) fn admit(&mut self, block: u32) -> u32 {
        self.started.push(block);
        self.started.len() as u32
    }

    /// How many pages the launch has touched.
    pub(in crate::sim) fn pages(&self) -> usize {
        self.pages.len()
    }

    #[inline(always)]
    fn place(&mut self, page: usize) -> usize {
        match self.recent[cache_line(page)] {
            (cached, place) if cached == page => place,
            _ => self.look_up(page),
        }
    }

    #[cold]
    fn look_up(&mut self, page: usize) -> usize {
        let place = *self.places.entry(page).or_insert_with(|| {
            self.pages.push(Planes::default());
            self.pages.len() - 1
        });
        self.recent[cache_line(page)] = (page, place);
        place
    }

    #[inline(always)]
    pub(in crate::sim) fn access(
        &mut self,
        access: AccessKind,
        address: usize,
        bytes: usize,
        order: &Order,
        thread: u32,
    ) -> Checked {
        let stamp = order.stamp(thread);
        for (page, bytes) in page::split(address, bytes) {
            let place = self.place(page);
            let planes = &mut self.pages[place];
            // Atomics never race, but a load that follows an acquire counts on seeing earlier ones.
            let awaited = (access == AccessKind::AtomicRead).then_some(&AccessKind::AtomicWrite);
            for &other_access in access.rivals().iter().chain(awaited) {
                let plane = &planes[other_access as usize];
                if plane.is_untouched() {
                    continue;
                }
                let wrote = matches!(other_access, AccessKind::Write | AccessKind::AtomicWrite);
                for (byte, witnesses) in plane.overlapping(bytes.clone()) {
                    for &other in witnesses {
                        let ordering = order.ordering(thread, other);
                        if ordering == Ordering::Before {
                            continue;
                        }
                        let address = page * PAGE_BYTES + byte;
                        let other_block = self.started[other.serial as usize - 1];
                        let other_thread = other.thread();
                        if ordering == Ordering::ByBarrierAlone && wrote {
                            return Err(boxed(Kind::Unpublished {
                                address,
                                other_block,
                                other_thread,
                            }));
                        }
                        if ordering == Ordering::Concurrent && awaited != Some(&other_access) {
                            return Err(boxed(Kind::GlobalRace {
                                address,
                                access,
                                other_access,
                                other_block,
                                other_thread,
                            }));
                        }
                    }
                }
            }
            for (_, [latest, other_block, other_thread]) in planes[access as usize].exactly(bytes) {
                if latest.serial != stamp.serial {
                    *other_block = *latest;
                } else if latest.thread() != thread {
                    *other_thread = *latest;
                }
                *latest = stamp;
            }
        }
        Ok(())
    }

    /// Passes releases through the atomic word at `address`. An update keeps what the word carried;
    /// a store replaces it.
    pub(in crate::sim) fn communicate(
        &mut self,
        operation: Atomic,
        address: usize,
        order: &mut Order,
        thread: u32,
    ) {
        let knowledge = &mut order.threads[thread as usize];
        if self.carried.is_empty() && knowledge.released.is_empty() {
            return;
        }
        let carried = self.carried.entry(address).or_default();
        if operation != Atomic::Store {
            knowledge.seen = knowledge.seen.join(carried);
        }
        match operation {
            Atomic::Load => {}
            Atomic::Store => *carried = knowledge.released.clone(),
            _ => *carried = carried.join(&knowledge.released),
        }
    }
}
