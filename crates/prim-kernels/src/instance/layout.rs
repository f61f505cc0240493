//! Keeps a kernel and its caller from disagreeing on a user's types.
//!
//! The host and a GPU compile the same source with different `cfg`s. Each side hashes the layouts
//! that it sees into the ABI number of the user's packs, which is compared as a pack loads.

use crate::source::{Tuple2, Tuple3, Tuple4};
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// A hash that constants can compute: 32-bit FNV-1a.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint(pub u32);

impl Fingerprint {
    /// Of nothing.
    pub const EMPTY: Self = Self(0x811c_9dc5);

    /// With `bytes` after what it has.
    pub const fn bytes(self, bytes: &[u8]) -> Self {
        let (Self(mut hash), mut rest) = (self, bytes);
        while let [byte, others @ ..] = rest {
            (hash, rest) = ((hash ^ *byte as u32).wrapping_mul(0x0100_0193), others);
        }
        Self(hash)
    }

    /// With `number` after what it has.
    pub const fn number(self, number: usize) -> Self {
        self.bytes(&(number as u64).to_le_bytes())
    }

    /// With `other` after what it has.
    pub const fn and(self, other: Self) -> Self {
        self.number(other.0 as usize)
    }

    /// All that Rust tells of any type: its size, its alignment, and whether it has invalid values.
    const fn of_any<T>() -> Self {
        let sizes = Self::EMPTY.number(size_of::<T>()).number(align_of::<T>());
        sizes.number(size_of::<Option<T>>()).number(size_of::<Option<Option<T>>>())
    }
}

/// A type whose parts are known: a number, or an array, tuple or `plain!` struct.
pub trait Described {
    /// Of the parts' names, places and types.
    const PARTS: Fingerprint;
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Described for $type {
            const PARTS: Fingerprint = Fingerprint::EMPTY.bytes(stringify!($type).as_bytes());
        }
    )*};
}
numbers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);

impl<T: Described, const N: usize> Described for [T; N] {
    const PARTS: Fingerprint = T::PARTS.number(N);
}

macro_rules! tuples {
    ($($name:ident<$($type:ident),*>),*) => {$(
        impl<$($type: Described),*> Described for $name<$($type),*> {
            const PARTS: Fingerprint = Fingerprint::EMPTY$(.and($type::PARTS))*;
        }
    )*};
}
tuples!(Tuple2<A, B>, Tuple3<A, B, C>, Tuple4<A, B, C, D>);

/// `LayoutOf::<T>::FINGERPRINT` is the inherent constant if `T` is [`Described`], else [`Opaque`]'s.
pub struct LayoutOf<T>(PhantomData<T>);

impl<T: Described> LayoutOf<T> {
    /// With its parts.
    pub const FINGERPRINT: Fingerprint = Fingerprint::of_any::<T>().and(T::PARTS);
}

/// See [`LayoutOf`].
pub trait Opaque {
    /// Without its parts.
    const FINGERPRINT: Fingerprint;
}

impl<T> Opaque for LayoutOf<T> {
    const FINGERPRINT: Fingerprint = Fingerprint::of_any::<T>();
}

/// The [`Fingerprint`] of some types, none of them generic.
#[doc(hidden)]
#[macro_export]
macro_rules! __fingerprint {
    ($($type:ty),*) => {{
        #[allow(unused_imports, reason = "it serves only types that are not described")]
        use $crate::instance::layout::Opaque as _;
        $crate::instance::layout::Fingerprint::EMPTY
            $(.and($crate::instance::layout::LayoutOf::<$type>::FINGERPRINT))*
    }};
}

/// As [`__fingerprint!`], for what device memory holds. A GPU build, where any type is `Plain`,
/// checks here that any bytes are a valid value.
#[doc(hidden)]
#[macro_export]
macro_rules! __items {
    ($($type:ty),*) => {{
        #[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
        {
            $($crate::instance::portable::expect_any_bits::<$type>();)*
        }
        $crate::__fingerprint!($($type),*)
    }};
}

/// As [`__fingerprint!`], for an operator's own type. It does not compile if that holds a reference,
/// which would reach a GPU as a host address.
#[doc(hidden)]
#[macro_export]
macro_rules! __state {
    ($type:ty) => {{
        #[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
        $crate::instance::portable::expect_no_references::<$type>();
        // Stable Rust has no such bound, but checks every constant: a reference to address 1 fails.
        #[allow(dead_code, reason = "it exists to be checked")]
        const AN_OPERATOR_CANNOT_HOLD_A_REFERENCE: Option<$type> =
            // SAFETY: the compiler refuses a constant that is not valid, and nothing uses this one.
            unsafe { $crate::instance::layout::filled_with_ones() };
        $crate::__fingerprint!($type)
    }};
}

/// A `T` whose every 64-bit word is 1, if it is aligned as a reference is.
///
/// # Safety
/// The result may be invalid, so it must only be a constant's value.
pub const unsafe fn filled_with_ones<T: Copy>() -> Option<T> {
    if align_of::<T>() < align_of::<&u8>() {
        return None;
    }
    let (mut value, mut word) = (MaybeUninit::<T>::uninit(), 0);
    while word < size_of::<T>() / size_of::<usize>() {
        // SAFETY: the word is aligned, and within the value.
        unsafe { value.as_mut_ptr().cast::<usize>().add(word).write(1) };
        word += 1;
    }
    // SAFETY: the caller's contract.
    Some(unsafe { value.as_ptr().read() })
}

#[cfg(test)]
mod tests {
    /// Each module is what one side might make of the same source.
    macro_rules! sides {
        ($($side:ident { $($fields:tt)* })*) => {$(
            mod $side {
                crate::plain! { pub(super) struct Point { $($fields)* } }
            }
        )*};
    }
    sides! {
        host { x: f32, y: [u32; 2] }
        same { x: f32, y: [u32; 2] }
        retyped { x: f32, y: [i32; 2] }
        renamed { y: f32, x: [u32; 2] }
        reordered { y: [u32; 2], x: f32 }
    }

    #[test]
    fn only_equal_layouts_have_equal_fingerprints() {
        assert_eq!(__fingerprint!(host::Point), __fingerprint!(same::Point));
        macro_rules! each {
            ($($type:ty),*) => { [$(__fingerprint!($type)),*] };
        }
        let all = each!(
            host::Point,
            retyped::Point,
            renamed::Point,
            reordered::Point,
            [u32; 3],
            [f32; 3],
            f32,
            f64,
            u32,
            u8,
            bool,
            u64,
            &u64,
            Option<&u64>,
            (u8, u16)
        );
        assert!(all.iter().enumerate().all(|(at, one)| !all[..at].contains(one)), "{all:?}");
    }

    #[test]
    fn state_may_hold_all_but_references() {
        #[derive(Clone, Copy)]
        #[repr(C)]
        struct State(
            Option<f64>,
            core::num::NonZeroU64,
            bool,
            core::cmp::Ordering,
            char,
            Option<u32>,
        );
        assert_eq!(const { __state!(State) }, __fingerprint!(State));
    }
}
