//! Timing one candidate.

use std::time::Duration;

use dnn_plugin::abi::DeviceBuffer;
use dnn_plugin::{Graph, Storage, Tensor};
use offload::{Buffer, Queue};

use crate::handle::{Context, Turn};
use crate::{Error, Result};

/// How often a candidate runs, after one run to warm up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Strategy {
    /// Until the latest times agree.
    UntilStable {
        /// How many times must agree.
        window: usize,
        /// The most that their standard deviation may be, as a share of their mean.
        variation: f64,
        /// When to stop regardless.
        max_runs: usize,
    },
    /// This many times.
    Fixed(usize),
}

impl Default for Strategy {
    fn default() -> Self {
        Self::UntilStable { window: 3, variation: 0.05, max_runs: 100 }
    }
}

/// A candidate's times, by the device's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The least, by which candidates are ranked.
    pub min: Duration,
    /// The mean.
    pub mean: Duration,
    /// How many runs were timed.
    pub runs: usize,
    /// Whether the strategy was satisfied, rather than out of runs.
    pub converged: bool,
}

impl Strategy {
    pub(super) fn measure(self, mut run: impl FnMut() -> Result<Duration>) -> Result<Timing> {
        run()?;
        let mut times = Vec::new();
        let converged = loop {
            times.push(run()?);
            match self {
                Self::Fixed(runs) if times.len() >= runs => break true,
                Self::UntilStable { window, variation, .. }
                    if is_stable(&times, window, variation) =>
                {
                    break true;
                }
                Self::UntilStable { max_runs, .. } if times.len() >= max_runs => break false,
                _ => {}
            }
        };
        let (min, runs) = (times.iter().copied().min().unwrap_or_default(), times.len());
        Ok(Timing {
            min,
            mean: times.iter().sum::<Duration>().div_f64(runs as f64),
            runs,
            converged,
        })
    }
}

fn is_stable(times: &[Duration], window: usize, variation: f64) -> bool {
    let Some(first) = times.len().checked_sub(window.max(1)) else { return false };
    let latest = times[first..].iter().map(Duration::as_secs_f64);
    let mean = latest.clone().sum::<f64>() / latest.len() as f64;
    let variance =
        latest.clone().map(|time| (time - mean).powi(2)).sum::<f64>() / latest.len() as f64;
    variance.sqrt() <= variation * mean
}

/// Generated arguments for a graph, so that tuning never touches a caller's buffers.
pub(super) struct Bench {
    queue: Queue,
    arguments: Vec<(i64, Memory)>,
}

enum Memory {
    Device(Buffer<u8>),
    Scalar(u64),
}

impl Bench {
    pub(super) fn new(queue: &Queue, graph: &Graph) -> Result<Self> {
        let argument = |tensor: &Tensor| -> Result<_> {
            if tensor.storage == Storage::Scalar {
                let mut one = 0u64;
                tensor.passed_type().write(1.0, bytemuck::bytes_of_mut(&mut one));
                return Ok((tensor.uid.0, Memory::Scalar(one)));
            }
            Ok((tensor.uid.0, Memory::Device(noise(queue, tensor)?)))
        };
        Ok(Self {
            queue: queue.clone(),
            arguments: graph.arguments().map(argument).collect::<Result<_>>()?,
        })
    }

    /// Times one execution of a context that was made for this graph.
    pub(super) fn run(&mut self, context: &Context) -> Result<Duration> {
        let buffers = Vec::from_iter(self.arguments.iter_mut().map(|(uid, memory)| DeviceBuffer {
            uid: *uid,
            ptr: match memory {
                Memory::Device(buffer) => buffer.as_slice_mut().as_mut_ptr().cast(),
                Memory::Scalar(value) => std::ptr::from_mut(value).cast(),
            },
        }));
        let mut workspace = self.queue.scratch(context.workspace)?;
        let own = workspace.as_slice_mut().as_mut_ptr().cast();
        let start = self.queue.record()?;
        // SAFETY: each argument has a buffer of its own, of its full extent, on the context's queue.
        unsafe { context.execute(&mut Turn::default(), own, &buffers, None) }?;
        Ok(self.queue.record()?.elapsed_since(&start)?)
    }
}

/// Values from a quarter to one: zeros run unrealistically fast, and negatives make NaNs.
fn noise(queue: &Queue, tensor: &Tensor) -> Result<Buffer<u8>> {
    const PATTERN: usize = 4099;
    let (size, mut random) =
        (tensor.data_type.size(), fastrand::Rng::with_seed(tensor.uid.0 as u64));
    let mut pattern = vec![0; tensor.bytes().min(PATTERN * size)];
    pattern
        .chunks_mut(size)
        .for_each(|element| tensor.data_type.write(0.25 + 0.75 * random.f64(), element));

    if tensor.alignment > offload::ALIGNMENT {
        let cause = format!("tuning aligns its buffers to only {} bytes", offload::ALIGNMENT);
        return Err(Error::Argument { argument: tensor.to_string(), cause });
    }
    // Engines take a null address for a missing buffer, so an empty tensor gets a byte.
    pattern.resize(pattern.len().max(1), 0);
    let (mut buffer, mut filled) = (queue.alloc(tensor.bytes().max(1))?, pattern.len());
    queue.write(buffer.slice_mut(..filled)?, &pattern)?;
    while filled < buffer.len() {
        let (done, mut rest) = buffer.as_slice_mut().split_at(filled)?;
        let len = filled.min(rest.len());
        queue.copy(done.slice(..len)?, rest.slice_mut(..len)?)?;
        filled += len;
    }
    Ok(buffer)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measure(strategy: Strategy, micros: impl IntoIterator<Item = u64>) -> (u128, usize, bool) {
        let mut times = micros.into_iter().map(Duration::from_micros);
        let timing = strategy.measure(|| Ok(times.next().unwrap())).unwrap();
        (timing.min.as_micros(), timing.runs, timing.converged)
    }

    #[test]
    fn timing_skips_the_warm_up_and_stops_as_its_strategy_says() {
        assert_eq!(measure(Strategy::default(), [1, 300, 90, 200, 100, 102, 101]), (90, 6, true));
        assert_eq!(measure(Strategy::default(), [100, 200].into_iter().cycle()), (100, 100, false));
        assert_eq!(measure(Strategy::Fixed(2), [1, 30, 20]), (20, 2, true));
    }
}
