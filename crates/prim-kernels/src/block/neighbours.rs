//! Pairing each item of a tile with the one before or after it.

use super::Arrangement;
use crate::wave::Group;
use simt::{Arena, Shared};

/// How a thread's outer items reach its neighbours. The results are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// Through workgroup memory, with two slots per thread.
    SharedMemory,
    /// By shuffles, with two slots per wave.
    CrossLane,
}

/// Makes an operator on two items into one that is also given, and ignores, an index.
#[inline(always)]
pub fn unindexed<T, R>(operator: impl Fn(T, T) -> R) -> impl Fn(T, T, usize) -> R {
    move |a, b, _| operator(a, b)
}

/// Slots for the first and last items of each thread, or of each wave.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbours<T> {
    firsts: Shared<T>,
    lasts: Shared<T>,
    route: Route,
}

impl<T: Copy> Neighbours<T> {
    #[inline(always)]
    pub(super) const fn new(arena: &mut Arena, threads: usize, route: Route) -> Self {
        let slots = match route {
            Route::SharedMemory => threads,
            Route::CrossLane => super::max_waves(threads),
        };
        Self { firsts: arena.take(slots), lasts: arena.take(slots), route }
    }

    /// The threads that share a slot.
    #[inline(always)]
    fn group(self) -> Group {
        match self.route {
            Route::SharedMemory => const { Group::of(1) },
            Route::CrossLane => Group::WAVE,
        }
    }

    /// A barrier must come between this and [`with_previous`](Self::with_previous).
    #[inline(always)]
    pub(super) fn offer_last<const N: usize>(self, items: &[T; N]) {
        if self.group().lane() == self.group().width() - 1 {
            self.lasts.write(self.group().index(), items[N - 1]);
        }
    }

    /// A barrier must come between this and [`with_next`](Self::with_next).
    #[inline(always)]
    pub(super) fn offer_first<const N: usize>(self, items: &[T; N]) {
        if self.group().lane() == 0 {
            self.firsts.write(self.group().index(), items[0]);
        }
    }

    /// Calls `visit` with the number of each of this thread's real items, the item before it, and
    /// its position.
    #[inline(always)]
    pub(super) fn with_previous<const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        predecessor: Option<T>,
        mut visit: impl FnMut(usize, Option<T>, usize),
    ) {
        let by_lane = match self.route {
            Route::SharedMemory => None,
            Route::CrossLane => Group::WAVE.previous(items[N - 1]),
        };
        let outer = match by_lane {
            None if simt::thread_index() == 0 => predecessor,
            None => Some(self.lasts.read(self.group().index() - 1)),
            found => found,
        };
        let present = Arrangement::BLOCKED.present::<N>(len);
        for item in 0..N {
            if item < present {
                let previous = if item == 0 { outer } else { Some(items[item - 1]) };
                visit(item, previous, Arrangement::BLOCKED.position::<N>(item));
            }
        }
    }

    /// Calls `visit` with the number of each of this thread's real items, the item after it, and
    /// that one's position.
    #[inline(always)]
    pub(super) fn with_next<const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        successor: Option<T>,
        mut visit: impl FnMut(usize, Option<T>, usize),
    ) {
        let by_lane = match self.route {
            Route::SharedMemory => None,
            Route::CrossLane => Group::WAVE.next(items[0]),
        };
        let outer = match by_lane {
            _ if Arrangement::BLOCKED.position::<N>(N) >= len => successor,
            None => Some(self.firsts.read(self.group().index() + 1)),
            found => found,
        };
        let present = Arrangement::BLOCKED.present::<N>(len);
        for item in 0..N {
            if item < present {
                let is_inner = item + 1 < N && item + 1 < present;
                let next = if is_inner { Some(items[item + 1]) } else { outer };
                visit(item, next, Arrangement::BLOCKED.position::<N>(item + 1));
            }
        }
    }
}
