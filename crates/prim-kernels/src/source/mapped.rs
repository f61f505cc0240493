//! What a closure makes of its columns.

use super::{Column, Source, Strayed, each};
use crate::Plain;
use crate::closure::Closure;
use core::marker::PhantomData;
use simt::Global;

/// The most columns that a closure reads.
pub const COLUMNS: usize = 4;

/// The results of `F`, as items of type `T`, which has their size. With `APPLIES` off it gives the
/// closure's arguments instead, for a kernel that applies the closure itself.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Mapped<F: Closure, T = <F as Closure>::Output, const APPLIES: bool = true> {
    columns: [Column; COLUMNS],
    start: usize,
    len: usize,
    closure: F,
    item: PhantomData<T>,
}

// SAFETY: it only reads, and whoever made it vouched for the memory.
unsafe impl<F: Closure, T, const APPLIES: bool> Sync for Mapped<F, T, APPLIES> {}

impl<F: Closure, T, const APPLIES: bool> Mapped<F, T, APPLIES> {
    /// # Safety
    /// For as long as the result is read, there must be a column of `len` aligned items for each
    /// of the closure's fields, and the closure must be bound to the same device.
    pub unsafe fn new(columns: [Column; COLUMNS], len: usize, closure: F) -> Self {
        Self { columns, start: 0, len, closure, item: PhantomData }
    }

    /// The same items as another type of their size.
    pub fn cast<U: Plain>(self) -> Mapped<F, U, APPLIES> {
        let Self { columns, start, len, closure, .. } = self;
        Mapped { columns, start, len, closure, item: PhantomData }
    }
}

impl<F: Closure, T: Plain, const APPLIES: bool> Source for Mapped<F, T, APPLIES> {
    type Item = T;
    const IS_COMPUTED: bool = true;

    #[inline(always)]
    fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        debug_assert!(start <= self.len && len <= self.len - start);
        Self { start: self.start + start, len, ..self }
    }

    #[inline(always)]
    fn stored(self) -> Global<T> {
        Global::EMPTY
    }

    #[inline(always)]
    fn prefetch(self) {
        for at in 0..F::FIELDS.len() {
            // SAFETY: the contract of `new`.
            unsafe { self.columns[at].prefetch(self.start, self.len, F::FIELDS[at].size()) };
        }
    }

    #[inline(always)]
    fn dense(mut self) -> Option<Self> {
        if const { size_of::<F::Input>() > size_of::<u64>() || size_of::<T>() > size_of::<u64>() } {
            return None;
        }
        for at in 0..F::FIELDS.len() {
            self.columns[at] = self.columns[at].dense(F::FIELDS[at].size())?;
        }
        Some(self)
    }

    #[inline(always)]
    fn read_each<const N: usize>(self, first: usize, distances: [u32; N]) -> [T; N] {
        debug_assert!(distances.iter().all(|&distance| first + (distance as usize) < self.len));
        let strayed = Strayed::new(false);
        // SAFETY: the contract of `new`, and a kernel reads only items that exist.
        let inputs = unsafe { F::read(&self.columns, self.start + first, distances, &strayed) };
        let items = each(
            #[inline(always)]
            |at| match APPLIES {
                true => recast(self.closure.apply(inputs[at], &strayed)),
                false => recast(inputs[at]),
            },
        );
        self.closure.report(&strayed);
        items
    }
}

/// The same bytes as another type of their size.
#[inline(always)]
pub(crate) fn recast<A: Plain, B: Plain>(item: A) -> B {
    assert!(size_of::<A>() == size_of::<B>());
    // SAFETY: the sizes agree, an `A` has no padding, and any bytes are a valid `B`.
    unsafe { core::mem::transmute_copy(&item) }
}
