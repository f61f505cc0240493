//! Work on many kernels at once.

use crate::Error;
use std::sync::Mutex;
use std::{env, panic, thread};

/// LLVM recurses deeply on unrolled code.
const STACK_BYTES: usize = 64 << 20;

/// The results in no stated order, or an error, after which no further item is started.
pub(crate) fn try_map<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let waiting = Mutex::new(items.iter());
    let queue = || waiting.lock().expect("nothing panics while holding the queue");
    let worker = || {
        let results = std::iter::from_fn(|| queue().next()).map(&work);
        results.collect::<Result<Vec<_>, _>>().inspect_err(|_| *queue() = [].iter())
    };
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        let workers: Vec<_> = (0..jobs().min(items.len())).map(spawn).collect();
        let mut results = Vec::new();
        for worker in workers {
            let worker = worker.map_err(|error| Error::tool("starting a thread", error))?;
            results.extend(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?);
        }
        Ok(results)
    })
}

/// Cargo's `-j` in a build script, and otherwise every core.
fn jobs() -> usize {
    let asked = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
    asked.or(thread::available_parallelism().ok()).map_or(1, std::num::NonZero::get)
}
