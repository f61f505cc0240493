//! Each algorithm's kernel, reading through a closure `F`.

use super::Fused;
use crate::Predicate;
use crate::bits::Bits;
use crate::closure::{Closure, Fields};
use crate::config::{self, lanes};
use crate::device::histogram::any;
use crate::device::select::{Marker, Passing};
use crate::device::{reduce, rows, scan, segmented, select};
use crate::operator::Operator;
use crate::source::{COLUMNS, Mapped};
use simt::{Global, KernelInfo};

/// Runs `$body` with the constant `$name`, which a generic function cannot otherwise pass as a
/// generic argument. Only the branch that is taken is compiled.
macro_rules! with_constant {
    ($name:ident = $value:expr; $($option:literal)* => $body:expr) => {
        $(if const { $value == $option } {
            const $name: usize = $option;
            $body
        } else)* {
            unreachable!("the value is not among the options")
        }
    };
}

/// The kernels that sweep their items.
macro_rules! sweeping {
    ($($(#[$doc:meta])* $alias:ident $name:literal = $($module:ident)::+;)*) => {$(
        $(#[$doc])*
        pub type $alias<Op, F> = $($module)::+::Params<Op, Mapped<F, <Op as Operator>::Item>>;

        impl<Op: Operator, F: Closure> Fused for $alias<Op, F> {
            const ALGORITHM: &str = $name;
            const INFO: KernelInfo = $($module)::+::info::<Op>(config::fused_reduce::<Op::Item>());

            #[inline(always)]
            fn run(&self) {
                $($module)::+::run::<Op, 1, 1>(self, const { config::fused_reduce::<Op::Item>() });
            }
        }
    )*};
}
sweeping! {
    /// A reduction of the closure's results.
    FusedReduce "reduce" = reduce;
    /// Their reduction in long, ragged segments, by an operator that commutes.
    FusedLongReduce "long_reduce" = segmented::long_reduce;
}

/// The kernels that stage a tile of items in workgroup memory.
macro_rules! tiled {
    ($($(#[$doc:meta])* $alias:ident $name:literal = $($module:ident)::+, $config:expr;)*) => {$(
        $(#[$doc])*
        pub type $alias<Op, F> = $($module)::+::Params<Op, Mapped<F, <Op as Operator>::Item>>;

        impl<Op: Operator, F: Closure> Fused for $alias<Op, F> {
            const ALGORITHM: &str = $name;
            const INFO: KernelInfo = $($module)::+::info::<Op>(config::fused_tiles($config));

            #[inline(always)]
            fn run(&self) {
                use $($module)::+::run;
                let config = const { config::fused_tiles($config) };
                with_constant!(LANES = lanes::<Op::Item>(); 1 2 4 8 16 => run::<Op, LANES>(self, config));
            }
        }
    )*};
}
tiled! {
    /// A scan of the closure's results.
    FusedScan "scan" = scan, config::scan::<Op::Item, Op::Output>(Op::ROUNDS);
    /// Their reduction by offsets or keys.
    FusedSegmentedReduce "segmented_reduce" = segmented::reduce, config::segmented::<Op>();
    /// Their scan by offsets, flags or keys.
    FusedSegmentedScan "segmented_scan" = segmented::scan, config::segmented::<Op>();
    /// Their reduction in equal rows.
    FusedRowReduce "row_reduce" = rows::reduce, config::row_reduce::<Op>();
    /// Their scan in equal rows.
    FusedRowScan "row_scan" = rows::scan, config::row_scan::<Op>();
}

/// A selection by `P` among the closure's results or, if it is itself `P`, among its arguments.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FusedSelect<P: Predicate, F: Closure, const APPLIES: bool = true> {
    /// What any selection has.
    pub params: select::Params<Passing<P>, Mapped<F, P::Item, APPLIES>>,
    /// Nothing, or an array for each field of the selected arguments.
    pub fields: [Global<u8>; COLUMNS],
}

impl<P: Predicate, F: Closure, const APPLIES: bool> Fused for FusedSelect<P, F, APPLIES> {
    const ALGORITHM: &str = "select";
    const INFO: KernelInfo = select::info::<Passing<P>>(config::fused_select::<Passing<P>>());

    #[inline(always)]
    fn run(&self) {
        let config = const { config::fused_select::<Passing<P>>() };
        let unzips = !APPLIES && F::FIELDS.len() > 1 && !self.fields[0].is_empty();
        let unzip = |index, item: <Passing<P> as Marker>::Item| {
            F::Fields::write(crate::source::recast(item), &self.fields, index);
        };
        let unzip = unzips.then_some(unzip);
        with_constant!(LANES = lanes::<P::Item>(); 1 2 4 8 16 => with_constant!(
            VECTORS = config::fused_select::<Passing<P>>().vectors; 1 2 3 4 5 6 7 9 11 13 =>
            select::run_with::<_, _, LANES, VECTORS>(&self.params, config, unzip)
        ));
    }
}

/// A histogram of the closure's results, which have the bits `B`.
pub type FusedHistogram<B, F> = any::Params<B, Mapped<F, B>>;

impl<B: Bits, F: Closure> Fused for FusedHistogram<B, F> {
    const ALGORITHM: &str = "histogram";
    const INFO: KernelInfo = any::info::<B>(config::fused_histogram::<B>());

    #[inline(always)]
    fn run(&self) {
        any::run_computed(self, const { config::fused_histogram::<B>() });
    }
}
