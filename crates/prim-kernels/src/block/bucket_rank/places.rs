//! Which places of a tile each thread has.
//!
//! Waves take turns at groups of a few items a lane, and a wave skips the groups that lie past the
//! tile's end. Within a group no item needs a branch, so the group's loads and atomics overlap.

use simt::wave;

/// The items in a group, where a thread has `items`.
#[inline(always)]
pub(crate) const fn group(items: usize) -> usize {
    match items {
        _ if items.is_multiple_of(4) => 4,
        _ if items.is_multiple_of(3) => 3,
        _ => 1,
    }
}

/// The place of this thread's first item. It is worked out afresh, which is cheaper than registers.
#[inline(always)]
pub(crate) fn first_place<const ITEMS: usize>() -> u32 {
    let (thread, lanes) = (simt::opaque(simt::thread_index() as u32), wave::lanes() as u32);
    thread + thread / lanes * lanes * (group(ITEMS) as u32 - 1)
}

/// How far past a thread's first place its `item` is.
#[inline(always)]
pub(crate) fn step<const ITEMS: usize>(item: usize) -> usize {
    let group = group(ITEMS);
    item / group * group * simt::block_threads() + item % group * wave::lanes()
}

/// `len`, rounded up to whole groups.
#[inline(always)]
pub(crate) fn padded<const ITEMS: usize>(len: u32) -> u32 {
    len.next_multiple_of((group(ITEMS) * wave::lanes()) as u32)
}

/// Runs `$body` for each of this thread's `ITEMS` items that is among the tile's first `$len`, with
/// its place there if asked.
macro_rules! for_each_item {
    ($item:ident $(at $place:ident)? in $len:expr => $body:block) => {
        let (len, first): (u32, u32) = ($len, $crate::block::bucket_rank::first_place::<ITEMS>());
        for $item in 0..ITEMS {
            let ahead = $crate::block::bucket_rank::step::<ITEMS>($item) as u32;
            if ahead.cast_signed() < len.wrapping_sub(first).cast_signed() {
                $(let $place = first + ahead;)?
                $body
            }
        }
    };
}
pub(crate) use for_each_item;

/// [`for_each_item`], for the [padding](padded) too.
macro_rules! for_each_padded {
    ($item:ident $(at $place:ident)? in $len:expr => $body:block) => {
        let first = $crate::block::bucket_rank::first_place::<ITEMS>();
        let left = $crate::block::bucket_rank::padded::<ITEMS>($len).wrapping_sub(first).cast_signed();
        let members = const { $crate::block::bucket_rank::group(ITEMS) };
        for group in 0..ITEMS / members {
            if ($crate::block::bucket_rank::step::<ITEMS>(group * members) as i32) < left {
                for member in 0..members {
                    let $item = group * members + member;
                    $(let $place = first + $crate::block::bucket_rank::step::<ITEMS>($item) as u32;)?
                    $body
                }
            }
        }
    };
}
pub(crate) use for_each_padded;
