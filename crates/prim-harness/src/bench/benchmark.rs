//! One row's work, for a program that does its own timing.

use super::rows::{ROWS, Row};
use crate::pattern::Pattern;
use crate::workload::Workload;
use anyhow::{Context, Result, ensure};
use offload::Queue;
use prim_jobs::job::Job;
use prim_jobs::job::elementwise::Form::Zip;
use prim_jobs::scalar::Scalar;

const MAX_BIN_BITS: u32 = 24;

/// Work that no peer does, and that `prim bench` leaves out.
const ADD: Row = Row {
    name: "add u32",
    job: Job::Elementwise(Zip(prim::Arithmetic::Add)),
    scalar: Scalar::U32,
    pattern: Pattern::RANDOM,
    peer: "",
};

/// The work of one row of `prim bench`, with its input on the device.
pub struct Benchmark(Workload);

impl Benchmark {
    /// The row called `row`, over `len` items. They are of the row's type unless `scalar` names
    /// another, and follow its pattern unless `random_bits` says how many of their low bits vary.
    /// A histogram gets more bins if those need them.
    pub fn new(
        queue: &Queue,
        row: &str,
        scalar: Option<&str>,
        random_bits: Option<u32>,
        len: usize,
    ) -> Result<Self> {
        let found = ROWS.iter().chain([&ADD]).find(|known| known.name == row);
        let row = found.with_context(|| format!("`prim bench` has no row `{row}`"))?;
        let scalar = scalar.map_or(Ok(row.scalar), |name| {
            let found = Scalar::ALL.into_iter().find(|known| known.to_string() == name);
            found.with_context(|| format!("`{name}` is not a type"))
        })?;
        let mask = |bits| !u64::MAX.unbounded_shl(bits);
        let pattern = random_bits.map_or(row.pattern, |bits| Pattern::Bits(mask(bits)));
        let job = match (&row.job, random_bits) {
            (Job::Histogram { bins, .. }, Some(bits)) => {
                ensure!(
                    bits <= MAX_BIN_BITS,
                    "{bits} random bits are over the limit of {MAX_BIN_BITS}"
                );
                Job::unit_bins((*bins).max(1 << bits))
            }
            (job, _) => job.clone(),
        };
        Ok(Self(Workload::new(queue, job, scalar, pattern, len)?))
    }

    /// Enqueues the work once.
    pub fn run(&mut self) -> Result<()> {
        self.0.run()
    }

    /// Does the work afresh, and checks its result.
    pub fn check(&mut self) -> Result<()> {
        self.0.clear()?;
        self.0.run()?;
        self.0.verify(size_of::<u64>())
    }
}
