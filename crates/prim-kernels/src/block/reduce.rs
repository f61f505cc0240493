//! Block reduction.

use crate::wave;
use simt::{Arena, Shared};

/// Combines one value per thread.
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
        let mut total = wave::reduce(value, &combine);
        if simt::wave::lane() == 0 {
            self.wave_totals.write(simt::wave::index(), total);
        }
        simt::barrier();
        if simt::thread_index() == 0 {
            for wave in 1..super::waves() {
                total = combine(total, self.wave_totals.read(wave));
            }
        }
        total
    }
}
