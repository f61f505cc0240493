//! Searches of sorted data.

use crate::error::{expect_index, expect_len};
use crate::input::{Input, as_slices};
use crate::route::Route;
use crate::{Call, Error, Index, Result, SortOrder, cpu, gpu};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::bits::Bits;
use prim_kernels::device::bounds::Bound;
use prim_kernels::instance::HasOrder;

/// What is searched: one sorted table, which a buffer or slice converts into, or one for each row of
/// the needles.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Tables<'a, T> {
    items: Slice<'a, T>,
    rows: usize,
}

impl<'a, T: Pod> Tables<'a, T> {
    /// So many equal `rows`, each sorted by itself. The needles are as many equal rows, of any length,
    /// and each is searched for in the same row here. Positions count from the start of the row.
    ///
    /// ```
    /// use prim::{Order, Tables};
    /// # let queue = offload::Device::best()?.queue()?;
    /// let cumulative = queue.upload(&[0.1f32, 0.6, 1.0, 0.7, 0.8, 1.0])?;
    /// let (draws, mut picks) = (queue.upload(&[0.5f32, 0.5])?, queue.alloc::<u32>(2)?);
    /// prim::upper_bound(&queue, Tables::rows(&cumulative, 2), &draws, &mut picks, Order::ASCENDING)?;
    /// assert_eq!(queue.download(&picks)?, [1, 0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn rows(sorted: impl Into<Slice<'a, T>>, rows: usize) -> Self {
        Self { items: sorted.into(), rows }
    }

    fn cast<U: Pod>(self) -> Result<Tables<'a, U>> {
        Ok(Tables { items: self.items.cast()?, rows: self.rows })
    }

    /// The length of each row of an `argument` of `len` items.
    fn row_len(self, argument: &'static str, len: usize) -> Result<usize> {
        match len.is_multiple_of(self.rows) {
            true => Ok(len.checked_div(self.rows).unwrap_or(0)),
            false => Err(Error::UnequalRows { argument, len, rows: self.rows }),
        }
    }

    fn expect_index<I: Index>(self) -> Result<()> {
        let len = self.row_len("sorted", self.items.len())?;
        expect_index::<I>(len, len)
    }
}

impl<'a, T: Pod, S: Into<Slice<'a, T>>> From<S> for Tables<'a, T> {
    fn from(sorted: S) -> Self {
        Self::rows(sorted, 1)
    }
}

/// For each needle, the first position at which inserting it would keep `sorted` in order.
///
/// A length held on the device is that of the needles, and a [second](Call::second_len) that of a
/// single table. If `sorted` is not in order, each answer is some position from 0 to its length.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let (sorted, needles) = (queue.upload(&[2, 5, 5, 8])?, queue.upload(&[5, 9, 0])?);
/// let mut positions = queue.alloc::<u32>(3)?;
/// prim::lower_bound(&queue, &sorted, &needles, &mut positions, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&positions)?, [1, 4, 0]);
/// prim::upper_bound(&queue, &sorted, &needles, &mut positions, prim::Order::ASCENDING)?;
/// assert_eq!(queue.download(&positions)?, [3, 4, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn lower_bound<'a, T: Pod, I: Index>(
    call: impl Into<Call<'a>>,
    sorted: impl Into<Tables<'a, T>>,
    needles: impl Input<T>,
    positions: impl Into<SliceMut<'a, I>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    let mut call = call.into();
    let second = call.take_second();
    as_slices!(call: needles);
    let (sorted, needles) = (sorted.into().cast()?, needles.cast()?);
    sorted.expect_index::<I>()?;
    let positions = positions.into().cast::<I::Unsigned>()?;
    let order = order.kernel(call.access())?;
    run(call, (sorted, second), needles, positions, Bound::Lower, order)
}

/// Like [`lower_bound`], but the last such position.
pub fn upper_bound<'a, T: Pod, I: Index>(
    call: impl Into<Call<'a>>,
    sorted: impl Into<Tables<'a, T>>,
    needles: impl Input<T>,
    positions: impl Into<SliceMut<'a, I>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    let mut call = call.into();
    let second = call.take_second();
    as_slices!(call: needles);
    let (sorted, needles) = (sorted.into().cast()?, needles.cast()?);
    sorted.expect_index::<I>()?;
    let positions = positions.into().cast::<I::Unsigned>()?;
    let order = order.kernel(call.access())?;
    run(call, (sorted, second), needles, positions, Bound::Upper, order)
}

/// Like [`lower_bound`], but 1 if `sorted` has an item equal to the needle, and otherwise 0.
pub fn binary_search<'a, T: Pod>(
    call: impl Into<Call<'a>>,
    sorted: impl Into<Tables<'a, T>>,
    needles: impl Input<T>,
    found: impl Into<SliceMut<'a, u8>>,
    order: impl SortOrder<T>,
) -> Result<()> {
    let mut call = call.into();
    let second = call.take_second();
    as_slices!(call: needles);
    let (sorted, needles) = (sorted.into().cast()?, needles.cast()?);
    let order = order.kernel(call.access())?;
    run(call, (sorted, second), needles, found.into(), Bound::Presence, order)
}

fn run<C: HasOrder, A: Bits>(
    call: Call<'_>,
    (sorted, second): (Tables<'_, C::Item>, Call<'_>),
    needles: Slice<'_, C::Item>,
    answers: SliceMut<'_, A>,
    bound: Bound,
    comparator: C,
) -> Result<()> {
    let queue = call.queue;
    let name = if bound == Bound::Presence { "found" } else { "positions" };
    expect_len(name, answers.len(), needles.len())?;
    let table_len = sorted.row_len("sorted", sorted.items.len())?;
    let row_len = sorted.row_len("needles", needles.len())?.max(1);
    if sorted.rows != 1 && second.len.is_some() {
        return Err(Error::NoSecondInput);
    }
    match call.route(needles.len())? {
        Route::Gpu(call) => {
            let (tables, rows) = (
                (queue.global(sorted.items)?, table_len, gpu::length(&second)?),
                (queue.global(needles)?, row_len),
            );
            gpu::bounds(call, tables, rows, queue.global_mut(answers)?, bound, comparator)
        }
        Route::Cpu(host) => {
            let items = second.host_items(sorted.items)?;
            let (tables, rows) =
                ((items, table_len.min(items.len())), (host.items(needles)?, row_len));
            cpu::bounds(tables, rows, queue.host_mut(answers)?, bound, comparator);
            Ok(())
        }
        Route::Measured => Ok(()),
    }
}
