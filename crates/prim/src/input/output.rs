//! Where a selection writes: one array, or one for each field of a tuple.

use super::{Columns, Stage, Zipped};
use crate::error::expect_len;
use crate::{Call, Result};
use bytemuck::Pod;
use offload::{Queue, Slice, SliceMut};
use prim_kernels::source::{self, COLUMNS, Tuple2, Tuple3, Tuple4};
use simt::Global;

/// Room for items of type `T`: `&mut buffer` or a slice of one or, for tuples, a [`zip2`](crate::zip2)
/// and so on of equally long ones.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not room for `{T}` items",
    label = "pass `&mut buffer`, or `prim::zip2(&mut first, &mut second)` for pairs"
)]
pub trait Output<'a, T>: Sealed<T> {
    #[doc(hidden)]
    fn target(self, queue: &Queue) -> Result<Target<'a, T>>;
}

#[expect(unnameable_types, reason = "kernels trust the addresses that an output gives")]
pub trait Sealed<T> {}

#[expect(unnameable_types, reason = "serves `Output` alone")]
pub enum Target<'a, T> {
    Whole(SliceMut<'a, T>),
    Fields(Fields),
}

/// An array for each field, all borrowed for the call.
#[derive(Clone, Copy)]
#[expect(unnameable_types, reason = "serves `Output` alone")]
pub struct Fields {
    pub(crate) arrays: [Global<u8>; COLUMNS],
    /// The size of each field; 0 past the last.
    pub(crate) bytes: [usize; COLUMNS],
    pub(crate) len: usize,
}

impl Fields {
    /// Copies the first `count` of the packed `tuples`, which are no more than there is room for.
    pub(crate) fn unzip<T: Pod>(
        self,
        call: Call<'_>,
        tuples: Slice<'_, T>,
        count: Slice<'_, u64>,
    ) -> Result<()> {
        let whole = source::Column::strided(call.queue.global(tuples)?, 1);
        let (stage, mut start) = (Stage::new(call.len(count)), 0);
        for (array, bytes) in self.arrays.into_iter().zip(self.bytes) {
            let (list, len) = ([whole.field(start); COLUMNS], tuples.len());
            stage.write_columns(Columns { list, bytes: [bytes, 0, 0, 0], len }, array)?;
            start += bytes;
        }
        Ok(())
    }
}

impl<'a, T: Pod, S: Into<SliceMut<'a, T>>> Sealed<T> for S {}

impl<'a, T: Pod, S: Into<SliceMut<'a, T>>> Output<'a, T> for S {
    #[inline]
    fn target(self, _: &Queue) -> Result<Target<'a, T>> {
        Ok(Target::Whole(self.into()))
    }
}

macro_rules! zipped {
    ($($tuple:ident($($place:tt $name:ident: $type:ident of $item:ident),*);)*) => {$(
        impl<$($type: Sealed<$item>, $item),*> Sealed<$tuple<$($item),*>> for Zipped<($($type),*)> {}

        impl<'a, $($type: Into<SliceMut<'a, $item>>, $item: Pod),*> Output<'a, $tuple<$($item),*>>
            for Zipped<($($type),*)>
        {
            fn target(self, queue: &Queue) -> Result<Target<'a, $tuple<$($item),*>>> {
                let slices = ($(self.0.$place.into()),*);
                let (arrays, bytes) = ([Global::EMPTY; COLUMNS], [0; COLUMNS]);
                let mut fields = Fields { arrays, bytes, len: slices.0.len() };
                $(
                    expect_len(stringify!($name), slices.$place.len(), fields.len)?;
                    fields.arrays[$place] = queue.global_mut(slices.$place)?.cast();
                    fields.bytes[$place] = size_of::<$item>();
                )*
                Ok(Target::Fields(fields))
            }
        }
    )*};
}
zipped! {
    Tuple2(0 first: A of T, 1 second: B of U);
    Tuple3(0 first: A of T, 1 second: B of U, 2 third: C of V);
    Tuple4(0 first: A of T, 1 second: B of U, 2 third: C of V, 3 fourth: D of W);
}
