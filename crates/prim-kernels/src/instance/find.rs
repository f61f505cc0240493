//! Instances of [`find`](crate::device::find).

use super::Instance;
use crate::bits::Bits;
use crate::device::find::{Params, Passing, Pattern};
use crate::predicate::{Equality, InRange, Predicate, SameNumber};

/// A predicate that a GPU can search by.
pub trait HasFindIf: Predicate {
    /// Its kernel.
    const FIND_IF: Instance<Params<Passing<Self>>>;
}

/// An equality that a GPU can search by.
pub trait HasSearch: Equality {
    /// Its kernel.
    const SEARCH: Instance<Params<Pattern<Self>>>;
}

/// A width of number that a GPU can search among.
pub trait HasFind: Bits {
    /// The kernel for comparisons with a number.
    const FIND_IN_RANGE: Instance<Params<Passing<InRange<Self>>>>;
    /// The kernel for patterns of numbers.
    const FIND_SAME: Instance<Params<Pattern<SameNumber<Self>>>>;
}

impl<B: HasFind> HasFindIf for InRange<B> {
    const FIND_IF: Instance<Params<Passing<Self>>> = B::FIND_IN_RANGE;
}

impl<B: HasFind> HasSearch for SameNumber<B> {
    const SEARCH: Instance<Params<Pattern<Self>>> = B::FIND_SAME;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __find {
    ($library:expr, $name:expr, $probe:ident<$type:ty>) => {{
        type __Probe = $crate::device::find::$probe<$type>;
        type __Item = <__Probe as $crate::device::find::Probe>::Item;
        $crate::__instance!(
            $library, $name, find<__Probe>,
            const CONFIG: SearchConfig = $crate::config::find(size_of::<__Item>()),
            run<{ $crate::config::lanes::<__Item>() }, { CONFIG.items }>
        )
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __find_if {
    ($library:expr, $name:expr, $predicate:ty) => {
        impl $crate::instance::HasFindIf for $predicate {
            const FIND_IF: $crate::instance::Instance<
                $crate::device::find::Params<$crate::device::find::Passing<Self>>,
            > = $crate::__find!($library, $name, Passing<$predicate>);
        }
    };
}
#[doc(hidden)]
pub use __find_if as find_if;

#[doc(hidden)]
#[macro_export]
macro_rules! __search {
    ($library:expr, $name:expr, $equality:ty) => {
        impl $crate::instance::HasSearch for $equality {
            const SEARCH: $crate::instance::Instance<
                $crate::device::find::Params<$crate::device::find::Pattern<Self>>,
            > = $crate::__find!($library, $name, Pattern<$equality>);
        }
    };
}
#[doc(hidden)]
pub use __search as search;

#[cfg(feature = "builtin")]
const _: () = {
    macro_rules! finds {
        ($($name:ident: $bits:ty;)*) => {$(
            impl HasFind for $bits {
                const FIND_IN_RANGE: Instance<Params<Passing<InRange<Self>>>> =
                    __find!(None, concat!(stringify!($name), "_if"), Passing<InRange<$bits>>);
                const FIND_SAME: Instance<Params<Pattern<SameNumber<Self>>>> =
                    __find!(None, concat!(stringify!($name), "_same"), Pattern<SameNumber<$bits>>);
            }
        )*};
    }
    finds! {
        find_8: u8;
        find_16: u16;
        find_32: u32;
        find_64: u64;
    }
};
