//! The lazy inputs that are made of others.

use super::{Bound, Column, Columns, Form, Input, Sealed, Stage};
use crate::error::expect_len;
use crate::{Op, Result};
use bytemuck::Pod;
use prim_kernels::closure::{Closure, NoClosure};
use prim_kernels::source::{COLUMNS, Tuple2, Tuple3, Tuple4};

/// A lazy [`Input`] of what a closure makes of another. See [`map`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a lazy input does nothing until an algorithm reads it"]
pub struct Mapped<I, F> {
    input: I,
    closure: F,
}

/// A lazy [`Input`] of tuples, or an [`Output`](super::Output) of them. See [`zip2`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a lazy input does nothing until an algorithm reads it"]
pub struct Zipped<I>(pub(super) I);

/// What an [`op!`](crate::op) closure makes of each item of `input`.
///
/// ```
/// # let queue = offload::Device::open("cpu")?.queue()?;
/// let errors = queue.upload(&[3.0f32, -4.0])?;
/// let squares = prim::map(&errors, prim::op!(|error: f32| -> f32 { error * error }));
/// assert_eq!(prim::reduce(&queue, squares, prim::Sum)?.get()?, 25.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn map<'a, I: Input<F::Input>, F: Closure, const N: usize>(
    input: I,
    closure: Op<'a, F, N>,
) -> Mapped<I, Op<'a, F, N>> {
    Mapped { input, closure }
}

macro_rules! map_method {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> $type {
            /// What an [`op!`](crate::op) closure makes of each item.
            pub fn map<'a, G: Closure, const N: usize>(
                self,
                closure: Op<'a, G, N>,
            ) -> Mapped<Self, Op<'a, G, N>>
            where
                Self: Input<G::Input>,
            {
                map(self, closure)
            }
        }
    )*};
}
map_method! {
    [T] Column<'_, T>;
    [I] Zipped<I>;
    [I, F] Mapped<I, F>;
}

impl<I, F: Closure, const N: usize> Sealed<F::Output> for Mapped<I, Op<'_, F, N>> {}

impl<I: Input<F::Input>, F: Closure, const N: usize> Input<F::Output> for Mapped<I, Op<'_, F, N>> {
    type Closure = F;
    const FORM: Form = Form::Mapped;

    fn bind<'s>(self, stage: &'s Stage<'_>) -> Result<Bound<'s, F::Output, F>>
    where
        Self: 's,
    {
        stage.results(self.input, self.closure.bound(stage.access())?).map(Bound::Mapped)
    }
}

macro_rules! zips {
    ($($(#[$doc:meta])* $name:ident -> $tuple:ident($($place:tt $input:ident: $type:ident of $item:ident),*);)*) => {$(
        $(#[$doc])*
        pub fn $name<$($type),*>($($input: $type),*) -> Zipped<($($type),*)> {
            Zipped(($($input),*))
        }

        impl<$($type: Sealed<$item>, $item),*> Sealed<$tuple<$($item),*>> for Zipped<($($type),*)> {}

        impl<$($type: Input<$item>, $item: Pod),*> Input<$tuple<$($item),*>>
            for Zipped<($($type),*)>
        {
            type Closure = NoClosure;
            const FORM: Form = Form::Columns;

            fn bind<'s>(self, stage: &'s Stage<'_>) -> Result<Bound<'s, $tuple<$($item),*>, NoClosure>> where Self: 's {
                let parts = [$(
                    (stringify!($input), stage.column::<$item, $type>(self.0.$place.bind(stage)?)?)
                ),*];
                side_by_side(&parts).map(Bound::Columns)
            }
        }
    )*};
}
zips! {
    /// The items of two equally long inputs, in pairs. A closure takes them as a tuple or as two
    /// parameters, and a buffer holds them as [`Tuple2`].
    ///
    /// ```
    /// # let queue = offload::Device::open("cpu")?.queue()?;
    /// let (x, y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[3.0f32, 4.0])?);
    /// let products = prim::zip2(&x, &y).map(prim::op!(|(x, y): (f32, f32)| -> f32 { x * y }));
    /// assert_eq!(prim::reduce(&queue, products, prim::Sum)?.get()?, 11.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    zip2 -> Tuple2(0 first: A of T, 1 second: B of U);
    /// [`zip2`] of three inputs.
    zip3 -> Tuple3(0 first: A of T, 1 second: B of U, 2 third: C of V);
    /// [`zip2`] of four inputs.
    zip4 -> Tuple4(0 first: A of T, 1 second: B of U, 2 third: C of V, 3 fourth: D of W);
}

fn side_by_side(parts: &[(&'static str, Columns)]) -> Result<Columns> {
    let mut columns = Columns { bytes: [0; COLUMNS], ..parts[0].1 };
    for (place, &(name, part)) in parts.iter().enumerate() {
        expect_len(name, part.len, columns.len)?;
        (columns.list[place], columns.bytes[place]) = (part.list[0], part.bytes[0]);
    }
    Ok(columns)
}
