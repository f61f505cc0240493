//! The built-in functions of two numbers. One kernel serves them all, for each width.

use super::Zip;
use crate::bits::{Bits, Real};
use core::marker::PhantomData;

/// An operation on two numbers of one type, as `prim`'s `Arithmetic` and `Bitwise` describe it.
/// Floats have the first six.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[expect(missing_docs, reason = "`prim` documents them")]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

macro_rules! arithmetic {
    ($(
        $(#[$doc:meta])* $name:ident<$type:ident: $bound:ident> [$($operation:ident)*]
        |$this:ident, $a:ident, $b:ident| $body:block
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        pub struct $name<$type> {
            operation: Operation,
            is_signed: bool,
            number: PhantomData<$type>,
        }

        /// The operation, and whether the numbers are signed.
        impl<$type> From<(Operation, bool)> for $name<$type> {
            fn from((operation, is_signed): (Operation, bool)) -> Self {
                Self { operation, is_signed, number: PhantomData }
            }
        }

        impl<$type: $bound> Zip for $name<$type> {
            type Left = $type;
            type Right = $type;
            type Output = $type;

            #[inline(always)]
            fn zip(self, $a: $type, $b: $type, _: usize) -> $type {
                let $this = self;
                $body
            }

            /// Choosing the operation once leaves no branch for each item.
            #[inline(always)]
            fn specialized(self, work: impl FnOnce(Self)) {
                $(if self.operation == Operation::$operation {
                    return work(Self { operation: Operation::$operation, ..self });
                })*
                work(self);
            }
        }
    )*};
}
arithmetic! {
    /// An [`Operation`] on signed or unsigned integers.
    IntegerArithmetic<B: Bits> [Add Subtract Multiply And Or Xor] |this, a, b| {
        let sign = if this.is_signed { B::SIGN } else { B::ZERO };
        // All ones for a negative number.
        let (a_sign, b_sign) = ((a & sign).spread_sign(), (b & sign).spread_sign());
        let negated = |number: B, mask: B| (number ^ mask).wrapping_sub(mask);
        let shift = Some(b.into()).filter(|&shift| shift < B::BITS.into());
        match this.operation {
            Operation::Add => a.wrapping_add(b),
            Operation::Subtract => a.wrapping_sub(b),
            Operation::Multiply => B::truncate(a.into().wrapping_mul(b.into())),
            Operation::Divide => {
                let quotient = negated(a, a_sign).into().checked_div(negated(b, b_sign).into());
                negated(B::truncate(quotient.unwrap_or(0)), a_sign ^ b_sign)
            }
            Operation::Min => (a ^ sign).min(b ^ sign) ^ sign,
            Operation::Max => (a ^ sign).max(b ^ sign) ^ sign,
            Operation::And => a & b,
            Operation::Or => a | b,
            Operation::Xor => a ^ b,
            Operation::ShiftLeft => shift.map_or(B::ZERO, |shift| a << shift as u32),
            Operation::ShiftRight => shift.map_or(B::ZERO, |shift| (a ^ a_sign) >> shift as u32) ^ a_sign,
        }
    }

    /// An [`Operation`] on floats.
    RealArithmetic<R: Real> [Add Subtract Multiply Divide] |this, a, b| {
        let (x, y) = (a.widen(), b.widen());
        match this.operation {
            Operation::Add => R::round(x + y),
            Operation::Subtract => R::round(x - y),
            Operation::Multiply => R::round(x * y),
            Operation::Divide => R::round(x / y),
            _ => {
                let (x, y): (f64, f64) = (x.into(), y.into());
                let is_less = x < y || x == y && x.is_sign_negative();
                let keeps_left = x.is_nan() || !y.is_nan() && is_less == (this.operation == Operation::Min);
                if keeps_left { a } else { b }
            }
        }
    }
}
