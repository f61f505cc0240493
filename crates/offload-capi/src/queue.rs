//! Queues, events and host functions.

use crate::info::Value;
use crate::library::{Handle, Library};
use crate::result::{Code, Result, not_null};
use offload::Device;
use offload::raw::{self, Address};
use std::ffi::c_void;
use std::sync::Arc;

pub(crate) struct Queue {
    pub(crate) device: Device,
    device_handle: Handle,
    pub(crate) stream: raw::Stream,
}

impl Queue {
    pub(crate) fn new(device: Device, device_handle: Handle) -> Result<Self> {
        Ok(Self { stream: device.driver().create_stream()?, device, device_handle })
    }

    pub(crate) fn synchronize(&self) -> Result {
        // SAFETY: the stream lives until the drop.
        Ok(unsafe { self.device.driver().synchronize_stream(self.stream) }?)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: this is the stream's last use.
        _ = unsafe { self.device.driver().destroy_stream(self.stream) };
    }
}

pub(crate) struct Event {
    device: Device,
    queue: Handle,
    /// HIP reads an event's stream whenever the event is used, so a destroyed queue's stays.
    _stream: Arc<Queue>,
    event: raw::Event,
}

impl Event {
    fn synchronize(&self) -> Result {
        // SAFETY: the event lives until the drop.
        Ok(unsafe { self.device.driver().synchronize_event(self.event) }?)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is the event's last use.
        _ = unsafe { self.device.driver().destroy_event(self.event) };
    }
}

impl Library {
    /// A queue that the caller may leave out.
    pub(crate) fn optional_queue(&self, queue: Handle) -> Result<Option<Arc<Queue>>> {
        (queue != Handle::NULL).then(|| self.queues.get(queue)).transpose()
    }

    pub(crate) unsafe fn create_queue(&self, device: Handle, queue: *mut Handle) -> Result {
        not_null!(device, queue);
        queue.write(self.queues.add(self.devices.get(device)?.queue(device)?));
        Ok(())
    }

    pub(crate) fn destroy_queue(&self, queue: Handle) -> Result {
        not_null!(queue);
        self.queues.remove(queue).map(drop)
    }

    pub(crate) fn sync_queue(&self, queue: Handle) -> Result {
        not_null!(queue);
        self.queues.get(queue)?.synchronize()
    }

    pub(crate) fn queue_info(&self, queue: Handle, property: u32) -> Result<Value> {
        let queue = self.queues.get(queue)?;
        match property {
            0 => Ok(queue.device_handle.into()),
            // SAFETY: the stream lives as long as the queue.
            1 => Ok(unsafe { queue.device.driver().is_idle(queue.stream) }?.into()),
            _ => Code::not_one_of(property, "ol_queue_info_t"),
        }
    }

    pub(crate) unsafe fn wait_events(
        &self,
        queue: Handle,
        events: *const Handle,
        count: usize,
    ) -> Result {
        not_null!(queue, events);
        let queue = self.queues.get(queue)?;
        let events = (0..count).map(|index| {
            let event = events.add(index).read();
            not_null!(event);
            self.events.get(event)
        });
        for event in events.collect::<Result<Vec<_>>>()? {
            if event.device.backend() == queue.device.backend() {
                queue.device.driver().wait(queue.stream, event.event)?;
            } else {
                event.synchronize()?;
            }
        }
        Ok(())
    }

    pub(crate) unsafe fn launch_host_function(
        &self,
        queue: Handle,
        callback: Option<unsafe extern "C" fn(*mut c_void)>,
        data: *mut c_void,
    ) -> Result {
        not_null!(queue);
        let callback =
            callback.ok_or_else(|| Code::InvalidNullPointer.because("`callback` is null"))?;
        let (queue, data) = (self.queues.get(queue)?, Address(data));
        Ok(queue.device.driver().call_host(queue.stream, Box::new(move || callback({ data }.0)))?)
    }

    pub(crate) unsafe fn create_event(&self, queue: Handle, event: *mut Handle) -> Result {
        not_null!(queue, event);
        let stream = self.queues.get(queue)?;
        let device = stream.device.clone();
        let recorded = device.driver().record(stream.stream, false)?;
        event.write(self.events.add(Event { device, queue, _stream: stream, event: recorded }));
        Ok(())
    }

    pub(crate) fn destroy_event(&self, event: Handle) -> Result {
        not_null!(event);
        self.events.remove(event).map(drop)
    }

    pub(crate) fn sync_event(&self, event: Handle) -> Result {
        not_null!(event);
        self.events.get(event)?.synchronize()
    }

    pub(crate) fn event_info(&self, event: Handle, property: u32) -> Result<Value> {
        let event = self.events.get(event)?;
        match property {
            0 => Ok(event.queue.into()),
            // SAFETY: the driver's event lives as long as ours.
            1 => Ok(unsafe { event.device.driver().is_complete(event.event) }?.into()),
            _ => Code::not_one_of(property, "ol_event_info_t"),
        }
    }
}
