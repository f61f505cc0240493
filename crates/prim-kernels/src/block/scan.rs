//! Block scan.

use crate::wave;
use simt::{Arena, Shared};

/// What a block scan tells one thread.
#[derive(Clone, Copy, Debug)]
pub struct Scanned<T> {
    /// The combination of all earlier threads' values. Thread 0 has none.
    pub before: Option<T>,
    /// The combination of every thread's value.
    pub total: T,
}

/// Scans one value per thread.
#[derive(Clone, Copy, Debug)]
pub struct Scan<T> {
    wave_totals: Shared<T>,
}

impl<T: Copy> Scan<T> {
    /// Takes storage for blocks of up to `threads` threads.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self { wave_totals: arena.take(super::max_waves(threads)) }
    }

    /// Scans the values in thread order. Has a barrier.
    #[inline(always)]
    pub fn scan(self, value: T, combine: impl Fn(T, T) -> T) -> Scanned<T> {
        self.scan_waves(super::waves(), || value, combine)
    }

    /// Scans the values that the first `waves` waves `make`; the others only pass the barrier, and
    /// learn the total.
    #[inline(always)]
    pub fn scan_waves(
        self,
        waves: usize,
        make: impl FnOnce() -> T,
        combine: impl Fn(T, T) -> T,
    ) -> Scanned<T> {
        let own_wave = simt::wave::index();
        let mut before = None;
        if own_wave < waves {
            let inclusive = wave::inclusive_scan(make(), &combine);
            before = wave::exclusive_from_inclusive(inclusive);
            if simt::wave::lane() == wave::present_lanes() - 1 {
                self.wave_totals.write(own_wave, inclusive);
            }
        }
        simt::barrier();

        let mut total = self.wave_totals.read(0);
        let mut earlier_waves = total;
        for wave in 1..waves {
            if wave == own_wave {
                earlier_waves = total;
            }
            total = combine(total, self.wave_totals.read(wave));
        }
        if own_wave > 0 {
            before = Some(before.map_or(earlier_waves, |lanes| combine(earlier_waves, lanes)));
        }
        Scanned { before, total }
    }
}

impl<T: Copy> Scan<(T, bool)> {
    /// Gives each thread the combination of the values from the start of its segment to its own.
    /// A segment starts at thread 0 and wherever `is_head`. Has a barrier.
    #[inline(always)]
    pub fn segmented(self, value: T, is_head: bool, combine: impl Fn(T, T) -> T) -> T {
        let join = |earlier: (T, bool), later: (T, bool)| {
            if later.1 { later } else { (combine(earlier.0, later.0), earlier.1) }
        };
        let own = (value, is_head);
        self.scan(own, join).before.map_or(own, |before| join(before, own)).0
    }
}
