//! Kernels that read through a closure, and those that write a column to memory.
//!
//! A closure's pack holds only the fused kernels that its build chose, so these have no trait of
//! their own for each algorithm. The simulator's copy is compiled where a call needs it.

mod algorithms;

pub use algorithms::*;

use super::{Instance, Packs};
use simt::{HostKernel, KernelInfo};

/// The parameters of a kernel whose shape follows from their type.
pub trait Fused: Copy + 'static {
    /// What `prim-build` calls the algorithm.
    const ALGORITHM: &str;
    /// The kernel's shape.
    const INFO: KernelInfo;

    /// Runs one thread.
    fn run(&self);
}

impl<P: Fused> Instance<P> {
    const HOST: Option<&HostKernel> = simt::__if_simulated!(&HostKernel::new(
        "a kernel that reads through a closure",
        P::INFO.with_params::<P>(),
        // SAFETY: a launch passes the address of this kernel's parameters.
        |params| unsafe { &*params.cast::<P>() }.run(),
    ));

    /// # Safety
    /// The kernel `name` in `library`, if there is one, must be that of `P`.
    pub const unsafe fn fused(name: &'static str, library: &'static Packs) -> Self {
        // SAFETY: the caller's contract.
        unsafe { Self::new(name, Some(library), Self::HOST) }
    }
}

/// Exports the kernel of some [`Fused`] parameters from a closure's GPU build.
#[doc(hidden)]
#[macro_export]
macro_rules! __fused {
    ($name:expr, $params:ty) => {
        $crate::simt::__export_kernel!(
            $name, params: $params, <$params as $crate::instance::Fused>::INFO => {
                $crate::instance::Fused::run(params)
            }
        );
    };
}
#[doc(hidden)]
pub use __fused as fused;

/// A piece in which a column can be copied on a GPU.
pub trait HasStore: crate::Plain {
    /// Its kernel.
    const STORE: Instance<crate::device::store::Params<Self>>;
}

#[cfg(feature = "builtin")]
const _: () = {
    macro_rules! pieces {
        ($($name:ident: $piece:ty;)*) => {$(
            impl HasStore for $piece {
                const STORE: Instance<crate::device::store::Params<Self>> = crate::__instance!(
                    None, stringify!($name), store<$piece>,
                    const CONFIG: SweepConfig = crate::config::gather(),
                    run
                );
            }
        )*};
    }
    pieces! {
        store_8: u8;
        store_16: u16;
        store_32: u32;
        store_64: u64;
    }
};
