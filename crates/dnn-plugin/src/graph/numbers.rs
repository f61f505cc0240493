//! The size of each data type, and its conversions to and from `f64`.

use half::{bf16, f16};

use super::DataType;

/// A float of at most 8 bits, with a sign and subnormals.
struct Minifloat {
    bits: u32,
    mantissa_bits: u32,
    bias: i32,
    /// The code of its greatest finite value. Those above it are infinity, if it has one, and NaNs.
    greatest: u8,
    has_infinity: bool,
    /// Whether the code of −0 stands for NaN.
    has_unsigned_zero: bool,
}

impl Minifloat {
    fn sign(&self) -> u8 {
        1 << (self.bits - 1)
    }

    fn magnitude(&self, code: u8) -> f64 {
        let one = 1 << self.mantissa_bits;
        let (exponent, fraction) = (i32::from(code / one), f64::from(code % one) / f64::from(one));
        (fraction + f64::from(exponent > 0)) * 2f64.powi(exponent.max(1) - self.bias)
    }

    fn decode(&self, byte: u8) -> f64 {
        let (is_negative, code) = (byte & self.sign() != 0, byte & (self.sign() - 1));
        let magnitude = match code {
            0 if is_negative && self.has_unsigned_zero => f64::NAN,
            _ if code <= self.greatest => self.magnitude(code),
            _ if self.has_infinity && code == self.greatest + 1 => f64::INFINITY,
            _ => f64::NAN,
        };
        if is_negative { -magnitude } else { magnitude }
    }

    /// Rounds to the nearest, and to the even code on a tie. What is too large becomes the greatest.
    fn encode(&self, value: f64) -> u8 {
        if value.is_nan() {
            return if self.has_unsigned_zero { self.sign() } else { self.sign() - 1 };
        }
        let stays = |&code: &u8| {
            let middle = (self.magnitude(code) + self.magnitude(code + 1)) / 2.0;
            value.abs() < middle || (value.abs() == middle && code % 2 == 0)
        };
        let beyond = self.greatest + u8::from(self.has_infinity && value.is_infinite());
        let code = (0..self.greatest).find(stays).unwrap_or(beyond);
        let is_signed = value.is_sign_negative() && !(code == 0 && self.has_unsigned_zero);
        code | if is_signed { self.sign() } else { 0 }
    }
}

impl DataType {
    /// The bits in one element. Elements of fewer than 8 are packed.
    pub fn bits(self) -> usize {
        match self {
            Self::F4E2M1 | Self::I4 => 4,
            Self::F6E2M3 | Self::F6E3M2 => 6,
            Self::F16 | Self::Bf16 => 16,
            Self::F32 | Self::I32 => 32,
            Self::F64 | Self::I64 => 64,
            _ => 8,
        }
    }

    /// The bytes in one element, rounded up.
    pub fn size(self) -> usize {
        self.bits().div_ceil(8)
    }

    /// Whether it holds whole numbers; a boolean does not count.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I4 | Self::U8 | Self::I8 | Self::I32 | Self::I64)
    }

    pub(crate) fn is_float8(self) -> bool {
        self.bits() == 8 && !self.is_integer() && self != Self::Bool
    }

    /// Writes `value`, rounded to this type, to the first [`size`](Self::size) bytes of `bytes`.
    pub fn write(self, value: f64, bytes: &mut [u8]) {
        let mut put = |source: &[u8]| bytes[..source.len()].copy_from_slice(source);
        match self {
            Self::F32 => put(&(value as f32).to_ne_bytes()),
            Self::F16 => put(&f16::from_f64(value).to_ne_bytes()),
            Self::Bf16 => put(&bf16::from_f64(value).to_ne_bytes()),
            Self::F64 => put(&value.to_ne_bytes()),
            Self::U8 => put(&[value as u8]),
            Self::I32 => put(&(value as i32).to_ne_bytes()),
            Self::I8 => put(&(value as i8).to_ne_bytes()),
            Self::I64 => put(&(value as i64).to_ne_bytes()),
            Self::Bool => put(&[u8::from(value != 0.0)]),
            Self::I4 => put(&[(value as i8).clamp(-8, 7) as u8 & 0xf]),
            Self::F8E8M0 if value.is_nan() => put(&[u8::MAX]),
            Self::F8E8M0 => put(&[(value.log2().round() + 127.0).clamp(0.0, 254.0) as u8]),
            _ => put(&[self.minifloat().encode(value)]),
        }
    }

    /// Reads an element of this type from the first [`size`](Self::size) bytes of `bytes`.
    pub fn read(self, bytes: &[u8]) -> f64 {
        use bytemuck::pod_read_unaligned as read;
        let bytes = &bytes[..self.size()];
        match self {
            Self::F32 => read::<f32>(bytes).into(),
            Self::F16 => read::<f16>(bytes).into(),
            Self::Bf16 => read::<bf16>(bytes).into(),
            Self::F64 => read(bytes),
            Self::U8 => bytes[0].into(),
            Self::I32 => read::<i32>(bytes).into(),
            Self::I8 => read::<i8>(bytes).into(),
            Self::I64 => read::<i64>(bytes) as f64,
            Self::Bool => (bytes[0] != 0).into(),
            Self::I4 => ((bytes[0] << 4) as i8 >> 4).into(),
            Self::F8E8M0 if bytes[0] == u8::MAX => f64::NAN,
            Self::F8E8M0 => 2f64.powi(i32::from(bytes[0]) - 127),
            _ => self.minifloat().decode(bytes[0]),
        }
    }

    fn minifloat(self) -> Minifloat {
        let (mantissa_bits, bias, greatest) = match self {
            Self::F8E4M3 => (3, 7, 0x7e),
            Self::F8E5M2 => (2, 15, 0x7b),
            Self::F8E4M3Fnuz => (3, 8, 0x7f),
            Self::F8E5M2Fnuz => (2, 16, 0x7f),
            Self::F6E2M3 => (3, 1, 0x1f),
            Self::F6E3M2 => (2, 3, 0x1f),
            Self::F4E2M1 => (1, 1, 0x7),
            _ => unreachable!("{self} is no small float"),
        };
        let has_unsigned_zero = matches!(self, Self::F8E4M3Fnuz | Self::F8E5M2Fnuz);
        let (bits, has_infinity) = (self.bits() as u32, self == Self::F8E5M2);
        Minifloat { bits, mantissa_bits, bias, greatest, has_infinity, has_unsigned_zero }
    }
}
