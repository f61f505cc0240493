//! The `half` crate's two types, as far as a closure on a GPU needs them. Arithmetic goes through
//! `f32` and rounds each result, as that crate's does.

#![expect(non_camel_case_types, missing_docs, reason = "the names and meanings are `half`'s")]

use core::cmp::Ordering;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use simt::float;

const SIGN: u16 = 0x8000;

macro_rules! format {
    ($name:ident, $widen:ident, $round:ident, one = $one:literal, infinity = $infinity:literal, fraction_bits = $fraction:literal) => {
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(transparent)]
        pub struct $name(u16);

        impl $name {
            pub const ZERO: Self = Self(0);
            pub const NEG_ZERO: Self = Self(SIGN);
            pub const ONE: Self = Self($one);
            pub const NEG_ONE: Self = Self(SIGN | $one);
            pub const MAX: Self = Self($infinity - 1);
            pub const MIN: Self = Self(SIGN | ($infinity - 1));
            pub const MIN_POSITIVE: Self = Self(1 << $fraction);
            pub const EPSILON: Self = Self($one - ($fraction << $fraction));
            pub const INFINITY: Self = Self($infinity);
            pub const NEG_INFINITY: Self = Self(SIGN | $infinity);
            pub const NAN: Self = Self($infinity | 1 << ($fraction - 1));

            #[inline(always)]
            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }
            #[inline(always)]
            pub const fn to_bits(self) -> u16 {
                self.0
            }
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self(float::$round(value))
            }
            #[inline(always)]
            pub fn from_f64(value: f64) -> Self {
                Self::from_f32(round_to_odd(value))
            }
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                float::$widen(self.0)
            }
            #[inline(always)]
            pub fn to_f64(self) -> f64 {
                self.to_f32().into()
            }
            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                self.0 & !SIGN > $infinity
            }
            #[inline(always)]
            pub const fn is_infinite(self) -> bool {
                self.0 & !SIGN == $infinity
            }
            #[inline(always)]
            pub const fn is_finite(self) -> bool {
                self.0 & !SIGN < $infinity
            }
            #[inline(always)]
            pub const fn is_sign_negative(self) -> bool {
                self.0 & SIGN != 0
            }
            #[inline(always)]
            pub const fn is_sign_positive(self) -> bool {
                self.0 & SIGN == 0
            }
            #[inline(always)]
            pub const fn copysign(self, sign: Self) -> Self {
                Self(self.0 & !SIGN | sign.0 & SIGN)
            }
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                if self.is_nan() || other > self { other } else { self }
            }
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                if self.is_nan() || other < self { other } else { self }
            }
            #[inline(always)]
            pub fn clamp(self, least: Self, most: Self) -> Self {
                if self < least { least } else if self > most { most } else { self }
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }
        impl PartialOrd for $name {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }
        impl Neg for $name {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ SIGN)
            }
        }
        impl From<$name> for f32 {
            #[inline(always)]
            fn from(value: $name) -> Self {
                value.to_f32()
            }
        }
        impl From<$name> for f64 {
            #[inline(always)]
            fn from(value: $name) -> Self {
                value.to_f64()
            }
        }
        arithmetic!($name: Add add, AddAssign add_assign; Sub sub, SubAssign sub_assign; Mul mul, MulAssign mul_assign; Div div, DivAssign div_assign);
    };
}

macro_rules! arithmetic {
    ($name:ident: $($operator:ident $method:ident, $assigning:ident $assign:ident);*) => {$(
        impl $operator for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_f32(self.to_f32().$method(other.to_f32()))
            }
        }

        impl $assigning for $name {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

format!(f16, f16_to_f32, f32_to_f16, one = 0x3c00, infinity = 0x7c00, fraction_bits = 10);
format!(bf16, bf16_to_f32, f32_to_bf16, one = 0x3f80, infinity = 0x7f80, fraction_bits = 7);

/// The neighbouring `f32` whose last bit is set, unless `value` is one exactly. Rounding that again
/// gives what one rounding would have.
#[inline(always)]
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    let (bits, error) = (near.to_bits(), value.abs() - f64::from(near).abs());
    match error.partial_cmp(&0.0) {
        Some(Ordering::Less) => f32::from_bits((bits - 1) | 1),
        Some(Ordering::Greater) => f32::from_bits(bits | 1),
        _ => near,
    }
}
