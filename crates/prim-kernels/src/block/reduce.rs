//! Block reduction.

use super::Arrangement;
use crate::wave::Group;
use simt::wave::{self, Fold};
use simt::{Arena, Shared};

/// Combines the threads' values.
#[derive(Clone, Copy, Debug)]
pub struct Reduce<T> {
    wave_totals: Shared<T>,
}

impl<T: Copy> Reduce<T> {
    /// Takes storage for blocks of up to `threads` threads.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self { wave_totals: arena.take(super::max_waves(threads)) }
    }

    /// Combines the values in thread order. Only thread 0 gets the result. Has a barrier.
    #[inline(always)]
    pub fn reduce(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.join_waves(Group::WAVE.reduce(value, &combine), simt::block_threads(), combine)
    }

    /// [`reduce`](Self::reduce) of the first `len` threads. With none, thread 0 keeps its value.
    #[inline(always)]
    pub fn reduce_first(self, value: T, len: usize, combine: impl Fn(T, T) -> T) -> T {
        let lanes = len.saturating_sub(wave::index() * wave::lanes());
        self.join_waves(Group::WAVE.reduce_first(value, lanes, &combine), len, combine)
    }

    /// Combines a tile's first `len` items in order. Only thread 0 gets the result, and only if there
    /// are items. Has a barrier.
    #[inline(always)]
    pub fn reduce_tile<const N: usize>(
        self,
        items: &[T; N],
        len: usize,
        combine: impl Fn(T, T) -> T,
    ) -> Option<T> {
        let own = super::fold(items, Arrangement::BLOCKED.present::<N>(len), &combine);
        let total = self.reduce_first(own, len.div_ceil(N), combine);
        (simt::thread_index() == 0 && len != 0).then_some(total)
    }

    /// Combines, on thread 0, what the first lanes hold for the waves of the first `threads` threads.
    #[inline(always)]
    fn join_waves(self, mut total: T, threads: usize, combine: impl Fn(T, T) -> T) -> T {
        if wave::lane() == 0 {
            self.wave_totals.write(wave::index(), total);
        }
        simt::barrier();
        if simt::thread_index() == 0 {
            for wave in 1..super::waves() {
                if wave * wave::lanes() < threads {
                    total = combine(total, self.wave_totals.read(wave));
                }
            }
        }
        total
    }
}

impl Reduce<u32> {
    /// [`reduce`](Self::reduce) by an operation that some hardware does for a whole wave at once.
    #[inline(always)]
    pub fn fold(self, fold: Fold, value: u32) -> u32 {
        self.join_waves(wave::fold(fold, value), simt::block_threads(), |a, b| fold.apply(a, b))
    }
}
