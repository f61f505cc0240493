//! Instances of [`select`](crate::device::select).

use super::Instance;
use crate::bits::Bits;
use crate::device::select::{Heads, LongRunEnds, Params, Passing, PassingEither};
use crate::predicate::{Equality, InRange, Predicate, SameNumber};

/// A predicate that can select and partition on a GPU.
pub trait HasSelect: Predicate {
    /// The kernel for one test.
    const SELECT: Instance<Params<Passing<Self>>>;
    /// The kernel for two.
    const THREE_WAY: Instance<Params<PassingEither<Self>>>;
}

/// An equality that can find runs on a GPU.
pub trait HasRuns: Equality {
    /// The kernel for all runs.
    const RUNS: Instance<Params<Heads<Self>>>;
    /// The kernel for runs of more than one item.
    const LONG_RUNS: Instance<Params<LongRunEnds<Self>>>;
}

/// The built-in kernels for numbers of one width, for code that is generic over the width.
#[expect(missing_docs, reason = "they are those of `HasSelect` and `HasRuns`")]
pub trait HasMarking: Bits {
    const SELECT: Instance<Params<Passing<InRange<Self>>>>;
    const THREE_WAY: Instance<Params<PassingEither<InRange<Self>>>>;
    const RUNS: Instance<Params<Heads<SameNumber<Self>>>>;
    const LONG_RUNS: Instance<Params<LongRunEnds<SameNumber<Self>>>>;
}

impl<B: HasMarking> HasSelect for InRange<B> {
    const SELECT: Instance<Params<Passing<Self>>> = B::SELECT;
    const THREE_WAY: Instance<Params<PassingEither<Self>>> = B::THREE_WAY;
}

impl<B: HasMarking> HasRuns for SameNumber<B> {
    const RUNS: Instance<Params<Heads<Self>>> = B::RUNS;
    const LONG_RUNS: Instance<Params<LongRunEnds<Self>>> = B::LONG_RUNS;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __marking {
    ($constant:ident, $config:ident, $library:expr, $name:expr, $marker:ident<$type:ty>) => {
        const $constant: $crate::instance::Instance<
            $crate::device::select::Params<$crate::device::select::$marker<$type>>,
        > = {
            type __Marker = $crate::device::select::$marker<$type>;
            type __Item = <__Marker as $crate::device::select::Marker>::Item;
            $crate::__instance!(
                $library, $name, select<__Marker>,
                const CONFIG: ScanConfig = $crate::config::$config::<__Marker>(),
                run<{ $crate::config::lanes::<__Item>() }, { CONFIG.vectors }>
            )
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __select {
    ($library:expr, $name:expr, $predicate:ty) => {
        impl $crate::instance::HasSelect for $predicate {
            $crate::__marking!(SELECT, select, $library, $name, Passing<$predicate>);
            $crate::__marking!(
                THREE_WAY,
                select,
                $library,
                concat!($name, "_three_way"),
                PassingEither<$predicate>
            );
        }
    };
}
#[doc(hidden)]
pub use __select as select;

#[doc(hidden)]
#[macro_export]
macro_rules! __runs {
    ($library:expr, $name:expr, $equality:ty) => {
        impl $crate::instance::HasRuns for $equality {
            $crate::__marking!(RUNS, runs, $library, $name, Heads<$equality>);
            $crate::__marking!(
                LONG_RUNS,
                runs,
                $library,
                concat!($name, "_long"),
                LongRunEnds<$equality>
            );
        }
    };
}
#[doc(hidden)]
pub use __runs as runs;

#[cfg(feature = "builtin")]
const _: () = {
    macro_rules! widths {
        ($($width:literal: $bits:ty),*) => {$(
            impl HasMarking for $bits {
                crate::__marking!(SELECT, select, None, concat!("select_", $width), Passing<InRange<$bits>>);
                crate::__marking!(THREE_WAY, select, None, concat!("three_way_", $width), PassingEither<InRange<$bits>>);
                crate::__marking!(RUNS, runs, None, concat!("runs_", $width), Heads<SameNumber<$bits>>);
                crate::__marking!(LONG_RUNS, runs, None, concat!("long_runs_", $width), LongRunEnds<SameNumber<$bits>>);
            }
        )*};
    }
    widths!(8: u8, 16: u16, 32: u32, 64: u64);
};
