//! Lengths that only the device knows.

use simt::{Fault, Global};

/// How many items of its buffers a call covers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Length {
    /// One word holding the length, or nothing to cover the whole buffers.
    pub held: Global<u64>,
    /// The queue's fault word.
    pub fault: Global<u32>,
}

impl Length {
    /// The items covered. A length past the end is reported, and covers none.
    #[inline(always)]
    pub fn of<T>(self, buffer: Global<T>) -> Global<T> {
        if self.held.is_empty() {
            return buffer;
        }
        let len = self.held.read(0) as usize;
        if len <= buffer.len() {
            return buffer.slice(0, len);
        }
        if simt::block_index() == 0 && simt::thread_index() == 0 {
            self.fault.store(0, Fault::LengthExceedsCapacity as u32);
        }
        buffer.slice(0, 0)
    }
}
