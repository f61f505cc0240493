//! Checks an operation's operands, and works out the shapes and layouts of its results.

use super::tensor::MAX_ELEMENTS;
use super::{
    Node, Op, PointwiseMode, PoolingMode, Tensor, Uid, Window, normalized_axes, strides_in_order,
};
use crate::schema::{self, Attributes};

type Result<T> = std::result::Result<T, String>;

/// Results and their dims. A result that is not listed takes those that it declares.
type Shapes = Vec<(Uid, Vec<usize>)>;

macro_rules! ensure {
    ($condition:expr, $($cause:tt)*) => {
        if !$condition {
            return Err(format!($($cause)*));
        }
    };
}

pub(super) use ensure;

/// `declared` gives a result as the graph declares it, for the operations whose operands do not
/// settle their results' dims.
pub(super) fn dims<'a>(
    node: &Node,
    get: &dyn Fn(Uid) -> &'a Tensor,
    declared: &dyn Fn(Uid) -> &'a Tensor,
) -> Result<Shapes> {
    let dims = |uid: Uid| &get(uid).dims[..];
    let (main, others) = match node.attributes() {
        Attributes::Matmul(op) => (matmul(dims(op.a), dims(op.b))?, vec![]),
        Attributes::Convolution(op) => {
            (convolution(dims(op.x), dims(op.w), &op.movement())?, vec![])
        }
        Attributes::Pointwise(op) => (pointwise(op, &node.op.inputs(), get)?, vec![]),
        Attributes::Reduction(op) => {
            let (x, y) = (dims(op.x), &declared(op.y).dims);
            ensure!(y.len() == x.len(), "its output needs dims of the rank of {x:?}");
            (x.iter().zip(y).map(|(&x, &y)| if y == 1 { 1 } else { x }).collect(), vec![])
        }
        Attributes::Pooling(op) => {
            ensure!(op.index.is_some() || !op.generate_index, "it has no tensor for its indices");
            let y = pooling(dims(op.x), &op.window, &op.movement())?;
            (y.clone(), vec![(op.index, y)])
        }
        Attributes::Softmax(op) => (dims(op.x).into(), vec![(op.stats, per_row(dims(op.x), 1))]),
        Attributes::Rope(op) => (rope(op, dims(op.x), dims(op.freqs))?, vec![]),
        Attributes::Gather(op) => {
            let (x, indices) = (dims(op.x), get(op.indices));
            let axis =
                op.axis_in(x.len()).ok_or_else(|| format!("{x:?} has no axis {}", op.axis))?;
            ensure!(indices.data_type.is_integer(), "its indices, {indices}, are not integers");
            ensure!(x[axis] > 0 || indices.is_empty(), "{x:?} has nothing along axis {axis}");
            ([&x[..axis], &indices.dims, &x[axis + 1..]].concat(), vec![])
        }
        Attributes::BlockScaleDequantize(op) => (dims(op.x).into(), vec![]),
        Attributes::Sdpa(op) => super::attention::forward_dims(op, get)?,
        Attributes::SdpaBackward(op) => super::attention::backward_dims(op, get)?,
        attributes => match norms(attributes, get)? {
            Some(shapes) => shapes,
            None => return spatial_gradients(attributes, get, declared),
        },
    };
    let others = others.into_iter().filter_map(|(uid, dims)| Some((uid?, dims)));
    Ok([(node.output, main)].into_iter().chain(others).collect())
}

/// The dims of an operation's main result, and of each further one that it may have.
pub(super) type Results = (Vec<usize>, Vec<(Option<Uid>, Vec<usize>)>);

fn norms<'a>(attributes: &Attributes, get: &dyn Fn(Uid) -> &'a Tensor) -> Result<Option<Results>> {
    let dims = |uid: Uid| get(uid).dims.clone();
    let all = |uids: &[Option<Uid>]| Vec::from_iter(uids.iter().flatten().map(|&uid| get(uid)));
    Ok(Some(match attributes {
        Attributes::BatchnormInference(op) => {
            per_channel(get(op.x), &[op.mean, op.inv_variance, op.scale, op.bias].map(get))?;
            (dims(op.x), vec![])
        }
        Attributes::BatchnormVariance(op) => {
            single(get(op.epsilon))?;
            per_channel(get(op.x), &[op.mean, op.variance, op.scale, op.bias].map(get))?;
            (dims(op.x), vec![])
        }
        Attributes::BatchnormTraining(op) => {
            all(&[Some(op.epsilon), op.momentum]).into_iter().try_for_each(single)?;
            let previous = [op.prev_running_mean, op.prev_running_variance];
            let next = [op.next_running_mean, op.next_running_variance];
            let can_update = previous.iter().chain([&op.momentum]).all(Option::is_some);
            ensure!(
                can_update || next == [None; 2],
                "running statistics need the last ones and a momentum"
            );
            ensure!(!get(op.x).is_empty(), "an empty batch has no statistics");
            let channels = per_channel(
                get(op.x),
                &all(&[Some(op.scale), Some(op.bias), previous[0], previous[1]]),
            )?;
            let statistics = [op.mean, op.inv_variance, next[0], next[1]];
            (dims(op.x), statistics.map(|uid| (uid, channels.clone())).into())
        }
        Attributes::BatchnormBackward(op) => {
            alike(get(op.dy), &dims(op.x))?;
            ensure!(op.mean.is_some() == op.inv_variance.is_some(), "it has one statistic of two");
            let channels =
                per_channel(get(op.x), &all(&[Some(op.scale), op.mean, op.inv_variance]))?;
            (dims(op.x), vec![(Some(op.dscale), channels.clone()), (Some(op.dbias), channels)])
        }
        Attributes::Layernorm(op) => {
            single(get(op.epsilon))?;
            let rows = norm(&dims(op.x), op.axes, &[op.scale, op.bias].map(get), &[])?;
            (dims(op.x), vec![(op.mean, rows.clone()), (op.inv_variance, rows)])
        }
        Attributes::LayernormBackward(op) => {
            alike(get(op.dy), &dims(op.x))?;
            op.epsilon.map(get).map(single).transpose()?;
            ensure!(op.mean.is_some() == op.inv_variance.is_some(), "it has one statistic of two");
            norm(&dims(op.x), op.axes, &[get(op.scale)], &all(&[op.mean, op.inv_variance]))?;
            (dims(op.x), [op.dscale, op.dbias].map(|uid| (Some(uid), dims(op.scale))).into())
        }
        Attributes::RmsNorm(op) => {
            single(get(op.epsilon))?;
            let rows = rms_norm(get(op.x), &all(&[Some(op.scale), op.bias]), &[])?;
            (dims(op.x), vec![(op.inv_rms, rows)])
        }
        Attributes::RmsNormBackward(op) => {
            alike(get(op.dy), &dims(op.x))?;
            rms_norm(get(op.x), &[get(op.scale)], &[get(op.inv_rms)])?;
            (dims(op.x), [Some(op.dscale), op.dbias].map(|uid| (uid, dims(op.scale))).into())
        }
        _ => return Ok(None),
    }))
}

/// The gradients of convolution and pooling. Several shapes may lead forward to `dy`'s, so theirs
/// are checked if declared, and are otherwise the least.
fn spatial_gradients<'a>(
    attributes: &Attributes,
    get: &dyn Fn(Uid) -> &'a Tensor,
    declared: &dyn Fn(Uid) -> &'a Tensor,
) -> Result<Shapes> {
    let input_of =
        |dx: Uid, dy: &[usize], channels: Option<&usize>, size: &[usize], window: &Window| {
            check_window(dy, size, window)?;
            // A buffer's dims may have been overridden.
            let dx = if get(dx).storage == super::Storage::Buffer { get(dx) } else { declared(dx) };
            if let [_, rest @ ..] = &dx.dims[..] {
                return Ok([&dy[..1], rest].concat());
            }
            let least = (0..size.len()).map(|axis| {
                let span = (size[axis] - 1) * window.dilation[axis] + 1;
                let padded = dy[axis + 2].saturating_sub(1).saturating_mul(window.stride[axis]);
                let padding = window.pre_padding[axis] + window.post_padding[axis];
                padded.saturating_add(span).saturating_sub(padding).min(MAX_ELEMENTS + 1)
            });
            Ok::<_, String>([dy[0], *channels.unwrap_or(&dy[1])].into_iter().chain(least).collect())
        };
    let bounded = |dims: &[usize]| {
        ensure!(dims.iter().all(|&dim| dim <= MAX_ELEMENTS), "dims {dims:?} exceed 2^48");
        Ok(())
    };
    let (dy, forward, result) = match attributes {
        Attributes::ConvolutionDataGradient(op) => {
            let (w, window) = (&get(op.w).dims, op.movement());
            let dx = input_of(
                op.dx,
                &get(op.dy).dims,
                w.get(1),
                w.get(2..).unwrap_or_default(),
                &window,
            )?;
            bounded(&dx)?;
            (op.dy, convolution(&dx, w, &window)?, (op.dx, dx))
        }
        Attributes::ConvolutionFilterGradient(op) => {
            let dw = get(op.dw);
            ensure!(!dw.dims.is_empty(), "{dw} needs dims");
            bounded(&dw.dims)?;
            (
                op.dy,
                convolution(&get(op.x).dims, &dw.dims, &op.movement())?,
                (op.dw, dw.dims.clone()),
            )
        }
        Attributes::PoolingBackward(op) => {
            let (dy, window) = (&get(op.dy).dims, op.movement());
            ensure!(
                op.index.is_some() || op.mode != PoolingMode::Max,
                "a maximum needs its indices"
            );
            op.index.map(|index| alike(get(index), dy)).transpose()?;
            let dx = input_of(op.dx, dy, None, &op.window, &window)?;
            bounded(&dx)?;
            (op.dy, pooling(&dx, &op.window, &window)?, (op.dx, dx))
        }
        _ => return Ok(Vec::new()),
    };
    alike(get(dy), &forward).map(|()| vec![result])
}

/// Strides without gaps that keep the layout of a like operand, such as channels-last.
pub(super) fn strides<'a>(
    node: &Node,
    get: &dyn Fn(Uid) -> &'a Tensor,
    dims: &[usize],
) -> Vec<usize> {
    let inputs = || node.op.inputs().into_iter().map(get);
    let model = match (&node.op, node.attributes()) {
        (_, Attributes::Matmul(_) | Attributes::Gather(_)) => None,
        (Op::Pointwise { .. }, _) => inputs().rev().find(|input| input.dims == dims),
        (Op::Other { .. }, _) => inputs().find(|input| input.dims == dims).or(inputs().next()),
        _ => inputs().next(),
    };
    let model = model.filter(|model| !model.strides.contains(&0) && model.dims.len() == dims.len());
    strides_in_order(dims, &model.map_or_else(|| (0..dims.len()).collect(), Tensor::axis_order))
}

pub(super) fn squeezed(dims: &[usize]) -> Vec<usize> {
    dims.iter().copied().filter(|&dim| dim != 1).collect()
}

/// `dims` with 1 for each of the last `axes`.
pub(super) fn per_row(dims: &[usize], axes: usize) -> Vec<usize> {
    [&dims[..dims.len() - axes], &vec![1; axes]].concat()
}

pub(super) fn alike(tensor: &Tensor, dims: &[usize]) -> Result<()> {
    ensure!(tensor.dims == dims, "{tensor} has dims {:?}, not {dims:?}", tensor.dims);
    Ok(())
}

fn pointwise<'a>(
    op: &schema::Pointwise,
    inputs: &[Uid],
    get: &dyn Fn(Uid) -> &'a Tensor,
) -> Result<Vec<usize>> {
    let (arity, rank) = (op.mode.arity(), get(op.a).dims.len());
    ensure!(inputs.len() == arity, "it takes {arity} operands, not {}", inputs.len());
    ensure!(op.b.is_some() || op.c.is_none(), "it has a third operand but no second");
    let has_axis = op.axis.is_some_and(|axis| (0..rank as i64).contains(&axis));
    ensure!(op.mode != PointwiseMode::Index || has_axis, "it needs an axis below {rank}");
    inputs.iter().try_fold(Vec::new(), |dims, &uid| broadcast(&dims, &get(uid).dims))
}

fn rope(op: &schema::Rope, x: &[usize], freqs: &[usize]) -> Result<Vec<usize>> {
    let (features, segment) = (x[x.len() - 1], op.segment(x[x.len() - 1]));
    let fits = segment.end <= features && segment.len().is_multiple_of(2);
    ensure!(fits, "it cannot turn elements {segment:?} of {features} in pairs");
    let turned = [&x[..x.len() - 1], &[segment.len()]].concat();
    let fits =
        freqs.last() == turned.last() && broadcast(&turned, freqs).is_ok_and(|it| it == turned);
    ensure!(fits, "angles {freqs:?} do not broadcast to {turned:?}");
    Ok(x.into())
}

pub(super) fn broadcast(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut dims = long.to_vec();
    for (dim, &other) in dims.iter_mut().rev().zip(short.iter().rev()) {
        ensure!(*dim == other || *dim == 1 || other == 1, "{a:?} and {b:?} do not broadcast");
        *dim = if *dim == 1 { other } else { *dim };
    }
    Ok(dims)
}

pub(super) fn single(tensor: &Tensor) -> Result<()> {
    ensure!(tensor.elements() == 1, "{tensor} has dims {:?}, not one element", tensor.dims);
    Ok(())
}

fn matmul(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let ([a_batch @ .., m, k], [b_batch @ .., depth, n]) = (a, b) else {
        return Err(format!("{a:?} and {b:?} must both have two or more dimensions"));
    };
    ensure!(k == depth, "{a:?} has {k} columns, but {b:?} has {depth} rows");
    let (long, short) = if a.len() >= b.len() { (a_batch, b_batch) } else { (b_batch, a_batch) };
    let mut batch = long.to_vec();
    for (dim, &other) in batch.iter_mut().rev().zip(short.iter().rev()) {
        let (least, most) = (other.min(*dim), other.max(*dim));
        let is_shared = if least == 0 { most <= 1 } else { most.is_multiple_of(least) };
        ensure!(is_shared, "the batches {a_batch:?} and {b_batch:?} do not broadcast");
        *dim = if least == 0 { 0 } else { most };
    }
    Ok([batch, vec![*m, *n]].concat())
}

fn convolution(x: &[usize], w: &[usize], window: &Window) -> Result<Vec<usize>> {
    ensure!(w.len() == x.len(), "input {x:?} and filter {w:?} differ in rank");
    let space = slide(x, w.get(2..).unwrap_or_default(), window)?;
    let (channels, filters, depth) = (x[1], w[0], w[1]);
    let divides = channels.is_multiple_of(depth) && (channels > 0 || depth == 0);
    ensure!(divides, "{channels} input channels do not divide into groups of {depth}");
    let groups = channels.checked_div(depth).unwrap_or(1);
    ensure!(filters % groups == 0, "{filters} filters do not divide among {groups} groups");
    Ok([vec![x[0], filters], space].concat())
}

fn pooling(x: &[usize], size: &[usize], window: &Window) -> Result<Vec<usize>> {
    let space = slide(x, size, window)?;
    Ok([&x[..2], &space].concat())
}

fn check_window(x: &[usize], size: &[usize], window: &Window) -> Result<()> {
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
    Ok(())
}

/// How many positions a window of `size` takes along each spatial dimension of `x`.
fn slide(x: &[usize], size: &[usize], window: &Window) -> Result<Vec<usize>> {
    check_window(x, size, window)?;
    let Window { pre_padding, post_padding, stride, dilation } = window;
    let positions = |axis: usize| {
        let padded = pre_padding[axis] + x[axis + 2] + post_padding[axis];
        let span = (size[axis] - 1) * dilation[axis] + 1;
        ensure!(span <= padded, "a window spanning {span} exceeds the padded input's {padded}");
        Ok((padded - span) / stride[axis] + 1)
    };
    (0..size.len()).map(positions).collect()
}

/// Checks tensors that have an element for each channel of `x`, and returns their dims at its rank.
/// As in hipDNN, one of a lower rank lies along the channels wherever its axes of 1 are.
fn per_channel(x: &Tensor, parameters: &[&Tensor]) -> Result<Vec<usize>> {
    ensure!(x.dims.len() >= 2, "input {:?} has no channel dimension", x.dims);
    let mut expected = vec![1; x.dims.len()];
    expected[1] = x.dims[1];
    for each in parameters {
        if each.dims.len() >= expected.len() || squeezed(&each.dims) != squeezed(&expected) {
            alike(each, &expected)?;
        }
    }
    Ok(expected)
}

fn rms_norm(x: &Tensor, parameters: &[&Tensor], statistics: &[&Tensor]) -> Result<Vec<usize>> {
    let axes = normalized_axes(x, parameters[0]);
    ensure!(axes > 0, "scale {:?} matches no end of {:?}", parameters[0].dims, x.dims);
    norm(&x.dims, axes, parameters, statistics)
}

/// Checks tensors that have an element for each column of `x`, and for each row. Returns the
/// latter's dims.
fn norm(
    x: &[usize],
    axes: usize,
    parameters: &[&Tensor],
    statistics: &[&Tensor],
) -> Result<Vec<usize>> {
    ensure!((1..=x.len()).contains(&axes), "it cannot normalise {axes} dimensions of {x:?}");
    let (row, rows) = (&x[x.len() - axes..], per_row(x, axes));
    for each in parameters {
        let leading = each.dims.strip_suffix(row);
        let fits = leading.is_some_and(|leading| leading.iter().all(|&dim| dim == 1));
        ensure!(fits, "{each} has dims {:?}, not the normalised {row:?}", each.dims);
    }
    for each in statistics.iter().filter(|each| squeezed(&each.dims) != squeezed(&rows)) {
        alike(each, &rows)?;
    }
    Ok(rows)
}
