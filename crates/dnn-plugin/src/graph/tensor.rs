//! Tensors: their identity, type, shape and layout.

use std::cmp::Reverse;
use std::fmt;

use super::DataType;
use crate::abi::GPU_ALIGNMENT;

/// The most dimensions that a tensor may have.
const MAX_RANK: usize = 8;

/// Bounds every size, stride and extent, so that sums and byte counts of them cannot overflow.
pub(super) const MAX_ELEMENTS: usize = 1 << 48;

/// Identifies a tensor within a graph.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uid(pub i64);

/// Where a tensor's elements come from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Storage {
    /// A buffer that the caller passes to each execution.
    Buffer,
    /// An intermediate, which an engine stores as it likes, or not at all.
    Virtual,
    /// One value, fixed in the graph.
    Constant(f64),
    /// One value, passed from the host at each execution.
    Scalar,
}

/// The description of a tensor.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tensor {
    /// What nodes and buffers call it.
    pub uid: Uid,
    /// What people call it; may be empty.
    pub name: String,
    /// The type of its elements.
    pub data_type: DataType,
    /// Its sizes, in logical order: batch, channels and then space, whatever the layout.
    pub dims: Vec<usize>,
    /// The distance, in elements, between neighbours along each dimension.
    pub strides: Vec<usize>,
    /// Where its elements come from.
    pub storage: Storage,
    /// Its address is a multiple of this many bytes, which is a power of two. On the CPU the default,
    /// 16, promises only its elements' alignment.
    pub alignment: usize,
    /// Where each batch starts, if not a stride after the last.
    pub ragged: Option<Ragged>,
    /// The digits of an `I64` constant that its `f64` lacks.
    pub(crate) exact_constant: Option<i64>,
}

/// The starts of a ragged tensor's batches. Its dims are upper bounds, and its buffer must hold them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ragged {
    /// The tensor of offsets.
    pub offsets: Uid,
    /// The elements in one unit of offset.
    pub multiplier: usize,
}

/// A tensor's shape and layout for one execution, in place of those declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    /// The tensor.
    pub uid: Uid,
    /// Sizes, none above those declared.
    pub dims: Vec<usize>,
    /// Strides, in the same order of magnitude among themselves as those declared.
    pub strides: Vec<usize>,
}

/// The strides of a row-major tensor without gaps.
pub fn packed_strides(dims: &[usize]) -> Vec<usize> {
    strides_in_order(dims, &Vec::from_iter(0..dims.len()))
}

/// The strides of a tensor without gaps whose axes lie in `order`, outermost first.
pub fn strides_in_order(dims: &[usize], order: &[usize]) -> Vec<usize> {
    let mut strides = vec![0; dims.len()];
    let mut stride = 1usize;
    for &axis in order.iter().rev() {
        strides[axis] = stride;
        stride = stride.saturating_mul(dims[axis].max(1));
    }
    strides
}

impl Tensor {
    /// A row-major buffer.
    pub fn new(uid: Uid, name: &str, data_type: DataType, dims: &[usize]) -> Self {
        let (name, strides) = (name.into(), packed_strides(dims));
        Self {
            uid,
            name,
            data_type,
            dims: dims.into(),
            strides,
            storage: Storage::Buffer,
            alignment: GPU_ALIGNMENT,
            ragged: None,
            exact_constant: None,
        }
    }

    /// The number of elements.
    pub fn elements(&self) -> usize {
        self.dims.iter().product()
    }

    /// The number of elements that its buffer must hold, gaps included.
    pub fn extent(&self) -> usize {
        if self.is_empty() {
            return 0;
        }
        1 + self.dims.iter().zip(&self.strides).map(|(dim, step)| (dim - 1) * step).sum::<usize>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.dims.contains(&0)
    }

    /// The type in which a host passes it. That is its own, except that a 16-bit scalar is passed as
    /// a float, as a 16-bit constant is held: an epsilon would otherwise round to zero.
    pub fn passed_type(&self) -> DataType {
        match (self.storage, self.data_type) {
            (Storage::Scalar, DataType::F16 | DataType::Bf16) => DataType::F32,
            (_, own) => own,
        }
    }

    /// The number of bytes that its buffer must hold.
    pub fn bytes(&self) -> usize {
        (self.extent() * self.data_type.bits()).div_ceil(8)
    }

    /// Its axes from the outermost in memory to the innermost.
    pub fn axis_order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.dims.len());
        order.sort_by_key(|&axis| (Reverse(self.strides[axis]), self.dims[axis] == 1));
        order
    }

    /// Whether it is row-major without gaps.
    pub fn is_packed(&self) -> bool {
        let packed = packed_strides(&self.dims);
        (0..self.dims.len()).all(|axis| self.dims[axis] == 1 || self.strides[axis] == packed[axis])
    }

    /// The position in its buffer of each element, in row-major order.
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        (0..self.elements()).map(|index| {
            let axes = self.dims.iter().zip(&self.strides).rev();
            axes.fold((0, index), |(sum, rest), (dim, step)| (sum + rest % dim * step, rest / dim))
                .0
        })
    }

    /// Makes a constant what the wire format holds, so that a host and its engines see one value.
    pub(super) fn round_constant(&mut self) {
        let Storage::Constant(value) = &mut self.storage else { return };
        let held = match self.data_type {
            DataType::F16 | DataType::Bf16 => DataType::F32,
            DataType::I8 => DataType::F64,
            own => own,
        };
        let mut bytes = [0; size_of::<f64>()];
        held.write(*value, &mut bytes);
        *value = held.read(&bytes);
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let Self { dims, strides, .. } = self;
        if !(1..=MAX_RANK).contains(&dims.len()) {
            return Err(format!("it has {} dimensions, not 1 to {MAX_RANK}", dims.len()));
        }
        if !self.alignment.is_power_of_two() {
            return Err(format!("its alignment, {}, is not a power of two", self.alignment));
        }
        if strides.len() != dims.len() {
            return Err(format!("dims {dims:?} and strides {strides:?} differ in length"));
        }
        let elements = dims.iter().fold(1usize, |product, &dim| product.saturating_mul(dim.max(1)));
        let too_far =
            |(dim, step): (&usize, &usize)| step.saturating_mul(*dim.max(&1)) > MAX_ELEMENTS;
        if elements > MAX_ELEMENTS || dims.iter().zip(strides).any(too_far) {
            return Err(format!("dims {dims:?} with strides {strides:?} span over 2^48 elements"));
        }
        if matches!(self.storage, Storage::Constant(_) | Storage::Scalar) && self.elements() != 1 {
            return Err(format!("a value has one element, not dims {dims:?}"));
        }
        Ok(())
    }

    /// Whether each axis steps over all those inside it, so that no two elements share an address.
    pub(super) fn is_writable(&self) -> bool {
        let mut inner = 1;
        self.is_empty()
            || self.axis_order().into_iter().rev().filter(|&axis| self.dims[axis] > 1).all(|axis| {
                let clear = self.strides[axis] >= inner;
                inner += (self.dims[axis] - 1) * self.strides[axis];
                clear
            })
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => write!(f, "tensor {}", self.uid.0),
            name => write!(f, "tensor `{name}` (uid {})", self.uid.0),
        }
    }
}
