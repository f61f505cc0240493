//! The `dnn-host` command.

mod arrays;
mod check;
mod convert;
mod explain;
mod options;
mod plugins;
mod run;
mod tune;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use comfy_table::Table;

/// Runs operation graphs on hipDNN engine plugins and Ironstone's own engines.
#[derive(Parser)]
#[command(name = "dnn-host", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    host: options::HostOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Lists plugins, why any were skipped, and their engines and knobs.
    Plugins(plugins::Plugins),
    /// Executes a graph on arrays from files.
    Run(run::Run),
    /// Times the engines and their knobs on a graph, and saves the winners.
    Tune(tune::Tune),
    /// Shows what each engine says to a graph, and how it would be run.
    Explain(explain::Explain),
    /// Compares every operation on a device with a reference in f64.
    Check(check::Check),
}

fn main() -> ExitCode {
    let Cli { command, host } = Cli::parse();
    let outcome = match command {
        Command::Plugins(command) => command.run(&host.load()),
        Command::Run(command) => command.run(&host.load_and_warn()),
        Command::Tune(command) => command.run(&host.load_and_warn()),
        Command::Explain(command) => command.run(&host.load_and_warn()),
        Command::Check(command) => command.run(&host.load_and_warn()),
    };
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

/// Prints a result. A reader that has had enough, such as `head`, is not an error.
fn print(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text:#}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn table(header: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_preset(comfy_table::presets::NOTHING).set_header(header);
    table
}
