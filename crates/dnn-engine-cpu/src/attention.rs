//! Forward attention, a few queries at a time, so that the scores never exist all at once.

use dnn_plugin::Attention;
use rayon::prelude::*;

use crate::layout::Operand;
use crate::matmul::{Block, Matrix};
use crate::pointwise;

const QUERIES_PER_TASK: usize = 48;

pub(crate) fn attend(
    [q, k, v]: [&Operand; 3],
    mask: Option<&Operand>,
    options: Attention,
    out: &mut [f32],
) {
    let (heads, queries, features, keys, width) =
        (q.dims[1], q.dims[2], q.dims[3], k.dims[2], v.dims[3]);
    let scale = options.scale.unwrap_or_else(|| (features as f32).sqrt().recip());
    let mask = mask.map(|mask| (mask.data, mask.broadcast_strides(4)));
    out.par_chunks_mut(queries * width).enumerate().for_each(|(index, out)| {
        let (batch, head) = (index / heads, index % heads);
        let [q, k, v] = [q, k, v].map(|each| {
            let shared_head = head / (heads / each.dims[1]);
            &each.data[(batch * each.dims[1] + shared_head) * each.dims[2] * each.dims[3]..]
        });
        out.par_chunks_mut(QUERIES_PER_TASK * width).enumerate().for_each(|(task, out)| {
            let (first, rows) = (task * QUERIES_PER_TASK, out.len() / width);
            let visible = |row| options.visible(first + row, queries, keys);
            let band = visible(0).start..visible(rows - 1).end;
            if band.is_empty() {
                return out.fill(0.0);
            }
            let mut scores = vec![0.0; rows * band.len()];
            let q = Matrix::new(&q[first * features..], [rows, features], [features, 1]);
            let k = Matrix::new(&k[band.start * features..], [features, band.len()], [1, features]);
            Block::new(&mut scores, band.len()).multiply(q, k, scale, false);

            for (row, scores) in scores.chunks_mut(band.len()).enumerate() {
                let seen = visible(row);
                let (earlier, rest) = scores.split_at_mut(seen.start - band.start);
                let (scores, later) = rest.split_at_mut(seen.len());
                earlier.fill(0.0);
                later.fill(0.0);
                if let Some((mask, strides)) = &mask {
                    let mask = &mask
                        [batch * strides[0] + head * strides[1] + (first + row) * strides[2]..];
                    scores
                        .iter_mut()
                        .zip(seen)
                        .for_each(|(score, key)| *score += mask[key * strides[3]]);
                }
                softmax(scores);
            }
            let weights = Matrix::new(&scores, [rows, band.len()], [band.len(), 1]);
            let v = Matrix::new(&v[band.start * width..], [band.len(), width], [width, 1]);
            Block::new(out, width).multiply(weights, v, 1.0, false);
        });
    });
}

/// Scores that are all masked become zeros.
fn softmax(scores: &mut [f32]) {
    let max = scores.iter().copied().fold(f32::MIN, pointwise::max);
    scores.iter_mut().for_each(|score| *score = (*score - max).exp());
    let gain = pointwise::max(scores.iter().sum(), 1.0).recip();
    scores.iter_mut().for_each(|score| *score *= gain);
}
