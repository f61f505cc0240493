//! Elementwise functions, and moving items by index.

use super::simd::vectorised;
use super::{Io, join};
use crate::{Error, Index, Result};
use bytemuck::{Pod, Zeroable};
use prim_kernels::Zip;

/// The items below which a second thread does not pay.
const SHARE: usize = 1 << 16;

/// `first` is the index of the first item. A `right` of one item goes with all, and one of none is
/// that of a map.
pub(crate) fn zip<F: Zip>(
    io: Io<'_, F::Left, F::Output>,
    right: &[F::Right],
    first: usize,
    function: F,
) {
    let only = right.first().copied().unwrap_or_else(Zeroable::zeroed);
    in_shares(io, 0, &|io, start| {
        vectorised(
            #[inline(always)]
            || {
                function.specialized(
                    #[inline(always)]
                    |function| {
                        if size_of::<F::Right>() == 0 || right.len() == 1 {
                            apply(io, |item, at| function.zip(item, only, first + start + at));
                        } else {
                            let right = &right[start..][..io.input().len()];
                            apply(io, |item, at| function.zip(item, right[at], first + start + at));
                        }
                    },
                )
            },
        );
    });
}

/// Fills `items` by a function of the index alone.
pub(crate) fn generate<F: Zip>(items: &mut [F::Output], function: F) {
    let (left, right) = (Zeroable::zeroed(), Zeroable::zeroed());
    in_shares::<F::Output, _>(Io::InPlace(items), 0, &|io, start| {
        vectorised(
            #[inline(always)]
            || apply(io, |_, at| function.zip(left, right, start + at)),
        );
    });
}

pub(crate) fn gather<T: Pod + Send + Sync, I: Index>(
    source: &[T],
    indices: &[I],
    output: &mut [T],
) -> Result<()> {
    expect_within(indices, source.len())?;
    in_shares(Io::Apart(indices, &mut output[..indices.len()]), 0, &|io, _| {
        apply(io, |index, _| source[index.widen() as usize]);
    });
    Ok(())
}

/// It stays on one thread, since indices may repeat.
pub(crate) fn scatter<T: Pod, I: Index>(
    input: &[T],
    indices: &[I],
    target: &mut [T],
) -> Result<()> {
    expect_within(indices, target.len())?;
    input.iter().zip(indices).for_each(|(&item, &index)| target[index.widen() as usize] = item);
    Ok(())
}

pub(super) fn expect_within<I: Index>(indices: &[I], len: usize) -> Result<()> {
    match vectorised(
        #[inline(always)]
        || indices.iter().map(|index| index.widen()).max(),
    ) {
        Some(index) if index >= len as u64 => Err(Error::IndexOutOfRange { index, len }),
        _ => Ok(()),
    }
}

#[inline(always)]
fn apply<I: Pod, O: Pod>(io: Io<'_, I, O>, function: impl Fn(I, usize) -> O) {
    match io {
        Io::InPlace(items) => {
            (0..items.len()).for_each(|at| items[at] = function(bytemuck::cast(items[at]), at));
        }
        Io::Apart(input, output) => {
            let output = &mut output[..input.len()];
            (0..input.len()).for_each(|at| output[at] = function(input[at], at));
        }
    }
}

type Work<'a, I, O> = &'a (dyn Fn(Io<'_, I, O>, usize) + Sync);

/// Calls `work` on parts of `io` and where they start, in parallel.
fn in_shares<I: Pod + Sync, O: Pod + Send>(
    mut io: Io<'_, I, O>,
    start: usize,
    work: Work<'_, I, O>,
) {
    let len = io.output().len();
    if len <= SHARE {
        return work(io, start);
    }
    let (mut front, mut back) = io.split_at(len / 2);
    join(&mut || in_shares(front.reborrow(), start, work), &mut || {
        in_shares(back.reborrow(), start + len / 2, work);
    });
}
