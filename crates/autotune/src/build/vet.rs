//! `autotune vet`.
//!
//! One kernel is timed for its whole class, since compiling every candidate for all would take
//! several times as long. This compiles the others with the winner alone.

use super::compiler::{Compiler, Folders, Order};
use crate::results::{self, Results};
use crate::tables::Winners;
use crate::{file, gpu, space};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Vet {
    /// Result files of one GPU, in which the failures are noted
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    folders: Folders,
}

impl Vet {
    pub(crate) fn run(&self) -> Result<()> {
        let mut files: Vec<Results> =
            self.files.iter().map(|path| file::read_json(path)).collect::<Result<_>>()?;
        let gpu = files[0].gpu()?;
        for (results, path) in files.iter().zip(&self.files) {
            anyhow::ensure!(results.gpu()? == gpu, "{} is not from {gpu}", path.display());
        }
        let compiler = Compiler::new(&self.folders, gpu::target(&gpu.arch)?, false)?;
        let mut spaces = space::read(&self.folders.spaces())?;
        // The timed kernels' source may have changed since.
        spaces.iter_mut().for_each(|space| space.siblings.extend(space.kernels.clone()));
        let winners = Winners::read(&self.folders.winners())?;
        let mut contests = results::read(&self.files, &compiler.templates)?;

        let mut unsettled: BTreeSet<_> = contests.keys().cloned().collect();
        while !unsettled.is_empty() {
            let leaders =
                Vec::from_iter(std::mem::take(&mut unsettled).into_iter().filter_map(|event| {
                    let is_its = |s: &&space::Space| {
                        (&s.algorithm, &s.class) == (&event.algorithm, &event.class)
                    };
                    let space = spaces.iter().find(is_its)?;
                    let standings = contests[&event].standings();
                    let winner =
                        standings.winner(winners.current(&event)).filter(|w| !w.is_default)?;
                    Some((space, winner.config.clone(), event))
                }));
            let orders = Vec::from_iter(leaders.iter().map(|(space, config, _)| Order {
                algorithm: &space.algorithm,
                class: &space.class,
                config,
                kernels: &space.siblings,
            }));
            for (pack, (space, config, event)) in
                compiler.compile_each(&orders).into_iter().zip(leaders)
            {
                let objection = match pack {
                    Ok(pack) => compiler.objection(&pack, &space.siblings)?,
                    Err(error) => Some(error),
                };
                eprintln!("{space}={config}: {}", objection.as_deref().unwrap_or("ok"));
                let Some(reason) = objection else { continue };
                let records = files.iter_mut().flat_map(|results| &mut results.records);
                for record in records.filter(|record| record.config == config) {
                    if (&record.algorithm, &record.class) == (&event.algorithm, &event.class) {
                        record.failure = Some(reason.clone());
                    }
                }
                contests.entry(event.clone()).or_default().disqualify(config, reason);
                unsettled.insert(event);
            }
        }
        files.iter().zip(&self.files).try_for_each(|(results, path)| results.save(path))
    }
}
