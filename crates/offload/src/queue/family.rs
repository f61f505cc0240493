//! What the queues of one device share.

use super::{Inner, Queue};
use crate::raw::{self, Memory};
use crate::{Backend, Device, Result, lock};
use std::collections::{BTreeMap, VecDeque};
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
    /// Each with the event after which no kernel can write it, oldest first.
    retiring: VecDeque<(&'static FaultRecord, raw::Event)>,
}

#[derive(Default)]
pub(crate) struct Family {
    queues: Mutex<BTreeMap<u64, Weak<Inner>>>,
    spare_words: Mutex<SpareWords>,
}

impl Family {
    pub(super) fn add(&self, queue: &Queue) {
        lock(&self.queues).insert(queue.owner().0, Arc::downgrade(&queue.0));
    }

    /// Forgets a queue, without waiting for its work.
    pub(super) fn remove(&self, queue: &Inner) {
        lock(&self.queues).remove(&queue.owner.0);
        let (word, spare) = (queue.fault_word, self.spare_words(&queue.device));
        match queue.device.backend() {
            Backend::Cpu | Backend::Sim => lock(spare).free.push(word),
            // A graph of the stream's owner may write the word at any time.
            _ if queue.is_capturing() => {}
            _ => {
                // SAFETY: the stream outlives the queue.
                if let Ok(last_use) = unsafe { queue.device.driver().record(queue.stream, false) } {
                    lock(spare).retiring.push_back((word, last_use));
                }
            }
        }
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
        // SAFETY: an event in the list is this driver's, and leaves the list as it is destroyed.
        unsafe {
            let is_over = |&mut (_, event): &mut _| driver.is_complete(event).unwrap_or(false);
            while let Some((word, last_use)) = spare.retiring.pop_front_if(is_over) {
                spare.free.push(word);
                driver.destroy_event(last_use)?;
            }
        }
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
