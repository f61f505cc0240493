//! Conversion between any two built-in types, with one kernel for each pair of widths.

use crate::bits::{Bits, Encoding};
use crate::function::Map;
use core::marker::PhantomData;
use simt::float;

/// What a number of a known width is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Kind {
    Unsigned,
    Signed,
    Float,
    Brain,
}

impl Kind {
    fn of(encoding: Encoding) -> Self {
        const BF16_INFINITY: u64 = 0x7f80;
        match encoding {
            Encoding::Unsigned => Self::Unsigned,
            Encoding::Signed => Self::Signed,
            Encoding::Float { infinity: BF16_INFINITY } => Self::Brain,
            Encoding::Float { .. } => Self::Float,
        }
    }

    #[inline(always)]
    fn is_float<B: Bits>(self) -> bool {
        B::BITS > 8 && matches!(self, Self::Float | Self::Brain)
    }
}

/// Converts as Rust's `as` does: integers wrap, floats round to nearest once, and a float becomes an
/// integer by dropping its fraction and saturating, with NaN as 0.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cast<A, B> {
    from: Kind,
    to: Kind,
    widths: PhantomData<(A, B)>,
}

impl<A, B> Cast<A, B> {
    /// The conversion between these encodings.
    pub fn new(from: Encoding, to: Encoding) -> Self {
        Self { from: Kind::of(from), to: Kind::of(to), widths: PhantomData }
    }
}

impl<A, B: Bits> Cast<A, B> {
    /// The result, where that is a float of under 64 bits.
    #[inline(always)]
    fn narrow_float(self, value: f32) -> B {
        B::truncate(match B::BITS {
            16 if self.to == Kind::Brain => float::f32_to_bf16(value).into(),
            16 => float::f32_to_f16(value).into(),
            _ => value.to_bits().into(),
        })
    }
}

impl<A: Bits, B: Bits> Map for Cast<A, B> {
    type Input = A;
    type Output = B;

    #[inline(always)]
    fn map(self, item: A, _: usize) -> B {
        let bits = item.into();
        let value = if A::BITS == 64 && self.from.is_float::<A>() {
            f64::from_bits(bits)
        } else if self.from.is_float::<A>() {
            let single = match A::BITS {
                16 if self.from == Kind::Brain => float::bf16_to_f32(bits as u16),
                16 => float::f16_to_f32(bits as u16),
                _ => f32::from_bits(bits as u32),
            };
            // Most GPUs are slow at `f64`.
            if B::BITS < 64 && self.to.is_float::<B>() {
                return self.narrow_float(single);
            }
            single.into()
        } else {
            let negative = self.from == Kind::Signed && item >= A::SIGN;
            let extended = if negative { bits | !A::MAX.into() } else { bits };
            if !self.to.is_float::<B>() {
                return B::truncate(extended);
            }
            let magnitude = if negative { extended.wrapping_neg() } else { extended };
            let magnitude = if B::BITS == 64 { magnitude } else { fit_f64(magnitude) } as f64;
            if negative { -magnitude } else { magnitude }
        };

        B::truncate(match B::BITS {
            _ if self.to == Kind::Signed => {
                let max = (B::MAX.into() >> 1) as i64;
                (value as i64).max(!max).min(max) as u64
            }
            _ if !self.to.is_float::<B>() => (value as u64).min(B::MAX.into()),
            16 => self.narrow_float(fit_f32(value)).into(),
            32 => self.narrow_float(value as f32).into(),
            _ => value.to_bits(),
        })
    }
}

// Both of these round to odd: what they drop stays visible in the last bit that they keep, so a
// second rounding, to a narrower type, gives what rounding once would have.

#[inline(always)]
fn fit_f64(magnitude: u64) -> u64 {
    const DROPPED: u64 = (1 << (64 - f64::MANTISSA_DIGITS)) - 1;
    let fits = magnitude >> f64::MANTISSA_DIGITS == 0;
    if fits { magnitude } else { (magnitude | ((magnitude & DROPPED) + DROPPED)) & !DROPPED }
}

#[inline(always)]
fn fit_f32(value: f64) -> f32 {
    let nearest = value as f32;
    let (kept, wanted) = (f64::from(nearest).abs(), value.abs());
    let towards_zero = nearest.to_bits() - u32::from(kept > wanted);
    f32::from_bits(towards_zero | u32::from(kept != wanted))
}
