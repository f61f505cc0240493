//! Lengths that only the device knows, and faults that only it can find.

use super::Indices;
use crate::source::Source;
use simt::{Fault, Global};

/// How many items of its buffers a call covers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Length {
    /// One number holding the length, or nothing to cover the whole buffers.
    pub held: Indices,
    /// The queue's fault word, and the numbers that follow it.
    pub fault: Global<u32>,
}

impl Length {
    /// How many of `capacity` items are covered. A length past the end is reported, and covers none.
    #[inline(always)]
    pub fn resolve(self, capacity: usize) -> usize {
        if self.held.is_empty() {
            return capacity;
        }
        let len = self.held.read(0);
        if len <= capacity {
            return len;
        }
        if simt::block_index() == 0 && simt::thread_index() == 0 {
            self.report(Fault::LengthExceedsCapacity);
        }
        0
    }

    /// The items covered.
    #[inline(always)]
    pub fn of<S: Source>(self, items: S) -> S {
        items.slice(0, self.resolve(items.len()))
    }

    /// Makes the queue's next synchronisation fail.
    #[inline(always)]
    pub fn report(self, fault: Fault) {
        self.fault.store(0, fault as u32);
    }

    /// How many of `results` an output of `room` items keeps. If that is not all, it reports both
    /// numbers. One thread of a launch calls it.
    #[inline(always)]
    pub fn fit(self, results: usize, room: usize) -> usize {
        if results > room {
            let store = |word: usize, number: u64| {
                self.fault.store(word, number as u32);
                self.fault.store(word + 1, (number >> 32) as u32);
            };
            store(1, results as u64);
            store(3, room as u64);
            self.report(Fault::OutputTooShort);
        }
        results.min(room)
    }
}
