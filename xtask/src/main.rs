//! `cargo xtask`: Ironstone's build, test and release commands.

mod ci;
mod dist;
mod files;
mod images;
mod kernels;
mod manifest;
mod matrix;
mod packs;
mod simulate;
mod tune;
mod wheel;

use clap::Parser;
use std::path::Path;
use std::process::ExitCode;

/// Ironstone's build, test and release commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    Ci(ci::Ci),
    Dist(dist::Dist),
    Kernels(kernels::Kernels),
    Simulate(simulate::Simulate),
    CheckPacks(packs::Command),
    Manifest(manifest::Command),
    Images(images::Command),
    Matrix(matrix::Command),
    Tune(Box<tune::Tune>),
    Wheel(wheel::Wheel),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Ci(command) => command.run(),
        Command::Dist(command) => command.run(),
        Command::Kernels(command) => command.run(),
        Command::Simulate(command) => command.run(),
        Command::CheckPacks(command) => command.run(),
        Command::Manifest(command) => command.run(),
        Command::Images(command) => command.run(),
        Command::Matrix(command) => command.run(),
        Command::Tune(command) => command.run(),
        Command::Wheel(command) => command.run(),
    };
    result
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

/// An environment variable, unless it is unset or empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
