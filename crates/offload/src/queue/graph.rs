//! Recording a queue's work once, to run it many times.

use super::Queue;
use crate::{Error, Result, lock, raw};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

/// Captured work, which costs about one launch to enqueue again.
#[derive(Debug)]
pub struct Graph {
    queue: Queue,
    /// Drivers do not let two threads use one graph at once.
    handle: Mutex<raw::Graph>,
}

impl Queue {
    /// Records the launches, copies and fills that `enqueue` makes on this queue, and runs none.
    ///
    /// Meanwhile the queue refuses what a graph cannot hold: allocation, pooled scratch, events,
    /// transfers from or to the host, and synchronisation. The CPU cannot capture.
    ///
    /// # Safety
    /// No other thread may use the queue meanwhile. At each [replay](Graph::replay), the memory and
    /// kernels that the work uses must be alive and still this queue's, and could be borrowed as
    /// they were here.
    pub unsafe fn capture<E: From<Error>>(
        &self,
        enqueue: impl FnOnce() -> Result<(), E>,
    ) -> Result<Graph, E> {
        self.0.refuse_in_capture("start another capture")?;
        {
            let _gate = lock(&self.0.capture_gate);
            // SAFETY: the stream outlives the queue.
            self.0.stream.with(|driver, stream| unsafe { driver.begin_capture(stream) })?;
            self.0.is_capturing.store(true, Relaxed);
        }
        let enqueued = panic::catch_unwind(AssertUnwindSafe(enqueue));
        // SAFETY: as above.
        let handle = self.0.stream.with(|driver, stream| unsafe { driver.end_capture(stream) });
        self.0.is_capturing.store(false, Relaxed);
        self.0.release_deferred();

        let graph = handle.map(|handle| Graph { queue: self.clone(), handle: handle.into() });
        enqueued.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        Ok(graph?)
    }
}

impl Graph {
    /// Enqueues the work on the queue that captured it.
    pub fn replay(&self) -> Result<()> {
        self.queue.0.refuse_in_capture("replay a graph")?;
        // SAFETY: both handles are alive, and whoever captured the work vouched for its memory.
        self.queue
            .0
            .stream
            .with(|driver, stream| unsafe { driver.replay(stream, *lock(&self.handle)) })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: this is the handle's last use.
        _ = unsafe { self.queue.driver().destroy_graph(*lock(&self.handle)) };
    }
}
