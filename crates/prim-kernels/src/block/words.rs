//! Sums and extremes of unsigned words over a block of whole waves.
//!
//! Unlike [`Scan`](super::Scan) and [`Reduce`](super::Reduce) these take no operator, and so can
//! use the instructions that fold a whole wave at once.

use super::{max_waves, waves};
use crate::bits::Bits;
use simt::wave::{self, Fold};
use simt::{Arena, Shared};

/// The least `word` of the wave's lanes.
#[inline(always)]
pub(crate) fn wave_min<K: Bits>(word: K) -> K {
    let word: u64 = word.into();
    if K::BITS <= 32 {
        return K::truncate(wave::fold(Fold::Min, word as u32).into());
    }
    let high = wave::fold(Fold::Min, (word >> 32) as u32);
    let low = wave::fold(Fold::Min, if (word >> 32) as u32 == high { word as u32 } else { !0 });
    K::truncate(u64::from(high) << 32 | u64::from(low))
}

/// Worked out afresh, since callers loop with few registers to spare.
#[inline(always)]
fn wave_and_lane() -> (usize, usize) {
    let thread = simt::opaque(simt::thread_index() as u32) as usize;
    (thread / wave::lanes(), thread % wave::lanes())
}

/// A prefix sum of one word from each thread.
#[derive(Clone, Copy)]
pub(crate) struct WordScan(Shared<u32>);

impl WordScan {
    #[inline(always)]
    pub(crate) const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self(arena.take(max_waves(threads)))
    }

    /// The sum of the earlier threads' words, and that of all. Has a barrier.
    #[inline(always)]
    pub(crate) fn sum(self, word: u32) -> (u32, u32) {
        let (own_wave, lane) = wave_and_lane();
        let mut inclusive = word;
        for step in 0..wave::lanes().ilog2() {
            let earlier = wave::shuffle(inclusive, lane.wrapping_sub(1 << step));
            inclusive += if lane >> step != 0 { earlier } else { 0 };
        }
        if lane == wave::lanes() - 1 {
            self.0.write(own_wave, inclusive);
        }
        simt::barrier();
        let of_wave = if lane < waves() { self.0.read(lane) } else { 0 };
        let earlier = if lane < own_wave { of_wave } else { 0 };
        (wave::fold(Fold::Add, earlier) + inclusive - word, wave::fold(Fold::Add, of_wave))
    }
}

/// The least and the greatest of the threads' keys.
#[derive(Clone, Copy)]
pub(crate) struct Extremes<K>(Shared<[K; 2]>);

impl<K: Bits> Extremes<K> {
    #[inline(always)]
    pub(crate) const fn new(arena: &mut Arena, threads: usize) -> Self {
        Self(arena.take(max_waves(threads)))
    }

    /// The least `least` and the greatest `greatest`, on every thread. Has a barrier.
    #[inline(always)]
    pub(crate) fn of(self, least: K, greatest: K) -> (K, K) {
        let (own_wave, lane) = wave_and_lane();
        let of_wave = [wave_min(least), wave_min(!greatest)];
        if lane == 0 {
            self.0.write(own_wave, of_wave);
        }
        simt::barrier();
        let [least, inverted] = self.0.read(lane.min(waves() - 1));
        (wave_min(least), !wave_min(inverted))
    }
}
