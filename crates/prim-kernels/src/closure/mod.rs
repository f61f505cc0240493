//! What `prim::op!` expands to, on the host and on a GPU alike.
//!
//! The macro turns a closure into a `repr(C)` struct of its captures, which implements [`Closure`]
//! and whichever of [`Combine`](crate::Combine), [`Predicate`](crate::Predicate) and their like its
//! signature fits.

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
mod half;
#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu", test))]
#[cfg_attr(test, expect(dead_code, unreachable_pub, reason = "only a GPU build exports it"))]
mod math;
#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
mod number;
mod view;

pub use view::{Captured, View, ViewIndex};
#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
pub use {
    half::{bf16, f16},
    math::Math,
    number::Number,
};

use crate::Plain;
use crate::instance::Packs;
use crate::source::{COLUMNS, Column, Strayed, Tuple2, Tuple3, Tuple4, each};
use core::alloc::Layout;
use simt::{Fault, Global, Library};

/// A closure's captures, and its body.
///
/// # Safety
/// Only `prim::op!` implements it. Nothing may keep `self` or a view of its slices after a call,
/// and [`BUILD`](Self::BUILD) must hold this closure's kernels.
pub unsafe trait Closure: Copy + Send + Sync + 'static {
    /// Its arguments as they are stored: a [`Tuple2`] and so on, if there are several.
    type Input: Plain;
    /// Its result as it is stored.
    type Output: Plain;
    /// Its result as it is written in the closure.
    type Value;
    /// The types of its columns, as a Rust tuple.
    type Fields: Fields<Packed = Self::Input>;
    /// Their layouts.
    const FIELDS: &[Layout] = <Self::Fields as Fields>::LAYOUTS;
    /// Its kernels.
    const BUILD: &Build;

    /// Runs the body.
    fn call(&self, input: Self::Input, strayed: &Strayed) -> Self::Output;
    /// A result as it is stored.
    fn store(value: Self::Value) -> Self::Output;
    /// A result as it is written.
    fn value(output: Self::Output) -> Self::Value;
    /// The slices that it captures.
    fn slices(&mut self) -> &mut [Captured];
    /// The queue's fault word.
    fn fault(&self) -> Captured;
    /// The same, to set.
    fn fault_mut(&mut self) -> &mut Captured;

    /// [`call`](Self::call), as a kernel makes it.
    #[inline(always)]
    fn apply(&self, input: Self::Input, strayed: &Strayed) -> Self::Output {
        simt::confined(
            #[inline(always)]
            || self.call(input, strayed),
        )
    }

    /// Makes the queue's next synchronisation fail, if a read has `strayed`.
    #[inline(always)]
    fn report(&self, strayed: &Strayed) {
        if strayed.get() {
            // SAFETY: a closure is bound to its queue's fault word before it runs.
            unsafe { self.fault().raise(Fault::IndexOutOfRange) };
        }
    }

    /// One whole call, as an operator.
    #[inline(always)]
    fn once(&self, input: Self::Input) -> Self::Output {
        let strayed = Strayed::new(false);
        let output = self.apply(input, &strayed);
        self.report(&strayed);
        output
    }

    /// The arguments at these distances from `first`.
    ///
    /// # Safety
    /// As for [`Column::read`], with a column for each field.
    #[inline(always)]
    unsafe fn read<const N: usize>(
        columns: &[Column; COLUMNS],
        first: usize,
        distances: [u32; N],
        strayed: &Strayed,
    ) -> [Self::Input; N] {
        // SAFETY: the caller's contract.
        unsafe { Self::Fields::read(columns, first, distances, strayed) }
    }
}

/// The item types of one to four columns.
pub trait Fields {
    /// One item of each.
    type Packed: Plain;
    /// Their layouts.
    const LAYOUTS: &[Layout];

    /// # Safety
    /// As for [`Column::read`], with a column for each field.
    unsafe fn read<const N: usize>(
        columns: &[Column; COLUMNS],
        first: usize,
        distances: [u32; N],
        strayed: &Strayed,
    ) -> [Self::Packed; N];

    /// Writes each field of `item` to place `index` of its own array.
    fn write(item: Self::Packed, arrays: &[Global<u8>; COLUMNS], index: usize);
}

macro_rules! fields {
    ($(($($place:tt $type:ident),*) => $packed:ty, $pack:expr, $unpack:expr;)*) => {$(
        impl<$($type: Plain),*> Fields for ($($type,)*) {
            type Packed = $packed;
            const LAYOUTS: &[Layout] = &[$(Layout::new::<$type>()),*];

            #[inline(always)]
            unsafe fn read<const N: usize>(
                columns: &[Column; COLUMNS],
                first: usize,
                distances: [u32; N],
                strayed: &Strayed,
            ) -> [$packed; N] {
                // SAFETY: the caller's contract.
                let items = unsafe { ($(columns[$place].read::<$type, N>(first, distances, strayed),)*) };
                each(|at| $pack($(items.$place[at]),*))
            }

            #[inline(always)]
            fn write(item: $packed, arrays: &[Global<u8>; COLUMNS], index: usize) {
                let fields: Self = $unpack(item);
                $(arrays[$place].cast::<$type>().write(index, fields.$place);)*
            }
        }
    )*};
}
fields! {
    (0 A) => A, core::convert::identity, |item| (item,);
    (0 A, 1 B) => Tuple2<A, B>, Tuple2, Self::from;
    (0 A, 1 B, 2 C) => Tuple3<A, B, C>, Tuple3, Self::from;
    (0 A, 1 B, 2 C, 3 D) => Tuple4<A, B, C, D>, Tuple4, Self::from;
}

/// What the build script made of a closure.
#[derive(Debug)]
pub struct Build {
    /// Where the closure is written, as `file:line`.
    pub place: &'static str,
    /// What stands for it in the names of other closures' kernels; empty if no build script saw it.
    pub name: &'static str,
    /// Its packs.
    pub library: &'static Packs,
    /// The kernels that read through it: an algorithm, an operator's name, and the kernel's.
    pub fused: &'static [[&'static str; 3]],
}

/// The file that the build script writes for a closure: its name, its packs and its fused kernels.
pub type Built = (&'static str, &'static [&'static [u8]], &'static [[&'static str; 3]]);

/// Compiles only if a closure can capture a `T`.
pub const fn expect_plain<T: Capturable>() {}

/// A value that means the same on the host and on a GPU.
#[diagnostic::on_unimplemented(
    message = "a closure cannot capture a `{Self}`",
    note = "it captures numbers, `bool`, arrays and tuples of them, and structs declared with `prim::plain!`",
    note = "for a buffer or a slice of one, write `name: &[ITEM]`"
)]
pub trait Capturable {}

#[diagnostic::do_not_recommend]
impl<T: Plain> Capturable for T {}

/// Stands where an input has no closure. It has no values.
#[derive(Clone, Copy, Debug)]
pub enum NoClosure {}

// SAFETY: nothing can call it.
unsafe impl Closure for NoClosure {
    type Input = u8;
    type Output = u8;
    type Value = core::convert::Infallible;
    type Fields = (u8,);
    const BUILD: &Build = {
        // SAFETY: there are no packs.
        const NONE: Packs = unsafe { Packs::new(Library::new("", &[]), 0) };
        &Build { place: "", name: "", library: &NONE, fused: &[] }
    };

    fn call(&self, _: u8, _: &Strayed) -> u8 {
        match *self {}
    }
    fn store(value: Self::Value) -> u8 {
        match value {}
    }
    fn value(_: u8) -> Self::Value {
        unreachable!("there is no closure to have given a result")
    }
    fn slices(&mut self) -> &mut [Captured] {
        match *self {}
    }
    fn fault(&self) -> Captured {
        match *self {}
    }
    fn fault_mut(&mut self) -> &mut Captured {
        match *self {}
    }
}
