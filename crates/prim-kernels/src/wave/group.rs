//! A wave, or equal parts of one.

use simt::wave::{self, LaneMask, MIN_LANES};

/// The neighbouring lanes that a collective works over.
///
/// A wave's groups each get their own result, but all its lanes must make the call together. The
/// last group of a block may be short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// `None` is the target's wave width, which is not a Rust constant.
    width: Option<usize>,
}

impl Group {
    /// The whole wave, however wide it is.
    pub const WAVE: Self = Self { width: None };

    /// Groups of `width` lanes, a power of two up to 32.
    ///
    /// Groups of another width would straddle waves, so it traps, or as a constant does not compile.
    /// [`Scan::segmented`](crate::block::Scan::segmented) takes runs of any length.
    ///
    /// ```compile_fail,E0080
    /// const SEVENS: prim_kernels::wave::Group = prim_kernels::wave::Group::of(7);
    /// ```
    #[inline(always)]
    pub const fn of(width: usize) -> Self {
        assert!(
            width.is_power_of_two() && width <= MIN_LANES,
            "a group's width must be a power of two up to 32"
        );
        Self { width: Some(width) }
    }

    /// How many lanes a full group has.
    #[inline(always)]
    pub fn width(self) -> usize {
        self.width.unwrap_or_else(wave::lanes)
    }

    /// This thread's position in its group.
    #[inline(always)]
    pub fn lane(self) -> usize {
        simt::thread_index() & (self.width() - 1)
    }

    /// This group's position in its block.
    #[inline(always)]
    pub fn index(self) -> usize {
        simt::thread_index() / self.width()
    }

    /// How many lanes this group has: all of them, unless it is a block's short last group.
    #[inline(always)]
    pub fn present_lanes(self) -> usize {
        let (width, threads) = (self.width(), simt::block_threads());
        if threads.is_multiple_of(width) {
            width
        } else {
            width.min(threads - self.index() * width)
        }
    }

    /// Gives each lane the `value` of lane `source` of its group.
    #[inline(always)]
    #[track_caller]
    pub fn broadcast<T: Copy>(self, value: T, source: usize) -> T {
        wave::shuffle(value, wave::lane() - self.lane() + source)
    }

    /// Gives each lane the `value` of the one before it in its group.
    #[inline(always)]
    #[track_caller]
    pub fn previous<T: Copy>(self, value: T) -> Option<T> {
        let earlier = wave::shuffle_up(value, 1);
        (self.lane() > 0).then_some(earlier)
    }

    /// Gives each lane the `value` of the one after it in its group.
    #[inline(always)]
    #[track_caller]
    pub fn next<T: Copy>(self, value: T) -> Option<T> {
        let later = wave::shuffle_down(value, 1);
        (self.lane() + 1 < self.present_lanes()).then_some(later)
    }

    /// Gives each lane the lanes of its group whose `vote` is true, with the group's first lowest.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, vote: bool) -> LaneMask {
        let all = LaneMask::MAX >> (LaneMask::BITS as usize - self.width());
        wave::ballot(vote) >> (wave::lane() - self.lane()) & all
    }
}
