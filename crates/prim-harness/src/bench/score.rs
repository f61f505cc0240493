//! What a run's ratios come to.

use super::Measurement;
use serde::Serialize;

/// A case is level with its best peer from this ratio up, or within these seconds of it, or within
/// this factor of the time that a copy of its bytes would take.
const LEVEL_RATIO: f64 = 0.97;
const LEVEL_SECONDS: f64 = 2e-6;
const LEVEL_WITH_COPY: f64 = 1.05;
/// Where CUB is slower than this, it has no form that suits the job, and the case would swamp a mean.
const ROUT: f64 = 10.0;

/// The ratios of some cases, each its best peer's time over ours.
#[derive(Serialize)]
pub struct Score {
    pub name: &'static str,
    /// Those that have a peer.
    pub cases: usize,
    pub losses: usize,
    /// The cases where CUB takes over ten times our time, which the mean leaves out.
    pub routs: usize,
    pub geometric_mean: Option<f64>,
    pub median: f64,
    pub best: f64,
    pub worst: f64,
    pub worst_case: String,
    pub worst_items: usize,
}

#[derive(Serialize)]
pub struct Scores {
    /// The bytes that a large copy reads and writes in a second.
    pub copy_speed: f64,
    pub all: Score,
    pub algorithms: Vec<Score>,
}

impl Measurement {
    /// The best peer's time over ours.
    pub fn ratio(&self) -> Option<f64> {
        self.peer.as_ref().map(|peer| peer.time_over_ours)
    }

    pub fn is_loss(&self, copy_speed: f64) -> bool {
        self.peer.as_ref().is_some_and(|peer| {
            peer.time_over_ours < LEVEL_RATIO
                && self.seconds > peer.seconds + LEVEL_SECONDS
                && self.seconds > LEVEL_WITH_COPY * self.bytes as f64 / copy_speed
        })
    }

    fn is_rout(&self) -> bool {
        let cub = self.peers.iter().filter(|peer| peer.name.starts_with("CUB"));
        cub.map(|peer| peer.time_over_ours).reduce(f64::min).is_some_and(|ratio| ratio > ROUT)
    }
}

impl Scores {
    /// `None` if no case has a peer.
    pub fn of(measurements: &[Measurement], copy_speed: f64) -> Option<Self> {
        let mut algorithms = Vec::<Score>::new();
        for &Measurement { algorithm, .. } in measurements {
            if algorithms.iter().all(|score| score.name != algorithm) {
                let own = measurements.iter().filter(|it| it.algorithm == algorithm);
                algorithms.extend(Score::of(algorithm, own, copy_speed));
            }
        }
        Some(Self { copy_speed, all: Score::of("all", measurements, copy_speed)?, algorithms })
    }
}

impl Score {
    fn of<'a>(
        name: &'static str,
        measurements: impl IntoIterator<Item = &'a Measurement>,
        copy_speed: f64,
    ) -> Option<Self> {
        let mut cases =
            Vec::from_iter(measurements.into_iter().filter_map(|it| Some((it.ratio()?, it))));
        cases.sort_by(|a, b| a.0.total_cmp(&b.0));
        let &(worst, worst_case) = cases.first()?;
        let counted = cases.iter().filter(|(_, it)| !it.is_rout());
        let logs = Vec::from_iter(counted.map(|(ratio, _)| ratio.ln()));
        Some(Self {
            name,
            cases: cases.len(),
            losses: cases.iter().filter(|(_, it)| it.is_loss(copy_speed)).count(),
            routs: cases.len() - logs.len(),
            geometric_mean: (!logs.is_empty())
                .then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp()),
            median: cases[(cases.len() - 1) / 2].0,
            best: cases.last()?.0,
            worst,
            worst_case: worst_case.name.clone(),
            worst_items: worst_case.items,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::PeerMeasurement;
    use super::*;

    /// A case that moves 1,000 bytes. Times are in microseconds, and the fastest peer is first.
    fn case(name: &str, ours: f64, peers: &[(&str, f64)]) -> Measurement {
        let peer = |&(name, time): &(&str, f64)| PeerMeasurement {
            name: name.into(),
            function: String::new(),
            seconds: time / 1e6,
            time_over_ours: time / ours,
            scratch_bytes: 0,
        };
        Measurement {
            algorithm: "sort",
            name: name.into(),
            items: 1,
            cold: false,
            queued: false,
            seconds: ours / 1e6,
            bytes: 1000,
            share_of_copy: 1.0,
            scratch_bytes: 0,
            peer: peers.first().map(peer),
            peers: peers.iter().map(peer).collect(),
        }
    }

    #[test]
    fn a_loss_is_behind_by_ratio_by_time_and_by_a_copy() {
        let takes_50_microseconds = 2e7;
        let is_loss =
            |ours, theirs| case("", ours, &[("CUB", theirs)]).is_loss(takes_50_microseconds);
        assert!(is_loss(1000.0, 960.0) && is_loss(53.0, 50.5));
        assert!(!is_loss(1000.0, 980.0) && !is_loss(60.0, 58.1) && !is_loss(52.0, 40.0));
    }

    #[test]
    fn the_mean_leaves_out_only_routs_of_cub() {
        let cases = [
            case("lost", 100.0, &[("CUB 3.5", 50.0)]),
            case("won", 100.0, &[("PyTorch", 3200.0)]),
            case("rout", 100.0, &[("PyTorch", 300.0), ("CUB 3.5", 1100.0)]),
            case("alone", 100.0, &[]),
        ];
        let all = Scores::of(&cases, 1e12).unwrap().all;
        assert_eq!((all.cases, all.losses, all.routs, &*all.worst_case), (3, 1, 1, "lost"));
        assert!((all.geometric_mean.unwrap() - 4.0).abs() < 1e-9);
    }
}
