//! Floats as whole multiples of a unit that their bin's greatest exponent sets.
//!
//! The unit is at most 2^-61 of the bin's greatest magnitude. Rounding each value to it loses less
//! than a running sum in `f64` may, and nothing is rounded again until the end.

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The bits kept below those of the bin's greatest value.
const GUARD_BITS: u32 = 9;
/// The exponent of infinities and NaN.
pub(super) const SPECIAL: u32 = 0x7ff;
/// An `f32` whose exponent is at most this far below the greatest is a whole number of units.
pub(super) const EXACT_SPAN: u32 = f64::MANTISSA_DIGITS + GUARD_BITS - f32::MANTISSA_DIGITS;

/// The biased exponent of an `f64`: at least 1, as for subnormal numbers.
#[inline(always)]
pub(super) fn exponent(value: u64) -> u32 {
    ((value >> FRACTION_BITS) as u32 & SPECIAL).max(1)
}

/// `value` in the units of a bin whose greatest exponent is `top`, in two's complement.
///
/// A bin with a special value only counts those: in its low half what is not below all numbers, and
/// in its high half what is not above them.
#[inline(always)]
pub(super) fn encode(value: u64, top: u32) -> u64 {
    let (own, is_negative) = (exponent(value), (value as i64) < 0);
    // Taking the exponent away, but for one, leaves a normal number's leading bit.
    let significand = (value << 1 >> 1) - (u64::from(own - 1) << FRACTION_BITS);
    if top == SPECIAL {
        let is_nan = significand != 1 << FRACTION_BITS;
        let marks = u64::from(is_nan | !is_negative) | u64::from(is_nan | is_negative) << 32;
        return if own == SPECIAL { marks } else { 0 };
    }
    let halves = significand << (GUARD_BITS + 1) >> top.wrapping_sub(own).min(63);
    let units = (halves + 1) >> 1;
    if is_negative { units.wrapping_neg() } else { units }
}

/// The value of `high * 2^32 + low` units, of which `high` is signed.
#[inline(always)]
pub(super) fn decode(low: u64, high: u64, top: u32) -> f64 {
    if top == SPECIAL {
        return match (low != 0, high != 0) {
            (true, true) => f64::NAN,
            (true, false) => f64::INFINITY,
            (false, _) => f64::NEG_INFINITY,
        };
    }
    let high = high.wrapping_add(low >> 32) as i64;
    let units = high as f64 * (1u64 << 32) as f64 + f64::from(low as u32);
    let unit_fraction = 1.0 / (1u64 << (FRACTION_BITS + GUARD_BITS)) as f64;
    units * unit_fraction * f64::from_bits(u64::from(top) << FRACTION_BITS)
}
