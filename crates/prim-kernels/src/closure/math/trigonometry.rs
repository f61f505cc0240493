//! Circular functions of `f64`, and their inverses.

use super::exponential::double::{horner, inverse_factorials, inverse_odds};
use super::wide as exact;
use core::f64::consts::{FRAC_PI_2, FRAC_PI_4, SQRT_2};

/// What `FRAC_PI_2` lacks of the true value.
const FRAC_PI_2_REST: f64 = 6.123_233_995_736_766e-17;

/// The bits of 2/π, after a word of zeros for those before the point.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000, 0xa2f9_836e_4e44_1529, 0xfc27_57d1_f534_ddc0, 0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561, 0xb724_6e3a_424d_d2e0, 0x0649_2eea_09d1_921c, 0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484, 0xe99c_7026_b45f_7e41, 0x3991_d639_8353_39f4, 0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f, 0xef2f_118b_5a0a_6d1f, 0x6d36_7ecf_27cb_09b7, 0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b, 0x3d07_39f7_8a52_92ea, 0x6bfb_5fb1_1f8d_5d08, 0x5603_3046_fc7b_6bab,
];

/// A finite `x` of at least π/4 as whole quarter turns, modulo 4, and an angle within π/4 of 0.
///
/// This is Payne and Hanek's reduction: of 2/π it takes only the 192 bits whose products with `x`
/// are neither whole turns nor negligible, so it is exact however large `x` is.
#[inline(always)]
fn reduce(x: f64) -> (u64, f64) {
    let mantissa = u128::from(x.to_bits() & ((1 << 52) - 1) | 1 << 52);
    let first_bit = (x.to_bits() >> 52) as usize + 62 - 1075;
    let word = |at: usize| {
        let pair =
            [0, 1].map(|next| TWO_OVER_PI.get(first_bit / 64 + at + next).map_or(0, |&it| it));
        let both = u128::from(pair[0]) << 64 | u128::from(pair[1]);
        (both << (first_bit % 64)) >> 64
    };
    // Two bits of quarter turns, and 126 of a fraction.
    let turns = ((mantissa * word(0)) << 64)
        .wrapping_add(mantissa * word(1))
        .wrapping_add((mantissa * word(2)) >> 64);
    let quarters = (turns.wrapping_add(1 << 125) >> 126) as u64;
    let fraction = (turns << 2).cast_signed();

    // Three parts, each of which converts exactly.
    const UNIT: f64 = 1.0 / (1u64 << 43) as f64;
    let size = fraction.unsigned_abs();
    let part = |bits: u128| (bits as u64 & ((1 << 43) - 1)) as f64;
    let high = part(size >> 85) * UNIT;
    let low = (part(size >> 42) + part(size << 1) * UNIT) * (UNIT * UNIT);
    let angle =
        exact::mul_add(high, FRAC_PI_2, exact::mul_add(high, FRAC_PI_2_REST, low * FRAC_PI_2));
    (quarters, if fraction < 0 { -angle } else { angle })
}

#[inline(always)]
pub(super) fn sin_cos(x: f64) -> (f64, f64) {
    let (quarters, angle) = match x.abs() {
        size if size < FRAC_PI_4 => (0, size),
        size if size < f64::INFINITY => reduce(size),
        _ => (0, f64::NAN),
    };
    let square = -angle * angle;
    let sin = exact::mul_add(
        angle * square,
        horner(square, const { inverse_factorials::<8>(3, 2) }),
        angle,
    );
    let cos = exact::mul_add(square, horner(square, const { inverse_factorials::<8>(2, 2) }), 1.0);
    let (sin, cos) = if quarters & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    let (sin, cos) = if quarters & 2 == 0 { (sin, cos) } else { (-sin, -cos) };
    (if x.is_sign_negative() { -sin } else { sin }, cos)
}

#[inline(always)]
pub(super) fn sin(x: f64) -> f64 {
    sin_cos(x).0
}

#[inline(always)]
pub(super) fn cos(x: f64) -> f64 {
    sin_cos(x).1
}

#[inline(always)]
pub(super) fn tan(x: f64) -> f64 {
    let (sin, cos) = sin_cos(x);
    sin / cos
}

#[inline(always)]
pub(super) fn atan2(y: f64, x: f64) -> f64 {
    // Fold the angle into the first eighth of a turn, and then measure it from the nearer end.
    let is_steep = y.abs() > x.abs();
    let (less, more) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let slope = if less == more { if less == 0.0 { 0.0 } else { 1.0 } } else { less / more };
    let (eighths, slope) =
        if slope > SQRT_2 - 1.0 { (1.0, (slope - 1.0) / (slope + 1.0)) } else { (0.0, slope) };
    let square = -slope * slope;
    let rest =
        exact::mul_add(slope * square, horner(square, const { inverse_odds::<20>(3) }), slope);

    let (eighths, rest) = if is_steep { (2.0 - eighths, -rest) } else { (eighths, rest) };
    let (eighths, rest) =
        if x.is_sign_negative() { (4.0 - eighths, -rest) } else { (eighths, rest) };
    exact::mul_add(eighths, FRAC_PI_4, exact::mul_add(eighths, 0.5 * FRAC_PI_2_REST, rest))
        .copysign(y)
}

#[inline(always)]
pub(super) fn atan(x: f64) -> f64 {
    atan2(x, 1.0)
}

#[inline(always)]
pub(super) fn asin(x: f64) -> f64 {
    atan2(x, exact::sqrt(exact::mul_add(-x, x, 1.0)))
}

#[inline(always)]
pub(super) fn acos(x: f64) -> f64 {
    atan2(exact::sqrt(exact::mul_add(-x, x, 1.0)), x)
}
