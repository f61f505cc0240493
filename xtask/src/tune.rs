//! `cargo xtask tune`: autotune's steps in a row, or any that needs no GPU.

use anyhow::Result;
use clap::Parser;
use std::path::Path;
use xshell::{Shell, cmd};

/// Tune prim for this machine's GPU, and rewrite its tables
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Tune {
    #[command(subcommand)]
    step: Option<autotune::Command>,
    #[command(flatten)]
    build: autotune::Build,
    /// Further arguments of `autotune run`, such as --device and --budget
    #[arg(last = true)]
    run_arguments: Vec<String>,
}

impl Tune {
    pub(crate) fn run(self) -> Result<()> {
        match self.step {
            Some(step) => step.run(),
            None => self.all_steps(&Shell::new()?),
        }
    }

    fn all_steps(&self, sh: &Shell) -> Result<()> {
        self.build.run()?;
        let Some(candidates) = self.build.out() else { return Ok(()) };
        // Running again with the same candidates goes on where the last run ended.
        let plan = crc32fast::hash(&sh.read_binary_file(candidates.join("plan.json"))?);
        let results = &candidates.join(format!("results-{plan:08x}.json"));
        let page = &results.with_extension("html");

        let autotune = "run --release --package ironstone-autotune --".split(' ');
        let arguments = &self.run_arguments;
        cmd!(sh, "cargo {autotune...} run {candidates} --out {results} {arguments...}")
            .env("IRONSTONE_ARCH", "none")
            .run()?;
        step(&["vet".as_ref(), results])?;
        step(&["report".as_ref(), results, "--out".as_ref(), page])?;
        step(&["generate".as_ref(), results])?;
        eprintln!("the report is {}", page.display());
        Ok(())
    }
}

fn step(arguments: &[&Path]) -> Result<()> {
    let line = [&["tune".as_ref()], arguments].concat();
    Tune::try_parse_from(line)?.step.map_or(Ok(()), autotune::Command::run)
}

/// The CI step: the tables are what the committed winners render as.
pub(crate) fn check_tables(sh: &Shell) -> Result<()> {
    let tables = &sh.current_dir().join("crates/prim-kernels/src/config/tables");
    let winners = &sh.current_dir().join("tuning");
    let [generate, check, out, kept] = ["generate", "--check", "--out", "--winners"].map(Path::new);
    step(&[generate, check, out, tables, kept, winners])
}
