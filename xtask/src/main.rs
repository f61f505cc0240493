//! `cargo xtask`: Ironstone's build, test and release commands.

mod ci;
mod dist;
mod kernels;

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
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Ci(command) => command.run(),
        Command::Dist(command) => command.run(),
        Command::Kernels(command) => command.run(),
    };
    result
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}
