//! Two ways to multiply slices in workgroup memory. Each is a thread's share of the tile's sums.

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
use prim_kernels::closure::Math;
use simt::Shared;
use simt::matrix::{self, Format, Operand};

use crate::RUN;
use crate::data::{Access, Data, Kind};

pub(crate) trait Core {
    /// The tile's side.
    const TILE: usize;
    /// The depth of a slice.
    const DEPTH: usize;
    /// A slice's size, with the padding that keeps its lines in different banks.
    const SLICE_ITEMS: usize;
    /// The tile leaves in slabs of this many rows: whole if it fits, which frees the sums' registers.
    const SLAB: usize = match Self::TILE * Self::SLAB_PITCH * size_of::<f32>() {
        bytes if bytes <= simt::target::SHARED_BYTES => Self::TILE,
        _ => Self::TILE / 2,
    };
    const SLAB_PITCH: usize = Self::TILE + 4;
    /// Whether the engine launches it on this target. If not, its kernel is left empty.
    const IS_USED: bool = true;
    const ZERO: Self;

    type Item: Copy;
    type Run: Copy;

    fn fetch(data: &Data, access: Access) -> Self::Run;

    /// Puts a run in a slice, from a row and a depth on.
    fn stash(slice: Shared<Self::Item>, start: [usize; 2], along_rows: bool, run: Self::Run);

    /// Adds the product of the `step`th slices, counted from 1.
    fn multiply_add(
        &mut self,
        slices: [Shared<Self::Item>; 2],
        along_rows: [bool; 2],
        kind: Kind,
        step: u32,
    );

    /// Writes the sums that lie in the tile's `part`th slab.
    fn spill(&self, part: usize, slab: Shared<f32>);
}

/// Fused multiply-adds in `f32`, on `N` by `N` sums. Threads form a square of 16.
pub(crate) struct Fused<const N: usize> {
    sums: [[f32; N]; N],
    /// The small tile sets its sums aside now and then, so that a long one keeps its digits.
    earlier: [[f32; N]; N],
}

impl<const N: usize> Fused<N> {
    const STEPS_PER_SUM: u32 = 8;

    /// This thread's first row, and its first column. Each four columns are 64 after those before.
    #[inline(always)]
    fn corner() -> [usize; 2] {
        [simt::thread_index() / 16 * N, simt::thread_index() % 16 * 4]
    }
}

impl<const N: usize> Core for Fused<N> {
    const TILE: usize = 16 * N;
    const DEPTH: usize = 128 / N;
    const SLICE_ITEMS: usize = Self::DEPTH * Self::SLAB_PITCH;
    const ZERO: Self = Self { sums: [[0.0; N]; N], earlier: [[0.0; N]; N] };

    type Item = f32;
    type Run = [f32; RUN];

    #[inline(always)]
    fn fetch(data: &Data, access: Access) -> [f32; RUN] {
        data.read(access)
    }

    #[inline(always)]
    fn stash(slice: Shared<f32>, [row, k]: [usize; 2], along_rows: bool, run: [f32; RUN]) {
        if along_rows {
            return slice.write_array(k * Self::SLAB_PITCH + row, run);
        }
        for at in 0..RUN {
            slice.write((k + at) * Self::SLAB_PITCH + row, run[at]);
        }
    }

    #[inline(always)]
    fn multiply_add(&mut self, [a, b]: [Shared<f32>; 2], _: [bool; 2], _: Kind, step: u32) {
        let [top, left] = Self::corner();
        for k in 0..Self::DEPTH {
            let rows: [f32; N] = a.read_array(k * Self::SLAB_PITCH + top);
            for four in 0..N / 4 {
                let columns: [f32; 4] = b.read_array(k * Self::SLAB_PITCH + left + 64 * four);
                for row in 0..N {
                    for column in 0..4 {
                        let sum = &mut self.sums[row][4 * four + column];
                        *sum = rows[row].mul_add(columns[column], *sum);
                    }
                }
            }
        }
        if N == 4 && step.is_multiple_of(Self::STEPS_PER_SUM) {
            for row in 0..N {
                for column in 0..N {
                    self.earlier[row][column] += core::mem::take(&mut self.sums[row][column]);
                }
            }
        }
    }

    #[inline(always)]
    fn spill(&self, part: usize, slab: Shared<f32>) {
        let [top, left] = Self::corner();
        if top / Self::SLAB != part {
            return;
        }
        for row in 0..N {
            for four in 0..N / 4 {
                let sum = |at| self.sums[row][4 * four + at] + self.earlier[row][4 * four + at];
                let start = (top % Self::SLAB + row) * Self::SLAB_PITCH + left + 64 * four;
                slab.write_array(start, [sum(0), sum(1), sum(2), sum(3)]);
            }
        }
    }
}

/// Matrix instructions on 16-bit elements. The block is 2 by 4 groups, each of which has `N` by `N`
/// of the instruction's tiles.
pub(crate) struct Tiled<const N: usize>([[matrix::Sums; N]; N]);

impl<const N: usize> Tiled<N> {
    /// The first row and column of this thread's group.
    #[inline(always)]
    fn corner() -> [usize; 2] {
        let group = simt::thread_index() / matrix::THREADS;
        [group / 4 * N * matrix::ROWS, group % 4 * N * matrix::COLUMNS]
    }

    #[inline(always)]
    fn operand(slice: Shared<u32>, along_rows: bool) -> Operand {
        let pitch = RUN + if along_rows { Self::TILE } else { Self::DEPTH };
        Operand::new(slice.cast(), pitch, along_rows)
    }
}

impl<const N: usize> Core for Tiled<N> {
    const TILE: usize = 2 * N * matrix::ROWS;
    const DEPTH: usize = 128 / N;
    const SLICE_ITEMS: usize = Self::TILE * (Self::DEPTH + RUN) / 2;
    const IS_USED: bool = matrix::IS_NATIVE || simt::target::is("sim");
    const ZERO: Self = Self([[[0.0; 4]; N]; N]);

    type Item = u32;
    type Run = [u32; RUN / 2];

    #[inline(always)]
    fn fetch(data: &Data, access: Access) -> Self::Run {
        data.read_pairs(access)
    }

    #[inline(always)]
    fn stash(slice: Shared<u32>, [row, k]: [usize; 2], along_rows: bool, run: Self::Run) {
        slice.write_array(Self::operand(slice, along_rows).index(row, k) / 2, run);
    }

    #[inline(always)]
    fn multiply_add(
        &mut self,
        slices: [Shared<u32>; 2],
        along_rows: [bool; 2],
        kind: Kind,
        _: u32,
    ) {
        let (corner, format) =
            (Self::corner(), if kind == Kind::F16 { Format::F16 } else { Format::Bf16 });
        for k in 0..Self::DEPTH / matrix::DEPTH {
            let part = |side: usize| {
                Self::operand(slices[side], along_rows[side]).at(corner[side], k * matrix::DEPTH)
            };
            matrix::multiply_add(&mut self.0, part(0), part(1), format);
        }
    }

    #[inline(always)]
    fn spill(&self, part: usize, slab: Shared<f32>) {
        let [top, left] = Self::corner();
        if top / Self::SLAB != part {
            return;
        }
        for down in 0..N {
            for across in 0..N {
                for at in 0..4 {
                    let [row, column] = matrix::position(at);
                    let row = top % Self::SLAB + down * matrix::ROWS + row;
                    let column = left + across * matrix::COLUMNS + column;
                    slab.write(row * Self::SLAB_PITCH + column, self.0[down][across][at]);
                }
            }
        }
    }
}
