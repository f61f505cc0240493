//! The graph's pointwise functions, in terms of those that cuDNN computes to f32's precision.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use dnn_plugin::Pointwise;
use dnn_plugin::PointwiseMode::*;

use crate::view::View;

/// GELU's approximation is `x sigmoid(x (LINEAR + CUBIC x²))`.
const GELU_LINEAR: f32 = 2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
const GELU_CUBIC: f32 = GELU_LINEAR * 0.044715;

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
            // cuDNN's tanh is the hardware's, which is good to 11 bits.
            Tanh => self.tanh(term(0)),
            TanhBackward => {
                let doubled = self.push(Mul, [term(1), 2.0.into()]);
                let quarter = self.push(SigmoidBackward, [term(0), doubled]);
                self.push(Mul, [quarter, 4.0.into()])
            }
            GeluTanh => {
                let inner = self.odd_cubic(term(0), GELU_LINEAR, GELU_CUBIC);
                let share = self.push(Sigmoid, [inner]);
                self.push(Mul, [share, term(0)])
            }
            GeluTanhBackward => {
                let inner = self.odd_cubic(term(1), GELU_LINEAR, GELU_CUBIC);
                let rate = self.odd_cubic(term(1), GELU_LINEAR, 3.0 * GELU_CUBIC);
                let share = self.push(Sigmoid, [inner.clone()]);
                let change = self.push(SigmoidBackward, [rate, inner]);
                let slope = self.push(Add, [share, change]);
                self.push(Mul, [slope, term(0)])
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
        let is_near = self.push(Less, [size, 0.0625.into()]);
        self.push(Select, [near, far, is_near])
    }
}
