//! Which passes of a sort run, and between which buffers.

use crate::block::DIGIT_BITS;
use crate::order::{Digit, KeyOrder};
use simt::Global;

/// What a sort orders by, and where it leaves the result.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Job {
    /// The lowest bit of the key that counts.
    pub begin_bit: u32,
    /// One past the highest.
    pub end_bit: u32,
    /// Whether the source of keys or of values is also their target.
    pub in_place: bool,
    /// Whether some target is not its source, and so must be written even if all keys are equal.
    pub fills_target: bool,
    /// Whether the [buckets](super::buckets) may move the items to their targets first.
    pub follows_buckets: bool,
}

/// The three places that the keys, or the values, pass through.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Buffers<T> {
    /// Read by the first pass. Values that have no source are the items' positions.
    pub source: Global<T>,
    /// Written by the last pass, and by every second one before it.
    pub target: Global<T>,
    /// Written by the other passes.
    pub spare: Global<T>,
}

/// How some keys differ from one of them.
#[derive(Clone, Copy)]
pub(super) struct Variety {
    /// The bits in which any does.
    pub(super) varying: u64,
    /// The bits that do not always differ just when the next higher one does. The others, such as
    /// the copies of a small number's sign, decide nothing.
    pub(super) untied: u64,
    /// Whether some key belongs before the one before it.
    pub(super) descends: bool,
}

impl Variety {
    #[inline(always)]
    pub(super) fn join(self, other: Self) -> Self {
        Self {
            varying: self.varying | other.varying,
            untied: self.untied | other.untied,
            descends: self.descends | other.descends,
        }
    }
}

/// One running pass's place among those that run.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// Whether it reads the source.
    is_first: bool,
    pub(super) is_last: bool,
    writes_target: bool,
}

impl Step {
    /// The buffers that this pass reads and writes.
    #[inline(always)]
    pub(super) fn route<T>(self, buffers: Buffers<T>) -> (Global<T>, Global<T>) {
        let Buffers { source, target, spare } = buffers;
        let (from, to) = if self.writes_target { (spare, target) } else { (target, spare) };
        (if self.is_first { source } else { from }, to)
    }
}

impl Job {
    /// How many passes the host launches. Ending in place takes an even number, so the last may
    /// have no bits.
    #[inline(always)]
    pub const fn passes(self) -> u32 {
        let digits = (self.end_bit - self.begin_bit).div_ceil(DIGIT_BITS);
        let digits = if digits == 0 { self.fills_target as u32 } else { digits };
        if self.in_place || self.follows_buckets { digits.next_multiple_of(2) } else { digits }
    }

    /// The bits of a key that count, moved down to bit 0.
    #[inline(always)]
    pub(super) fn counted_bits(self, key: u64) -> u64 {
        match self.end_bit - self.begin_bit {
            0 => 0,
            bits => key >> self.begin_bit & u64::MAX >> (64 - bits),
        }
    }

    /// The digit that `pass` orders by.
    pub fn digit(self, order: impl KeyOrder, pass: u32) -> Digit {
        let mask = (self.counted_bits(u64::MAX) >> (pass * DIGIT_BITS)) as u8;
        let shift = if mask == 0 { 0 } else { self.begin_bit + pass * DIGIT_BITS };
        Digit::new(order, shift, mask.into())
    }

    /// Whether keys that differ in only the `varying` bits are told apart by the bits that count.
    #[inline(always)]
    pub(super) fn covers(self, varying: u64) -> bool {
        self.counted_bits(varying).count_ones() == varying.count_ones()
    }

    /// [`step`](Self::step) for items that start in their targets. If a result `is_elsewhere`, some
    /// pass must write it.
    #[inline(always)]
    pub(super) fn step_in_target(
        self,
        pass: u32,
        variety: Variety,
        is_elsewhere: bool,
    ) -> Option<Step> {
        let job = Self { in_place: true, fills_target: is_elsewhere, ..self };
        job.step(pass, variety).map(|step| Step { is_first: false, ..step })
    }

    /// The passes that run, given how the keys differ: bit 0 of each byte stands for one.
    #[inline(always)]
    pub(super) fn running(self, Variety { varying, untied, .. }: Variety) -> u64 {
        const PASSES: u64 = u64::from_le_bytes([1; 8]);
        let highest = 1 << self.end_bit.saturating_sub(1);
        let mut running = self.counted_bits(varying & (untied | highest));
        running |= running >> 4;
        running |= running >> 2;
        running |= running >> 1;
        running &= PASSES;

        // A pass over any other digit does no harm: run one if the items would end in the wrong place.
        running |= u64::from(self.fills_target && running == 0);
        if self.in_place && running.count_ones() % 2 == 1 {
            let idle = PASSES & !running;
            running |= idle & idle.wrapping_neg();
        }
        running
    }

    /// What `pass` does; `None` if nothing.
    #[inline(always)]
    pub(super) fn step(self, pass: u32, variety: Variety) -> Option<Step> {
        let running = self.running(variety);
        let from_here = running >> (pass * DIGIT_BITS);
        (from_here & 1 == 1).then_some(Step {
            is_first: from_here.count_ones() == running.count_ones(),
            is_last: from_here.count_ones() == 1,
            writes_target: from_here.count_ones() % 2 == 1,
        })
    }
}
