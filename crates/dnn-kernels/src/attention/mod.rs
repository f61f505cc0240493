//! Attention in one pass over the keys, by online softmax, so that no score is stored.
//!
//! A team of lanes takes each query, and each lane a run of its features. That is the careful way,
//! which no finite input overflows; [`tiled`] is the quick one.

pub mod tiled;

use core::ops::Range;

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
use prim_kernels::closure::Math;
use simt::{Global, wave};

use crate::data::{Access, Data, Kind};
use crate::layout::{Divisor, Place};
use crate::operand::{Elements, Operand};
use crate::{RUN, grid_thread, report_bad_index, run_len, unrolled};

/// A team is at most the narrowest wave.
pub const MOST_FEATURES: usize = wave::MIN_LANES * RUN;

/// Keys are taken this many at a time, so that their reads overlap.
const KEYS: usize = 4;

/// A tensor `[batches, heads, rows, columns]`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Heads {
    pub data: Data,
    pub strides: [u32; 4],
    pub columns: u32,
}

impl Heads {
    #[inline(always)]
    fn place(&self, [batch, head, row, column]: [u32; 4]) -> Place {
        let [batches, heads, rows, step] = self.strides;
        let origin = Place { offset: 0, step, room: u32::MAX };
        origin.moved(batch, batches).moved(head, heads).moved(row, rows).moved(column, step)
    }

    /// The run that starts at `index`, or if it is not `wanted` an absent one.
    #[inline(always)]
    fn access(&self, index: [u32; 4], wanted: bool) -> Access {
        let len = if wanted { run_len(index[3], self.columns) } else { 0 };
        self.data.access(len, |_| self.place(index))
    }
}

/// Keys or values, whose batches are pages if there is a `table`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cache {
    pub heads: Heads,
    /// How many query heads share one of these.
    pub sharing: Divisor,
    pub pages: u32,
    pub page_len: Divisor,
    pub pages_per_sequence: u32,
    pub table: Operand,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Attention {
    /// The queries of all batches and heads.
    pub rows: u32,
    pub head_count: Divisor,
    pub queries: Divisor,
    /// How many blocks of the tiled kernel share a head's queries.
    pub query_tiles: Divisor,
    /// The keys of a sequence; with lengths, the most that it may have.
    pub keys: u32,
    /// A team has two to this many lanes.
    pub team_bits: u32,
    /// If not 0, the one batch holds this many sequences' queries, one after another.
    pub packed_sequences: u32,
    /// How many keys before and after the diagonal are seen.
    pub band: [u32; 2],
    pub is_from_bottom_right: bool,
    /// Whether `lengths` hold running totals from 0.
    pub has_running_totals: bool,
    pub q: Heads,
    pub k: Cache,
    pub v: Cache,
    pub mask: Heads,
    pub out: Heads,
    pub scale: Operand,
    /// Of each sequence's queries, and of its keys.
    pub lengths: [Operand; 2],
    /// For each query: the logarithm of its sum of exponentials, its greatest score, and that sum
    /// with each score less the greatest.
    pub statistics: [Operand; 3],
    pub fault_word: Global<u32>,
}

/// The lengths of one sequence.
#[derive(Clone, Copy)]
struct Extent {
    queries: u32,
    keys: u32,
}

impl Attention {
    #[inline(always)]
    pub(crate) fn run(&self) {
        let (row, feature) = self.team_place(grid_thread());
        self.run_query(row, feature, row < self.rows);
    }

    /// The number of a thread's team, and its first feature.
    #[inline(always)]
    fn team_place(&self, thread: usize) -> (u32, u32) {
        ((thread >> self.team_bits) as u32, ((thread & ((1 << self.team_bits) - 1)) * RUN) as u32)
    }

    /// The whole wave calls it. A team that `is_live` makes its `row`'s results.
    #[inline(always)]
    fn run_query(&self, row: u32, feature: u32, is_live: bool) {
        let (heads, query) = self.queries.split(row);
        let (batch, head) = self.head_count.split(heads);
        let (team, own) = (1usize << self.team_bits, [batch, head, query, feature]);
        let (sequence, Range { start: mut key, end }) =
            if is_live { self.find_keys(batch, query) } else { (0, 0..0) };
        let (q, scale) = (self.q.data.read(self.q.access(own, is_live)), self.scale.read_one(0));

        let (mut peak, mut total, mut sums) = (f64::MIN, 0.0f64, [0.0f64; RUN]);
        while wave::any(key < end) {
            let (mut biases, mut scores) = ([f32::NEG_INFINITY; KEYS], [0.0f64; KEYS]);
            let mut values = [[0.0; RUN]; KEYS];
            each_key(|at| {
                let key = key + at as u32;
                if key < end {
                    let offset = self.mask.place([batch, head, query, key]).offset;
                    biases[at] = self.as_bias(self.mask.data.read_one(offset));
                }
                // A hidden key is never read, so a NaN there has no effect.
                let (index, is_seen) =
                    ([sequence, head, key, feature], biases[at] != f32::NEG_INFINITY);
                let k = self.k.heads.data.read(self.access(&self.k, index, is_seen));
                values[at] = self.v.heads.data.read(self.access(&self.v, index, is_seen));
                scores[at] = dot(q, k);
            });
            let mut distance = 1;
            while distance < team {
                let others = wave::shuffle(scores, wave::lane() ^ distance);
                each_key(|at| scores[at] += others[at]);
                distance *= 2;
            }

            let mut raised = peak;
            each_key(|at| {
                scores[at] = match biases[at] {
                    f32::NEG_INFINITY => f64::NEG_INFINITY,
                    bias => scores[at].mul_add(scale.into(), bias.into()),
                };
                raised = raised.max(scores[at]);
            });
            let decay = f64::from(((peak - raised) as f32).exp());
            let (mut weights, mut terms) = (0.0f32, [0.0f32; RUN]);
            each_key(|at| {
                // The division keeps a sum of the largest values finite.
                let weight = ((scores[at] - raised) as f32).exp() * (1.0 / KEYS as f32);
                terms = unrolled(|each| weight.mul_add(values[at][each], terms[each]));
                weights += weight;
            });
            sums = unrolled(|at| sums[at].mul_add(decay, terms[at].into()));
            (peak, total) = (raised, total.mul_add(decay, weights.into()));
            key = end.min(key + KEYS as u32);
        }

        let gain = if total == 0.0 { 0.0 } else { 1.0 / total };
        if is_live {
            let totals = [peak as f32, total as f32 * KEYS as f32];
            self.write(row, own, unrolled(|at| (sums[at] * gain) as f32), totals);
        }
    }

    /// Writes a run of a query's results, and with the first its statistics.
    #[inline(always)]
    fn write(&self, row: u32, index: [u32; 4], results: [f32; RUN], [peak, total]: [f32; 2]) {
        self.out.data.write(self.out.access(index, true), results);
        if index[3] == 0 {
            self.statistics[0].write_one(row, peak + total.ln());
            self.statistics[1].write_one(row, peak);
            self.statistics[2].write_one(row, total);
        }
    }

    #[inline(always)]
    fn index(&self, indices: &Operand, position: u32, most: u32) -> u32 {
        indices.read_index(position, most).unwrap_or_else(|| {
            report_bad_index(self.fault_word);
            0
        })
    }

    /// The lengths of a sequence that has `room` for so many queries.
    #[inline(always)]
    fn extent(&self, sequence: u32, room: u32) -> Extent {
        if self.lengths[0].data.is_missing() {
            return Extent { queries: room, keys: self.keys };
        }
        let queries = self.length(&self.lengths[0], sequence, room);
        Extent { queries, keys: self.length(&self.lengths[1], sequence, self.keys) }
    }

    #[inline(always)]
    fn length(&self, lengths: &Operand, sequence: u32, most: u32) -> u32 {
        if !self.has_running_totals {
            return self.index(lengths, sequence, most);
        }
        // No more than `most` for each earlier sequence, which is under 2^31 in all.
        let start = self.index(lengths, sequence, sequence * most);
        let end = self.index(lengths, sequence + 1, start + most);
        end.checked_sub(start).unwrap_or_else(|| {
            report_bad_index(self.fault_word);
            0
        })
    }

    /// Which sequence a batch's query is in, and the keys that it sees.
    #[inline(always)]
    fn find_keys(&self, batch: u32, mut query: u32) -> (u32, Range<u32>) {
        let (mut sequence, mut room) = (batch, self.queries.len);
        loop {
            let extent = self.extent(sequence, room);
            if query < extent.queries || sequence + 1 >= self.packed_sequences {
                return (sequence, self.sight(extent, query));
            }
            (sequence, query, room) = (sequence + 1, query - extent.queries, room - extent.queries);
        }
    }

    /// The keys that a sequence's query sees.
    #[inline(always)]
    fn sight(&self, Extent { queries, keys }: Extent, query: u32) -> Range<u32> {
        let shift =
            if self.is_from_bottom_right { i64::from(keys) - i64::from(queries) } else { 0 };
        let last = if query < queries { keys.into() } else { 0 };
        let key = |offset: i64| (i64::from(query) + shift + offset).max(0).min(last) as u32;
        let [left, right] = self.band;
        key(-i64::from(left))..key(i64::from(right) + 1)
    }

    /// What an element of the mask adds to a score; −∞ hides the key.
    #[inline(always)]
    fn as_bias(&self, element: f32) -> f32 {
        match (self.mask.data.kind, element) {
            (Kind::Bool, 0.0) => f32::NEG_INFINITY,
            (Kind::Bool, _) => 0.0,
            (_, bias) => bias,
        }
    }

    #[inline(always)]
    fn access(&self, cache: &Cache, index: [u32; 4], wanted: bool) -> Access {
        let [mut batch, head, mut row, feature] = index;
        if wanted && !cache.table.data.is_missing() {
            let (page, within) = cache.page_len.split(row);
            let entry = batch * cache.pages_per_sequence + page;
            (batch, row) = (self.index(&cache.table, entry, cache.pages - 1), within);
        }
        let index = [batch, cache.sharing.split(head).0, row, feature];
        cache.heads.access(index, wanted)
    }
}

#[inline(always)]
fn each_key(mut body: impl FnMut(usize)) {
    let _: [(); KEYS] = [body(0), body(1), body(2), body(3)];
}

/// In `f32`, unless that overflows.
#[inline(always)]
fn dot(q: [f32; RUN], k: [f32; RUN]) -> f64 {
    match (0..RUN).fold(0.0, |sum, at| q[at].mul_add(k[at], sum)) {
        sum if sum.is_finite() => sum.into(),
        _ => (0..RUN).fold(0.0, |sum, at| f64::from(q[at]).mul_add(k[at].into(), sum)),
    }
}
