//! Differences between neighbouring items.

use super::neighbours::{Neighbours, Route};
use simt::Arena;

/// Gives each thread, for each of its items, `subtract(item, neighbour, index)`. An item with no
/// neighbour, or past `len`, stays as it is. Each call has one barrier.
///
/// `index` is the position in the tile of the later of the two; see also
/// [`unindexed`](super::unindexed).
#[derive(Clone, Copy, Debug)]
pub struct AdjacentDifference<T>(Neighbours<T>);

impl<T: Copy> AdjacentDifference<T> {
    /// Takes storage for blocks of up to `threads` threads.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize, route: Route) -> Self {
        Self(Neighbours::new(arena, threads, route))
    }

    /// Subtracts the item before. Only thread 0 need give the tile's `predecessor`.
    #[inline(always)]
    pub fn left<const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        predecessor: Option<T>,
        subtract: impl Fn(T, T, usize) -> T,
    ) -> [T; N] {
        self.0.offer_last(items);
        simt::barrier();
        let mut differences = *items;
        self.0.with_previous(items, len, predecessor, |item, previous, index| {
            differences[item] = previous.map_or(items[item], |it| subtract(items[item], it, index));
        });
        differences
    }

    /// Subtracts the item after. Only the thread of item `len - 1` need give the tile's `successor`.
    #[inline(always)]
    pub fn right<const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        successor: Option<T>,
        subtract: impl Fn(T, T, usize) -> T,
    ) -> [T; N] {
        self.0.offer_first(items);
        simt::barrier();
        let mut differences = *items;
        self.0.with_next(items, len, successor, |item, next, index| {
            differences[item] = next.map_or(items[item], |it| subtract(items[item], it, index));
        });
        differences
    }
}
