//! Choosing a device for a program that names none.

use crate::{Backend, Device, Error, Result, lock};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Write;
use std::sync::Mutex;

impl Device {
    /// The first NVIDIA GPU that works, else the first AMD GPU, else the CPU.
    ///
    /// When it passes over a GPU that is there but cannot be used, it says why on stderr, once.
    pub fn best() -> Result<Self> {
        Self::best_for(|_| Ok::<_, Error>(()))
    }

    /// As [`best`](Self::best), among the GPUs for which `can_do_the_job` gives no error.
    pub fn best_for<E: Display>(
        mut can_do_the_job: impl FnMut(&Self) -> Result<(), E>,
    ) -> Result<Self> {
        for backend in [Backend::Cuda, Backend::Hip] {
            let found = backend.discover();
            for gpu in &found.devices {
                match can_do_the_job(gpu).map(|()| gpu.queue()) {
                    Ok(Ok(_)) => return Ok(gpu.clone()),
                    Ok(Err(error)) => say_passed_over(gpu, error),
                    Err(error) => say_passed_over(gpu, error),
                }
            }
            if let Some(problem) = found.problem.as_ref().filter(|_| found.misses_a_gpu) {
                say_passed_over(format_args!("an {} GPU", backend.platform().vendor), problem);
            }
        }
        Self::open("cpu")
    }
}

/// A program that then runs a hundred times slower should not leave its user guessing.
fn say_passed_over(gpu: impl Display, reason: impl Display) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let line = format!("warning: passing over {gpu}: {reason}");
    if lock(&SAID).insert(line.clone()) {
        _ = writeln!(std::io::stderr(), "{line}");
    }
}
