//! The `cpu` device's algorithms. Arguments arrive checked, and scratch is aligned to 256 bytes.

#![expect(clippy::extra_unused_type_parameters, reason = "a merge sort takes no scratch")]

use bytemuck::Pod;
use prim_kernels::binning::Binning;
use prim_kernels::bits::Bits;
use prim_kernels::operator::Operator;
use prim_kernels::order::KeyOrder;
use std::ops::Range;

/// An input and its equally long output. `InPlace` is only made where `I` and `O` have one layout.
pub(crate) enum Io<'a, I, O = I> {
    InPlace(&'a mut [O]),
    Apart(&'a [I], &'a mut [O]),
}

impl<'a, T: Copy> Io<'a, T> {
    fn into_output(self) -> &'a mut [T] {
        match self {
            Self::InPlace(items) => items,
            Self::Apart(input, output) => {
                output.copy_from_slice(input);
                output
            }
        }
    }
}

pub(crate) fn reduce<Op: Operator>(input: &[Op::Item], operator: Op) -> Option<Op::Total> {
    let totals = input.iter().enumerate().map(|(index, &item)| operator.lift(item, index));
    totals.reduce(|a, b| operator.combine(a, b))
}

/// Exclusive if there is an `initial` total.
pub(crate) fn scan<Op: Operator>(
    io: Io<'_, Op::Item, Op::Output>,
    initial: Option<Op::Total>,
    operator: Op,
) {
    let mut running = initial;
    let mut step = |index, item| {
        let through = operator.extend(running, operator.lift(item, index));
        operator.finish(running.replace(through).filter(|_| initial.is_some()).unwrap_or(through))
    };
    match io {
        Io::Apart(input, output) => {
            (0..input.len()).for_each(|at| output[at] = step(at, input[at]))
        }
        Io::InPlace(items) => (0..items.len()).for_each(|at| {
            items[at] = step(at, bytemuck::cast(items[at]));
        }),
    }
}

/// Adds to `counts`.
pub(crate) fn histogram<B: Binning>(samples: &[B::Sample], counts: &mut [u64], binning: B) {
    samples
        .iter()
        .filter_map(|&sample| binning.bin(sample))
        .for_each(|bin| counts[bin as usize] += 1);
}

pub(crate) fn sort_scratch<K>(_len: usize) -> usize {
    0
}

pub(crate) fn sort_pairs_scratch<K, V>(_len: usize) -> usize {
    0
}

pub(crate) fn argsort_scratch<K, I>(_len: usize) -> usize {
    0
}

fn counted<O: KeyOrder>(order: O, bits: &Range<u32>, item: O::Bits) -> u128 {
    (u128::from(order.key(item).into()) & ((1 << bits.end) - 1)) >> bits.start
}

pub(crate) fn sort<O: KeyOrder>(
    keys: Io<'_, O::Bits>,
    order: O,
    bits: Range<u32>,
    _scratch: &mut [u8],
) {
    keys.into_output().sort_by_key(|&key| counted(order, &bits, key));
}

pub(crate) fn sort_pairs<O: KeyOrder, V: Pod + Send + Sync>(
    keys: Io<'_, O::Bits>,
    values: Io<'_, V>,
    order: O,
    bits: Range<u32>,
    _scratch: &mut [u8],
) {
    let (keys, values) = (keys.into_output(), values.into_output());
    let mut pairs: Vec<_> = keys.iter().copied().zip(values.iter().copied()).collect();
    pairs.sort_by_key(|&(key, _)| counted(order, &bits, key));
    pairs.into_iter().enumerate().for_each(|(at, pair)| (keys[at], values[at]) = pair);
}

pub(crate) fn argsort<O: KeyOrder, I: Bits + Pod>(
    keys: &[O::Bits],
    indices: &mut [I],
    order: O,
    bits: Range<u32>,
    _scratch: &mut [u8],
) {
    indices.iter_mut().enumerate().for_each(|(at, index)| *index = I::truncate(at as u64));
    indices.sort_by_key(|&index| counted(order, &bits, keys[index.into() as usize]));
}
