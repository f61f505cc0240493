//! One thread's value, given to all.

use simt::{Arena, Shared};

/// Gives the value of thread 0 to the whole block.
#[derive(Clone, Copy, Debug)]
pub struct Broadcast<T>(Shared<T>);

impl<T: Copy> Broadcast<T> {
    /// Takes room for one value.
    #[inline(always)]
    pub const fn new(arena: &mut Arena) -> Self {
        Self(arena.take(1))
    }

    /// Runs `make` on thread 0, and returns its result on every thread. Has a barrier.
    #[inline(always)]
    pub fn from_first_thread(self, make: impl FnOnce() -> T) -> T {
        if simt::thread_index() == 0 {
            self.0.write(0, make());
        }
        simt::barrier();
        self.0.read(0)
    }

    /// Runs `make` on the whole first wave, and returns lane 0's result on every thread. Has a barrier.
    #[inline(always)]
    pub fn from_first_wave(self, make: impl FnOnce() -> T) -> T {
        if simt::wave::index() == 0 {
            let value = make();
            if simt::thread_index() == 0 {
                self.0.write(0, value);
            }
        }
        simt::barrier();
        self.0.read(0)
    }
}
