//! A word of host memory for a kernel's result, which then needs no copy.

use super::Queue;
use super::family::FaultRecord;
use crate::{Result, SliceMut};
use std::sync::atomic::Ordering::Relaxed;

/// A `u64`, zero at first, that the device maps. It is a spare fault record's memory.
///
/// Kernels should only store to it: loads cross the bus, and not every bus carries atomics.
#[doc(hidden)]
#[derive(Debug)]
pub struct HostWord {
    queue: Queue,
    record: &'static FaultRecord,
    may_be_written: bool,
}

impl Queue {
    /// A word for a result that the host is about to wait for.
    #[doc(hidden)]
    pub fn host_word(&self) -> Result<HostWord> {
        self.0.refuse_in_capture("copy to the host")?;
        let record = self.device().family().take_fault_word(self.device())?;
        Ok(HostWord { queue: self.clone(), record, may_be_written: false })
    }
}

impl HostWord {
    /// The first of the record's two halves that are aligned as one word.
    fn start(&self) -> usize {
        usize::from(!self.record.as_ptr().cast::<u64>().is_aligned())
    }

    /// The word, as an output on its queue.
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, u64> {
        self.may_be_written = true;
        let word = self.record[self.start()..].as_ptr().cast::<u64>().cast_mut();
        // SAFETY: the word is aligned, mapped and never freed. Nothing else gets its record until the
        // queue has passed every use.
        unsafe { SliceMut::from_raw_parts(&self.queue, word, 1) }
    }

    /// [Synchronises](Queue::synchronize), and reads the word.
    pub fn wait(&mut self) -> Result<u64> {
        self.queue.synchronize()?;
        self.may_be_written = false;
        Ok(bytemuck::cast([0, 1].map(|half| self.record[self.start() + half].load(Relaxed))))
    }
}

impl Drop for HostWord {
    fn drop(&mut self) {
        let (queue, family) = (&self.queue.0, self.queue.device().family());
        match self.may_be_written {
            true => drop(family.retire_word(queue, self.record)),
            false => family.free_word(&queue.device, self.record),
        }
    }
}
