//! Binary searches, with the kernels' own steps.

use prim_kernels::Comparator;
use prim_kernels::bits::Bits;
use prim_kernels::device::bounds::Bound;
use std::array::from_fn;

/// The needles that one thread takes at a time.
const SHARE: usize = 1 << 12;
/// The searches that run side by side, so that their reads overlap.
const BATCH: usize = 16;

/// Each `row_len` needles are searched for in the next `table_len` items.
pub(crate) fn bounds<C: Comparator, A: Bits>(
    (sorted, table_len): (&[C::Item], usize),
    (needles, row_len): (&[C::Item], usize),
    answers: &mut [A],
    bound: Bound,
    comparator: C,
) {
    let mut shares: Vec<_> = answers[..needles.len()].chunks_mut(SHARE).collect();
    super::for_each(&mut shares, &|share, answers| {
        let (mut start, mut answers) = (share * SHARE, &mut **answers);
        let mut encoded = Vec::new();
        while !answers.is_empty() {
            let (row, len) = (start / row_len, answers.len().min(row_len - start % row_len));
            let (own, rest) = answers.split_at_mut(len);
            let search =
                Search { table: &sorted[row * table_len..][..table_len], bound, comparator };
            search.answer(&needles[start..][..len], own, &mut encoded);
            (start, answers) = (start + len, rest);
        }
    });
}

#[derive(Clone, Copy)]
struct Search<'a, C: Comparator> {
    table: &'a [C::Item],
    bound: Bound,
    comparator: C,
}

impl<C: Comparator> Search<'_, C> {
    /// `encoded` is scratch.
    fn answer<A: Bits>(self, needles: &[C::Item], answers: &mut [A], encoded: &mut Vec<C::Item>) {
        let Self { table, comparator, .. } = self;
        if needles.len() < BATCH / 2 {
            let item = |at: usize| comparator.encode(table[at]);
            return self.in_batches::<A, 1>(needles, answers, (0, table.len()), item);
        }
        let (skipped, end) = self.narrow(needles);
        let (part, span) = (&table[skipped..end], (skipped, end - skipped));
        if part.len() > 4 * needles.len() {
            return self
                .in_batches::<A, BATCH>(needles, answers, span, |at| comparator.encode(part[at]));
        }
        encoded.clear();
        encoded.extend(part.iter().map(|&item| comparator.encode(item)));
        self.in_batches::<A, BATCH>(needles, answers, span, |at| encoded[at]);
    }

    /// The ends of the part of the table in which all `needles` belong: a short one if they are sorted.
    fn narrow(self, needles: &[C::Item]) -> (usize, usize) {
        let Self { table, bound, comparator } = self;
        let (mut low, mut high) = (needles[0], needles[needles.len() - 1]);
        if comparator.less(high, low) {
            (low, high) = (high, low);
        }
        if needles
            .iter()
            .any(|&needle| comparator.less(needle, low) || comparator.less(high, needle))
        {
            return (0, table.len());
        }
        let ends = [low, high].map(|end| comparator.encode(end));
        let item = |_, at: usize| comparator.encode(table[at]);
        let [skipped, end] = bound.search(comparator, ends, ([0; 2], table.len() + 1), item);
        (skipped, end.max(skipped))
    }

    /// Searches the `len` items after the `skipped` ones, which `item` gives encoded.
    fn in_batches<A: Bits, const N: usize>(
        self,
        needles: &[C::Item],
        answers: &mut [A],
        (skipped, len): (usize, usize),
        item: impl Fn(usize) -> C::Item,
    ) {
        let Self { table, bound, comparator } = self;
        for (needles, answers) in needles.chunks(N).zip(answers.chunks_mut(N)) {
            let batch = from_fn(|at| comparator.encode(needles[at.min(needles.len() - 1)]));
            // A loop for each bound, so that no step has to ask which it is.
            let (all, item) = (([0; N], len + 1), |_, at| item(at));
            let found = match bound {
                Bound::Upper => Bound::Upper.search(comparator, batch, all, item),
                _ => Bound::Lower.search(comparator, batch, all, item),
            };
            for ((answer, needle), found) in answers.iter_mut().zip(batch).zip(found) {
                let place = (skipped + found, table.len());
                *answer =
                    A::truncate(bound.answer(comparator, needle, place, || table[place.0]) as u64);
            }
        }
    }
}
