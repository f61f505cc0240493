//! Moving packed tuples in words. They claim no alignment, and would otherwise go byte by byte.

use core::mem::MaybeUninit;
use simt::{AnyBits, Global, Shared};

/// The widest piece that an array of `T` could move in, if that is wider than `T` claims.
const fn piece_bytes<T>() -> usize {
    let widest = 1 << (size_of::<T>() | size_of::<u64>()).trailing_zeros();
    if align_of::<T>() == 1 && size_of::<T>() != 0 { widest } else { 1 }
}

/// Runs `$body` with `$piece` as the type of [`piece_bytes`], or else `$whole`.
macro_rules! in_pieces {
    ($item:ty, $piece:ident => $body:expr, else $whole:expr) => {
        in_pieces!(@of [u64 u32 u16] $item, $piece => $body, else $whole)
    };
    (@of [$($option:ident)*] $item:ty, $piece:ident => $body:expr, else $whole:expr) => {
        $(if const { piece_bytes::<$item>() == size_of::<$option>() } {
            type $piece = $option;
            $body
        } else)* {
            $whole
        }
    };
}

/// Gives `write` each piece of the item at `index`, and its place among the pieces of all items.
#[inline(always)]
fn for_each_piece<T: AnyBits, U: AnyBits>(item: T, index: usize, write: impl Fn(usize, U)) {
    let pieces = size_of::<T>() / size_of::<U>();
    for at in 0..pieces {
        // SAFETY: the piece lies within the item, which has no padding.
        write(index * pieces + at, unsafe {
            (&raw const item).cast::<U>().add(at).read_unaligned()
        });
    }
}

/// Writes to a tile that is whole items from the start of a vector on.
#[inline(always)]
pub(crate) fn write_to_tile<T: AnyBits>(tile: Shared<T>, index: usize, item: T) {
    in_pieces!(
        T, U => for_each_piece(item, index, |at, piece| tile.cast::<U>().write(at, piece)),
        else tile.write(index, item)
    )
}

/// Reads from such a tile.
#[inline(always)]
pub(crate) fn read_from_tile<T: AnyBits>(tile: Shared<T>, index: usize) -> T {
    in_pieces!(
        T, U => {
            let (mut item, pieces) = (MaybeUninit::<T>::uninit(), size_of::<T>() / size_of::<U>());
            for at in 0..pieces {
                let piece = tile.cast::<U>().read(index * pieces + at);
                // SAFETY: the piece lies within the item.
                unsafe { item.as_mut_ptr().cast::<U>().add(at).write_unaligned(piece) };
            }
            // SAFETY: the pieces cover it, and any bytes are valid.
            unsafe { item.assume_init() }
        },
        else tile.read(index)
    )
}

/// Writes to an array at any address.
#[inline(always)]
pub(crate) fn write_to_array<T: AnyBits>(array: Global<T>, index: usize, item: T) {
    in_pieces!(
        T, U => match array.as_ptr().addr().is_multiple_of(size_of::<U>()) {
            true => for_each_piece(item, index, |at, piece| array.cast::<U>().write(at, piece)),
            false => array.write(index, item),
        },
        else array.write(index, item)
    )
}
