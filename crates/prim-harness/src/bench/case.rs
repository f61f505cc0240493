//! What is timed: the named cases, and those that a seed draws.

use super::names::{algorithm, describe};
use super::{drawn, named};
use crate::pattern::{Pattern, Source};
use crate::workload::Workload;
use anyhow::Result;
use offload::Queue;
use prim_jobs::job::Job;
use prim_jobs::scalar::Scalar;
use serde::Serialize;

/// A job and its data, at any length.
#[derive(Clone)]
pub(super) struct Work {
    pub(super) name: String,
    pub(super) job: Job,
    pub(super) scalar: Scalar,
    pub(super) pattern: Pattern,
}

#[derive(Serialize)]
pub struct Case {
    pub(super) algorithm: &'static str,
    pub name: String,
    #[serde(rename = "items")]
    pub len: usize,
    /// `None` for a plain copy.
    #[serde(skip)]
    work: Option<Work>,
    #[serde(skip)]
    seed: u64,
}

/// The standard cases, or those that `seed` draws, none with over `most_items`. With `sizes`, each
/// name comes at each of those in place of its own, unless one of its rows is longer.
pub fn cases(seed: Option<u64>, sizes: &[usize], most_items: usize) -> Vec<Case> {
    let named = if seed.is_none() { named::all() } else { Vec::new() };
    let named =
        named.into_iter().flat_map(|(work, lens)| lens.iter().map(move |&len| (work.clone(), len)));
    let all = named.chain(drawn::all(seed.unwrap_or(0)));
    let copy = seed.is_none().then_some((None, usize::MAX));
    let all = Vec::from_iter(copy.into_iter().chain(all.map(|(work, len)| (Some(work), len))));

    let (mut cases, seed) = (Vec::<Case>::new(), seed.unwrap_or(0));
    let sizes =
        if sizes.is_empty() { vec![None] } else { sizes.iter().copied().map(Some).collect() };
    for (size, (work, len)) in sizes.iter().flat_map(|size| all.iter().map(move |it| (size, it))) {
        let len = size.unwrap_or(most_items.min(*len));
        let (algorithm, name, len) = match work {
            Some(Work { name, job, .. }) => (algorithm(job), name.clone(), job.whole_rows(len)),
            None => ("copy", "copy".into(), len),
        };
        if len > 0 && cases.iter().all(|case| (&case.name, case.len) != (&name, len)) {
            cases.push(Case { algorithm, name, len, work: work.clone(), seed });
        }
    }
    cases
}

impl Case {
    pub(crate) fn workload(&self, queue: &Queue) -> Result<Option<Workload>> {
        self.work.as_ref().map(|work| work.load(queue, self.seed, self.len)).transpose()
    }
}

impl Work {
    /// Named like `sort f32 normal, rows of 4096`.
    pub(super) fn new(job: Job, scalar: Scalar, pattern: Pattern) -> Self {
        let (operation, detail) = describe(&job);
        let data = match pattern {
            // The speed of these jobs does not depend on their data.
            Pattern::Whole | Pattern::Ramp => String::new(),
            _ => format!(" {pattern}"),
        };
        Self { name: format!("{operation} {scalar}{data}{detail}"), job, scalar, pattern }
    }

    pub(super) fn called(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(super) fn load(&self, queue: &Queue, seed: u64, len: usize) -> Result<Workload> {
        let Self { job, scalar, pattern, .. } = self.clone();
        Workload::new(queue, job, Source { scalar, pattern, seed, len })
    }
}
