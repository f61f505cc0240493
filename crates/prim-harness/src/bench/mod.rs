//! Times the algorithms beside their peers, and checks the results.

mod benchmark;
mod peer;
mod rows;

pub use benchmark::Benchmark;

use crate::pattern::Pattern;
use crate::workload::Workload;
use crate::{Start, Stopwatch};
use anyhow::{Context, Result};
use offload::Buffer;
pub use peer::Peer;
use prim_jobs::job::{Job, Operator};
use prim_jobs::scalar::Scalar;
use rows::{ROWS, Row};
use serde::Serialize;

const COPY: &str = "copy";

#[derive(Serialize)]
pub struct Measurement {
    pub name: &'static str,
    pub items: usize,
    pub cold: bool,
    pub seconds: f64,
    /// Input and output, each counted once.
    pub bytes: usize,
    /// Bytes a second, over those of a copy of the same input.
    pub share_of_copy: f64,
    pub scratch_bytes: usize,
    pub peer: Option<PeerMeasurement>,
}

#[derive(Serialize)]
pub struct PeerMeasurement {
    pub name: String,
    pub seconds: f64,
    pub time_over_ours: f64,
    pub scratch_bytes: usize,
}

pub fn names() -> impl Iterator<Item = &'static str> {
    [COPY].into_iter().chain(ROWS.iter().map(|row| row.name))
}

/// Times and checks the row of one of the [`names`].
pub fn measure(
    stopwatch: &mut Stopwatch,
    name: &str,
    len: usize,
    peer: Option<&Peer>,
) -> Result<Measurement> {
    match ROWS.iter().find(|row| row.name == name) {
        Some(row) => measure_row(stopwatch, row, len, peer),
        None => measure_copy(stopwatch, len),
    }
}

fn measure_row(
    stopwatch: &mut Stopwatch,
    row: &Row,
    len: usize,
    peer: Option<&Peer>,
) -> Result<Measurement> {
    let mut workload =
        Workload::new(stopwatch.queue(), row.job.clone(), row.scalar, row.pattern, len)?;
    let (copy_seconds, _) = time_copy(stopwatch, &workload.inputs[0])?;
    let mut rival = peer.map(|peer| peer.rival(row.peer, &mut workload)).transpose()?;

    let times =
        stopwatch.median_times(1 + usize::from(rival.is_some()), &mut |turn| match &mut rival {
            Some(rival) if turn == 1 => rival.run(&mut workload),
            _ => workload.run(),
        })?;
    workload.clear()?;
    workload.run()?;
    workload.verify(size_of::<u64>())?;

    let peer = peer.zip(rival).map(|(Peer { name, .. }, mut rival)| {
        workload.clear()?;
        rival.run(&mut workload)?;
        workload.verify(peer::COUNTER_BYTES).context(format!("{name}'s result"))?;
        anyhow::Ok(PeerMeasurement {
            name: name.clone(),
            seconds: times[1],
            time_over_ours: times[1] / times[0],
            scratch_bytes: rival.scratch_bytes,
        })
    });
    let peer = peer.transpose()?;
    let bytes = workload.bytes()?;
    let copy_speed = 2.0 * workload.inputs[0].len() as f64 / copy_seconds;
    Ok(Measurement {
        name: row.name,
        items: len,
        cold: stopwatch.start() == Start::Cold,
        seconds: times[0],
        bytes,
        share_of_copy: bytes as f64 / times[0] / copy_speed,
        scratch_bytes: workload.scratch_bytes()?,
        peer,
    })
}

/// A copy of `u32`s, checked by its sum.
fn measure_copy(stopwatch: &mut Stopwatch, len: usize) -> Result<Measurement> {
    let sum = Job::Reduce(Operator::Sum);
    let mut workload = Workload::new(stopwatch.queue(), sum, Scalar::U32, Pattern::RANDOM, len)?;
    let (seconds, copy) = time_copy(stopwatch, &workload.inputs[0])?;
    let bytes = 2 * copy.len();
    workload.inputs[0] = copy;
    workload.run()?;
    workload.verify(size_of::<u64>())?;
    Ok(Measurement {
        name: COPY,
        items: len,
        cold: stopwatch.start() == Start::Cold,
        seconds,
        bytes,
        share_of_copy: 1.0,
        scratch_bytes: 0,
        peer: None,
    })
}

fn time_copy(stopwatch: &mut Stopwatch, source: &Buffer<u8>) -> Result<(f64, Buffer<u8>)> {
    let queue = stopwatch.queue().clone();
    let mut copy = queue.alloc::<u8>(source.len())?;
    let times = stopwatch.median_times(1, &mut |_| Ok(queue.copy(source, &mut copy)?))?;
    Ok((times[0], copy))
}
