//! Numbers whose type is known only at run time, so that one kernel serves many types.

use crate::bits::{Bits, Encoding};
use simt::{Global, float};

/// What a number's bits mean, given their width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Format {
    /// An unsigned integer, which widens to `u64`.
    Unsigned,
    /// A two's complement integer, which widens to `i64`.
    Signed,
    /// An IEEE float, which widens to `f64`.
    Float,
    /// A bfloat16, which widens to `f64`.
    BrainFloat,
}

impl From<Encoding> for Format {
    fn from(encoding: Encoding) -> Self {
        const BRAIN_INFINITY: u64 = 0x7f80;
        match encoding {
            Encoding::Unsigned => Self::Unsigned,
            Encoding::Signed => Self::Signed,
            Encoding::Float { infinity: BRAIN_INFINITY } => Self::BrainFloat,
            Encoding::Float { .. } => Self::Float,
        }
    }
}

impl Format {
    /// Whether it is of floats.
    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::BrainFloat)
    }

    /// The value of a float.
    #[inline(always)]
    pub(crate) fn float<B: Bits>(self, number: B) -> f64 {
        let bits: u64 = number.into();
        f64::from(match (B::BITS, self) {
            (64, _) => return f64::from_bits(bits),
            (32, _) => f32::from_bits(bits as u32),
            (_, Self::BrainFloat) => float::bf16_to_f32(bits as u16),
            _ => float::f16_to_f32(bits as u16),
        })
    }

    /// The bits of the same value in 64 bits.
    #[inline(always)]
    pub fn widen<B: Bits>(self, number: B) -> u64 {
        match self {
            Self::Unsigned => number.into(),
            Self::Signed => (number ^ B::SIGN).into().wrapping_sub(B::SIGN.into()),
            Self::Float | Self::BrainFloat => self.float(number).to_bits(),
        }
    }

    /// The reverse of [`widen`](Self::widen). Integers wrap, and floats round.
    #[inline(always)]
    pub fn narrow<B: Bits>(self, wide: u64) -> B {
        let single = f64::from_bits(wide) as f32;
        B::truncate(match (B::BITS, self) {
            (32, Self::Float) => single.to_bits().into(),
            (16, Self::Float) => float::f32_to_f16(single).into(),
            (16, Self::BrainFloat) => float::f32_to_bf16(single).into(),
            _ => wide,
        })
    }

    /// The nearest `f64`.
    #[inline(always)]
    pub(crate) fn to_f64<B: Bits>(self, number: B) -> f64 {
        match self {
            Self::Unsigned => number.into() as f64,
            Self::Signed => Self::Signed.widen(number) as i64 as f64,
            Self::Float | Self::BrainFloat => self.float(number),
        }
    }

    /// The `f32` nearest to [`to_f64`](Self::to_f64). Only 64-bit numbers take `f64` arithmetic.
    #[inline(always)]
    pub(crate) fn to_f32<B: Bits>(self, number: B) -> f32 {
        match self {
            _ if B::BITS == 64 => self.to_f64(number) as f32,
            Self::Unsigned => number.into() as u32 as f32,
            Self::Signed => Self::Signed.widen(number) as i32 as f32,
            Self::Float | Self::BrainFloat => self.float(number) as f32,
        }
    }

    /// Whether `low <= high`, for values in 64 bits. It is false if either is NaN.
    #[inline(always)]
    pub fn in_order(self, low: u64, high: u64) -> bool {
        let bias = if self == Self::Signed { u64::SIGN } else { 0 };
        match self {
            Self::Unsigned | Self::Signed => low ^ bias <= high ^ bias,
            Self::Float | Self::BrainFloat => f64::from_bits(low) <= f64::from_bits(high),
        }
    }

    /// The sum of two values in 64 bits. Integers wrap.
    #[inline(always)]
    pub fn add(self, a: u64, b: u64) -> u64 {
        match self.is_float() {
            true => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
            false => a.wrapping_add(b),
        }
    }
}

/// An array of any built-in type of number, read and written in 64 bits.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Numbers {
    bytes: Global<u8>,
    item_bytes: u32,
    /// What the bits mean.
    pub format: Format,
}

impl Numbers {
    /// The numbers of `item_bytes` each in `bytes`, which are aligned for them.
    pub const fn new(bytes: Global<u8>, item_bytes: usize, format: Format) -> Self {
        Self { bytes, item_bytes: item_bytes as u32, format }
    }

    /// The size of each.
    pub const fn item_bytes(self) -> usize {
        self.item_bytes as usize
    }

    /// Hints that the `len` from `start` on will soon be read.
    #[inline(always)]
    pub fn prefetch(self, start: usize, len: usize) {
        let item_bytes = self.item_bytes as usize;
        self.bytes.slice(start * item_bytes, len * item_bytes).prefetch();
    }

    /// Reads several, with all loads in flight together.
    #[inline(always)]
    pub fn read<const N: usize>(self, places: [usize; N]) -> [u64; N] {
        match self.item_bytes {
            8 => self.read_as::<u64, N>(places),
            4 => self.read_as::<u32, N>(places),
            2 => self.read_as::<u16, N>(places),
            _ => self.read_as::<u8, N>(places),
        }
    }

    #[inline(always)]
    fn read_as<B: Bits, const N: usize>(self, places: [usize; N]) -> [u64; N] {
        let (mut items, mut wide) = ([B::ZERO; N], [0; N]);
        for at in 0..N {
            items[at] = self.bytes.cast().read(places[at]);
        }
        for at in 0..N {
            wide[at] = self.format.widen(items[at]);
        }
        wide
    }

    /// Writes one, [narrowed](Format::narrow).
    #[inline(always)]
    pub fn write(self, place: usize, wide: u64) {
        match self.item_bytes {
            8 => self.bytes.cast::<u64>().write(place, wide),
            4 => self.bytes.cast::<u32>().write(place, self.format.narrow(wide)),
            2 => self.bytes.cast::<u16>().write(place, self.format.narrow(wide)),
            _ => self.bytes.write(place, wide as u8),
        }
    }
}
