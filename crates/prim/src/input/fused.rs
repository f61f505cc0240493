//! Finding the kernels that compute a lazy input as they read it.

use super::{Bound, Input};
use offload::{Backend, Queue};
use prim_kernels::Plain;
use prim_kernels::closure::Closure;
use prim_kernels::instance::{Fused, Instance};
use prim_kernels::source::Mapped;

/// The kernel that reads through `F` in `algorithm`, with the operator of this name, if the
/// closure's build made one. A simulator has any that a build could make.
///
/// # Safety
/// `P` must be the parameters that `prim-build` gives that kernel.
pub(crate) unsafe fn kernel<F: Closure, P: Fused>(
    queue: &Queue,
    algorithm: &str,
    operator: &str,
) -> Option<Instance<P>> {
    let built = F::BUILD.fused.iter().find(|[a, o, _]| (*a, *o) == (algorithm, operator));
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
