//! Flagging where runs start and end.

use super::neighbours::{Neighbours, Route};
use simt::Arena;

/// Flags the first and last items of a tile's runs. Each thread gets its own items' flags, as
/// `bool`s or numbers; those past `len` are false. Each call has one barrier.
///
/// `differ(earlier, later, index)` says whether a run ends between two items. `index` is the later
/// one's position in the tile; see also [`unindexed`](super::unindexed).
#[derive(Clone, Copy, Debug)]
pub struct Discontinuity<T>(Neighbours<T>);

impl<T: Copy> Discontinuity<T> {
    /// Takes storage for blocks of up to `threads` threads.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize, route: Route) -> Self {
        Self(Neighbours::new(arena, threads, route))
    }

    /// Flags the items that start a run. The tile's first does, unless it goes on from a
    /// `predecessor`, which only thread 0 need give.
    #[inline(always)]
    pub fn heads<F: Copy + From<bool>, const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        predecessor: Option<T>,
        differ: impl Fn(T, T, usize) -> bool,
    ) -> [F; N] {
        self.0.offer_last(items);
        simt::barrier();
        self.flag_heads(items, len, predecessor, differ)
    }

    /// Flags the items that end a run. Item `len - 1` does, unless it goes on to a `successor`, which
    /// only that item's thread need give.
    #[inline(always)]
    pub fn tails<F: Copy + From<bool>, const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        successor: Option<T>,
        differ: impl Fn(T, T, usize) -> bool,
    ) -> [F; N] {
        self.0.offer_first(items);
        simt::barrier();
        self.flag_tails(items, len, successor, differ)
    }

    /// [`heads`](Self::heads) and [`tails`](Self::tails) together.
    #[inline(always)]
    pub fn heads_and_tails<F: Copy + From<bool>, const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        predecessor: Option<T>,
        successor: Option<T>,
        differ: impl Fn(T, T, usize) -> bool,
    ) -> ([F; N], [F; N]) {
        self.0.offer_first(items);
        let heads = self.heads(items, len, predecessor, &differ);
        (heads, self.flag_tails(items, len, successor, differ))
    }

    #[inline(always)]
    fn flag_heads<F: Copy + From<bool>, const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        predecessor: Option<T>,
        differ: impl Fn(T, T, usize) -> bool,
    ) -> [F; N] {
        let mut flags = [F::from(false); N];
        self.0.with_previous(items, len, predecessor, |item, previous, index| {
            flags[item] = previous.is_none_or(|it| differ(it, items[item], index)).into();
        });
        flags
    }

    #[inline(always)]
    fn flag_tails<F: Copy + From<bool>, const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        successor: Option<T>,
        differ: impl Fn(T, T, usize) -> bool,
    ) -> [F; N] {
        let mut flags = [F::from(false); N];
        self.0.with_next(items, len, successor, |item, next, index| {
            flags[item] = next.is_none_or(|it| differ(items[item], it, index)).into();
        });
        flags
    }
}
