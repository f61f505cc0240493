//! Checks an operation's operands, and works out the shape and layout of its result.

use super::tensor::MAX_ELEMENTS;
use super::{Op, PointwiseMode, Storage, Tensor, Uid, Window, normalized_axes, strides_in_order};

type Result<T> = std::result::Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($cause:tt)*) => {
        if !$condition {
            return Err(format!($($cause)*));
        }
    };
}

/// The result's dimensions. Only a reduction consults those `declared`, to learn its axes.
pub(super) fn dims<'a>(
    op: &Op,
    get: &impl Fn(Uid) -> &'a Tensor,
    declared: &[usize],
) -> Result<Vec<usize>> {
    match *op {
        Op::Matmul { a, b } => matmul(&get(a).dims, &get(b).dims),
        Op::Convolution { x, w, ref window, .. } => convolution(&get(x).dims, &get(w).dims, window),
        Op::Pointwise { function, a, b, c } => {
            let (inputs, arity) = (op.inputs(), function.mode.arity());
            ensure!(inputs.len() == arity, "it takes {arity} operands, not {}", inputs.len());
            ensure!(b.is_some() || c.is_none(), "it has a third operand but no second");
            let rank = get(a).dims.len();
            let has_axis = function.axis.is_some_and(|axis| axis < rank);
            ensure!(
                function.mode != PointwiseMode::Index || has_axis,
                "it needs an axis below {rank}"
            );
            inputs.into_iter().try_fold(Vec::new(), |dims, uid| broadcast(&dims, &get(uid).dims))
        }
        Op::Batchnorm { x, mean, inv_variance, scale, bias } => {
            batchnorm(get(x), [mean, inv_variance, scale, bias].map(get))
        }
        Op::BatchnormVariance { x, mean, variance, scale, bias, epsilon } => {
            by_value(get(epsilon))?;
            batchnorm(get(x), [mean, variance, scale, bias].map(get))
        }
        Op::Layernorm { x, scale, bias, epsilon, axes } => {
            by_value(get(epsilon))?;
            norm(&get(x).dims, axes, [scale, bias].map(get))
        }
        Op::RmsNorm { x, scale, bias, epsilon } => {
            by_value(get(epsilon))?;
            let (x, parameters) = (get(x), [scale, bias.unwrap_or(scale)].map(get));
            let axes = normalized_axes(x, parameters[0]);
            ensure!(axes > 0, "scale {:?} matches no end of {:?}", parameters[0].dims, x.dims);
            norm(&x.dims, axes, parameters)
        }
        Op::Reduction { x, .. } => {
            let x = &get(x).dims;
            ensure!(declared.len() == x.len(), "its output needs dims of the rank of {x:?}");
            Ok(x.iter().zip(declared).map(|(&x, &y)| if y == 1 { 1 } else { x }).collect())
        }
        Op::Pooling { x, ref size, ref window, .. } => {
            let x = &get(x).dims;
            ensure!(window.dilation.iter().all(|&step| step == 1), "pooling has no dilation");
            let space = slide(x, size, window)?;
            Ok([&x[..2], &space].concat())
        }
        Op::Attention { q, k, v, mask, scale, options } => {
            ensure!(scale.is_none() || options.scale.is_none(), "it has two scales");
            scale.map(get).map(by_value).transpose()?;
            attention(&get(q).dims, &get(k).dims, &get(v).dims, mask.map(get))
        }
    }
}

/// Strides without gaps that keep the layout of the largest operand, such as channels-last.
pub(super) fn strides<'a>(op: &Op, get: &impl Fn(Uid) -> &'a Tensor, dims: &[usize]) -> Vec<usize> {
    let inputs = op.inputs().into_iter().map(get);
    let model = match op {
        Op::Matmul { .. } => None,
        Op::Pointwise { .. } => inputs.rev().find(|input| input.dims == dims),
        _ => inputs.take(1).next(),
    };
    let model = model.filter(|model| !model.strides.contains(&0));
    strides_in_order(dims, &model.map_or_else(|| (0..dims.len()).collect(), Tensor::axis_order))
}

fn broadcast(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut dims = long.to_vec();
    for (dim, &other) in dims.iter_mut().rev().zip(short.iter().rev()) {
        ensure!(*dim == other || *dim == 1 || other == 1, "{a:?} and {b:?} do not broadcast");
        *dim = other.max(*dim);
    }
    Ok(dims)
}

fn by_value(tensor: &Tensor) -> Result<()> {
    let is_value = matches!(tensor.storage, Storage::Constant(_) | Storage::Scalar);
    ensure!(is_value, "{tensor} must be a constant, or a scalar passed by value");
    Ok(())
}

fn matmul(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let ([a_batch @ .., m, k], [b_batch @ .., depth, n]) = (a, b) else {
        return Err(format!("{a:?} and {b:?} must both have two or more dimensions"));
    };
    ensure!(k == depth, "{a:?} has {k} columns, but {b:?} has {depth} rows");
    Ok([broadcast(a_batch, b_batch)?, vec![*m, *n]].concat())
}

fn convolution(x: &[usize], w: &[usize], window: &Window) -> Result<Vec<usize>> {
    ensure!(w.len() == x.len(), "input {x:?} and filter {w:?} differ in rank");
    let space = slide(x, w.get(2..).unwrap_or_default(), window)?;
    let (channels, filters, depth) = (x[1], w[0], w[1]);
    ensure!(
        channels % depth == 0,
        "{channels} input channels do not divide into groups of {depth}"
    );
    let groups = channels / depth;
    ensure!(filters % groups == 0, "{filters} filters do not divide among {groups} groups");
    Ok([vec![x[0], filters], space].concat())
}

/// How many positions a window of `size` takes along each spatial dimension of `x`.
fn slide(x: &[usize], size: &[usize], window: &Window) -> Result<Vec<usize>> {
    ensure!((3..=5).contains(&x.len()), "input {x:?} must have one to three spatial dimensions");
    let rank = x.len() - 2;
    let Window { pre_padding, post_padding, stride, dilation } = window;
    for (name, values, least) in [
        ("window", size, 1),
        ("pre_padding", pre_padding, 0),
        ("post_padding", post_padding, 0),
        ("stride", stride, 1),
        ("dilation", dilation, 1),
    ] {
        ensure!(values.len() == rank, "{name} {values:?} must have {rank} entries");
        let in_range = values.iter().all(|value| (least..=i32::MAX as usize).contains(value));
        ensure!(in_range, "{name} {values:?} must lie between {least} and 2^31");
    }
    let taps = size.iter().fold(1usize, |product, &size| product.saturating_mul(size));
    ensure!(taps <= MAX_ELEMENTS, "window {size:?} has over 2^48 elements");
    let positions = |axis: usize| {
        let padded = pre_padding[axis] + x[axis + 2] + post_padding[axis];
        let span = (size[axis] - 1) * dilation[axis] + 1;
        ensure!(span <= padded, "a window spanning {span} exceeds the padded input's {padded}");
        Ok((padded - span) / stride[axis] + 1)
    };
    (0..rank).map(positions).collect()
}

fn batchnorm(x: &Tensor, parameters: [&Tensor; 4]) -> Result<Vec<usize>> {
    ensure!(x.dims.len() >= 2, "input {:?} has no channel dimension", x.dims);
    let mut expected = vec![1; x.dims.len()];
    expected[1] = x.dims[1];
    for each in parameters {
        ensure!(each.dims == expected, "{each} has dims {:?}, not {expected:?}", each.dims);
    }
    Ok(x.dims.clone())
}

fn norm(x: &[usize], axes: usize, parameters: [&Tensor; 2]) -> Result<Vec<usize>> {
    ensure!((1..=x.len()).contains(&axes), "it cannot normalise {axes} dimensions of {x:?}");
    let row = &x[x.len() - axes..];
    for each in parameters {
        let leading = each.dims.strip_suffix(row);
        let fits = leading.is_some_and(|leading| leading.iter().all(|&dim| dim == 1));
        ensure!(fits, "{each} has dims {:?}, not the normalised {row:?}", each.dims);
    }
    Ok(x.to_vec())
}

fn attention(q: &[usize], k: &[usize], v: &[usize], mask: Option<&Tensor>) -> Result<Vec<usize>> {
    ensure!(q.len() == 4 && k.len() == 4 && v.len() == 4, "q {q:?}, k {k:?}, v {v:?} must be 4-D");
    ensure!(q[0] == k[0] && q[0] == v[0], "q {q:?}, k {k:?} and v {v:?} differ in batch");
    ensure!(q[3] == k[3], "q {q:?} and k {k:?} differ in features");
    ensure!(k[2] == v[2], "k {k:?} and v {v:?} differ in length");
    let shared = q[1].is_multiple_of(k[1]) && q[1].is_multiple_of(v[1]);
    ensure!(shared, "{} query heads cannot share {} key and {} value heads", q[1], k[1], v[1]);
    let scores = [q[0], q[1], q[2], k[2]];
    let count = scores.iter().fold(1usize, |product, &dim| product.saturating_mul(dim));
    ensure!(count <= MAX_ELEMENTS, "scores {scores:?} have over 2^48 elements");
    if let Some(mask) = mask {
        let fits = broadcast(&scores, &mask.dims).is_ok_and(|dims| dims == scores);
        ensure!(fits, "mask {:?} does not broadcast to the scores' {scores:?}", mask.dims);
    }
    Ok(vec![q[0], q[1], q[2], v[3]])
}
