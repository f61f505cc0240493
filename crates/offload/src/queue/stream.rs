//! The stream beneath a queue: offload's own, or another library's.

use crate::raw::{self, Driver};
use crate::{Backend, Device, Result, lock};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

/// `CU_STREAM_LEGACY` and `hipStreamLegacy`.
const LEGACY: usize = 1;
/// `CU_STREAM_PER_THREAD` and `hipStreamPerThread`.
const PER_THREAD: usize = 2;

pub(super) struct Stream {
    device: Device,
    handle: raw::Stream,
    kind: Kind,
}

enum Kind {
    Owned,
    Borrowed,
    /// The handle means another stream on each thread. This is the thread that used it last.
    PerThread(Mutex<ThreadId>),
}

impl Stream {
    pub(super) fn create(device: &Device) -> Result<Self> {
        let handle = device.driver().create_stream()?;
        Ok(Self { device: device.clone(), handle, kind: Kind::Owned })
    }

    /// # Safety
    /// The stream must be the device's, and outlive the result.
    pub(super) unsafe fn borrow(device: &Device, handle: raw::Stream) -> Self {
        let (handle, kind) = match handle.0.addr() {
            PER_THREAD => (handle, Kind::PerThread(thread::current().id().into())),
            // Null is the same stream, and HIP crashes on waiting for an event of this handle.
            LEGACY if device.backend() == Backend::Hip => (raw::Stream::default(), Kind::Borrowed),
            _ => (handle, Kind::Borrowed),
        };
        Self { device: device.clone(), handle, kind }
    }

    pub(super) fn is_borrowed(&self) -> bool {
        !matches!(self.kind, Kind::Owned)
    }

    pub(super) fn is_per_thread(&self) -> bool {
        matches!(self.kind, Kind::PerThread(_))
    }

    /// The handle, for what does not depend on the queue's order.
    pub(super) fn handle(&self) -> raw::Stream {
        self.handle
    }

    /// Calls the driver with a live handle whose work comes after all the queue's work so far.
    #[inline]
    pub(super) fn with<T>(
        &self,
        call: impl FnOnce(&dyn Driver, raw::Stream) -> Result<T>,
    ) -> Result<T> {
        let driver = self.device.driver();
        let Kind::PerThread(last_user) = &self.kind else { return call(driver, self.handle) };
        let (mut last_user, user) = (lock(last_user), thread::current().id());
        if *last_user != user {
            // No call reaches another thread's default stream but this one.
            driver.synchronize()?;
            *last_user = user;
        }
        call(driver, self.handle)
    }

    /// The end of the work enqueued so far.
    pub(super) fn milestone(&self) -> Result<Milestone> {
        let milestone = Milestone(Arc::default());
        let is_reached = milestone.0.clone();
        let reach = move || is_reached.store(true, Ordering::Release);
        // SAFETY: `with` gives a live handle, and the function only stores a flag.
        self.with(|driver, stream| unsafe {
            if !driver.is_idle(stream)? {
                return driver.call_host(stream, Box::new(reach));
            }
            reach();
            Ok(())
        })?;
        Ok(milestone)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if !self.is_borrowed() {
            // SAFETY: the stream is ours, and this is its last use.
            _ = unsafe { self.device.driver().destroy_stream(self.handle) };
        }
    }
}

/// A point in a stream's order that may be asked about after the stream is gone. An event may not:
/// from ROCm 6.2 on, querying it reads the freed stream.
#[derive(Clone)]
pub(super) struct Milestone(Arc<AtomicBool>);

impl Milestone {
    pub(super) fn is_reached(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}
