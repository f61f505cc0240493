//! The `prim` command.
//!
//! This library is internal, and may change in any release.

#![doc(hidden)]

mod bench;
mod check;
mod files;
mod report;

use anyhow::Result;
use clap::{Parser, Subcommand};
use offload::Device;
use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

/// Sort, scan, reduce and histogram on a GPU or the CPU.
#[derive(Parser)]
#[command(name = "prim", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Where to run: auto, cpu, sim32, sim64, cuda:N, hip:N or a device's UID
    #[arg(long, global = true, default_value = "auto")]
    device: String,
}

#[derive(Subcommand)]
enum Command {
    /// Sort an array, stably
    Sort(files::sort::Arguments),
    /// Find an array's greatest items, greatest first, and where they are
    TopK(files::top_k::Arguments),
    /// Find an array's sum, an extreme, or where that is
    Reduce(files::reduce::Arguments),
    /// Write an array's running sums or extremes
    Scan(files::scan::Arguments),
    /// Count an array's samples in bins of equal width
    Histogram(files::histogram::Arguments),
    /// Write the first item and the length of each run of equal items
    Runs(files::runs::Arguments),
    /// Compare every primitive with a plain reference
    Check(check::Arguments),
    /// Time the primitives, and check their results
    Bench(bench::Arguments),
}

fn run(Arguments { command, device }: Arguments) -> Result<()> {
    let device = if device.eq_ignore_ascii_case("auto") {
        prim::best_device()?
    } else {
        Device::open(&device)?
    };
    match command {
        Command::Sort(arguments) => files::sort::run(&device.queue()?, arguments),
        Command::TopK(arguments) => files::top_k::run(&device.queue()?, arguments),
        Command::Reduce(arguments) => files::reduce::run(&device.queue()?, arguments),
        Command::Scan(arguments) => files::scan::run(&device.queue()?, arguments),
        Command::Histogram(arguments) => files::histogram::run(&device.queue()?, arguments),
        Command::Runs(arguments) => files::runs::run(&device.queue()?, arguments),
        Command::Check(arguments) => check::run(&device, &arguments),
        Command::Bench(arguments) => bench::run(&device, &arguments),
    }
}

/// Runs the command. The first argument is its name.
pub fn main(arguments: impl IntoIterator<Item: Into<OsString> + Clone>) -> ExitCode {
    match run(Arguments::parse_from(arguments)) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, `head` perhaps, has all that it wants.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
