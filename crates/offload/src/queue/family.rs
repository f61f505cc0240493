//! What the queues of one device share.

use super::{Inner, Queue};
use crate::raw::{self, Memory};
use crate::{Backend, Device, Result, lock};
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

/// Fault words are allocated this many at a time, because pinning memory is slow.
const WORDS_PER_PAGE: usize = 1024;

/// Fault words that no queue has, each with the event after which no kernel can write it.
type SpareWords = VecDeque<(&'static AtomicU32, Option<raw::Event>)>;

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
        let last_use = match queue.device.backend() {
            Backend::Cpu | Backend::Sim => None,
            // A graph of the stream's owner may write the word at any time.
            _ if queue.is_capturing() => return,
            // SAFETY: the stream outlives the queue.
            _ => match unsafe { queue.device.driver().record(queue.stream, false) } {
                Ok(event) => Some(event),
                Err(_) => return,
            },
        };
        lock(self.spare_words(&queue.device)).push_back((queue.fault_word, last_use));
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

    pub(super) fn take_fault_word(&self, device: &Device) -> Result<&'static AtomicU32> {
        let (driver, mut spare) = (device.driver(), lock(self.spare_words(device)));
        // SAFETY: an event in the list is this driver's, and leaves the list as it is destroyed.
        unsafe {
            let is_free = |(_, last_use): &mut (_, Option<raw::Event>)| {
                last_use.is_none_or(|event| driver.is_complete(event).unwrap_or(false))
            };
            if let Some((word, last_use)) = spare.pop_front_if(is_free) {
                _ = last_use.map(|event| driver.destroy_event(event));
                word.store(0, Relaxed);
                return Ok(word);
            }
        }
        let bytes = WORDS_PER_PAGE * size_of::<u32>();
        let page = driver.allocate(Memory::Pinned, bytes)?;
        let page = page.ok_or_else(|| device.out_of_memory(bytes as u128))?.0.cast::<AtomicU32>();
        // SAFETY: the page is host memory for this many words, and is never freed.
        let words = unsafe {
            page.write_bytes(0, WORDS_PER_PAGE);
            std::slice::from_raw_parts(page, WORDS_PER_PAGE)
        };
        words[1..].iter().for_each(|word| spare.push_front((word, None)));
        Ok(&words[0])
    }
}
