//! The pointwise functions.

use core::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LOG2_E};

#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
use prim_kernels::closure::Math;
use simt::float::{rough_exp2, rough_reciprocal};

use crate::{RUN, rolled, shifted, unrolled};

/// `√(2/π)` and the cubic's coefficient, in GELU's approximation.
const GELU_SCALE: f32 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
const GELU_CUBIC: f32 = 0.044715;
/// Beyond this, the approximation is flat or a straight line.
const GELU_REACH: f32 = 20.0;

/// Calls a macro with the names that [`Mode`] shares with the graph's pointwise modes.
#[macro_export]
macro_rules! with_modes {
    ($then:ident) => {
        $then! {
            Abs Add AddSquare And Ceil Div Elu EluBackward Equal Erf Exp Floor Gelu GeluBackward
            GeluTanh GeluTanhBackward Greater GreaterEqual Identity Less LessEqual Log Max Min Mul
            Neg Not NotEqual Or Reciprocal Relu ReluBackward Rsqrt Select Sigmoid SigmoidBackward
            Sin Softplus SoftplusBackward Sqrt Sub Swish SwishBackward Tan Tanh TanhBackward
        }
    };
}

macro_rules! declare {
    ($($mode:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum Mode {
            $($mode,)*
            /// `a / √(b + c)`, for batchnorm.
            OverDeviation,
        }
    };
}
with_modes!(declare);

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Function {
    pub mode: Mode,
    /// ReLU's slope below the bend, ELU's α, or the β of swish or softplus.
    pub factor: f32,
    /// Where ReLU bends, and the most that it gives.
    pub clips: [f32; 2],
}

/// The greater of two values, or NaN if either is.
#[inline(always)]
fn max(a: f32, b: f32) -> f32 {
    if a > b || a.is_nan() { a } else { b }
}

#[inline(always)]
fn min(a: f32, b: f32) -> f32 {
    if a < b || a.is_nan() { a } else { b }
}

/// `e^x`, to about `|x|` ulp. That is enough where it is added to 1, or to larger powers.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    rough_exp2(x * LOG2_E)
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// `sigmoid(x) sigmoid(−x)`, which keeps its digits in both tails.
#[inline(always)]
fn sigmoid_slope(x: f32) -> f32 {
    let power = (-x.abs()).exp();
    power / ((1.0 + power) * (1.0 + power))
}

/// `1 − erf(|x|)`, to 1.5e-7, by Abramowitz and Stegun's formula 7.1.26.
#[inline(always)]
fn erf_tail(x: f32) -> f32 {
    let t = rough_reciprocal(x.abs().mul_add(0.327_591_1, 1.0));
    let terms = [-1.453_152, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    terms.into_iter().fold(1.061_405_4f32, |sum, term| sum.mul_add(t, term)) * t * exp(-x * x)
}

#[inline(always)]
fn erf(x: f32) -> f32 {
    let terms = [1.0 / 216.0, -1.0 / 42.0, 1.0 / 10.0, -1.0 / 3.0, 1.0];
    let series = terms.into_iter().fold(-1.0f32 / 1320.0, |sum, term| sum.mul_add(x * x, term));
    if x.abs() < 0.5 { FRAC_2_SQRT_PI * x * series } else { (1.0 - erf_tail(x)).copysign(x) }
}

#[inline(always)]
fn normal_cdf(x: f32) -> f32 {
    let tail = 0.5 * erf_tail(x * FRAC_1_SQRT_2);
    if x < 0.0 { tail } else { 1.0 - tail }
}

/// GELU's approximation is `x` times the sigmoid of this.
#[inline(always)]
fn gelu_logit(x: f32) -> f32 {
    2.0 * GELU_SCALE * (x + GELU_CUBIC * x * x * x)
}

impl Function {
    /// The functions that networks use most are unrolled. The others share one loop, which keeps
    /// kernels small.
    #[inline(always)]
    pub(crate) fn apply(&self, [a, b, c]: [[f32; RUN]; 3]) -> [f32; RUN] {
        match self.mode {
            Mode::Identity => a,
            Mode::Add => unrolled(|at| a[at] + b[at]),
            Mode::Sub => unrolled(|at| a[at] - b[at]),
            Mode::Mul => unrolled(|at| a[at] * b[at]),
            Mode::Relu => unrolled(|at| self.relu(a[at])),
            Mode::Gelu => unrolled(|at| a[at] * normal_cdf(a[at])),
            Mode::Swish => unrolled(|at| a[at] * sigmoid(self.factor * a[at])),
            _ => {
                let (mut a, mut b, mut c) = (a, b, c);
                for _ in rolled(0..RUN as u32) {
                    a = shifted(a, self.apply_to_one(a[0], b[0], c[0]));
                    // With a constant shifted in, LLVM would peel every turn.
                    (b, c) = (shifted(b, b[0]), shifted(c, c[0]));
                }
                a
            }
        }
    }

    #[inline(always)]
    fn relu(&self, x: f32) -> f32 {
        let [bend, most] = self.clips;
        let below = if self.factor == 0.0 { bend } else { bend + self.factor * (x - bend) };
        if x <= bend { below } else { min(x, most) }
    }

    /// A backward mode takes the gradient as `a`, and the forward input as `b`.
    #[inline(always)]
    fn apply_to_one(&self, a: f32, b: f32, c: f32) -> f32 {
        use Mode::*;
        let (factor, [bend, most]) = (self.factor, self.clips);
        match self.mode {
            Abs => a.abs(),
            AddSquare => b.mul_add(b, a),
            And => (a != 0.0 && b != 0.0).into(),
            Ceil => a.ceil(),
            Div => a / b,
            Equal => (a == b).into(),
            Erf => erf(a),
            Exp => a.exp(),
            Floor => a.floor(),
            Greater => (a > b).into(),
            GreaterEqual => (a >= b).into(),
            Less => (a < b).into(),
            LessEqual => (a <= b).into(),
            Log => a.ln(),
            Max => max(a, b),
            Min => min(a, b),
            Neg => -a,
            Not => (a == 0.0).into(),
            NotEqual => (a != b).into(),
            Or => (a != 0.0 || b != 0.0).into(),
            OverDeviation => a / (b + c).sqrt(),
            Reciprocal => 1.0 / a,
            Rsqrt => 1.0 / a.sqrt(),
            Select if c != 0.0 => a,
            Select => b,
            Sin | Tan => {
                let (sine, cosine) = a.sin_cos();
                if self.mode == Sin { sine } else { sine / cosine }
            }
            Sqrt => a.sqrt(),

            Elu if a > 0.0 => a,
            Elu => factor * a.exp_m1(),
            GeluTanh => a * sigmoid(gelu_logit(a)),
            Sigmoid => sigmoid(a),
            Softplus => {
                let line = if factor * a > 0.0 { a } else { 0.0 };
                line + (-(factor * a).abs()).exp().ln_1p() / factor
            }
            Tanh => a.tanh(),

            EluBackward if b > 0.0 => a,
            EluBackward => a * (factor * b.exp()),
            GeluBackward => a * (normal_cdf(b) + b * 0.5 * GELU_SCALE * (-0.5 * b * b).exp()),
            GeluTanhBackward => {
                let x = b.clamp(-GELU_REACH, GELU_REACH);
                let rate = 2.0 * GELU_SCALE * (1.0 + 3.0 * GELU_CUBIC * x * x);
                a * (sigmoid(gelu_logit(x)) + x * rate * sigmoid_slope(gelu_logit(x)))
            }
            ReluBackward if b <= bend => a * factor,
            ReluBackward if b > most => 0.0,
            ReluBackward => a,
            SigmoidBackward => a * sigmoid_slope(b),
            SoftplusBackward => a * sigmoid(factor * b),
            SwishBackward => {
                let scaled = (factor * b).clamp(f32::MIN, f32::MAX);
                a * (sigmoid(scaled) + scaled * sigmoid_slope(scaled))
            }
            TanhBackward => a * (4.0 * sigmoid_slope(2.0 * b)),

            Identity | Add | Sub | Mul | Relu | Gelu | Swish => simt::trap(),
        }
    }
}
