//! Exponentials, logarithms and hyperbolic functions, in each width's own arithmetic.

macro_rules! functions {
    (
        $module:ident: $float:ident as $bits:ident by $exact:ident,
        ln_2_rest = $ln_2_rest:literal, terms = [$exp_terms:literal, $ln_terms:literal]
    ) => {
        pub(super) mod $module {
            use super::super::$exact as exact;
            use core::$float::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

            type Float = $float;

            /// What `LN_2` lacks of the true value.
            pub(crate) const LN_2_REST: Float = $ln_2_rest;
            const FRACTION_BITS: u32 = Float::MANTISSA_DIGITS - 1;
            /// Two to this is infinite, and its reciprocal 0.
            const LIMIT: Float = (Float::MAX_EXP + Float::MANTISSA_DIGITS as i32) as Float;

            /// The polynomial with these coefficients, from the constant term on.
            #[inline(always)]
            pub(crate) fn horner<const N: usize>(x: Float, coefficients: [Float; N]) -> Float {
                let mut sum = coefficients[N - 1];
                for at in 1..N {
                    sum = exact::mul_add(sum, x, coefficients[N - 1 - at]);
                }
                sum
            }

            /// `1 / n!`, for `n` from `first` on in steps of `step`.
            pub(crate) const fn inverse_factorials<const N: usize>(
                first: usize,
                step: usize,
            ) -> [Float; N] {
                let (mut terms, mut factorial, mut n) = ([0.0; N], 1.0f64, 1);
                while n < first + step * N {
                    factorial *= n as f64;
                    if n >= first && (n - first) % step == 0 {
                        terms[(n - first) / step] = (1.0 / factorial) as Float;
                    }
                    n += 1;
                }
                terms
            }

            /// `1 / n`, for the odd `n` from `first` on.
            pub(crate) const fn inverse_odds<const N: usize>(first: usize) -> [Float; N] {
                let (mut terms, mut at) = ([0.0; N], 0);
                while at < N {
                    terms[at] = 1.0 / (first + 2 * at) as Float;
                    at += 1;
                }
                terms
            }

            /// Two to a `power` that leaves it normal.
            #[inline(always)]
            fn two_to(power: i32) -> Float {
                Float::from_bits(((power + Float::MAX_EXP - 1) as $bits) << FRACTION_BITS)
            }

            /// `x * 2^power`, in two steps so that it can overflow or become subnormal.
            #[inline(always)]
            pub(crate) fn scaled(x: Float, power: i32) -> Float {
                x * two_to(power >> 1) * two_to(power - (power >> 1))
            }

            /// `e^x - 1`, for `x` within `ln(2) / 2` of 0.
            #[inline(always)]
            fn small_exp_m1(x: Float) -> Float {
                let tail = horner(x, const { inverse_factorials::<$exp_terms>(2, 1) });
                exact::mul_add(x * x, tail, x)
            }

            /// `e^(x + rest)` as `(1 + excess) * 2^power`, where `rest` is tiny.
            #[inline(always)]
            pub(crate) fn split_exp(x: Float, rest: Float) -> (Float, i32) {
                let x = x.clamp(-LIMIT * LN_2, LIMIT * LN_2);
                let power = exact::round_ties_even(x * LOG2_E);
                let reduced = exact::mul_add(power, -LN_2, x);
                (small_exp_m1(reduced + exact::mul_add(power, -LN_2_REST, rest)), power as i32)
            }

            #[inline(always)]
            pub(crate) fn exp(x: Float) -> Float {
                let (excess, power) = split_exp(x, -0.0);
                scaled(1.0 + excess, power)
            }

            #[inline(always)]
            pub(crate) fn exp2(x: Float) -> Float {
                let x = x.clamp(-LIMIT, LIMIT);
                let power = exact::round_ties_even(x);
                scaled(1.0 + small_exp_m1((x - power) * LN_2), power as i32)
            }

            #[inline(always)]
            pub(crate) fn exp_m1(x: Float) -> Float {
                let (excess, power) = split_exp(x, -0.0);
                let half = scaled(0.5, power.min(Float::MAX_EXP));
                let result = 2.0 * exact::mul_add(half, excess, half - 0.5);
                match power {
                    0 => excess.copysign(x),
                    _ if power > Float::MAX_EXP => Float::INFINITY,
                    _ => result,
                }
            }

            /// A positive, finite `x` as `(1 + excess) * 2^power`, with the first factor near 1.
            #[inline(always)]
            pub(crate) fn split(x: Float) -> (Float, Float) {
                let shift = if x < Float::MIN_POSITIVE { FRACTION_BITS as i32 } else { 0 };
                let bits = (x * two_to(shift)).to_bits();
                let power =
                    bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> FRACTION_BITS;
                let near_1 =
                    Float::from_bits(bits.wrapping_sub(power.cast_unsigned() << FRACTION_BITS));
                (near_1 - 1.0, (power as i32 - shift) as Float)
            }

            /// `ln(1 + x)` for the excess of a [`split`], as `2 * atanh(x / (2 + x))`.
            #[inline(always)]
            fn small_ln_1p(x: Float) -> Float {
                let ratio = x / (2.0 + x);
                let square = ratio * ratio;
                let tail = 2.0 * square * horner(square, const { inverse_odds::<$ln_terms>(3) });
                // `2 * ratio` is `x - x * ratio`, whose rounding is much smaller.
                exact::mul_add(ratio, tail - x, x)
            }

            /// A logarithm, which `join` makes of the power of two and the `ln` of the rest.
            #[inline(always)]
            fn logarithm(x: Float, join: impl Fn(Float, Float) -> Float) -> Float {
                let (excess, power) = split(x);
                let usual = join(power, small_ln_1p(excess));
                let unusual = if x == 0.0 {
                    Float::NEG_INFINITY
                } else if x < 0.0 {
                    Float::NAN
                } else {
                    x
                };
                if x > 0.0 && x < Float::INFINITY { usual } else { unusual }
            }

            #[inline(always)]
            pub(crate) fn ln(x: Float) -> Float {
                logarithm(x, |power, rest| {
                    exact::mul_add(power, LN_2, exact::mul_add(power, LN_2_REST, rest))
                })
            }

            #[inline(always)]
            pub(crate) fn log2(x: Float) -> Float {
                logarithm(x, |power, rest| exact::mul_add(rest, LOG2_E, power))
            }

            #[inline(always)]
            pub(crate) fn log10(x: Float) -> Float {
                logarithm(x, |power, rest| exact::mul_add(power, LOG10_2, rest * LOG10_E))
            }

            #[inline(always)]
            pub(crate) fn log(x: Float, base: Float) -> Float {
                ln(x) / ln(base)
            }

            #[inline(always)]
            pub(crate) fn ln_1p(x: Float) -> Float {
                let sum = 1.0 + x;
                let lost =
                    if sum > 0.0 && sum < Float::INFINITY { (x - (sum - 1.0)) / sum } else { 0.0 };
                if sum == 1.0 { x } else { ln(sum) + lost }
            }

            /// `e^x / 2`, which is finite for a little longer than `e^x`.
            #[inline(always)]
            fn half_exp(x: Float) -> Float {
                let (excess, power) = split_exp(x, -0.0);
                scaled(1.0 + excess, power - 1)
            }

            /// From here on `e^-x` is nothing beside `e^x`.
            const LARGE: Float = 20.0;

            #[inline(always)]
            pub(crate) fn sinh(x: Float) -> Float {
                let excess = exp_m1(x.abs());
                let small = 0.5 * (excess + excess / (excess + 1.0));
                if x.abs() > LARGE { half_exp(x.abs()) } else { small }.copysign(x)
            }

            #[inline(always)]
            pub(crate) fn cosh(x: Float) -> Float {
                let half = half_exp(x.abs());
                half + 0.25 / half
            }

            #[inline(always)]
            pub(crate) fn tanh(x: Float) -> Float {
                let excess = exp_m1(2.0 * x.clamp(-LARGE, LARGE).abs());
                (excess / (excess + 2.0)).copysign(x)
            }

            /// From here on 1 is nothing beside a square.
            const HUGE: Float = 1e9;

            #[inline(always)]
            pub(crate) fn asinh(x: Float) -> Float {
                let size = x.abs();
                let root = exact::sqrt(exact::mul_add(size, size, 1.0));
                if size > HUGE { ln(size) + LN_2 } else { ln_1p(size + size * size / (1.0 + root)) }
                    .copysign(x)
            }

            #[inline(always)]
            pub(crate) fn acosh(x: Float) -> Float {
                let excess = if x < 1.0 { Float::NAN } else { x - 1.0 };
                if x > HUGE {
                    ln(x) + LN_2
                } else {
                    ln_1p(excess + exact::sqrt(excess * (x + 1.0)))
                }
            }

            #[inline(always)]
            pub(crate) fn atanh(x: Float) -> Float {
                (0.5 * ln_1p(2.0 * x.abs() / (1.0 - x.abs()))).copysign(x)
            }
        }
    };
}
functions!(single: f32 as u32 by narrow, ln_2_rest = -1.904_654_2e-9, terms = [6, 4]);
functions!(double: f64 as u64 by wide, ln_2_rest = 2.319_046_813_846_299_6e-17, terms = [12, 10]);
