//! Results whose length depends on the data.

use crate::array::{Array, Output};
use crate::dtype::{DType, with_bits, with_element};
use crate::elementwise::expect_dtype;
use crate::error::exception;
use offload::HostWord;
use prim::{Compare, Equal, Occurrences};
use pyo3::prelude::*;

/// A count that one kernel stores and the host waits for.
fn new_count(x: &Array) -> PyResult<HostWord> {
    x.place.queue.host_word().map_err(exception)
}

fn read_count(py: Python<'_>, mut count: HostWord) -> PyResult<usize> {
    Ok(py.detach(|| count.wait()).map_err(exception)? as usize)
}

/// The distinct values; then, of the first positions, the inverse and the counts, those wanted.
#[pyfunction]
pub(crate) fn unique(
    py: Python<'_>,
    x: &Array,
    firsts: bool,
    inverse: bool,
    counts: bool,
    nans_differ: bool,
) -> PyResult<Vec<Array>> {
    let (keys, flat) = (x.packed(py)?, [x.size()]);
    let (mut values, mut count) = (x.output(py, &flat, x.dtype())?, new_count(x)?);
    let output =
        |is_wanted: bool, shape| is_wanted.then(|| x.output(py, shape, DType::I64)).transpose();
    let (mut firsts, mut inverse, mut counts) =
        (output(firsts, &flat)?, output(inverse, x.shape())?, output(counts, &flat)?);
    with_element!(x.dtype(), T => x.place.run(py, &mut |call| {
        let wanted = occurrences([&mut firsts, &mut inverse, &mut counts], nans_differ);
        prim::unique_all(call, keys.items::<T>(), values.items_mut(), count.as_slice_mut(), wanted)
    }))?;
    let count = read_count(py, count)?;
    let trim = |output: Output| output.finish().narrow(0, 0, count);
    let inverse = inverse.map(|inverse| Ok(inverse.finish()));
    [Some(trim(values)), firsts.map(trim), inverse, counts.map(trim)]
        .into_iter()
        .flatten()
        .collect()
}

fn occurrences(
    [firsts, inverse, counts]: [&mut Option<Output>; 3],
    nans_differ: bool,
) -> Occurrences<'_, i64> {
    let mut wanted = Occurrences::default();
    if let Some(firsts) = firsts {
        wanted = wanted.firsts(firsts.items_mut());
    }
    if let Some(inverse) = inverse {
        wanted = wanted.inverse(inverse.items_mut());
    }
    if let Some(counts) = counts {
        wanted = wanted.counts(counts.items_mut());
    }
    if nans_differ { wanted.nans_differ() } else { wanted }
}

/// The first item and the length of each run of equal items. NaNs are equal.
#[pyfunction]
pub(crate) fn run_lengths(py: Python<'_>, x: &Array) -> PyResult<(Array, Array)> {
    let (items, mut count) = (x.packed(py)?, new_count(x)?);
    let (mut firsts, mut lengths) =
        (x.output(py, &[x.size()], x.dtype())?, x.output(py, &[x.size()], DType::I64)?);
    with_element!(x.dtype(), T => x.place.run(py, &mut |call| {
        let (firsts, lengths) = (firsts.items_mut(), lengths.items_mut::<i64>());
        prim::run_lengths(call, items.items::<T>(), firsts, lengths, count.as_slice_mut(), Equal)
    }))?;
    let count = read_count(py, count)?;
    Ok((firsts.finish().narrow(0, 0, count)?, lengths.finish().narrow(0, 0, count)?))
}

/// How many of these booleans are true. It waits, so that a result can be allocated at its size.
fn count_true(py: Python<'_>, flags: &Array) -> PyResult<usize> {
    expect_dtype(flags, DType::Bool)?;
    let (items, mut count) = (flags.packed(py)?, new_count(flags)?);
    flags.place.run(py, &mut |call| {
        prim::reduce_into(call, items.items::<u8>(), count.as_slice_mut(), prim::WideSum)
    })?;
    read_count(py, count)
}

/// The positions of the true flags.
#[pyfunction]
pub(crate) fn positions(py: Python<'_>, flags: &Array) -> PyResult<Array> {
    let mut output = flags.output(py, &[count_true(py, flags)?], DType::I64)?;
    let (items, mut count) = (flags.packed(py)?, flags.output(py, &[], DType::U64)?);
    flags.place.run(py, &mut |call| {
        prim::positions_if(
            call,
            items.items::<u8>(),
            output.items_mut::<i64>(),
            count.items_mut(),
            Compare::NotEqual(0),
        )
    })?;
    Ok(output.finish())
}

/// The items of flattened `x` whose flags are true.
#[pyfunction]
pub(crate) fn compress(py: Python<'_>, flags: &Array, x: &Array) -> PyResult<Array> {
    let mut output = x.output(py, &[count_true(py, flags)?], x.dtype())?;
    let (flags, items, mut count) =
        (flags.packed(py)?, x.packed(py)?, x.output(py, &[], DType::U64)?);
    with_bits!(x.dtype(), T => x.place.run(py, &mut |call| {
        prim::select_flagged(call, flags.items(), items.items::<T>(), output.items_mut(), count.items_mut())
    }))?;
    Ok(output.finish())
}

/// Each item of flattened `x`, as many times as its count says. `total` is their sum.
#[pyfunction]
pub(crate) fn repeat(py: Python<'_>, x: &Array, counts: &Array, total: usize) -> PyResult<Array> {
    expect_dtype(counts, DType::I64)?;
    let (mut output, mut count) =
        (x.output(py, &[total], x.dtype())?, x.output(py, &[], DType::U64)?);
    let (items, counts) = (x.packed(py)?, counts.packed(py)?);
    with_bits!(x.dtype(), T => x.place.run(py, &mut |call| {
        prim::repeat(call, items.items::<T>(), counts.items::<i64>(), output.items_mut(), count.items_mut())
    }))?;
    Ok(output.finish())
}
