//! Loads, stores, exchanges, shuffles and run-length decoding.

use crate::case::{PADDING, Task};
use core::array::from_fn;
use prim_kernels::block::{Arrangement, Exchange, RunLengthDecode, Shuffle};
use simt::{Arena, block_threads};

/// How many tiles of decoded items are looked at.
pub const RUN_WINDOWS: usize = 2;

/// The length of the run that an item stands for: often none, and now and then long.
#[inline(always)]
pub fn run_length(item: u32) -> u32 {
    if item & 63 == 0 { 40 } else { (item & 7).saturating_sub(4) }
}

#[inline(always)]
fn exchange<const N: usize>(task: Task<N>) -> Exchange<u32, N> {
    let exchange = Exchange::new(&mut Arena::new(), block_threads());
    task.group.map_or(exchange, |group| exchange.in_groups(group))
}

#[inline(always)]
pub(crate) fn arrange<const N: usize>(task: Task<N>) {
    let (exchange, from, to) = (exchange(task), task.arrangement(1), task.arrangement(3));
    let items = exchange.rearrange(from.load(task.input(), PADDING), from, to);
    task.put_all(0, items);
    to.store(task.row(1, task.len), items);
    simt::barrier();
    let blocked = exchange.load(task.input(), PADDING);
    task.put_all(2, blocked);
    simt::wave::sync();
    exchange.store(task.row(3, task.len), blocked);
    // One item in, the tile starts no vector.
    task.put_all(4, task.arranged(Arrangement::BLOCKED).load(task.full.skip(1), PADDING));
}

/// Reverses the real items, by scattering and by gathering.
#[inline(always)]
pub(crate) fn permute<const N: usize>(task: Task<N>) {
    let (exchange, from, to) = (exchange(task), task.arrangement(1), task.arrangement(3));
    let items = from.load(task.input(), PADDING);
    let mirror = |item| task.len.checked_sub(from.position::<N>(item) + 1);
    to.store(task.row(0, task.len), exchange.scatter(items, mirror, task.len, to));
    simt::barrier();
    from.store(task.row(1, task.len), exchange.gather(items, from, mirror));
}

#[inline(always)]
pub(crate) fn shuffle<const N: usize>(task: Task<N>) {
    let shuffle = Shuffle::new(&mut Arena::new(), block_threads());
    let own = task.full.read(task.member);
    task.put(0, shuffle.offset(own, task.len as isize - 3));
    simt::barrier();
    task.put(1, shuffle.rotate(own, task.len));
    simt::barrier();
    let (mut up, mut down) = (task.items(), task.items());
    task.put(2, shuffle.up(&mut up, 1));
    task.put_all(3, up);
    simt::barrier();
    task.put(4, shuffle.down(&mut down, 2));
    task.put_all(5, down);
}

#[inline(always)]
pub(crate) fn decode<const N: usize>(task: Task<N>) {
    let values = task.items();
    let lengths = from_fn(|run| if values[run] == PADDING { 0 } else { run_length(values[run]) });
    let runs = RunLengthDecode::new(&mut Arena::new(), block_threads()).load(&values, &lengths);
    task.put(0, runs.items() as u32);
    for window in 0..RUN_WINDOWS {
        let (items, offsets) = runs.decode(window * task.full.len(), PADDING);
        task.put_all(1 + 2 * window, items);
        task.put_all(2 + 2 * window, offsets);
    }
}
