//! One row's work, for a program that does its own timing.

use super::rows::ROWS;
use crate::pattern::Pattern;
use crate::scalar::Scalar;
use crate::workload::Workload;
use anyhow::{Context, Result};
use offload::Queue;

/// The work of one row of `prim bench`, with its input on the device.
pub struct Benchmark(Workload);

impl Benchmark {
    /// The row called `row`, over `len` items. They are of the row's type unless `scalar` names
    /// another, and follow its pattern unless `random_bits` says how many of their low bits vary.
    pub fn new(
        queue: &Queue,
        row: &str,
        scalar: Option<&str>,
        random_bits: Option<u32>,
        len: usize,
    ) -> Result<Self> {
        let found = ROWS.iter().find(|known| known.name == row);
        let row = found.with_context(|| format!("`prim bench` has no row `{row}`"))?;
        let scalar = scalar.map_or(Ok(row.scalar), |name| {
            let found = Scalar::ALL.into_iter().find(|known| known.to_string() == name);
            found.with_context(|| format!("`{name}` is not a type"))
        })?;
        let mask = |bits| !u64::MAX.unbounded_shl(bits);
        let pattern = random_bits.map_or(row.pattern, |bits| Pattern::Bits(mask(bits)));
        Ok(Self(Workload::new(queue, row.job.clone(), scalar, pattern, len)?))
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
