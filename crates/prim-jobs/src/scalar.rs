//! The twelve item types as run-time values, so that the commands are compiled once for them all.
//!
//! An item is its bits in the low end of a `u64`.

use prim::{bf16, f16};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

/// Evaluates `$body` with `$T` standing for the type that `$scalar` names.
#[macro_export]
macro_rules! with_type {
    ($scalar:expr, $T:ident => $body:expr) => {
        $crate::with_type!($scalar, $T, $body, U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32,
            I64 i64, F16 prim::f16, Bf16 prim::bf16, F32 f32, F64 f64)
    };
    ($scalar:expr, $T:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $scalar {
            $($crate::scalar::Scalar::$variant => {
                type $T = $type;
                $body
            })*
        }
    };
}
pub use with_type;

use Scalar::*;

impl Scalar {
    pub const ALL: [Self; 12] = [U8, U16, U32, U64, I8, I16, I32, I64, F16, Bf16, F32, F64];

    #[inline]
    pub fn bytes(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    #[inline]
    pub fn is_signed_integer(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, F16 | Bf16 | F32 | F64)
    }

    /// The type of a sum in 64 bits.
    #[inline]
    pub fn wide(self) -> Self {
        match self {
            U8 | U16 | U32 | U64 => U64,
            I8 | I16 | I32 | I64 => I64,
            F16 | Bf16 | F32 | F64 => F64,
        }
    }

    /// The least and the greatest value. For floats they are the infinities.
    #[inline]
    pub fn limits(self) -> [Number; 2] {
        if self.is_float() {
            return [f64::NEG_INFINITY, f64::INFINITY].map(Number::Float);
        }
        let least = if self.is_signed_integer() { -1 << (self.bits() - 1) } else { 0 };
        [least, least + i128::from(self.mask())].map(Number::Integer)
    }

    #[inline(always)]
    pub fn decode(self, item: u64) -> Number {
        let unused = 64 - self.bits();
        match self {
            U8 | U16 | U32 | U64 => Number::Integer(item.into()),
            I8 | I16 | I32 | I64 => Number::Integer(((item << unused) as i64 >> unused).into()),
            F16 | Bf16 => Number::Float(self.decode_half(item as u16)),
            F32 => Number::Float(f32::from_bits(item as u32).into()),
            F64 => Number::Float(f64::from_bits(item)),
        }
    }

    #[inline]
    fn decode_half(self, bits: u16) -> f64 {
        if self == F16 { f16::from_bits(bits).into() } else { bf16::from_bits(bits).into() }
    }

    #[inline]
    fn encode_half(self, value: f64) -> u16 {
        // `half`'s own conversion drops low bits, and so rounds twice. Rounding to odd first is harmless.
        let near = value as f32;
        let truncated = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
        let odd = f32::from_bits(truncated | u32::from(f64::from(near) != value));
        if self == F16 { f16::from_f32(odd).to_bits() } else { bf16::from_f32(odd).to_bits() }
    }

    /// Integers wrap, and floats round.
    #[inline(always)]
    pub fn encode(self, number: Number) -> u64 {
        match self {
            F16 | Bf16 => self.encode_half(number.into()).into(),
            F32 => (f64::from(number) as f32).to_bits().into(),
            F64 => f64::from(number).to_bits(),
            _ => i128::from(number) as u64 & self.mask(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The exact value of an item of any type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    #[inline]
    pub fn is_nan(self) -> bool {
        matches!(self, Self::Float(value) if value.is_nan())
    }

    /// Its place among the values of its type: the zeros are equal, and NaN is greatest.
    #[inline(always)]
    pub fn rank(self) -> i128 {
        match self {
            Self::Integer(value) => value,
            Self::Float(value) if value.is_nan() => i128::MAX,
            Self::Float(value) => {
                let sign = (value.to_bits() as i64 >> 63) | 1;
                (sign * value.abs().to_bits() as i64).into()
            }
        }
    }
}

impl std::ops::Add for Number {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(a + b),
            _ => Self::Float(f64::from(self) + f64::from(other)),
        }
    }
}

// These are slow, and if they were inlined the optimiser would run them for every number.
#[cold]
#[inline(never)]
fn float_to_wide(value: f64) -> i128 {
    value as i128
}

#[cold]
#[inline(never)]
fn wide_to_float(value: i128) -> f64 {
    value as f64
}

impl From<Number> for i128 {
    #[inline]
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(value) => value,
            Number::Float(value) => float_to_wide(value),
        }
    }
}

impl From<Number> for f64 {
    #[inline]
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(value) => {
                i64::try_from(value).map_or_else(|_| wide_to_float(value), |it| it as Self)
            }
            Number::Float(value) => value,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// The item that `bytes` hold. There are 1, 2, 4 or 8 of them.
#[inline]
pub fn load(bytes: &[u8]) -> u64 {
    match *bytes {
        [a] => a.into(),
        [a, b] => u16::from_ne_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
        _ => bytemuck::pod_read_unaligned(bytes),
    }
}

/// The reverse of [`load`].
#[inline]
pub fn store(item: u64, bytes: &mut [u8]) {
    match bytes.len() {
        1 => bytes[0] = item as u8,
        2 => bytes.copy_from_slice(&(item as u16).to_ne_bytes()),
        4 => bytes.copy_from_slice(&(item as u32).to_ne_bytes()),
        _ => bytes.copy_from_slice(&item.to_ne_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_are_rounded_once() {
        let past_a_tie = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
        assert_eq!(F16.encode_half(past_a_tie), 0x3c01);
        assert_eq!(F16.encode_half(1.0 + 2f64.powi(-11)), 0x3c00);
        assert_eq!(Bf16.encode_half(-1e300), 0xff80);
    }
}
