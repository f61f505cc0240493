//! What the queues of one device share.

use super::cache::Cache;
use super::stream::Milestone;
use super::{Inner, Queue};
use crate::raw::Memory;
use crate::{Backend, Device, Result, lock};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

/// Fault words are allocated this many at a time, because pinning memory is slow.
const WORDS_PER_PAGE: usize = 1024;

/// A fault word, and the numbers that go with its code.
pub(super) type FaultRecord = [AtomicU32; simt::Fault::RECORD_WORDS];

/// Fault words that no queue has.
#[derive(Default)]
struct SpareWords {
    free: Vec<&'static FaultRecord>,
    /// Each with the point after which no kernel can write it.
    retiring: Vec<(&'static FaultRecord, Milestone)>,
}

#[derive(Default)]
pub(crate) struct Family {
    queues: Mutex<BTreeMap<u64, Weak<Inner>>>,
    spare_words: Mutex<SpareWords>,
    pub(super) cache: Mutex<Cache>,
}

impl Family {
    pub(super) fn add(&self, queue: &Queue) {
        lock(&self.queues).insert(queue.owner().0, Arc::downgrade(&queue.0));
    }

    /// Forgets a queue, without waiting for its work.
    pub(super) fn remove(&self, queue: &Inner) {
        lock(&self.queues).remove(&queue.owner.0);
        if let Some(last_use) = self.retire_word(queue, queue.fault_word) {
            let mut cache = lock(&self.cache);
            let blocks = cache.take_pending(queue.owner);
            cache.retire(last_use, blocks);
        }
    }

    /// Takes back a word that `queue`'s work so far may write. On a GPU, returns the end of that work.
    pub(super) fn retire_word(
        &self,
        queue: &Inner,
        word: &'static FaultRecord,
    ) -> Option<Milestone> {
        if matches!(queue.device.backend(), Backend::Cpu | Backend::Sim) {
            self.free_word(&queue.device, word);
            return None;
        }
        // A graph of the stream's owner may write the word at any time.
        if queue.is_capturing() {
            return None;
        }
        let last_use = queue.stream.milestone().ok()?;
        lock(&self.spare_words).retiring.push((word, last_use.clone()));
        Some(last_use)
    }

    /// Takes back a word that no kernel can still write.
    pub(super) fn free_word(&self, device: &Device, word: &'static FaultRecord) {
        lock(self.spare_words(device)).free.push(word);
    }

    pub(super) fn queues(&self) -> Vec<Arc<Inner>> {
        lock(&self.queues).values().filter_map(Weak::upgrade).collect()
    }

    /// Simulators come and go, and pages are never freed, so they use the CPU's.
    fn spare_words(&self, device: &Device) -> &Mutex<SpareWords> {
        match device.backend() {
            Backend::Sim => &Backend::Cpu.devices()[0].family().spare_words,
            _ => &self.spare_words,
        }
    }

    pub(super) fn take_fault_word(&self, device: &Device) -> Result<&'static FaultRecord> {
        let (driver, mut spare) = (device.driver(), lock(self.spare_words(device)));
        let SpareWords { free, retiring } = &mut *spare;
        free.extend(retiring.extract_if(.., |(_, last_use)| last_use.is_reached()).map(|it| it.0));
        if let Some(word) = spare.free.pop() {
            word.iter().for_each(|word| word.store(0, Relaxed));
            return Ok(word);
        }
        let bytes = WORDS_PER_PAGE * size_of::<FaultRecord>();
        let page = driver.allocate(Memory::Pinned, bytes)?;
        let page = page.ok_or_else(|| device.out_of_memory(bytes as u128))?.0.cast::<FaultRecord>();
        // SAFETY: the page is host memory for this many words, and is never freed.
        let words = unsafe {
            page.write_bytes(0, WORDS_PER_PAGE);
            std::slice::from_raw_parts(page, WORDS_PER_PAGE)
        };
        spare.free.extend(&words[1..]);
        Ok(&words[0])
    }
}
