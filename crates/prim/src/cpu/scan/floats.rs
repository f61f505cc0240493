//! Running sums of floats.
//!
//! An item's result is `blocks + (stretches + (leaves + own))`, and each level adds its members one by
//! one. So the last result of a member is exactly where the next one starts: while items are not
//! negative the results never fall, and a zero repeats the result before it. No chain of additions is
//! long but that of the blocks, which is compensated.

use super::BLOCK;
use crate::cpu::Io;
use prim_kernels::operator::{Compensated, Operator};

const LEAF: usize = 32;
const STRETCH: usize = 32 * LEAF;
/// The leaves whose chains run side by side, so that no addition waits for the one before.
const LEAVES: usize = 4;
pub(super) const BATCH: usize = LEAVES * LEAF;

/// The total of a block, as its scan will reach it.
#[inline(always)]
pub(super) fn block_total<Op: Operator>(
    items: &[Op::Item; BLOCK],
    start: usize,
    zero: Op::Total,
    operator: Op,
) -> Op::Total {
    const WIDTH: usize = 2 * LEAVES;
    let (mut stretches, mut leaves) = (zero, zero);
    for (index, batch) in items.as_chunks::<{ WIDTH * LEAF }>().0.iter().enumerate() {
        let (mut totals, first) = ([zero; WIDTH], index * batch.len());
        for step in 0..LEAF {
            for (leaf, total) in totals.iter_mut().enumerate() {
                let at = leaf * LEAF + step;
                *total = operator.combine(*total, operator.lift(batch[at], start + first + at));
            }
        }
        for total in totals {
            leaves = operator.combine(leaves, total);
        }
        if (first + batch.len()).is_multiple_of(STRETCH) {
            (stretches, leaves) = (operator.combine(stretches, leaves), zero);
        }
    }
    stretches
}

/// A scan that began at the start of a block.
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

    /// Scans whole batches. The chains are scalar, and what is added to them fills vectors.
    #[inline(always)]
    pub(super) fn scan_batches(&mut self, mut io: Io<'_, Op::Item, Op::Output>) {
        let mut own = [[self.zero; LEAF]; LEAVES];
        for batch in 0..io.input().len() / BATCH {
            let items = &io.input().as_chunks::<BATCH>().0[batch];
            let mut totals = [self.zero; LEAVES];
            for step in 0..LEAF {
                for (leaf, (own, total)) in own.iter_mut().zip(&mut totals).enumerate() {
                    let at = leaf * LEAF + step;
                    own[step] = self.add(total, items[at], at);
                }
            }
            let results = io.output().as_chunks_mut::<BATCH>().0[batch].as_chunks_mut::<LEAF>().0;
            for leaf in 0..LEAVES {
                for step in 0..LEAF {
                    results[leaf][step] = self.result(own[leaf][step]);
                }
                self.leaves = self.operator.combine(self.leaves, totals[leaf]);
            }
            self.end_batch();
        }
    }

    /// Scans the last items, which are fewer than a batch.
    #[inline(always)]
    pub(super) fn scan_rest(mut self, mut io: Io<'_, Op::Item, Op::Output>) {
        let len = io.input().len();
        for first in (0..len).step_by(LEAF) {
            let mut total = self.zero;
            for at in first..len.min(first + LEAF) {
                let own = self.add(&mut total, io.input()[at], at);
                io.output()[at] = self.result(own);
            }
            self.leaves = self.operator.combine(self.leaves, total);
        }
    }

    /// Adds the batch's item number `at` to its leaf's `total`, and returns its result in the leaf.
    #[inline(always)]
    fn add(&self, total: &mut Op::Total, item: Op::Item, at: usize) -> Op::Total {
        let before = *total;
        *total = self.operator.append(Some(before), [item], self.start + self.done + at);
        if EXCLUSIVE { before } else { *total }
    }

    #[inline(always)]
    fn result(&self, own: Op::Total) -> Op::Output {
        let Self { operator, blocks, .. } = *self;
        let mut total = operator.combine(self.stretches, operator.combine(self.leaves, own));
        if Op::COMPENSATED {
            total = operator.combine(blocks.error.unwrap_or(self.zero), total);
        }
        operator.finish(operator.combine(blocks.total, total))
    }

    #[inline(always)]
    fn end_batch(&mut self) {
        self.done += BATCH;
        if self.done.is_multiple_of(STRETCH) {
            self.stretches = self.operator.combine(self.stretches, self.leaves);
            self.leaves = self.zero;
        }
        if self.done.is_multiple_of(BLOCK) {
            self.blocks = Compensated::extend(Some(self.blocks), self.stretches, self.operator);
            self.stretches = self.zero;
        }
    }
}
