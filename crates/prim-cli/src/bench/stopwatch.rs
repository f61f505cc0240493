//! Timing work on a queue, by the device's events.

use anyhow::{Result, ensure};
use offload::{Backend, Buffer, Queue};
use prim::Compare;
use std::time::{Duration, Instant};

const WARM_UP: Duration = Duration::from_millis(20);
/// Runs go on for this long, and until there are this many.
const SAMPLING: Duration = Duration::from_millis(80);
const MIN_RUNS: usize = 5;
/// Ten times an H100's L2, and twice an MI300X's last level.
const BALLAST_BYTES: usize = 512 << 20;

pub(super) struct Stopwatch<'a> {
    pub(super) queue: &'a Queue,
    /// What is read before each run, to push everything else out of the caches.
    ballast: Option<Buffer<u32>>,
}

impl<'a> Stopwatch<'a> {
    pub(super) fn new(queue: &'a Queue, is_cold: bool) -> Result<Self> {
        if !is_cold {
            return Ok(Self { queue, ballast: None });
        }
        let device = queue.device();
        ensure!(device.backend() != Backend::Sim, "--cold needs caches, and {device} has none");
        // Untouched zeros could all be one page of the host's.
        let mut ballast = queue.alloc(BALLAST_BYTES / size_of::<u32>())?;
        queue.fill(&mut ballast, 1)?;
        Ok(Self { queue, ballast: Some(ballast) })
    }

    pub(super) fn is_cold(&self) -> bool {
        self.ballast.is_some()
    }

    /// The median seconds of each contender. They take turns, so that all meet the same clocks and
    /// heat.
    pub(super) fn median_times(
        &self,
        contenders: usize,
        mut enqueue: impl FnMut(usize) -> Result<()>,
    ) -> Result<Vec<f64>> {
        let mut sample = |duration, min_runs| {
            let (mut times, began) = (vec![Vec::new(); contenders], Instant::now());
            while times[0].len() < min_runs || began.elapsed() < duration {
                for (turn, times) in times.iter_mut().enumerate() {
                    times.push(self.time(|| enqueue(turn))?);
                }
            }
            anyhow::Ok(times)
        };
        sample(WARM_UP, 1)?;
        let median = |mut times: Vec<f64>| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        };
        Ok(sample(SAMPLING, MIN_RUNS)?.into_iter().map(median).collect())
    }

    fn time(&self, enqueue: impl FnOnce() -> Result<()>) -> Result<f64> {
        let queue = self.queue;
        if let Some(ballast) = &self.ballast {
            // A search that fails. A reduction would stream past the cache, and a write would leave
            // lines that the timed run has to write back.
            prim::find_if(queue, ballast, &mut queue.alloc(1)?, Compare::Less(1))?;
            queue.synchronize()?;
        }
        let start = queue.record()?;
        enqueue()?;
        let end = queue.record()?;
        queue.synchronize()?;
        Ok(end.elapsed_since(&start)?.as_secs_f64())
    }
}
