//! Two ways to multiply slices in workgroup memory. Each is a thread's share of the tile's sums.

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
use prim_kernels::closure::Math;
use simt::matrix::{self, Format, Operand};
use simt::{AnyBits, Shared};

use crate::RUN;
use crate::config::{self, ProductConfig, Size};
use crate::data::{Access, Data, Kind};

/// The items that part a slab's rows, which keeps them in different banks.
const SLAB_PADDING: usize = 4;

/// So many threads give each of a compute unit's schedulers a wave.
pub(super) const ROUND_OF_WAVES: usize = 4 * matrix::THREADS;

pub(crate) trait Core {
    const CONFIG: ProductConfig;
    const THREADS: usize;
    /// Whether slices have a line for each depth, however the operands lie in memory.
    const ALWAYS_TRANSPOSES: bool;
    /// Whether the engine launches it on this target. If not, its kernel is left empty.
    const IS_USED: bool = true;
    /// Whether waves that share a scheduler copy at different times, so that one always multiplies.
    const TAKES_TURNS: bool = false;
    const ZERO: Self;

    /// The items that part a slice's lines, which keeps them in different banks.
    const PADDING: usize = simt::VECTOR_BYTES / size_of::<Self::Item>();
    const SLAB_PITCH: usize = Self::CONFIG.columns + SLAB_PADDING;
    /// The tile leaves in slabs of this many rows: whole if it fits, which frees the sums' registers.
    const SLAB: usize = match Self::CONFIG.rows * Self::SLAB_PITCH * size_of::<f32>() {
        bytes if bytes <= simt::target::SHARED_BYTES => Self::CONFIG.rows,
        _ => Self::CONFIG.rows / 2,
    };

    type Item: AnyBits;

    /// Whether elements of this kind are items as they are.
    fn holds(kind: Kind) -> bool;

    fn read(data: &Data, access: Access) -> [Self::Item; RUN];

    /// Where a row's element at a depth is, in a slice of so many `rows`.
    #[inline(always)]
    fn index(rows: usize, is_transposed: bool, [row, k]: [usize; 2]) -> usize {
        match is_transposed {
            true => k * (rows + Self::PADDING) + row,
            false => row * (Self::CONFIG.depth + Self::PADDING) + k,
        }
    }

    /// Adds the product of the `step`th slices, counted from 1.
    fn multiply_add(
        &mut self,
        slices: [Shared<Self::Item>; 2],
        are_transposed: [bool; 2],
        kind: Kind,
        step: u32,
    );

    /// Writes the sums that lie in the tile's `part`th slab.
    fn spill(&self, part: usize, slab: Shared<f32>);
}

/// Fused multiply-adds in `f32`, on `M` by `N` sums.
pub(crate) struct Fused<const SIZE: usize, const M: usize, const N: usize> {
    sums: [[f32; N]; M],
    /// The small tile sets its sums aside now and then, so that a long one keeps its digits.
    earlier: [[f32; N]; M],
}

impl<const SIZE: usize, const M: usize, const N: usize> Fused<SIZE, M, N> {
    const TERMS_PER_SUM: usize = 256;
    const ABREAST: usize = Self::CONFIG.columns / N;

    /// This thread's first row, and the first of its `nth` four columns.
    #[inline(always)]
    fn corner(nth: usize) -> [usize; 2] {
        let thread = simt::thread_index();
        [thread / Self::ABREAST * M, (nth * Self::ABREAST + thread % Self::ABREAST) * 4]
    }
}

impl<const SIZE: usize, const M: usize, const N: usize> Core for Fused<SIZE, M, N> {
    const CONFIG: ProductConfig = config::product(Size::ALL[SIZE], size_of::<f32>());
    const THREADS: usize = Self::CONFIG.rows / M * Self::ABREAST;
    const ALWAYS_TRANSPOSES: bool = true;
    const ZERO: Self = Self { sums: [[0.0; N]; M], earlier: [[0.0; N]; M] };

    type Item = f32;

    #[inline(always)]
    fn holds(kind: Kind) -> bool {
        kind == Kind::F32
    }

    #[inline(always)]
    fn read(data: &Data, access: Access) -> [f32; RUN] {
        data.read(access)
    }

    #[inline(always)]
    fn multiply_add(&mut self, [a, b]: [Shared<f32>; 2], _: [bool; 2], _: Kind, step: u32) {
        let ProductConfig { rows, columns, depth, .. } = Self::CONFIG;
        for k in 0..depth {
            let left: [f32; M] = a.read_array(Self::index(rows, true, [Self::corner(0)[0], k]));
            for four in 0..N / 4 {
                let right: [f32; 4] =
                    b.read_array(Self::index(columns, true, [Self::corner(four)[1], k]));
                for row in 0..M {
                    for column in 0..4 {
                        let sum = &mut self.sums[row][4 * four + column];
                        *sum = left[row].mul_add(right[column], *sum);
                    }
                }
            }
        }
        if SIZE == Size::Small as usize && step.is_multiple_of((Self::TERMS_PER_SUM / depth) as u32)
        {
            for row in 0..M {
                for column in 0..N {
                    self.earlier[row][column] += core::mem::take(&mut self.sums[row][column]);
                }
            }
        }
    }

    #[inline(always)]
    fn spill(&self, part: usize, slab: Shared<f32>) {
        let top = Self::corner(0)[0];
        if top / Self::SLAB != part {
            return;
        }
        for row in 0..M {
            for four in 0..N / 4 {
                let sum = |at| self.sums[row][4 * four + at] + self.earlier[row][4 * four + at];
                let start = (top % Self::SLAB + row) * Self::SLAB_PITCH + Self::corner(four)[1];
                slab.write_array(start, [sum(0), sum(1), sum(2), sum(3)]);
            }
        }
    }
}

/// Matrix instructions on 16-bit elements. Each group of threads has `M` by `N` of their tiles.
pub(crate) struct Tiled<const SIZE: usize, const M: usize, const N: usize>([[matrix::Sums; N]; M]);

impl<const SIZE: usize, const M: usize, const N: usize> Tiled<SIZE, M, N> {
    const ABREAST: usize = Self::CONFIG.columns / Self::CONFIG.part_columns;

    /// The first row and column of this thread's group.
    #[inline(always)]
    fn corner() -> [usize; 2] {
        let group = simt::thread_index() / matrix::THREADS;
        let ProductConfig { part_rows, part_columns, .. } = Self::CONFIG;
        [group / Self::ABREAST * part_rows, group % Self::ABREAST * part_columns]
    }

    #[inline(always)]
    fn multiply_add_as(&mut self, slices: [Shared<u16>; 2], transposed: [bool; 2], format: Format) {
        let ProductConfig { rows, columns, depth, .. } = Self::CONFIG;
        let part = |side: usize, k: usize| {
            let line = if transposed[side] { [rows, columns][side] } else { depth };
            let whole = Operand::new(slices[side], line + Self::PADDING, transposed[side]);
            whole.at(Self::corner()[side], k * matrix::DEPTH)
        };
        for k in 0..depth / matrix::DEPTH {
            matrix::multiply_add(&mut self.0, part(0, k), part(1, k), format);
        }
    }
}

impl<const SIZE: usize, const M: usize, const N: usize> Core for Tiled<SIZE, M, N> {
    const CONFIG: ProductConfig = config::product(Size::ALL[SIZE], size_of::<u16>());
    const THREADS: usize =
        Self::CONFIG.rows / Self::CONFIG.part_rows * Self::ABREAST * matrix::THREADS;
    const ALWAYS_TRANSPOSES: bool = false;
    const IS_USED: bool = crate::USES_MATRIX_INSTRUCTIONS;
    const TAKES_TURNS: bool = Self::THREADS > ROUND_OF_WAVES && Self::CONFIG.stages > 2;
    const ZERO: Self = Self([[[0.0; 4]; N]; M]);

    type Item = u16;

    #[inline(always)]
    fn holds(_: Kind) -> bool {
        true
    }

    #[inline(always)]
    fn read(data: &Data, access: Access) -> [u16; RUN] {
        data.load(access)
    }

    #[inline(always)]
    fn multiply_add(&mut self, slices: [Shared<u16>; 2], are: [bool; 2], kind: Kind, _: u32) {
        // One branch for the whole step, so that its reads can be moved ahead of its products.
        macro_rules! with_constant_orientation {
            ($format:expr) => {
                match are {
                    [false, false] => self.multiply_add_as(slices, [false, false], $format),
                    [false, true] => self.multiply_add_as(slices, [false, true], $format),
                    [true, false] => self.multiply_add_as(slices, [true, false], $format),
                    [true, true] => self.multiply_add_as(slices, [true, true], $format),
                }
            };
        }
        match kind.format() {
            Format::F16 => with_constant_orientation!(Format::F16),
            _ => with_constant_orientation!(Format::Bf16),
        }
    }

    #[inline(always)]
    fn spill(&self, part: usize, slab: Shared<f32>) {
        let [top, left] = Self::corner();
        if top / Self::SLAB != part {
            return;
        }
        for down in 0..M {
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
