//! The graph's pointwise functions, in terms of those that cuDNN computes to f32's precision.

use std::f32::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use dnn_plugin::Pointwise;
use dnn_plugin::PointwiseMode::{self, *};

use crate::view::View;

/// GELU's approximation is `x sigmoid(x (LINEAR + CUBIC x²))`.
const GELU_LINEAR: f32 = 2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
const GELU_CUBIC: f32 = GELU_LINEAR * 0.044715;

/// Beyond this, GELU's approximation is flat or a straight line.
const GELU_REACH: f32 = 20.0;

/// Below this, a short series replaces a formula that would cancel.
const NEAR_ZERO: f32 = 0.0625;

pub(super) fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// Numbers that add up to π. All but the last have 6 bits, so multiples up to 2^18 are exact.
fn parts_of_pi() -> [f32; 5] {
    let mut rest = std::f64::consts::PI;
    [!0 << 18, !0 << 18, !0 << 18, !0 << 18, !0].map(|kept_bits: u32| {
        let part = f32::from_bits((rest as f32).to_bits() & kept_bits);
        rest -= f64::from(part);
        part
    })
}

#[derive(Clone)]
pub(super) enum Term {
    Operand(View),
    Result(usize),
}

impl From<&View> for Term {
    fn from(view: &View) -> Self {
        Self::Operand(view.clone())
    }
}

impl From<View> for Term {
    fn from(view: View) -> Self {
        Self::Operand(view)
    }
}

impl From<f32> for Term {
    fn from(value: f32) -> Self {
        Self::Operand(View::literal(value))
    }
}

/// Instructions, of which the last gives the result.
#[derive(Default)]
pub(super) struct Program(pub(super) Vec<(Pointwise, Vec<Term>)>);

impl Program {
    pub(super) fn push(
        &mut self,
        function: impl Into<Pointwise>,
        terms: impl Into<Vec<Term>>,
    ) -> Term {
        self.0.push((function.into(), terms.into()));
        Term::Result(self.0.len() - 1)
    }

    /// Adds one of the graph's functions.
    pub(super) fn function(&mut self, mut function: Pointwise, terms: Vec<Term>) -> Term {
        let term = |position: usize| terms[position].clone();
        match function.mode {
            // cuDNN's logic takes only its own booleans, so truth values are combined by arithmetic.
            And | Or => {
                let truths = [0, 1].map(|position| self.truth(term(position)));
                self.push(if function.mode == And { Mul } else { Max }, truths)
            }
            Not => self.push(Equal, [term(0), 0.0.into()]),
            Select => {
                let truth = self.truth(term(2));
                self.push(Select, [term(0), term(1), truth])
            }
            Sin => self.sine(term(0)),
            Tan => {
                let ratio = [self.sine(term(0)), self.cosine(term(0))];
                self.push(Div, ratio)
            }
            // cuDNN's tanh is the hardware's, which is good to 11 bits.
            Tanh => self.tanh(term(0)),
            TanhBackward => {
                let doubled = self.push(Mul, [term(1), 2.0.into()]);
                let quarter = self.sigmoid_slope(doubled);
                let slope = self.push(Mul, [quarter, 4.0.into()]);
                self.push(Mul, [slope, term(0)])
            }
            // cuDNN's forms of these overflow at large arguments, or cancel at small ones.
            SigmoidBackward => {
                let slope = self.sigmoid_slope(term(1));
                self.push(Mul, [slope, term(0)])
            }
            Elu => {
                let below = self.exp_minus_one(term(0));
                let below = self.push(Mul, [below, function.elu_alpha.unwrap_or(1.0).into()]);
                let is_above = self.push(Greater, [term(0), 0.0.into()]);
                self.push(Select, [term(0), below, is_above])
            }
            Softplus => self.softplus(term(0), function.softplus_beta.unwrap_or(1.0)),
            SoftplusBackward => {
                let scaled =
                    self.push(Mul, [term(1), function.softplus_beta.unwrap_or(1.0).into()]);
                let slope = self.push(Sigmoid, [scaled]);
                self.push(Mul, [slope, term(0)])
            }
            SwishBackward => {
                let scaled = self.push(Mul, [term(1), function.swish_beta.unwrap_or(1.0).into()]);
                let rate = self.clamp(scaled.clone(), f32::MAX);
                self.gated_gradient(term(0), scaled, rate)
            }
            Max | Min => self.extreme(function.mode, term(0), term(1)),
            GeluTanh => {
                let inner = self.odd_cubic(term(0), GELU_LINEAR, GELU_CUBIC);
                let share = self.push(Sigmoid, [inner]);
                self.push(Mul, [share, term(0)])
            }
            GeluTanhBackward => {
                let inner = self.odd_cubic(term(1), GELU_LINEAR, GELU_CUBIC);
                let bounded = self.clamp(term(1), GELU_REACH);
                let rate = self.odd_cubic(bounded, GELU_LINEAR, 3.0 * GELU_CUBIC);
                self.gated_gradient(term(0), inner, rate)
            }
            // cuDNN takes the greater of the two lines, which is the wrong one for such a slope.
            Relu if let Some(slope) = function.lower_slope.take_if(|slope| *slope > 1.0) => {
                let clipped = self.push(function, [term(0)]);
                let excess = self.push(Sub, [term(0), function.lower_clip.unwrap_or(0.0).into()]);
                let below = self.push(Min, [excess, 0.0.into()]);
                let drop = self.push(Mul, [below, slope.into()]);
                self.push(Add, [clipped, drop])
            }
            // The gradient passes at the upper clip itself, where cuDNN would stop it.
            ReluBackward => {
                function.upper_clip = function.upper_clip.map(f32::next_up);
                self.push(function, terms)
            }
            _ => self.push(function, terms),
        }
    }

    /// `value` at the shape of `like`, since a first or a selected operand cannot be broadcast.
    pub(super) fn constant_like(&mut self, like: Term, value: f32) -> Term {
        let zero = self.push(Greater, [like, f32::INFINITY.into()]);
        self.push(Add, [zero, value.into()])
    }

    /// `slope · x + intercept`.
    pub(super) fn affine(&mut self, x: Term, slope: f32, intercept: f32) -> Term {
        let scaled = self.push(Mul, [x, slope.into()]);
        self.push(Add, [scaled, intercept.into()])
    }

    /// `x`, or twice `x` where `condition` is 1. That makes an infinity of the last finite number.
    pub(super) fn doubled_where(&mut self, x: Term, condition: Term) -> Term {
        let factor = self.push(Add, [condition, 1.0.into()]);
        self.push(Mul, [factor, x])
    }

    /// `x`, or 1 in place of zero.
    pub(super) fn nonzero(&mut self, x: Term) -> Term {
        let is_zero = self.push(Equal, [x.clone(), 0.0.into()]);
        self.push(Add, [is_zero, x])
    }

    /// The `Max` or `Min` of two terms, or NaN if either is.
    pub(super) fn extreme(&mut self, mode: PointwiseMode, a: Term, b: Term) -> Term {
        let extreme = self.push(mode, [a.clone(), b.clone()]);
        let beats = if mode == Max { GreaterEqual } else { LessEqual };
        let beats_a = self.push(beats, [extreme.clone(), a]);
        let beats_b = self.push(beats, [extreme.clone(), b]);
        let is_ordered = self.push(Mul, [beats_a, beats_b]);
        let nan = self.push(Add, [is_ordered.clone(), f32::NAN.into()]);
        self.push(Select, [extreme, nan, is_ordered])
    }

    pub(super) fn sine(&mut self, x: Term) -> Term {
        self.wave(x, 0.0)
    }

    pub(super) fn cosine(&mut self, x: Term) -> Term {
        self.wave(x, 0.5)
    }

    /// `sin(x + phase · π)`. cuDNN's sine is the hardware's, which loses digits as the angle grows,
    /// so whole half turns are taken off first, by Cody and Waite's method.
    fn wave(&mut self, x: Term, phase: f32) -> Term {
        let rough = self.affine(x.clone(), FRAC_1_PI, 0.5 + phase);
        let half_turns = self.push(Floor, [rough]);
        let multiple = self.push(Sub, [half_turns.clone(), phase.into()]);
        let rest = parts_of_pi().into_iter().fold(x, |rest, part| {
            let taken = self.push(Mul, [multiple.clone(), (-part).into()]);
            self.push(Add, [taken, rest])
        });
        let far = self.push(Sin, [rest.clone()]);
        let sine = self.or_series(far, rest, [0.0, -1.0 / 6.0, 0.0, 1.0 / 120.0]);

        let turns = self.push(Mul, [half_turns, 0.5.into()]);
        let whole = self.push(Floor, [turns.clone()]);
        let half_if_odd = self.push(Sub, [turns, whole]);
        let sign = self.affine(half_if_odd, -4.0, 1.0);
        self.push(Mul, [sine, sign])
    }

    fn clamp(&mut self, x: Term, limit: f32) -> Term {
        let above = self.push(Max, [x, (-limit).into()]);
        self.push(Min, [above, limit.into()])
    }

    /// `sigmoid(x) sigmoid(−x)`, which keeps its digits in both tails.
    fn sigmoid_slope(&mut self, x: Term) -> Term {
        let opposite = self.push(Neg, [x.clone()]);
        let shares = [x, opposite].map(|x| self.push(Sigmoid, [x]));
        self.push(Mul, shares)
    }

    /// `dy` times the slope of `x sigmoid(inner)`, given `rate`, which is `x` times `inner`'s slope.
    fn gated_gradient(&mut self, dy: Term, inner: Term, rate: Term) -> Term {
        let share = self.push(Sigmoid, [inner.clone()]);
        let change = self.sigmoid_slope(inner);
        let change = self.push(Mul, [change, rate]);
        let slope = self.push(Add, [share, change]);
        self.push(Mul, [slope, dy])
    }

    /// `far`, or near zero the series `x + x² (c₀ + c₁ x + …)`.
    fn or_series(&mut self, far: Term, x: Term, coefficients: [f32; 4]) -> Term {
        let mut sum = self.push(Mul, [x.clone(), coefficients[3].into()]);
        for coefficient in [coefficients[2], coefficients[1], coefficients[0], 1.0] {
            let shifted = self.push(Add, [sum, coefficient.into()]);
            sum = self.push(Mul, [shifted, x.clone()]);
        }
        let size = self.push(Abs, [x]);
        let is_near = self.push(Less, [size, NEAR_ZERO.into()]);
        self.push(Select, [sum, far, is_near])
    }

    fn exp_minus_one(&mut self, x: Term) -> Term {
        let power = self.push(Exp, [x.clone()]);
        let far = self.push(Sub, [power, 1.0.into()]);
        self.or_series(far, x, [1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0])
    }

    /// `ln(1 + exp(−|βx|)) / β`, plus `x` where `βx` is positive.
    fn softplus(&mut self, x: Term, beta: f32) -> Term {
        let scaled = self.push(Mul, [x.clone(), beta.into()]);
        let size = self.push(Abs, [scaled]);
        let opposite = self.push(Neg, [size]);
        let power = self.push(Exp, [opposite]);
        let sum = self.push(Add, [power.clone(), 1.0.into()]);
        let far = self.push(Log, [sum]);
        let excess = self.or_series(far, power, [-1.0 / 2.0, 1.0 / 3.0, -1.0 / 4.0, 1.0 / 5.0]);
        let excess = self.push(Mul, [excess, beta.recip().into()]);
        let line = self.push(if beta < 0.0 { Min } else { Max }, [x, 0.0.into()]);
        self.push(Add, [line, excess])
    }

    fn truth(&mut self, x: Term) -> Term {
        self.push(NotEqual, [x, 0.0.into()])
    }

    /// `linear · x + cubic · x³`.
    fn odd_cubic(&mut self, x: Term, linear: f32, cubic: f32) -> Term {
        let square = self.push(Mul, [x.clone(), x.clone()]);
        let scaled = self.push(Mul, [square, cubic.into()]);
        let factor = self.push(Add, [scaled, linear.into()]);
        self.push(Mul, [factor, x])
    }

    /// `2 sigmoid(2x) − 1`, or its series near zero, where that difference would cancel.
    fn tanh(&mut self, x: Term) -> Term {
        let doubled = self.push(Mul, [x.clone(), 2.0.into()]);
        let share = self.push(Sigmoid, [doubled]);
        let stretched = self.push(Mul, [share, 2.0.into()]);
        let far = self.push(Sub, [stretched, 1.0.into()]);
        let near = self.odd_cubic(x.clone(), 1.0, -1.0 / 3.0);
        let size = self.push(Abs, [x]);
        let is_near = self.push(Less, [size, NEAR_ZERO.into()]);
        self.push(Select, [near, far, is_near])
    }
}
