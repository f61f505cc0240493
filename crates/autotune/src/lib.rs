//! The commands of `autotune`, which `cargo xtask tune` also has. `docs/tuning.md` is their manual.
//!
//! ```text
//! search spaces --build--> plan and packs --run--> results --generate--> winners and tables
//! ```
//!
//! Each step leaves files and nothing else, so each can run on another machine.
//!
//! This library is internal, and may change in any release.

#![doc(hidden)]

mod build;
mod class;
mod config;
mod contest;
mod file;
mod generate;
mod gpu;
mod plan;
mod report;
mod results;
mod rocprim;
#[cfg(feature = "run")]
mod run;
mod space;
mod subject;
mod tables;
mod template;

pub use build::Build;

/// A command, with its arguments.
#[derive(clap::Subcommand)]
#[non_exhaustive]
pub enum Command {
    /// Compile the candidates of the search spaces for one target
    Build(Build),
    /// Check and time the candidates on a GPU
    #[cfg(feature = "run")]
    Run(run::Run),
    /// Strike out winners with which another kernel of their class would spill or not fit
    Vet(build::Vet),
    /// Pick the winners in result files, and render the tables
    Generate(generate::Generate),
    /// Draw result files as one HTML page
    Report(report::Report),
    /// Say which configs a GPU gets, and why
    Explain(tables::Explain),
}

impl Command {
    /// Runs it. An error is a message for the user.
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Build(command) => command.run(),
            #[cfg(feature = "run")]
            Self::Run(command) => command.run(),
            Self::Vet(command) => command.run(),
            Self::Generate(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Explain(command) => command.run(),
        }
    }
}

/// Where `build` leaves its work for `run`.
const CANDIDATES: &str = "target/tune/candidates";

/// A bar on stderr, if that is a terminal.
fn progress(steps: usize) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}");
    indicatif::ProgressBar::new(steps as u64)
        .with_style(style.expect("the template is valid"))
        .with_finish(indicatif::ProgressFinish::AndClear)
}
