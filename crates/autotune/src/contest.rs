//! Measurements, gathered by what they compete for, and who wins.
//!
//! Nothing here depends on the order in which measurements arrive.

use crate::config::{Config, Name};
use crate::gpu::Gpu;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A lead below this share is no reason to change, however steady the timings.
const LEAST_LEAD: f64 = 0.005;
/// How much of the default's speed a winner must keep on every workload.
const LEAST_SHARE: f64 = 0.95;

/// A speed on one workload.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Timing {
    pub(crate) workload: String,
    pub(crate) items_per_second: f64,
    /// Its standard error, as a share of it.
    pub(crate) noise: f64,
}

/// What a contest is for. `C` is a class of types.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Event<C> {
    pub(crate) algorithm: Name,
    pub(crate) gpu: Gpu,
    pub(crate) class: C,
}

pub(crate) type Contests<C> = BTreeMap<Event<C>, Contest>;

#[derive(Default)]
pub(crate) struct Contest {
    entrants: BTreeMap<Config, Entrant>,
}

#[derive(Default)]
struct Entrant {
    is_default: bool,
    timings: Vec<Timing>,
    failure: Option<String>,
}

/// A config's result over all workloads.
pub(crate) struct Standing<'a> {
    pub(crate) config: &'a Config,
    pub(crate) is_default: bool,
    /// The geometric mean of `speeds`.
    pub(crate) speed: f64,
    pub(crate) noise: f64,
    speeds: Vec<f64>,
}

/// The configs that ran every workload and never failed, the fastest first.
pub(crate) struct Standings<'a>(pub(crate) Vec<Standing<'a>>);

impl Contest {
    pub(crate) fn add(
        &mut self,
        config: Config,
        is_default: bool,
        timings: Vec<Timing>,
    ) -> Result<()> {
        for Timing { items_per_second: speed, noise, .. } in &timings {
            ensure!(
                (1e-6..=1e18).contains(speed),
                "items_per_second is {speed:?}, not 1e-6 to 1e18"
            );
            ensure!((0.0..=1e3).contains(noise), "the noise is {noise:?}, not 0 to 1000");
        }
        let entrant = self.entrants.entry(config).or_default();
        entrant.is_default |= is_default;
        if entrant.timings.is_empty() {
            entrant.timings = timings;
        } else {
            entrant.timings.extend(timings);
        }
        Ok(())
    }

    /// Bars `config` from winning, whatever else is known of it.
    pub(crate) fn disqualify(&mut self, config: Config, reason: String) {
        let failure = &mut self.entrants.entry(config).or_default().failure;
        *failure = failure.take().max(Some(reason));
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = (&Config, &str)> {
        self.entrants
            .iter()
            .filter_map(|(config, entrant)| Some((config, entrant.failure.as_deref()?)))
    }

    pub(crate) fn standings(&self) -> Standings<'_> {
        let sound = || self.entrants.iter().filter(|(_, entrant)| entrant.failure.is_none());
        // A default whose values are not known cannot win, so it does not set the course.
        let courses = sound().map(|(config, entrant)| {
            let course = BTreeSet::from_iter(entrant.timings.iter().map(|t| &*t.workload));
            (!config.is_empty(), course.len(), course)
        });
        let (.., course) = courses.max().unwrap_or_default();
        let mut standings: Vec<_> =
            sound().filter_map(|(config, entrant)| entrant.standing(config, &course)).collect();
        standings.sort_by(|a, b| b.speed.total_cmp(&a.speed));
        Standings(standings)
    }
}

impl Entrant {
    fn standing<'a>(&self, config: &'a Config, course: &BTreeSet<&str>) -> Option<Standing<'a>> {
        let mut timings: Vec<_> =
            self.timings.iter().filter(|t| course.contains(&*t.workload)).collect();
        // Sums of floats depend on their order. These are not negative, so their bits sort as they do.
        timings.sort_by_key(|t| (&t.workload, t.items_per_second.to_bits(), t.noise.to_bits()));
        let (speeds, noises): (Vec<_>, Vec<_>) =
            timings.chunk_by(|a, b| a.workload == b.workload).map(pool).unzip();
        let count = speeds.len() as f64;
        (!speeds.is_empty() && speeds.len() == course.len()).then(|| Standing {
            config,
            is_default: self.is_default,
            speed: geometric_mean(&speeds),
            noise: noises.into_iter().fold(0.0, f64::hypot) / count,
            speeds,
        })
    }
}

/// The mean of repeated timings, and its noise: their own, or their disagreement if that is more.
fn pool(repeats: &[&Timing]) -> (f64, f64) {
    let count = repeats.len() as f64;
    let mean = repeats.iter().map(|timing| timing.items_per_second).sum::<f64>() / count;
    let norm =
        |term: &dyn Fn(&Timing) -> f64| repeats.iter().map(|t| term(t)).fold(0.0, f64::hypot);
    let disagreement = norm(&|timing| timing.items_per_second / mean - 1.0);
    let disagreement = disagreement / (count * (count - 1.0)).max(1.0).sqrt();
    (mean, disagreement.max(norm(&|timing| timing.noise) / count))
}

pub(crate) fn geometric_mean(numbers: &[f64]) -> f64 {
    (numbers.iter().map(|number| number.ln()).sum::<f64>() / numbers.len() as f64).exp()
}

impl Standing<'_> {
    fn clearly_beats(&self, other: &Self) -> bool {
        self.speed > other.speed * (1.0 + LEAST_LEAD.max(2.0 * self.noise.hypot(other.noise)))
    }

    fn keeps_up_with(&self, default: &Self) -> bool {
        let mut workloads = self.speeds.iter().zip(&default.speeds);
        self.speed >= default.speed && workloads.all(|(own, its)| *own >= its * LEAST_SHARE)
    }
}

impl<'a> Standings<'a> {
    pub(crate) fn default(&self) -> Option<&Standing<'a>> {
        self.0.iter().find(|standing| standing.is_default)
    }

    /// Its speed over the default's.
    pub(crate) fn gain(&self, standing: &Standing<'_>) -> Option<f64> {
        Some(standing.speed / self.default()?.speed)
    }

    /// The fastest config that keeps up with the default. If its lead is within the noise, then
    /// `current` stays, or else the default.
    pub(crate) fn winner(&self, current: Option<&Config>) -> Option<&Standing<'a>> {
        let default = self.default();
        let eligible = || self.0.iter().filter(|s| default.is_none_or(|d| s.keeps_up_with(d)));
        let best = eligible().next()?;
        let incumbent = eligible().find(|standing| Some(standing.config) == current).or(default);
        Some(incumbent.filter(|incumbent| !best.clearly_beats(incumbent)).unwrap_or(best))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entrant is its threads, with 0 for the default, its speeds and their noise.
    fn winner(entrants: &[(u32, &[f64], f64)], current: u32) -> u32 {
        let config = |threads| format!("threads:{threads}").parse::<Config>().unwrap();
        let mut contest = Contest::default();
        for &(threads, speeds, noise) in entrants {
            let timings = speeds.iter().enumerate().map(|(workload, &items_per_second)| Timing {
                workload: workload.to_string(),
                items_per_second,
                noise,
            });
            contest.add(config(threads), threads == 0, timings.collect()).unwrap();
        }
        let standings = contest.standings();
        *standings.winner(Some(&config(current))).unwrap().config.numbers.values().next().unwrap()
    }

    #[test]
    fn within_the_noise_the_current_config_stays() {
        let field = |noise| [(0, &[100.0][..], noise), (1, &[110.0], noise), (2, &[112.0], noise)];
        assert_eq!(winner(&field(0.001), 1), 2);
        assert_eq!(winner(&field(0.01), 1), 1);
        assert_eq!(winner(&field(0.01), 9), 2);
        assert_eq!(winner(&field(0.1), 9), 0);
    }

    #[test]
    fn a_winner_is_not_slower_than_the_default() {
        assert_eq!(winner(&[(0, &[100.0], 0.1), (1, &[99.0], 0.1)], 1), 0);
        let lopsided = (1, &[300.0, 90.0][..], 0.0);
        assert_eq!(winner(&[(0, &[100.0, 100.0], 0.0), lopsided, (2, &[120.0, 99.0], 0.0)], 9), 2);
    }

    #[test]
    fn every_workload_counts_alike() {
        let (even, partial) = ((2, &[1000.0, 2.0][..], 0.0), (3, &[9000.0][..], 0.0));
        assert_eq!(winner(&[(1, &[1500.0, 1.0], 0.0), even, partial], 9), 2);
    }

    #[test]
    fn repeats_that_disagree_are_noise() {
        assert_eq!(winner(&[(0, &[100.0], 0.0), (1, &[96.0], 0.0), (1, &[112.0], 0.0)], 9), 0);
    }
}
