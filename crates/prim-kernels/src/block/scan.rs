//! Block scan.

use super::arrangement::{Arrangement, for_each_present};
use crate::wave::{self, Group};
use simt::{Arena, Shared};

/// What a block scan tells one thread.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scanned<T> {
    /// The combination of all earlier threads' values. Thread 0 has none.
    pub before: Option<T>,
    /// The combination of every thread's value.
    pub total: T,
}

/// Scans the threads' values.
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
    pub(crate) fn scan_waves(
        self,
        waves: usize,
        make: impl FnOnce() -> T,
        combine: impl Fn(T, T) -> T,
    ) -> Scanned<T> {
        self.scan_lanes(waves, wave::present_lanes(), make, combine)
    }

    /// [`scan`](Self::scan) of the first `len` threads, at least one. The rest get only the total.
    #[inline(always)]
    pub fn scan_first(self, value: T, len: usize, combine: impl Fn(T, T) -> T) -> Scanned<T> {
        let (len, width) = (len.max(1), simt::wave::lanes());
        let lanes = len.saturating_sub(simt::wave::index() * width).min(width);
        self.scan_lanes(len.div_ceil(width), lanes, || value, combine)
    }

    /// Replaces each of a tile's first `len` items with the combination of `carry`, all earlier items
    /// and itself. Every thread gets the carry for the next tile. Has a barrier.
    #[inline(always)]
    pub fn inclusive<const N: usize>(
        self,
        items: &mut [T; N],
        len: usize,
        carry: Option<T>,
        combine: impl Fn(T, T) -> T,
    ) -> Option<T> {
        self.scan_tile(items, len, carry, combine, |_, inclusive| inclusive)
    }

    /// Replaces each of a tile's first `len` items with the combination of `carry` and all earlier
    /// items. Every thread gets the carry for the next tile. Has a barrier.
    #[inline(always)]
    pub fn exclusive<const N: usize>(
        self,
        items: &mut [T; N],
        len: usize,
        carry: T,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        let exclusive = |before: Option<T>, _| before.unwrap_or(carry);
        self.scan_tile(items, len, Some(carry), combine, exclusive).unwrap_or(carry)
    }

    /// `choose` picks an item's result from its exclusive and its inclusive scan.
    #[inline(always)]
    fn scan_tile<const N: usize>(
        self,
        items: &mut [T; N],
        len: usize,
        carry: Option<T>,
        combine: impl Fn(T, T) -> T,
        choose: impl Fn(Option<T>, T) -> T,
    ) -> Option<T> {
        let extend = |earlier: Option<T>, later| earlier.map_or(later, |it| combine(it, later));
        let present = Arrangement::BLOCKED.present::<N>(len);
        let own = super::fold(items, present, &combine);
        let scanned = self.scan_first(own, len.div_ceil(N), &combine);
        if present != 0 {
            let mut before = scanned.before.map_or(carry, |threads| Some(extend(carry, threads)));
            for_each_present::<N>(present, |item| {
                let inclusive = extend(before, items[item]);
                items[item] = choose(before, inclusive);
                before = Some(inclusive);
            });
        }
        if len == 0 { carry } else { Some(extend(carry, scanned.total)) }
    }

    /// Scans the first `waves` waves, of which this one has `lanes` lanes with values.
    #[inline(always)]
    fn scan_lanes(
        self,
        waves: usize,
        lanes: usize,
        make: impl FnOnce() -> T,
        combine: impl Fn(T, T) -> T,
    ) -> Scanned<T> {
        let own_wave = simt::wave::index();
        let mut before = None;
        if own_wave < waves {
            let inclusive = Group::WAVE.inclusive_scan_first(make(), lanes, &combine);
            before = Group::WAVE.previous(inclusive).filter(|_| simt::wave::lane() < lanes);
            if simt::wave::lane() == lanes - 1 {
                self.wave_totals.write(own_wave, inclusive);
            }
        }
        simt::barrier();

        let mut total = self.wave_totals.read(0);
        let mut earlier_waves = total;
        // Constant bounds, so that all the reads are in flight together.
        for wave in 1..super::waves() {
            if wave as u32 == own_wave as u32 {
                earlier_waves = total;
            }
            let next = self.wave_totals.read((wave as u32).min(waves as u32 - 1) as usize);
            if (wave as u32) < waves as u32 {
                total = combine(total, next);
            }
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
