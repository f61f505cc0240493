//! One case's work, for a program that chooses when to run it.

use super::case::Work;
use super::named;
use crate::pattern::Pattern;
use crate::workload::{Author, Workload};
use anyhow::{Context, Result, ensure};
use offload::Queue;
use prim_jobs::job::Job;
use prim_jobs::scalar::Scalar;

const MAX_BIN_BITS: u32 = 24;

/// The work of one of `prim bench`'s named cases, with its input on the device.
pub struct Benchmark(Workload);

impl Benchmark {
    /// The case called `row`, over `len` items or the nearest whole rows. They are of the case's type
    /// unless `scalar` names another, and follow its pattern unless `random_bits` says how many of
    /// their low bits vary. A histogram gets more bins if those need them.
    pub fn new(
        queue: &Queue,
        row: &str,
        scalar: Option<&str>,
        random_bits: Option<u32>,
        len: usize,
    ) -> Result<Self> {
        let found = named::all().into_iter().find(|(work, _)| work.name == row);
        let (mut work, _) = found.with_context(|| format!("`prim bench` has no row `{row}`"))?;
        if let Some(name) = scalar {
            let found = Scalar::ALL.into_iter().find(|known| known.to_string() == name);
            work.scalar = found.with_context(|| format!("`{name}` is not a type"))?;
        }
        if let Some(bits) = random_bits {
            work.pattern = Pattern::Bits(!u64::MAX.unbounded_shl(bits));
            if let Work { job: Job::Histogram { bins, .. }, .. } = work {
                ensure!(
                    bits <= MAX_BIN_BITS,
                    "{bits} random bits are over the limit of {MAX_BIN_BITS}"
                );
                work.job = Job::unit_bins(bins.max(1 << bits));
            }
        }
        let len = work.job.whole_rows(len).max(work.job.row_len());
        Ok(Self(work.load(queue, 0, len)?))
    }

    /// Enqueues the work once.
    pub fn run(&mut self) -> Result<()> {
        self.0.run()
    }

    /// Does the work afresh, and checks its result.
    pub fn check(&mut self) -> Result<()> {
        self.0.clear()?;
        self.0.run()?;
        self.0.verify(Author::Prim)
    }
}
