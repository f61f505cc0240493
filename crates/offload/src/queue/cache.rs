//! Reuse of a GPU's memory, where the driver has no stream-ordered pool that can be trusted.
//!
//! Freeing to the driver waits for the whole device. So a released block stays here, where the queue
//! that released it can have it again at once, and others can when that queue's work is done.

use super::stream::Milestone;
use crate::ALIGNMENT;
use crate::raw::Address;
use crate::slice::Owner;
use std::collections::{BTreeMap, HashMap};

/// Rounds up by at most a sixteenth, so that slowly growing requests seldom allocate.
pub(super) fn size_class(bytes: usize) -> usize {
    let step = 1usize << (bytes / 16).max(ALIGNMENT).ilog2();
    bytes.max(1).checked_next_multiple_of(step).unwrap_or(bytes)
}

/// Idle blocks, by capacity and address.
#[derive(Default)]
pub(super) struct Blocks(BTreeMap<(usize, usize), Address>);

impl Blocks {
    /// The smallest block that holds `bytes`, unless it would be over half empty.
    fn take(&mut self, bytes: usize) -> Option<(Address, usize)> {
        let fitting = (bytes, 0)..=(bytes.saturating_mul(2), usize::MAX);
        let ((capacity, _), address) = self.0.extract_if(fitting, |_, _| true).next()?;
        Some((address, capacity))
    }
}

#[derive(Default)]
pub(super) struct Cache {
    /// The capacity of each block in use, by its address.
    lent: HashMap<usize, usize>,
    /// No work uses these.
    free: Blocks,
    /// A queue's work so far may use these.
    pending: BTreeMap<Owner, Blocks>,
    /// The same, of queues that are gone.
    retiring: Vec<(Milestone, Blocks)>,
    lent_bytes: usize,
    most_lent_bytes: usize,
    idle_bytes: usize,
}

impl Cache {
    /// An idle block that the later work of `queue` may use.
    pub(super) fn reuse(&mut self, queue: Owner, bytes: usize) -> Option<Address> {
        for (_, blocks) in self.retiring.extract_if(.., |(last_use, _)| last_use.is_reached()) {
            self.free.0.extend(blocks.0);
        }
        let own = self.pending.get_mut(&queue).and_then(|own| own.take(bytes));
        let (address, capacity) = own.or_else(|| self.free.take(bytes))?;
        self.idle_bytes -= capacity;
        self.lend(address, capacity);
        Some(address)
    }

    /// Notes a block that is now in use.
    pub(super) fn lend(&mut self, address: Address, capacity: usize) {
        self.lent.insert(address.0.addr(), capacity);
        self.lent_bytes += capacity;
        self.most_lent_bytes = self.most_lent_bytes.max(self.lent_bytes);
    }

    /// Takes back a block that has no use after the work that `queue` has so far.
    pub(super) fn release(&mut self, queue: Owner, address: Address) {
        if let Some(capacity) = self.lent.remove(&address.0.addr()) {
            self.lent_bytes -= capacity;
            self.idle_bytes += capacity;
            self.pending.entry(queue).or_default().0.insert((capacity, address.0.addr()), address);
        }
    }

    /// What `queue` has released so far, to be given back to [`settle`](Self::settle) or
    /// [`retire`](Self::retire).
    pub(super) fn take_pending(&mut self, queue: Owner) -> Blocks {
        self.pending.remove(&queue).unwrap_or_default()
    }

    /// Offers every queue these blocks, which no work uses any more.
    pub(super) fn settle(&mut self, blocks: Blocks) {
        self.free.0.extend(blocks.0);
    }

    /// Offers every queue these blocks from `last_use` on.
    pub(super) fn retire(&mut self, last_use: Milestone, blocks: Blocks) {
        if !blocks.0.is_empty() {
            self.retiring.push((last_use, blocks));
        }
    }

    /// Whether more is idle than was ever in use at once, and than an eighth of the device. Blocks
    /// are never joined, so requests that keep growing would otherwise fill it.
    pub(super) fn is_wasteful(&self, device_bytes: u64) -> bool {
        self.idle_bytes > self.most_lent_bytes && self.idle_bytes as u64 > device_bytes / 8
    }

    /// Removes all idle blocks, some of which work may still use.
    pub(super) fn take_idle(&mut self) -> Vec<Address> {
        let pending = std::mem::take(&mut self.pending).into_values();
        let retiring = self.retiring.drain(..).map(|(_, blocks)| blocks);
        let all = pending.chain(retiring).chain([std::mem::take(&mut self.free)]);
        let mut addresses = Vec::new();
        for ((capacity, _), address) in all.flat_map(|blocks| blocks.0) {
            self.idle_bytes -= capacity;
            addresses.push(address);
        }
        addresses
    }
}
