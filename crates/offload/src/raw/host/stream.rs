//! A stream on the host.
//!
//! Work runs at once on the caller's thread. Only something that must not block the caller (a host
//! function, or a wait for an unfinished event) starts a thread, which later work then queues for.

use crate::{Error, Result, lock};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

/// Work that can be captured and replayed.
pub(super) type Step = Arc<dyn Fn() -> Result<()> + Send + Sync>;

/// The streams that have a thread, destroyed or not.
static BUSY: Mutex<Vec<Arc<HostStream>>> = Mutex::new(Vec::new());

/// Waits for the work that any stream has put off.
pub(super) fn synchronize_all() {
    let busy = lock(&BUSY).clone();
    busy.iter().for_each(|stream| drop(stream.drained()));
}

#[derive(Default)]
pub(super) struct HostStream {
    state: Mutex<State>,
    drained: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    backlog: VecDeque<Box<dyn FnOnce() + Send>>,
    pub(super) has_worker: bool,
    pub(super) capture: Option<Vec<Step>>,
    /// As on a GPU, steps after a failed one do not run.
    failure: Option<Error>,
}

impl HostStream {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Runs `step` in order, or records it.
    pub(super) fn submit(self: &Arc<Self>, step: impl Fn() -> Result<()> + Send + Sync + 'static) {
        if let Some(steps) = &mut self.state().capture {
            return steps.push(Arc::new(step));
        }
        let stream = self.clone();
        self.in_order(move || {
            let has_failed = stream.state().failure.is_some();
            if !has_failed && let Err(error) = step() {
                stream.state().failure = Some(error);
            }
        });
    }

    /// Runs `work` now, unless earlier work is still to run.
    pub(super) fn in_order(&self, work: impl FnOnce() + Send + 'static) {
        let mut state = self.state();
        if state.has_worker {
            return state.backlog.push_back(Box::new(work));
        }
        drop(state);
        work();
    }

    /// Runs `work` in order on another thread.
    pub(super) fn defer(self: &Arc<Self>, work: Box<dyn FnOnce() + Send>) -> std::io::Result<()> {
        let mut state = self.state();
        if !state.has_worker {
            let stream = self.clone();
            std::thread::Builder::new()
                .name("offload-host".into())
                .spawn(move || stream.drain())?;
            state.has_worker = true;
            lock(&BUSY).push(self.clone());
        }
        state.backlog.push_back(work);
        Ok(())
    }

    fn drain(&self) {
        let mut state = self.state();
        while let Some(work) = state.backlog.pop_front() {
            drop(state);
            work();
            state = self.state();
        }
        state.has_worker = false;
        lock(&BUSY).retain(|stream| !std::ptr::eq(&**stream, self));
        self.drained.notify_all();
    }

    fn drained(&self) -> MutexGuard<'_, State> {
        let state = self.drained.wait_while(self.state(), |state| state.has_worker);
        state.unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn synchronize(&self) -> Result<()> {
        self.drained().failure.take().map_or(Ok(()), Err)
    }
}
