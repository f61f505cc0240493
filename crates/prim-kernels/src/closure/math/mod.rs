//! The float methods that `std` has and `core` lacks, for closures on a GPU.
//!
//! A lifted closure has this trait in scope, so `x.exp()` means it there, and `std`'s own method on
//! the host. The tests hold each function's bound, which `docs/own-code.md` repeats.

mod exponential;
mod power;
#[cfg(test)]
mod tests;
mod trigonometry;

#[cfg(test)]
use core::primitive::{f32 as narrow, f64 as wide};
#[cfg(not(test))]
use core::{f32::math as narrow, f64::math as wide};

/// Declares the trait. Each row names where its methods are for `f32` and for `f64`; `widened`
/// means those of `f64`, with the result rounded.
macro_rules! methods {
    ($($narrow:tt, $wide:tt: $($name:ident $arguments:tt),*;)*) => {
        /// See the [module](self).
        #[allow(missing_docs, reason = "each is the method of `f32` of its name")]
        pub trait Math: Sized {
            $($(methods!(@declare $name $arguments);)*)*
            fn powi(self, power: i32) -> Self;
            fn sin_cos(self) -> (Self, Self);
        }
        methods!(@implement f32: $($($narrow $wide $name $arguments)*)*);
        methods!(@implement f64: $($($wide $wide $name $arguments)*)*);
    };
    (@declare $name:ident ($($argument:ident),*)) => {
        fn $name(self $(, $argument: Self)*) -> Self;
    };
    (@implement $float:ident: $($own:tt $wide:tt $name:ident ($($argument:ident),*))*) => {
        impl Math for $float {
            $(
                #[inline(always)]
                fn $name(self $(, $argument: Self)*) -> Self {
                    methods!(@call $own $wide $name(self $(, $argument)*))
                }
            )*
            #[inline(always)]
            fn powi(self, power: i32) -> Self {
                power::powi(self.into(), power) as Self
            }
            #[inline(always)]
            fn sin_cos(self) -> (Self, Self) {
                let (sin, cos) = trigonometry::sin_cos(self.into());
                (sin as Self, cos as Self)
            }
        }
    };
    (@call widened [$($wide:ident)::*] $name:ident($($argument:expr),*)) => {
        $($wide::)*$name($($argument.into()),*) as f32
    };
    (@call [$($own:ident)::*] $wide:tt $name:ident($($argument:expr),*)) => {
        $($own::)*$name($($argument),*)
    };
}
methods! {
    [narrow], [wide]:
        ceil(), floor(), fract(), round(), round_ties_even(), trunc(), sqrt(), mul_add(by, plus),
        div_euclid(by), rem_euclid(by);
    [exponential::single], [exponential::double]:
        exp(), exp2(), exp_m1(), ln(), ln_1p(), log2(), log10(), log(base),
        sinh(), cosh(), tanh(), asinh(), acosh(), atanh();
    widened, [power]: powf(power), cbrt(), hypot(other);
    widened, [trigonometry]: sin(), cos(), tan(), asin(), acos(), atan(), atan2(other);
}
