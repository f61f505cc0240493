//! Instances for a user's own types, whose code no launch can vouch for.
//!
//! [`instances!`](crate::instances) wraps each type in one that runs all its methods
//! [confined](simt::confined), and compiles the kernels for that. The user's type then has the
//! wrapper's kernels.

use super::layout::Fingerprint;
use super::*;
use crate::device;
use crate::operator::Operator;
use crate::{Comparator, Equality, Predicate, Zip};
use simt::Library;

/// The packs of a user's kernels.
#[derive(Debug)]
pub struct Packs {
    library: Library,
    abi: u32,
}

impl Packs {
    /// # Safety
    /// The packs must export `abi`, from [`abi_with`] and every type that their instances use. Those
    /// must be instances of types whose code is confined.
    pub const unsafe fn new(library: Library, abi: u32) -> Self {
        Self { library, abi }
    }

    /// Their name and bytes.
    pub const fn library(&self) -> &Library {
        &self.library
    }

    /// The ABI number that they must have.
    pub const fn abi(&self) -> u32 {
        self.abi
    }
}

const VERSION_BITS: u32 = 8;

/// The ABI number of a user's packs: [`ABI`] in the low bits, and `layouts` in the others.
pub const fn abi_with(layouts: Fingerprint) -> u32 {
    const { assert!(ABI >> VERSION_BITS == 0) };
    (layouts.0 ^ layouts.0 >> (u32::BITS - VERSION_BITS)) << VERSION_BITS | ABI
}

/// Whether a user's pack of this ABI number was built against this version of the kernels.
pub const fn is_this_version(abi: u32) -> bool {
    abi % (1 << VERSION_BITS) == ABI
}

/// A type with a line of this `Kind` in `instances!`.
///
/// # Safety
/// `Wrapper` must be a `repr(transparent)` wrapper of it, with its associated types and constants.
pub unsafe trait Wrapped<Kind> {
    /// What the kernels are compiled for.
    type Wrapper;
}

/// The kinds of line in `instances!`.
#[expect(missing_docs, non_camel_case_types, reason = "they are as the macro spells them")]
pub mod kind {
    pub enum reduce {}
    pub enum scan {}
    pub enum segmented {}
    pub enum order {}
    pub enum select {}
    pub enum find_if {}
    pub enum runs {}
    pub enum search {}
    pub enum transform {}
}

/// Gives the types of each kind their wrappers' kernels.
macro_rules! forward {
    ($($trait:ident for $kind:ident: $role:ident, $wrapper:ident { $($constant:ident: $type:ty;)* })*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $role + Wrapped<kind::$kind, Wrapper: $wrapper>> $trait for T {
            // SAFETY: the two are `repr(C)` and differ only in the parameters that their instances
            // name, and those differ only in a transparent wrapper.
            $(const $constant: $type = unsafe { core::mem::transmute_copy(&T::Wrapper::$constant) };)*
        }
    )*};
}
forward! {
    HasReduce for reduce: Operator, HasReduce {
        REDUCE: Instance<device::reduce::Params<T>>;
    }
    HasScan for scan: Operator, HasScan {
        SCAN: Instance<device::scan::Params<T>>;
    }
    HasSegmentedReduce for segmented: Operator, HasSegmentedScan {
        SEGMENTED_REDUCE: Instance<device::segmented::reduce::Params<T>>;
        ROW_REDUCE: Instance<device::rows::reduce::Params<T>>;
        AXIS_REDUCE: Instance<device::axis::reduce::Params<T>>;
    }
    HasSegmentedScan for segmented: Operator, HasSegmentedScan {
        SEGMENTED_SCAN: Instance<device::segmented::scan::Params<T>>;
        ROW_SCAN: Instance<device::rows::scan::Params<T>>;
        AXIS_SCAN: Instance<device::axis::scan::Params<T>>;
    }
    HasOrder for order: Comparator, HasOrder {
        PAIRS: MergeKernels<T>;
        KEYS: MergeKernels<T>;
        CUT: Instance<device::merge::cut::Params<T>>;
        BOUNDS: Instance<device::bounds::Params<T>>;
        STAGED_BOUNDS: Instance<device::bounds::Params<T>>;
        SETS: Instance<device::sets::Params<T>>;
    }
    HasSelect for select: Predicate, HasSelect {
        SELECT: Shapes<device::select::Passing<T>>;
        THREE_WAY: Shapes<device::select::PassingEither<T>>;
    }
    HasFindIf for find_if: Predicate, HasFindIf {
        FIND_IF: Instance<device::find::Params<device::find::Passing<T>>>;
    }
    HasRuns for runs: Equality, HasRuns {
        RUNS: Shapes<device::select::Heads<T>>;
        LONG_RUNS: Shapes<device::select::LongRunEnds<T>>;
    }
    HasSearch for search: Equality, HasSearch {
        SEARCH: Instance<device::find::Params<device::find::Pattern<T>>>;
    }
    HasTransform for transform: Zip, HasTransform {
        TRANSFORM: Instance<device::transform::Params<T>>;
    }
}

/// Calls the macro `$then` with the trait that a kind's types implement: its associated types, its
/// constants, and the methods that decide its results. The others are built on those.
#[doc(hidden)]
#[macro_export]
macro_rules! __role {
    ($then:ident, reduce, $($given:tt)*) => {
        $crate::$then! {
            $($given)*, $crate::operator::Operator, [Item, Total, Output], [ROUNDS: bool],
            fn lift(item: Self::Item, index: usize) -> Self::Total;
            fn combine(earlier: Self::Total, later: Self::Total) -> Self::Total;
            fn finish(total: Self::Total) -> Self::Output;
            fn count_from(result: Self::Output, origin: usize) -> Self::Output;
        }
    };
    ($then:ident, order, $($given:tt)*) => {
        $crate::$then! {
            $($given)*, $crate::Comparator, [Item], [],
            fn less(a: Self::Item, b: Self::Item) -> bool;
        }
    };
    ($then:ident, select, $($given:tt)*) => {
        $crate::$then! {
            $($given)*, $crate::Predicate, [Item], [],
            fn test(item: Self::Item) -> bool;
        }
    };
    ($then:ident, runs, $($given:tt)*) => {
        $crate::$then! {
            $($given)*, $crate::Equality, [Item], [],
            fn equal(earlier: Self::Item, later: Self::Item) -> bool;
        }
    };
    ($then:ident, transform, $($given:tt)*) => {
        $crate::$then! {
            $($given)*, $crate::Zip, [Left, Right, Output], [],
            fn zip(left: Self::Left, right: Self::Right, index: usize) -> Self::Output;
        }
    };
    ($then:ident, scan, $($given:tt)*) => { $crate::__role! { $then, reduce, $($given)* } };
    ($then:ident, segmented, $($given:tt)*) => { $crate::__role! { $then, reduce, $($given)* } };
    ($then:ident, find_if, $($given:tt)*) => { $crate::__role! { $then, select, $($given)* } };
    ($then:ident, search, $($given:tt)*) => { $crate::__role! { $then, runs, $($given)* } };
    ($then:ident, $other:ident, $($given:tt)*) => {
        compile_error! { concat!("`", stringify!($other), "` is not a kind that `instances!` knows") }
    };
}

/// For [`__role!`]: the fingerprint of a type in that role.
#[doc(hidden)]
#[macro_export]
macro_rules! __layouts {
    ($type:ty, $role:path, [$($item:ident),*], $($rest:tt)*) => {
        $crate::__state!($type).and($crate::__items!($(<$type as $role>::$item),*))
    };
}

/// For [`__role!`]: declares `__Confined`, the wrapper of a type in that role.
#[doc(hidden)]
#[macro_export]
macro_rules! __wrapper {
    (
        $type:ty, $role:path, [$($item:ident),*], [$($constant:ident: $constant_type:ty),*],
        $(fn $method:ident($($argument:ident: $argument_type:ty),*) -> $result:ty;)*
    ) => {
        // Generic, so that it is as visible as the type that it wraps.
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct __Confined<T>(T);

        impl $role for __Confined<$type> {
            $(type $item = <$type as $role>::$item;)*
            $(const $constant: $constant_type = <$type as $role>::$constant;)*

            $(#[inline(always)]
            fn $method(self, $($argument: $argument_type),*) -> $result {
                $crate::simt::confined(move || <$type as $role>::$method(self.0, $($argument),*))
            })*
        }
    };
}
