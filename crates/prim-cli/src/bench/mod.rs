//! `prim bench`.

mod chart;

use crate::report::{self, Line};
use anyhow::{Context, Result, ensure};
use indicatif::BinaryBytes;
use offload::{Backend, Device};
use prim_harness::bench::{Measurement, Peer, PeerMeasurement, measure, names};
use prim_harness::{Start, Stopwatch};
use std::fs;
use std::path::PathBuf;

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

pub(crate) fn run(device: &Device, arguments: &Arguments) -> Result<()> {
    let Arguments { report, size, cold, peer, save } = arguments;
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
    let mut stopwatch = Stopwatch::new(&queue, if *cold { Start::Cold } else { Start::Idle })?;
    let (steps, mut failures) = (report::progress(sizes.len() * chosen.len()), Vec::new());
    for (&len, &name) in sizes.iter().flat_map(|len| chosen.iter().map(move |name| (len, name))) {
        match measure(&mut stopwatch, name, len, peer.as_ref()) {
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
        let (json, chart) = (report::json(device, &lines), chart::draw(device.name(), &lines));
        output_file::write_all(&[
            (folder.join("bench.json"), json + "\n"),
            (folder.join("bench.svg"), format!("{chart}\n")),
        ])?;
    }
    Ok(())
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
