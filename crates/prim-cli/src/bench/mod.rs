//! `prim bench`.

mod benchmark;
mod chart;
mod peer;
mod rows;
mod stopwatch;

pub use benchmark::Benchmark;

use crate::job::{Job, Operator};
use crate::pattern::Pattern;
use crate::report::{self, Line};
use crate::scalar::Scalar;
use crate::workload::Workload;
use anyhow::{Context, Result, ensure};
use indicatif::BinaryBytes;
use offload::{Backend, Buffer, Device};
use peer::Peer;
use rows::{ROWS, Row};
use serde::Serialize;
use std::fs;
use std::path::{Path, PathBuf};
use stopwatch::Stopwatch;

const COPY: &str = "copy";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    report: report::Options,

    /// Items, as 1000000 or 2^24; may be repeated [default: what suits the device]
    #[arg(long, value_name = "N", value_parser = parse_size)]
    size: Vec<usize>,

    /// Push the input out of the device's caches before each run
    #[arg(long)]
    cold: bool,

    /// Also time this shared library, built from peer/cub.cu. Its code runs in this process
    #[arg(long, value_name = "LIBRARY")]
    peer: Option<PathBuf>,

    /// Also write the comparison to this folder, as bench.json and the chart bench.svg
    #[arg(long, value_name = "DIR", requires = "peer")]
    save: Option<PathBuf>,
}

#[derive(Serialize)]
struct Measurement {
    name: &'static str,
    items: usize,
    cold: bool,
    seconds: f64,
    /// Input and output, each counted once.
    bytes: usize,
    /// Bytes a second, over those of a copy of the same input.
    share_of_copy: f64,
    scratch_bytes: usize,
    peer: Option<PeerMeasurement>,
}

#[derive(Serialize)]
struct PeerMeasurement {
    name: String,
    seconds: f64,
    time_over_ours: f64,
    scratch_bytes: usize,
}

pub(crate) fn run(device: &Device, arguments: &Arguments) -> Result<()> {
    let Arguments { report, size, cold, peer, save } = arguments;
    let names = || [COPY].into_iter().chain(ROWS.iter().map(|row| row.name));
    let chosen: Vec<_> = names().filter(|name| report.selects(name)).collect();
    ensure!(
        !chosen.is_empty(),
        "the filter matches none of: {}",
        Vec::from_iter(names()).join(", ")
    );
    let peer = peer.as_ref().map(|path| {
        ensure!(device.backend() == Backend::Cuda, "--peer needs an NVIDIA GPU, not {device}");
        Peer::load(path).with_context(|| format!("cannot load the peer {}", path.display()))
    });
    let peer = peer.transpose()?;
    if let Some(folder) = save {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let sizes = if size.is_empty() { &vec![default_size(device)] } else { size };

    let (queue, mut lines) = (device.queue()?, Vec::new());
    let stopwatch = Stopwatch::new(&queue, *cold)?;
    let (steps, mut failures) = (report::progress(sizes.len() * chosen.len()), Vec::new());
    for (&len, &name) in sizes.iter().flat_map(|len| chosen.iter().map(move |name| (len, name))) {
        let measurement = match ROWS.iter().find(|row| row.name == name) {
            Some(row) => measure(&stopwatch, row, len, peer.as_ref()),
            None => measure_copy(&stopwatch, len),
        };
        match measurement {
            Ok(measurement) => lines.push(measurement),
            Err(error) => failures.push(format!("{name}, {len} items: {error:#}")),
        }
        steps.inc(1);
    }
    drop(steps);
    if !lines.is_empty() {
        report.print(device, &lines)?;
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    if let Some(folder) = save {
        replace(&folder.join("bench.json"), report::json(device, &lines))?;
        replace(&folder.join("bench.svg"), chart::draw(device.name(), &lines).to_string())?;
    }
    Ok(())
}

fn replace(path: &Path, text: String) -> Result<()> {
    let partial = path.with_extension("partial");
    let written = fs::write(&partial, text + "\n").and_then(|()| fs::rename(&partial, path));
    written.with_context(|| format!("cannot write {}", path.display()))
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

fn default_size(device: &Device) -> usize {
    match device.backend() {
        Backend::Cpu => 1 << 24,
        Backend::Sim => 1 << 14,
        // A sort of `u64` beside a peer takes 32 bytes an item; leave as much again free.
        _ => 1 << (device.properties().memory_bytes / 64).max(1).ilog2().min(28),
    }
}

fn measure(
    stopwatch: &Stopwatch<'_>,
    row: &Row,
    len: usize,
    peer: Option<&Peer>,
) -> Result<Measurement> {
    let mut workload =
        Workload::new(stopwatch.queue, row.job.clone(), row.scalar, row.pattern, len)?;
    let (copy_seconds, _) = time_copy(stopwatch, &workload.inputs[0])?;
    let mut rival = peer.map(|peer| peer.rival(row.peer, &mut workload)).transpose()?;

    let times =
        stopwatch.median_times(1 + usize::from(rival.is_some()), |turn| match &mut rival {
            Some(rival) if turn == 1 => rival.run(&mut workload),
            _ => workload.run(),
        })?;
    workload.clear()?;
    workload.run()?;
    workload.verify(size_of::<u64>())?;

    let peer = peer.zip(rival).map(|(Peer { name, .. }, mut rival)| {
        workload.clear()?;
        rival.run(&mut workload)?;
        workload.verify(peer::COUNTER_BYTES).context(format!("{name}'s result"))?;
        anyhow::Ok(PeerMeasurement {
            name: name.clone(),
            seconds: times[1],
            time_over_ours: times[1] / times[0],
            scratch_bytes: rival.scratch_bytes,
        })
    });
    let peer = peer.transpose()?;
    let bytes = workload.bytes()?;
    let copy_speed = 2.0 * workload.inputs[0].len() as f64 / copy_seconds;
    Ok(Measurement {
        name: row.name,
        items: len,
        cold: stopwatch.is_cold(),
        seconds: times[0],
        bytes,
        share_of_copy: bytes as f64 / times[0] / copy_speed,
        scratch_bytes: workload.scratch_bytes()?,
        peer,
    })
}

/// A copy of `u32`s, checked by its sum.
fn measure_copy(stopwatch: &Stopwatch<'_>, len: usize) -> Result<Measurement> {
    let sum = Job::Reduce(Operator::Sum);
    let mut workload = Workload::new(stopwatch.queue, sum, Scalar::U32, Pattern::RANDOM, len)?;
    let (seconds, copy) = time_copy(stopwatch, &workload.inputs[0])?;
    let bytes = 2 * copy.len();
    workload.inputs[0] = copy;
    workload.run()?;
    workload.verify(size_of::<u64>())?;
    Ok(Measurement {
        name: COPY,
        items: len,
        cold: stopwatch.is_cold(),
        seconds,
        bytes,
        share_of_copy: 1.0,
        scratch_bytes: 0,
        peer: None,
    })
}

fn time_copy(stopwatch: &Stopwatch<'_>, source: &Buffer<u8>) -> Result<(f64, Buffer<u8>)> {
    let queue = stopwatch.queue;
    let mut copy = queue.alloc::<u8>(source.len())?;
    let times = stopwatch.median_times(1, |_| Ok(queue.copy(source, &mut copy)?))?;
    Ok((times[0], copy))
}

impl Line for Measurement {
    fn cells(&self) -> Vec<(String, String)> {
        let microseconds = |seconds: f64| format!("{:.1}", seconds * 1e6);
        let size = |bytes: usize| BinaryBytes(bytes as u64).to_string();
        let billions_a_second = |count: usize| count as f64 / self.seconds / 1e9;
        let mut cells = vec![
            ("".into(), self.name.into()),
            ("items".into(), items_label(self.items)),
            ("µs".into(), microseconds(self.seconds)),
            ("G items/s".into(), format!("{:.3}", billions_a_second(self.items))),
            ("GB/s".into(), format!("{:.1}", billions_a_second(self.bytes))),
            ("of copy".into(), format!("{:.0}%", self.share_of_copy * 100.0)),
            ("scratch".into(), size(self.scratch_bytes)),
        ];
        if let Some(peer @ PeerMeasurement { name, .. }) = &self.peer {
            cells.extend([
                (format!("{name} µs"), microseconds(peer.seconds)),
                ("its scratch".into(), size(peer.scratch_bytes)),
                ("its time / ours".into(), format!("{:.3}", peer.time_over_ours)),
            ]);
        }
        cells
    }
}
