//! Powers and roots of `f64`.

use super::exponential::double::{self, LN_2_REST, horner, inverse_odds, scaled, split, split_exp};
use super::wide as exact;
use core::f64::consts::LN_2;

/// A number as the sum of two, the second of which holds what the first rounds away.
#[derive(Clone, Copy)]
struct Sum(f64, f64);

impl Sum {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let sum = self.0 + other.0;
        let from_other = sum - self.0;
        let rest = (self.0 - (sum - from_other)) + (other.0 - from_other) + (self.1 + other.1);
        Self(sum + rest, rest - ((sum + rest) - sum))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let product = self.0 * other.0;
        Self(
            product,
            exact::mul_add(self.0, other.0, -product) + (self.0 * other.1 + self.1 * other.0),
        )
    }
}

/// The logarithm of a positive, finite `x`, to about 65 bits: a power multiplies its error by up
/// to 745.
#[inline(always)]
fn precise_ln(x: f64) -> Sum {
    const THIRD: Sum = Sum(1.0 / 3.0, 1.850_371_707_708_594e-17);
    let (excess, power) = split(x);
    let divisor = Sum(2.0, 0.0).plus(Sum(excess, 0.0));
    let ratio = excess / divisor.0;
    let ratio =
        Sum(ratio, (exact::mul_add(-ratio, divisor.0, excess) - ratio * divisor.1) / divisor.0);
    let square = ratio.times(ratio);
    let tail = THIRD.plus(Sum(square.0 * horner(square.0, const { inverse_odds::<11>(5) }), 0.0));
    let atanh = ratio.plus(ratio.times(square).times(tail));
    Sum(power, 0.0).times(Sum(LN_2, LN_2_REST)).plus(Sum(2.0 * atanh.0, 2.0 * atanh.1))
}

#[inline(always)]
pub(super) fn powf(x: f64, power: f64) -> f64 {
    let size = x.abs();
    let is_usual = size > 0.0 && size < f64::INFINITY;
    let log = if is_usual { precise_ln(size) } else { Sum(double::ln(size), 0.0) };
    let exponent = log.times(Sum(power, 0.0));
    let (excess, twos) =
        split_exp(exponent.0, if exponent.0.abs() < 1e3 { exponent.1 } else { 0.0 });
    let magnitude = scaled(1.0 + excess, twos);

    let is_whole = |number| exact::trunc(number) == number;
    if power == 0.0 || x == 1.0 || size == 1.0 && power.abs() == f64::INFINITY {
        1.0
    } else if x < 0.0 && is_usual && !is_whole(power) {
        f64::NAN
    } else if is_whole(power) && !is_whole(0.5 * power) {
        magnitude.copysign(x)
    } else {
        magnitude
    }
}

/// By squaring, as on the host. A constant power unrolls.
#[inline(always)]
pub(super) fn powi(mut x: f64, power: i32) -> f64 {
    let (mut product, mut rest) = (1.0, power.unsigned_abs());
    while rest != 0 {
        product *= if rest & 1 == 1 { x } else { 1.0 };
        (x, rest) = (x * x, rest / 2);
    }
    if power < 0 { 1.0 / product } else { product }
}

#[inline(always)]
pub(super) fn cbrt(x: f64) -> f64 {
    let guess = double::exp2(double::log2(x.abs()) / 3.0).copysign(x);
    // One step of Newton's method.
    let root = guess + (x / (guess * guess) - guess) / 3.0;
    if x != 0.0 && x.is_finite() { root } else { x }
}

#[inline(always)]
pub(super) fn hypot(x: f64, y: f64) -> f64 {
    /// Two to this brings any square into range.
    const SHIFT: i32 = 600;
    let most = x.abs().max(y.abs());
    let shift = if most > 1e140 {
        -SHIFT
    } else if most < 1e-140 {
        SHIFT
    } else {
        0
    };
    let (x, y) = (scaled(x, shift), scaled(y, shift));
    let length = scaled(exact::sqrt(exact::mul_add(x, x, y * y)), -shift);
    if most == f64::INFINITY { most } else { length }
}
