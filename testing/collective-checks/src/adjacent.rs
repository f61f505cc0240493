//! Discontinuities and adjacent differences.

use crate::case::{PADDING, Task, real};
use core::array::from_fn;
use prim_kernels::block::{AdjacentDifference, Discontinuity, Route, unindexed};
use simt::{Arena, block_threads, float};

/// A mode bit: the tile has a predecessor, which equals its last item when full.
pub const PREDECESSOR: u32 = 1;
/// A mode bit: the tile has a successor, which equals its first item.
pub const SUCCESSOR: u32 = 2;
/// A mode bit: items go by [`Route::CrossLane`].
pub const CROSS_LANE: u32 = 4;
/// A mode bit: the operator looks at its index.
pub const INDEXED: u32 = 8;

/// The small number that stands for an item.
#[inline(always)]
pub fn code(item: u32) -> u32 {
    if item == PADDING { PADDING_CODE } else { item % 11 }
}

const PADDING_CODE: u32 = 99;

/// Compares two codes, in a way that depends on the `items` per thread.
#[inline(always)]
pub fn differ(items: usize, earlier: u32, later: u32, index: Option<usize>) -> bool {
    assert!(earlier != PADDING_CODE && later != PADDING_CODE, "an operator was given padding");
    let by_index = matches!(index, Some(index) if index % 3 == 0);
    by_index
        ^ match items {
            1 | 2 => earlier < later,
            4 | 5 => earlier == later,
            7 | 15 => earlier > later,
            _ => earlier != later,
        }
}

/// A difference that shows its operands' order, and its index.
#[inline(always)]
pub fn subtract(item: u32, neighbour: u32, index: usize) -> u32 {
    real(item).wrapping_sub(real(neighbour)) ^ index as u32
}

/// An item or flag type, which holds a small number exactly.
pub(crate) trait Coded: Copy {
    fn encode(code: u32) -> Self;
    fn decode(self) -> u32;
}

#[derive(Clone, Copy)]
pub(crate) struct Pair(i32, i32);
#[derive(Clone, Copy)]
pub(crate) struct Half(u16);
#[derive(Clone, Copy)]
pub(crate) struct Brain(u16);

macro_rules! coded {
    ($($type:ty: |$it:ident| $encode:expr, $decode:expr;)*) => {$(
        impl Coded for $type {
            #[inline]
            fn encode($it: u32) -> Self {
                $encode
            }
            #[inline]
            fn decode(self) -> u32 {
                let $it = self;
                $decode
            }
        }
    )*};
}
coded! {
    bool: |it| it != 0, it.into();
    u8: |it| it as u8, it.into();
    i8: |it| it as i8 - 5, (it + 5) as u32;
    u32: |it| it, it;
    i32: |it| it as i32, it as u32;
    i64: |it| it.into(), it as u32;
    f32: |it| it as f32, it as u32;
    f64: |it| it.into(), it as u32;
    Pair: |it| Pair(3 * it as i32, -2 * it as i32), (it.0 + it.1) as u32;
    Half: |it| Half(float::f32_to_f16(it as f32)), float::f16_to_f32(it.0) as u32;
    Brain: |it| Brain(float::f32_to_bf16(it as f32)), float::bf16_to_f32(it.0) as u32;
}

impl From<bool> for Half {
    fn from(flag: bool) -> Self {
        Self::encode(flag.into())
    }
}

impl From<bool> for Brain {
    fn from(flag: bool) -> Self {
        Self::encode(flag.into())
    }
}

#[inline(always)]
fn route(mode: u32) -> Route {
    if mode & CROSS_LANE == 0 { Route::SharedMemory } else { Route::CrossLane }
}

/// The tile's predecessor and successor, on the only threads that need give them.
#[inline(always)]
fn neighbours<const N: usize>(task: Task<N>) -> (Option<u32>, Option<u32>) {
    let given = |bit, thread, at| {
        (task.mode & bit != 0 && task.member == thread).then(|| task.full.read(at))
    };
    (
        given(PREDECESSOR, 0, task.full.len() - 1),
        given(SUCCESSOR, task.len.saturating_sub(1) / N, 0),
    )
}

/// Answers with a bit for each flag.
#[inline(always)]
pub(crate) fn flags<const N: usize, T: Coded, F: Coded + From<bool>>(task: Task<N>) {
    let flagger = Discontinuity::new(&mut Arena::new(), block_threads(), route(task.mode));
    let (words, encode) = (task.items(), |word| T::encode(code(word)));
    let items: [T; N] = from_fn(|item| encode(words[item]));
    let (before, after) = neighbours(task);
    let (before, after) = (before.map(encode), after.map(encode));
    let is_indexed = task.mode & INDEXED != 0;
    let differ = |a: T, b: T, index| differ(N, a.decode(), b.decode(), is_indexed.then_some(index));
    let put = |row, flags: [F; N]| {
        task.put(row, (0..N).fold(0, |bits, item| bits | flags[item].decode() << item));
    };

    put(0, flagger.heads(&items, task.len, before, differ));
    simt::barrier();
    put(1, flagger.tails(&items, task.len, after, differ));
    simt::barrier();
    let (heads, tails) = flagger.heads_and_tails(&items, task.len, before, after, differ);
    put(2, heads);
    put(3, tails);
}

#[inline(always)]
pub(crate) fn difference<const N: usize>(task: Task<N>) {
    let adjacent = AdjacentDifference::new(&mut Arena::new(), block_threads(), route(task.mode));
    let (items, (before, after)) = (task.items(), neighbours(task));
    let plain = unindexed(|a, b| subtract(a, b, 0));
    let subtract = |a, b, index| {
        if task.mode & INDEXED == 0 { plain(a, b, index) } else { subtract(a, b, index) }
    };
    task.put_all(0, adjacent.left(&items, task.len, before, subtract));
    simt::barrier();
    task.put_all(1, adjacent.right(&items, task.len, after, subtract));
}
