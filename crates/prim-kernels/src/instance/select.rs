//! Instances of [`select`](crate::device::select).

use super::Instance;
use crate::bits::Bits;
use crate::device::select::{Heads, LongRunEnds, Marker, Params, Passing, PassingEither};
use crate::predicate::{Equality, InRange, Predicate, SameNumber};

/// The two builds of one kernel.
#[repr(C)]
pub struct Shapes<M: Marker> {
    /// For short inputs.
    pub small: Instance<Params<M>>,
    /// For the others.
    pub large: Instance<Params<M>>,
    /// The items for each compute unit from which an input is large.
    pub large_items: usize,
}

/// A predicate that can select and partition on a GPU.
pub trait HasSelect: Predicate {
    /// The kernels for one test.
    const SELECT: Shapes<Passing<Self>>;
    /// The kernels for two.
    const THREE_WAY: Shapes<PassingEither<Self>>;
}

/// An equality that can find runs on a GPU.
pub trait HasRuns: Equality {
    /// The kernels for all runs.
    const RUNS: Shapes<Heads<Self>>;
    /// The kernels for runs of more than one item.
    const LONG_RUNS: Shapes<LongRunEnds<Self>>;
}

/// The built-in kernels for numbers of one width, for code that is generic over the width.
#[expect(missing_docs, reason = "they are those of `HasSelect` and `HasRuns`")]
pub trait HasMarking: Bits {
    const SELECT: Shapes<Passing<InRange<Self>>>;
    const THREE_WAY: Shapes<PassingEither<InRange<Self>>>;
    const RUNS: Shapes<Heads<SameNumber<Self>>>;
    const LONG_RUNS: Shapes<LongRunEnds<SameNumber<Self>>>;
}

impl<B: HasMarking> HasSelect for InRange<B> {
    const SELECT: Shapes<Passing<Self>> = B::SELECT;
    const THREE_WAY: Shapes<PassingEither<Self>> = B::THREE_WAY;
}

impl<B: HasMarking> HasRuns for SameNumber<B> {
    const RUNS: Shapes<Heads<Self>> = B::RUNS;
    const LONG_RUNS: Shapes<LongRunEnds<Self>> = B::LONG_RUNS;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __marking {
    ($constant:ident, $config:ident, $library:expr, $name:expr, $marker:ident<$type:ty>) => {
        const $constant: $crate::instance::Shapes<$crate::device::select::$marker<$type>> = {
            type __Marker = $crate::device::select::$marker<$type>;
            $crate::instance::Shapes {
                small: $crate::__marking!(small_select, $library, concat!($name, "_small"), __Marker),
                large: $crate::__marking!($config, $library, $name, __Marker),
                large_items: $crate::__marking!($config),
            }
        };
    };
    ($config:ident, $library:expr, $name:expr, $marker:ty) => {{
        type __Item = <$marker as $crate::device::select::Marker>::Item;
        $crate::__instance!(
            $library, $name, select<$marker>,
            const CONFIG: ScanConfig = $crate::config::$config::<$marker>(),
            run<{ $crate::config::lanes::<__Item>() }, { CONFIG.vectors }>
        )
    }};
    (select) => {
        $crate::config::LARGE_SELECTION
    };
    (runs) => {
        $crate::config::LARGE_RUNS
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
