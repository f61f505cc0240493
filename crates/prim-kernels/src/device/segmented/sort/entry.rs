//! What the sort orders: one number for an item's segment, its key and its place in the tile.
//!
//! No two entries of a tile are equal, so any way of sorting them is stable. Keys and values stay
//! where they are until their places are known.

use crate::bits::{Bits, Encoding};
use crate::order::{FloatOrder, IntegerOrder, KeyOrder};
use core::ops::Range;

/// `u64` for keys of up to 32 bits, and `u128` for keys of 64.
pub trait Entry: Copy + Ord + 'static {
    /// The keys that it has room for.
    type Key: Bits;
    /// It comes after every item's entry.
    const LAST: Self;

    /// The entry of an item of segment 0.
    fn new(key: Self::Key, place: usize) -> Self;
    /// This entry of segment 0, moved to the one that starts at place `segment`.
    /// [`LAST`](Self::LAST) stays as it is.
    fn in_segment(self, segment: u32) -> Self;
    /// Where in the tile its segment starts.
    fn segment(self) -> u16;
    /// Where in the tile the item was.
    fn place(self) -> u16;
}

macro_rules! entries {
    ($($entry:ty: $key:ty;)*) => {$(
        impl Entry for $entry {
            type Key = $key;
            const LAST: Self = Self::MAX;

            #[inline(always)]
            fn new(key: $key, place: usize) -> Self {
                Self::from(key) << 16 | Self::from(place as u16)
            }
            #[inline(always)]
            fn in_segment(self, segment: u32) -> Self {
                self | Self::from(segment) << (16 + <$key>::BITS)
            }
            #[inline(always)]
            fn segment(self) -> u16 {
                (self >> (16 + <$key>::BITS)) as u16
            }
            #[inline(always)]
            fn place(self) -> u16 {
                self as u16
            }
        }
    )*};
}
entries! {
    u64: u32;
    u128: u64;
}

/// The order of any built-in type that is no wider than `K`, whose items it moves to the top bits.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AnyOrder<K> {
    integer: IntegerOrder<K>,
    float: FloatOrder<K>,
    counted: K,
    shift: u32,
    is_float: bool,
}

impl<K: Bits> AnyOrder<K> {
    /// The order of items that are `width` bits wide, by `bits` of their keys.
    pub fn new(encoding: Encoding, width: u32, descending: bool, bits: Range<u32>) -> Self {
        let shift = K::BITS - width;
        let infinity = if let Encoding::Float { infinity } = encoding { infinity } else { 0 };
        Self {
            integer: IntegerOrder::new(encoding, descending),
            float: FloatOrder::new(K::truncate(infinity) << shift, descending),
            counted: K::truncate(((1u128 << bits.end) - (1 << bits.start)) as u64) << shift,
            shift,
            is_float: infinity != 0,
        }
    }

    /// Whether [`integer_key`](Self::integer_key) is the key, and also the item of a key.
    #[inline(always)]
    pub(super) fn is_own_inverse(self) -> bool {
        !self.is_float && self.counted == K::MAX
    }

    #[inline(always)]
    pub(super) fn integer_key(self, item: K) -> K {
        self.integer.key(item)
    }

    #[inline(always)]
    pub(super) fn key(self, item: K) -> K {
        let item = item << self.shift;
        if self.is_float { self.float.key(item) } else { self.integer.key(item) & self.counted }
    }
}
