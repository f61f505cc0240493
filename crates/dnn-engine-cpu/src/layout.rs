//! Strided tensors: walking them, and converting them to and from row-major f32.

use bytemuck::Pod;
use dnn_plugin::{DataType, EngineError, Execution, Storage, Tensor, packed_strides};
use half::{bf16, f16};
use rayon::prelude::*;

use crate::GRAIN;
use crate::matmul::Matrix;

/// A kernel's input. Indices are held as the bits of an `i32`. Only matmul and attention are given strides that are not row-major.
#[derive(Debug)]
pub(crate) struct Operand<'a> {
    pub(crate) data: &'a [f32],
    pub(crate) dims: &'a [usize],
    pub(crate) strides: Vec<usize>,
}

impl<'a> Operand<'a> {
    pub(crate) fn packed(data: &'a [f32], dims: &'a [usize]) -> Self {
        Self { data, dims, strides: packed_strides(dims) }
    }

    pub(crate) fn integers(&self) -> &'a [i32] {
        bytemuck::cast_slice(self.data)
    }

    /// One matrix of the tensor, when that is broadcast to `[batches, heads, rows, columns]`.
    pub(crate) fn matrix(&self, batch: usize, head: usize, shape: [usize; 2]) -> Matrix<'a> {
        let strides = self.broadcast_strides(4);
        let data = &self.data[batch * strides[0] + head * strides[1]..];
        Matrix::new(data, shape, [strides[2], strides[3]])
    }

    /// Its strides when broadcast to `rank` dimensions.
    pub(crate) fn broadcast_strides(&self, rank: usize) -> Vec<usize> {
        let own = self
            .dims
            .iter()
            .zip(&self.strides)
            .map(|(&dim, &step)| if dim == 1 { 0 } else { step });
        // One element, such as an epsilon, may have more axes than the tensor that it goes with.
        let own = own.skip(self.dims.len().saturating_sub(rank));
        std::iter::repeat_n(0, rank.saturating_sub(self.dims.len())).chain(own).collect()
    }
}

/// The offset, under `strides`, of the element at row-major `index` in `dims`.
pub(crate) fn offset(mut index: usize, dims: &[usize], strides: &[usize]) -> usize {
    let mut offset = 0;
    for (&dim, &stride) in dims.iter().zip(strides).rev() {
        offset += index % dim * stride;
        index /= dim;
    }
    offset
}

/// Several tensors of one shape, walked together in runs that are as long as their strides allow.
pub(crate) struct Walk {
    dims: Vec<usize>,
    strides: Vec<Vec<usize>>,
}

impl Walk {
    pub(crate) fn new(dims: &[usize], strides: &[Vec<usize>]) -> Self {
        let mut walk = Self { dims: vec![1], strides: vec![vec![0]; strides.len()] };
        for (axis, &dim) in dims.iter().enumerate().filter(|&(_, &dim)| dim > 1) {
            let last = walk.dims.len() - 1;
            let follows =
                walk.strides.iter().zip(strides).all(|(kept, all)| kept[last] == all[axis] * dim);
            let merges = follows || walk.dims[last] == 1;
            if merges {
                walk.dims[last] *= dim;
            } else {
                walk.dims.push(dim);
            }
            for (kept, all) in walk.strides.iter_mut().zip(strides) {
                kept.truncate(walk.dims.len() - 1);
                kept.push(all[axis]);
            }
        }
        walk
    }

    /// The stride of a tensor within a run.
    pub(crate) fn step(&self, tensor: usize) -> usize {
        self.strides[tensor][self.dims.len() - 1]
    }

    /// Visits `count` elements from row-major index `first` on. `visit` gets each run's position
    /// among them, its length (at most `longest`), and where it starts in each tensor.
    pub(crate) fn runs(
        &self,
        first: usize,
        count: usize,
        longest: usize,
        mut visit: impl FnMut(usize, usize, &[usize]),
    ) {
        let last = self.dims.len() - 1;
        let mut offsets =
            Vec::from_iter(self.strides.iter().map(|each| offset(first, &self.dims, each)));
        let (mut position, mut rest) = (vec![0; last + 1], first);
        for axis in (0..=last).rev() {
            (position[axis], rest) = (rest % self.dims[axis], rest / self.dims[axis]);
        }
        let mut done = 0;
        while done < count {
            let len = (self.dims[last] - position[last]).min(count - done).min(longest);
            visit(done, len, &offsets);
            done += len;
            let mut advance = len;
            for axis in (0..=last).rev() {
                let from = position[axis];
                let wraps = from + advance == self.dims[axis];
                position[axis] = if wraps { 0 } else { from + advance };
                for (offset, strides) in offsets.iter_mut().zip(&self.strides) {
                    *offset = *offset + position[axis] * strides[axis] - from * strides[axis];
                }
                if !wraps {
                    break;
                }
                advance = 1;
            }
        }
    }
}

/// Fills `out` with an input or a value. An index beyond `i32` stays out of every range.
pub(crate) fn load(
    execution: &Execution<'_>,
    tensor: &Tensor,
    out: &mut [f32],
) -> Result<(), EngineError> {
    let uid = tensor.uid;
    match tensor.data_type {
        _ if tensor.storage != Storage::Buffer => out[0] = execution.value(uid)? as f32,
        DataType::I64 => gather(execution.input(uid)?, tensor, out, |index: i64| {
            bytemuck::cast(index.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
        }),
        DataType::F16 => gather(execution.input(uid)?, tensor, out, f16::to_f32),
        DataType::Bf16 => gather(execution.input(uid)?, tensor, out, bf16::to_f32),
        DataType::Bool => gather(execution.input(uid)?, tensor, out, |byte: u8| (byte != 0).into()),
        _ => gather(execution.input(uid)?, tensor, out, |value: f32| value),
    }
    Ok(())
}

/// Writes `values` to an output, leaving the gaps between its elements alone.
pub(crate) fn store(
    execution: &mut Execution<'_>,
    tensor: &Tensor,
    values: &[f32],
) -> Result<(), EngineError> {
    let uid = tensor.uid;
    match tensor.data_type {
        DataType::F16 => scatter(values, tensor, execution.output(uid)?, f16::from_f32),
        DataType::Bf16 => scatter(values, tensor, execution.output(uid)?, bf16::from_f32),
        DataType::I64 => scatter(values, tensor, execution.output(uid)?, |bits| {
            i64::from(bytemuck::cast::<f32, i32>(bits))
        }),
        DataType::Bool => {
            scatter(values, tensor, execution.output(uid)?, |value| u8::from(value != 0.0))
        }
        _ => scatter(values, tensor, execution.output(uid)?, |value| value),
    }
    Ok(())
}

fn gather<T: Pod + Sync>(
    source: &[T],
    tensor: &Tensor,
    out: &mut [f32],
    widen: impl Fn(T) -> f32 + Sync,
) {
    let walk = Walk::new(&tensor.dims, std::slice::from_ref(&tensor.strides));
    let step = walk.step(0);
    out.par_chunks_mut(GRAIN).enumerate().for_each(|(chunk, out)| {
        walk.runs(chunk * GRAIN, out.len(), GRAIN, |at, len, offsets| {
            for (index, value) in out[at..at + len].iter_mut().enumerate() {
                *value = widen(source[offsets[0] + index * step]);
            }
        });
    });
}

fn scatter<T: Pod + Send>(
    values: &[f32],
    tensor: &Tensor,
    out: &mut [T],
    narrow: impl Fn(f32) -> T + Sync,
) {
    // In memory order, slabs of the outermost dimension are disjoint ranges of the buffer.
    let order = tensor.axis_order();
    let permuted = |sizes: &[usize]| Vec::from_iter(order.iter().map(|&axis| sizes[axis]));
    let strides = [permuted(&packed_strides(&tensor.dims)), permuted(&tensor.strides)];
    let walk = Walk::new(&permuted(&tensor.dims), &strides);
    let (from, to) = (walk.step(0), walk.step(1));
    let slab = tensor.elements() / walk.dims[0];
    let slabs = GRAIN.div_ceil(slab);
    let span = slabs.saturating_mul(walk.strides[1][0].max(1));
    out.par_chunks_mut(span).enumerate().for_each(|(chunk, out)| {
        let first = chunk * slabs * slab;
        walk.runs(
            first,
            (slabs * slab).min(values.len() - first),
            usize::MAX,
            |_, len, offsets| {
                let out = &mut out[offsets[1] - chunk * span..];
                for index in 0..len {
                    out[index * to] = narrow(values[offsets[0] + index * from]);
                }
            },
        );
    });
}
