//! `prim check`.

use crate::report::{self, Line};
use anyhow::{Result, ensure};
use offload::Device;
use prim_harness::check::{self, Request, Summary};

const FAILURES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    report: report::Options,

    /// How much to check
    #[arg(long, value_enum, default_value_t = Effort::Normal)]
    effort: Effort,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Effort {
    /// Each form once, one at a time: for sanitizers and emulators
    Quick,
    /// Around every tile's edge
    Normal,
    /// Also past 2^32 items, which takes 13 GiB of the device's memory
    Huge,
}

pub(crate) fn run(device: &Device, Arguments { report, effort }: &Arguments) -> Result<()> {
    let effort = match effort {
        Effort::Quick => check::Effort::Quick,
        Effort::Normal => check::Effort::Normal,
        Effort::Huge => check::Effort::Huge,
    };
    let bar = report::progress(0);
    let progress = |cases: usize| {
        bar.set_length(cases as u64);
        bar.inc(1);
    };
    let selects = |group: &str| report.selects(group);
    let summaries =
        check::run(device, &Request { effort, selects: &selects, progress: &progress })?;
    drop(bar);
    ensure!(
        !summaries.is_empty(),
        "the filter matches no group, such as `scan f32` or `sort u8 long`"
    );
    report.print(device, &report::json(device, &summaries), &report::table(&summaries))?;

    let failures = || summaries.iter().map(|summary| &summary.failures);
    let count: usize = failures().map(Vec::len).sum();
    let shown = failures().flat_map(|failures| failures.iter().take(FAILURES_SHOWN)).cloned();
    ensure!(count == 0, "{count} cases failed:\n{}", Vec::from_iter(shown).join("\n"));
    Ok(())
}

impl Line for Summary {
    fn cells(&self) -> Vec<(String, String)> {
        vec![
            ("".into(), self.name.into()),
            ("cases".into(), self.cases.to_string()),
            ("items".into(), self.items.to_string()),
            ("seconds".into(), format!("{:.1}", self.seconds)),
            ("failed".into(), self.failures.len().to_string()),
        ]
    }
}
