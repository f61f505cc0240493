//! `ironstone._native`: arrays borrowed through DLPack, and `prim`'s algorithms on them.
//!
//! The Python half gives functions their NumPy meaning. This half keeps memory safe whatever it is
//! asked: an `Array` is never written once Python can see it, and every operation
//! allocates its own results.

mod array;
mod axes;
mod counting;
mod dlpack;
mod dtype;
mod elementwise;
mod error;
mod exchange;
mod ordering;
mod place;
mod segments;
mod selection;
mod sums;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::array::Array;
    #[pymodule_export]
    use crate::axes::{check_axes, check_axis, from_last, reduced_shape, to_last};
    #[pymodule_export]
    use crate::counting::{bincount, histc_edges, histogram};
    #[pymodule_export]
    use crate::elementwise::{arange, arithmetic, cast, compare, concatenate, full, gather};
    #[pymodule_export]
    use crate::exchange::Importer;
    #[pymodule_export]
    use crate::ordering::{
        argsort, nth, partition, quantile_rank, quantiles, search, sort, sort_with_indices, top_k,
        top_p,
    };
    #[cfg(feature = "sim")]
    #[pymodule_export]
    use crate::place::simulate;
    #[pymodule_export]
    use crate::place::{add_kernel_folder, after_fork, own_stream};
    #[pymodule_export]
    use crate::selection::{compress, positions, repeat, run_lengths, unique};
    #[pymodule_export]
    use crate::sums::{reduce, scan};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
