//! Shadow cells that are as coarse as the accesses allow, and so always exact to the byte.

use core::iter;
use core::ops::Range;
use std::vec::Vec;

pub(super) const PAGE_BYTES: usize = 1024;

/// One cell for every `1 << shift` bytes of a page, or none while the page is untouched.
#[derive(Clone)]
pub(super) struct Page<C> {
    cells: Vec<C>,
    shift: u32,
}

impl<C> Default for Page<C> {
    fn default() -> Self {
        Self { cells: Vec::new(), shift: usize::BITS - 1 }
    }
}

impl<C: Copy + Default> Page<C> {
    /// The cells that overlap `bytes`, each with the first of those bytes that it covers.
    #[inline(always)]
    pub(super) fn overlapping(&self, bytes: Range<usize>) -> impl Iterator<Item = (usize, &C)> {
        let (first, last) = (bytes.start >> self.shift, (bytes.end - 1) >> self.shift);
        let cells = self.cells.get(first..last + 1).unwrap_or_default();
        (first..).zip(cells).map(move |(index, cell)| (bytes.start.max(index << self.shift), cell))
    }

    /// The cell that covers exactly `len` bytes from `start`, if one does.
    #[inline(always)]
    pub(super) fn single(&mut self, start: usize, len: usize) -> Option<&mut C> {
        let fits = len == 1 << self.shift && start & (len - 1) == 0;
        self.cells.get_mut(start >> self.shift).filter(|_| fits)
    }

    /// The cells that cover exactly `bytes`, each with its first byte.
    #[inline(always)]
    pub(super) fn exactly(&mut self, bytes: Range<usize>) -> impl Iterator<Item = (usize, &mut C)> {
        let needed = (bytes.start | bytes.end | crate::VECTOR_BYTES).trailing_zeros();
        if needed < self.shift {
            self.refine(needed);
        }
        let shift = self.shift;
        let cells = &mut self.cells[bytes.start >> shift..bytes.end >> shift];
        cells
            .iter_mut()
            .enumerate()
            .map(move |(index, cell)| (bytes.start + (index << shift), cell))
    }

    #[cold]
    fn refine(&mut self, shift: u32) {
        let mut cells = Vec::with_capacity(PAGE_BYTES >> shift);
        for &cell in &self.cells {
            cells.extend(iter::repeat_n(cell, 1 << (self.shift - shift)));
        }
        cells.resize(PAGE_BYTES >> shift, C::default());
        *self = Self { cells, shift };
    }

    pub(super) fn is_untouched(&self) -> bool {
        self.cells.is_empty()
    }

    /// Forgets every access. The cells stay, since the next block will want the same ones.
    pub(super) fn clear(&mut self) {
        self.cells.fill(C::default());
    }
}

/// Splits `len` bytes from `start` into page numbers and ranges within those pages.
#[inline(always)]
pub(super) fn split(mut start: usize, len: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let end = start + len;
    iter::from_fn(move || {
        (start < end).then(|| {
            let (page, first) = (start / PAGE_BYTES, start % PAGE_BYTES);
            let len = (end - start).min(PAGE_BYTES - first);
            start += len;
            (page, first..first + len)
        })
    })
}
