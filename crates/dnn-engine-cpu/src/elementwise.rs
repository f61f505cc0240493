//! A chain of pointwise and batchnorm nodes, in one pass over memory.

use std::collections::BTreeMap;

use dnn_plugin::{Node, Op, Pointwise, Uid};
use rayon::prelude::*;

use crate::layout::{Operand, Walk};
use crate::{GRAIN, pointwise};

/// The elements that go through the whole chain together, staying in the first-level cache.
const RUN: usize = 512;

/// A position among the chain's operands, or `None` for the result of the stage before.
type Source = Option<usize>;

enum Stage {
    Pointwise(Pointwise, Vec<Source>),
    /// Input, mean, inverse variance (or variance, if there is an epsilon), scale and bias.
    Batchnorm([Source; 5], Option<f32>),
}

pub(crate) struct Chain<'a> {
    stages: Vec<Stage>,
    operands: Vec<&'a [f32]>,
    walk: Walk,
}

impl<'a> Chain<'a> {
    pub(crate) fn new(
        nodes: &[Node],
        operands: &BTreeMap<Uid, Operand<'a>>,
        dims: &[usize],
    ) -> Self {
        let uids = Vec::from_iter(operands.keys().copied());
        let source = |uid: Uid| uids.binary_search(&uid).ok();
        let (mut data, mut strides): (Vec<_>, Vec<_>) =
            operands.values().map(|each| (each.data, each.broadcast_strides(dims.len()))).unzip();
        // A parameter of a lower rank does not broadcast as it would for a pointwise node, which may
        // read it too, so it becomes a further operand.
        let mut parameter = |uid: Uid| match operands.get(&uid) {
            Some(own) if own.dims.len() < dims.len() => {
                let step = |axis| usize::from(axis == 1 && dims[1] > 1);
                strides.push((0..dims.len()).map(step).collect());
                data.push(own.data);
                Some(data.len() - 1)
            }
            _ => source(uid),
        };
        let mut batchnorm = |x, parameters: [Uid; 4], epsilon| {
            let [mean, spread, scale, bias] = parameters.map(&mut parameter);
            Stage::Batchnorm([source(x), mean, spread, scale, bias], epsilon)
        };
        let stage = |node: &Node| match node.op {
            Op::Batchnorm { x, mean, inv_variance, scale, bias } => {
                batchnorm(x, [mean, inv_variance, scale, bias], None)
            }
            Op::BatchnormVariance { x, mean, variance, scale, bias, epsilon } => {
                batchnorm(x, [mean, variance, scale, bias], Some(operands[&epsilon].data[0]))
            }
            Op::Pointwise { function, .. } => {
                Stage::Pointwise(function, node.op.inputs().into_iter().map(source).collect())
            }
            _ => unreachable!("{node} is not elementwise"),
        };
        let stages = nodes.iter().map(stage).collect();
        Self { stages, operands: data, walk: Walk::new(dims, &strides) }
    }

    pub(crate) fn run(&self, out: &mut [f32]) {
        out.par_chunks_mut(GRAIN).enumerate().for_each(|(chunk, out)| {
            let (mut links, mut repeats) = ([[0.0; RUN]; 2], [[0.0; RUN]; 5]);
            self.walk.runs(chunk * GRAIN, out.len(), RUN, |at, len, offsets| {
                let [mut previous, mut next] = links.each_mut().map(|link| &mut link[..len]);
                for (position, stage) in self.stages.iter().enumerate() {
                    let is_last = position + 1 == self.stages.len();
                    let result = if is_last { &mut out[at..at + len] } else { &mut *next };
                    // Operands are row-major, so within a run each advances by one or not at all.
                    let read = |source: Source| match source {
                        None => &*previous,
                        Some(operand) if self.walk.step(operand) == 0 => {
                            &self.operands[operand][offsets[operand]..][..1]
                        }
                        Some(operand) => &self.operands[operand][offsets[operand]..][..len],
                    };
                    stage.apply(read, &mut repeats, result);
                    std::mem::swap(&mut previous, &mut next);
                }
            });
        });
    }
}

impl Stage {
    /// `read` gives an operand's run, or its one element if it is broadcast along the run.
    fn apply<'a>(
        &self,
        read: impl Fn(Source) -> &'a [f32],
        repeats: &mut [[f32; RUN]; 5],
        out: &mut [f32],
    ) {
        let len = out.len();
        match *self {
            Self::Pointwise(function, ref sources) => {
                let [a, b, c, ..] = expand(sources, read, repeats, len);
                pointwise::apply(function, [a, b, c], out);
            }
            Self::Batchnorm(sources, epsilon) => {
                let gain = |spread: f32, scale: f32| {
                    let spread = f64::from(spread);
                    let invert = |epsilon: f32| (spread + f64::from(epsilon)).sqrt().recip();
                    epsilon.map_or(spread, invert) * f64::from(scale)
                };
                let normalize = |x: f32, mean: f32, gain: f64, bias: f32| {
                    ((f64::from(x) - f64::from(mean)) * gain + f64::from(bias)) as f32
                };
                if let [x, &[mean], &[spread], &[scale], &[bias]] = sources.map(&read) {
                    let gain = gain(spread, scale);
                    out.iter_mut()
                        .zip(x)
                        .for_each(|(out, &x)| *out = normalize(x, mean, gain, bias));
                } else {
                    let [x, mean, spread, scale, bias] = expand(&sources, read, repeats, len);
                    for at in 0..len {
                        out[at] = normalize(x[at], mean[at], gain(spread[at], scale[at]), bias[at]);
                    }
                }
            }
        }
    }
}

/// Each source as a run of `len` elements, repeating those that are broadcast.
fn expand<'a: 'b, 'b>(
    sources: &[Source],
    read: impl Fn(Source) -> &'a [f32],
    repeats: &'b mut [[f32; RUN]; 5],
    len: usize,
) -> [&'b [f32]; 5] {
    let mut runs = sources.iter().map(|&source| read(source));
    repeats.each_mut().map(|repeat| match runs.next() {
        Some(run) if run.len() == len => run,
        Some(single) => {
            repeat[..len].fill(single[0]);
            &repeat[..len]
        }
        None => &repeat[..len],
    })
}
