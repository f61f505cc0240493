//! Cases at the edges: sums that are long, values whose squares overflow, NaNs behind masks, and
//! tensors with no elements.

use dnn_host::{
    Attention, DataType, Op, Pointwise, PointwiseMode, PoolingMode, ReductionMode, Window,
};

use super::cases::{Cases, Layout::Packed, Result};

pub(super) fn all(cases: &mut Cases) -> Result<()> {
    [norms, sums, pooling, attention, pointwise, empty].iter().try_for_each(|group| group(cases))
}

fn norms(cases: &mut Cases) -> Result<()> {
    for (kind, len, epsilon) in [
        ("far from zero", 8, 1e-5),
        ("huge", 24, 1e-5),
        ("minute", 24, 0.0),
        ("equal in a row", 24, 1e-12),
    ] {
        for name in ["layernorm", "rmsnorm"] {
            cases.add(&format!("extreme/{name}, {kind}"), &[Packed], |case| {
                let (x, scale) = (case.input(kind, &[3, len]), case.input("1", &[len]));
                if name == "rmsnorm" {
                    return case.builder.rms_norm(x, scale, epsilon);
                }
                let bias = case.input("0", &[len]);
                case.builder.layernorm(x, scale, bias, epsilon)
            })?;
        }
    }
    let data_type = cases.data_type;
    for kind in ["equal in a row", "far from zero", "huge"] {
        cases.add(&format!("extreme/layernorm, {kind}, scalar epsilon"), &[Packed], |case| {
            let (x, epsilon) = (case.input(kind, &[3, 24]), case.builder.scalar("1e-12"));
            case.builder.set_data_type(epsilon, data_type);
            let [scale, bias] = ["1", "0"].map(|kind| case.input(kind, &[24]));
            case.builder.push(Op::Layernorm { x, scale, bias, epsilon, axes: 1 })
        })?;
    }
    Ok(())
}

fn sums(cases: &mut Cases) -> Result<()> {
    for (mode, kind, len) in [
        (ReductionMode::Sum, "huge, then cancelling", 4),
        (ReductionMode::Sum, "0.1", 100_000),
        (ReductionMode::Mean, "huge and positive", 4),
        (ReductionMode::Norm2, "huge, then minute", 4),
        (ReductionMode::Norm2, "minute", 4),
        (ReductionMode::Product, "huge, then minute", 4),
        (ReductionMode::Max, "-inf", 4),
        (ReductionMode::Max, "lowest", 4),
        (ReductionMode::Min, "inf", 4),
        (ReductionMode::Max, "some NaN", 4),
    ] {
        cases.add(&format!("extreme/reduction {mode}, {kind}"), &[Packed], |case| {
            let x = case.input(kind, &[3, len]);
            case.builder.reduce(x, mode, &[1])
        })?;
    }
    if cases.data_type != DataType::F32 {
        return Ok(());
    }
    for (rows, depth) in [(1, 100_003), (2, 32_768)] {
        cases.add(&format!("extreme/matmul of {depth} equal terms"), &[Packed], |case| {
            let (a, b) = (case.input("0.1", &[rows, depth]), case.input("1", &[depth, rows]));
            case.builder.matmul(a, b)
        })?;
    }
    Ok(())
}

fn pooling(cases: &mut Cases) -> Result<()> {
    for (mode, kind, side, size, padding) in [
        (PoolingMode::Max, "lowest", 8, 2, 0),
        (PoolingMode::Max, "-inf", 8, 3, 1),
        (PoolingMode::Max, "some NaN", 8, 2, 0),
        (PoolingMode::Mean, "huge and positive", 8, 2, 0),
        (PoolingMode::Mean, "0.1", 200, 200, 0),
        (PoolingMode::Mean, "0.1", 200, 100, 1),
    ] {
        cases.add(&format!("extreme/{mode} by {size}, {kind}"), &[Packed], |case| {
            let x = case.input(kind, &[1, 1, side, side]);
            case.builder.pool(x, mode, &[size; 2], Window::new(&[size; 2], &[padding; 2]))
        })?;
    }
    Ok(())
}

fn attention(cases: &mut Cases) -> Result<()> {
    let (full, causal) = (Attention::default(), Attention::causal());
    for (name, kinds, mask, options) in [
        ("boolean mask", ["any"; 3], Some("first half"), full),
        ("causal, NaN value", ["any", "any", "NaN in the last row"], None, causal),
        ("causal, infinite value", ["any", "any", "infinite in the last row"], None, causal),
        ("causal, NaN key", ["any", "NaN in the last row", "any"], None, causal),
        (
            "masked NaN",
            ["any", "NaN in the last row", "NaN in the last row"],
            Some("hiding the last"),
            full,
        ),
        ("causal, huge scores", ["huge", "huge", "any"], None, causal),
    ] {
        cases.add(&format!("extreme/attention, {name}"), &[Packed], |case| {
            let [q, k, v] = kinds.map(|kind| case.input(kind, &[1, 2, 4, 8]));
            let mask = mask.map(|kind| {
                let mask = case.input(kind, &[1, 1, 1, 4]);
                if kind == "first half" {
                    case.builder.set_data_type(mask, DataType::Bool);
                }
                mask
            });
            case.builder.push(Op::Attention { q, k, v, mask, scale: None, options })
        })?;
    }
    if cases.data_type != DataType::F32 {
        return Ok(());
    }
    cases.add("extreme/attention, one strong key of many", &[Packed], |case| {
        let q = case.input("1", &[1, 1, 2, 1]);
        let [k, v] = ["one strong", "1"].map(|kind| case.input(kind, &[1, 1, 1 << 17, 1]));
        case.builder.attention(q, k, v, full)
    })
}

fn pointwise(cases: &mut Cases) -> Result<()> {
    use PointwiseMode::*;
    if cases.data_type != DataType::F32 {
        return Ok(());
    }
    let activations = [Elu, Erf, Gelu, GeluTanh, Sigmoid, Softplus, Swish, Tanh];
    let gradients = PointwiseMode::ALL.iter().copied().filter(|mode| mode.is_backward());
    for mode in
        [Log, Reciprocal, Rsqrt, Sin, Sqrt, Tan].into_iter().chain(activations).chain(gradients)
    {
        let mut function = Pointwise::from(mode);
        function.softplus_beta = matches!(mode, Softplus | SoftplusBackward).then_some(4.0);
        function.swish_beta = matches!(mode, Swish | SwishBackward).then_some(4.0);
        cases.add(&format!("range/{mode}"), &[Packed], |case| {
            let kind = if matches!(mode, Sin | Tan) { "every angle" } else { "every size" };
            let x = case.input(kind, &[16, 32]);
            let dy = mode.is_backward().then(|| case.input("1", &[16, 32]));
            case.apply(function, &Vec::from_iter(dy.into_iter().chain([x])))
        })?;
    }
    cases.add("extreme/a long chain", &[Packed], |case| {
        let x = case.any(&[4, 8]);
        [Sin, Sin, Tan, Sin].into_iter().try_fold(x, |x, mode| case.apply(mode, &[x]))
    })?;
    for mode in [Max, Min, Relu] {
        cases.add(&format!("extreme/{mode} of NaN"), &[Packed], |case| {
            let operands =
                Vec::from_iter((0..mode.arity()).map(|_| case.input("some NaN", &[4, 8])));
            case.apply(mode, &operands)
        })?;
    }
    Ok(())
}

fn empty(cases: &mut Cases) -> Result<()> {
    for (a, b) in [([3, 0], [0, 5]), ([0, 4], [4, 5])] {
        cases.add(&format!("empty/matmul {a:?} {b:?}"), &[Packed], |case| {
            let (a, b) = (case.any(&a), case.any(&b));
            case.builder.matmul(a, b)
        })?;
    }
    for mode in [ReductionMode::Sum, ReductionMode::Product, ReductionMode::Mean] {
        cases.add(&format!("empty/reduction {mode}"), &[Packed], |case| {
            let x = case.any(&[3, 0]);
            case.builder.reduce(x, mode, &[1])
        })?;
    }
    cases.add("empty/attention without keys", &[Packed], |case| {
        let (q, k) = (case.any(&[1, 2, 3, 4]), case.any(&[1, 2, 0, 4]));
        case.builder.attention(q, k, k, Attention::default())
    })?;
    cases.add("empty/batch", &[Packed], |case| {
        let [x, w, bias] = [[0, 2, 4, 4], [3, 2, 3, 3], [1, 3, 1, 1]].map(|dims| case.any(&dims));
        let (window, row) = (Window::new(&[1, 1], &[1, 1]), case.any(&[4]));
        let y = case.builder.convolution(x, w, window.clone())?;
        let y = case.apply(PointwiseMode::Add, &[y, bias])?;
        let y = case.builder.pool(y, PoolingMode::Max, &[3, 3], window)?;
        case.builder.layernorm(y, row, row, 1e-5)
    })
}
