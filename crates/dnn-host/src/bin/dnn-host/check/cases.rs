//! The graphs that `check` runs: every operation, at awkward sizes and in several layouts.

use dnn_host::{
    Attention, ConvolutionMode, DataType, Diagonal, Graph, GraphBuilder, GraphError, Op, Override,
    Padding, Pointwise, PointwiseMode, PoolingMode, ReductionMode, Uid, Window, strides_in_order,
};

pub(super) type Result<T> = std::result::Result<T, GraphError>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Layout {
    Packed,
    ChannelsLast,
    /// Axes in reverse order, with gaps along each.
    Scattered,
}

use Layout::*;

/// One graph being built, whose buffers all take one layout.
pub(super) struct Case {
    pub(super) builder: GraphBuilder,
    data_type: DataType,
    layout: Layout,
}

impl Case {
    pub(super) fn input(&mut self, kind: &str, dims: &[usize]) -> Uid {
        let uid = self.builder.input(kind, dims);
        self.lay_out(uid);
        uid
    }

    pub(super) fn typed(&mut self, kind: &str, data_type: DataType, dims: &[usize]) -> Uid {
        let uid = self.input(kind, dims);
        self.builder.set_data_type(uid, data_type);
        uid
    }

    pub(super) fn result(&mut self, dims: &[usize]) -> Uid {
        self.builder.result(self.data_type, dims)
    }

    pub(super) fn statistics(&mut self) -> Uid {
        self.builder.result(DataType::F32, &[])
    }

    pub(super) fn dims(&self, uid: Uid) -> Vec<usize> {
        self.builder.tensor(uid).map(|tensor| tensor.dims.clone()).unwrap_or_default()
    }

    pub(super) fn any(&mut self, dims: &[usize]) -> Uid {
        self.input("any", dims)
    }

    pub(super) fn apply(
        &mut self,
        function: impl Into<Pointwise>,
        operands: &[Uid],
    ) -> Result<Uid> {
        self.builder.pointwise(function, operands)
    }

    pub(super) fn output(&mut self, uid: Uid) {
        self.builder.output("result", uid);
        self.lay_out(uid);
    }

    fn lay_out(&mut self, uid: Uid) {
        let dims = self.dims(uid);
        let mut order = Vec::from_iter(0..dims.len());
        let strides = match self.layout {
            Packed => strides_in_order(&dims, &order),
            ChannelsLast => {
                order[1..].rotate_left(usize::from(dims.len() > 1));
                strides_in_order(&dims, &order)
            }
            Scattered => {
                order.reverse();
                let roomy = Vec::from_iter(dims.iter().map(|dim| dim + 1));
                strides_in_order(&roomy, &order).iter().map(|stride| 2 * stride).collect()
            }
        };
        self.builder.set_strides(uid, &strides);
    }
}

pub(super) struct Cases {
    pub(super) data_type: DataType,
    graphs: Vec<Graph>,
}

impl Cases {
    pub(super) fn add(
        &mut self,
        name: &str,
        layouts: &[Layout],
        build: impl Fn(&mut Case) -> Result<Uid>,
    ) -> Result<()> {
        for &layout in layouts {
            let name = format!("{}/{name} ({layout:?})", self.data_type);
            let builder = GraphBuilder::new(&name, self.data_type);
            let mut case = Case { builder, data_type: self.data_type, layout };
            let result = build(&mut case)?;
            case.output(result);
            self.graphs.push(case.builder.build()?);
        }
        Ok(())
    }
}

const EVERY: &[Layout] = &[Packed, ChannelsLast, Scattered];

pub(super) fn all(data_type: DataType) -> Result<Vec<Graph>> {
    let mut cases = Cases { data_type, graphs: Vec::new() };
    for group in [
        pointwise,
        chains,
        matmul,
        convolution,
        norms,
        reduction,
        pooling,
        attention,
        smaller_batches,
        super::extremes::all,
        super::models::all,
        super::training::all,
    ] {
        group(&mut cases)?;
    }
    Ok(cases.graphs)
}

fn pointwise(cases: &mut Cases) -> Result<()> {
    use PointwiseMode::*;
    for (position, &mode) in PointwiseMode::ALL.iter().enumerate() {
        let kind = match mode {
            Log | Rsqrt | Sqrt | Div | Reciprocal => "positive",
            Equal | NotEqual | Greater | GreaterEqual | Less | LessEqual | And | Or | Not
            | Select => "ties",
            _ => "any",
        };
        let mut plain = Pointwise::from(mode);
        plain.axis = (mode == Index).then_some(1);
        let mut tuned = plain;
        match mode {
            Relu | ReluBackward => {
                (tuned.lower_clip, tuned.upper_clip, tuned.lower_slope) =
                    (Some(-0.3), Some(0.7), Some(0.1))
            }
            Elu | EluBackward => tuned.elu_alpha = Some(0.6),
            Swish | SwishBackward => tuned.swish_beta = Some(1.7),
            Softplus | SoftplusBackward => tuned.softplus_beta = Some(2.5),
            _ => {}
        }
        for (function, suffix) in [(plain, "")]
            .into_iter()
            .chain((tuned != plain).then_some((tuned, " with coefficients")))
        {
            cases.add(&format!("pointwise/{mode}{suffix}"), &[EVERY[position % 3]], |case| {
                let shapes = [&[2, 5, 3, 7][..], &[5, 1, 1], &[3, 7]];
                let operands = Vec::from_iter(
                    shapes[..mode.arity()].iter().map(|dims| case.input(kind, dims)),
                );
                case.apply(function, &operands)
            })?;
        }
    }
    let (mut steep, mut clipped) = (Pointwise::from(Relu), Pointwise::from(ReluBackward));
    (steep.lower_clip, steep.lower_slope, clipped.upper_clip) = (Some(0.2), Some(3.0), Some(1.0));
    for (name, function, kind) in [
        ("relu_fwd with a steep slope", steep, "any"),
        ("relu_bwd at its clips", clipped, "ties"),
        ("tanh_fwd near zero", Tanh.into(), "tiny"),
    ] {
        cases.add(&format!("pointwise/{name}"), &[Packed], |case| {
            let operands = (0..function.mode.arity()).map(|_| case.input(kind, &[7, 9]));
            let operands = Vec::from_iter(operands);
            case.apply(function, &operands)
        })?;
    }
    Ok(())
}

fn chains(cases: &mut Cases) -> Result<()> {
    use PointwiseMode::*;
    for (name, a, b) in [
        ("outer", &[3, 1, 5, 1, 2][..], &[4, 1, 3, 1][..]),
        ("small first", &[1, 6, 1], &[3, 6, 11]),
        ("rows", &[131, 257], &[257]),
        ("single", &[1], &[1]),
    ] {
        cases.add(&format!("broadcast/{name}"), &[Packed, Scattered], |case| {
            let operands = [case.any(a), case.any(b)];
            case.apply(Sub, &operands)
        })?;
    }
    cases.add("broadcast/zero stride", &[Packed], |case| {
        let x = case.any(&[4, 6, 5]);
        case.builder.set_strides(x, &[5, 0, 1]);
        case.apply(Neg, &[x])
    })?;
    cases.add("chain/values", EVERY, |case| {
        let (x, gain, one) =
            (case.any(&[2, 9, 13]), case.builder.scalar("positive"), case.builder.constant(1.0));
        let scaled = case.apply(Mul, &[gain, x])?;
        let rest = case.apply(Sub, &[one, scaled])?;
        case.apply(Mul, &[rest, rest])
    })?;
    cases.add("chain/shared result", &[Packed, Scattered], |case| {
        let x = case.any(&[3, 50]);
        let (exp, abs) = (case.apply(Exp, &[x])?, case.apply(Abs, &[x])?);
        case.output(exp);
        let sum = case.builder.reduce(exp, ReductionMode::Sum, &[1])?;
        let softmax = case.apply(Div, &[exp, sum])?;
        case.apply(Mul, &[softmax, abs])
    })?;
    cases.add("chain/booleans", &[Packed], |case| {
        let [a, b, mask] = ["any", "any", "ties"].map(|kind| case.input(kind, &[5, 12]));
        let greater = case.apply(Greater, &[a, b])?;
        [mask, greater].into_iter().for_each(|uid| case.builder.set_data_type(uid, DataType::Bool));
        case.output(greater);
        case.apply(Select, &[a, b, mask])
    })
}

fn matmul(cases: &mut Cases) -> Result<()> {
    for (name, a, b) in [
        ("plain", &[37, 29][..], &[29, 43][..]),
        ("vector", &[1, 64], &[64, 1]),
        ("batched", &[3, 16, 24], &[3, 24, 8]),
        ("broadcast", &[2, 1, 5, 7], &[3, 7, 4]),
    ] {
        cases.add(&format!("matmul/{name}"), EVERY, |case| {
            let (a, b) = (case.any(a), case.any(b));
            case.builder.matmul(a, b)
        })?;
    }
    for (name, a_strides, b_strides) in [
        ("rows by rows", [200, 1], [24, 1]),
        ("columns by rows", [1, 136], [24, 1]),
        ("columns by columns", [1, 136], [1, 200]),
    ] {
        cases.add(&format!("matmul/whole vectors, {name}"), &[Packed], |case| {
            let (a, b) = (case.any(&[136, 200]), case.any(&[200, 24]));
            case.builder.set_strides(a, &a_strides);
            case.builder.set_strides(b, &b_strides);
            case.builder.matmul(a, b)
        })?;
    }
    cases.add("matmul/linear layer", &[Packed], |case| {
        let (x, weight, bias) = (case.any(&[72, 64]), case.any(&[64, 80]), case.any(&[80]));
        case.builder.set_strides(weight, &[1, 64]);
        let product = case.builder.matmul(x, weight)?;
        let sum = case.apply(PointwiseMode::Add, &[product, bias])?;
        case.apply(PointwiseMode::Relu, &[sum])
    })
}

/// From `[stride, dilation, padding before, padding after]` for each dimension.
pub(super) fn window(axes: &[[usize; 4]]) -> Window {
    let mut window = Window::default();
    [window.stride, window.dilation, window.pre_padding, window.post_padding] =
        [0, 1, 2, 3].map(|field| axes.iter().map(|axis| axis[field]).collect());
    window
}

fn convolution(cases: &mut Cases) -> Result<()> {
    use ConvolutionMode::*;
    const SAME: [usize; 4] = [1, 1, 1, 1];
    for (name, x, w, axes, mode) in [
        ("1-D", &[2, 3, 150][..], &[4, 3, 5][..], &[[1, 2, 3, 3]][..], CrossCorrelation),
        ("2-D", &[3, 3, 13, 11], &[5, 3, 3, 3], &[[2, 1, 1, 1]; 2], CrossCorrelation),
        (
            "3-D",
            &[1, 2, 5, 6, 7],
            &[3, 2, 2, 3, 2],
            &[[1, 1, 0, 0], [2, 1, 1, 1], [3, 2, 1, 1]],
            CrossCorrelation,
        ),
        ("deep", &[1, 40, 3, 3], &[26, 40, 3, 3], &[SAME; 2], CrossCorrelation),
        ("groups", &[2, 6, 7, 7], &[9, 2, 3, 3], &[[1, 2, 2, 2], SAME], CrossCorrelation),
        ("depthwise", &[1, 8, 9, 6], &[8, 1, 3, 3], &[SAME; 2], CrossCorrelation),
        ("flipped", &[1, 2, 8, 9], &[3, 2, 2, 3], &[SAME; 2], Flipped),
        (
            "uneven padding",
            &[2, 2, 6, 5],
            &[3, 2, 3, 2],
            &[[2, 1, 0, 3], [1, 1, 2, 0]],
            CrossCorrelation,
        ),
    ] {
        cases.add(&format!("convolution/{name}"), EVERY, |case| {
            let (x, w) = (case.any(x), case.any(w));
            case.builder.push(Op::Convolution { x, w, window: window(axes), mode })
        })?;
    }
    for (name, residual, activation) in [
        ("bias", false, None),
        ("bias and relu", false, Some(PointwiseMode::Relu)),
        ("bias, residual and relu", true, Some(PointwiseMode::Relu)),
        ("bias and gelu", false, Some(PointwiseMode::Gelu)),
    ] {
        cases.add(&format!("convolution/{name}"), EVERY, |case| {
            let (x, w, bias) =
                (case.any(&[2, 8, 5, 4]), case.any(&[8, 8, 3, 3]), case.any(&[1, 8, 1, 1]));
            let mut y = case.builder.convolution(x, w, window(&[SAME; 2]))?;
            for addend in [bias].into_iter().chain(residual.then_some(x)) {
                y = case.apply(PointwiseMode::Add, &[y, addend])?;
            }
            activation.map_or(Ok(y), |mode| case.apply(mode, &[y]))
        })?;
    }
    Ok(())
}

fn norms(cases: &mut Cases) -> Result<()> {
    for takes_variance in [false, true] {
        cases.add(
            if takes_variance { "norm/batchnorm with variance" } else { "norm/batchnorm" },
            EVERY,
            |case| {
                let x = case.any(&[2, 5, 6, 7]);
                let [mean, variance, scale, bias] =
                    ["any", "positive", "any", "any"].map(|kind| case.input(kind, &[1, 5, 1, 1]));
                [mean, variance, scale, bias]
                    .into_iter()
                    .for_each(|uid| case.builder.set_data_type(uid, DataType::F32));
                let op = match takes_variance {
                    true => Op::BatchnormVariance {
                        x,
                        mean,
                        variance,
                        scale,
                        bias,
                        epsilon: case.builder.constant(0.01),
                    },
                    false => Op::Batchnorm { x, mean, inv_variance: variance, scale, bias },
                };
                case.builder.push(op)
            },
        )?;
    }
    // Every axis is as long as the channels, and the mean then also broadcasts along the last.
    cases.add("norm/batchnorm, operands of other ranks", EVERY, |case| {
        let x = case.any(&[3, 3, 3, 3]);
        let [mean, variance, scale, bias] =
            [("any", &[3][..]), ("positive", &[3, 1]), ("any", &[3, 1, 1]), ("any", &[1, 3])]
                .map(|(kind, dims)| case.typed(kind, DataType::F32, dims));
        let epsilon = case.typed("positive", DataType::F32, &[1; 5]);
        let y =
            case.builder.push(Op::BatchnormVariance { x, mean, variance, scale, bias, epsilon })?;
        case.builder.set_data_type(y, DataType::F32);
        case.builder.pointwise(PointwiseMode::Add, &[y, mean])
    })?;
    for (x, row) in [(&[3, 2, 37][..], &[37][..]), (&[2, 4, 3, 4], &[1, 4, 3, 4])] {
        cases.add(&format!("norm/layernorm {row:?}"), &[Packed, Scattered], |case| {
            let (x, scale, bias) = (case.any(x), case.any(row), case.any(row));
            case.builder.layernorm(x, scale, bias, 0.01)
        })?;
        cases.add(&format!("norm/rmsnorm {row:?}"), &[Packed, Scattered], |case| {
            let (x, scale, bias) =
                (case.any(x), case.any(row), (row.len() > 1).then(|| case.any(row)));
            let epsilon = case.builder.scalar("positive");
            case.builder.push(Op::RmsNorm { x, scale, bias, epsilon })
        })?;
    }
    Ok(())
}

fn reduction(cases: &mut Cases) -> Result<()> {
    for &mode in ReductionMode::ALL {
        let kind = if matches!(mode, ReductionMode::Product | ReductionMode::NonzeroProduct) {
            "factor"
        } else {
            "any"
        };
        for (axes, layout) in [
            (&[3][..], Packed),
            (&[0, 2], Packed),
            (&[2, 3], ChannelsLast),
            (&[0, 1, 2, 3], Scattered),
            (&[], Packed),
        ] {
            cases.add(&format!("reduction/{mode} {axes:?}"), &[layout], |case| {
                let x = case.input(kind, &[2, 3, 4, 11]);
                case.builder.reduce(x, mode, axes)
            })?;
        }
    }
    Ok(())
}

fn pooling(cases: &mut Cases) -> Result<()> {
    use PoolingMode::*;
    for (mode, padding) in [
        (Max, Padding::NegativeInfinity),
        (Max, Padding::Zero),
        (Mean, Padding::Zero),
        (PaddedMean, Padding::Zero),
    ] {
        for (name, x, size, axes, layouts) in [
            ("1-D", &[2, 3, 17][..], &[4][..], &[[3, 1, 1, 1]][..], &[Packed][..]),
            ("2-D", &[2, 8, 9, 10], &[3, 3], &[[2, 1, 1, 1]; 2], EVERY),
            (
                "3-D",
                &[1, 2, 5, 6, 7],
                &[2, 3, 2],
                &[[1, 1, 1, 1], [2, 1, 0, 0], [2, 1, 1, 1]],
                &[Packed, ChannelsLast],
            ),
            ("uneven padding", &[2, 2, 6, 7], &[3, 2], &[[2, 1, 0, 2], [1, 1, 1, 0]], &[Packed]),
        ] {
            cases.add(&format!("pooling/{mode} {padding} {name}"), layouts, |case| {
                let x = case.any(x);
                case.builder.push(Op::Pooling {
                    x,
                    size: size.into(),
                    window: window(axes),
                    mode,
                    padding,
                })
            })?;
        }
    }
    Ok(())
}

fn attention(cases: &mut Cases) -> Result<()> {
    let mut sliding = Attention::causal();
    (sliding.left_bound, sliding.diagonal, sliding.scale) =
        (Some(3), Diagonal::BottomRight, Some(0.5));
    for (name, [heads, key_heads, value_heads], [queries, keys], options, is_masked) in [
        ("plain", [2, 2, 2], [5, 9], Attention::default(), false),
        ("shared heads", [4, 2, 1], [3, 7], Attention::default(), false),
        ("causal", [1, 1, 1], [50, 6], Attention::causal(), false),
        ("sliding, with blind queries", [2, 1, 1], [9, 7], sliding, false),
        ("mask and scale tensors", [2, 2, 2], [6, 3], Attention::default(), true),
    ] {
        cases.add(&format!("attention/{name}"), &[Packed, Scattered], |case| {
            let shapes =
                [[2, heads, queries, 16], [2, key_heads, keys, 16], [2, value_heads, keys, 8]];
            let [q, k, v] = shapes.map(|dims| case.any(&dims));
            let mask = is_masked.then(|| case.input("mask", &[2, 1, queries, keys]));
            let scale = is_masked.then(|| case.builder.scalar("positive"));
            case.builder.push(Op::Attention { q, k, v, mask, scale, options })
        })?;
    }
    sliding.left_bound = Some(90);
    for (name, [features, results], queries, options, is_masked) in [
        ("long, masked", [8, 8], 70, Attention::default(), true),
        ("long, sliding", [44, 2], 70, sliding, false),
        ("long, wide keys", [128, 1], 64, Attention::default(), false),
        ("long, wide values", [2, 128], 9, Attention::default(), false),
    ] {
        cases.add(&format!("attention/{name}"), &[Packed], |case| {
            let shapes = [[queries, features], [150, features], [150, results]];
            let [q, k, v] = shapes.map(|[len, features]| case.any(&[1, 1, len, features]));
            let mask = is_masked.then(|| case.input("mask", &[1, 1, 1, 150]));
            case.builder.push(Op::Attention { q, k, v, mask, scale: None, options })
        })?;
    }
    Ok(())
}

/// The leading dimension that marks a tensor as a batch, in a graph that enables overrides.
pub(super) const DECLARED_BATCH: usize = 7;

/// The shapes that a case executes at, where they are not those that it declares.
pub(super) fn overrides(graph: &Graph) -> Vec<Override> {
    let batches = graph
        .arguments()
        .filter(|tensor| graph.is_overridable() && tensor.dims[0] == DECLARED_BATCH);
    Vec::from_iter(batches.map(|tensor| Override {
        uid: tensor.uid,
        dims: [&[3], &tensor.dims[1..]].concat(),
        strides: tensor.strides.clone(),
    }))
}

fn smaller_batches(cases: &mut Cases) -> Result<()> {
    cases.add("overrides/convolution and pooling", EVERY, |case| {
        case.builder.enable_overrides();
        let shapes = [[DECLARED_BATCH, 8, 6, 5], [8, 8, 3, 3], [1, 8, 1, 1]];
        let [x, w, bias] = shapes.map(|dims| case.any(&dims));
        let y = case.builder.convolution(x, w, Window::new(&[1, 1], &[1, 1]))?;
        let y = case.apply(PointwiseMode::Add, &[y, bias])?;
        case.builder.pool(y, PoolingMode::Max, &[2, 2], Window::new(&[2, 2], &[0, 0]))
    })?;
    cases.add("overrides/matmul and layernorm", &[Packed, Scattered], |case| {
        case.builder.enable_overrides();
        let (x, weight) = (case.any(&[DECLARED_BATCH, 24]), case.any(&[24, 16]));
        let (scale, bias) = (case.any(&[16]), case.any(&[16]));
        let product = case.builder.matmul(x, weight)?;
        case.builder.layernorm(product, scale, bias, 0.01)
    })
}
