//! Shifting values along the block.

use simt::{Arena, Shared};

/// Gives each thread the value of another. Each call has one barrier.
#[derive(Clone, Copy, Debug)]
pub struct Shuffle<T>(Shared<T>);

impl<T: Copy> Shuffle<T> {
    /// Takes storage for blocks of up to `threads` threads.
    #[inline(always)]
    pub const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self(arena.take(threads))
    }

    #[inline(always)]
    fn offer(self, value: T) {
        self.0.write(simt::thread_index(), value);
        simt::barrier();
    }

    /// The value of the thread `distance` after this one, if there is such a thread.
    #[inline(always)]
    pub fn offset(self, value: T, distance: isize) -> Option<T> {
        self.offer(value);
        let source = simt::thread_index().wrapping_add_signed(distance);
        (source < simt::block_threads()).then(|| self.0.read(source))
    }

    /// The value of the thread `distance` after this one, wrapping around.
    #[inline(always)]
    pub fn rotate(self, value: T, distance: usize) -> T {
        self.offer(value);
        let threads = simt::block_threads();
        self.0.read((simt::thread_index() + distance % threads) % threads)
    }

    /// Moves a whole tile one place up, behind thread 0's `first`. Every thread gets the item that
    /// falls off the end.
    #[inline(always)]
    #[allow(clippy::manual_memcpy, reason = "a slice copy can leave the items on the stack")]
    pub fn up<const N: usize>(self, items: &mut [T; N], first: T) -> T {
        let old = *items;
        items[0] = self.offset(old[N - 1], -1).unwrap_or(first);
        for item in 1..N {
            items[item] = old[item - 1];
        }
        self.0.read(simt::block_threads() - 1)
    }

    /// Moves a whole tile one place down, ahead of the last thread's `last`. Every thread gets the
    /// item that falls off the start.
    #[inline(always)]
    #[allow(clippy::manual_memcpy, reason = "a slice copy can leave the items on the stack")]
    pub fn down<const N: usize>(self, items: &mut [T; N], last: T) -> T {
        let old = *items;
        items[N - 1] = self.offset(old[0], 1).unwrap_or(last);
        for item in 1..N {
            items[item - 1] = old[item];
        }
        self.0.read(0)
    }
}
