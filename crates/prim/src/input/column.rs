//! The lazy inputs that need no closure.

use super::{Bound, Columns, Form, Input, Sealed, Stage};
use crate::error::expect_len;
use crate::{Element, Error, Index, Result, Segments};
use bytemuck::Pod;
use offload::Slice;
use prim_kernels::closure::NoClosure;
use prim_kernels::source;

/// A lazy [`Input`] that picks its items from a slice, or counts them.
#[derive(Clone, Copy, Debug)]
#[must_use = "a lazy input does nothing until an algorithm reads it"]
pub struct Column<'a, T> {
    kind: Kind<'a, T>,
    len: usize,
}

#[derive(Clone, Copy, Debug)]
enum Kind<'a, T> {
    Counting { first: u64, step: u64 },
    Strided { values: Slice<'a, T>, step: usize },
    Gathered { values: Slice<'a, T>, indices: Slice<'a, u8>, are_wide: bool },
    PerSegment { values: Slice<'a, T>, segments: Segments<'a> },
    Bits { bitmap: Slice<'a, u8>, first: usize },
}

/// The `len` integers `start`, `start + step` and so on, wrapping.
pub fn counting<'a, T: Element<Level = i128>>(start: T, step: T, len: usize) -> Column<'a, T> {
    Column { kind: Kind::Counting { first: bits_of(start), step: bits_of(step) }, len }
}

/// `value`, `len` times.
pub fn constant<'a, T: Element>(value: T, len: usize) -> Column<'a, T> {
    Column { kind: Kind::Counting { first: bits_of(value), step: 0 }, len }
}

fn bits_of<T: Element>(value: T) -> u64 {
    bytemuck::cast::<T, T::Bits>(value).into()
}

/// The first of `values`, and every `step`th after it: a column of a row-major matrix, say.
pub fn strided<'a, T: Pod>(values: impl Into<Slice<'a, T>>, step: usize) -> Column<'a, T> {
    let values = values.into();
    Column { kind: Kind::Strided { values, step }, len: values.len().div_ceil(step.max(1)) }
}

/// `values[index]` for each of `indices`. An index past the end gives zeros, and is the queue's error.
pub fn gathered<'a, T: Pod, I: Index>(
    values: impl Into<Slice<'a, T>>,
    indices: impl Into<Slice<'a, I>>,
) -> Column<'a, T> {
    let (values, indices) = (values.into(), indices.into());
    // A negative index is read as a large one, which must then be past the end.
    let reachable = values.len().min((I::GREATEST as usize).saturating_add(1));
    let kind = Kind::Gathered {
        values: values.slice(..reachable).unwrap_or(values),
        indices: indices.cast().expect("any items are bytes"),
        are_wide: size_of::<I>() == size_of::<u64>(),
    };
    Column { kind, len: indices.len() }
}

/// `len` items, each of which is the value of its segment; zeros where it is in none. It gives a
/// row's total, say, to each item of the row.
///
/// Offsets that decrease give unspecified values or zeros, and no error.
pub fn per_segment<'a, T: Pod>(
    values: impl Into<Slice<'a, T>>,
    segments: Segments<'a>,
    len: usize,
) -> Column<'a, T> {
    Column { kind: Kind::PerSegment { values: values.into(), segments }, len }
}

/// These bits of `bitmap`, lowest first in each byte, as Arrow stores validity. The items are 0 or
/// 1, and a closure can take them as `bool`.
pub fn bits<'a>(bitmap: impl Into<Slice<'a, u8>>, range: std::ops::Range<usize>) -> Column<'a, u8> {
    Column { kind: Kind::Bits { bitmap: bitmap.into(), first: range.start }, len: range.len() }
}

impl<T: Pod> Sealed<T> for Column<'_, T> {}

impl<T: Pod> Input<T> for Column<'_, T> {
    type Closure = NoClosure;
    const FORM: Form = Form::Columns;

    fn bind<'s>(self, stage: &'s Stage<'_>) -> Result<Bound<'s, T, NoClosure>>
    where
        Self: 's,
    {
        let queue = stage.queue;
        let column = match self.kind {
            Kind::Counting { first, step } => source::Column::counting(first, step),
            Kind::Strided { step: 0, .. } => return Err(Error::ZeroStride),
            Kind::Strided { values, step } => source::Column::strided(queue.global(values)?, step),
            Kind::Gathered { values, indices, are_wide } => {
                let indices = queue.global(indices)?.as_ptr();
                source::Column::gathered(queue.global(values)?, indices, are_wide)
            }
            Kind::PerSegment { values, segments } => {
                expect_len("values", values.len(), segments.count(self.len)?)?;
                segments.column(queue, queue.global(values)?)?
            }
            Kind::Bits { bitmap, first } => {
                let (end, bytes) = (first + self.len, bitmap.len());
                if self.len != 0 && end.div_ceil(8) > bytes {
                    return Err(Error::BitmapTooShort { end, bytes });
                }
                source::Column::bits(queue.global(bitmap)?, first)
            }
        };
        Ok(Bound::Columns(Columns::one::<T>(column, self.len)))
    }
}
