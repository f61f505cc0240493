//! Kernels for particular types, and how the host finds them.
//!
//! The [`device`](crate::device) kernels are generic. An *instance* is one of them compiled for one
//! operator, which then has the matching trait from this module. Sign and direction are run-time
//! masks, so most built-in instances serve every type of their width.
//!
//! Each algorithm's file has that trait, the macro that makes an instance, and the built-in list.

mod after_rank;
#[cfg(feature = "builtin")]
mod batched_copy;
mod buckets;
mod find;
mod fused;
mod gather;
mod histogram;
pub mod layout;
mod order;
#[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu"))]
pub mod portable;
mod rank;
mod reduce;
mod scan;
mod segmented;
mod select;
mod sort;
mod strided;
mod transform;
mod user;

pub use after_rank::*;
#[cfg(feature = "builtin")]
pub use batched_copy::BATCHED_COPY;
pub use buckets::*;
pub use find::*;
pub use fused::*;
#[cfg(feature = "builtin")]
pub use gather::{EXPAND, GATHER};
pub use histogram::*;
pub use order::*;
pub use rank::*;
pub use reduce::*;
pub use scan::*;
pub use segmented::*;
pub use select::*;
pub use sort::*;
pub use strided::*;
pub use transform::*;
pub use user::*;

use core::marker::PhantomData;
use simt::HostKernel;

/// Raise this whenever a kernel's parameters, scratch or grid change their meaning, so that programs
/// refuse packs that were built before.
pub const ABI: u32 = 9;

#[cfg(feature = "builtin")]
simt::export_abi!(ABI);

/// Where to find a kernel whose parameters are a `P`.
#[derive(Debug)]
#[repr(C)]
pub struct Instance<P> {
    name: &'static str,
    library: Option<&'static Packs>,
    host: Option<&'static HostKernel>,
    params: PhantomData<fn(P)>,
}

impl<P> Instance<P> {
    /// # Safety
    /// `host`, and the kernel `name` in `library`, must be the device kernel that `P` belongs to.
    #[doc(hidden)]
    pub const unsafe fn new(
        name: &'static str,
        library: Option<&'static Packs>,
        host: Option<&'static HostKernel>,
    ) -> Self {
        Self { name, library, host, params: PhantomData }
    }

    /// Its name in a pack.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The packs that hold it; `None` for a built-in kernel.
    pub const fn library(&self) -> Option<&'static Packs> {
        self.library
    }

    /// Its build for the simulator, if there is a simulator.
    pub const fn host(&self) -> Option<&'static HostKernel> {
        self.host
    }
}

/// Whether the module of this path is one of ours.
pub const fn is_this_crate(module: &str) -> bool {
    const OURS: &str = "prim_kernels::instance";
    matches!(module.split_at_checked(OURS.len()), Some((start, _)) if start.eq_ignore_ascii_case(OURS))
}

/// Compiles device algorithms for a crate's own operators. Use it once in a crate.
///
/// Each line is a kind of instance, a name that is unique in the crate, and an operator. The crate's
/// build script must call `simt_build::embed_crate(&[&prim_kernels::SOURCES])`.
///
/// ```text
/// prim_kernels::instances! {
///     scan compose_maps: Compose;
///     order nearest: ByDistance;
/// }
/// ```
///
/// | Kind | The type is a | It then serves |
/// |---|---|---|
/// | `reduce` | [`Combine`](crate::Combine) or [`Operator`](crate::operator::Operator) | reductions |
/// | `scan` | the same | scans |
/// | `segmented` | the same | reductions and scans of segments and by key |
/// | `order` | [`Comparator`](crate::Comparator) | merges, merge sorts, rankings, binary searches and set operations |
/// | `select` | [`Predicate`](crate::Predicate) | selections and partitions |
/// | `find_if` | the same | `find_if` |
/// | `runs` | [`Equality`](crate::Equality) | `unique` and run lengths |
/// | `search` | the same | the other linear searches |
/// | `transform` | [`Map`](crate::Map) or [`Zip`](crate::Zip) | transforms and adjacent differences |
#[macro_export]
macro_rules! instances {
    ($($algorithm:ident $name:ident: $type:ty;)*) => {
        const _: () = {
            const __ABI: u32 = $crate::instance::abi_with(
                $crate::instance::layout::Fingerprint::EMPTY$(
                    .bytes(stringify!($algorithm).as_bytes())
                    .bytes(stringify!($name).as_bytes())
                    .and({ $crate::__role! { __layouts, $algorithm, $type } })
                )*
            );
            $crate::simt::export_abi!(__ABI);
            static __PACKS: $crate::instance::Packs = {
                let library = $crate::simt::library!();
                // SAFETY: the number covers every line, and each is compiled for a wrapper.
                unsafe { $crate::instance::Packs::new(library, __ABI) }
            };
            $(const _: () = {
                $crate::__role! { __wrapper, $algorithm, $type }
                $crate::instance::$algorithm!(Some(&__PACKS), stringify!($name), __Confined<$type>);
                // SAFETY: `__wrapper!` has just made it so.
                unsafe impl $crate::instance::Wrapped<$crate::instance::kind::$algorithm> for $type {
                    type Wrapper = __Confined<$type>;
                }
            };)*
        };
    };
}

/// [`instances!`], for the kernels that `prim` ships.
#[cfg(feature = "builtin")]
macro_rules! builtins {
    ($($algorithm:ident $name:ident: $type:ty;)*) => {
        $($crate::instance::$algorithm!(None, stringify!($name), $type);)*
    };
}
#[cfg(feature = "builtin")]
use builtins;

/// An [`Instance`] of the kernel in `$module` under `device`, which has a `Params`, an `info` and a
/// `run`. The kernel's config is the constant `$config`.
#[doc(hidden)]
#[macro_export]
macro_rules! __instance {
    (
        $library:expr, $name:expr, $($module:ident)::+ <$($type:ty),*>,
        const $config:ident: $config_type:ident = $value:expr,
        $run:ident $(<$($constant:block),*>)?
    ) => {{
        use $crate::device::$($module)::+ as __kernel;
        #[allow(dead_code, reason = "a host without a simulator compiles no kernel")]
        const $config: $crate::config::$config_type = $value;
        const HOST: Option<&$crate::simt::HostKernel> = $crate::simt::kernel!(
            $name, params: __kernel::Params<$($type),*>, __kernel::info::<$($type),*>($config) => {
                __kernel::$run::<$($type,)* $($($constant),*)?>(params, $config)
            }
        );
        let (name, library): (_, Option<&$crate::instance::Packs>) = ($name, $library);
        assert!(
            library.is_some() || $crate::instance::is_this_crate(module_path!()),
            "only prim's own kernels are built in"
        );
        // SAFETY: the kernel was just made from the module of its parameters, under this name.
        unsafe { $crate::instance::Instance::<__kernel::Params<$($type),*>>::new(name, library, HOST) }
    }};
}
