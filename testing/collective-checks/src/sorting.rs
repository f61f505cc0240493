//! Sorts and merges.

use crate::case::{PADDING, Task, real};
use core::array::from_fn;
use core::ops::Range;
use prim_kernels::block::{self, MergeSort, RadixSort};
use prim_kernels::wave;
use simt::{Arena, block_threads};

/// What radix sorts order by, for each nine modes.
pub const BIT_RANGES: [Range<u32>; 3] = [3..14, 9..9, 15..32];

/// The part of an item that comparisons look at. It is short, so that ties show stability.
#[inline(always)]
pub fn key(item: u32) -> u32 {
    real(item) & 0xff
}

#[inline(always)]
fn less(a: u32, b: u32) -> bool {
    key(a) < key(b)
}

#[inline(always)]
fn merge_sorter<const N: usize, V: Copy>(task: Task<N>) -> MergeSort<u32, N, V> {
    let sorter = MergeSort::new(&mut Arena::new(), block_threads());
    task.group.map_or(sorter, |group| sorter.in_groups(group))
}

/// The wrapping sum of a group's items, on its first lane.
#[inline(always)]
fn checksum<const N: usize>(task: Task<N>, items: [u32; N]) -> Option<u32> {
    let own = (0..N).fold(0, |sum, item| items[item].wrapping_add(sum));
    (task.lanes().lane() == 0).then_some(task.lanes().reduce(own, u32::wrapping_add))
}

#[inline(always)]
pub(crate) fn merge_sort<const N: usize>(task: Task<N>) {
    let mut keys = task.items();
    if task.mode == 0 {
        merge_sorter(task).sort(&mut keys, task.len, less);
    } else {
        let mut positions = from_fn(|item| (task.member * N + item) as u16);
        merge_sorter(task).sort_pairs(&mut keys, &mut positions, task.len, less);
        task.put_items(1, from_fn(|item| positions[item].into()));
    }
    task.put_items(0, keys);
}

/// The input is two sorted runs; the first has `mode` thirds of the items.
#[inline(always)]
pub(crate) fn merge<const N: usize>(task: Task<N>) {
    let (merger, middle) = (merge_sorter(task), task.len * task.mode as usize / 3);
    let (mut keys, mut positions) = (task.items(), from_fn(|item| (task.member * N + item) as u32));
    merger.stage(&keys, &positions);
    simt::barrier();
    merger.merge(&mut keys, &mut positions, middle, task.len, less);
    task.put_items(0, keys);
    task.put_items(1, positions);

    let (first, second) = (task.input().slice(0, middle), task.input().skip(middle));
    let second_is_less = |i, j| less(second.read(j), first.read(i));
    let taken = task.len * (simt::wave::index() + 1) / block::waves();
    task.put(2, wave::merge_path(taken, middle, second.len(), second_is_less) as u32);
    task.put(3, block::merge_path(taken, middle, second.len(), second_is_less) as u32);
}

#[inline(always)]
pub(crate) fn radix_sort<const N: usize>(task: Task<N>) {
    let (from, to) = (task.arrangement(1), task.arrangement(3));
    let [first, second, third] = BIT_RANGES;
    let bits = match task.mode / 9 {
        0 => first,
        1 => second,
        _ => third,
    };
    let mut keys = from.load(task.input(), PADDING);
    let mut positions = from_fn(|item| from.position::<N>(item) as u32);
    let sorter = RadixSort::<_, N, _>::new(&mut Arena::new(), block_threads()).with_output(to);
    let sorter = if task.mode % 3 == 2 { sorter } else { sorter.with_input(from) };
    sorter.sort_pairs(&mut keys, &mut positions, task.len, bits.clone(), real);
    to.store(task.row(0, task.len), keys);
    to.store(task.row(1, task.len), positions);

    simt::barrier();
    let striped = block::Arrangement::WAVE_STRIPED;
    let mut keys: [u32; N] = striped.load(task.input(), PADDING);
    let sorter = RadixSort::new(&mut Arena::new(), block_threads());
    sorter.sort(&mut keys, task.len, bits, |item| !real(item));
    striped.store(task.row(2, task.len), keys);
}

#[inline(always)]
pub(crate) fn bitonic_sort<const N: usize>(task: Task<N>) {
    let (mut keys, mut values, mut whole) = (task.items(), task.items(), task.items());
    task.lanes().sort_pairs(&mut keys, &mut values, task.len, less);
    // Ties may fall either way, but each value stays with its key, and none is lost.
    task.put_items(0, from_fn(|item| (keys[item] & 0xff) | (keys[item] ^ values[item])));
    task.put(1, checksum(task, values));
    task.lanes().sort(&mut whole, task.len, |a, b| real(a) > real(b));
    task.put_all(2, whole);
}

/// Sorts by comparators that describe no order.
#[inline(always)]
pub(crate) fn no_order<const N: usize>(task: Task<N>) {
    let less = |a, b| (real(a) ^ real(b).rotate_left(1)) % 3 < task.mode;
    let mut keys = task.items();
    let mut positions = from_fn(|item| (task.member * N + item) as u16);
    merge_sorter(task).sort_pairs(&mut keys, &mut positions, task.len, less);
    let is_of_input = |at: usize, key| at < task.len && task.full.read(at) == key;
    task.put_items(0, from_fn(|item| is_of_input(positions[item].into(), keys[item]).into()));

    if task.group.is_some() {
        let mut keys = task.items();
        task.lanes().sort(&mut keys, task.len, less);
        task.put(1, checksum(task, keys));
    }
}
