//! Wave scans.

use super::Group;
use simt::wave;

/// What a wave scan tells one lane.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scanned<T> {
    /// The combination of all earlier lanes' values. Lane 0 has none.
    pub before: Option<T>,
    /// The same, with this lane's value.
    pub inclusive: T,
    /// The combination of every lane's value.
    pub total: T,
}

impl Group {
    /// Gives each lane the combination of its value and those of all earlier lanes of its group.
    #[inline(always)]
    pub fn inclusive_scan<T: Copy>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.inclusive_scan_first(value, usize::MAX, combine)
    }

    /// [`inclusive_scan`](Self::inclusive_scan) of the first `len` lanes. The rest keep their values.
    #[inline(always)]
    pub fn inclusive_scan_first<T: Copy>(
        self,
        mut value: T,
        len: usize,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        for step in 0..self.width().ilog2() {
            let distance = 1 << step;
            let earlier = wave::shuffle_up(value, distance);
            if (distance..len).contains(&self.lane()) {
                value = combine(earlier, value);
            }
        }
        value
    }

    /// Gives each lane both scans and its group's total.
    #[inline(always)]
    pub fn scan<T: Copy>(self, value: T, combine: impl Fn(T, T) -> T) -> Scanned<T> {
        self.scan_first(value, self.width(), combine)
    }

    /// [`scan`](Self::scan) of the first `len` lanes, at least one. The rest get only the total.
    #[inline(always)]
    pub fn scan_first<T: Copy>(
        self,
        value: T,
        len: usize,
        combine: impl Fn(T, T) -> T,
    ) -> Scanned<T> {
        let inclusive = self.inclusive_scan_first(value, len, combine);
        let total = self.broadcast(inclusive, len.min(self.present_lanes()).saturating_sub(1));
        Scanned { before: self.previous(inclusive), inclusive, total }
    }
}
