//! What happens before what, as the threads of one block know it.
//!
//! Each block has its own time, which ticks at every barrier, wave sync and release fence. Within
//! the block, an access is ordered before whatever follows a later barrier, or a later sync of its
//! wave. For other blocks, a release publishes four times: up to when it covers the reads of the
//! whole block, the writes of the whole block, the accesses of the thread's wave, and those of the
//! thread itself. The first two differ because a barrier does not wait for stores in flight.

use super::clock::Clock;
use crate::sim::MAX_THREADS;
use crate::wave::MIN_LANES;
use core::mem;
use std::vec::Vec;

const THREAD_BITS: u32 = MAX_THREADS.ilog2();
const MAX_WAVES: usize = MAX_THREADS as usize / MIN_LANES;

/// A thread's view of its own block at one moment.
#[derive(Clone, Copy)]
pub(in crate::sim) struct Now {
    pub(super) thread: u16,
    pub(super) time: u32,
    pub(super) last_barrier: u32,
    pub(super) last_wave_sync: u32,
    lanes: u16,
}

impl Now {
    #[inline(always)]
    pub(super) fn share_a_wave(self, one: u16, another: u16) -> bool {
        one ^ another < self.lanes
    }
}

/// Who made an access to global memory, and when.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    /// The block's place in the order of starting, from 1; 0 if there was no access.
    pub(super) serial: u32,
    time_and_thread: u32,
}

impl Stamp {
    pub(super) fn thread(self) -> u32 {
        self.time_and_thread % MAX_THREADS
    }
}

/// What a thread has learnt of other blocks, and has to tell them.
#[derive(Clone, Default)]
pub(in crate::sim) struct Knowledge {
    /// Carried by the atomic writes that it saw, and waiting for an acquire fence.
    pub(super) seen: Clock,
    acquired: Clock,
    /// As of its last release fence; its atomic writes carry this.
    pub(super) released: Clock,
    /// Whether it has written global memory since that fence.
    pub(in crate::sim) has_stores_in_flight: bool,
}

/// How another block's access stands to what a thread does now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ordering {
    /// It happened before, or there was none.
    Before,
    /// Only a barrier led from it to its block's release. That is enough for a read, not a write.
    ByBarrierAlone,
    Concurrent,
}

pub(in crate::sim) struct Order {
    serial: u32,
    time: u32,
    last_barrier: u32,
    /// The last barrier at which no thread had stores in flight.
    last_drained_barrier: u32,
    last_wave_sync: [u32; MAX_WAVES],
    wave_shift: u32,
    key_bits: u32,
    pub(in crate::sim) threads: Vec<Knowledge>,
    /// Whether a thread has acquired anything since the last barrier.
    has_news: bool,
}

impl Order {
    pub(in crate::sim) fn new(blocks: u32, threads: u32, lanes: u32) -> Self {
        Self {
            serial: 0,
            time: 1,
            last_barrier: 1,
            last_drained_barrier: 1,
            last_wave_sync: [0; MAX_WAVES],
            wave_shift: lanes.ilog2(),
            key_bits: u32::BITS - blocks.leading_zeros() + THREAD_BITS + 1,
            threads: std::vec![Knowledge::default(); threads as usize],
            has_news: false,
        }
    }

    /// Begins again, for the block that is the `serial`th to start.
    pub(in crate::sim) fn restart(&mut self, serial: u32) {
        (self.serial, self.time, self.last_barrier, self.has_news) = (serial, 1, 1, false);
        self.last_drained_barrier = 1;
        self.last_wave_sync.fill(0);
        self.threads.fill_with(Knowledge::default);
    }

    fn tick(&mut self) -> u32 {
        self.time = self.time.saturating_add(1);
        self.time
    }

    #[inline(always)]
    fn wave_of(&self, thread: u32) -> usize {
        (thread >> self.wave_shift) as usize % MAX_WAVES
    }

    #[inline(always)]
    pub(in crate::sim) fn now(&self, thread: u32) -> Now {
        Now {
            thread: thread as u16,
            time: self.time,
            last_barrier: self.last_barrier,
            last_wave_sync: self.last_wave_sync[self.wave_of(thread)],
            lanes: 1 << self.wave_shift,
        }
    }

    /// A time too late to fit is stamped as earlier, which can hide a race but not invent one.
    #[inline(always)]
    pub(super) fn stamp(&self, thread: u32) -> Stamp {
        let time = self.time.min(u32::MAX >> THREAD_BITS);
        Stamp { serial: self.serial, time_and_thread: time << THREAD_BITS | thread }
    }

    pub(in crate::sim) fn sync_block(&mut self) {
        self.last_barrier = self.tick();
        if !self.threads.iter().any(|thread| thread.has_stores_in_flight) {
            self.last_drained_barrier = self.last_barrier;
        }
        if mem::take(&mut self.has_news) {
            pool(&mut self.threads);
        }
    }

    pub(in crate::sim) fn sync_wave(&mut self, thread: u32) {
        let wave = self.wave_of(thread);
        self.last_wave_sync[wave] = self.tick();
        if self.has_news
            && let Some(lanes) = self.threads.chunks_mut(1 << self.wave_shift).nth(wave)
        {
            pool(lanes);
        }
    }

    /// The clock keys of a block's reads and of its writes, of a thread's wave, and of the thread.
    fn keys(&self, serial: u32, thread: u32) -> [u64; 4] {
        let block = u64::from(serial) << (THREAD_BITS + 1);
        [0, 1, 2 + self.wave_of(thread) as u64, u64::from(MAX_THREADS + thread)]
            .map(|at| block + at)
    }

    pub(in crate::sim) fn release(&mut self, thread: u32) {
        let wave_synced = self.last_wave_sync[self.wave_of(thread)].max(self.last_barrier);
        let times = [self.last_barrier, self.last_drained_barrier, wave_synced, self.tick()];
        let entries = self.keys(self.serial, thread).into_iter().zip(times);
        let knowledge = &mut self.threads[thread as usize];
        knowledge.has_stores_in_flight = false;
        knowledge.released = entries.fold(knowledge.acquired.clone(), |clock, (key, time)| {
            if clock.get(key) < time {
                clock.join(&Clock::single(key, self.key_bits, time))
            } else {
                clock
            }
        });
    }

    pub(in crate::sim) fn acquire(&mut self, thread: u32) {
        let knowledge = &mut self.threads[thread as usize];
        self.has_news |= !knowledge.seen.is_empty();
        knowledge.acquired = knowledge.acquired.join(&mem::take(&mut knowledge.seen));
    }

    #[inline(always)]
    pub(super) fn ordering(&self, thread: u32, earlier: Stamp) -> Ordering {
        if earlier.serial == 0 {
            return Ordering::Before;
        }
        if earlier.serial == self.serial {
            let (time, other) = (earlier.time_and_thread >> THREAD_BITS, earlier.thread());
            let wave = self.wave_of(thread);
            let is_synced = wave == self.wave_of(other) && time < self.last_wave_sync[wave];
            if other == thread || time < self.last_barrier || is_synced {
                return Ordering::Before;
            }
        }
        self.acquired_ordering(thread, earlier)
    }

    fn acquired_ordering(&self, thread: u32, earlier: Stamp) -> Ordering {
        let acquired = &self.threads[thread as usize].acquired;
        let time = earlier.time_and_thread >> THREAD_BITS;
        let covers = |key| time < acquired.get(key);
        let [reads, others @ ..] = self.keys(earlier.serial, earlier.thread());
        if others.into_iter().any(covers) {
            Ordering::Before
        } else if covers(reads) {
            Ordering::ByBarrierAlone
        } else {
            Ordering::Concurrent
        }
    }
}

/// Gives each of `threads` what any of them has acquired.
fn pool(threads: &mut [Knowledge]) {
    let all = threads.iter().fold(Clock::default(), |all, thread| all.join(&thread.acquired));
    threads.iter_mut().for_each(|thread| thread.acquired = all.clone());
}
