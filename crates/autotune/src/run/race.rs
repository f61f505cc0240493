//! Times candidates until it is clear which is the fastest.
//!
//! They take turns, a lap each, so that all meet the same clocks and heat.

use crate::contest::geometric_mean;
use anyhow::Result;

/// Laps before anyone is dropped or time can be up, and before timings can count as stable.
const FIRST_LAPS: usize = 3;
const STABLE_LAPS: usize = 9;
const MOST_LAPS: usize = 60;
/// The noise at which more laps would tell little.
const STABLE_NOISE: f64 = 0.001;
/// A clear loser is slower than the leader by this share, besides four times the noise.
const HOPELESS: f64 = 0.03;

/// A median time, and its standard error as a share of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub(super) seconds: f64,
    pub(super) noise: f64,
}

pub(super) trait Track {
    /// The seconds that a runner takes for each workload.
    fn lap(&mut self, runner: usize) -> Result<Vec<f64>>;
    fn is_time_up(&self) -> bool;
}

/// Each runner's estimate for each workload. Those that are `kept` are never dropped.
pub(super) fn race(track: &mut impl Track, kept: &[bool]) -> Result<Vec<Vec<Estimate>>> {
    let mut laps = vec![Vec::new(); kept.len()];
    let mut running = Vec::from_iter(0..kept.len());
    for lap in 1..=MOST_LAPS {
        for &runner in &running {
            laps[runner].push(track.lap(runner)?);
        }
        if lap < FIRST_LAPS {
            continue;
        }
        let overall = Vec::from_iter(laps.iter().map(|laps| overall(&estimates(laps))));
        let times = running.iter().map(|&runner| overall[runner]);
        let Some(leader) = times.min_by(|a, b| a.seconds.total_cmp(&b.seconds)) else { break };
        running.retain(|&runner| {
            let Estimate { seconds, noise } = overall[runner];
            kept[runner]
                || seconds <= leader.seconds * (1.0 + HOPELESS + 4.0 * noise.hypot(leader.noise))
        });
        let is_stable = running.iter().all(|&runner| overall[runner].noise <= STABLE_NOISE);
        if (lap >= STABLE_LAPS && is_stable) || track.is_time_up() {
            break;
        }
    }
    Ok(laps.iter().map(|laps| estimates(laps)).collect())
}

fn estimates(laps: &[Vec<f64>]) -> Vec<Estimate> {
    // Turns the median deviation of normal samples into the standard error of their median.
    const SCALE: f64 = 1.4826 * 1.2533;
    let estimate = |workload: usize| {
        let times = || laps.iter().map(|lap| lap[workload]);
        let seconds = median(times().collect());
        let deviation = median(times().map(|time| (time / seconds - 1.0).abs()).collect());
        Estimate { seconds, noise: SCALE * deviation / (laps.len() as f64).sqrt() }
    };
    (0..laps[0].len()).map(estimate).collect()
}

pub(super) fn overall(estimates: &[Estimate]) -> Estimate {
    let seconds = geometric_mean(&Vec::from_iter(estimates.iter().map(|each| each.seconds)));
    let noise = estimates.iter().map(|each| each.noise).fold(0.0, f64::hypot);
    Estimate { seconds, noise: noise / estimates.len() as f64 }
}

fn median(mut numbers: Vec<f64>) -> f64 {
    numbers.sort_by(f64::total_cmp);
    numbers[numbers.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fake {
        seconds: [f64; 4],
        jitter: f64,
        budget: usize,
        laps: [usize; 4],
        random: fastrand::Rng,
    }

    impl Track for Fake {
        fn lap(&mut self, runner: usize) -> Result<Vec<f64>> {
            self.laps[runner] += 1;
            // Another process takes the GPU for a moment.
            let hiccup = if (runner, self.laps[runner]) == (1, 2) { 50.0 } else { 1.0 };
            let seconds = self.seconds[runner] * hiccup * (1.0 + self.jitter * self.random.f64());
            Ok(vec![seconds, 4.0 * seconds])
        }

        fn is_time_up(&self) -> bool {
            self.laps.iter().sum::<usize>() >= self.budget
        }
    }

    fn laps(jitter: f64, budget: usize) -> [usize; 4] {
        let (seconds, random) = ([3.0, 1.0, 1.02, 2.0], fastrand::Rng::with_seed(7));
        let mut fake = Fake { seconds, jitter, budget, laps: [0; 4], random };
        let estimates = race(&mut fake, &[true, false, false, false]).unwrap();
        for (estimates, truth) in estimates.iter().zip(seconds) {
            assert!((overall(estimates).seconds / (2.0 * truth) - 1.0).abs() <= jitter + 1e-9);
        }
        fake.laps
    }

    #[test]
    fn a_clear_loser_is_dropped_unless_it_is_kept() {
        assert_eq!(laps(0.0001, usize::MAX), [STABLE_LAPS, STABLE_LAPS, STABLE_LAPS, FIRST_LAPS]);
    }

    #[test]
    fn noise_prolongs_the_race_until_time_is_up() {
        assert_eq!(laps(0.05, usize::MAX)[1], MOST_LAPS);
        assert_eq!(laps(0.05, 30), [9, 9, 9, FIRST_LAPS]);
        assert_eq!(laps(0.05, 0), [FIRST_LAPS; 4]);
    }
}
