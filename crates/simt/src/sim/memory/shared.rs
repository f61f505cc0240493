//! A block's workgroup memory, checked for races and for reads of what nothing wrote.

use super::order::Now;
use super::page::{self, PAGE_BYTES, Page};
use crate::VECTOR_BYTES;
use crate::arch::Vector;
use crate::sim::report::{Checked, boxed};
use crate::sim::{AccessKind, Kind};
use core::mem::MaybeUninit;
use std::vec::Vec;

/// A NaN as any float, and a wild index as any integer.
const POISON: u8 = 0xff;

/// The time of a write that a copy has yet to make.
const IN_FLIGHT: u32 = u32::MAX;

/// Stands for all accesses of one kind since the last barrier.
///
/// Two threads are enough: whoever is ordered after two of different waves, or after two of one
/// wave that did not sync in between, is ordered after all the rest.
#[derive(Clone, Copy, Default)]
struct Accesses {
    /// Of the latest; 0 if there was none.
    time: u32,
    threads: [u16; 2],
}

impl Accesses {
    fn only(thread: u16, time: u32) -> Self {
        Self { time, threads: [thread; 2] }
    }

    /// A thread whose access is not ordered before `now`.
    #[inline(always)]
    fn unordered(self, now: Now) -> Option<u16> {
        if self.time < now.last_barrier {
            return None;
        }
        let synced = self.time < now.last_wave_sync;
        let ordered = |other| other == now.thread || synced && now.share_a_wave(other, now.thread);
        self.threads.into_iter().find(|&other| !ordered(other))
    }

    #[inline(always)]
    fn add(&mut self, now: Now) {
        let [one, another] = self.threads;
        match self.unordered(now) {
            None => *self = Self::only(now.thread, now.time),
            Some(other) if now.share_a_wave(one, another) => {
                *self = Self { time: now.time, threads: [other, now.thread] };
            }
            Some(_) => {}
        }
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Accesses,
    reads: Accesses,
    atomics: Accesses,
    atomic_reads: Accesses,
}

impl History {
    #[inline(always)]
    fn access(&mut self, access: AccessKind, offset: usize, now: Now) -> Checked {
        if self.write.time == IN_FLIGHT {
            let other_thread = self.write.threads[0].into();
            return Err(boxed(Kind::CopyInFlight { offset, other_thread }));
        }
        if self.write.time == 0 && access != AccessKind::Write {
            return Err(boxed(Kind::Uninitialized { offset }));
        }
        for &other_access in access.rivals() {
            let others = match other_access {
                AccessKind::Read => self.reads,
                AccessKind::Write => self.write,
                AccessKind::AtomicWrite => self.atomics,
                AccessKind::AtomicRead => self.atomic_reads,
            };
            if let Some(other_thread) = others.unordered(now).map(u32::from) {
                return Err(boxed(Kind::SharedRace { offset, access, other_access, other_thread }));
            }
        }
        match access {
            AccessKind::Read => self.reads.add(now),
            AccessKind::Write => self.write = Accesses::only(now.thread, now.time),
            AccessKind::AtomicRead => self.atomic_reads.add(now),
            AccessKind::AtomicWrite => self.atomics.add(now),
        }
        Ok(())
    }
}

pub(in crate::sim) struct SharedMemory {
    vectors: Vec<MaybeUninit<Vector>>,
    bytes: usize,
    pages: Vec<Page<History>>,
}

impl SharedMemory {
    pub(in crate::sim) fn new(bytes: usize) -> Self {
        Self {
            vectors: std::vec![MaybeUninit::uninit(); bytes.div_ceil(VECTOR_BYTES)],
            bytes,
            pages: std::vec![Page::default(); bytes.div_ceil(PAGE_BYTES)],
        }
    }

    #[inline(always)]
    pub(in crate::sim) fn start(&mut self) -> *mut u8 {
        self.vectors.as_mut_ptr().cast()
    }

    /// Makes it as a new block finds it.
    pub(in crate::sim) fn poison(&mut self) {
        // SAFETY: `vectors` spans at least `bytes`.
        unsafe { self.start().write_bytes(POISON, self.bytes) };
        self.pages.iter_mut().for_each(Page::clear);
    }

    #[inline(always)]
    pub(in crate::sim) fn access(
        &mut self,
        access: AccessKind,
        address: usize,
        bytes: usize,
        now: Now,
    ) -> Checked {
        let offset = address.wrapping_sub(self.start().addr());
        let needed = offset.saturating_add(bytes);
        if needed > self.bytes {
            return Err(boxed(Kind::SharedNotProvided { needed, provided: self.bytes }));
        }
        let page = self.pages.get_mut(offset / PAGE_BYTES);
        match page.and_then(|page| page.single(offset % PAGE_BYTES, bytes)) {
            Some(history) => history.access(access, offset, now),
            None => self.access_each(access, offset, bytes, now),
        }
    }

    #[inline(never)]
    fn access_each(
        &mut self,
        access: AccessKind,
        offset: usize,
        bytes: usize,
        now: Now,
    ) -> Checked {
        for (page, bytes) in page::split(offset, bytes) {
            for (byte, history) in self.pages[page].exactly(bytes) {
                history.access(access, page * PAGE_BYTES + byte, now)?;
            }
        }
        Ok(())
    }

    /// Bars the bytes at `address`, which have just passed as a write, until [`Self::end_copy`].
    pub(in crate::sim) fn begin_copy(&mut self, address: usize, bytes: usize, thread: u32) {
        self.set_write(address, bytes, Accesses::only(thread as u16, IN_FLIGHT));
    }

    pub(in crate::sim) fn end_copy(&mut self, address: usize, bytes: usize, now: Now) {
        self.set_write(address, bytes, Accesses::only(now.thread, now.time));
    }

    fn set_write(&mut self, address: usize, bytes: usize, write: Accesses) {
        for (page, bytes) in page::split(address - self.start().addr(), bytes) {
            self.pages[page].exactly(bytes).for_each(|(_, history)| history.write = write);
        }
    }
}
