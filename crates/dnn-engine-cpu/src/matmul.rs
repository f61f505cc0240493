//! Matrix products, on the `gemm` crate.

use std::marker::PhantomData;
use std::ops::Range;

use rayon::prelude::*;

use crate::layout::{Operand, offset};

/// Multiply-adds below which a product is not worth splitting among threads.
const SERIAL_WORK: usize = 1 << 18;

/// A strided matrix that lies within its slice.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    data: &'a [f32],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    pub(crate) fn new(data: &'a [f32], shape: [usize; 2], strides: [usize; 2]) -> Self {
        assert!((shape[0] - 1) * strides[0] + (shape[1] - 1) * strides[1] < data.len());
        Self { data, shape, strides }
    }

    fn slice(self, axis: usize, range: Range<usize>) -> Self {
        let mut shape = self.shape;
        shape[axis] = range.len();
        Self::new(&self.data[range.start * self.strides[axis]..], shape, self.strides)
    }
}

/// Exclusive access to a rectangle of a row-major matrix, which can be split either way.
pub(crate) struct Block<'a> {
    first: *mut f32,
    shape: [usize; 2],
    pitch: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: a block is an exclusive borrow of its elements.
unsafe impl Send for Block<'_> {}

impl<'a> Block<'a> {
    pub(crate) fn new(data: &'a mut [f32], columns: usize) -> Self {
        let shape = [data.len() / columns, columns];
        Self { first: data.as_mut_ptr(), shape, pitch: columns, borrow: PhantomData }
    }

    fn split(self, axis: usize, at: usize) -> (Self, Self) {
        assert!(at <= self.shape[axis]);
        let (mut head, mut tail) = (self.shape, self.shape);
        (head[axis], tail[axis]) = (at, self.shape[axis] - at);
        let first = self.first.wrapping_add(at * [self.pitch, 1][axis]);
        (Self { shape: head, ..self }, Self { first, shape: tail, ..self })
    }

    /// Sets the block to `scale · a · b`, or adds that to it, on this thread.
    pub(crate) fn multiply(self, a: Matrix, b: Matrix, scale: f32, accumulate: bool) {
        let ([m, k], [depth, n]) = (a.shape, b.shape);
        assert!(k == depth && self.shape == [m, n]);
        let ([a_row, a_column], [b_row, b_column]) =
            (a.strides.map(|s| s as isize), b.strides.map(|s| s as isize));
        // The kernels write columns, so the row-major block is computed as its transpose, `bᵀ · aᵀ`.
        #[rustfmt::skip]
        // SAFETY: the three shapes agree, `Matrix::new` has bounded each operand, and the block's
        // elements are this call's alone.
        unsafe {
            gemm_f32::gemm::f32::get_gemm_fn()(
                n, m, k,
                self.first, self.pitch as isize, 1, accumulate,
                b.data.as_ptr(), b_row, b_column,
                a.data.as_ptr(), a_row, a_column,
                1.0, scale, false, false, false, gemm_common::Parallelism::None,
            );
        };
    }

    /// Sets the block to `a · b` in about so many `tasks`, halving its longer side each time.
    fn multiply_in(self, tasks: usize, a: Matrix, b: Matrix) {
        let [m, n] = self.shape;
        let (axis, len) = if m >= n { (0, m) } else { (1, n) };
        if tasks <= 1 || len < 32 || m * n * a.shape[1] < SERIAL_WORK {
            return self.multiply(a, b, 1.0, false);
        }
        let at = (len / 2).next_multiple_of(16);
        let (head, tail) = self.split(axis, at);
        let half = |block: Self, range: Range<usize>| match axis {
            0 => block.multiply_in(tasks.div_ceil(2), a.slice(0, range), b),
            _ => block.multiply_in(tasks.div_ceil(2), a, b.slice(1, range)),
        };
        rayon::join(|| half(head, 0..at), || half(tail, at..len));
    }
}

pub(crate) fn batched(a: &Operand, b: &Operand, out: &mut [f32], dims: &[usize]) {
    let (batch, &[m, n]) = dims.split_last_chunk().expect("a product has two dimensions");
    let k = a.dims[a.dims.len() - 1];
    let tasks = (2 * rayon::current_num_threads()).div_ceil(batch.iter().product());
    let operands = [(a, [m, k]), (b, [k, n])]
        .map(|(each, shape)| (each.data, shape, each.broadcast_strides(dims.len())));
    out.par_chunks_mut(m * n).enumerate().for_each(|(index, out)| {
        let [a, b] = operands.each_ref().map(|(data, shape, strides)| {
            let (outer, inner) = strides.split_at(batch.len());
            Matrix::new(&data[offset(index, batch, outer)..], *shape, [inner[0], inner[1]])
        });
        Block::new(out, n).multiply_in(tasks, a, b);
    });
}
