//! `prim bench`.

mod chart;
mod tables;

use crate::report;
use anyhow::{Context, Result, ensure};
use offload::{Backend, Device};
use prim_harness::bench::{Peer, Scores, cases, copy_speed, measure};
use prim_harness::{Start, Stopwatch};
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

/// So many cases would take longer to compile their own kernels in turn than all kernels take at once.
const MANY_CASES: usize = 100;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    report: report::Options,

    /// Items, as 1000000 or 2^24; may be repeated [default: each case's own]
    #[arg(long, value_name = "N", value_parser = parse_size)]
    size: Vec<usize>,

    /// Draw fresh cases from this seed, in place of the standard ones
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Print the cases and their lengths, and run nothing
    #[arg(long)]
    list: bool,

    /// Push the input out of the device's caches before each run
    #[arg(long)]
    cold: bool,

    /// Keep the device busy while calls are enqueued, so that the host's time does not count
    #[arg(long, conflicts_with = "cold")]
    queued: bool,

    /// Start no case after this long
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<u64>,

    /// Also time this shared library, built from peer/; may be repeated. Its code runs in this process
    #[arg(long, value_name = "LIBRARY")]
    peer: Vec<PathBuf>,

    /// Also write the comparison to this folder, as bench.json, bench.md and the chart bench.svg
    #[arg(long, value_name = "DIR", requires = "peer")]
    save: Option<PathBuf>,
}

pub(crate) fn run(device: &Device, arguments: &Arguments) -> Result<()> {
    let Arguments { report, size, seed, list, cold, queued, time_limit, peer, save } = arguments;
    let (began, mut cases) = (Instant::now(), cases(*seed, size, most_items(device)));
    cases.retain(|case| report.selects(&case.name));
    ensure!(!cases.is_empty(), "the filter matches no case; `prim bench --list` shows them all");
    if *list {
        return report.print(device, &report::json(device, &cases), &report::table(&cases));
    }
    let mut peers = load(device, peer)?;
    if let Some(folder) = save {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    if cases.len() >= MANY_CASES {
        prim::load_kernels(device)?;
    }
    let start = match (cold, queued) {
        (true, _) => Start::Cold,
        (_, true) => Start::Queued,
        _ => Start::Idle,
    };
    let mut stopwatch = Stopwatch::new(&device.queue()?, start)?;
    let copy_speed = (!peers.is_empty()).then(|| copy_speed(&mut stopwatch, most_items(device)));
    let copy_speed = copy_speed.transpose()?;

    let (steps, mut lines, mut failures) = (report::progress(cases.len()), Vec::new(), Vec::new());
    for (done, case) in cases.iter().enumerate() {
        if time_limit.is_some_and(|limit| began.elapsed().as_secs() >= limit) {
            failures.push(format!("the time limit left {} cases unmeasured", cases.len() - done));
            break;
        }
        let mut complain =
            |error| failures.push(format!("{}, {} items: {error:#}", case.name, case.len));
        let measurement = measure(&mut stopwatch, case, &mut peers, &mut complain);
        lines.extend(measurement.map_err(complain));
        steps.inc(1);
        // After a trap, every later case would fail with the same message.
        if stopwatch.queue().synchronize().and(stopwatch.queue().synchronize()).is_err() {
            failures.push(format!(
                "the device's fault left {} cases unmeasured",
                cases.len() - done - 1
            ));
            break;
        }
    }
    drop(steps);

    let scores = copy_speed.and_then(|speed| Scores::of(&lines, speed));
    let mut json = report::json(device, &lines);
    (json["seed"], json["scores"]) = ((*seed).into(), serde_json::to_value(&scores)?);
    if !lines.is_empty() {
        report.print(device, &json, &tables::text(&lines, scores.as_ref()))?;
    }
    if let Some((folder, scores)) = save.as_ref().zip(scores) {
        let chart = chart::draw(device.name(), &lines, &scores);
        let page = tables::markdown(device.name(), &lines, &scores);
        let files = [("json", format!("{json:#}")), ("md", page), ("svg", chart.to_string())];
        output_file::write_all(
            &files.map(|(kind, text)| (folder.join(format!("bench.{kind}")), text + "\n")),
        )?;
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn load(device: &Device, paths: &[PathBuf]) -> Result<Vec<Peer>> {
    let load = |path: &PathBuf| {
        let is_usable = matches!(device.backend(), Backend::Cuda | Backend::Cpu);
        ensure!(is_usable, "--peer needs an NVIDIA GPU or the CPU, not {device}");
        Peer::load(path).with_context(|| format!("cannot load the peer {}", path.display()))
    };
    paths.iter().map(load).collect()
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    let size = match text.strip_prefix("2^") {
        Some(power) => power.parse().ok().and_then(|power| 1usize.checked_shl(power)),
        None => text.parse().ok(),
    };
    let size = size.filter(|&size| (1..=1 << 32).contains(&(size as u64)));
    size.ok_or("a size is a number from 1 to 2^32, written as 1000000 or 2^24")
}

fn items_label(items: usize) -> String {
    if items.is_power_of_two() { format!("2^{}", items.ilog2()) } else { items.to_string() }
}

/// The most items of a case, unless `--size` says otherwise.
fn most_items(device: &Device) -> usize {
    match device.backend() {
        Backend::Cpu => 1 << 24,
        Backend::Sim => 1 << 14,
        // A sort of `u64` beside a peer takes 32 bytes an item, and one with values twice that.
        _ => 1 << (device.properties().memory_bytes / 64).max(1).ilog2().min(28),
    }
}
