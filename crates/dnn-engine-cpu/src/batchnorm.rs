//! Batchnorm by the batch's own statistics, and its gradients, in f64.

use dnn_plugin::schema::{BatchnormBackward, BatchnormTraining};
use rayon::prelude::*;

use crate::GRAIN;
use crate::norm::{DEFAULT_EPSILON, Moments};
use crate::operands::{Further, Operands};

/// The channels of a row-major `[N, C, …]`.
#[derive(Clone, Copy)]
struct Channels {
    images: usize,
    count: usize,
    plane: usize,
}

impl Channels {
    fn of(dims: &[usize]) -> Self {
        Self { images: dims[0], count: dims[1], plane: dims[2..].iter().product() }
    }

    /// The number of elements in each.
    fn len(self) -> f64 {
        (self.images * self.plane) as f64
    }

    /// Each channel's sum of `term`, which is given the channel and an element's position.
    fn sums(self, term: impl Fn(usize, usize) -> f64 + Sync) -> Vec<f64> {
        let sum = |channel: usize| {
            let starts = (0..self.images).map(|image| (image * self.count + channel) * self.plane);
            starts
                .flat_map(|start| start..start + self.plane)
                .map(|at| term(channel, at))
                .sum::<f64>()
        };
        (0..self.count).into_par_iter().map(sum).collect()
    }

    fn fill(self, out: &mut [f32], element: impl Fn(usize, usize) -> f64 + Sync) {
        let planes = out.par_chunks_mut(self.plane).with_min_len(GRAIN.div_ceil(self.plane));
        planes.enumerate().for_each(|(index, out)| {
            for (at, out) in (index * self.plane..).zip(out) {
                *out = element(index % self.count, at) as f32;
            }
        });
    }

    /// Each channel's moments, and its variance.
    fn moments(self, x: &[f32], epsilon: f64) -> (Vec<Moments>, Vec<f64>) {
        let mean = |sums: Vec<f64>| Vec::from_iter(sums.iter().map(|sum| sum / self.len()));
        let means = mean(self.sums(|_, at| x[at].into()));
        let variances = mean(self.sums(|channel, at| (f64::from(x[at]) - means[channel]).powi(2)));
        let moments = means.iter().zip(&variances).map(|(&mean, variance)| Moments {
            mean,
            inv_deviation: (variance + epsilon).sqrt().recip(),
        });
        (moments.collect(), variances)
    }
}

pub(crate) fn training(op: &BatchnormTraining, all: &Operands, out: &mut [f32]) -> Further {
    let [x, scale, bias] = [op.x, op.scale, op.bias].map(|uid| all[uid].data);
    let channels = Channels::of(all[op.x].dims);
    let (moments, variances) = channels.moments(x, all.number(op.epsilon));
    channels.fill(out, |channel, at| {
        moments[channel].standardize(x[at]) * f64::from(scale[channel]) + f64::from(bias[channel])
    });

    let (mut further, means) =
        (Further::default(), Vec::from_iter(moments.iter().map(|it| it.mean)));
    further.add(op.mean, || means.iter().copied());
    further.add(op.inv_variance, || moments.iter().map(|each| each.inv_deviation));
    let unbias = channels.len() / (channels.len() - 1.0).max(1.0);
    for (next, previous, values, gain) in [
        (op.next_running_mean, op.prev_running_mean, &means, 1.0),
        (op.next_running_variance, op.prev_running_variance, &variances, unbias),
    ] {
        let Some((previous, momentum)) = previous.zip(op.momentum) else { continue };
        let (pairs, share) = (all[previous].data.iter().zip(values), all.number(momentum));
        further.add(next, || {
            pairs.map(|(&old, new)| (1.0 - share) * f64::from(old) + share * new * gain)
        });
    }
    further
}

pub(crate) fn backward(op: &BatchnormBackward, all: &Operands, dx: &mut [f32]) -> Further {
    let [dy, x, scale] = [op.dy, op.x, op.scale].map(|uid| all[uid].data);
    let channels = Channels::of(all[op.x].dims);
    let moments = match op.mean.zip(op.inv_variance) {
        Some((mean, inverse)) => all[mean]
            .data
            .iter()
            .zip(all[inverse].data)
            .map(|(&a, &b)| Moments::saved(a, b))
            .collect(),
        None => channels.moments(x, DEFAULT_EPSILON).0,
    };
    let dbias = channels.sums(|_, at| dy[at].into());
    let dscale =
        channels.sums(|channel, at| f64::from(dy[at]) * moments[channel].standardize(x[at]));
    channels.fill(dx, |channel, at| {
        let common = dbias[channel] + dscale[channel] * moments[channel].standardize(x[at]);
        let gain = f64::from(scale[channel]) * moments[channel].inv_deviation;
        (f64::from(dy[at]) - common / channels.len()) * gain
    });
    let mut further = Further::default();
    further.add(Some(op.dscale), || dscale);
    further.add(Some(op.dbias), || dbias);
    further
}
