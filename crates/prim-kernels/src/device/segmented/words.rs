//! Arrays whose width is chosen at run time, so that one kernel serves them all.

use core::ops::Range;
use simt::Global;

/// Evaluates `$body` with `$U` standing for the unsigned integer of `$words`' width.
macro_rules! with_width {
    ($words:expr, $U:ident => $body:expr) => {
        with_width!($words, $U, $body, 0 => u8, 1 => u16, 2 => u32, _ => u64)
    };
    ($words:expr, $U:ident, $body:expr, $($shift:pat => $type:ty),*) => {
        match $words.shift {
            $($shift => {
                type $U = $type;
                $body
            })*
        }
    };
}
pub(super) use with_width;

/// Unsigned integers of 1, 2, 4 or 8 bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Words {
    bytes: Global<u8>,
    /// The logarithm of the width.
    pub(super) shift: u32,
}

impl Words {
    /// No words.
    pub(super) const EMPTY: Self = Self { bytes: Global::EMPTY, shift: 0 };

    /// `items`, cut into the widest words that their alignment allows.
    #[inline(always)]
    pub(super) fn new<T: simt::AnyBits>(items: Global<T>) -> Self {
        Self::of_width(items.cast(), align_of::<T>().min(8))
    }

    #[inline(always)]
    pub(super) fn of_width(bytes: Global<u8>, width: usize) -> Self {
        Self { bytes, shift: width.ilog2() }
    }

    /// How many there are.
    #[inline(always)]
    pub(super) const fn len(self) -> usize {
        self.bytes.len() >> self.shift
    }

    /// The words, as a type of their width.
    #[inline(always)]
    pub(super) fn typed<U: simt::AnyBits>(self) -> Global<U> {
        self.bytes.cast()
    }

    /// Asks the cache for the tile that starts `ahead` words after `tile`, unless that is 0.
    #[inline(always)]
    pub(super) fn prefetch(self, tile: Range<usize>, ahead: usize) {
        if ahead != 0 && simt::thread_index() == 0 && tile.end + ahead <= self.len() {
            self.bytes
                .slice((tile.start + ahead) << self.shift, tile.len() << self.shift)
                .prefetch();
        }
    }
}
