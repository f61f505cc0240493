//! Draws the tests from the grid of forms, lengths, data and placings, which is too large to run
//! whole. The draw is seeded, so a failure repeats.

use super::Effort;
use super::algorithms::Algorithm;
use super::case::{Case, Len};
use crate::pattern::{Source, mix};
use fastrand::Rng;
use offload::{Backend, Device};
use prim_jobs::job::Job;
use prim_jobs::job::segmented::{Cuts, Segmented};
use prim_jobs::scalar::Scalar;
use std::collections::BTreeSet;

/// Long enough for the CPU to share among threads.
const CPU_LONG: usize = (1 << 18) + 3;

pub(super) struct Plan<'a> {
    algorithm: &'a Algorithm,
    scalar: Scalar,
    tiles: &'a [usize],
    compute_units: usize,
    effort: Effort,
    backend: Backend,
    rng: Rng,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        device: &Device,
        algorithm: &'a Algorithm,
        scalar: Scalar,
        tiles: &'a [usize],
        effort: Effort,
        name: &str,
    ) -> Self {
        let seed = name.bytes().chain(device.to_string().into_bytes());
        Self {
            algorithm,
            scalar,
            tiles,
            compute_units: device.compute_units() as usize,
            effort,
            backend: device.backend(),
            rng: Rng::with_seed(seed.fold(0, |seed, byte| mix(seed ^ u64::from(byte)))),
        }
    }

    /// Every form and, unless the effort is quick, every length around the first tiles' edges.
    pub(super) fn short(&mut self) -> Vec<Case> {
        let edges = self.tiles.iter().flat_map(|&tile| [tile - 1, tile, tile + 1, 2 * tile + 1]);
        let small = [0, 1, 2, self.rng.usize(3..70), self.rng.usize(70..1000)];
        let lengths: Vec<_> = small.into_iter().chain(edges).collect();
        let forms = self.forms().len();
        let count = match self.effort {
            Effort::Quick => forms,
            _ if self.is_slow() => 2 * forms.max(lengths.len()),
            _ => forms * lengths.len(),
        };
        let mut cases = self.draw(lengths, count);
        let job = self.forms().remove(0);
        if job.takes_held_len() {
            cases.push(Case { len: Len::Excessive, ..self.case(job, 100) });
        }
        cases
    }

    /// Lengths of many tiles. Where time is short, each type takes just a few of them.
    pub(super) fn long(&mut self) -> Vec<Case> {
        let lengths = self.long_lengths();
        let count = match self.effort {
            Effort::Quick => usize::from(self.scalar == Scalar::U32) * 3,
            _ if self.is_slow() => lengths.len().div_ceil(4),
            // Every length, and once more only while some form has not had one.
            _ => self.forms().len().clamp(lengths.len(), 2 * lengths.len()),
        };
        self.draw(lengths, count)
    }

    /// One graph, replayed with lengths from none to all.
    pub(super) fn graph(&mut self) -> Vec<Case> {
        let tile = self.tiles[self.tiles.len() - 1];
        let capacity = match self.effort == Effort::Quick || self.is_slow() {
            true => 2 * tile + 1,
            false => self.long_lengths().into_iter().fold(tile + 1, usize::max),
        };
        let job = self.forms().remove(0);
        let case = self.case(job, capacity);
        let len = Len::Replayed(match case.job.takes_held_len() {
            true => vec![capacity / 3, 0, case.capacity, 1, tile + 1],
            false => vec![case.capacity; 2],
        });
        vec![Case { len, ..case }]
    }

    /// Whether the device is too slow for every form to meet every length.
    fn is_slow(&self) -> bool {
        self.backend == Backend::Sim
    }

    fn forms(&mut self) -> Vec<Job> {
        (self.algorithm.forms)(self.scalar, &mut self.rng)
    }

    fn long_lengths(&self) -> Vec<usize> {
        if self.backend == Backend::Cpu {
            return vec![CPU_LONG];
        }
        let lengths = |&tile| (self.algorithm.long_lengths)(tile, self.compute_units);
        Vec::from_iter(self.tiles.iter().flat_map(lengths).collect::<BTreeSet<_>>())
    }

    /// Deals forms and lengths from shuffled decks, so that none repeats before all have come up.
    fn draw(&mut self, lengths: Vec<usize>, count: usize) -> Vec<Case> {
        let (mut form_deck, mut length_deck) = (Vec::new(), Vec::new());
        let mut deal = || {
            if form_deck.is_empty() {
                form_deck = self.forms();
                self.rng.shuffle(&mut form_deck);
            }
            if length_deck.is_empty() {
                length_deck.clone_from(&lengths);
                self.rng.shuffle(&mut length_deck);
            }
            let (mut job, len) = (form_deck.remove(0), length_deck.remove(0));
            if self.rng.u8(..3) == 0 {
                stretch_rows(&mut job, len, &mut self.rng);
            }
            let (capacity, len) = match self.rng.u8(..8) {
                _ if !job.takes_held_len() => (len, Len::Capacity),
                0 => (len + self.rng.usize(..=self.tiles[0]), Len::Held(len)),
                1 => (len, Len::Held(self.rng.usize(..=len))),
                _ => (len, Len::Capacity),
            };
            Case { len, ..self.case(job, capacity) }
        };
        (0..count).map(|_| deal()).collect()
    }

    fn case(&mut self, job: Job, capacity: usize) -> Case {
        let capacity = capacity.next_multiple_of(job.row_len());
        let patterns = (self.algorithm.patterns)(&job, self.scalar, capacity);
        let pattern = patterns[self.rng.usize(..patterns.len())];
        let source = Source { scalar: self.scalar, pattern, seed: self.rng.u64(..), len: capacity };
        let in_place = job.must_work_in_place() || job.can_work_in_place() && self.rng.bool();
        Case { job, source, capacity, len: Len::Capacity, in_place }
    }
}

/// Makes a job's rows so long that `len` items are just one or a few, and a length that was chosen for
/// its tiles is a row's.
fn stretch_rows(job: &mut Job, len: usize, rng: &mut Rng) {
    let Job::Segmented(Segmented { cuts, .. }) = job else { return };
    let row_len = len.div_ceil([1, 1, 2, 5][rng.usize(..4)]).max(1);
    match cuts {
        Cuts::Rows(len) => *len = row_len,
        Cuts::Axis { len, stride } if rng.bool() => *len = row_len.div_ceil(*stride),
        Cuts::Axis { len, stride } => *stride = row_len.div_ceil(*len),
        _ => {}
    }
}
