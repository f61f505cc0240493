//! Points in a queue's order.

use super::Queue;
use crate::{Backend, Device, Result, raw};
use std::time::Duration;

/// A point in a queue's order, which completes when the work before it has run.
#[derive(Debug)]
pub struct Event {
    device: Device,
    handle: raw::Event,
}

impl Queue {
    /// Marks the end of the work enqueued so far.
    pub fn record(&self) -> Result<Event> {
        self.0.refuse_in_capture("record an event")?;
        // SAFETY: the stream outlives the queue.
        let handle = unsafe { self.driver().record(self.0.stream, true) }?;
        Ok(Event { device: self.device().clone(), handle })
    }

    /// Makes later work wait for `event`. The caller waits too only if it is of another back end.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.0.refuse_in_capture("wait for an event")?;
        match (self.device().backend(), event.device.backend()) {
            // SAFETY: both handles are alive, and of one back end.
            (Backend::Cuda, Backend::Cuda) | (Backend::Hip, Backend::Hip) => unsafe {
                self.driver().wait(self.0.stream, event.handle)
            },
            _ => event.synchronize(),
        }
    }
}

impl Event {
    /// Whether it has completed.
    pub fn is_complete(&self) -> Result<bool> {
        // SAFETY: the handle lives until the drop.
        unsafe { self.device.driver().is_complete(self.handle) }
    }

    /// Waits for it to complete.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle lives until the drop.
        unsafe { self.device.driver().synchronize_event(self.handle) }
    }

    /// Waits for both events, and returns the time from `start` to this one by the device's clock.
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        self.device.check_owns("event", &start.device)?;
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: both handles are alive, and this device's.
        unsafe { self.device.driver().elapsed(start.handle, self.handle) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is the handle's last use.
        _ = unsafe { self.device.driver().destroy_event(self.handle) };
    }
}
