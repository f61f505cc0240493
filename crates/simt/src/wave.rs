//! Waves: the 32 or 64 consecutive threads that exchange values without memory.
//!
//! Every lane of the wave must reach the same call of a function that exchanges or waits. The last
//! wave of a block may be short; lanes that do not exist take no part.

use crate::arch;
use core::mem::MaybeUninit;

/// One bit per lane, lane 0 lowest.
pub type LaneMask = u64;

/// The narrowest wave of any target, for sizing storage that has a slot per wave.
pub const MIN_LANES: usize = 32;

/// The number of lanes in a wave. A constant on a GPU.
#[inline(always)]
pub fn lanes() -> usize {
    arch::wave_lanes() as usize
}

/// This thread's position in its wave.
#[inline(always)]
pub fn lane() -> usize {
    crate::thread_index() % lanes()
}

/// This wave's position in its block.
#[inline(always)]
pub fn index() -> usize {
    crate::thread_index() / lanes()
}

/// The lanes before this one.
#[inline(always)]
pub fn lanes_below() -> LaneMask {
    if lanes() == 32 { ((1u32 << lane()) - 1).into() } else { (1 << lane()) - 1 }
}

/// The lanes after this one.
#[inline(always)]
pub fn lanes_above() -> LaneMask {
    if lanes() == 32 { (!1u32 << lane()).into() } else { !1 << lane() }
}

/// Waits for the wave's lanes, and makes their earlier writes visible to each other.
///
/// Votes and shuffles do not order memory; this does.
#[inline(always)]
#[track_caller]
pub fn sync() {
    arch::privileged();
    arch::wave_sync();
}

/// The lanes whose `vote` is true.
#[inline(always)]
#[track_caller]
pub fn ballot(vote: bool) -> LaneMask {
    arch::privileged();
    arch::ballot(vote)
}

/// Whether any lane's `vote` is true.
#[inline(always)]
#[track_caller]
pub fn any(vote: bool) -> bool {
    ballot(vote) != 0
}

/// Whether every lane's `vote` is true.
#[inline(always)]
#[track_caller]
pub fn all(vote: bool) -> bool {
    !any(!vote)
}

/// The lanes whose `label` agrees with this lane's in its low `BITS` bits.
#[inline(always)]
#[track_caller]
pub fn peers<const BITS: u32>(label: u32) -> LaneMask {
    arch::privileged();
    arch::peers::<BITS>(label)
}

/// The `value` of lane `source % lanes()`, or this lane's own if a short wave lacks that lane.
#[inline(always)]
#[track_caller]
pub fn shuffle<T: Copy>(value: T, source: usize) -> T {
    arch::privileged();
    let lanes = lanes();
    let first_thread = crate::thread_index() - lane();
    let exists = crate::block_threads().is_multiple_of(lanes)
        || first_thread + source % lanes < crate::block_threads();
    let source = if exists { source } else { lane() };

    let mut result = MaybeUninit::new(value);
    let bytes = result.as_mut_ptr().cast::<u8>();
    for word in 0..size_of::<T>().div_ceil(4) {
        let length = (size_of::<T>() - 4 * word).min(4);
        // A `MaybeUninit`, because `T` may have padding.
        let mut piece = MaybeUninit::new(0u32);
        // SAFETY: `4 * word + length` is at most the size of `T`, and `length` at most 4.
        unsafe {
            let bytes = bytes.add(4 * word);
            bytes.copy_to_nonoverlapping(piece.as_mut_ptr().cast(), length);
            piece = arch::shuffle(piece, source as u32);
            bytes.copy_from_nonoverlapping(piece.as_ptr().cast(), length);
        }
    }
    // SAFETY: every byte now comes from the `T` of one lane that exists.
    unsafe { result.assume_init() }
}

/// The `value` of the lane `distance` before this one. The first lanes wrap around.
#[inline(always)]
#[track_caller]
pub fn shuffle_up<T: Copy>(value: T, distance: usize) -> T {
    shuffle(value, lane().wrapping_sub(distance))
}

/// The `value` of the lane `distance` after this one. The last lanes wrap around.
#[inline(always)]
#[track_caller]
pub fn shuffle_down<T: Copy>(value: T, distance: usize) -> T {
    shuffle(value, lane() + distance)
}

/// An operation on words that some hardware does for a whole wave at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fold {
    /// The wrapping sum.
    Add,
    /// The unsigned minimum.
    Min,
    /// The unsigned maximum.
    Max,
    /// The bits set in all.
    And,
    /// The bits set in any.
    Or,
    /// The bits set in an odd number.
    Xor,
}

impl Fold {
    /// The operation on two words.
    #[doc(hidden)]
    #[inline(always)]
    pub fn apply(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
        }
    }
}

/// Gives every lane the fold of all lanes' words: one instruction from sm_80 on, else shuffles.
#[inline(always)]
#[track_caller]
pub fn fold(fold: Fold, mut word: u32) -> u32 {
    arch::privileged();
    if let Some(folded) = arch::fold(fold, word) {
        return folded;
    }
    for step in 0..lanes().ilog2() {
        let distance = 1 << step;
        let later = shuffle_down(word, distance);
        // Lanes that wrap around hold nonsense, which never reaches lane 0.
        if crate::block_threads().is_multiple_of(lanes())
            || crate::thread_index() + distance < crate::block_threads()
        {
            word = fold.apply(word, later);
        }
    }
    shuffle(word, 0)
}
