//! `autotune explain`.

use super::winners::{Kinship, Winners, nearest};
use crate::config::Name;
use crate::gpu;
use crate::subject::Subject;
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
    /// The winners [default: this repository's]
    #[arg(long, value_name = "DIR")]
    winners: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
}

impl Explain {
    pub(crate) fn run(&self) -> Result<()> {
        let (target, templates) = (gpu::target(&self.arch)?, self.subject.templates(None)?);
        let folder = self.winners.clone().unwrap_or(self.subject.winners());
        ensure!(folder.is_dir(), "{} is not a folder; give --winners", folder.display());
        let winners = Winners::read(&folder)?;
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
