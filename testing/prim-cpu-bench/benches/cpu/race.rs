//! Races in which the contestants take turns, lap by lap, so that other load on the machine falls on all
//! alike. Criterion times the first contestant, and each one's best lap goes into a table of ratios.

use criterion::{Criterion, SamplingMode, Throughput};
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

    /// Holds one race at each length.
    pub(crate) fn race(&mut self, name: &str, hold: &dyn Fn(Race<'_>, &Queue)) {
        let queue = Device::open("cpu").unwrap().queue().unwrap();
        for (len, calls) in [(LARGE, 1), (SMALL, SMALL_CALLS_PER_LAP)] {
            hold(Race { meeting: self, name, len, calls }, &queue);
        }
    }

    pub(crate) fn print_results(&self) {
        println!("A call's time in the best lap, on {} threads:", rayon::current_num_threads());
        self.results.iter().for_each(|line| println!("{line}"));
    }
}

/// One way to do a job.
pub(crate) struct Contestant<'a> {
    name: &'static str,
    lap: Box<dyn FnMut() -> Duration + 'a>,
    best: Option<Duration>,
}

impl<'a> Contestant<'a> {
    /// `lap` times itself.
    pub(crate) fn timed(name: &'static str, lap: impl FnMut() -> Duration + 'a) -> Self {
        Self { name, lap: Box::new(lap), best: None }
    }

    fn take_turn(&mut self) -> Duration {
        let time = (self.lap)();
        self.best = Some(self.best.map_or(time, |best| best.min(time)));
        time
    }
}

/// One job at one length. Criterion's iteration is a lap of one or more calls.
pub(crate) struct Race<'a> {
    meeting: &'a mut Meeting,
    name: &'a str,
    pub(crate) len: usize,
    calls: usize,
}

impl Race<'_> {
    pub(crate) fn is_large(&self) -> bool {
        self.len == LARGE
    }

    pub(crate) fn enter<'a, R>(
        &self,
        name: &'static str,
        mut work: impl FnMut() -> R + 'a,
    ) -> Contestant<'a> {
        self.enter_with(name, |_| (), move |()| drop(black_box(work())))
    }

    /// Every call gets a fresh input, so that no branch predictor learns a small one by heart.
    pub(crate) fn enter_with<'a, T>(
        &self,
        name: &'static str,
        make: impl Fn(usize) -> T + 'a,
        mut work: impl FnMut(&mut T) + 'a,
    ) -> Contestant<'a> {
        let (len, calls) = (self.len, self.calls);
        Contestant::timed(name, move || {
            let mut inputs = Vec::from_iter((0..calls).map(|_| make(len)));
            let start = Instant::now();
            inputs.iter_mut().for_each(|input| work(black_box(input)));
            start.elapsed()
        })
    }

    pub(crate) fn run(self, mut ours: Contestant<'_>, mut peers: Vec<Contestant<'_>>) {
        let Self { meeting, name, len, calls } = self;
        let mut round = || {
            // Nobody always inherits the caches, or the sleeping threads, of the same contestant.
            let mut order = Vec::from_iter(0..=peers.len());
            fastrand::shuffle(&mut order);
            let mut our_time = Duration::ZERO;
            for turn in order {
                match peers.get_mut(turn) {
                    Some(peer) => _ = peer.take_turn(),
                    None => our_time = ours.take_turn(),
                }
            }
            our_time
        };
        meeting
            .criterion
            .benchmark_group(name)
            .throughput(Throughput::Elements((calls * len) as u64))
            .sampling_mode(SamplingMode::Flat)
            .bench_function(len.to_string(), |bencher| {
                bencher.iter_custom(|laps| (0..laps).map(|_| round()).sum());
            });

        // A race that the command line filters out has no laps.
        let call = |contestant: &Contestant<'_>| Some(contestant.best? / calls as u32);
        let Some(our_time) = call(&ours) else { return };
        let peers = peers.iter().filter_map(|peer| {
            let time = call(peer)?;
            Some(format!("; {} {time:.2?} ({:.2}x)", peer.name, time.div_duration_f64(our_time)))
        });
        let peers = String::from_iter(peers);
        meeting.results.push(format!("{name}/{len}: {} {our_time:.2?}{peers}", ours.name));
    }
}
