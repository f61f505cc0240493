//! `cargo xtask tune`: autotune's steps in a row, or any that needs no GPU.

use anyhow::Result;
use clap::Parser;
use std::path::Path;
use xshell::{Shell, cmd};

/// Tune kernels for this machine's GPU, and rewrite their tables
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
        let subject = Vec::from_iter(self.build.is_for_dnn().then_some(Path::new("--dnn")));
        let step = |arguments: &[&Path]| step(&[arguments, &subject].concat());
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
    let [generate, check, out, kept] = ["generate", "--check", "--out", "--winners"].map(Path::new);
    for (program, winners, flag) in [("prim", "tuning", None), ("dnn", "tuning/dnn", Some("--dnn"))]
    {
        let tables = &sh.current_dir().join(format!("crates/{program}-kernels/src/config/tables"));
        let line = [generate, check, out, tables, kept, &sh.current_dir().join(winners)];
        step(&Vec::from_iter(line.into_iter().chain(flag.map(Path::new))))?;
    }
    Ok(())
}
