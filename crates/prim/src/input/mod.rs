//! What an algorithm reads: a slice, or items that are computed on the way in.

mod column;
mod compose;
pub(crate) mod fused;
mod output;
mod stage;

pub use column::{Column, bits, constant, counting, gathered, per_segment, strided};
pub use compose::{Mapped, Zipped, map, zip2, zip3, zip4};
pub use output::Output;
pub(crate) use output::{Fields, Target};
pub(crate) use stage::{ColumnCopy, Stage, as_slices};

use crate::error::expect_len;
use crate::{Call, Result};
use bytemuck::Pod;
use offload::{Slice, SliceMut};
use prim_kernels::closure::{Closure, NoClosure};
use prim_kernels::source::{self, COLUMNS};

/// Items of type `T` for an algorithm to read: a buffer, a slice of one, or a lazy input.
///
/// | Lazy input | Item `i` |
/// |---|---|
/// | [`map`], or `.map` of any below | what an [`op!`](crate::op) closure makes of item `i` |
/// | [`zip2`], [`zip3`], [`zip4`] | a tuple of the items `i` of several inputs |
/// | [`gathered`] | `values[indices[i]]` |
/// | [`strided`] | `values[i * step]` |
/// | [`counting`] | `start + i * step` |
/// | [`constant`] | one number |
/// | [`bits`] | bit `i` of a bitmap |
/// | [`per_segment`] | the value of the segment that has position `i` |
///
/// A lazy input does nothing until an algorithm reads it. The [crate's manual](crate#lazy-inputs)
/// says which algorithms compute it as they read, and which first write it to scratch.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input of `{T}` items",
    label = "pass `&buffer`, a slice of one, or a lazy input such as `prim::map(&buffer, ..)`",
    note = "a closure's parameters must have the types of the items that it is given"
)]
pub trait Input<T>: Sized + Sealed<T> {
    #[doc(hidden)]
    type Closure: Closure;
    #[doc(hidden)]
    const FORM: Form;
    #[doc(hidden)]
    fn bind<'s>(self, stage: &'s Stage<'_>) -> Result<Bound<'s, T, Self::Closure>>
    where
        Self: 's;

    /// The input as a slice, which needs no [`Stage`], or itself if it is lazy.
    #[doc(hidden)]
    fn into_slice<'s>(self) -> std::result::Result<Slice<'s, T>, Self>
    where
        Self: 's,
    {
        Err(self)
    }
}

#[expect(unnameable_types, reason = "kernels trust the addresses that an input gives")]
pub trait Sealed<T> {}

/// Which [`Bound`] an input gives, so that code for the others need not be compiled.
#[derive(Clone, Copy, Debug)]
#[expect(unnameable_types, reason = "serves `Input` alone")]
pub enum Form {
    Slice,
    Columns,
    Mapped,
}

impl Form {
    pub(crate) const fn is_lazy(self) -> bool {
        !matches!(self, Self::Slice)
    }

    pub(crate) const fn is_mapped(self) -> bool {
        matches!(self, Self::Mapped)
    }
}

/// An input whose memory is known to be its queue's. It is valid while its [`Stage`] lives.
#[derive(Clone, Copy)]
#[expect(unnameable_types, reason = "serves `Input` alone")]
pub enum Bound<'a, T, F: Closure> {
    Slice(Slice<'a, T>),
    Columns(Columns),
    Mapped(source::Mapped<F>),
}

/// The fields of some items, one column each.
#[derive(Clone, Copy, Debug)]
#[expect(unnameable_types, reason = "serves `Input` alone")]
pub struct Columns {
    pub(crate) list: [source::Column; COLUMNS],
    /// The size of each field; 0 past the last.
    pub(crate) bytes: [usize; COLUMNS],
    pub(crate) len: usize,
}

impl Columns {
    fn one<T>(column: source::Column, len: usize) -> Self {
        Self { list: [column; COLUMNS], bytes: [size_of::<T>(), 0, 0, 0], len }
    }

    fn is_one(&self) -> bool {
        self.bytes[1..] == [0; COLUMNS - 1]
    }
}

impl<T: Pod, F: Closure> Bound<'_, T, F> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Slice(items) => items.len(),
            Self::Columns(columns) => columns.len,
            Self::Mapped(mapped) => source::Source::len(*mapped),
        }
    }
}

impl<'a, T: Pod, S: Into<Slice<'a, T>>> Sealed<T> for S {}

impl<'a, T: Pod, S: Into<Slice<'a, T>>> Input<T> for S {
    type Closure = NoClosure;
    const FORM: Form = Form::Slice;

    #[inline]
    fn bind<'s>(self, stage: &'s Stage<'_>) -> Result<Bound<'s, T, NoClosure>>
    where
        Self: 's,
    {
        let items = stage.queue.global(self)?;
        // SAFETY: the items are this queue's, and what borrows them outlives `'s`.
        Ok(Bound::Slice(unsafe { Slice::from_raw_parts(stage.queue, items.as_ptr(), items.len()) }))
    }

    #[inline]
    fn into_slice<'s>(self) -> std::result::Result<Slice<'s, T>, Self>
    where
        Self: 's,
    {
        let items = self.into();
        // SAFETY: only the lifetime changes, and what borrows the items outlives `'s`.
        Ok(unsafe { std::mem::transmute::<Slice<'a, T>, Slice<'s, T>>(items) })
    }
}

/// Writes the items of any [`Input`] to `output`, which is as long.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let matrix = queue.upload(&[1u16, 2, 3, 4, 5, 6])?;
/// let mut last_column = queue.alloc(2)?;
/// prim::copy(&queue, prim::strided(matrix.slice(2..)?, 3), &mut last_column)?;
/// assert_eq!(queue.download(&last_column)?, [3, 6]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn copy<'a, T: Pod, I: Input<T>>(
    call: impl Into<Call<'a>>,
    input: I,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (stage, output) = (Stage::new(call.into()), output.into());
    let input = input.bind(&stage)?;
    expect_len("output", output.len(), input.len())?;
    stage.write::<T, I>(input, stage.queue.global_mut(output)?)
}
