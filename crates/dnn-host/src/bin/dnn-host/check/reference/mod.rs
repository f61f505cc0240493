//! Every operation straight from its definition, one element at a time, in f64.

mod attention;
mod gradients;
mod models;

use std::collections::BTreeMap;
use std::f64::consts::{PI, SQRT_2};

use dnn_host::{
    ConvolutionMode, Graph, Op, Padding, Pointwise, PointwiseMode, PoolingMode, ReductionMode,
    Tensor, Uid, Window,
};

/// Each tensor's elements, in row-major order.
type Values = BTreeMap<Uid, Vec<f64>>;

pub(super) fn evaluate(graph: &Graph, input: impl Fn(&Tensor) -> Vec<f64>) -> Values {
    let inputs = graph.tensors().filter(|tensor| graph.writer(tensor.uid).is_none());
    let mut values = Values::from_iter(inputs.map(|tensor| (tensor.uid, input(tensor))));
    for (position, node) in graph.nodes().iter().enumerate() {
        let results = gradients::evaluate(graph, position, &values).unwrap_or_else(|| {
            let known = Known { graph, values: &values };
            let all = |uid: Uid| {
                indices(&graph[uid].dims).map(|at| known.result(node, uid, &at)).collect()
            };
            node.outputs().iter().map(|&uid| (uid, all(uid))).collect()
        });
        values.extend(results);
    }
    values
}

fn indices(dims: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..dims.iter().product()).map(|flat: usize| {
        (0..dims.len())
            .map(|axis| flat / dims[axis + 1..].iter().product::<usize>() % dims[axis])
            .collect()
    })
}

struct Known<'a> {
    graph: &'a Graph,
    values: &'a Values,
}

impl Known<'_> {
    /// An element of a tensor that is broadcast to the rank of `at`.
    fn get(&self, uid: Uid, at: &[usize]) -> f64 {
        let axes = self.graph[uid].dims.iter().rev().zip(at.iter().rev());
        self.values[&uid]
            [axes.fold((0, 1), |(flat, size), (dim, at)| (flat + at % dim * size, size * dim)).0]
    }

    /// A batchnorm's parameter for the channel of `at`.
    fn of_channel(&self, uid: Uid, at: &[usize]) -> f64 {
        self.values[&uid][at[1]]
    }

    /// What a tap of the window at `at` finds in a channel of `x`, unless it is padding.
    fn under(
        &self,
        x: Uid,
        channel: usize,
        at: &[usize],
        tap: &[usize],
        window: &Window,
    ) -> Option<f64> {
        self.source(x, channel, at, tap, window).map(|source| self.get(x, &source))
    }

    /// Where it finds that.
    fn source(
        &self,
        x: Uid,
        channel: usize,
        at: &[usize],
        tap: &[usize],
        window: &Window,
    ) -> Option<Vec<usize>> {
        let mut source = vec![at[0], channel];
        for axis in 0..tap.len() {
            let padded = at[axis + 2] * window.stride[axis] + tap[axis] * window.dilation[axis];
            source.push(
                padded
                    .checked_sub(window.pre_padding[axis])
                    .filter(|&at| at < self.graph[x].dims[axis + 2])?,
            );
        }
        Some(source)
    }

    /// The elements of `x` that differ from `at` only along the axes that `varies` picks.
    fn group(&self, x: Uid, at: &[usize], varies: impl Fn(usize) -> bool) -> Vec<f64> {
        let extent = Vec::from_iter(
            (0..at.len()).map(|axis| if varies(axis) { self.graph[x].dims[axis] } else { 1 }),
        );
        let place = |step: Vec<usize>| {
            Vec::from_iter(
                (0..at.len()).map(|axis| if varies(axis) { step[axis] } else { at[axis] }),
            )
        };
        indices(&extent).map(|step| self.get(x, &place(step))).collect()
    }

    fn element(&self, op: &Op, at: &[usize], out: &[usize]) -> f64 {
        let (get, dims, rank) =
            (|uid| self.get(uid, at), |uid: Uid| &self.graph[uid].dims, at.len());
        match *op {
            Op::Matmul { a, b } => {
                let element = |uid: Uid, matrix: [usize; 2]| {
                    let own = dims(uid).len();
                    let batch = (0..own - 2).map(|axis| {
                        at[axis + rank - own] * dims(uid)[axis] / out[axis + rank - own]
                    });
                    self.get(uid, &Vec::from_iter(batch.chain(matrix)))
                };
                let term = |k| element(a, [at[rank - 2], k]) * element(b, [k, at[rank - 1]]);
                (0..dims(a)[dims(a).len() - 1]).map(term).sum()
            }
            Op::Convolution { x, w, ref window, mode } => {
                let (filter, depth) = (&dims(w)[1..], dims(w)[1]);
                let first = at[1] / (dims(w)[0] / (dims(x)[1] / depth)) * depth;
                let term = |index: Vec<usize>| {
                    let flip = |axis: usize| {
                        if mode == ConvolutionMode::Flipped {
                            filter[axis] - 1 - index[axis]
                        } else {
                            index[axis]
                        }
                    };
                    let input = self.under(
                        x,
                        first + index[0],
                        at,
                        &Vec::from_iter((1..filter.len()).map(flip)),
                        window,
                    );
                    input.unwrap_or(0.0) * self.get(w, &[&[at[1]], &index[..]].concat())
                };
                indices(filter).map(term).sum()
            }
            Op::Pointwise { function, .. } if function.mode == PointwiseMode::Index => {
                at[function.axis.unwrap_or(0)] as f64
            }
            Op::Pointwise { function, a, b, c } => {
                pointwise(function, get(a), b.map_or(0.0, get), c.map_or(0.0, get))
            }
            Op::Batchnorm { x, mean, inv_variance, scale, bias } => {
                let [mean, inv_variance, scale, bias] =
                    [mean, inv_variance, scale, bias].map(|uid| self.of_channel(uid, at));
                (get(x) - mean) * inv_variance * scale + bias
            }
            Op::BatchnormVariance { x, mean, variance, scale, bias, epsilon } => {
                let [mean, variance, scale, bias] =
                    [mean, variance, scale, bias].map(|uid| self.of_channel(uid, at));
                (get(x) - mean) / (variance + get(epsilon)).sqrt() * scale + bias
            }
            Op::Reduction { x, mode } => {
                reduce(mode, self.group(x, at, |axis| out[axis] == 1).into_iter())
            }
            Op::Pooling { x, ref size, ref window, mode, padding } => {
                let taps = indices(size).map(|tap| self.under(x, at[1], at, &tap, window));
                match (mode, padding) {
                    (PoolingMode::Mean, _) => mean(taps.flatten()),
                    (PoolingMode::PaddedMean, _) => mean(taps.map(Option::unwrap_or_default)),
                    (_, Padding::NegativeInfinity) => reduce(ReductionMode::Max, taps.flatten()),
                    _ => reduce(ReductionMode::Max, taps.map(Option::unwrap_or_default)),
                }
            }
            _ => unreachable!("{} has no case", op.name()),
        }
    }
}

fn max(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { a.max(b) }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn reduce(mode: ReductionMode, values: impl Iterator<Item = f64>) -> f64 {
    match mode {
        ReductionMode::Sum => values.sum(),
        ReductionMode::Product => values.product(),
        ReductionMode::Min => -values.map(|value| -value).fold(f64::NEG_INFINITY, max),
        ReductionMode::Max => values.fold(f64::NEG_INFINITY, max),
        ReductionMode::AbsMax => values.map(f64::abs).fold(0.0, f64::max),
        ReductionMode::Mean => mean(values),
        ReductionMode::Norm1 => values.map(f64::abs).sum(),
        ReductionMode::Norm2 => values.fold(0.0, f64::hypot),
        ReductionMode::NonzeroProduct => values.filter(|&value| value != 0.0).product(),
        _ => unreachable!("{mode} has no case"),
    }
}

fn pointwise(function: Pointwise, a: f64, b: f64, c: f64) -> f64 {
    use PointwiseMode::*;
    let coefficient = |value: Option<f32>, default| value.map_or(default, f64::from);
    // Gradients come from differences of the activation, so that no formula is shared with engines.
    // They are taken just below `b`, since at a bend hipDNN takes the slope on the left.
    let gradient = |mode| {
        let mut activation = function;
        activation.mode = mode;
        // Just above a bend, the step must not reach back over it.
        let is_bent = matches!(mode, Relu | Elu) && b > 0.0;
        let step = 1e-7 * if is_bent { b } else { b.abs().max(1.0) };
        a * (pointwise(activation, b, 0.0, 0.0) - pointwise(activation, b - step, 0.0, 0.0)) / step
    };
    match function.mode {
        Abs => a.abs(),
        Add => a + b,
        AddSquare => a + b * b,
        Select if c == 0.0 => b,
        Select | Identity => a,
        Ceil => a.ceil(),
        Equal => (a == b).into(),
        GreaterEqual => (a >= b).into(),
        Greater => (a > b).into(),
        LessEqual => (a <= b).into(),
        Less => (a < b).into(),
        NotEqual => (a != b).into(),
        Div => a / b,
        Elu => a.max(0.0) + coefficient(function.elu_alpha, 1.0) * a.min(0.0).exp_m1(),
        Erf => libm::erf(a),
        Exp => a.exp(),
        Floor => a.floor(),
        Gelu => a / 2.0 * (1.0 + libm::erf(a / SQRT_2)),
        GeluTanh => a / 2.0 * (1.0 + ((2.0 / PI).sqrt() * (a + 0.044715 * a.powi(3))).tanh()),
        Log => a.ln(),
        And => (a != 0.0 && b != 0.0).into(),
        Not => (a == 0.0).into(),
        Or => (a != 0.0 || b != 0.0).into(),
        Max => max(a, b),
        Min => -max(-a, -b),
        Mul => a * b,
        Neg => -a,
        Reciprocal => 1.0 / a,
        Relu => {
            let (lower, upper) = (
                coefficient(function.lower_clip, 0.0),
                coefficient(function.upper_clip, f64::INFINITY),
            );
            a.clamp(lower, upper) + coefficient(function.lower_slope, 0.0) * (a - lower).min(0.0)
        }
        Rsqrt => a.powf(-0.5),
        Sigmoid => 1.0 / (1.0 + (-a).exp()),
        Sin => a.sin(),
        Softplus => {
            let beta = coefficient(function.softplus_beta, 1.0);
            if beta * a > 700.0 { a } else { (beta * a).exp().ln_1p() / beta }
        }
        Sqrt => a.sqrt(),
        Sub => a - b,
        Swish => a / (1.0 + (-coefficient(function.swish_beta, 1.0) * a).exp()),
        Tan => a.tan(),
        Tanh => a.tanh(),
        EluBackward => gradient(Elu),
        GeluBackward => gradient(Gelu),
        GeluTanhBackward => gradient(GeluTanh),
        ReluBackward => gradient(Relu),
        SigmoidBackward => gradient(Sigmoid),
        SoftplusBackward => gradient(Softplus),
        SwishBackward => gradient(Swish),
        TanhBackward => gradient(Tanh),
        mode => unreachable!("{mode} has no case"),
    }
}
