//! `cargo xtask ci`: every check, as a table of steps.

mod gpu;
mod host;
mod linters;
mod packaged;
mod publishing;
mod python;
mod setup;
mod snippets;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use std::time::Instant;
use xshell::Shell;

/// A check. It gets a shell at the workspace's root, with the tools on its `PATH`.
struct Step {
    name: &'static str,
    when: When,
    run: fn(&Shell) -> Result<()>,
}

#[derive(Clone, Copy, PartialEq)]
enum When {
    Always,
    /// It needs more than the Rust toolchain, or is slow.
    Full,
    /// It builds much of the workspace again.
    Named,
}

const fn quick(name: &'static str, run: fn(&Shell) -> Result<()>) -> Step {
    Step { name, when: When::Always, run }
}

const fn full(name: &'static str, run: fn(&Shell) -> Result<()>) -> Step {
    Step { name, when: When::Full, run }
}

const fn by_name(name: &'static str, run: fn(&Shell) -> Result<()>) -> Step {
    Step { name, when: When::Named, run }
}

/// In the order that they run. What a `full` step needs installed is listed in `.ci/run`.
const STEPS: &[Step] = &[
    quick("fmt", host::fmt),
    quick("tables", crate::tune::check_tables),
    full("shell", linters::shell),
    full("c", linters::c),
    full("python", linters::python),
    full("web", linters::web),
    full("dockerfiles", linters::dockerfiles),
    full("workflows", linters::workflows),
    quick("clippy", host::clippy),
    quick("gpu-clippy", gpu::clippy),
    quick("doc", host::doc),
    quick("test", host::test),
    quick("doctest", host::doctest),
    quick("kernels", gpu::kernels),
    full("amd-kernels", gpu::amd_kernels),
    full("publishing", publishing::check),
    full("ptxas", gpu::ptxas),
    full("tile-shapes", gpu::tile_shapes),
    full("ignored-tests", host::ignored_tests),
    full("pytest", python::pytest),
    full("images", host::images),
    full("liboffload", crate::dist::check_against_llvm),
    full("packaged", packaged::check),
    full("snippets", snippets::check),
    by_name("sanitizer", host::sanitizer),
];

/// Format, lint, test, document, and build the kernels
#[derive(clap::Parser)]
pub(crate) struct Ci {
    /// Add the checks that need system packages, which .ci/run installs
    #[arg(long)]
    full: bool,
    /// Run only these steps
    #[arg(value_name = "STEP", value_parser = PossibleValuesParser::new(STEPS.iter().map(|step| step.name)))]
    only: Vec<String>,
}

impl Ci {
    pub(crate) fn run(self) -> Result<()> {
        let shell = setup::shell()?;
        let mut outcomes = Vec::new();
        for Step { name, run, .. } in STEPS.iter().filter(|step| self.wants(step)) {
            eprintln!("\n== {name}");
            let start = Instant::now();
            let passed = run(&shell).inspect_err(|error| eprintln!("error: {error:#}")).is_ok();
            outcomes.push((*name, passed, start.elapsed().as_secs_f32()));
        }

        println!();
        for (name, passed, seconds) in &outcomes {
            println!("{name:<16}{:<8}{seconds:>7.1} s", if *passed { "ok" } else { "FAILED" });
        }
        let failed: Vec<_> =
            outcomes.iter().filter_map(|&(name, ok, _)| (!ok).then_some(name)).collect();
        ensure!(failed.is_empty(), "to rerun what failed: cargo xtask ci {}", failed.join(" "));
        Ok(())
    }

    fn wants(&self, step: &Step) -> bool {
        match &*self.only {
            [] => step.when == When::Always || self.full && step.when == When::Full,
            only => only.iter().any(|name| name == step.name),
        }
    }
}
