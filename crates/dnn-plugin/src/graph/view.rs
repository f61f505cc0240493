//! Reshape, transpose and slice, whose results are their input's memory under other strides.

use super::infer::ensure;
use super::{Node, Storage, Tensor, packed_strides};
use crate::abi::GPU_ALIGNMENT;
use crate::schema::{Attributes, Slice};

type Result<T> = std::result::Result<T, String>;

/// The view that `node` makes of `x`, checked against what is `declared` of it.
pub(super) fn result(
    node: &Node,
    x: &Tensor,
    declared: &Tensor,
    is_overridable: bool,
) -> Result<Tensor> {
    let is_stored = matches!(x.storage, Storage::Buffer | Storage::Virtual);
    let is_plain = is_stored && x.ragged.is_none() && x.data_type.bits().is_multiple_of(8);
    ensure!(is_plain, "{x} is a value, ragged or packed, so it has no views");
    let is_virtual = declared.storage == Storage::Virtual && declared.ragged.is_none();
    ensure!(is_virtual, "{declared} is a view, so it must be virtual; `identity` copies it out");

    let (rank, mut alignment) = (x.dims.len(), x.alignment.min(GPU_ALIGNMENT));
    let (dims, strides) = match node.attributes() {
        Attributes::Reshape(op) => {
            let dims = resolve(&x.dims, &op.shape)?;
            let cause = || format!("the strides {:?} of {x} give no view of {dims:?}", x.strides);
            (dims.clone(), reshaped_strides(x, &dims).ok_or_else(cause)?)
        }
        Attributes::Transpose(op) => {
            let is_order = op.order.len() == rank && (0..rank).all(|axis| op.order.contains(&axis));
            ensure!(is_order, "{:?} is not an order of {rank} axes", op.order);
            op.order.iter().map(|&axis| (x.dims[axis], x.strides[axis])).unzip()
        }
        &Attributes::Slice(Slice { axis, start, end, step, .. }) => {
            ensure!(axis < rank, "{:?} has no axis {axis}", x.dims);
            ensure!(step > 0, "its step is 0");
            let (mut dims, mut strides) = (x.dims.clone(), x.strides.clone());
            dims[axis] =
                end.unwrap_or(usize::MAX).min(dims[axis]).saturating_sub(start).div_ceil(step);
            strides[axis] = strides[axis].saturating_mul(step.min(x.dims[axis].max(1)));
            // An override may give the axis any stride.
            let stride = if is_overridable { 1 } else { x.strides[axis] };
            let bytes = start.wrapping_mul(stride).wrapping_mul(x.data_type.size());
            alignment = 1 << (bytes | alignment).trailing_zeros();
            (dims, strides)
        }
        _ => unreachable!("{node} is no view"),
    };
    for (what, own, given) in
        [("dims", &dims, &declared.dims), ("strides", &strides, &declared.strides)]
    {
        ensure!(
            given.is_empty() || given == own,
            "it gives {what} {own:?}, but {declared} has {given:?}"
        );
    }
    Ok(Tensor { dims, strides, alignment, data_type: x.data_type, ..declared.clone() })
}

/// The byte in `x` at which its view starts.
pub(super) fn offset(node: &Node, x: &Tensor) -> usize {
    match *node.attributes() {
        Attributes::Slice(Slice { axis, start, .. }) if start < x.dims[axis] && !x.is_empty() => {
            start * x.strides[axis] * x.data_type.size()
        }
        _ => 0,
    }
}

/// Whether `x` can take `shape`, but not as a view.
pub(super) fn needs_copy(x: &Tensor, shape: &[i64]) -> bool {
    x.check().is_ok()
        && resolve(&x.dims, shape).is_ok_and(|dims| reshaped_strides(x, &dims).is_none())
}

fn resolve(from: &[usize], shape: &[i64]) -> Result<Vec<usize>> {
    let misfit = || format!("{from:?} cannot take the shape {shape:?}");
    let size = |(axis, &size): (usize, &i64)| match size {
        0 => from.get(axis).copied(),
        -1 => Some(1),
        _ => size.try_into().ok(),
    };
    let mut dims: Vec<_> =
        shape.iter().enumerate().map(size).collect::<Option<_>>().ok_or_else(misfit)?;
    // Sizes of 0 are left out, so that the rest of an empty batch's shape still settles a −1.
    let count =
        |dims: &[usize]| dims.iter().try_fold(1usize, |all, &dim| all.checked_mul(dim.max(1)));
    let (all, given) = count(from).zip(count(&dims)).ok_or_else(misfit)?;
    if let Some(rest) = shape.iter().position(|&size| size == -1) {
        dims[rest] = if from.contains(&0) && !dims.contains(&0) { 0 } else { all / given };
    }
    let is_empty = from.contains(&0);
    let fits = is_empty == dims.contains(&0) && (is_empty || count(&dims) == Some(all));
    (fits && shape.iter().filter(|&&size| size == -1).count() <= 1)
        .then_some(dims)
        .ok_or_else(misfit)
}

/// Splits and merges axes from the innermost outward. Axes merge only if one runs on into the next.
fn reshaped_strides(x: &Tensor, dims: &[usize]) -> Option<Vec<usize>> {
    if x.is_empty() {
        return Some(packed_strides(dims));
    }
    let mut axes = x.dims.iter().zip(&x.strides).rev().filter(|&(&dim, _)| dim > 1);
    // The elements of the current run that no new axis has taken, and the stride between them.
    let (mut left, mut stride, mut strides) = (1, 1, Vec::new());
    for &dim in dims.iter().rev() {
        while left % dim != 0 {
            let (&len, &step) = axes.next()?;
            if left == 1 {
                stride = step;
            } else if step != stride * left {
                return None;
            }
            left *= len;
        }
        strides.push(stride);
        (left, stride) = (left / dim, stride * dim);
    }
    strides.reverse();
    Some(strides)
}
