//! Points in a queue's order.

use super::Queue;
use crate::{Backend, Result, raw};
use std::time::Duration;

/// A point in a queue's order, which completes when the work before it has run.
#[derive(Debug)]
pub struct Event {
    /// HIP reads an event's stream whenever the event is used.
    queue: Queue,
    handle: raw::Event,
}

impl Queue {
    /// Marks the end of the work enqueued so far.
    pub fn record(&self) -> Result<Event> {
        self.0.refuse_in_capture("record an event")?;
        if self.device().backend() == Backend::Hip && self.0.stream.is_per_thread() {
            // That stream ends with its thread, which the event could outlive.
            self.0.drain()?;
            return self.device().queue()?.record();
        }
        // SAFETY: the stream outlives the queue.
        let handle = self.0.stream.with(|driver, stream| unsafe { driver.record(stream, true) })?;
        Ok(Event { queue: self.clone(), handle })
    }

    /// Makes later work wait for `event`. The caller waits too only if it is of another back end.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.0.refuse_in_capture("wait for an event")?;
        match (self.device().backend(), event.queue.device().backend()) {
            (Backend::Cuda, Backend::Cuda) | (Backend::Hip, Backend::Hip) => {
                // SAFETY: both handles are alive, and of one back end.
                self.0.stream.with(|driver, stream| unsafe { driver.wait(stream, event.handle) })
            }
            _ => event.synchronize(),
        }
    }
}

impl Event {
    /// Whether it has completed.
    pub fn is_complete(&self) -> Result<bool> {
        // SAFETY: the handle lives until the drop.
        unsafe { self.queue.driver().is_complete(self.handle) }
    }

    /// Waits for it to complete.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle lives until the drop.
        unsafe { self.queue.driver().synchronize_event(self.handle) }
    }

    /// Waits for both events, and returns the time from `start` to this one by the device's clock.
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        self.queue.device().check_owns("event", start.queue.device())?;
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: both handles are alive, and this device's.
        unsafe { self.queue.driver().elapsed(start.handle, self.handle) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is the handle's last use.
        _ = unsafe { self.queue.driver().destroy_event(self.handle) };
    }
}
