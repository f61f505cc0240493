//! Layernorm and RMSNorm, forward and backward, in f64.

use dnn_plugin::schema::{Layernorm, LayernormBackward, RmsNorm, RmsNormBackward};
use rayon::prelude::*;

use crate::GRAIN;
use crate::operands::{Further, Operands};
use crate::reduction::fold;

/// For statistics that a backward pass must compute again, as in hipDNN.
pub(crate) const DEFAULT_EPSILON: f64 = 1e-5;

/// What takes the elements of a row or a channel to a mean of 0 and a variance of 1.
#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub(crate) mean: f64,
    pub(crate) inv_deviation: f64,
}

impl Moments {
    /// About the mean if `centred`, and otherwise about zero.
    fn of(row: &[f32], centred: bool, epsilon: f64) -> Self {
        let len = row.len() as f64;
        let mean = if centred { fold(row, 0.0, |x| x, |a, b| a + b) / len } else { 0.0 };
        let variance = fold(row, 0.0, |x| (x - mean) * (x - mean), |a, b| a + b) / len;
        Self { mean, inv_deviation: (variance + epsilon).sqrt().recip() }
    }

    pub(crate) fn standardize(self, x: f32) -> f64 {
        (f64::from(x) - self.mean) * self.inv_deviation
    }

    pub(crate) fn saved(mean: f32, inv_deviation: f32) -> Self {
        Self { mean: mean.into(), inv_deviation: inv_deviation.into() }
    }
}

pub(crate) fn layernorm(op: &Layernorm, all: &Operands, out: &mut [f32]) -> Further {
    let (bias, epsilon) = (Some(all[op.bias].data), all.number(op.epsilon));
    let moments = forward(all[op.x].data, all[op.scale].data, bias, epsilon, true, out);
    let mut further = Further::default();
    further.add(op.mean, || moments.iter().map(|row| row.mean));
    further.add(op.inv_variance, || moments.iter().map(|row| row.inv_deviation));
    further
}

pub(crate) fn rms_norm(op: &RmsNorm, all: &Operands, out: &mut [f32]) -> Further {
    let (bias, epsilon) = (op.bias.map(|bias| all[bias].data), all.number(op.epsilon));
    let moments = forward(all[op.x].data, all[op.scale].data, bias, epsilon, false, out);
    let mut further = Further::default();
    further.add(op.inv_rms, || moments.iter().map(|row| row.inv_deviation));
    further
}

/// Normalises each row as long as `scale`.
fn forward(
    x: &[f32],
    scale: &[f32],
    bias: Option<&[f32]>,
    epsilon: f64,
    centred: bool,
    out: &mut [f32],
) -> Vec<Moments> {
    let len = scale.len();
    let rows = out.par_chunks_mut(len).zip(x.par_chunks(len)).with_min_len(GRAIN.div_ceil(len));
    let normalize = |(out, x): (&mut [f32], &[f32])| {
        let moments = Moments::of(x, centred, epsilon);
        for (at, (out, (&x, &scale))) in out.iter_mut().zip(x.iter().zip(scale)).enumerate() {
            let bias = bias.map_or(0.0, |bias| bias[at].into());
            *out = (moments.standardize(x) * f64::from(scale) + bias) as f32;
        }
        moments
    };
    rows.map(normalize).collect()
}

pub(crate) fn layernorm_backward(
    op: &LayernormBackward,
    all: &Operands,
    dx: &mut [f32],
) -> Further {
    let [dy, x, scale] = [op.dy, op.x, op.scale].map(|uid| all[uid].data);
    let moments: Vec<_> = match op.mean.zip(op.inv_variance) {
        Some((mean, inverse)) => all[mean]
            .data
            .iter()
            .zip(all[inverse].data)
            .map(|(&a, &b)| Moments::saved(a, b))
            .collect(),
        None => {
            let epsilon = op.epsilon.map_or(DEFAULT_EPSILON, |epsilon| all.number(epsilon));
            x.par_chunks(scale.len()).map(|row| Moments::of(row, true, epsilon)).collect()
        }
    };
    backward([dy, x, scale], &moments, true, dx, [Some(op.dscale), Some(op.dbias)])
}

pub(crate) fn rms_norm_backward(op: &RmsNormBackward, all: &Operands, dx: &mut [f32]) -> Further {
    let moments =
        Vec::from_iter(all[op.inv_rms].data.iter().map(|&each| Moments::saved(0.0, each)));
    let operands = [op.dy, op.x, op.scale].map(|uid| all[uid].data);
    backward(operands, &moments, false, dx, [Some(op.dscale), op.dbias])
}

fn backward(
    [dy, x, scale]: [&[f32]; 3],
    moments: &[Moments],
    centred: bool,
    dx: &mut [f32],
    [dscale, dbias]: [Option<dnn_plugin::Uid>; 2],
) -> Further {
    const COLUMNS_PER_TASK: usize = 64;
    let len = scale.len();
    let rows = dx.par_chunks_mut(len).zip(moments).with_min_len(GRAIN.div_ceil(len));
    rows.enumerate().for_each(|(row, (dx, moments))| {
        let terms = (0..len).map(|at| {
            let gradient = f64::from(dy[row * len + at]) * f64::from(scale[at]);
            (gradient, moments.standardize(x[row * len + at]))
        });
        let shift = if centred { terms.clone().map(|(gradient, _)| gradient).sum() } else { 0.0 };
        let stretch: f64 = terms.clone().map(|(gradient, standard)| gradient * standard).sum();
        for (dx, (gradient, standard)) in dx.iter_mut().zip(terms) {
            *dx = ((gradient - (shift + standard * stretch) / len as f64) * moments.inv_deviation)
                as f32;
        }
    });

    let mut sums = vec![[0.0; 2]; len];
    sums.par_chunks_mut(COLUMNS_PER_TASK).enumerate().for_each(|(task, sums)| {
        for (row, moments) in moments.iter().enumerate() {
            for (at, [dscale, dbias]) in
                (row * len + task * COLUMNS_PER_TASK..).zip(sums.iter_mut())
            {
                *dscale += f64::from(dy[at]) * moments.standardize(x[at]);
                *dbias += f64::from(dy[at]);
            }
        }
    });
    let mut further = Further::default();
    further.add(dscale, || sums.iter().map(|sums| sums[0]));
    further.add(dbias, || sums.iter().map(|sums| sums[1]));
    further
}
