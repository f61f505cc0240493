//! Running sums of floats.
//!
//! An item's result is `blocks + (stretches + (leaves + own))`, and each level adds its members one by
//! one. So the last result of a member is exactly where the next one starts: while items are not
//! negative the results never fall, and a zero repeats the result before it. The same holds within a
//! [leaf](super::leaf). No chain of additions is long but that of the blocks, which is compensated.

use super::leaf::{self, LEAF};
use super::{BLOCK, PREFETCH_BYTES};
use crate::cpu::Io;
use crate::cpu::simd::prefetch_past;
use bytemuck::{Pod, Zeroable};
use prim_kernels::operator::{Compensated, Operator};

/// The items in a stretch. `f64` has digits to spare, and saves that level's addition.
const fn stretch<Op: Operator>() -> usize {
    if Op::COMPENSATED { 32 * LEAF } else { BLOCK }
}

/// The totals of `items`, the first of which is at `start`.
#[inline(always)]
fn lift<Op: Operator>(items: &[Op::Item; LEAF], start: usize, operator: Op) -> [Op::Total; LEAF] {
    let mut totals = [Zeroable::zeroed(); LEAF];
    for at in 0..LEAF {
        totals[at] = operator.lift(items[at], start + at);
    }
    totals
}

/// The items past the last whole leaf, and then zeros.
#[inline(always)]
pub(super) fn last_leaf<T: Pod>(items: &[T]) -> [T; LEAF] {
    let (rest, mut leaf) = (items.as_chunks::<LEAF>().1, [T::zeroed(); LEAF]);
    leaf[..rest.len()].copy_from_slice(rest);
    leaf
}

/// Whether [`leaf::avx2`] serves `Op` here.
#[cfg(target_arch = "x86_64")]
fn uses_avx2<Op: Operator>() -> bool {
    matches!(size_of::<Op::Total>(), 4 | 8) && crate::cpu::simd::has_avx2()
}

/// The total of a block, as its scan will reach it.
pub(super) fn block_total<Op: Operator>(
    items: &[Op::Item; BLOCK],
    start: usize,
    zero: Op::Total,
    operator: Op,
) -> Op::Total {
    let run = FloatRun::<Op, false>::new(None, start, zero, operator);
    #[cfg(target_arch = "x86_64")]
    if uses_avx2::<Op>() {
        // SAFETY: the processor has AVX2.
        return unsafe { run.total_with_avx2(items) };
    }
    run.total_with(items, |totals| leaf::total(totals, operator))
}

/// A scan that began at the start of a block.
#[derive(Clone, Copy)]
pub(super) struct FloatRun<Op: Operator, const EXCLUSIVE: bool> {
    operator: Op,
    zero: Op::Total,
    blocks: Compensated<Op::Total>,
    stretches: Op::Total,
    leaves: Op::Total,
    start: usize,
    done: usize,
}

impl<Op: Operator, const EXCLUSIVE: bool> FloatRun<Op, EXCLUSIVE> {
    #[inline(always)]
    pub(super) fn new(
        before: Option<Compensated<Op::Total>>,
        start: usize,
        zero: Op::Total,
        operator: Op,
    ) -> Self {
        let blocks = before.unwrap_or(Compensated::extend(None, zero, operator));
        Self { operator, zero, blocks, stretches: zero, leaves: zero, start, done: 0 }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn total_with_avx2(self, block: &[Op::Item; BLOCK]) -> Op::Total {
        self.total_with(block, |totals| leaf::avx2::total(totals, self.operator))
    }

    #[inline(always)]
    fn total_with(
        mut self,
        block: &[Op::Item; BLOCK],
        total_leaf: impl Fn([Op::Total; LEAF]) -> Op::Total,
    ) -> Op::Total {
        for items in block.as_chunks::<LEAF>().0 {
            let total = total_leaf(lift(items, self.start + self.done, self.operator));
            self.advance(LEAF, self.operator.combine(self.leaves, total));
        }
        self.blocks.total
    }

    /// Scans whole leaves.
    pub(super) fn scan_leaves(&mut self, io: Io<'_, Op::Item, Op::Output>) {
        #[cfg(target_arch = "x86_64")]
        if uses_avx2::<Op>() {
            if is_x86_feature_detected!("avx512f") {
                // SAFETY: the processor has AVX-512.
                return unsafe { self.scan_with_avx512(io) };
            }
            // SAFETY: the processor has AVX2.
            return unsafe { self.scan_with_avx2(io) };
        }
        let (operator, zero) = (self.operator, self.zero);
        self.scan_with(io, |own, prefix| leaf::scan::<Op, EXCLUSIVE>(own, prefix, zero, operator));
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn scan_with_avx2(&mut self, io: Io<'_, Op::Item, Op::Output>) {
        self.scan_with(io, |own, prefix| leaf::avx2::scan::<Op, EXCLUSIVE>(own, prefix));
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f")]
    fn scan_with_avx512(&mut self, io: Io<'_, Op::Item, Op::Output>) {
        self.scan_with(io, |own, prefix| leaf::avx512::scan::<Op, EXCLUSIVE>(own, prefix));
    }

    /// Scans the [`last_leaf`] into `output`, which is shorter.
    #[inline(always)]
    pub(super) fn scan_rest(mut self, items: &[Op::Item; LEAF], output: &mut [Op::Output]) {
        if !output.is_empty() {
            let mut results = [Zeroable::zeroed(); LEAF];
            self.scan_leaves(Io::Apart(items, &mut results));
            output.copy_from_slice(&results[..output.len()]);
        }
    }

    #[inline(always)]
    fn scan_with(
        &mut self,
        mut io: Io<'_, Op::Item, Op::Output>,
        scan_leaf: impl Fn(&mut [Op::Total; LEAF], [Op::Total; 4]) -> Op::Total,
    ) {
        let operator = self.operator;
        while !io.input().is_empty() {
            let len = io.input().len().min(stretch::<Op>() - self.done % stretch::<Op>());
            let (mut part, rest) = io.split_at(len);
            let Self { zero, blocks, stretches, mut leaves, start, done, .. } = *self;
            let error = blocks.error.unwrap_or(zero);
            for index in 0..len / LEAF {
                let items = &part.input().as_chunks().0[index];
                let mut totals = lift(items, start + done + index * LEAF, operator);
                let total = scan_leaf(&mut totals, [leaves, stretches, error, blocks.total]);
                leaves = operator.combine(leaves, total);
                let results = &mut part.output().as_chunks_mut::<LEAF>().0[index];
                prefetch_past(results, PREFETCH_BYTES);
                for at in 0..LEAF {
                    results[at] = operator.finish(totals[at]);
                }
            }
            self.advance(len, leaves);
            io = rest;
        }
    }

    /// Passes `len` items of the present stretch, which bring its total to `leaves`.
    #[inline(always)]
    fn advance(&mut self, len: usize, leaves: Op::Total) {
        (self.leaves, self.done) = (leaves, self.done + len);
        if self.done.is_multiple_of(stretch::<Op>()) {
            self.stretches = self.operator.combine(self.stretches, self.leaves);
            self.leaves = self.zero;
            if self.done.is_multiple_of(BLOCK) {
                self.blocks = Compensated::extend(Some(self.blocks), self.stretches, self.operator);
                self.stretches = self.zero;
            }
        }
    }
}
