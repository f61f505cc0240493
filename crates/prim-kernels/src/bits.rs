//! Items as kernels hold them. Where only size matters, one kernel serves every type of a width.

use crate::Plain;
use core::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Shl, Shr, Sub};
use simt::float;

/// The bits of an item: `u8`, `u16`, `u32` or `u64`.
pub trait Bits:
    Plain
    + Ord
    + Into<u64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// The width.
    const BITS: u32;
    /// No bit set.
    const ZERO: Self;
    /// Only the top bit set.
    const SIGN: Self;
    /// Every bit set.
    const MAX: Self;

    /// The low bits of `wide`.
    fn truncate(wide: u64) -> Self;
    /// The sum, wrapping.
    fn wrapping_add(self, other: Self) -> Self;
    /// The difference, wrapping.
    fn wrapping_sub(self, other: Self) -> Self;
    /// The top bit, copied to every bit.
    fn spread_sign(self) -> Self;
    /// The number of bits up to the highest that is set.
    fn bit_len(self) -> u32;

    /// The highest 32 bits, filled up with zeros below.
    #[inline(always)]
    fn leading_word(self) -> u32 {
        (self.into() << (64 - Self::BITS) >> 32) as u32
    }
}

macro_rules! bits {
    ($($unsigned:ty),*) => {$(
        impl Bits for $unsigned {
            const BITS: u32 = Self::BITS;
            const ZERO: Self = 0;
            const SIGN: Self = 1 << (Self::BITS - 1);
            const MAX: Self = Self::MAX;

            #[inline(always)]
            fn truncate(wide: u64) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn wrapping_add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn spread_sign(self) -> Self {
                (self.cast_signed() >> (Self::BITS - 1)).cast_unsigned()
            }
            #[inline(always)]
            fn bit_len(self) -> u32 {
                Self::BITS - self.leading_zeros()
            }
        }
    )*};
}
bits!(u8, u16, u32, u64);

/// What the bits of an item mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// An unsigned integer.
    Unsigned,
    /// A two's complement integer.
    Signed,
    /// A sign and a magnitude, where magnitudes above `infinity` are NaN.
    Float {
        /// The bits of positive infinity.
        infinity: u64,
    },
}

impl Encoding {
    /// The mask that turns an integer into an unsigned one of the same order.
    #[inline(always)]
    pub fn bias<B: Bits>(self) -> B {
        if self == Self::Signed { B::SIGN } else { B::ZERO }
    }
}

/// A floating-point format.
pub trait Real: Plain {
    /// The type that its arithmetic is done in.
    type Working: Plain
        + Add<Output = Self::Working>
        + Sub<Output = Self::Working>
        + Mul<Output = Self::Working>
        + Div<Output = Self::Working>
        + PartialEq
        + Into<f64>;
    /// The zero that changes no sum.
    const NEGATIVE_ZERO: Self::Working;

    /// The same value in the working type.
    fn widen(self) -> Self::Working;
    /// The nearest value of this format.
    fn round(value: Self::Working) -> Self;
}

crate::plain! {
    /// An IEEE half.
    #[derive(Debug)]
    pub struct F16 { bits: u16 }

    /// A bfloat16.
    #[derive(Debug)]
    pub struct Bf16 { bits: u16 }
}

macro_rules! real {
    ($($format:ty as $working:ty, |$value:ident| $widen:expr, $round:expr;)*) => {$(
        impl Real for $format {
            type Working = $working;
            const NEGATIVE_ZERO: $working = -0.0;

            #[inline(always)]
            fn widen(self) -> $working {
                let $value = self;
                $widen
            }
            #[inline(always)]
            fn round($value: $working) -> Self {
                $round
            }
        }
    )*};
}
real! {
    F16 as f32, |value| float::f16_to_f32(value.bits), Self { bits: float::f32_to_f16(value) };
    Bf16 as f32, |value| float::bf16_to_f32(value.bits), Self { bits: float::f32_to_bf16(value) };
    f32 as f32, |value| value, value;
    f64 as f64, |value| value, value;
}
