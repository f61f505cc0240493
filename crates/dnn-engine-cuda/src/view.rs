//! Tensors as a plan sees them: in the caller's buffers or the workspace, reshaped at will.

use dnn_plugin::abi::GPU_ALIGNMENT;
use dnn_plugin::{DataType, Uid, packed_strides, strides_in_order};

/// cuDNN's classic calls index with 32 bits.
pub(crate) const MOST_ELEMENTS: usize = i32::MAX as usize;

/// Where memory will be at execution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    /// An offset in bytes into a buffer, whose address is a multiple of `alignment`.
    Buffer { uid: Uid, offset: usize, alignment: usize },
    /// An offset in bytes.
    Workspace(usize),
    /// An f32 on the host.
    Number(Number),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    /// A constant or scalar of the graph.
    Of(Uid),
    Literal(f32),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct View {
    pub(crate) place: Place,
    pub(crate) data_type: DataType,
    pub(crate) dims: Vec<usize>,
    pub(crate) strides: Vec<usize>,
}

pub(crate) fn row_major(rank: usize) -> Vec<usize> {
    (0..rank).collect()
}

pub(crate) fn channels_last(rank: usize) -> Vec<usize> {
    [0].into_iter().chain(2..rank).chain([1]).collect()
}

impl View {
    pub(crate) fn number(number: Number) -> Self {
        Self {
            place: Place::Number(number),
            data_type: DataType::F32,
            dims: vec![1],
            strides: vec![1],
        }
    }

    pub(crate) fn literal(value: f32) -> Self {
        Self::number(Number::Literal(value))
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(self.place, Place::Number(_))
    }

    /// Whether it is device memory that starts where cuDNN's graphs and cuBLASLt need it to.
    pub(crate) fn is_aligned(&self) -> bool {
        match self.place {
            Place::Buffer { offset, alignment, .. } => (offset | alignment) % GPU_ALIGNMENT == 0,
            Place::Workspace(offset) => offset % GPU_ALIGNMENT == 0,
            Place::Number(_) => false,
        }
    }

    /// Whether its type's range is so narrow that sums and products of it cannot leave f32's.
    pub(crate) fn is_narrow(&self) -> bool {
        matches!(self.data_type, DataType::F16 | DataType::Bool)
    }

    /// The `len` elements from `start` on along `axis`.
    pub(crate) fn narrowed(&self, axis: usize, start: usize, len: usize) -> Self {
        let mut view = self.clone();
        view.dims[axis] = len;
        if let Place::Buffer { offset, .. } | Place::Workspace(offset) = &mut view.place {
            *offset += start * self.strides[axis] * self.data_type.size();
        }
        view
    }

    /// Without leading dimensions of 1, so that it broadcasts to a tensor of lower rank.
    pub(crate) fn trimmed(&self) -> Self {
        let ones = self.dims[..self.dims.len() - 1].iter().take_while(|&&dim| dim == 1).count();
        Self {
            dims: self.dims[ones..].into(),
            strides: self.strides[ones..].into(),
            ..self.clone()
        }
    }

    /// At `dims`, which differ from its own only in dimensions of 1.
    pub(crate) fn with_ones(&self, dims: &[usize]) -> Self {
        let mut own = self.dims.iter().zip(&self.strides).filter(|&(&dim, _)| dim != 1);
        let mut stride =
            |&dim: &usize| if dim == 1 { 1 } else { own.next().map_or(1, |axis| *axis.1) };
        Self { dims: dims.into(), strides: dims.iter().map(&mut stride).collect(), ..self.clone() }
    }

    /// A batchnorm's parameter as `[1, C, 1, …]`, if it has less than that `rank`.
    pub(crate) fn along_channels(&self, rank: usize) -> Self {
        if self.dims.len() >= rank {
            return self.clone();
        }
        let mut dims = vec![1; rank];
        dims[1] = self.elements();
        self.with_ones(&dims)
    }

    /// With `axis` moved to the front.
    pub(crate) fn led_by(&self, axis: usize) -> Self {
        let mut view = self.clone();
        view.dims[..=axis].rotate_right(1);
        view.strides[..=axis].rotate_right(1);
        view
    }

    pub(crate) fn elements(&self) -> usize {
        self.dims.iter().product()
    }

    /// Its type if the libraries compute on that, and otherwise f32.
    pub(crate) fn float_type(&self) -> DataType {
        if self.data_type == DataType::Bool { DataType::F32 } else { self.data_type }
    }

    /// Its axes from the outermost in memory to the innermost.
    pub(crate) fn order(&self) -> Vec<usize> {
        let mut order = row_major(self.dims.len());
        order.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis]));
        order
    }

    /// The view with tidy strides, if it is device memory of this type, in this order, without gaps.
    pub(crate) fn as_dense(&self, data_type: DataType, order: &[usize]) -> Option<Self> {
        let strides = strides_in_order(&self.dims, order);
        let agrees = (0..strides.len())
            .all(|axis| self.dims[axis] == 1 || self.strides[axis] == strides[axis]);
        (agrees && self.data_type == data_type && self.is_aligned())
            .then(|| Self { strides, ..self.clone() })
    }

    /// Dense memory seen as row-major `dims`.
    pub(crate) fn reshaped(&self, dims: &[usize]) -> Self {
        Self { dims: dims.into(), strides: packed_strides(dims), ..self.clone() }
    }

    /// With `axis` replaced by `outer` groups of what is left of it.
    pub(crate) fn split(&self, axis: usize, outer: usize) -> Self {
        let (mut view, inner) = (self.clone(), self.dims[axis] / outer);
        view.dims.splice(axis..=axis, [outer, inner]);
        view.strides.insert(axis, self.strides[axis] * inner);
        view
    }

    /// With dimensions of 1 put at `axis` until it has `rank`.
    pub(crate) fn raised(&self, axis: usize, rank: usize) -> Self {
        (self.dims.len()..rank).fold(self.clone(), |view, _| view.split(axis, 1))
    }

    /// With its last two axes swapped.
    pub(crate) fn transposed(&self) -> Self {
        let (mut view, rank) = (self.clone(), self.dims.len());
        view.dims.swap(rank - 2, rank - 1);
        view.strides.swap(rank - 2, rank - 1);
        view
    }

    /// Its strides, with 0 along dimensions of 1, so that it broadcasts.
    pub(crate) fn steps(&self) -> Vec<usize> {
        self.dims
            .iter()
            .zip(&self.strides)
            .map(|(&dim, &stride)| if dim == 1 { 0 } else { stride })
            .collect()
    }
}

/// A dimension of several tensors, and the stride of each along it.
pub(crate) struct Axis {
    pub(crate) len: usize,
    pub(crate) steps: Vec<usize>,
}

/// The axes in `order`, without those of 1, merged wherever every tensor runs on from one to the next.
pub(crate) fn merged(dims: &[usize], order: &[usize], steps: &[Vec<usize>]) -> Vec<Axis> {
    let mut axes = Vec::<Axis>::new();
    for &axis in order.iter().filter(|&&axis| dims[axis] > 1) {
        let (len, steps) = (dims[axis], Vec::from_iter(steps.iter().map(|each| each[axis])));
        match axes.last_mut() {
            Some(last)
                if last.steps.iter().zip(&steps).all(|(outer, inner)| *outer == inner * len) =>
            {
                *last = Axis { len: last.len * len, steps };
            }
            _ => axes.push(Axis { len, steps }),
        }
    }
    axes
}
