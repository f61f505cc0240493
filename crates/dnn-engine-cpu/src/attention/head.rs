//! One head of forward attention, a few queries at a time, so that the scores never exist all at once.

use std::ops::Range;

use dnn_plugin::Attention;
use rayon::prelude::*;

use crate::matmul::{Block, Matrix};
use crate::rows::weigh;

const QUERIES_PER_TASK: usize = 48;

/// Values are added in f32 for this many keys at a time: one strong key would swamp many more.
const KEYS_PER_SUM: usize = 128;

/// The greatest score, and the sum of exponentials, of a query that sees no key.
pub(super) const UNSEEING: (f64, f64) = (f64::NEG_INFINITY, 0.0);

/// One head of one sequence. Its matrices have a row for each query or key.
pub(crate) struct Head<'a> {
    pub(crate) q: Matrix<'a>,
    pub(crate) k: Matrix<'a>,
    pub(crate) v: Matrix<'a>,
    pub(crate) mask: Option<Matrix<'a>>,
    /// Whether the mask says which keys are seen, instead of being added to the scores.
    pub(crate) mask_is_boolean: bool,
    pub(crate) scale: f64,
    pub(crate) band: Attention,
}

impl Head<'_> {
    /// `sums` gets each query's greatest score, and the sum of the exponentials of each less that.
    pub(crate) fn attend(&self, out: &mut [f32], sums: &mut [(f64, f64)]) {
        let width = self.v.columns();
        let tasks =
            out.par_chunks_mut(QUERIES_PER_TASK * width).zip(sums.par_chunks_mut(QUERIES_PER_TASK));
        tasks.enumerate().for_each(|(task, (out, sums))| {
            let first = task * QUERIES_PER_TASK;
            self.attend_in_f32(first..first + sums.len(), out, sums);
            // Either a score overflowed, or a value that is not finite met a hidden key's zero.
            for ((query, out), sum) in (first..).zip(out.chunks_mut(width)).zip(sums) {
                if !out.iter().all(|value| value.is_finite()) {
                    *sum = self.attend_in_f64(query, out);
                }
            }
        });
    }

    fn visible(&self, query: usize) -> Range<usize> {
        self.band.visible(query, self.q.rows(), self.k.rows())
    }

    /// What is added to a score; −∞ hides the key.
    fn bias(&self, query: usize, key: usize) -> f32 {
        match self.mask.map(|mask| mask.get(query, key)) {
            Some(0.0) if self.mask_is_boolean => f32::NEG_INFINITY,
            Some(bias) if !self.mask_is_boolean => bias,
            _ => 0.0,
        }
    }

    fn attend_in_f32(&self, queries: Range<usize>, out: &mut [f32], sums: &mut [(f64, f64)]) {
        let band = self.visible(queries.start).start..self.visible(queries.end - 1).end;
        if band.is_empty() {
            return out.fill(0.0);
        }
        let mut scores = vec![0.0; queries.len() * band.len()];
        let (q, k) = (self.q.slice(0, queries.clone()), self.k.slice(0, band.clone()));
        Block::new(&mut scores, band.len()).multiply(q, k.transposed(), false);

        for ((query, scores), sum) in queries.clone().zip(scores.chunks_mut(band.len())).zip(sums) {
            let seen = self.visible(query);
            let (earlier, rest) = scores.split_at_mut(seen.start - band.start);
            let (scores, later) = rest.split_at_mut(seen.len());
            earlier.fill(0.0);
            later.fill(0.0);
            for (score, key) in scores.iter_mut().zip(seen) {
                *score = match (self.bias(query, key), *score * self.scale as f32) {
                    (f32::NEG_INFINITY, _) => f32::NEG_INFINITY,
                    (bias, scaled) if (scaled + bias).is_finite() => scaled + bias,
                    _ => f32::NAN,
                };
            }
            *sum = weigh(scores);
        }
        let weights = Matrix::new(&scores, [queries.len(), band.len()], [band.len(), 1]);
        let v = self.v.slice(0, band);
        Block::new(out, v.columns()).multiply_in_slabs(weights, v, KEYS_PER_SUM);
    }

    fn attend_in_f64(&self, query: usize, out: &mut [f32]) -> (f64, f64) {
        let scores = Vec::from_iter(self.scores(query));
        let peak = scores.iter().fold(f64::NEG_INFINITY, |peak, &(_, score)| peak.max(score));
        let (mut sums, mut total) = (vec![0.0; out.len()], 0.0);
        for (key, score) in scores {
            let weight = (score - peak.max(f64::MIN)).exp();
            sums.iter_mut().zip(self.v.row(key)).for_each(|(sum, value)| *sum += weight * value);
            total += weight;
        }
        let divisor = if total == 0.0 { 1.0 } else { total };
        out.iter_mut().zip(sums).for_each(|(out, sum)| *out = (sum / divisor) as f32);
        (peak, total)
    }

    /// The keys that a query sees, and the score of each.
    pub(crate) fn scores(&self, query: usize) -> impl Iterator<Item = (usize, f64)> {
        let biases = self.visible(query).map(move |key| (key, self.bias(query, key)));
        biases.filter(|&(_, bias)| bias != f32::NEG_INFINITY).map(move |(key, bias)| {
            let product: f64 = self.q.row(query).zip(self.k.row(key)).map(|(q, k)| q * k).sum();
            (key, product * self.scale + f64::from(bias))
        })
    }
}
