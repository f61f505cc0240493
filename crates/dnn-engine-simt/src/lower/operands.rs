//! Tensors as kernels see them.

use dnn_kernels::data::{Data, Kind};
use dnn_kernels::layout::{Axis, Layout, MOST_AXES};
use dnn_kernels::operand::Operand;
use dnn_plugin::{DataType, Graph, Storage, Tensor, Uid};
use simt::Global;

use super::{divisor, require};
use crate::Result;

pub(super) const MISSING: Data = Data { kind: Kind::Missing, ..Data::literal(0.0) };

/// Its address is left for each execution to give.
pub(super) fn data(tensor: &Tensor) -> Data {
    let kind = match (tensor.storage, tensor.data_type) {
        (Storage::Constant(value), _) => return Data::literal(value as f32),
        (Storage::Scalar, _) => Kind::Scalar,
        (Storage::Buffer, DataType::F32) => Kind::F32,
        (Storage::Buffer, DataType::F16) => Kind::F16,
        (Storage::Buffer, DataType::Bf16) => Kind::Bf16,
        (Storage::Buffer, DataType::Bool) => Kind::Bool,
        (Storage::Buffer, DataType::I32) => Kind::I32,
        (Storage::Buffer, DataType::I64) => Kind::I64,
        _ => return MISSING,
    };
    // SAFETY: no kernel sees it before it has an address.
    let bytes = unsafe { Global::from_raw_parts(std::ptr::null_mut(), tensor.bytes()) };
    Data { bytes, kind, value: 0.0, uid: tensor.uid.0 }
}

/// For a kernel that reads the tensor only from memory.
pub(super) fn buffer(tensor: &Tensor) -> Result<Data> {
    require(tensor.storage == Storage::Buffer, || format!("{tensor} is no buffer"))?;
    Ok(data(tensor))
}

/// The layout of axes, each a length and a stride, from the outermost on. Those that run on from
/// one another are merged.
pub(super) fn layout(axes: impl IntoIterator<Item = (usize, i64)>) -> Result<Layout> {
    let mut merged = Vec::<(usize, i64)>::new();
    for (len, stride) in axes.into_iter().filter(|&(len, _)| len > 1) {
        match merged.last_mut() {
            Some(outer) if outer.1 == stride * len as i64 => *outer = (outer.0 * len, stride),
            _ => merged.push((len, stride)),
        }
    }
    require(merged.len() <= MOST_AXES, || format!("a layout has over {MOST_AXES} axes"))?;
    let mut layout = Layout { rank: merged.len() as u32, ..Layout::default() };
    for (axis, &(len, stride)) in layout.axes.iter_mut().zip(merged.iter().rev()) {
        *axis = Axis { len: divisor(len), stride: stride as u32 };
        layout.start += ((len as i64 - 1) * -stride).max(0) as u32;
    }
    Ok(layout)
}

/// Its strides at a rank, which are 0 wherever it has no axis or one of 1.
pub(super) fn strides(tensor: &Tensor, rank: usize) -> Vec<i64> {
    let own = tensor.dims.iter().zip(&tensor.strides);
    let own = own.map(|(&dim, &stride)| if dim == 1 { 0 } else { stride as i64 });
    let mut strides = Vec::from_iter(own.rev().chain(std::iter::repeat(0)).take(rank));
    strides.reverse();
    strides
}

/// The tensor broadcast to `dims`, whose axes are counted in `order`, from the outermost on.
pub(super) fn at(tensor: &Tensor, dims: &[usize], order: &[usize]) -> Result<Operand> {
    let strides = strides(tensor, dims.len());
    let layout = layout(order.iter().map(|&axis| (dims[axis], strides[axis])))?;
    Ok(Operand { data: data(tensor), layout })
}

pub(super) fn row_major(tensor: &Tensor) -> Result<Operand> {
    at(tensor, &tensor.dims, &Vec::from_iter(0..tensor.dims.len()))
}

/// A tensor that may be missing, and then reads as zeros.
pub(super) fn optional(graph: &Graph, uid: Option<Uid>) -> Result<Operand> {
    uid.map_or(Ok(missing()), |uid| row_major(&graph[uid]))
}

pub(super) fn missing() -> Operand {
    Operand { data: MISSING, layout: Layout::default() }
}
