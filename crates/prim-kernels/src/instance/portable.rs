//! What a user's types must be on a GPU. Only a GPU build has the unstable Rust that can say so.

use core::marker::PhantomData;

/// A type with no reference anywhere in it.
#[diagnostic::on_unimplemented(
    message = "an operator or an item cannot hold a `{Self}`",
    note = "a GPU cannot follow a reference into the host's memory",
    note = "hold the value itself, read a `static`, or capture a device slice with `prim::op!`"
)]
pub auto trait NoReferences {}

impl<T: ?Sized> !NoReferences for &T {}
impl<T: ?Sized> !NoReferences for &mut T {}
impl<T: ?Sized> NoReferences for PhantomData<T> {}

/// Compiles only for a type that means the same in the host's memory and a GPU's.
pub const fn expect_no_references<T: NoReferences>() {}

/// In a constant, compiles only for a type for which any bytes are a valid value.
pub const fn expect_any_bits<T: NoReferences>() {
    // `Option` is no larger than a type that has an invalid value to stand for `None`.
    assert!(
        size_of::<Option<T>>() > size_of::<T>(),
        "on a GPU too, any bytes must be a valid item"
    );
}
