//! Compares every algorithm with a plain reference.
//!
//! Tests come in named groups: `sort u8` around the first tiles, `sort u8 long` over many,
//! `sort u32 graph` as a captured graph, and `sort u8 huge` past 2^32 items.

mod algorithms;
mod case;
pub(crate) mod elementwise;
pub(crate) mod grouping;
pub(crate) mod images;
mod lexsort;
pub(crate) mod ordering;
mod plan;
mod ranking;
pub(crate) mod reference;
mod segmented;
mod selection;
mod tiles;

use crate::pattern::{Pattern, Source};
use crate::workload::{Author, Workload};
use algorithms::{ALGORITHMS, Algorithm};
use anyhow::{Context, Result, anyhow};
use case::{Case, Len, Trial};
use offload::{Backend, Device, Queue};
use plan::Plan;
use prim_jobs::job::Job;
use prim_jobs::scalar::Scalar;
use rayon::prelude::*;
use serde::Serialize;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;
use std::{iter, thread};

const HUGE_LEN: usize = (1 << 32) + 12_345;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Each form once, one at a time: for sanitizers and emulators
    Quick,
    /// Around every tile's edge
    Normal,
    /// Also past 2^32 items, which takes 13 GiB of the device's memory
    Huge,
}

/// What to check, and who hears of it.
pub struct Request<'a> {
    pub effort: Effort,
    /// Whether to run the group of this name.
    pub selects: &'a (dyn Fn(&str) -> bool + Sync),
    /// Called after each case, with the number of them.
    pub progress: &'a (dyn Fn(usize) + Sync),
}

/// How one algorithm fared.
#[derive(Serialize)]
pub struct Summary {
    pub name: &'static str,
    pub cases: usize,
    pub items: usize,
    /// Summed over its cases, many of which run at once.
    pub seconds: f64,
    pub failures: Vec<String>,
}

/// A case, and where it belongs.
struct Test {
    algorithm: usize,
    group: String,
    case: Case,
}

/// A summary of each algorithm that has a selected group.
pub fn run(device: &Device, request: &Request<'_>) -> Result<Vec<Summary>> {
    let pairs = (0..ALGORITHMS.len()).flat_map(|at| Scalar::ALL.map(|scalar| (at, scalar)));
    let drawn = Vec::from_iter(pairs).into_par_iter().with_max_len(1);
    let drawn = drawn.map(|(algorithm, scalar)| draw(device, algorithm, scalar, request));
    let mut tests = Vec::from_iter(drawn.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    // The longest go first, so that no thread is left with one at the end.
    tests.sort_by_key(|test| Reverse(test.case.capacity));

    let summaries = Mutex::new(Vec::from_iter(ALGORITHMS.iter().map(Summary::new)));
    let record = |algorithm: usize, items: usize, began: Instant, outcome: Result<()>| {
        let summary = &mut summaries.lock().unwrap_or_else(PoisonError::into_inner)[algorithm];
        summary.cases += 1;
        summary.items += items;
        summary.seconds += began.elapsed().as_secs_f64();
        summary.failures.extend(outcome.err().map(|error| format!("{error:#}")));
    };
    let finish = |Test { algorithm, group, case }: &Test, began, trial: Result<Trial<'_>>| {
        let failure = |error| anyhow!("{group}: {error:#}, in {case:?}");
        record(*algorithm, case.capacity, began, trial.and_then(Trial::run).map_err(failure));
        (request.progress)(tests.len());
    };
    let perform = |queue: &Queue, test: &Test| {
        finish(test, Instant::now(), test.case.set_up(queue).and_then(Trial::captured));
    };

    let queue = device.queue()?;
    if request.effort == Effort::Quick {
        tests.iter().for_each(|test| perform(&queue, test));
    } else {
        let (graphs, others): (Vec<_>, Vec<_>) =
            tests.iter().partition(|test| matches!(test.case.len, Len::Replayed(_)));
        let queues = |count| (0..count).map(|_| device.queue()).collect::<Result<Vec<_>, _>>();
        let own_queues = queues(graphs.len())?;
        // Each queue serves many cases, which so meet the scratch that others have left.
        let shared_queues = queues(rayon::current_num_threads().min(others.len()))?;
        let trials = graphs.par_iter().zip(&own_queues).map(|(test, own)| test.case.set_up(own));
        // A capture can be broken by what other threads ask of the driver meanwhile.
        let trials = trials.collect::<Vec<_>>().into_iter().map(|it| it.and_then(Trial::captured));
        let (trials, next) = (Vec::from_iter(trials), AtomicUsize::new(0));
        thread::scope(|scope| {
            for queue in shared_queues {
                let tests = iter::from_fn(|| others.get(next.fetch_add(1, Ordering::Relaxed)));
                scope.spawn(move || tests.for_each(|test| perform(&queue, test)));
            }
            for (test, trial) in graphs.iter().zip(trials) {
                scope.spawn(move || finish(test, Instant::now(), trial));
            }
        });
    }

    for (at, algorithm) in ALGORITHMS.iter().enumerate() {
        let group = format!("{} u8 huge", algorithm.name);
        if request.effort == Effort::Huge && (request.selects)(&group) {
            for huge in algorithm.huge {
                record(
                    at,
                    HUGE_LEN,
                    Instant::now(),
                    check_huge(&queue, huge).context(group.clone()),
                );
            }
        }
    }
    let mut summaries = summaries.into_inner().unwrap_or_else(PoisonError::into_inner);
    summaries.retain(|summary| summary.cases > 0);
    Ok(summaries)
}

impl Summary {
    fn new(&Algorithm { name, .. }: &Algorithm) -> Self {
        Self { name, cases: 0, items: 0, seconds: 0.0, failures: Vec::new() }
    }
}

/// The tests of one algorithm's selected groups for one type.
fn draw(device: &Device, at: usize, scalar: Scalar, request: &Request<'_>) -> Result<Vec<Test>> {
    type Draw = fn(&mut Plan<'_>) -> Vec<Case>;
    let mut kinds: Vec<(_, Draw)> = vec![("", |plan| plan.short()), (" long", |plan| plan.long())];
    if scalar == Scalar::U32 && device.backend() != Backend::Cpu {
        kinds.push((" graph", |plan| plan.graph()));
    }
    let (algorithm, mut tests, mut tiles) = (&ALGORITHMS[at], Vec::new(), Vec::new());
    for (suffix, draw) in kinds {
        let group = format!("{} {scalar}{suffix}", algorithm.name);
        if (request.selects)(&group) {
            if tiles.is_empty() {
                tiles = tiles::of(device, algorithm, scalar)?;
            }
            let mut plan = Plan::new(device, algorithm, scalar, &tiles, request.effort, &group);
            let test = |case| Test { algorithm: at, group: group.clone(), case };
            tests.extend(draw(&mut plan).into_iter().map(test));
        }
    }
    Ok(tests)
}

fn check_huge(queue: &Queue, (job, pattern): &(Job, Pattern)) -> Result<()> {
    let source = Source { scalar: Scalar::U8, pattern: *pattern, seed: 0, len: HUGE_LEN };
    let mut workload = Workload::new(queue, job.clone(), source)?;
    workload.run()?;
    workload.verify(Author::Prim)
}
