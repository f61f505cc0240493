//! Times the algorithms beside their peers, and checks the results.

mod benchmark;
mod case;
mod drawn;
mod jobs;
mod named;
mod names;
mod peer;
mod score;
mod task;

pub use benchmark::Benchmark;
pub use case::{Case, cases};
pub use peer::Peer;
pub use score::{Score, Scores};

use crate::workload::{Author, Workload};
use crate::{Start, Stopwatch};
use anyhow::{Context, Result};
use offload::Buffer;
use peer::Rival;
use serde::Serialize;
use task::Task;

/// The peers' results are checked on up to this many items. Ours always are.
const MOST_ITEMS_OF_A_PEER_CHECK: usize = 1 << 22;

#[derive(Serialize)]
pub struct Measurement {
    /// What the case is scored under.
    pub algorithm: &'static str,
    pub name: String,
    pub items: usize,
    pub cold: bool,
    pub queued: bool,
    pub seconds: f64,
    /// Input and output, each counted once.
    pub bytes: usize,
    /// Bytes a second, over those of a copy of the same input.
    pub share_of_copy: f64,
    pub scratch_bytes: usize,
    /// The fastest of `peers`.
    pub peer: Option<PeerMeasurement>,
    pub peers: Vec<PeerMeasurement>,
}

#[derive(Clone, Serialize)]
pub struct PeerMeasurement {
    pub name: String,
    pub function: String,
    pub seconds: f64,
    pub time_over_ours: f64,
    pub scratch_bytes: usize,
}

/// Times and checks one case. A peer that fails is left out, and `complain` hears why.
pub fn measure(
    stopwatch: &mut Stopwatch,
    case: &Case,
    peers: &mut [Peer],
    complain: &mut dyn FnMut(anyhow::Error),
) -> Result<Measurement> {
    let mut measurement = Measurement {
        algorithm: case.algorithm,
        name: case.name.clone(),
        items: case.len,
        cold: stopwatch.start() == Start::Cold,
        queued: stopwatch.start() == Start::Queued,
        seconds: 0.0,
        bytes: 2 * size_of::<u32>() * case.len,
        share_of_copy: 1.0,
        scratch_bytes: 0,
        peer: None,
        peers: Vec::new(),
    };
    let Some(mut workload) = case.workload(stopwatch.queue())? else {
        measurement.seconds = measurement.bytes as f64 / copy_speed(stopwatch, case.len)?;
        return Ok(measurement);
    };
    workload.clear()?;
    workload.run()?;
    workload.verify(Author::Prim)?;
    (measurement.bytes, measurement.scratch_bytes) = (workload.bytes()?, workload.scratch_bytes()?);

    let (task, mut rivals) = (Task::of(&mut workload), Vec::new());
    for (peer, task) in peers.iter_mut().zip(task.iter().cycle()) {
        // SAFETY: the rivals are dropped before the workload, whose buffers never move.
        let offered = unsafe { peer.rivals(task) }.context("a peer");
        let admitted = offered.map_err(&mut *complain).into_iter().flatten();
        let admitted = Vec::from_iter(admitted.map(|rival| admit(rival, &mut workload)));
        rivals.extend(admitted.into_iter().filter_map(|rival| rival.map_err(&mut *complain).ok()));
    }

    let copy_speed = speed_of_copying(stopwatch, &workload.inputs[0])?;
    let times = stopwatch.median_times(1 + rivals.len(), &mut |turn| match turn {
        0 => workload.run(),
        _ => rivals[turn - 1].run(),
    })?;
    measurement.seconds = times[0];
    measurement.share_of_copy = measurement.bytes as f64 / times[0] / copy_speed;
    for (Rival { library, function, scratch_bytes, .. }, &seconds) in
        rivals.into_iter().zip(&times[1..])
    {
        let (name, time_over_ours) = (library, seconds / times[0]);
        let peer = PeerMeasurement { name, function, seconds, time_over_ours, scratch_bytes };
        measurement.peers.push(peer);
    }
    let fastest = measurement.peers.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds));
    measurement.peer = fastest.cloned();
    Ok(measurement)
}

/// The rival, if its result is right or too large to be worth checking.
fn admit<'a>(rival: Rival<'a>, workload: &mut Workload) -> Result<Rival<'a>> {
    let is_checked = workload.sources[0].len <= MOST_ITEMS_OF_A_PEER_CHECK;
    let mut check = || {
        workload.clear()?;
        // A peer on the host does not wait for the queue.
        workload.queue.synchronize()?;
        rival.run()?;
        rival.deliver()?;
        workload.verify(Author::Peer)
    };
    if is_checked {
        check().with_context(|| format!("{} of {}", rival.function, rival.library))?;
    }
    Ok(rival)
}

/// The bytes that a copy of `len` `u32`s reads and writes in a second.
pub fn copy_speed(stopwatch: &mut Stopwatch, len: usize) -> Result<f64> {
    let mut source = stopwatch.queue().alloc(len * size_of::<u32>())?;
    // Untouched zeros could all be one page of the host's.
    stopwatch.queue().fill(&mut source, 0x5a)?;
    speed_of_copying(stopwatch, &source)
}

fn speed_of_copying(stopwatch: &mut Stopwatch, source: &Buffer<u8>) -> Result<f64> {
    let queue = stopwatch.queue().clone();
    let mut copy = queue.alloc::<u8>(source.len())?;
    let times = stopwatch.median_times(1, &mut |_| Ok(queue.copy(source, &mut copy)?))?;
    Ok(2.0 * source.len() as f64 / times[0])
}
