//! `autotune run`.

mod bench;
mod products;
mod race;

use crate::CANDIDATES;
use crate::config::Name;
use crate::contest::Timing;
use crate::file::{self, Version};
use crate::plan::{self, Built, Candidate, Heat, Plan};
use crate::results::{Record, Results};
use crate::subject::Subject;
use anyhow::{Context, Result, bail, ensure};
use bench::{Course, Field, Kernels};
use offload::{Backend, Device, Queue};
use race::Estimate;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A candidate fails once this many runs have ended while checking it. One may be chance.
const STRIKES: usize = 2;
/// The device's memory for each item of a workload: input, output and scratch of several.
const BYTES_PER_ITEM: u64 = 256;

#[derive(clap::Args)]
pub struct Run {
    /// What `autotune build` made
    #[arg(value_name = "DIR", default_value = CANDIDATES)]
    candidates: PathBuf,
    /// The result file. If it exists, the run goes on where that ends
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Where to run: auto, cuda:N, hip:N or a device's UID
    #[arg(long, default_value = "auto")]
    device: String,
    /// Seconds after which no further class is started. Each gets a share
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    budget: u32,
    /// Run only the Ith of every N classes
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = parse_shard)]
    shard: (usize, usize),
    /// The most items in a workload [default: what fits the device]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_items: Option<u32>,
}

fn parse_shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
    numbers
        .filter(|(i, n)| (1..=*n).contains(i))
        .ok_or("a shard is written as 2/4, from 1/4 to 4/4")
}

impl Run {
    pub(crate) fn run(&self) -> Result<()> {
        let end = Instant::now() + Duration::from_secs(self.budget.into());
        let (plan, checksum) = file::parse(&self.candidates.join(plan::FILE_NAME), |text| {
            Ok((serde_json::from_str::<Plan>(text)?, crc32fast::hash(text.as_bytes())))
        })?;
        let device = Device::open(&self.device)?;
        let target = manifests::gpu::target_for(device.target()).map(|target| &*target.name);
        ensure!(
            target == Some(&plan.arch) || device.backend() == Backend::Sim,
            "the candidates are for {}, and {device} is {}",
            plan.arch,
            device.target()
        );
        let results = self.resume(&plan.arch, &device, checksum)?;
        let (index, count) = self.shard;
        let is_new = |heat: &&Heat| {
            !results
                .records
                .iter()
                .any(|r| (&r.algorithm, &r.class) == (&heat.algorithm, &heat.class))
        };
        let heats = Vec::from_iter(plan.heats.iter().skip(index - 1).step_by(count).filter(is_new));

        let fitting = 1 << (device.properties().memory_bytes / BYTES_PER_ITEM).max(1).ilog2();
        let most_items = self.max_items.map_or(fitting, |items| items as usize);
        let (queue, folder, out) = (device.queue()?, &*self.candidates, &*self.out);
        let mut session =
            Session { subject: plan.subject, queue, folder, out, most_items, results };
        session.save()?;
        session.run_all(&heats, end)
    }

    fn resume(&self, arch: &Name, device: &Device, plan: u32) -> Result<Results> {
        let (arch, gpu) = (arch.to_string(), device.name().to_owned());
        if !self.out.exists() {
            let (suspects, records) = Default::default();
            return Ok(Results { version: Version, arch, gpu, plan, suspects, records });
        }
        let results: Results = file::read_json(&self.out)?;
        ensure!(
            (results.plan, &results.gpu) == (plan, &gpu),
            "{} holds the results of other candidates or another GPU; choose another --out",
            self.out.display()
        );
        Ok(results)
    }
}

struct Session<'a> {
    subject: Subject,
    queue: Queue,
    folder: &'a Path,
    out: &'a Path,
    most_items: usize,
    results: Results,
}

/// A candidate that has passed its check.
struct Runner<'a> {
    candidate: &'a Candidate,
    kernels: Kernels,
}

impl Session<'_> {
    fn save(&self) -> Result<()> {
        self.results.save(self.out)
    }

    fn run_all(&mut self, heats: &[&Heat], end: Instant) -> Result<()> {
        let (bar, mut failures) = (crate::progress(heats.len()), Vec::new());
        for (heat, left) in heats.iter().zip((1..=heats.len() as u32).rev()) {
            let start = Instant::now();
            if start >= end {
                bar.suspend(|| {
                    eprintln!("the budget is spent; run again for the last {left} classes")
                });
                break;
            }
            bar.set_message(heat.to_string());
            match self.run_heat(heat, start + (end - start) / left) {
                Ok(records) => {
                    let seconds = start.elapsed().as_secs_f32();
                    bar.suspend(|| eprintln!("{heat}: {} ({seconds:.1} s)", summary(&records)));
                    self.results.records.extend(records);
                    self.save()?;
                }
                Err(error) => failures.push(format!("{heat}: {error:#}")),
            }
            if self.queue.synchronize().is_err() {
                failures.push("the device is lost; run again to go on".into());
                break;
            }
            self.queue.trim()?;
            bar.inc(1);
        }
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    }

    fn run_heat(&mut self, heat: &Heat, deadline: Instant) -> Result<Vec<Record>> {
        let [default @ Candidate { build: Built::Pack(pack), .. }, others @ ..] = &*heat.candidates
        else {
            bail!("the plan has no default");
        };
        ensure!(!heat.workloads.is_empty(), "the plan has no workload");
        let record = |candidate: &Candidate, timings, failure| Record {
            algorithm: heat.algorithm.clone(),
            class: heat.class.clone(),
            config: candidate.config.clone(),
            is_default: candidate.config == default.config,
            timings,
            failure,
        };
        let needs = Kernels::of(self.subject).with(&self.queue, self.folder, *pack, &heat.needs)?;
        let kernels = needs.with(&self.queue, self.folder, *pack, &heat.kernels)?;
        let mut course = Course::new(self.subject, &self.queue, &heat.workloads, self.most_items)?;
        course.check(&kernels, &heat.kernels).context("the default fails its check")?;

        let (mut runners, mut records) = (vec![Runner { candidate: default, kernels }], Vec::new());
        for candidate in others {
            match self.qualify(heat, candidate, &needs, &mut course)? {
                Ok(kernels) => runners.push(Runner { candidate, kernels }),
                Err(reason) => records.push(record(candidate, Vec::new(), Some(reason))),
            }
        }

        course.warm_up(&runners[0].kernels)?;
        ensure!(
            runners[0].kernels.served_any(&heat.kernels),
            "its workloads use none of its kernels"
        );
        let is_incumbent =
            |config| config == &default.config || Some(config) == heat.current.as_ref();
        let kept =
            Vec::from_iter(runners.iter().map(|runner| is_incumbent(&runner.candidate.config)));
        let field = runners.iter().map(|runner| &runner.kernels).collect();
        let estimates =
            race::race(&mut Field { course: &mut course, runners: field, deadline }, &kept)?;

        let mut finishers = Vec::from_iter(runners.iter().zip(estimates));
        finishers.sort_by(|(_, a), (_, b)| {
            race::overall(a).seconds.total_cmp(&race::overall(b).seconds)
        });
        let mut has_leader = false;
        for (Runner { candidate, kernels }, estimates) in finishers {
            let failure = if has_leader { None } else { course.check_in_full(kernels).err() };
            self.queue.synchronize()?;
            has_leader |= failure.is_none();
            let timings =
                course.legs.iter().zip(estimates).map(|(leg, Estimate { seconds, noise })| {
                    Timing {
                        workload: leg.name.clone(),
                        items_per_second: (leg.items as f64 / seconds).ceil(),
                        noise: (noise * 1e6).round() / 1e6,
                    }
                });
            records.push(record(
                candidate,
                timings.collect(),
                failure.map(|error| format!("{error:#}")),
            ));
        }
        Ok(records)
    }

    /// A candidate's kernels if its results are right, or else why it is out.
    fn qualify(
        &mut self,
        heat: &Heat,
        candidate: &Candidate,
        needs: &Kernels,
        course: &mut Course,
    ) -> Result<Result<Kernels, String>> {
        let name = format!("{heat}={}", candidate.config);
        let strikes = self.results.suspects.iter().filter(|suspect| **suspect == name).count();
        let kernels = match &candidate.build {
            Built::Dropped(reason) => return Ok(Err(reason.clone())),
            Built::Pack(_) if strikes >= STRIKES => {
                return Ok(Err("it hangs, or stops the device".into()));
            }
            Built::Pack(pack) => needs.with(&self.queue, self.folder, *pack, &heat.kernels)?,
        };
        // A hang leaves no chance to note it afterwards.
        self.results.suspects.push(name.clone());
        self.save()?;
        let checked = course.check(&kernels, &heat.kernels);
        if let Err(error) = self.queue.synchronize() {
            self.results.suspects.push(name.clone());
            self.save()?;
            return Err(error).context(name);
        }
        self.results.suspects.retain(|suspect| *suspect != name);
        self.save()?;
        Ok(checked.map(|()| kernels).map_err(|error| format!("{error:#}")))
    }
}

/// Timed records are in the order in which they finished.
fn summary(records: &[Record]) -> String {
    let speed = |record: &Record| {
        crate::contest::geometric_mean(&Vec::from_iter(
            record.timings.iter().map(|t| t.items_per_second),
        ))
    };
    let sound = || records.iter().filter(|record| record.failure.is_none());
    let counts = format!("{} timed, {} out", sound().count(), records.len() - sound().count());
    let Some((best, default)) = sound().next().zip(sound().find(|record| record.is_default)) else {
        return counts;
    };
    format!(
        "{counts}; {} leads, at {:.3} times the default",
        best.config,
        speed(best) / speed(default)
    )
}
