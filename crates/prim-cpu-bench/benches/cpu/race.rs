//! Criterion's groups, which also keep each contestant's best time for a table of ratios.

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};
use offload::{Device, Queue};
use std::hint::black_box;
use std::time::{Duration, Instant};

const SMALL: usize = 1000;
const LARGE: usize = 1 << 24;
/// A lap of small calls is long enough for the clock, and too short to be often interrupted.
const SMALL_CALLS_PER_LAP: usize = 64;

/// Every race.
pub(crate) struct Meeting {
    criterion: Criterion,
    results: Vec<String>,
}

impl Meeting {
    pub(crate) fn new(criterion: Criterion) -> Self {
        Self { criterion, results: Vec::new() }
    }

    /// Holds one race at each length. The first contestant is the one that ratios refer to.
    pub(crate) fn race(&mut self, name: &str, contestants: &dyn Fn(&mut Race<'_>, &Queue)) {
        let queue = Device::open("cpu").unwrap().queue().unwrap();
        for (len, calls) in [(LARGE, 1), (SMALL, SMALL_CALLS_PER_LAP)] {
            let mut group = self.criterion.benchmark_group(format!("{name}/{len}"));
            group.throughput(Throughput::Elements((calls * len) as u64));
            group.sampling_mode(SamplingMode::Flat);
            let mut race = Race { group, len, calls, best: Vec::new() };
            contestants(&mut race, &queue);
            if let [(first, ours), peers @ ..] = &race.best[..] {
                let peers = peers.iter().map(|(peer, time)| {
                    format!("; {peer} {time:.2?} ({:.2}x)", time.div_duration_f64(*ours))
                });
                let peers = String::from_iter(peers);
                self.results.push(format!("{name}/{len}: {first} {ours:.2?}{peers}"));
            }
        }
    }

    pub(crate) fn print_results(&self) {
        println!("A call's time in the best lap, on {} threads:", rayon::current_num_threads());
        self.results.iter().for_each(|line| println!("{line}"));
    }
}

/// One job at one length. Criterion's iteration is a lap of one or more calls.
pub(crate) struct Race<'a> {
    group: BenchmarkGroup<'a, WallTime>,
    pub(crate) len: usize,
    calls: usize,
    best: Vec<(&'static str, Duration)>,
}

impl Race<'_> {
    pub(crate) fn is_large(&self) -> bool {
        self.len == LARGE
    }

    pub(crate) fn enter<R>(&mut self, name: &'static str, mut work: impl FnMut() -> R) {
        self.enter_with(name, |_| (), |()| drop(black_box(work())));
    }

    /// Every call gets a fresh input, so that no branch predictor learns a small one by heart.
    pub(crate) fn enter_with<T>(
        &mut self,
        name: &'static str,
        make: impl Fn(usize) -> T,
        mut work: impl FnMut(&mut T),
    ) {
        let (len, calls) = (self.len, self.calls);
        let mut lap = || {
            let mut inputs = Vec::from_iter((0..calls).map(|_| make(len)));
            let start = Instant::now();
            inputs.iter_mut().for_each(|input| work(black_box(input)));
            start.elapsed()
        };
        self.enter_timed(name, &mut |laps| (0..laps).map(|_| lap()).collect());
    }

    /// `run` is given a number of laps, and returns the time of each.
    pub(crate) fn enter_timed(
        &mut self,
        name: &'static str,
        run: &mut dyn FnMut(u64) -> Vec<Duration>,
    ) {
        let mut best = None;
        self.group.bench_function(name, |bencher| {
            bencher.iter_custom(|laps| {
                let times = run(laps);
                best = times.iter().copied().chain(best).min();
                times.into_iter().sum()
            });
        });
        self.best.extend(best.map(|lap| (name, lap / self.calls as u32)));
    }
}
