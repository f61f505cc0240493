//! `prim check`.
//!
//! Tests come in named groups: `sort u8` around the first tiles, `sort u8 long` over many, and
//! `sort u32 graph` and `sort u8 huge`, which run alone.

mod algorithms;
mod case;
mod elementwise;
mod images;
mod ordering;
mod plan;
mod reference;
mod segmented;
mod selection;

use crate::job::Job;
use crate::pattern::Pattern;
use crate::report::{self, Line};
use crate::scalar::Scalar;
use crate::workload::Workload;
use algorithms::{ALGORITHMS, Algorithm};
use anyhow::{Result, ensure};
use case::{Case, Len};
use offload::{Backend, Device, Queue};
use plan::Plan;
use rayon::prelude::*;
use serde::Serialize;
use std::time::Instant;

const HUGE_LEN: usize = (1 << 32) + 12_345;
const FAILURES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    report: report::Options,

    /// How much to check
    #[arg(long, value_enum, default_value_t = Effort::Normal)]
    effort: Effort,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Effort {
    /// Each form once, one at a time: for sanitizers and emulators
    Quick,
    /// Around every tile's edge
    Normal,
    /// Also past 2^32 items, which takes 13 GiB of the device's memory
    Huge,
}

#[derive(Serialize)]
struct Summary {
    name: &'static str,
    cases: usize,
    items: usize,
    seconds: f64,
    failures: Vec<String>,
}

pub(crate) fn run(device: &Device, arguments: &Arguments) -> Result<()> {
    let mut summaries = Vec::new();
    for algorithm in ALGORITHMS {
        summaries.push(check(device, algorithm, arguments)?);
    }
    summaries.retain(|summary| summary.cases > 0);
    ensure!(
        !summaries.is_empty(),
        "the filter matches no group, such as `scan f32` or `sort u8 long`"
    );
    arguments.report.print(device, &summaries)?;

    let failures = || summaries.iter().map(|summary| &summary.failures);
    let count: usize = failures().map(Vec::len).sum();
    let shown = failures().flat_map(|failures| failures.iter().take(FAILURES_SHOWN)).cloned();
    ensure!(count == 0, "{count} cases failed:\n{}", Vec::from_iter(shown).join("\n"));
    Ok(())
}

fn check(device: &Device, algorithm: &Algorithm, arguments: &Arguments) -> Result<Summary> {
    let (Arguments { report, effort }, began) = (arguments, Instant::now());
    let mut cases = Vec::new();
    for scalar in Scalar::ALL {
        let mut group = |suffix: &str, draw: fn(&mut Plan<'_>) -> Vec<Case>| {
            let name = format!("{} {scalar}{suffix}", algorithm.name);
            if report.selects(&name) {
                let drawn = draw(&mut Plan::new(device, algorithm, scalar, *effort, &name)?);
                cases.extend(drawn.into_iter().map(|case| (name.clone(), case)));
            }
            anyhow::Ok(())
        };
        group("", |plan| plan.short())?;
        group(" long", |plan| plan.long())?;
        if scalar == Scalar::U32 && device.backend() != Backend::Cpu {
            group(" graph", |plan| plan.graph())?;
        }
    }

    let progress = report::progress(cases.len());
    let failure = |queue: &Queue, (name, case): &(String, Case)| {
        let outcome = case.run(queue);
        progress.inc(1);
        outcome.err().map(|error| format!("{name}: {error:#}, in {case:?}"))
    };
    // A capture can be broken by what other threads ask of the driver meanwhile.
    let is_alone = |case: &Case| *effort == Effort::Quick || matches!(case.len, Len::Replayed(_));
    let (alone, together): (Vec<_>, Vec<_>) = cases.iter().partition(|(_, case)| is_alone(case));
    // Each queue serves many cases, which so meet the scratch that others have left.
    let lanes = rayon::current_num_threads().min(together.len());
    let queues = (0..lanes).map(|_| device.queue()).collect::<Result<Vec<_>, _>>()?;
    let lane_failures = queues.into_par_iter().enumerate().flat_map_iter(|(lane, queue)| {
        together.iter().skip(lane).step_by(lanes).filter_map(move |case| failure(&queue, case))
    });
    let mut failures: Vec<_> = lane_failures.collect();
    let queue = device.queue()?;
    failures.extend(alone.into_iter().filter_map(|case| failure(&queue, case)));

    let mut lengths: Vec<_> = cases.iter().map(|(_, case)| case.capacity).collect();
    let name = format!("{} u8 huge", algorithm.name);
    if *effort == Effort::Huge && report.selects(&name) {
        for huge in algorithm.huge {
            lengths.push(HUGE_LEN);
            failures
                .extend(check_huge(&queue, huge).err().map(|error| format!("{name}: {error:#}")));
        }
    }
    let (cases, items, seconds) =
        (lengths.len(), lengths.iter().sum(), began.elapsed().as_secs_f64());
    Ok(Summary { name: algorithm.name, cases, items, seconds, failures })
}

fn check_huge(queue: &Queue, (job, pattern): &(Job, Pattern)) -> Result<()> {
    let mut workload = Workload::new(queue, job.clone(), Scalar::U8, *pattern, HUGE_LEN)?;
    workload.run()?;
    workload.verify(size_of::<u64>())
}

impl Line for Summary {
    fn cells(&self) -> Vec<(String, String)> {
        vec![
            ("".into(), self.name.into()),
            ("cases".into(), self.cases.to_string()),
            ("items".into(), self.items.to_string()),
            ("seconds".into(), format!("{:.1}", self.seconds)),
            ("failed".into(), self.failures.len().to_string()),
        ]
    }
}
