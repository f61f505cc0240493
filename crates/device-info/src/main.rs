//! `device-info`: the devices that Ironstone can use, and why others are missing.

mod fields;

use anyhow::Result;
use clap::Parser;
use fields::Fields;
use offload::{Backend, Device};
use serde::Serialize;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

/// The version of the JSON layout.
const JSON_VERSION: u32 = 1;

/// List the devices that Ironstone can use, and say why a back end is missing
#[derive(Parser)]
#[command(name = "device-info", version)]
struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Show only the device with this UID, or with a name such as cuda:0
    #[arg(long, conflicts_with = "all")]
    uid: Option<String>,
    /// Add the simulators
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Listing {
    version: u32,
    devices: Vec<Fields>,
    unavailable: Vec<Missing>,
}

#[derive(Serialize)]
struct Missing {
    backend: String,
    reason: String,
}

impl Listing {
    fn new(options: &Options) -> Result<Self> {
        let (mut devices, drivers) = match &options.uid {
            Some(uid) => (vec![Device::open(uid)?], &[][..]),
            None => (Device::all(), &[Backend::Hip, Backend::Cuda][..]),
        };
        if options.all {
            devices.extend_from_slice(Backend::Sim.devices());
        }
        let missing = |backend: &Backend| {
            Some(Missing { backend: backend.to_string(), reason: backend.problem()?.to_string() })
        };
        Ok(Self {
            version: JSON_VERSION,
            devices: devices.iter().map(Fields::of).collect(),
            unavailable: drivers.iter().filter_map(missing).collect(),
        })
    }

    fn write_text(&self, mut out: impl Write) -> io::Result<()> {
        let version = Backend::Cpu.platform().version.trim_start_matches('v');
        writeln!(out, "Liboffload Version: {version}\nNum Devices: {}", self.devices.len())?;
        self.devices.iter().try_for_each(|device| write!(out, "\n{device}"))?;
        if !self.unavailable.is_empty() {
            writeln!(out, "\nUnavailable:")?;
        }
        self.unavailable
            .iter()
            .try_for_each(|Missing { backend, reason }| writeln!(out, "  {backend}: {reason}"))
    }
}

fn run(options: &Options) -> Result<()> {
    let (listing, mut out) = (Listing::new(options)?, io::stdout().lock());
    let written = match options.json {
        true => writeln!(out, "{}", serde_json::to_string_pretty(&listing)?),
        false => listing.write_text(out),
    };
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}

fn main() -> ExitCode {
    run(&Options::parse())
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
