//! Conversions of the 16-bit float formats, which kernels hold as bits, and the functions that GPUs
//! approximate in one instruction.

use crate::arch;

/// Widens an IEEE half.
#[inline(always)]
pub fn f16_to_f32(bits: u16) -> f32 {
    arch::f16_to_f32(bits)
}

/// Rounds to the nearest IEEE half, ties to even.
#[inline(always)]
pub fn f32_to_f16(value: f32) -> u16 {
    arch::f32_to_f16(value)
}

/// Widens a bfloat16.
#[inline(always)]
pub fn bf16_to_f32(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// Rounds to the nearest bfloat16, ties to even.
#[inline(always)]
pub fn f32_to_bf16(value: f32) -> u16 {
    const QUIET: u32 = 0x40;
    let bits = value.to_bits();
    let kept = bits >> 16;
    (if value.is_nan() { kept | QUIET } else { (bits + 0x7fff + (kept & 1)) >> 16 }) as u16
}

/// Two to the power `x`, within 2 ulp. Its last bits differ between devices.
#[inline(always)]
pub fn rough_exp2(x: f32) -> f32 {
    arch::rough_exp2(x)
}

/// `1 / x`, within 1 ulp. A subnormal argument or result may count as 0.
#[inline(always)]
pub fn rough_reciprocal(x: f32) -> f32 {
    arch::rough_reciprocal(x)
}
