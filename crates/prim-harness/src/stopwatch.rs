//! Timing work on a queue, by the device's events.

use anyhow::{Result, ensure};
use offload::{Backend, Buffer, Queue};
use prim::Call;
use prim_jobs::job::{Job, Operands, Order, ordering};
use prim_jobs::scalar::Scalar;
use std::time::{Duration, Instant};

/// Ten times an H100's L2, and twice an MI300X's last level.
const CACHE_BALLAST_BYTES: usize = 512 << 20;
/// A fast GPU clears this in about 40 µs.
const DELAY_BALLAST_BYTES: usize = 128 << 20;
const MOST_DELAYS: f64 = 64.0;
/// Queued work that is quick is repeated to fill about this long between two events.
const SAMPLE_SECONDS: f64 = 1e-3;
const MOST_REPEATS: f64 = 16.0;

/// Contenders take turns for this long, but for no fewer and no more turns than these.
const SAMPLING: Duration = Duration::from_millis(10);
const MIN_RUNS: usize = 5;
const MAX_RUNS: usize = 41;
/// A contender other than the first has no more turns once it has taken this long.
const ENOUGH_SECONDS: f64 = 0.04;
/// A run this short is swayed by what the contender before it left in the host's caches.
const SHORT_SECONDS: f64 = 1e-3;

/// The state of the device when timed work is enqueued.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// The device waits for the work, so the host's launches count.
    Idle,
    /// The same, with nothing of the work's in the caches.
    Cold,
    /// The device is busy until all is enqueued, so only its own time counts.
    Queued,
}

/// How one piece of work is sampled.
#[derive(Clone, Copy)]
pub struct Pace {
    repeats: u32,
    /// How often the ballast is cleared first, to hold the device up.
    delays: u32,
}

impl Default for Pace {
    fn default() -> Self {
        Self { repeats: 1, delays: 0 }
    }
}

/// Enqueues some work once.
type Enqueue<'a> = &'a mut dyn FnMut() -> Result<()>;

pub struct Stopwatch {
    queue: Queue,
    start: Start,
    ballast: [Buffer<u8>; 1],
}

/// The seconds that work took the device, and the host to enqueue.
struct Sample {
    device: f64,
    host: f64,
}

impl Stopwatch {
    pub fn new(queue: &Queue, start: Start) -> Result<Self> {
        let (device, backend) = (queue.device(), queue.device().backend());
        let has_caches = backend != Backend::Sim;
        ensure!(start != Start::Cold || has_caches, "--cold needs caches, and {device} has none");
        let mut ballast = queue.alloc(match (start, backend) {
            (Start::Cold, _) => CACHE_BALLAST_BYTES,
            (Start::Idle, _) | (_, Backend::Sim | Backend::Cpu) => 1,
            (Start::Queued, _) => DELAY_BALLAST_BYTES,
        })?;
        // Untouched zeros could all be one page of the host's.
        queue.fill(&mut ballast, 2)?;
        Ok(Self { queue: queue.clone(), start, ballast: [ballast] })
    }

    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    pub fn start(&self) -> Start {
        self.start
    }

    /// Settles how often work that has run before is repeated, and how long it is held up.
    pub fn pace(&mut self, enqueue: Enqueue<'_>) -> Result<Pace> {
        let mut pace = Pace::default();
        if self.start != Start::Queued {
            return Ok(pace);
        }
        let mut sample = self.sample(pace, enqueue)?;
        pace.repeats = (SAMPLE_SECONDS / sample.device).clamp(1.0, MOST_REPEATS) as u32;
        if pace.repeats > 1 {
            sample = self.sample(pace, enqueue)?;
        }
        let delay = between_events(&self.queue, || Ok(self.queue.zero(&mut self.ballast[0])?))?;
        pace.delays = (2.0 * sample.host / delay.device).ceil().min(MOST_DELAYS) as u32;
        Ok(pace)
    }

    /// The seconds of one run.
    pub fn time(&mut self, pace: Pace, enqueue: Enqueue<'_>) -> Result<f64> {
        Ok(self.sample(pace, enqueue)?.device / f64::from(pace.repeats))
    }

    /// The median seconds of each contender, after a run of each that does not count. They take
    /// turns, so that all meet the same clocks and heat; but a short run follows an untimed one of its
    /// own, so that it does not matter whose turn came before.
    pub fn median_times(
        &mut self,
        contenders: usize,
        enqueue: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<Vec<f64>> {
        let (mut paces, mut times) = (Vec::new(), vec![Vec::new(); contenders]);
        for turn in 0..contenders {
            self.time(Pace::default(), &mut || enqueue(turn))?;
            paces.push(self.pace(&mut || enqueue(turn))?);
        }
        let (began, mut rounds) = (Instant::now(), 0);
        while rounds < MIN_RUNS || rounds < MAX_RUNS && began.elapsed() < SAMPLING {
            for (turn, times) in times.iter_mut().enumerate() {
                if times.iter().sum::<f64>() < ENOUGH_SECONDS || turn == 0 {
                    if contenders > 1 && times.last().is_none_or(|&last| last < SHORT_SECONDS) {
                        between_events(&self.queue, || enqueue(turn))?;
                    }
                    times.push(self.time(paces[turn], &mut || enqueue(turn))?);
                }
            }
            rounds += 1;
        }
        let median = |mut times: Vec<f64>| {
            times.sort_by(f64::total_cmp);
            times[(times.len() - 1) / 2]
        };
        Ok(times.into_iter().map(median).collect())
    }

    fn sample(&mut self, Pace { repeats, delays }: Pace, enqueue: Enqueue<'_>) -> Result<Sample> {
        if self.start == Start::Cold {
            self.flush_caches()?;
        }
        (0..delays).try_for_each(|_| self.queue.zero(&mut self.ballast[0]))?;
        between_events(&self.queue, || (0..repeats).try_for_each(|_| enqueue()))
    }

    /// A search that fails. A reduction would stream past the cache, and a write would leave lines
    /// that the timed run has to write back.
    fn flush_caches(&self) -> Result<()> {
        let search = Job::Ordering(ordering::Form::FindIf(false), Order::ASCENDING);
        let mut found = [self.queue.alloc(size_of::<u64>())?];
        search.run(Call::on(&self.queue), Scalar::U32, Operands::new(&self.ballast, &mut found))?;
        Ok(self.queue.synchronize()?)
    }
}

fn between_events(queue: &Queue, enqueue: impl FnOnce() -> Result<()>) -> Result<Sample> {
    let (start, began) = (queue.record()?, Instant::now());
    enqueue()?;
    let (end, host) = (queue.record()?, began.elapsed().as_secs_f64());
    queue.synchronize()?;
    Ok(Sample { device: end.elapsed_since(&start)?.as_secs_f64().max(1e-9), host })
}
