//! The operators of reductions and scans.

use crate::op::Access;
use crate::{Element, Op, Result, Tuple3};
use bytemuck::{Pod, Zeroable};
use prim_kernels::Combine;
use prim_kernels::closure::Closure;
use prim_kernels::instance::{HasReduce, HasScan};
use prim_kernels::operator::Operator as Kernel;

/// The sum, in the items' own type. Integers wrap; `f16` and `bf16` accumulate in `f32`.
#[derive(Clone, Copy, Debug)]
pub struct Sum;

/// The sum in 64 bits: `u64`, `i64` or `f64`.
#[derive(Clone, Copy, Debug)]
pub struct WideSum;

/// The least item, or a NaN if there is one. Of the two zeros it prefers -0.
#[derive(Clone, Copy, Debug)]
pub struct Min;

/// The greatest item, or a NaN if there is one. Of the two zeros it prefers +0.
#[derive(Clone, Copy, Debug)]
pub struct Max;

/// The position of the first NaN, or else of the first least item.
#[derive(Clone, Copy, Debug)]
pub struct ArgMin;

/// The position of the first NaN, or else of the first greatest item.
#[derive(Clone, Copy, Debug)]
pub struct ArgMax;

/// [`WideSum`], [`Min`] and [`Max`] together, in one pass. It serves [`reduce`](crate::reduce()) and
/// [`reduce_into`](crate::reduce_into); an [`op!`](crate::op) closure on tuples gives any other aggregates.
///
/// ```
/// # let queue = offload::Device::best()?.queue()?;
/// let items = queue.upload(&[200u8, 7, 100])?;
/// assert_eq!(prim::reduce(&queue, &items, prim::Summary)?.get()?, Some((307, 7, 200)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Summary;

/// An operator on items of type `T`: a built-in one, an [`op!`](crate::op) closure, or any
/// [`Combine`](prim_kernels::Combine) or [`Operator`](prim_kernels::operator::Operator) of your own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator on `{T}` items",
    note = "write `prim::Sum`, `Min`, `Max` or the like for numbers, or `prim::op!(|a: {T}, b: {T}| -> {T} {{ .. }})`"
)]
pub trait Operator<T>: Copy + Sealed<T> {
    /// A result, as it is stored.
    type Output: Pod;
    /// A reduction's result, as the host gets it: an `Option` where empty input has none.
    type Answer;
    /// What an exclusive scan starts from: an `Output`, unless your own operator has another `Total`.
    type Initial;

    #[doc(hidden)]
    type Kernel: Kernel;
    /// What the kernels that read through a closure call it, if there can be any.
    #[doc(hidden)]
    const NAME: Option<&'static str> = None;
    #[doc(hidden)]
    fn kernel(self, access: Access<'_>) -> Result<Self::Kernel>;
    #[doc(hidden)]
    fn seed(self, initial: Self::Initial) -> <Self::Kernel as Kernel>::Total;
    #[doc(hidden)]
    fn empty() -> Option<Self::Output> {
        None
    }
    #[doc(hidden)]
    fn answer(output: Option<Self::Output>) -> Self::Answer;
}

/// An [`Operator`] that can [`reduce`](crate::reduce()). It must commute.
pub trait Reduction<T>: Operator<T, Kernel: HasReduce> {}
impl<T, Op: Operator<T, Kernel: HasReduce>> Reduction<T> for Op {}

/// An [`Operator`] that can [scan](crate::inclusive_scan). It need not commute.
pub trait ScanOperator<T>: Operator<T, Kernel: HasScan> {}
impl<T, Op: Operator<T, Kernel: HasScan>> ScanOperator<T> for Op {}

#[expect(
    unnameable_types,
    reason = "launches trust that a kernel's types have the sizes of the operator's"
)]
pub trait Sealed<T> {}

impl<K: Kernel> Sealed<K::Item> for K {}

impl<K: Kernel> Operator<K::Item> for K {
    type Output = K::Output;
    type Answer = Option<K::Output>;
    type Initial = K::Total;
    type Kernel = K;

    fn kernel(self, _: Access<'_>) -> Result<K> {
        Ok(self)
    }
    fn seed(self, initial: K::Total) -> K::Total {
        initial
    }
    fn answer(output: Option<K::Output>) -> Self::Answer {
        output
    }
}

impl<F: Closure + Combine, const N: usize> Sealed<F::Item> for Op<'_, F, N> {}

#[diagnostic::do_not_recommend]
impl<F, const N: usize> Operator<F::Item> for Op<'_, F, N>
where
    F: Closure<Output = <F as Combine>::Item> + Combine,
{
    type Output = F::Item;
    type Answer = Option<F::Value>;
    type Initial = F::Value;
    type Kernel = F;
    const NAME: Option<&'static str> = Some(F::BUILD.name);

    fn kernel(self, access: Access<'_>) -> Result<F> {
        self.bound(access)
    }
    fn seed(self, initial: F::Value) -> F::Item {
        F::store(initial)
    }
    fn answer(output: Option<F::Item>) -> Self::Answer {
        output.map(F::value)
    }
}

macro_rules! built_in {
    ($($name:ident $fused:literal -> $output:ty, $kernel:ty = $make:expr, $seed:ident, $empty:ident;)*) => {$(
        impl<T: Element> Sealed<T> for $name {}

        impl<T: Element> Operator<T> for $name {
            type Output = $output;
            type Initial = $output;
            type Kernel = $kernel;
            const NAME: Option<&'static str> = Some($fused);

            fn kernel(self, _: Access<'_>) -> Result<$kernel> {
                Ok($make)
            }
            fn seed(self, initial: $output) -> <$kernel as Kernel>::Total {
                built_in!(@$seed $make, initial)
            }
            built_in!(@$empty $output);
        }
    )*};
    (@from_an_item $kernel:expr, $initial:ident) => { $kernel.lift(bytemuck::cast($initial), 0) };
    (@from_a_total $kernel:expr, $initial:ident) => { bytemuck::cast($initial) };
    (@never_scans $kernel:expr, $initial:ident) => {{ let _ = $initial; Zeroable::zeroed() }};
    (@empty_is_zero $output:ty) => {
        type Answer = $output;

        fn empty() -> Option<$output> {
            Some(Zeroable::zeroed())
        }
        fn answer(output: Option<$output>) -> $output {
            output.unwrap_or_else(Zeroable::zeroed)
        }
    };
    (@a_tuple $output:ty) => {
        type Answer = Option<(T::Wide, T, T)>;

        fn answer(output: Option<$output>) -> Self::Answer {
            output.map(Into::into)
        }
    };
    (@empty_is_none $output:ty) => {
        type Answer = Option<$output>;

        fn answer(output: Option<$output>) -> Option<$output> {
            output
        }
    };
}
built_in! {
    Sum "sum" -> T, T::Sum = T::Sum::default(), from_an_item, empty_is_zero;
    WideSum "wide_sum" -> T::Wide, T::WideSum = T::wide_sum(), from_a_total, empty_is_zero;
    Min "extreme" -> T, T::Extreme = T::extreme(false), from_an_item, empty_is_none;
    Max "extreme" -> T, T::Extreme = T::extreme(true), from_an_item, empty_is_none;
    Summary "summary" -> Tuple3<T::Wide, T, T>, T::Summary = T::summary(), never_scans, a_tuple;
    ArgMin "arg" -> u64, T::Arg = T::arg(false), never_scans, empty_is_none;
    ArgMax "arg" -> u64, T::Arg = T::arg(true), never_scans, empty_is_none;
}
