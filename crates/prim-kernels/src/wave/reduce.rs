//! Wave reductions.

use super::Group;
use simt::wave::{self, LaneMask};

impl Group {
    /// Combines the lanes' values in lane order. Only the group's first lane gets the result.
    #[inline(always)]
    pub fn reduce<T: Copy>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.reduce_until(value, self.present_lanes(), combine)
    }

    /// [`reduce`](Self::reduce) of the first `len` lanes. With none, lane 0 keeps its value.
    #[inline(always)]
    pub fn reduce_first<T: Copy>(self, value: T, len: usize, combine: impl Fn(T, T) -> T) -> T {
        self.reduce_until(value, len.min(self.present_lanes()), combine)
    }

    /// Reduces each segment, where one starts at lane 0 and wherever `is_head`. Only a segment's
    /// first lane gets its result.
    #[inline(always)]
    pub fn reduce_from_heads<T: Copy>(
        self,
        value: T,
        is_head: bool,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        self.reduce_segments(value, self.ballot(is_head) >> 1, combine)
    }

    /// Reduces each segment, where one ends at the last lane and wherever `is_tail`. Only a
    /// segment's first lane gets its result.
    #[inline(always)]
    pub fn reduce_to_tails<T: Copy>(
        self,
        value: T,
        is_tail: bool,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        self.reduce_segments(value, self.ballot(is_tail), combine)
    }

    #[inline(always)]
    fn reduce_segments<T: Copy>(self, value: T, tails: LaneMask, combine: impl Fn(T, T) -> T) -> T {
        let to_tail = (tails >> self.lane()).trailing_zeros() as usize;
        self.reduce_first(value, self.lane() + to_tail + 1, combine)
    }

    /// Gives each lane the combination of the values from its own up to lane `end`.
    #[inline(always)]
    fn reduce_until<T: Copy>(self, mut value: T, end: usize, combine: impl Fn(T, T) -> T) -> T {
        for step in 0..self.width().ilog2() {
            let distance = 1 << step;
            let later = wave::shuffle_down(value, distance);
            if self.lane() + distance < end {
                value = combine(value, later);
            }
        }
        value
    }
}
