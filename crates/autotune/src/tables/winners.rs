//! The winning measurements, which are kept in a file for each target, and whom each one serves.

use super::Entry;
use crate::class::Class;
use crate::config::{Config, Name};
use crate::contest::{Contests, Event};
use crate::file::{self, Version};
use crate::gpu::{self, Gpu};
use anyhow::{Result, ensure};
use manifests::gpu::Target;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

/// The targets whose configs go to those with no nearer relative.
const FALLBACKS: [&str; 2] = ["sm_90", "gfx908"];

#[derive(Default)]
pub(crate) struct Winners(BTreeMap<Event<Class>, Winner>);

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Winner {
    algorithm: Name,
    class: Class,
    gpu: Name,
    /// Empty where the default stays.
    pub(crate) config: Config,
    giga_items_per_second: f64,
    noise_percent: f64,
    /// Its speed over the default's, if that ran.
    gain: Option<f64>,
}

#[derive(Deserialize, Serialize)]
struct File {
    version: Version,
    arch: Name,
    #[serde(deserialize_with = "file::numbered", skip_serializing)]
    winners: Vec<Winner>,
}

/// Why a GPU gets a winner. The first is the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kinship {
    Model,
    Architecture,
    Generation,
    Fallback,
}

impl Winners {
    /// Those in `folder`, if it exists.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let mut all = BTreeMap::new();
        let files = if folder.exists() { file::list(folder, ".json")? } else { Vec::new() };
        for (name, path) in files.iter().filter(|(name, _)| gpu::target(name).is_ok()) {
            let File { arch, winners, .. } = file::read_json(path)?;
            ensure!(*arch == **name, "{}: it holds the winners of {arch}", path.display());
            for winner in winners {
                let gpu = Gpu { arch: arch.clone(), model: winner.gpu.clone() };
                let (algorithm, class) = (winner.algorithm.clone(), winner.class.clone());
                all.insert(Event { algorithm, gpu, class }, winner);
            }
        }
        Ok(Self(all))
    }

    /// The config that the event's GPU has now.
    pub(crate) fn current(
        &self,
        Event { algorithm, gpu, class }: &Event<Class>,
    ) -> Option<&Config> {
        let target = gpu::target(&gpu.arch).ok()?;
        Some(&self.serving(algorithm, class, target, Some(&gpu.model))?.1.config)
    }

    /// Takes in the winners of `contests`. Classes that were not measured again keep theirs.
    pub(crate) fn update(&mut self, contests: &Contests<Class>) {
        let round = |number: f64, scale: f64| (number * scale).round() / scale;
        let mut new = BTreeMap::new();
        for (event, contest) in contests {
            let standings = contest.standings();
            let Some(winner) = standings.winner(self.current(event)) else {
                eprintln!("warning: every candidate of {} {} failed", event.algorithm, event.class);
                continue;
            };
            let winner = Winner {
                algorithm: event.algorithm.clone(),
                class: event.class.clone(),
                gpu: event.gpu.model.clone(),
                config: winner.config.clone(),
                giga_items_per_second: round(winner.speed / 1e9, 1e3),
                noise_percent: round(winner.noise * 100.0, 1e2),
                gain: standings.gain(winner).map(|gain| round(gain, 1e3)),
            };
            new.insert(event.clone(), winner);
        }
        // A class that has been redefined must not live on under its old bounds.
        let key = |event: &Event<Class>| {
            (event.algorithm.clone(), event.gpu.clone(), event.class.name.clone())
        };
        let replaced = BTreeSet::from_iter(new.keys().map(key));
        self.0.retain(|event, _| !replaced.contains(&key(event)));
        self.0.extend(new);
    }

    pub(crate) fn files(&self, folder: &Path) -> Result<Vec<(PathBuf, String)>> {
        let mut by_arch = BTreeMap::<_, Vec<_>>::new();
        for (event, winner) in &self.0 {
            by_arch.entry(event.gpu.arch.clone()).or_default().push(winner.clone());
        }
        let file = |(arch, winners)| {
            let (path, file) =
                (folder.join(format!("{arch}.json")), File { version: Version, arch, winners });
            Ok((path, file::to_json(&file, "winners", &file.winners)?))
        };
        by_arch.into_iter().map(file).collect()
    }

    /// Each algorithm's classes, with the winners of each.
    pub(super) fn by_class(&self) -> BTreeMap<(&Name, &Class), Vec<(&Gpu, &Winner)>> {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for (Event { algorithm, gpu, class }, winner) in &self.0 {
            classes.entry((algorithm, class)).or_default().push((gpu, winner));
        }
        classes
    }

    /// The winner that a GPU of this target and model gets, where it is from, and why.
    pub(crate) fn serving(
        &self,
        algorithm: &Name,
        class: &Class,
        target: &Target,
        model: Option<&str>,
    ) -> Option<(&Gpu, &Winner, Kinship)> {
        let own = self
            .0
            .iter()
            .filter(|(event, _)| (&event.algorithm, &event.class) == (algorithm, class));
        nearest(own.map(|(event, winner)| (&event.gpu, winner)), target, model)
    }

    pub(crate) fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        for ((algorithm, class), winners) in self.by_class() {
            let sources = Vec::from_iter(manifests::gpu::targets().iter().filter_map(|target| {
                Some((&*target.name, nearest(winners.iter().copied(), target, None)?.0))
            }));
            entries.extend(winners.into_iter().map(|(gpu, winner)| Entry {
                algorithm,
                class,
                config: &winner.config,
                based_on: format!("{class} on {gpu}: {winner}"),
                gpu: [&gpu.arch, &gpu.model],
                targets:
                    sources.iter().filter(|(_, from)| *from == gpu).map(|&(to, _)| to).collect(),
            }));
        }
        entries
    }
}

/// Of equally near relatives, the one whose name sorts last, which as a rule is the newest.
pub(super) fn nearest<'a>(
    winners: impl Iterator<Item = (&'a Gpu, &'a Winner)>,
    target: &Target,
    model: Option<&str>,
) -> Option<(&'a Gpu, &'a Winner, Kinship)> {
    let related =
        winners.filter_map(|(gpu, winner)| Some((gpu, winner, kinship(gpu, target, model)?)));
    related.min_by_key(|&(gpu, _, kinship)| (kinship, Reverse(gpu)))
}

fn kinship(measured: &Gpu, target: &Target, model: Option<&str>) -> Option<Kinship> {
    let source = manifests::gpu::target(&measured.arch)?;
    // Then whatever fitted the source fits the target, for every type of the class.
    let fits = (source.vendor, source.wave) == (target.vendor, target.wave)
        && source.shared_bytes <= target.shared_bytes;
    if source == target {
        Some(if model == Some(&measured.model) { Kinship::Model } else { Kinship::Architecture })
    } else if gpu::generation(&source.name) == gpu::generation(&target.name) {
        fits.then_some(Kinship::Generation)
    } else {
        (fits && FALLBACKS.contains(&&*source.name)).then_some(Kinship::Fallback)
    }
}

impl fmt::Display for Winner {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.3} G items/s ± {:.2}%", self.giga_items_per_second, self.noise_percent)?;
        self.gain.iter().try_for_each(|gain| write!(out, ", {gain:.3} times the default"))
    }
}
