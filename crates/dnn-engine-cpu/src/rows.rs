//! Softmax and rotary position embedding, which work along the last axis.

use std::f64::consts::LN_2;

use dnn_plugin::schema::{Rope, Softmax};
use rayon::prelude::*;

use crate::layout::{Operand, offset};
use crate::operands::Further;
use crate::reduction::fold;
use crate::{GRAIN, pointwise};

/// Turns scores into weights, or into zeros if all are −∞. Returns the greatest score, and the sum
/// of the exponentials of each less that.
pub(crate) fn weigh(scores: &mut [f32]) -> (f64, f64) {
    let peak = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let origin = pointwise::max(peak, f32::MIN);
    scores.iter_mut().for_each(|score| *score = (*score - origin).exp());
    let sum = fold(scores, 0.0, |power| power, |a, b| a + b);
    let gain = if sum == 0.0 { 0.0 } else { sum.recip() as f32 };
    scores.iter_mut().for_each(|score| *score *= gain);
    (peak.into(), sum)
}

pub(crate) fn softmax(op: &Softmax, x: &Operand, out: &mut [f32]) -> Further {
    let len = x.dims[x.dims.len() - 1];
    let rows =
        out.par_chunks_mut(len).zip(x.data.par_chunks(len)).with_min_len(GRAIN.div_ceil(len));
    let sums = rows.map(|(out, x)| {
        out.copy_from_slice(x);
        weigh(out)
    });
    let (sums, unit) = (sums.collect::<Vec<_>>(), if op.stats_use_log2 { LN_2 } else { 1.0 });
    let mut further = Further::default();
    further.add(op.stats, || sums.iter().map(|(peak, sum)| (peak + sum.ln()) / unit));
    further
}

pub(crate) fn rope(op: &Rope, x: &Operand, freqs: &Operand, out: &mut [f32]) {
    let (&len, leading) = x.dims.split_last().expect("a tensor has a dimension");
    let (segment, gain) = (op.segment(len), f64::from(op.output_scale));
    let (half, strides) = (segment.len() / 2, freqs.broadcast_strides(x.dims.len()));
    let rows =
        out.par_chunks_mut(len).zip(x.data.par_chunks(len)).with_min_len(GRAIN.div_ceil(len));
    rows.enumerate().for_each(|(row, (out, x))| {
        out.iter_mut().zip(x).for_each(|(out, x)| *out = x * op.output_scale);
        let (x, out) = (&x[segment.clone()], &mut out[segment.clone()]);
        let angles = &freqs.data[offset(row, leading, &strides[..leading.len()])..];
        for (at, out) in out.iter_mut().enumerate() {
            let partner = if at < half { -x[at + half] } else { x[at - half] };
            let (sin, cos) = f64::from(angles[at]).sin_cos();
            *out = (gain * (f64::from(x[at]) * cos + f64::from(partner) * sin)) as f32;
        }
    });
}
