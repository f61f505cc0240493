//! Products of small matrices of 16-bit floats in workgroup memory, summed in `f32`.
//!
//! Each [`THREADS`] neighbouring threads of a block make one product together, and must reach the
//! same call with the same operands. From sm_80 on it is a matrix instruction. Elsewhere each thread
//! computes its own sums, which is right but slower than a kernel that is written for `f32`.

use crate::{Shared, float};

/// The threads that share a product.
pub const THREADS: usize = 32;
/// The rows of a tile of sums.
pub const ROWS: usize = 16;
/// Its columns.
pub const COLUMNS: usize = 8;
/// The terms that one call adds to each sum.
pub const DEPTH: usize = 16;

/// Whether the target has the instruction.
pub const IS_NATIVE: bool = cfg!(target_arch = "nvptx64") && !crate::target::is("sm_75");

/// A thread's part of a tile of sums. [`position`] says where each lies.
pub type Sums = [f32; 4];

/// What the bits of the elements stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// IEEE half precision.
    F16,
    /// bfloat16.
    Bf16,
}

/// A matrix `[row, depth]`. The right operand's rows are the product's columns.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    items: Shared<u16>,
    start: usize,
    pitch: usize,
    is_transposed: bool,
}

impl Operand {
    /// Rows that are `pitch` items apart, or if `is_transposed` depths that are. Each of those
    /// lines must start at a [vector](crate::VECTOR_BYTES).
    #[inline(always)]
    pub fn new(items: Shared<u16>, pitch: usize, is_transposed: bool) -> Self {
        Self { items, start: 0, pitch, is_transposed }
    }

    /// The part from a row and a depth on, both multiples of 8.
    #[inline(always)]
    pub fn at(self, row: usize, depth: usize) -> Self {
        Self { start: self.index(row, depth), ..self }
    }

    /// Where an element is among the items.
    #[inline(always)]
    pub fn index(self, row: usize, depth: usize) -> usize {
        self.start
            + if self.is_transposed { depth * self.pitch + row } else { row * self.pitch + depth }
    }

    /// Eight terms of a row.
    #[inline(always)]
    fn terms(self, row: usize, depth: usize, format: Format) -> [f32; 8] {
        let bits = match self.is_transposed {
            true => core::array::from_fn(|at| self.items.read(self.index(row, depth + at))),
            false => self.items.read_array(self.index(row, depth)),
        };
        bits.map(|bits| match format {
            Format::F16 => float::f16_to_f32(bits),
            Format::Bf16 => float::bf16_to_f32(bits),
        })
    }
}

/// The row and the column, within a tile, of this thread's sum `at`.
#[inline(always)]
pub fn position(at: usize) -> [usize; 2] {
    let member = crate::thread_index() % THREADS;
    [member / 4 + at / 2 * 8, member % 4 * 2 + at % 2]
}

/// Adds `a · bᵀ`, over [`DEPTH`] terms, to `M` by `N` tiles. `N` is even.
#[inline(always)]
#[track_caller]
pub fn multiply_add<const M: usize, const N: usize>(
    tiles: &mut [[Sums; N]; M],
    a: Operand,
    b: Operand,
    format: Format,
) {
    const { assert!(N.is_multiple_of(2), "tiles come in pairs along the columns") };
    #[cfg(target_arch = "nvptx64")]
    if const { IS_NATIVE } {
        return native::multiply_add(tiles, a, b, format);
    }
    for depth in [0, DEPTH / 2] {
        // This thread's sums lie in two rows and two columns of each tile.
        let left: [_; M] = core::array::from_fn(|down| {
            [0, 2].map(|at| a.terms(down * ROWS + position(at)[0], depth, format))
        });
        for across in 0..N {
            let right = [0, 1].map(|at| b.terms(across * COLUMNS + position(at)[1], depth, format));
            for (tiles, left) in tiles.iter_mut().zip(&left) {
                for (at, sum) in tiles[across].iter_mut().enumerate() {
                    let terms = left[at / 2].iter().zip(&right[at % 2]);
                    *sum = terms.fold(*sum, |sum, (left, right)| sum + left * right);
                }
            }
        }
    }
}

#[cfg(target_arch = "nvptx64")]
#[allow(clippy::needless_range_loop, reason = "constant bounds keep arrays in registers")]
mod native {
    use super::{Format, Operand, ROWS, Sums, THREADS};

    unsafe extern "C" {
        fn simt_load_matrices(line: *const u16, words: &mut [u32; 4]);
        fn simt_load_matrices_transposed(line: *const u16, words: &mut [u32; 4]);
        safe fn simt_multiply_f16(sums: &mut Sums, a: &[u32; 4], b0: u32, b1: u32);
        safe fn simt_multiply_bf16(sums: &mut Sums, a: &[u32; 4], b0: u32, b1: u32);
    }

    /// `wanted` times 16 rows, each as four squares of 8, in the order in which the instruction takes
    /// its registers: the left operand's down the rows first, and the right one's along the depth.
    #[inline(always)]
    fn load<const COUNT: usize>(
        operand: Operand,
        wanted: usize,
        is_left: bool,
    ) -> [[u32; 4]; COUNT] {
        let member = crate::thread_index() % THREADS;
        let (first, then) = (member / 8 % 2 * 8, member / 16 * 8);
        let square = if is_left { operand.index(first, then) } else { operand.index(then, first) };
        let line = |at: usize| {
            let rows = operand.index(at * ROWS, 0) - operand.start;
            operand.items.locate(square + rows + member % 8 * operand.pitch, 8)
        };
        let mut words = [[0; 4]; COUNT];
        for at in 0..wanted {
            // SAFETY: each thread names an aligned line of 8 items, for which the launch vouches.
            unsafe {
                match operand.is_transposed {
                    true => simt_load_matrices_transposed(line(at), &mut words[at]),
                    false => simt_load_matrices(line(at), &mut words[at]),
                }
            }
        }
        words
    }

    #[inline(always)]
    pub(super) fn multiply_add<const M: usize, const N: usize>(
        tiles: &mut [[Sums; N]; M],
        a: Operand,
        b: Operand,
        format: Format,
    ) {
        let (a, b) = (load::<M>(a, M, true), load::<N>(b, N / 2, false));
        macro_rules! each_tile {
            ($multiply:ident) => {
                for down in 0..M {
                    for across in 0..N {
                        let (pair, half) = (b[across / 2], across % 2 * 2);
                        $multiply(&mut tiles[down][across], &a[down], pair[half], pair[half + 1]);
                    }
                }
            };
        }
        match format {
            Format::F16 => each_tile!(simt_multiply_f16),
            Format::Bf16 => each_tile!(simt_multiply_bf16),
        }
    }
}
