//! Where an array's work runs: on which device, in which stream, and with whose memory.

use crate::dlpack::Device;
use crate::error::exception;
use crate::exchange::Library;
use offload::{Queue, SliceMut};
use prim::Call;
use pyo3::exceptions::{PyBufferError, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// A call of `prim`, which is made twice: to measure its scratch, and to run.
pub(crate) type Work<'a> = dyn FnMut(Call<'_>) -> prim::Result<()> + Send + 'a;

/// Each device's own queue, under `None`, and those on other libraries' streams. They are never
/// dropped, because that would use a stream that its owner may have destroyed.
static QUEUES: Mutex<BTreeMap<(Device, Option<usize>), Queue>> = Mutex::new(BTreeMap::new());

/// In a forked child, the threads that stand in for rayon's global ones, which stayed in the parent.
static CHILD_THREADS: Mutex<Option<&'static OnceLock<ThreadPool>>> = Mutex::new(None);

/// These locks are only held while attached to the interpreter, so never across a fork.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) library: Arc<Library>,
    pub(crate) device: Device,
    pub(crate) queue: Queue,
}

impl Place {
    /// Runs `work` with scratch from the array's library, while other Python threads go on.
    pub(crate) fn run(&self, py: Python<'_>, work: &mut Work<'_>) -> PyResult<()> {
        let queue = &self.queue;
        let bytes = match self.library.allocates {
            true => prim::scratch_bytes(queue, &mut *work).map_err(exception)?,
            false => return self.detached(py, &mut || work(queue.into())),
        };
        let scratch = self.library.scratch(py, self, bytes)?;
        // SAFETY: the library lent these bytes to this call alone, and reuses them only in the
        // order of the queue's stream.
        let mut bytes = unsafe { SliceMut::from_raw_parts(queue, scratch.start(), bytes) };
        self.detached(py, &mut || work(Call::on(queue).scratch(&mut bytes)))
    }

    /// Runs `work` while other Python threads go on.
    pub(crate) fn detached(
        &self,
        py: Python<'_>,
        work: &mut (dyn FnMut() -> prim::Result<()> + Send),
    ) -> PyResult<()> {
        let threads = if self.device.is_cpu() { child_threads()? } else { None };
        let result = py.detach(|| match threads {
            Some(threads) => threads.install(work),
            None => work(),
        });
        result.map_err(exception)
    }
}

fn child_threads() -> PyResult<Option<&'static ThreadPool>> {
    let Some(threads) = *lock(&CHILD_THREADS) else { return Ok(None) };
    if threads.get().is_none() {
        let started = ThreadPoolBuilder::new().build();
        _ = threads.set(started.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
    }
    Ok(threads.get())
}

/// The queue on `stream`, or with none the device's own.
pub(crate) fn queue(device: Device, stream: Option<usize>) -> PyResult<Queue> {
    let mut queues = lock(&QUEUES);
    if let Some(queue) = queues.get(&(device, stream)) {
        return Ok(queue.clone());
    }
    let name = match device.kind {
        Device::CPU => "cpu".into(),
        Device::CUDA => format!("cuda:{}", device.index),
        Device::ROCM => format!("hip:{}", device.index),
        kind => {
            return Err(PyBufferError::new_err(format!(
                "ironstone runs on the CPU, CUDA and ROCm, not on DLPack's device type {kind}"
            )));
        }
    };
    let opened = offload::Device::open(&name).map_err(exception)?;
    let queue = match stream {
        None => opened.queue(),
        // SAFETY: the queue holds no pooled memory and is never dropped, so it uses the handle only
        // within a call, on the thread for which the library has just named it as this device's.
        Some(stream) => unsafe { Queue::from_raw_stream(&opened, stream as *mut _) },
    };
    Ok(queues.entry((device, stream)).or_insert(queue.map_err(exception)?).clone())
}

/// The stream to name to `__dlpack__`, for a library that has no current one. `None` on the CPU.
#[pyfunction]
pub(crate) fn own_stream(kind: i32, index: i32) -> PyResult<Option<usize>> {
    Ok(queue(Device { kind, index }.worker(), None)?.raw_stream().map(|stream| stream as usize))
}

/// Looks for kernel packs in this folder too.
#[pyfunction]
pub(crate) fn add_kernel_folder(folder: PathBuf) {
    offload::add_kernel_folder(folder);
}

/// Must be called in the child of a fork.
#[pyfunction]
pub(crate) fn after_fork() {
    *lock(&CHILD_THREADS) = Some(Box::leak(Box::default()));
}

/// Runs the work of host arrays on this device, such as `sim32` or `cpu`.
#[cfg(feature = "sim")]
#[pyfunction]
pub(crate) fn simulate(name: &str) -> PyResult<()> {
    let device = offload::Device::open(name).map_err(exception)?;
    if !matches!(device.backend(), offload::Backend::Cpu | offload::Backend::Sim) {
        return Err(PyRuntimeError::new_err(format!("{device} cannot use host memory")));
    }
    let cpu = Device { kind: Device::CPU, index: 0 };
    lock(&QUEUES).insert((cpu, None), device.queue().map_err(exception)?);
    Ok(())
}
