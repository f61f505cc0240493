//! Combining values by bin.

use super::histogram::{BATCH, FindBins, batches, in_shares};
use super::simd::vectorised;
use super::transform::expect_within;
use crate::{Index, Result};
use bytemuck::{Pod, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};
use prim_kernels::bits::Bits;
use prim_kernels::device::accumulate::Fold;
use prim_kernels::number::Format;
use std::collections::HashMap;
use std::ops::Range;

/// Numbers of any built-in type.
#[derive(Clone, Copy)]
pub(crate) struct Numbers<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) item_bytes: usize,
    pub(crate) format: Format,
}

impl Numbers<'_> {
    fn widen(self, positions: Range<usize>, wide: &mut [u64]) {
        fn widen_as<B: Bits>(bytes: &[u8], format: Format, wide: &mut [u64]) {
            let items = cast_slice::<u8, B>(bytes);
            vectorised(
                #[inline(always)]
                || wide.iter_mut().zip(items).for_each(|(wide, &item)| *wide = format.widen(item)),
            );
        }
        let widen = match self.item_bytes {
            8 => widen_as::<u64>,
            4 => widen_as::<u32>,
            2 => widen_as::<u16>,
            _ => widen_as::<u8>,
        };
        let bytes = positions.start * self.item_bytes..positions.end * self.item_bytes;
        widen(&self.bytes[bytes], self.format, wide);
    }
}

/// Adds each of the first `len` values to its bin's sum, which has 64 bits.
pub(crate) fn sum_by_bin(len: usize, find: FindBins<'_>, values: Numbers<'_>, sums: &mut [u64]) {
    /// It does not follow the number of threads, since the grouping of floats must not.
    const MAX_SHARES: usize = 64;
    let format = values.format;
    in_shares(len, sums, MAX_SHARES, format, &|share, sums| {
        let (mut bins, mut wide) = ([0; BATCH], [0; BATCH]);
        for batch in batches(share) {
            let bins = &mut bins[..batch.len()];
            find(batch.start, bins);
            values.widen(batch, &mut wide);
            match format.is_float() {
                true => add_each(cast_slice_mut(sums), bins, cast_slice(&wide), |a: f64, b| a + b),
                false => add_each(sums, bins, &wide, u64::wrapping_add),
            }
        }
    });
}

fn add_each<T: Copy>(sums: &mut [T], bins: &[u32], values: &[T], add: impl Fn(T, T) -> T) {
    for (&bin, &value) in bins.iter().zip(values) {
        if let Some(sum) = sums.get_mut(bin as usize) {
            *sum = add(*sum, value);
        }
    }
}

/// Unless `fold` is `First`, the items are numbers of this `format`.
pub(crate) fn scatter_with<T: Pod + Sync, I: Index>(
    input: &[T],
    indices: &[I],
    target: &mut [T],
    fold: Fold,
    format: Format,
) -> Result<()> {
    expect_within(indices, target.len())?;
    let pairs = indices.iter().map(|index| index.widen() as usize).zip(input.iter().copied());
    let add = |item: &mut T, sum| store(item, format.add(load(item, format), sum), format);
    match fold {
        Fold::First => pairs.rev().for_each(|(index, item)| target[index] = item),
        // A sum in 64 bits for every place is quickest, unless few of them get anything.
        Fold::Sum if target.len() <= 8 * input.len() => {
            let values = Numbers { bytes: cast_slice(input), item_bytes: size_of::<T>(), format };
            let find = |start: usize, bins: &mut [u32]| {
                bins.iter_mut()
                    .zip(&indices[start..])
                    .for_each(|(bin, at)| *bin = at.widen() as u32);
            };
            let mut sums = vec![0; target.len()];
            sum_by_bin(input.len(), &find, values, &mut sums);
            let changed = target.iter_mut().zip(sums).filter(|&(_, sum)| sum != 0);
            changed.for_each(|(item, sum)| add(item, sum));
        }
        Fold::Sum => {
            let mut sums = HashMap::with_capacity(input.len());
            for (index, item) in pairs {
                let sum = sums.entry(index).or_insert(0);
                *sum = format.add(*sum, load(&item, format));
            }
            sums.into_iter().for_each(|(index, sum)| add(&mut target[index], sum));
        }
        _ => {
            let rank = |item: &T| fold.rank(format, load(item, format));
            for (index, item) in pairs {
                if rank(&item) > rank(&target[index]) {
                    target[index] = item;
                }
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn load<T: Pod>(number: &T, format: Format) -> u64 {
    match size_of::<T>() {
        8 => format.widen::<u64>(pod_read_unaligned(bytes_of(number))),
        4 => format.widen::<u32>(pod_read_unaligned(bytes_of(number))),
        2 => format.widen::<u16>(pod_read_unaligned(bytes_of(number))),
        _ => format.widen::<u8>(pod_read_unaligned(bytes_of(number))),
    }
}

#[inline(always)]
fn store<T: Pod>(number: &mut T, wide: u64, format: Format) {
    let bytes = bytes_of_mut(number);
    match bytes.len() {
        8 => bytes.copy_from_slice(&wide.to_ne_bytes()),
        4 => bytes.copy_from_slice(&format.narrow::<u32>(wide).to_ne_bytes()),
        2 => bytes.copy_from_slice(&format.narrow::<u16>(wide).to_ne_bytes()),
        _ => bytes.fill(wide as u8),
    }
}
