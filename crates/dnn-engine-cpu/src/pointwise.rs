//! The pointwise functions.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use dnn_plugin::{Pointwise, PointwiseMode};
use rayon::prelude::*;

use crate::GRAIN;

/// `√(2/π)` and the cubic's coefficient, in GELU's approximation.
const GELU_SCALE: f32 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
const GELU_CUBIC: f32 = 0.044715;
/// Beyond this, the approximation is flat or a straight line.
const GELU_REACH: f32 = 20.0;

/// The greater of two values, or NaN if either is.
pub(crate) fn max(a: f32, b: f32) -> f32 {
    if a > b || a.is_nan() { a } else { b }
}

/// The lesser of two values, or NaN if either is.
pub(crate) fn min(a: f32, b: f32) -> f32 {
    if a < b || a.is_nan() { a } else { b }
}

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

fn normal_cdf(x: f32) -> f32 {
    0.5 * libm::erfcf(-x * FRAC_1_SQRT_2)
}

/// What GELU's approximation puts in place of [`normal_cdf`].
fn approximate_cdf(x: f32) -> f32 {
    sigmoid(2.0 * GELU_SCALE * (x + GELU_CUBIC * x * x * x))
}

/// Applies `function` to runs as long as `out`; those past its arity may hold anything.
pub(crate) fn apply(function: Pointwise, [a, b, c]: [&[f32]; 3], out: &mut [f32]) {
    use PointwiseMode::*;
    let lower = function.lower_clip.unwrap_or(0.0);
    let upper = function.upper_clip.unwrap_or(f32::INFINITY);
    let slope = function.lower_slope.unwrap_or(0.0);
    let alpha = function.elu_alpha.unwrap_or(1.0);
    let swish = function.swish_beta.unwrap_or(1.0);
    let softplus = function.softplus_beta.unwrap_or(1.0);

    // One loop per mode, so that each is vectorised.
    macro_rules! map {
        (|$a:pat_param| $body:expr) => {
            map!(|$a, _| $body)
        };
        (|$a:pat_param, $b:pat_param| $body:expr) => {
            map!(|$a, $b, _| $body)
        };
        (|$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
            for (out, ((&$a, &$b), &$c)) in out.iter_mut().zip(a.iter().zip(b).zip(c)) {
                *out = f32::from($body);
            }
        };
    }
    match function.mode {
        Abs => map!(|a| a.abs()),
        Add => map!(|a, b| a + b),
        AddSquare => map!(|a, b| (f64::from(a) + f64::from(b) * f64::from(b)) as f32),
        Select => map!(|a, b, c| if c != 0.0 { a } else { b }),
        Ceil => map!(|a| a.ceil()),
        Equal => map!(|a, b| a == b),
        GreaterEqual => map!(|a, b| a >= b),
        Greater => map!(|a, b| a > b),
        LessEqual => map!(|a, b| a <= b),
        Less => map!(|a, b| a < b),
        NotEqual => map!(|a, b| a != b),
        Div => map!(|a, b| a / b),
        Erf => map!(|a| libm::erff(a)),
        Exp => map!(|a| a.exp()),
        Floor => map!(|a| a.floor()),
        Identity => map!(|a| a),
        Log => map!(|a| a.ln()),
        And => map!(|a, b| a != 0.0 && b != 0.0),
        Not => map!(|a| a == 0.0),
        Or => map!(|a, b| a != 0.0 || b != 0.0),
        Max => map!(|a, b| max(a, b)),
        Min => map!(|a, b| min(a, b)),
        Mul => map!(|a, b| a * b),
        Neg => map!(|a| -a),
        Reciprocal => map!(|a| a.recip()),
        Rsqrt => map!(|a| a.sqrt().recip()),
        Sin => map!(|a| a.sin()),
        Sqrt => map!(|a| a.sqrt()),
        Sub => map!(|a, b| a - b),
        Tan => map!(|a| a.tan()),

        Elu => map!(|x| if x > 0.0 { x } else { alpha * x.exp_m1() }),
        Gelu => map!(|x| x * normal_cdf(x)),
        GeluTanh => map!(|x| x * approximate_cdf(x)),
        Relu if slope == 0.0 => map!(|x| if x <= lower {
            lower
        } else if x > upper {
            upper
        } else {
            x
        }),
        Relu => map!(|x| if x <= lower { lower + slope * (x - lower) } else { min(x, upper) }),
        Sigmoid => map!(|x| sigmoid(x)),
        Softplus => {
            map!(|x| {
                let line = if softplus * x > 0.0 { x } else { 0.0 };
                line + (-(softplus * x).abs()).exp().ln_1p() / softplus
            })
        }
        Swish => map!(|x| x * sigmoid(swish * x)),
        Tanh => map!(|x| x.tanh()),

        EluBackward => map!(|dy, x| if x > 0.0 { dy } else { dy * (alpha * x.exp()) }),
        GeluBackward => {
            map!(|dy, x| dy * (normal_cdf(x) + x * 0.5 * GELU_SCALE * (-0.5 * x * x).exp()))
        }
        GeluTanhBackward => map!(|dy, x| {
            let x = x.clamp(-GELU_REACH, GELU_REACH);
            let rate = 2.0 * GELU_SCALE * (1.0 + 3.0 * GELU_CUBIC * x * x);
            dy * (approximate_cdf(x) * (1.0 + x * approximate_cdf(-x) * rate))
        }),
        ReluBackward => map!(|dy, x| if x <= lower {
            dy * slope
        } else if x > upper {
            0.0
        } else {
            dy
        }),
        SigmoidBackward => map!(|dy, x| dy * sigmoid(x) * sigmoid(-x)),
        SoftplusBackward => map!(|dy, x| dy * sigmoid(softplus * x)),
        SwishBackward => map!(|dy, x| {
            let scaled = (swish * x).clamp(f32::MIN, f32::MAX);
            dy * (sigmoid(scaled) * (1.0 + scaled * sigmoid(-scaled)))
        }),
        TanhBackward => map!(|dy, x| dy / x.cosh().powi(2)),
        mode => unreachable!("{mode} is not a function of elements"),
    }
}

/// Fills `out` with each element's position along `axis`.
pub(crate) fn index(axis: usize, is_integer: bool, out: &mut [f32], dims: &[usize]) {
    let inner: usize = dims[axis + 1..].iter().product();
    let rows = out.par_chunks_mut(inner).with_min_len(GRAIN.div_ceil(inner));
    rows.enumerate().for_each(|(row, out)| {
        let position = row % dims[axis];
        out.fill(if is_integer { bytemuck::cast(position as i32) } else { position as f32 });
    });
}
