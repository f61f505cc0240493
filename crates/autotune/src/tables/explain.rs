//! `autotune explain`.

use super::winners::{Kinship, Winners, nearest};
use crate::config::Name;
use crate::{gpu, place};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::io::{Write, stdout};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Explain {
    /// The algorithms [default: all]
    algorithms: Vec<Name>,
    /// The target, such as sm_90 or gfx942
    #[arg(long, value_name = "TARGET")]
    arch: String,
    /// The model that PRIM_GPU names while kernels are built
    #[arg(long, value_name = "MODEL")]
    gpu: Option<String>,
    /// The winners
    #[arg(long, value_name = "DIR", default_value = place::WINNERS)]
    winners: PathBuf,
}

impl Explain {
    pub(crate) fn run(&self) -> Result<()> {
        let (target, templates) = (gpu::target(&self.arch)?, super::templates(None)?);
        ensure!(
            self.winners.is_dir(),
            "{} is not a folder; give --winners",
            self.winners.display()
        );
        let winners = Winners::read(&self.winners)?;
        let (classes, model) = (winners.by_class(), self.gpu.as_deref().map(Name::from_text));
        let measured = classes.keys().map(|&(algorithm, _)| algorithm);
        let known = BTreeSet::from_iter(measured.chain(templates.algorithms()));
        let names = Vec::from_iter(known.iter().map(|name| &***name)).join(", ");
        for algorithm in &self.algorithms {
            ensure!(known.contains(algorithm), "`{algorithm}` is not one of {names}");
        }

        let mut out = stdout().lock();
        let is_wanted = |name: &&Name| self.algorithms.is_empty() || self.algorithms.contains(name);
        for algorithm in known.into_iter().filter(is_wanted) {
            writeln!(out, "{algorithm}")?;
            let mut rest = "all types";
            for ((_, class), winners) in classes.iter().filter(|((own, _), _)| *own == algorithm) {
                let found = nearest(winners.iter().copied(), target, model.as_deref());
                let Some((gpu, winner, kinship)) = found else { continue };
                let why = match kinship {
                    Kinship::Model => "this model",
                    Kinship::Architecture => "this architecture",
                    Kinship::Generation => "of the same generation",
                    Kinship::Fallback => "the fallback target",
                };
                writeln!(out, "  {}: {}", class.describe(), winner.config)?;
                writeln!(out, "    from {class} on {gpu}, {why}: {winner}")?;
                rest = "other types";
            }
            writeln!(
                out,
                "  {rest}: the default, unmeasured on any GPU whose configs suit {}",
                target.name
            )?;
        }
        Ok(())
    }
}
