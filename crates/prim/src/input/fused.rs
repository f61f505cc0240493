//! Finding the kernels that compute a lazy input as they read it.

use super::{Bound, Input};
use crate::Operator;
use offload::{Backend, Queue};
use prim_kernels::Plain;
use prim_kernels::closure::Closure;
use prim_kernels::instance::{Fused, Instance};
use prim_kernels::operator::Operator as Kernel;
use prim_kernels::source::Mapped;

/// The kernel `P` that reads through `F` with the operator of this name, if the closure's build made
/// one. A simulator has any that a build could make.
///
/// # Safety
/// The operator in `P` must be the one that `prim-build` gives this name.
pub(crate) unsafe fn kernel<F: Closure, P: Fused>(
    queue: &Queue,
    operator: &str,
) -> Option<Instance<P>> {
    let built = F::BUILD.fused.iter().find(|[a, o, _]| (*a, *o) == (P::ALGORITHM, operator));
    let name = match queue.device().backend() {
        Backend::Cpu => None,
        Backend::Sim => Some(""),
        _ => built.map(|[.., name]| *name),
    };
    // SAFETY: the caller's contract.
    name.map(|name| unsafe { Instance::fused(name, F::BUILD.library) })
}

/// The results of the input's closure, if it has one, as a kernel's items.
#[inline]
pub(crate) fn results<T, I: Input<T>, Item: Plain>(
    input: &Bound<'_, T, I::Closure>,
) -> Option<Mapped<I::Closure, Item>> {
    if let Bound::Mapped(results) = input { Some(results.cast()) } else { None }
}

/// Whether any build could fuse the two. Asking in a constant keeps other calls from compiling it.
pub(crate) const fn is_possible<T, I: Input<T>, Op: Operator<T>>() -> bool {
    I::FORM.is_mapped() && Op::NAME.is_some()
}

/// A closure's results as the items of `Op`.
pub(crate) type Items<T, I, Op> =
    Mapped<<I as Input<T>>::Closure, <<Op as Operator<T>>::Kernel as Kernel>::Item>;

/// Parameters whose operator is `Op`, and whose items are `S`.
pub(crate) trait Combines<Op, S>: Fused {}

macro_rules! combines {
    ($($alias:ident),*) => {$(
        impl<Op: Kernel, F: Closure> Combines<Op, Mapped<F, Op::Item>>
            for prim_kernels::instance::$alias<Op, F> {}
    )*};
}
combines!(
    FusedReduce,
    FusedLongReduce,
    FusedScan,
    FusedSegmentedReduce,
    FusedSegmentedScan,
    FusedRowReduce,
    FusedRowScan
);

/// The results of the input's closure, and the kernel `P` that combines them by `Op`, if there is one.
pub(crate) fn find<T, I: Input<T>, Op: Operator<T>, P: Combines<Op::Kernel, Items<T, I, Op>>>(
    queue: &Queue,
    input: &Bound<'_, T, I::Closure>,
) -> Option<(Items<T, I, Op>, Instance<P>)> {
    // SAFETY: the name is that of the operator in `P`.
    results::<T, I, _>(input).zip(unsafe { kernel::<I::Closure, P>(queue, Op::NAME?) })
}
