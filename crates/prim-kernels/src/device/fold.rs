//! One thread's total of the items that it visits.

use super::Visitor;
use crate::operator::{Compensated, Operator};

/// The total of a few consecutive items, added one by one.
pub(super) struct Fold<Op: Operator> {
    pub(super) operator: Op,
    pub(super) total: Option<Op::Total>,
}

impl<Op: Operator> Visitor<Op::Item> for Fold<Op> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        self.total = Some(self.operator.append(self.total, items, first));
    }
}

/// The total of a thread's share of a sweep, which may be any number of batches.
pub(super) struct BatchFold<Op: Operator> {
    operator: Op,
    batch: Option<Op::Total>,
    earlier: Option<Compensated<Op::Total>>,
}

impl<Op: Operator> BatchFold<Op> {
    #[inline(always)]
    pub(super) fn new(operator: Op) -> Self {
        Self { operator, batch: None, earlier: None }
    }

    #[inline(always)]
    pub(super) fn total(self) -> Option<Op::Total> {
        self.earlier.map(|earlier| earlier.total)
    }
}

impl<Op: Operator> Visitor<Op::Item> for BatchFold<Op> {
    const FIXED_GROUPING: bool = Op::ROUNDS;

    #[inline(always)]
    fn visit<const N: usize>(&mut self, items: [Op::Item; N], first: usize) {
        let operator = self.operator;
        // Float sums of different vectors need not wait for each other.
        self.batch = Some(match Op::ROUNDS {
            true => operator.extend(self.batch, operator.append(None, items, first)),
            false => operator.append(self.batch, items, first),
        });
    }

    #[inline(always)]
    fn end_batch(&mut self) {
        if let Some(batch) = self.batch.take() {
            self.earlier = Some(Compensated::extend(self.earlier, batch, self.operator));
        }
    }
}
