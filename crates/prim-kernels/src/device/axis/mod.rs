//! Reductions and scans along an axis that is not the last, with no transpose.
//!
//! Neighbouring threads take neighbouring columns, so they read whole cache lines. A column is cut into
//! *leaves* of a few rows, and those are grouped by fixed counts, level above level. The shape decides
//! only who works on what: a column's bits depend on that column alone.

pub mod reduce;
pub mod scan;

/// The shape `[slabs][len][stride]` of row-major items. Each of the `slabs * stride` *columns* has `len`
/// items, `stride` apart.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Axis {
    /// The product of the axes before it.
    pub slabs: usize,
    /// Its length, which is not 0.
    pub len: usize,
    /// The product of the axes after it, which is not 0.
    pub stride: usize,
}

/// Some consecutive rows of a column.
#[derive(Clone, Copy)]
struct Part {
    slab: usize,
    /// Its number among the column's parts.
    index: usize,
    column: usize,
}

impl Axis {
    /// How many items there are.
    #[inline(always)]
    pub fn items(self) -> usize {
        self.slabs * self.len * self.stride
    }

    /// The shape of the totals of each so many `rows`.
    #[inline(always)]
    pub fn in_groups_of(self, rows: usize) -> Self {
        Self { len: self.len.div_ceil(rows), ..self }
    }

    /// The coordinates of the item at `index`.
    #[inline(always)]
    fn locate(self, index: usize) -> Part {
        let row = index / self.stride;
        let slab = row / self.len;
        Part { slab, index: row - slab * self.len, column: index - row * self.stride }
    }

    /// Where `row` of the column of `part` is.
    #[inline(always)]
    fn place(self, part: Part, row: usize) -> usize {
        (part.slab * self.len + row) * self.stride + part.column
    }
}

/// Visits `rows` rows in order, with many `read`s in flight. Only a kernel that `is_lean` has the
/// registers for a third size of batch, which short columns need.
#[inline(always)]
fn for_each_row<T: Copy>(
    rows: u32,
    is_lean: bool,
    read: impl Fn(u32) -> T,
    mut visit: impl FnMut(T, u32),
) {
    let mut row = 0;
    while size_of::<T>() <= 8 && row + 16 <= rows {
        row = batch::<T, 16>(row, 16, &read, &mut visit);
    }
    while (is_lean || size_of::<T>() > 8) && size_of::<T>() <= 16 && row + 8 <= rows {
        row = batch::<T, 8>(row, 8, &read, &mut visit);
    }
    in_short_batches(rows, row, read, visit);
}

/// [`for_each_row`] from `row` on, for few rows.
#[inline(always)]
fn in_short_batches<T: Copy>(
    rows: u32,
    mut row: u32,
    read: impl Fn(u32) -> T,
    mut visit: impl FnMut(T, u32),
) {
    while row < rows {
        row = batch::<T, 4>(simt::rolled(row), rows - row, &read, &mut visit);
    }
}

/// Visits up to `N` of the `present` rows from `first` on, and returns the next row.
#[inline(always)]
fn batch<T: Copy, const N: usize>(
    first: u32,
    present: u32,
    read: impl Fn(u32) -> T,
    mut visit: impl FnMut(T, u32),
) -> u32 {
    // Past the end it repeats the last row, so that no branch keeps the loads apart.
    let loaded: [T; N] = core::array::from_fn(|at| read(first + (at as u32).min(present - 1)));
    for at in 0..N {
        if (at as u32) < present {
            visit(loaded[at], first + at as u32);
        }
    }
    first + N as u32
}
