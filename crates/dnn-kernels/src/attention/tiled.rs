//! Attention on 16-bit elements, by matrix instructions.
//!
//! A block takes [`QUERIES`] queries of one head through their keys, a tile at a time, with scores
//! in `f32`. A query whose scores are too large for that, or whose result is not finite, is then done
//! again the careful way.

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
use prim_kernels::closure::Math;
use prim_kernels::wave::Group;
use simt::matrix::{self, Operand, Sums};
use simt::{Arena, KernelInfo, Shared, wave};

use super::{Attention, Extent};
use crate::data::{Access, Data};
use crate::function::exp;
use crate::operand::Elements;
use crate::{RUN, rolled, run_len, unrolled};

/// A block's queries. Each group of threads has a matrix instruction's rows of them.
pub const QUERIES: usize = 64;
const THREADS: usize = QUERIES / matrix::ROWS * matrix::THREADS;

/// Up to here, `f32` holds a score to the precision of a 16-bit weight.
const GREATEST_SCORE: f32 = 4096.0;

/// The threads that hold the same two rows of a tile of sums.
const QUAD: Group = Group::of(4);

/// Where a block keeps its operands, for `FEATURES` and `KEYS` times a matrix instruction's columns.
struct Storage<const FEATURES: usize, const KEYS: usize> {
    q: Shared<u16>,
    k: Shared<u16>,
    v: Shared<u16>,
    /// A line for each query. Its 16-bit weights then take the line's place.
    biases: Shared<f32>,
    /// Takes the place of `k`, `v` and `biases` at the end.
    results: Shared<f32>,
    /// Each query's greatest score and its sum of weights, which is NaN if it is to be done again.
    totals: Shared<[f32; 2]>,
    arena: Arena,
}

impl<const FEATURES: usize, const KEYS: usize> Storage<FEATURES, KEYS> {
    const FEATURES: usize = FEATURES * matrix::COLUMNS;
    const KEYS: usize = KEYS * matrix::COLUMNS;
    /// Lines are a vector longer than they need be, which keeps them in different banks.
    const PITCH: usize = Self::FEATURES + RUN;
    const BIAS_PITCH: usize = Self::KEYS + RUN / 2;
    const RESULT_PITCH: usize = Self::FEATURES + RUN / 2;

    const NEW: Self = {
        let mut arena = Arena::new();
        let (totals, q) = (arena.take(QUERIES), arena.take(QUERIES * Self::PITCH));
        let mut later = arena;
        let (k, v) = (arena.take(Self::KEYS * Self::PITCH), arena.take(Self::KEYS * Self::PITCH));
        let biases = arena.take(QUERIES * Self::BIAS_PITCH);
        let results = later.take(QUERIES * Self::RESULT_PITCH);
        arena.overlay(later);
        Self { q, k, v, biases, results, totals, arena }
    };

    /// Fills the first `lines` of `to` with the runs that `access` finds at a line and a feature.
    #[inline(always)]
    fn load(to: Shared<u16>, lines: usize, data: &Data, access: impl Fn(u32, u32) -> Access) {
        let (first, feature) = (simt::thread_index() / FEATURES, simt::thread_index() % FEATURES);
        let step = THREADS / FEATURES;
        for turn in rolled(0..(lines / step) as u32) {
            let (line, feature) = (first + turn as usize * step, feature * RUN);
            let index = line * Self::PITCH + feature;
            match access(line as u32, feature as u32) {
                Access::Dense(offset) => {
                    to.start_fill::<RUN>(index, data.bytes.cast(), Some(offset as usize));
                }
                apart => to.cast().write_array(index / 2, data.read_pairs(apart)),
            }
        }
    }
}

pub(crate) const fn info<const FEATURES: usize, const KEYS: usize>() -> KernelInfo {
    KernelInfo::new(THREADS)
        .with_shared(Storage::<FEATURES, KEYS>::NEW.arena)
        .with_min_blocks(if matrix::IS_NATIVE { 3 } else { 1 })
}

/// A thread's share of the online softmax of two queries.
struct Running<const FEATURES: usize> {
    peaks: [f32; 2],
    totals: [f32; 2],
    /// 0 until something is not finite, and NaN from then on.
    alarms: [f32; 2],
    sums: [[Sums; FEATURES]; 1],
}

impl<const FEATURES: usize> Running<FEATURES> {
    /// Turns one query's scores into weights, and scales what came before to match.
    #[inline(always)]
    fn weigh<const KEYS: usize>(&mut self, row: usize, scores: &mut [Sums; KEYS]) {
        let mut peak = self.peaks[row];
        for tile in 0..KEYS {
            peak = peak.max(scores[tile][2 * row].max(scores[tile][2 * row + 1]));
        }
        peak = QUAD.broadcast(QUAD.reduce(peak, f32::max), 0);
        let decay = exp(self.peaks[row] - peak);
        (self.peaks[row], self.totals[row]) = (peak, self.totals[row] * decay);
        for each in 0..2 * KEYS {
            let score = &mut scores[each / 2][2 * row + each % 2];
            *score = exp(*score - peak);
            self.totals[row] += *score;
        }
        for each in 0..2 * FEATURES {
            self.sums[0][each / 2][2 * row + each % 2] *= decay;
        }
    }

    /// Writes one query's results and totals.
    #[inline(always)]
    fn spill<const KEYS: usize>(&self, row: usize, storage: &Storage<FEATURES, KEYS>) {
        let total = QUAD.broadcast(QUAD.reduce(self.totals[row], |a, b| a + b), 0);
        let (gain, mut alarm) = (if total == 0.0 { 0.0 } else { 1.0 / total }, self.alarms[row]);
        let [query, column] = matrix::position(2 * row);
        let first = (group_top() + query) * Storage::<FEATURES, KEYS>::RESULT_PITCH + column;
        for each in 0..2 * FEATURES {
            let result = self.sums[0][each / 2][2 * row + each % 2] * gain;
            alarm = result.mul_add(0.0, alarm);
            storage.results.write(first + each / 2 * matrix::COLUMNS + each % 2, result);
        }
        let alarm = QUAD.reduce(alarm, |a, b| a + b);
        if QUAD.lane() == 0 {
            let is_coarse = total != 0.0 && self.peaks[row].abs() > GREATEST_SCORE;
            let peak = if total == 0.0 { f32::NEG_INFINITY } else { self.peaks[row] };
            let total = if is_coarse { f32::NAN } else { total + alarm };
            storage.totals.write(group_top() + query, [peak, total]);
        }
    }
}

/// Which queries a block has.
struct Own {
    batch: u32,
    head: u32,
    first: u32,
    extent: Extent,
}

impl Attention {
    #[inline(always)]
    pub(crate) fn run_tiled<const FEATURES: usize, const KEYS: usize>(&self) {
        if const { !crate::USES_MATRIX_INSTRUCTIONS } {
            simt::trap();
        }
        let storage = Storage::<FEATURES, KEYS>::NEW;
        let (heads, tile) = self.query_tiles.split(simt::block_index() as u32);
        let (batch, head) = self.head_count.split(heads);
        // Under a causal mask the last queries have most to do, so they start first.
        let first = (self.query_tiles.len - 1 - tile) * QUERIES as u32;
        let own = Own { batch, head, first, extent: self.extent(batch, self.queries.len) };

        let running = self.sweep(&own, &storage);
        simt::await_copies();
        simt::barrier();
        let pitch = Storage::<FEATURES, KEYS>::RESULT_PITCH;
        running.spill(0, &storage);
        running.spill(1, &storage);
        simt::barrier();

        for turn in rolled(0..((QUERIES << self.team_bits).div_ceil(THREADS)) as u32) {
            let thread = turn as usize * THREADS + simt::thread_index();
            let (line, feature) = self.team_place(thread);
            let (query, row) = (first + line, heads * self.queries.len + first + line);
            let is_live = (line as usize) < QUERIES && query < self.queries.len;
            let [peak, total] = if is_live { storage.totals.read(line as usize) } else { [0.0; 2] };
            if is_live && !total.is_nan() {
                let results = storage.results.read_array(line as usize * pitch + feature as usize);
                self.write(row, [batch, head, query, feature], results, [peak, total]);
            }
            if wave::any(total.is_nan()) {
                self.run_query(row, feature, total.is_nan());
            }
        }
    }

    /// Takes the block's queries through every key that one of them sees.
    #[inline(always)]
    fn sweep<const FEATURES: usize, const KEYS: usize>(
        &self,
        own: &Own,
        storage: &Storage<FEATURES, KEYS>,
    ) -> Running<FEATURES> {
        let &Own { batch, head, first, extent } = own;
        let (pitch, keys) = (Storage::<FEATURES, KEYS>::PITCH, Storage::<FEATURES, KEYS>::KEYS);
        let bias_pitch = Storage::<FEATURES, KEYS>::BIAS_PITCH;
        Storage::<FEATURES, KEYS>::load(storage.q, QUERIES, &self.q.data, |line, feature| {
            self.q.access([batch, head, first + line, feature], first + line < extent.queries)
        });
        let last = extent.queries.min(first + QUERIES as u32).saturating_sub(1).max(first);
        let (earliest, latest) = (self.sight(extent, first), self.sight(extent, last));
        let (format, scale, top) = (self.q.data.kind.format(), self.scale.read_one(0), group_top());
        let weights = storage.biases.cast::<u32>();

        // A finite start keeps a query that sees nothing from giving NaN.
        let (peaks, sums) = ([f32::MIN; 2], [[[0.0; 4]; FEATURES]]);
        let mut running = Running { peaks, totals: [0.0; 2], alarms: [0.0; 2], sums };
        let tiles = latest.end.saturating_sub(earliest.start).div_ceil(keys as u32);
        for start in rolled(0..tiles).map(|tile| earliest.start + tile * keys as u32) {
            simt::barrier();
            for side in rolled(0..2) {
                let (cache, to) =
                    if side == 0 { (&self.k, storage.k) } else { (&self.v, storage.v) };
                Storage::<FEATURES, KEYS>::load(to, keys, &cache.heads.data, |line, feature| {
                    self.access(
                        cache,
                        [batch, head, start + line, feature],
                        start + line < latest.end,
                    )
                });
            }
            let has_biases = !self.mask.data.is_missing()
                || start < latest.start
                || start + keys as u32 > earliest.end
                || first + QUERIES as u32 > extent.queries;
            if has_biases {
                self.stage_biases(own, start, storage.biases, [keys, bias_pitch]);
            }
            simt::await_copies();
            simt::barrier();

            let mut scores = [[[0.0; 4]; KEYS]];
            let (q, k) =
                (Operand::new(storage.q, pitch, false), Operand::new(storage.k, pitch, false));
            for depth in (0..FEATURES / 2).map(|step| step * matrix::DEPTH) {
                matrix::multiply_add(&mut scores, q.at(top, depth), k.at(0, depth), format);
            }
            let [mut scores] = scores;
            let index = |tile: usize, at: usize| {
                let [query, key] = matrix::position(at);
                [(top + query) * bias_pitch, tile * matrix::COLUMNS + key]
            };
            for (tile, at) in (0..4 * KEYS).map(|each| (each / 4, each % 4)) {
                scores[tile][at] *= scale;
                running.alarms[at / 2] = scores[tile][at].mul_add(0.0, running.alarms[at / 2]);
            }
            if has_biases {
                for (tile, at) in (0..4 * KEYS).map(|each| (each / 4, each % 4)) {
                    let [line, key] = index(tile, at);
                    scores[tile][at] += storage.biases.read(line + key);
                }
            }
            running.weigh(0, &mut scores);
            running.weigh(1, &mut scores);

            wave::sync();
            for (tile, at) in (0..2 * KEYS).map(|each| (each / 2, each % 2 * 2)) {
                let [line, key] = index(tile, at);
                let pair = self.q.data.kind.pair([scores[tile][at], scores[tile][at + 1]]);
                weights.write(line + key / 2, pair);
            }
            wave::sync();
            let p = Operand::new(weights.cast(), 2 * bias_pitch, false);
            let v = Operand::new(storage.v, pitch, true);
            for depth in (0..KEYS / 2).map(|step| step * matrix::DEPTH) {
                matrix::multiply_add(&mut running.sums, p.at(top, depth), v.at(0, depth), format);
            }
        }
        running
    }

    /// Writes what is added to each score of the `keys` from `start` on; −∞ hides a key.
    #[inline(always)]
    fn stage_biases(&self, own: &Own, start: u32, to: Shared<f32>, [keys, pitch]: [usize; 2]) {
        // Two threads share a query, so each finds one query's sight.
        const { assert!(THREADS == 2 * QUERIES) };
        let (line, half) = (simt::thread_index() / 2, simt::thread_index() % 2);
        let (query, mask) = (own.first + line as u32, &self.mask.data);
        let sight = self.sight(own.extent, query);
        for turn in rolled(0..(keys / RUN / 2) as u32) {
            let column = (2 * turn as usize + half) * RUN;
            let key = start + column as u32;
            let place = self.mask.place([own.batch, own.head, query, key]);
            let values = mask.read_or_repeat(run_len(key, sight.end), |_| place);
            let biases = unrolled(|at| match sight.contains(&(key + at as u32)) {
                true => self.as_bias(values[at]),
                false => f32::NEG_INFINITY,
            });
            to.write_array(line * pitch + column, biases);
        }
    }
}

/// The first of its block's queries that this thread's group has.
#[inline(always)]
fn group_top() -> usize {
    simt::thread_index() / matrix::THREADS * matrix::ROWS
}
