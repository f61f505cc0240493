//! A heat's kernels and inputs on a device.

use super::products::Product;
use super::race::Track;
use crate::config::Name;
use crate::file;
use crate::plan::{self, Workload};
use crate::subject::Subject;
use anyhow::{Context, Result, ensure};
use offload::{Backend, Kernel, Module, Queue};
use prim_harness::{Benchmark, Pace, Start, Stopwatch};
use simt::pack::Pack;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

/// Every candidate is checked on at most this many items, and the leader on all.
const CHECKED_ITEMS: usize = 1 << 22;
/// Added to a checked length, so that the last tile is not full.
const RAGGED: usize = 1021;
/// How long the GPU works before timing starts, so that its clocks are up.
const WARM_UP_SECONDS: f64 = 0.03;

/// One candidate's kernels, which their library launches in place of its own.
#[derive(Clone)]
pub(super) struct Kernels {
    abi: u32,
    /// Tells it from every other set.
    serial: usize,
    loaded: Vec<Kernel>,
    /// Every name that the library has asked for.
    asked: Rc<RefCell<BTreeSet<String>>>,
}

impl Kernels {
    /// None yet.
    pub(super) fn of(subject: Subject) -> Self {
        let abi = if subject.dnn { dnn_kernels::ABI } else { prim_kernels::instance::ABI };
        Self::new(abi, Vec::new())
    }

    fn new(abi: u32, loaded: Vec<Kernel>) -> Self {
        static SERIAL: AtomicUsize = AtomicUsize::new(0);
        Self { abi, serial: SERIAL.fetch_add(1, Ordering::Relaxed), loaded, asked: Rc::default() }
    }

    /// These kernels, and `names` from the pack in `folder` that has this checksum.
    pub(super) fn with(
        &self,
        queue: &Queue,
        folder: &Path,
        checksum: u32,
        names: &[Name],
    ) -> Result<Self> {
        let (path, device) = (folder.join(plan::pack_name(checksum)), queue.device());
        let load = |bytes: Vec<u8>| {
            ensure!(crc32fast::hash(&bytes) == checksum, "it is damaged");
            let pack = Pack::parse(bytes)?;
            let (found, needed) = (pack.abi(), self.abi);
            ensure!(found == needed, "it has kernel ABI {found}, and this program has {needed}");
            let mut loaded = self.loaded.clone();
            // A simulator has only the kernels that this program was built with.
            for name in names.iter().filter(|_| device.backend() != Backend::Sim) {
                let info = pack.kernel(name).with_context(|| format!("it lacks `{name}`"))?.info;
                // SAFETY: the code passed the checksum that its compiler gave it.
                loaded
                    .push(unsafe { Module::load(device, &pack.code(name)?) }?.kernel(name, info)?);
            }
            Ok(Self::new(self.abi, loaded))
        };
        load(file::read(&path)?).with_context(|| path.display().to_string())
    }

    fn serve<T>(&self, calls: impl FnOnce() -> T) -> T {
        let Self { loaded, asked, .. } = self.clone();
        let substitute = move |name: &str| {
            if !asked.borrow().contains(name) {
                asked.borrow_mut().insert(name.into());
            }
            loaded.iter().find(|kernel| kernel.name() == name).cloned()
        };
        // SAFETY: each is from a pack with the library's ABI, and has the name that was asked for.
        unsafe { offload::with_kernels(Rc::new(substitute), calls) }
    }

    pub(super) fn served_any(&self, names: &[Name]) -> bool {
        names.iter().any(|name| self.asked.borrow().contains(&**name))
    }
}

/// A workload of some length, with its input on the device.
enum Job {
    Prim(Box<Benchmark>),
    Dnn(Box<Product>),
}

impl Job {
    fn run(&mut self, kernels: &Kernels) -> Result<()> {
        match self {
            Self::Prim(benchmark) => benchmark.run(),
            Self::Dnn(product) => product.run(kernels.serial),
        }
    }

    fn check(&mut self, kernels: &Kernels) -> Result<()> {
        match self {
            Self::Prim(benchmark) => benchmark.check(),
            Self::Dnn(product) => product.check(kernels.serial),
        }
    }
}

/// A heat's workloads, with their inputs.
pub(super) struct Course {
    stopwatch: Stopwatch,
    pub(super) legs: Vec<Leg>,
}

pub(super) struct Leg {
    pub(super) name: String,
    pub(super) items: usize,
    timed: Job,
    checked: Job,
    pace: Pace,
}

impl Course {
    pub(super) fn new(
        subject: Subject,
        queue: &Queue,
        workloads: &[Workload],
        most_items: usize,
    ) -> Result<Self> {
        let leg = |workload: &Workload| {
            let Workload { row, scalar, random_bits, log2_items } = workload;
            let items = log2_items.and_then(|power| 1usize.checked_shl(power));
            let items = items.unwrap_or(most_items).min(most_items);
            let of = |len| match subject.dnn {
                true => {
                    Product::new(queue, row, scalar.as_deref(), len).map(Box::new).map(Job::Dnn)
                }
                false => Benchmark::new(queue, row, scalar.as_deref(), *random_bits, len)
                    .map(|job| Job::Prim(job.into())),
            };
            let (timed, checked) = (of(items)?, of(items.min(CHECKED_ITEMS) + RAGGED)?);
            Ok(Leg {
                name: format!("{workload}, {items} items"),
                items,
                timed,
                checked,
                pace: Pace::default(),
            })
        };
        let legs = workloads.iter().map(leg).collect::<Result<_>>()?;
        Ok(Self { stopwatch: Stopwatch::new(queue, Start::Queued)?, legs })
    }

    /// Checks short inputs, and the full ones too if those reach none of the kernels `on_trial`.
    pub(super) fn check(&mut self, kernels: &Kernels, on_trial: &[Name]) -> Result<()> {
        let check = |leg: &mut Leg| leg.checked.check(kernels).context(leg.name.clone());
        kernels.serve(|| self.legs.iter_mut().try_for_each(check))?;
        if kernels.served_any(on_trial) { Ok(()) } else { self.check_in_full(kernels) }
    }

    /// Checks the very work that is timed.
    pub(super) fn check_in_full(&mut self, kernels: &Kernels) -> Result<()> {
        let check = |leg: &mut Leg| leg.timed.check(kernels).context(leg.name.clone());
        kernels.serve(|| self.legs.iter_mut().try_for_each(check))
    }

    /// Also settles how often each workload is repeated, and how long it is held up.
    pub(super) fn warm_up(&mut self, kernels: &Kernels) -> Result<()> {
        let start = Instant::now();
        while start.elapsed().as_secs_f64() < WARM_UP_SECONDS {
            self.times(kernels)?;
        }
        kernels.serve(|| {
            self.legs.iter_mut().try_for_each(|Leg { timed, pace, .. }| {
                *pace = self.stopwatch.pace(&mut || timed.run(kernels))?;
                Ok(())
            })
        })
    }

    /// The seconds of each leg.
    fn times(&mut self, kernels: &Kernels) -> Result<Vec<f64>> {
        let time = |Leg { timed, pace, .. }: &mut Leg| {
            self.stopwatch.time(*pace, &mut || timed.run(kernels))
        };
        kernels.serve(|| self.legs.iter_mut().map(time).collect())
    }
}

/// A course, and the candidates that race on it.
pub(super) struct Field<'a> {
    pub(super) course: &'a mut Course,
    pub(super) runners: Vec<&'a Kernels>,
    pub(super) deadline: Instant,
}

impl Track for Field<'_> {
    fn lap(&mut self, runner: usize) -> Result<Vec<f64>> {
        self.course.times(self.runners[runner])
    }

    fn is_time_up(&self) -> bool {
        Instant::now() >= self.deadline
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs each space's workloads on `items`, and lists the kernels that it loads but does not name.
    fn undeclared_kernels(subject: Subject, items: usize) -> Result<Vec<String>> {
        let queue = offload::Device::open("sim32")?.queue()?;
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let templates = subject.templates(None)?;
        let spaces = crate::space::read(&root.join(subject.spaces()))?;
        let algorithms = BTreeSet::from_iter(spaces.iter().map(|space| &space.algorithm));
        assert_eq!(algorithms, templates.algorithms().iter().collect());

        let mut missing = Vec::new();
        for space in spaces {
            let kernels = Kernels::of(subject);
            Course::new(subject, &queue, &space.workloads, items)?
                .check(&kernels, &space.kernels)
                .context(space.to_string())?;
            let declared = space.kernels.iter().chain(&space.needs).map(|name| name.to_string());
            let (declared, asked) = (BTreeSet::from_iter(declared), kernels.asked.take());
            missing.extend(asked.difference(&declared).map(|name| format!("{space} loads {name}")));
            templates.check(&space.algorithm, &space.grid.candidates(None, 1)[0])?;
        }
        Ok(missing)
    }

    #[test]
    fn every_space_names_the_kernels_that_its_workloads_load() -> Result<()> {
        // Long enough that a sort does not fit one block.
        assert_eq!(undeclared_kernels(Subject { dnn: false }, 1 << 13)?, [""; 0]);
        Ok(())
    }

    #[test]
    fn so_does_every_space_of_the_dnn_engine() -> Result<()> {
        assert_eq!(undeclared_kernels(Subject { dnn: true }, 1 << 6)?, [""; 0]);
        Ok(())
    }
}
