//! Relaxed atomics, and the fences that order plain memory around them.
//!
//! An atomic on [`Global`] memory has device scope; one on [`Shared`] memory has block scope.

use crate::arch::{self, Atomic, Space};
use crate::{Global, Shared};

/// A type that has atomics: `u32` or `u64`.
pub trait Word: Copy + sealed::Sealed {}
impl Word for u32 {}
impl Word for u64 {}

mod sealed {
    pub trait Sealed: Into<u64> {
        fn truncate(word: u64) -> Self;
    }
    impl Sealed for u32 {
        #[inline(always)]
        fn truncate(word: u64) -> Self {
            word as u32
        }
    }
    impl Sealed for u64 {
        #[inline(always)]
        fn truncate(word: u64) -> Self {
            word
        }
    }
}

#[inline(always)]
#[track_caller]
fn apply<W: Word>(operation: Atomic, space: Space, word: *mut W, operand: W) -> W {
    // SAFETY: `word` came from a bounds-checked `locate`, and is 4 or 8 bytes wide.
    W::truncate(unsafe {
        arch::atomic(operation, space, word.cast(), size_of::<W>(), operand.into())
    })
}

macro_rules! atomics {
    ($memory:ident) => {
        /// Lanes that meet at one word take their turns in no stated order.
        impl<W: Word> $memory<W> {
            /// Reads a word that other threads may be writing.
            #[inline(always)]
            #[track_caller]
            pub fn load(self, index: usize) -> W {
                apply(Atomic::Load, Space::$memory, self.locate(index, 1), W::truncate(0))
            }

            /// Writes a word that other threads may be reading.
            #[inline(always)]
            #[track_caller]
            pub fn store(self, index: usize, value: W) {
                apply(Atomic::Store, Space::$memory, self.locate(index, 1), value);
            }

            /// Adds to a word, wrapping, and returns what it held.
            #[inline(always)]
            #[track_caller]
            pub fn fetch_add(self, index: usize, value: W) -> W {
                apply(Atomic::Add, Space::$memory, self.locate(index, 1), value)
            }

            /// Sets bits of a word, and returns what it held.
            #[inline(always)]
            #[track_caller]
            pub fn fetch_or(self, index: usize, value: W) -> W {
                apply(Atomic::Or, Space::$memory, self.locate(index, 1), value)
            }

            /// Raises a word to `value`, and returns what it held.
            #[inline(always)]
            #[track_caller]
            pub fn fetch_max(self, index: usize, value: W) -> W {
                apply(Atomic::Max, Space::$memory, self.locate(index, 1), value)
            }

            /// Writes a word, and returns what it held.
            #[inline(always)]
            #[track_caller]
            pub fn swap(self, index: usize, value: W) -> W {
                apply(Atomic::Swap, Space::$memory, self.locate(index, 1), value)
            }

            /// Writes a word if it is zero, and returns what it held.
            #[inline(always)]
            #[track_caller]
            pub fn claim(self, index: usize, value: W) -> W {
                apply(Atomic::Claim, Space::$memory, self.locate(index, 1), value)
            }
        }
    };
}
atomics!(Global);
atomics!(Shared);

/// A [barrier](crate::barrier) that also publishes what the whole block has written to global
/// memory. Another block sees those writes once it has seen a later atomic write by this block's
/// first thread, and has called [`acquire_fence`].
///
/// A barrier followed by one thread's [`release_fence`] is not enough: on AMD's CDNA GPUs neither
/// waits for the stores of other waves. The simulator reports that pattern.
#[inline(always)]
#[track_caller]
pub fn publish_block() {
    // On NVIDIA the fence below covers whatever the barrier ordered before it.
    if !cfg!(target_arch = "nvptx64") {
        arch::release_fence();
    }
    crate::barrier();
    if arch::thread_index() == 0 {
        arch::release_fence();
    }
}

/// Publishes this thread's writes, and its wave's up to the last [`sync`](crate::wave::sync), to
/// any block that sees a later atomic write of this thread and then calls [`acquire_fence`].
///
/// For the writes of other waves, use [`publish_block`].
#[inline(always)]
#[track_caller]
pub fn release_fence() {
    arch::release_fence();
}

/// Makes visible what was released before the atomic writes that this thread has seen.
#[inline(always)]
#[track_caller]
pub fn acquire_fence() {
    arch::acquire_fence();
}

/// Gives way to other waves for roughly this long. Call it in every turn of a spin-wait.
#[inline(always)]
#[track_caller]
pub fn pause(nanoseconds: u32) {
    arch::pause(nanoseconds);
}
