//! Streams, events and graphs.

use super::{
    CAPTURE_UNSUPPORTED, Driver, INVALID_CONTEXT, INVALID_HANDLE, NOT_READY, Result, export, put,
    require,
};
use std::collections::VecDeque;
use std::sync::Arc;

pub(super) type Work = Arc<dyn Fn(&mut Driver) -> Result + Send + Sync>;

#[derive(Default)]
pub(super) struct Stream {
    device: i32,
    pending: VecDeque<Work>,
    finished: usize,
    capture: Option<Vec<Work>>,
}

/// A stream, and how much of its work comes first.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark(usize, usize);

#[derive(Clone, Copy, Default)]
pub(super) struct Event {
    mark: Option<Mark>,
    /// Whether its stream was named as [`LEGACY`].
    is_legacy: bool,
}

// The handles of default streams, besides null.
const LEGACY: usize = 1;
pub(super) const PER_THREAD: usize = 2;

impl Driver {
    fn create_stream(&mut self) -> Result<usize> {
        let (device, handle) = (self.device()?, self.handle());
        self.streams.insert(handle, Stream { device, ..Stream::default() });
        Ok(handle)
    }

    /// The stream that `handle` means on this thread.
    fn resolve(&mut self, handle: usize) -> Result<usize> {
        if handle > PER_THREAD {
            return Ok(handle);
        }
        let key = (self.device()?, (handle == PER_THREAD).then(|| std::thread::current().id()));
        if !self.default_streams.contains_key(&key) {
            let stream = self.create_stream()?;
            self.default_streams.insert(key, stream);
        }
        Ok(self.default_streams[&key])
    }

    fn stream(&mut self, handle: usize) -> Result<&mut Stream> {
        let (device, handle) = (self.device()?, self.resolve(handle)?);
        let stream = self.streams.get_mut(&handle).ok_or(INVALID_HANDLE)?;
        require(stream.device == device, INVALID_CONTEXT)?;
        Ok(stream)
    }

    /// Checks that the stream is not being captured.
    pub(super) fn running(&mut self, handle: usize) -> Result {
        require(self.stream(handle)?.capture.is_none(), CAPTURE_UNSUPPORTED)
    }

    pub(super) fn enqueue(
        &mut self,
        handle: usize,
        work: impl Fn(&mut Self) -> Result + Send + Sync + 'static,
    ) -> Result {
        match self.stream(handle)? {
            Stream { capture: Some(graph), .. } => graph.push(Arc::new(work)),
            Stream { pending, .. } => pending.push_back(Arc::new(work)),
        }
        Ok(())
    }

    fn end(&mut self, handle: usize) -> Result<Mark> {
        let handle = self.resolve(handle)?;
        self.running(handle)?;
        let stream = self.stream(handle)?;
        Ok(Mark(handle, stream.finished + stream.pending.len()))
    }

    fn event(&mut self, handle: usize) -> Result<Mark> {
        let mark = self.events.get(&handle).ok_or(INVALID_HANDLE)?.mark;
        if mark.is_some_and(|Mark(stream, _)| !self.streams.contains_key(&stream)) {
            self.fatal_on_hip("an event is used after its stream was destroyed (ROCm/clr#157)")?;
        }
        Ok(mark.unwrap_or_default())
    }

    /// Runs work up to the mark, and says whether there was none.
    fn run_to(&mut self, Mark(handle, count): Mark) -> Result<bool> {
        let mut was_done = true;
        while let Some(stream) =
            self.streams.get_mut(&handle).filter(|stream| stream.finished < count)
        {
            stream.finished += 1;
            let work = stream.pending.pop_front().unwrap();
            work(self).inspect_err(|&status| self.fault = Some(status))?;
            was_done = false;
        }
        Ok(was_done)
    }

    fn wait_for(&mut self, mark: Mark) -> Result {
        self.seen.waits += 1;
        self.run_to(mark).map(drop)
    }

    pub(super) fn drain_all(&mut self) -> Result {
        self.device()?;
        let ends: Vec<_> =
            self.streams.iter().map(|(&h, s)| Mark(h, s.finished + s.pending.len())).collect();
        ends.into_iter().try_for_each(|end| self.wait_for(end))
    }

    unsafe fn add_graph(&mut self, out: *mut usize, work: Vec<Work>) -> Result {
        let handle = self.handle();
        self.graphs.insert(handle, work);
        put(out, handle)
    }

    fn graph(&self, handle: usize) -> Result<Vec<Work>> {
        self.graphs.get(&handle).cloned().ok_or(INVALID_HANDLE)
    }
}

export! {
    cuCtxSynchronize | hipDeviceSynchronize () => |d| d.drain_all();
    cuStreamCreate | hipStreamCreateWithFlags (out: *mut usize, _flags: u32) => |d| put(out, d.create_stream()?);
    cuStreamDestroy_v2 | hipStreamDestroy (stream: usize) =>
        |d| d.end(stream).and_then(|end| d.run_to(end)).map(|_| _ = d.streams.remove(&stream));
    cuStreamSynchronize | hipStreamSynchronize (stream: usize) => |d| d.end(stream).and_then(|end| d.wait_for(end));
    // A query finds pending work unfinished once, and finished from then on.
    cuStreamQuery | hipStreamQuery (stream: usize) => |d| d.end(stream).and_then(|end| require(d.run_to(end)?, NOT_READY));
    cuStreamWaitEvent | hipStreamWaitEvent (stream: usize, event: usize, _flags: u32) => |d| {
        let mark = d.event(event)?;
        if d.events[&event].is_legacy {
            d.fatal_on_hip("a wait for an event of hipStreamLegacy (ROCm/rocm-systems#11011)")?;
        }
        d.enqueue(stream, move |d| d.run_to(mark).map(drop))
    };
    cuLaunchHostFunc | hipLaunchHostFunc (stream: usize, callback: extern "C" fn(usize), data: usize) =>
        |d| d.enqueue(stream, move |_| {
            callback(data);
            Ok(())
        });

    cuEventCreate | hipEventCreateWithFlags (out: *mut usize, _flags: u32) => |d| {
        let handle = d.device().map(|_| d.handle())?;
        d.events.insert(handle, Event::default());
        put(out, handle)
    };
    cuEventDestroy_v2 | hipEventDestroy (event: usize) => |d| d.events.remove(&event).map(drop).ok_or(INVALID_HANDLE);
    cuEventRecord | hipEventRecord (event: usize, stream: usize) => |d| {
        let recorded = Event { mark: Some(d.end(stream)?), is_legacy: stream == LEGACY };
        d.events.get_mut(&event).map(|event| *event = recorded).ok_or(INVALID_HANDLE)
    };
    cuEventSynchronize | hipEventSynchronize (event: usize) => |d| d.event(event).and_then(|mark| d.wait_for(mark));
    cuEventQuery | hipEventQuery (event: usize) => |d| d.event(event).and_then(|mark| require(d.run_to(mark)?, NOT_READY));
    // Each piece of work takes a millisecond.
    cuEventElapsedTime | hipEventElapsedTime (out: *mut f32, start: usize, end: usize) => |d| {
        let (start, end) = (d.event(start)?, d.event(end)?);
        require(d.run_to(start)? && d.run_to(end)?, NOT_READY)?;
        put(out, end.1 as f32 - start.1 as f32)
    };

    cuStreamBeginCapture_v2 | hipStreamBeginCapture (stream: usize, _mode: u32) =>
        |d| d.running(stream).and_then(|()| d.stream(stream)).map(|stream| stream.capture = Some(Vec::new()));
    cuStreamIsCapturing | hipStreamIsCapturing (stream: usize, out: *mut u32) =>
        |d| put(out, d.stream(stream)?.capture.is_some().into());
    cuStreamEndCapture | hipStreamEndCapture (stream: usize, out: *mut usize) => |d| {
        let work = d.stream(stream)?.capture.take().ok_or(INVALID_HANDLE)?;
        d.add_graph(out, work)
    };
    cuGraphInstantiateWithFlags | hipGraphInstantiateWithFlags (out: *mut usize, graph: usize, _flags: u64) =>
        |d| d.graph(graph).and_then(|work| d.add_graph(out, work));
    cuGraphLaunch | hipGraphLaunch (graph: usize, stream: usize) =>
        |d| d.graph(graph)?.into_iter().try_for_each(|work| d.enqueue(stream, move |d| work(d)));
    cuGraphDestroy | hipGraphDestroy | cuGraphExecDestroy | hipGraphExecDestroy (graph: usize) =>
        |d| d.graphs.remove(&graph).map(drop).ok_or(INVALID_HANDLE);
}
