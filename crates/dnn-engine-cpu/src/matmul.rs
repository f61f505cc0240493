//! Matrix products, on the `gemm` crate.

use std::marker::PhantomData;
use std::ops::Range;

use rayon::prelude::*;

use crate::layout::Operand;

/// Multiply-adds below which a product is not worth splitting among threads.
const SERIAL_WORK: usize = 1 << 18;

/// The most terms that are added in f32. A longer sum is taken in slabs, which are added in f64.
const LONGEST_SUM: usize = 2048;
const SLAB: usize = 256;

/// A strided matrix that lies within its slice.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    data: &'a [f32],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    pub(crate) fn new(data: &'a [f32], shape: [usize; 2], strides: [usize; 2]) -> Self {
        let last = || (shape[0] - 1) * strides[0] + (shape[1] - 1) * strides[1];
        assert!(shape.contains(&0) || last() < data.len());
        Self { data, shape, strides }
    }

    pub(crate) fn rows(self) -> usize {
        self.shape[0]
    }

    pub(crate) fn columns(self) -> usize {
        self.shape[1]
    }

    pub(crate) fn get(self, row: usize, column: usize) -> f32 {
        self.data[row * self.strides[0] + column * self.strides[1]]
    }

    pub(crate) fn row(self, row: usize) -> impl Iterator<Item = f64> {
        (0..self.columns()).map(move |column| self.get(row, column).into())
    }

    pub(crate) fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    fn is_finite(self, row: usize) -> bool {
        self.row(row).all(f64::is_finite)
    }

    pub(crate) fn slice(self, axis: usize, range: Range<usize>) -> Self {
        let mut shape = self.shape;
        shape[axis] = range.len();
        Self::new(
            self.data.get(range.start * self.strides[axis]..).unwrap_or_default(),
            shape,
            self.strides,
        )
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

    fn row(&mut self, row: usize) -> &mut [f32] {
        assert!(row < self.shape[0]);
        // SAFETY: the row is among the block's elements, which `&mut self` lends.
        unsafe { std::slice::from_raw_parts_mut(self.first.add(row * self.pitch), self.shape[1]) }
    }

    /// Sets the block to `a · b`, with no more than f32's error for a short sum, and no overflow
    /// unless the result has one.
    pub(crate) fn set_product(&mut self, a: Matrix, b: Matrix) {
        // `gemm` has a single sum for each element of a thin product, and blocks of them otherwise.
        let is_short = a.columns() <= LONGEST_SUM && self.shape.iter().all(|&len| len > 2);
        self.multiply_in_slabs(a, b, if is_short { LONGEST_SUM } else { SLAB });

        let (columns, mut finite_columns) = (b.transposed(), None);
        for row in 0..self.shape[0] {
            let out = self.row(row);
            if out.iter().fold(true, |all, sum| all & sum.is_finite()) || !a.is_finite(row) {
                continue;
            }
            let finite_columns = finite_columns.get_or_insert_with(|| {
                Vec::from_iter((0..b.columns()).filter(|&column| columns.is_finite(column)))
            });
            for &column in finite_columns.iter() {
                if !out[column].is_finite() {
                    let terms = a.row(row).zip(columns.row(column)).map(|(a, b)| a * b);
                    out[column] = terms.sum::<f64>() as f32;
                }
            }
        }
    }

    /// Sets the block to `a · b`, adding `slab` terms at a time in f32 and those sums in f64.
    pub(crate) fn multiply_in_slabs(&mut self, a: Matrix, b: Matrix, slab: usize) {
        let ([rows, columns], depth) = (self.shape, a.columns());
        if depth <= slab {
            return self.multiply(a, b, false);
        }
        let mut totals = vec![0.0; rows * columns];
        for start in (0..depth).step_by(slab) {
            let terms = start..depth.min(start + slab);
            self.multiply(a.slice(1, terms.clone()), b.slice(0, terms), false);
            for (row, totals) in totals.chunks_mut(columns).enumerate() {
                totals
                    .iter_mut()
                    .zip(self.row(row))
                    .for_each(|(total, sum)| *total += f64::from(*sum));
            }
        }
        for (row, totals) in totals.chunks(columns).enumerate() {
            self.row(row).iter_mut().zip(totals).for_each(|(out, &total)| *out = total as f32);
        }
    }

    /// Sets the block to `a · b`, or adds that to it, in f32 on this thread.
    pub(crate) fn multiply(&mut self, a: Matrix, b: Matrix, accumulate: bool) {
        let ([m, k], [depth, n]) = (a.shape, b.shape);
        assert!(k == depth && k > 0 && self.shape == [m, n]);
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
                1.0, 1.0, false, false, false, gemm_common::Parallelism::None,
            );
        };
    }

    /// Sets the block to `a · b` in about so many `tasks`, halving its longer side each time.
    fn multiply_in(mut self, tasks: usize, a: Matrix, b: Matrix) {
        let [m, n] = self.shape;
        let (axis, len) = if m >= n { (0, m) } else { (1, n) };
        if tasks <= 1 || len < 32 || m * n * a.shape[1] < SERIAL_WORK {
            return self.set_product(a, b);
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
    out.par_chunks_mut(m * n).enumerate().for_each(|(index, out)| {
        let [a, b] = [(a, [m, k]), (b, [k, n])].map(|(each, shape)| {
            let (strides, matrix) = each.strides.split_at(each.dims.len() - 2);
            let (mut offset, mut rest) = (0, index);
            for (&all, (own, stride)) in batch.iter().rev().zip(each.dims.iter().zip(strides).rev())
            {
                offset += rest % all / (all / own) * stride;
                rest /= all;
            }
            Matrix::new(&each.data[offset..], shape, [matrix[0], matrix[1]])
        });
        Block::new(out, n).multiply_in(tasks, a, b);
    });
}
