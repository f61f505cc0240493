//! Cases for training. Each is a forward node and then its backward one, and is small, since its
//! reference is taken by finite differences.

use dnn_host::{
    Attention, ConvolutionMode, DataType, Op, Padding, PoolingMode, Uid, Window, schema,
};

use super::cases::Layout::{ChannelsLast, Packed, Scattered};
use super::cases::{Case, Cases, Result, window};

pub(super) fn all(cases: &mut Cases) -> Result<()> {
    [convolution, batchnorm, norms, pooling, attention].iter().try_for_each(|group| group(cases))
}

impl Case {
    /// Makes `y` an output, and gives an input for its gradient.
    fn gradient_of(&mut self, y: Uid) -> Uid {
        self.output(y);
        self.any(&self.dims(y))
    }

    /// Results with the dims of `inputs`.
    fn results_like<const N: usize>(&mut self, inputs: [Uid; N]) -> [Uid; N] {
        inputs.map(|uid| self.result(&self.dims(uid)))
    }

    fn outputs(&mut self, uids: impl IntoIterator<Item = Uid>) {
        uids.into_iter().for_each(|uid| self.output(uid));
    }
}

fn convolution(cases: &mut Cases) -> Result<()> {
    use ConvolutionMode::*;
    for (name, x, w, axes, mode, layout) in [
        ("1-D", &[2, 2, 7][..], &[3, 2, 3][..], &[[2, 1, 1, 1]][..], CrossCorrelation, Packed),
        (
            "groups",
            &[1, 4, 4, 3],
            &[4, 2, 2, 2],
            &[[2, 1, 1, 1], [1, 2, 1, 1]],
            CrossCorrelation,
            ChannelsLast,
        ),
        ("uneven", &[2, 1, 4, 4], &[2, 1, 2, 3], &[[2, 1, 0, 1], [1, 1, 2, 0]], Flipped, Scattered),
        ("3-D", &[1, 2, 3, 2, 3], &[1, 2, 2, 1, 2], &[[1, 1, 0, 0]; 3], CrossCorrelation, Packed),
    ] {
        for gradient in ["data", "filter"] {
            cases.add(
                &format!("gradient/convolution's {gradient}, {name}"),
                &[layout],
                |case| {
                    let (x, w) = (case.any(x), case.any(w));
                    let y =
                        case.builder.push(Op::Convolution { x, w, window: window(axes), mode })?;
                    let (dy, [result]) = (
                        case.gradient_of(y),
                        case.results_like([if gradient == "data" { x } else { w }]),
                    );
                    let Window { pre_padding, post_padding, stride, dilation, .. } = window(axes);
                    match gradient {
                        "data" => case.builder.add(schema::ConvolutionDataGradient {
                            dy,
                            w,
                            dx: result,
                            pre_padding,
                            post_padding,
                            stride,
                            dilation,
                            mode,
                        }),
                        _ => case.builder.add(schema::ConvolutionFilterGradient {
                            x,
                            dy,
                            dw: result,
                            pre_padding,
                            post_padding,
                            stride,
                            dilation,
                            mode,
                        }),
                    }?;
                    Ok(result)
                },
            )?;
        }
    }
    Ok(())
}

fn batchnorm(cases: &mut Cases) -> Result<()> {
    for (name, layout, channels) in [
        ("saved", ChannelsLast, &[1, 3, 1, 1][..]),
        ("computed again", Packed, &[1, 3, 1, 1]),
        ("computed again, parameters of a lower rank", Packed, &[3, 1]),
    ] {
        cases.add(&format!("gradient/batchnorm, statistics {name}"), &[layout], |case| {
            let x = case.any(&[2, 3, 2, 2]);
            let [scale, bias, last_mean, last_variance] = ["any", "any", "any", "positive"]
                .map(|kind| case.typed(kind, DataType::F32, channels));
            let (epsilon, momentum) = (case.builder.constant(1e-5), case.builder.constant(0.1));
            let (y, statistics) = (case.result(&[]), [(); 4].map(|()| Some(case.statistics())));
            let [mean, inv_variance, next_running_mean, next_running_variance] = statistics;
            case.builder.add(schema::BatchnormTraining {
                x,
                scale,
                bias,
                epsilon,
                y,
                mean,
                inv_variance,
                next_running_mean,
                next_running_variance,
                prev_running_mean: Some(last_mean),
                prev_running_variance: Some(last_variance),
                momentum: Some(momentum),
                peer_stats: Vec::new(),
            })?;
            case.outputs(statistics.into_iter().flatten());

            let (dy, [dx, dscale, dbias]) =
                (case.gradient_of(y), case.results_like([x, scale, bias]));
            let [mean, inv_variance] =
                [mean, inv_variance].map(|uid| uid.filter(|_| name == "saved"));
            case.builder.add(schema::BatchnormBackward {
                dy,
                x,
                mean,
                inv_variance,
                scale,
                dx,
                dscale,
                dbias,
                peer_stats: Vec::new(),
            })?;
            case.outputs([dscale, dbias]);
            Ok(dx)
        })?;
    }
    Ok(())
}

fn norms(cases: &mut Cases) -> Result<()> {
    for (name, layout) in [
        ("layernorm", Packed),
        ("layernorm, statistics computed again", Scattered),
        ("rmsnorm", Packed),
    ] {
        cases.add(&format!("gradient/{name}"), &[layout], |case| {
            let [x, scale, bias] = [&[2, 2, 2, 3][..], &[2, 3], &[2, 3]].map(|dims| case.any(dims));
            let (epsilon, y, axes) = (case.builder.constant(0.01), case.result(&[]), 2);
            let inverse = case.statistics();
            let mean = (name != "rmsnorm").then(|| case.statistics());
            match mean {
                Some(_) => case.builder.add(schema::Layernorm {
                    x,
                    scale,
                    bias,
                    epsilon,
                    y,
                    axes,
                    mean,
                    inv_variance: Some(inverse),
                    ..Default::default()
                }),
                None => case.builder.add(schema::RmsNorm {
                    x,
                    scale,
                    bias: Some(bias),
                    epsilon,
                    y,
                    inv_rms: Some(inverse),
                    ..Default::default()
                }),
            }?;
            case.output(inverse);

            let (dy, [dx, dscale, dbias]) =
                (case.gradient_of(y), case.results_like([x, scale, bias]));
            let op = schema::LayernormBackward {
                dy,
                x,
                scale,
                dx,
                dscale,
                dbias,
                axes,
                ..Default::default()
            };
            match name {
                "layernorm" => case.builder.add(schema::LayernormBackward {
                    mean,
                    inv_variance: Some(inverse),
                    ..op
                }),
                "rmsnorm" => case.builder.add(schema::RmsNormBackward {
                    dy,
                    x,
                    scale,
                    inv_rms: inverse,
                    dx,
                    dscale,
                    dbias: Some(dbias),
                }),
                _ => case.builder.add(schema::LayernormBackward { epsilon: Some(epsilon), ..op }),
            }?;
            case.outputs([dscale, dbias]);
            Ok(dx)
        })?;
    }
    Ok(())
}

fn pooling(cases: &mut Cases) -> Result<()> {
    for (mode, padding, layout) in [
        (PoolingMode::Max, Padding::NegativeInfinity, Packed),
        (PoolingMode::Max, Padding::Zero, ChannelsLast),
        (PoolingMode::Mean, Padding::Zero, Scattered),
        (PoolingMode::PaddedMean, Padding::Zero, Packed),
    ] {
        cases.add(&format!("gradient/{mode} {padding}"), &[layout], |case| {
            let (x, y) = (case.input("distinct", &[1, 2, 4, 4]), case.result(&[]));
            let index = (mode == PoolingMode::Max).then(|| case.builder.result(DataType::I32, &[]));
            let sizes = || [vec![1, 0], vec![1, 1], vec![2, 1], vec![3, 2]];
            let [pre_padding, post_padding, stride, window] = sizes();
            case.builder.add(schema::Pooling {
                x,
                y,
                index,
                pre_padding,
                post_padding,
                stride,
                window,
                mode,
                padding,
                generate_index: index.is_some(),
            })?;
            case.outputs(index);

            let (dy, [dx]) = (case.gradient_of(y), case.results_like([x]));
            let [pre_padding, post_padding, stride, window] = sizes();
            case.builder.add(schema::PoolingBackward {
                dy,
                dx,
                index,
                pre_padding,
                post_padding,
                stride,
                window,
                mode,
                padding,
            })?;
            Ok(dx)
        })?;
    }
    Ok(())
}

fn attention(cases: &mut Cases) -> Result<()> {
    for (name, batches, options, layout) in [
        ("causal", 1, Attention::causal(), Scattered),
        ("mask", 1, Attention::default(), Packed),
        ("lengths", 2, Attention::default(), Packed),
        ("running totals of lengths", 2, Attention::default(), Packed),
    ] {
        cases.add(&format!("gradient/attention, {name}"), &[layout], |case| {
            let shapes = [[batches, 2, 3, 2], [batches, 1, 4, 2], [batches, 1, 4, 2]];
            let [q, k, v] = shapes.map(|dims| case.any(&dims));
            let attn_mask = (name == "mask").then(|| case.input("mask", &[3, 4]));
            let [seq_len_q, seq_len_kv] = match name {
                "lengths" => ["3,1", "2,4"].map(|list| Some(case.typed(list, DataType::I32, &[2]))),
                "running totals of lengths" => {
                    ["0,3,4", "0,2,6"].map(|list| Some(case.typed(list, DataType::I32, &[3])))
                }
                _ => [None; 2],
            };
            let (o, stats) = (case.builder.result(DataType::F32, &[]), case.statistics());
            let forward = schema::Sdpa {
                q,
                k,
                v,
                o,
                attn_mask,
                seq_len_q,
                seq_len_kv,
                stats: Some(stats),
                ..Default::default()
            };
            case.builder.add(forward.with_options(options))?;

            let (d_o, [dq, dk, dv]) = (case.gradient_of(o), case.results_like([q, k, v]));
            let dbias = attn_mask.map(|mask| case.results_like([mask])[0]);
            let backward = schema::SdpaBackward {
                q,
                k,
                v,
                o,
                d_o,
                stats,
                dq,
                dk,
                dv,
                attn_mask,
                seq_len_q,
                seq_len_kv,
                dbias,
                ..Default::default()
            };
            case.builder.add(backward.with_options(options))?;
            case.outputs([dk, dv].into_iter().chain(dbias));
            Ok(dq)
        })?;
    }
    Ok(())
}
