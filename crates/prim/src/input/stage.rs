//! Where a call keeps the lazy inputs that it cannot compute as it reads.

use super::{Bound, Columns, Input};
use crate::op::Access;
use crate::route::Route;
use crate::scratch::{ALIGNMENT, Supply};
use crate::{Call, Error, Result, cpu, gpu};
use bytemuck::Pod;
use offload::{Queue, Scratch, Slice, SliceMut};
use prim_kernels::closure::Closure;
use prim_kernels::source::{self, COLUMNS, Source};
use simt::Global;
use std::cell::{Cell, RefCell};

/// Turns `call` into a [`Call`] and each named input into a slice, through scratch if it is lazy.
/// A length held on the device must cover those inputs.
macro_rules! as_slices {
    ($call:ident: $($input:ident),*) => {
        let stage = $crate::input::Stage::new($call.into());
        $(let $input = stage.slice($input)?;)*
        let $call = stage.call();
    };
}
pub(crate) use as_slices;

/// The first part of a call's scratch. It must outlive the rest of the call.
#[expect(unnameable_types, reason = "serves `Input` alone")]
pub struct Stage<'a> {
    pub(crate) queue: &'a Queue,
    /// Holds what is left of the scratch.
    call: RefCell<Call<'a>>,
    pooled: RefCell<Vec<Scratch>>,
    /// The bytes that stored inputs need, with room to align them.
    taken: Cell<usize>,
    measured: Option<&'a Cell<usize>>,
}

impl<'a> Stage<'a> {
    #[inline]
    pub(crate) fn new(call: Call<'a>) -> Self {
        let measured = if let Supply::Measure(bytes) = call.scratch { Some(bytes) } else { None };
        let (pooled, taken) = Default::default();
        Self { queue: call.queue, call: RefCell::new(call), pooled, taken, measured }
    }

    pub(crate) fn access(&self) -> Access<'a> {
        self.call.borrow().access()
    }

    /// The rest of the call, once its inputs are ready.
    #[inline]
    pub(crate) fn call(&self) -> Call<'_> {
        self.call.replace(self.without_scratch())
    }

    /// The route of the rest of the call, if that is not a GPU's.
    pub(crate) fn route_if_cpu(&self, capacity: usize) -> Result<Option<Route<'a>>> {
        let route = self.without_scratch().route(capacity)?;
        Ok(Some(route).filter(|route| !matches!(route, Route::Gpu(_))))
    }

    /// The call for a last step that needs no scratch, unless it is only being measured.
    pub(crate) fn unless_measured(&self) -> Option<Call<'a>> {
        self.measured.is_none().then(|| self.without_scratch())
    }

    /// The call, for a step that needs no scratch and comes before any that does.
    pub(crate) fn without_scratch(&self) -> Call<'a> {
        let scratch = self.measured.map_or(Supply::Pool, Supply::Measure);
        let Call { len, second_len, .. } = *self.call.borrow();
        Call { queue: self.queue, len, second_len, scratch }
    }

    /// The items of `input`, in memory.
    #[inline]
    pub(crate) fn slice<'s, T: Pod, I: Input<T> + 's>(&'s self, input: I) -> Result<Slice<'s, T>> {
        self.stored::<T, I>(input.bind(self)?)
    }

    /// [`Self::slice`] of an input that is already bound.
    #[inline]
    pub(crate) fn stored<'s, T: Pod, I: Input<T>>(
        &'s self,
        input: Bound<'s, T, I::Closure>,
    ) -> Result<Slice<'s, T>> {
        if let Bound::Slice(items) = input {
            return Ok(items);
        }
        let room = self.room::<T>(input.len())?;
        if const { I::FORM.is_lazy() } {
            self.write::<T, I>(input, room)?;
        }
        // SAFETY: the room lasts as long as `self`, and scratch is initialised. A call that is
        // only being measured has none, and touches no items.
        Ok(unsafe { Slice::from_raw_parts(self.queue, room.as_ptr(), room.len()) })
    }

    /// Writes `input` to `output`, which is as long.
    pub(crate) fn write<T: Pod, I: Input<T>>(
        &self,
        input: Bound<'_, T, I::Closure>,
        output: Global<T>,
    ) -> Result<()> {
        if const { I::FORM.is_mapped() }
            && let Bound::Mapped(mapped) = input
        {
            return self.write_results(mapped, output.cast());
        }
        self.write_columns(self.columns(input)?, output.cast())
    }

    /// Writes a closure's results to `output`, which is as long, and may be its one column.
    pub(crate) fn write_results<F: Closure>(
        &self,
        input: source::Mapped<F>,
        output: Global<F::Output>,
    ) -> Result<()> {
        match self.without_scratch().route(input.len())? {
            Route::Gpu(call) => gpu::store_results(call, input, output),
            Route::Cpu(host) => {
                // SAFETY: the output is the CPU's, as long as the input, and borrowed to write.
                unsafe { cpu::store_results(input.slice(0, host.len), output) };
                host.finish()
            }
            Route::Measured => Ok(()),
        }
    }

    pub(super) fn write_columns(&self, input: Columns, output: Global<u8>) -> Result<()> {
        let (stride, mut start) = (input.bytes.iter().sum(), 0);
        for (column, bytes) in input.list.into_iter().zip(input.bytes).filter(|part| part.1 != 0) {
            let output = output.skip(start.min(output.len()));
            let copy = ColumnCopy { column, len: input.len, output, bytes, stride };
            match self.without_scratch().route(input.len)? {
                Route::Gpu(call) => gpu::store_column(call, copy)?,
                Route::Cpu(host) => {
                    // SAFETY: the memory is the CPU's, and the output has room for every item.
                    unsafe { cpu::store_column(ColumnCopy { len: host.len, ..copy }) }?
                }
                Route::Measured => {}
            }
            start += bytes;
        }
        Ok(())
    }

    /// The columns of an input that has no closure.
    fn columns<T: Pod, F: Closure>(&self, input: Bound<'_, T, F>) -> Result<Columns> {
        match input {
            Bound::Slice(items) => {
                let column = source::Column::strided(self.queue.global(items)?, 1);
                Ok(Columns::one::<T>(column, items.len()))
            }
            Bound::Columns(columns) => Ok(columns),
            Bound::Mapped(_) => unreachable!("an input's form says whether it has a closure"),
        }
    }

    /// `input` as one column of whole items.
    pub(super) fn column<T: Pod, I: Input<T>>(
        &self,
        input: Bound<'_, T, I::Closure>,
    ) -> Result<Columns> {
        match input {
            Bound::Columns(columns) if columns.is_one() => Ok(columns),
            _ => self.columns::<T, I::Closure>(Bound::Slice(self.stored::<T, I>(input)?)),
        }
    }

    /// What `closure` makes of `input`.
    pub(crate) fn results<I: Input<F::Input>, F: Closure>(
        &self,
        input: I,
        closure: F,
    ) -> Result<source::Mapped<F>> {
        Ok(self.arguments::<I, F, true>(input.bind(self)?, closure)?.cast())
    }

    /// `input` as the arguments of `closure`: a column for each of its fields.
    pub(crate) fn arguments<I: Input<F::Input>, F: Closure, const APPLIES: bool>(
        &self,
        input: Bound<'_, F::Input, I::Closure>,
        closure: F,
    ) -> Result<source::Mapped<F, (), APPLIES>> {
        let mut bytes = [0; COLUMNS];
        bytes.iter_mut().zip(F::FIELDS).for_each(|(bytes, field)| *bytes = field.size());
        let columns = match input {
            Bound::Columns(columns) if columns.bytes == bytes => columns,
            _ => self.split(self.column::<F::Input, I>(input)?, F::FIELDS)?,
        };
        // SAFETY: the fields are those of the input's type, in memory of this queue that stays
        // borrowed for the call.
        Ok(unsafe { source::Mapped::new(columns.list, columns.len, closure) })
    }

    /// One column of packed tuples as a column for each field. A field that is not aligned is copied.
    fn split(&self, whole: Columns, fields: &[std::alloc::Layout]) -> Result<Columns> {
        let (mut columns, mut start) = (whole, 0);
        for (place, field) in fields.iter().enumerate() {
            let mut column = whole.list[0].field(start);
            if !column.address_bits().is_multiple_of(field.align()) {
                let room = self.bytes(whole.len, field.size())?;
                let bytes = [field.size(), 0, 0, 0];
                self.write_columns(Columns { list: [column; COLUMNS], bytes, ..whole }, room)?;
                column = source::Column::strided(room, field.size());
            }
            (columns.list[place], columns.bytes[place]) = (column, field.size());
            start += field.size();
        }
        Ok(columns)
    }

    /// Scratch for `len` items.
    pub(crate) fn spare<T: Pod>(&self, len: usize) -> Result<SliceMut<'_, T>> {
        // SAFETY: as in `stored`, and each room is lent once.
        Ok(unsafe { SliceMut::from_raw_parts(self.queue, self.room::<T>(len)?.as_ptr(), len) })
    }

    fn room<T: Pod>(&self, len: usize) -> Result<Global<T>> {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        let bytes = self.bytes(len, size_of::<T>())?;
        // SAFETY: the bytes are aligned and enough, and any are a valid `T`.
        Ok(unsafe { Global::from_raw_parts(bytes.as_ptr().cast(), len) })
    }

    /// Aligned scratch for `len` items of `item_bytes`.
    fn bytes(&self, len: usize, item_bytes: usize) -> Result<Global<u8>> {
        let too_long = || Error::InputTooLong { len, item_bytes };
        let bytes = len.checked_mul(item_bytes).filter(|&bytes| bytes < 1 << 60);
        let bytes = bytes.ok_or_else(too_long)?;
        let earlier = self.taken.replace(self.taken.get() + bytes + ALIGNMENT - 1);
        let mut call = self.call.borrow_mut();
        let whole = match std::mem::replace(&mut call.scratch, Supply::Pool) {
            Supply::Pool => {
                let mut pooled = self.pooled.borrow_mut();
                let scratch = pooled.push_mut(self.queue.scratch(bytes)?);
                return Ok(self.queue.global_mut(scratch.as_slice_mut())?);
            }
            Supply::Caller(scratch) if earlier + scratch.len() < self.taken.get() => {
                let (bytes, needed) = (earlier + scratch.len(), self.taken.get());
                return Err(Error::ScratchTooSmall { bytes, needed });
            }
            Supply::Caller(scratch) => {
                let (own, rest) = scratch.split_at(self.taken.get() - earlier)?;
                call.scratch = Supply::Caller(rest);
                self.queue.global_mut(own)?
            }
            measure @ Supply::Measure(_) => {
                call.scratch = measure;
                let nowhere = std::ptr::without_provenance_mut(ALIGNMENT);
                // SAFETY: a call that is only being measured launches nothing.
                return Ok(unsafe { Global::from_raw_parts(nowhere, bytes) });
            }
        };
        Ok(whole.slice(whole.as_ptr().addr().wrapping_neg() % ALIGNMENT, bytes))
    }
}

impl Drop for Stage<'_> {
    /// The rest of the call has said what it needs by now.
    #[inline]
    fn drop(&mut self) {
        if let Some(bytes) = self.measured {
            bytes.set(bytes.get() + self.taken.get());
        }
    }
}

/// A copy of one column into a field of each item of `output`.
#[derive(Clone, Copy)]
pub(crate) struct ColumnCopy {
    pub(crate) column: source::Column,
    pub(crate) len: usize,
    /// From the field of the first item on.
    pub(crate) output: Global<u8>,
    /// The size of the field.
    pub(crate) bytes: usize,
    /// The size of an item.
    pub(crate) stride: usize,
}

impl ColumnCopy {
    /// The widest piece, of at most eight bytes, in which both sides are aligned.
    pub(crate) fn piece_bytes(&self) -> usize {
        let target = self.output.as_ptr().addr() | self.bytes | self.stride;
        1 << (self.column.address_bits() | target | size_of::<u64>()).trailing_zeros()
    }
}
