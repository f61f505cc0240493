//! Every operation straight from its definition, one element at a time, in f64.

use std::collections::BTreeMap;
use std::f64::consts::{PI, SQRT_2};

use dnn_host::{
    ConvolutionMode, Diagonal, Graph, Op, Padding, Pointwise, PointwiseMode, PoolingMode,
    ReductionMode, Tensor, Uid, Window,
};

/// Each tensor's elements, in row-major order.
type Values = BTreeMap<Uid, Vec<f64>>;

pub(super) fn evaluate(graph: &Graph, input: impl Fn(&Tensor) -> Vec<f64>) -> Values {
    let inputs = graph.tensors().filter(|tensor| graph.writer(tensor.uid).is_none());
    let mut values = Values::from_iter(inputs.map(|tensor| (tensor.uid, input(tensor))));
    for node in graph.nodes() {
        let (known, dims) = (Known { graph, values: &values }, &graph[node.output].dims);
        let result = indices(dims).map(|at| known.element(&node.op, &at, dims)).collect();
        values.insert(node.output, result);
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

    /// What a tap of the window at `at` finds in a channel of `x`, unless it is padding.
    fn under(
        &self,
        x: Uid,
        channel: usize,
        at: &[usize],
        tap: &[usize],
        window: &Window,
    ) -> Option<f64> {
        let mut source = vec![at[0], channel];
        for axis in 0..tap.len() {
            let padded = at[axis + 2] * window.stride[axis] + tap[axis] * window.dilation[axis];
            source.push(
                padded
                    .checked_sub(window.pre_padding[axis])
                    .filter(|&at| at < self.graph[x].dims[axis + 2])?,
            );
        }
        Some(self.get(x, &source))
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
                let term = |k| {
                    self.get(a, &[&at[..rank - 1], &[k]].concat())
                        * self.get(b, &[&at[..rank - 2], &[k, at[rank - 1]]].concat())
                };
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
                (get(x) - get(mean)) * get(inv_variance) * get(scale) + get(bias)
            }
            Op::BatchnormVariance { x, mean, variance, scale, bias, epsilon } => {
                (get(x) - get(mean)) / (get(variance) + get(epsilon)).sqrt() * get(scale)
                    + get(bias)
            }
            Op::Layernorm { x, scale, bias, epsilon, axes } => {
                let row = self.group(x, at, |axis| axis >= rank - axes);
                let centre = mean(row.iter().copied());
                let variance = mean(row.iter().map(|x| (x - centre).powi(2)));
                (get(x) - centre) / (variance + get(epsilon)).sqrt() * get(scale) + get(bias)
            }
            Op::RmsNorm { x, scale, bias, epsilon } => {
                let axes = dims(scale).iter().skip_while(|&&dim| dim == 1).count();
                let squares =
                    self.group(x, at, |axis| axis >= rank - axes).into_iter().map(|x| x * x);
                get(x) / (mean(squares) + get(epsilon)).sqrt() * get(scale) + bias.map_or(0.0, get)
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
            Op::Attention { q, k, v, mask, scale, options } => {
                let (batch, head, query, features, keys) =
                    (at[0], at[1], at[2], dims(q)[3], dims(k)[2]);
                let shared = |uid: Uid| head * dims(uid)[1] / dims(q)[1];
                let scale = scale
                    .map(get)
                    .or(options.scale.map(f64::from))
                    .unwrap_or((features as f64).powf(-0.5));
                let (query_end, key_end) = if options.diagonal == Diagonal::BottomRight {
                    (dims(q)[2], keys)
                } else {
                    (0, 0)
                };
                let is_seen = |key: &usize| {
                    let (key, diagonal) = (key + query_end, query + key_end);
                    options.left_bound.is_none_or(|left| key + left >= diagonal)
                        && options.right_bound.is_none_or(|right| key <= diagonal + right)
                };
                let (total, weighted) =
                    (0..keys).filter(is_seen).fold((0.0, 0.0), |(total, weighted), key| {
                        let term = |d| {
                            self.get(q, &[batch, head, query, d])
                                * self.get(k, &[batch, shared(k), key, d])
                        };
                        let bias =
                            mask.map_or(0.0, |mask| self.get(mask, &[batch, head, query, key]));
                        let weight = ((0..features).map(term).sum::<f64>() * scale + bias).exp();
                        (
                            total + weight,
                            weighted + weight * self.get(v, &[batch, shared(v), key, at[3]]),
                        )
                    });
                if total == 0.0 { 0.0 } else { weighted / total }
            }
            _ => unreachable!("{} has no case", op.name()),
        }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn reduce(mode: ReductionMode, values: impl Iterator<Item = f64>) -> f64 {
    match mode {
        ReductionMode::Sum => values.sum(),
        ReductionMode::Product => values.product(),
        ReductionMode::Min => values.fold(f64::INFINITY, f64::min),
        ReductionMode::Max => values.fold(f64::NEG_INFINITY, f64::max),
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
        const STEP: f64 = 1e-7;
        let mut activation = function;
        activation.mode = mode;
        a * (pointwise(activation, b, 0.0, 0.0) - pointwise(activation, b - STEP, 0.0, 0.0)) / STEP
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
        Max => a.max(b),
        Min => a.min(b),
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
            (coefficient(function.softplus_beta, 1.0) * a).exp().ln_1p()
                / coefficient(function.softplus_beta, 1.0)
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
