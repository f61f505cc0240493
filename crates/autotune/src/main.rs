//! The `autotune` command.

use clap::Parser;
use std::io;
use std::process::ExitCode;

/// Measure kernel configs on a GPU, and render the winners as tables.
#[derive(Parser)]
#[command(name = "autotune", version)]
struct Arguments {
    #[command(subcommand)]
    command: autotune::Command,
}

fn main() -> ExitCode {
    let is_closed_pipe = |error: &anyhow::Error| {
        error
            .downcast_ref()
            .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
    };
    if let Err(error) = Arguments::parse().command.run()
        && !is_closed_pipe(&error)
    {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
